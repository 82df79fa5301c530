//! Numbers and strings as bytes. Numbers are LEB128, and signed ones are zigzagged first.

use crate::error::Corrupt;

const CUT_SHORT: Corrupt = Corrupt("an item is cut short");

pub trait Put {
    fn put_number(&mut self, number: u64);

    /// `value` as a signed difference from `base`.
    fn put_difference(&mut self, value: u64, base: u64) {
        let difference = value.wrapping_sub(base) as i64;
        self.put_number(((difference << 1) ^ (difference >> 63)) as u64);
    }

    /// With its length first.
    fn put_bytes(&mut self, bytes: &[u8]);

    fn put_choice<T: PartialEq>(&mut self, choice: T, choices: &[T]) {
        let index = choices.iter().position(|other| *other == choice);
        self.put_number(index.expect("the format lists every choice") as u64);
    }
}

impl Put for Vec<u8> {
    #[inline]
    fn put_number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    fn put_bytes(&mut self, bytes: &[u8]) {
        self.put_number(bytes.len() as u64);
        self.extend_from_slice(bytes);
    }
}

/// Undoes [`Put`].
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    pub offset: usize,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8], offset: usize) -> Self {
        Self { bytes, offset }
    }

    #[inline]
    pub fn is_done(&self) -> bool {
        self.offset >= self.bytes.len()
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Result<u8, Corrupt> {
        let byte = *self.bytes.get(self.offset).ok_or(CUT_SHORT)?;
        self.offset += 1;
        Ok(byte)
    }

    #[inline(always)]
    pub fn number(&mut self) -> Result<u64, Corrupt> {
        let mut byte = self.byte()?;
        let (mut number, mut shift) = (u64::from(byte & 0x7f), 0);
        while byte >= 0x80 {
            (byte, shift) = (self.byte()?, shift + 7);
            if shift == 63 && byte > 1 {
                return Err(Corrupt("a number exceeds 64 bits"));
            }
            number |= u64::from(byte & 0x7f) << shift;
        }
        Ok(number)
    }

    #[inline(always)]
    pub fn number_up_to(&mut self, most: u64) -> Result<u64, Corrupt> {
        Some(self.number()?)
            .filter(|&number| number <= most)
            .ok_or(Corrupt("a number is out of range"))
    }

    #[inline(always)]
    pub fn difference(&mut self, base: u64) -> Result<u64, Corrupt> {
        let zigzag = self.number()?;
        Ok(base.wrapping_add((zigzag >> 1) ^ (zigzag & 1).wrapping_neg()))
    }

    #[inline(always)]
    pub fn bytes(&mut self) -> Result<&'a [u8], Corrupt> {
        let length = self.number()? as usize;
        let bytes = self.bytes[self.offset..].get(..length).ok_or(CUT_SHORT)?;
        self.offset += length;
        Ok(bytes)
    }

    pub fn text(&mut self) -> Result<String, Corrupt> {
        String::from_utf8(self.bytes()?.to_vec()).map_err(|_| Corrupt("a string is not UTF-8"))
    }

    #[inline]
    pub fn choice<T: Copy>(&mut self, choices: &[T]) -> Result<T, Corrupt> {
        Ok(choices[self.number_up_to(choices.len() as u64 - 1)? as usize])
    }
}
