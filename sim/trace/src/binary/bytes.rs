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

/// The number with which `bytes` start, and its length, unless it is longer. This has no loop.
#[inline(always)]
pub fn leading_number(bytes: &[u8; 8]) -> Option<(u64, usize)> {
    let word = u64::from_le_bytes(*bytes);
    // Most differences take one or two bytes.
    if word & 0x8080 != 0x8080 {
        let is_long = word >> 7 & 1;
        return Some((word & 0x7f | ((word >> 1 & 0x3f80) * is_long), 1 + is_long as usize));
    }
    let ends = std::num::NonZero::new(!word & 0x8080_8080_8080_8080)?;
    // Closes the gaps between neighbouring bytes, then pairs, then fours.
    let bits = word & (ends.get() - 1) & 0x7f7f_7f7f_7f7f_7f7f;
    let bits = bits - (bits >> 1 & 0x3f80_3f80_3f80_3f80);
    let bits = bits - 3 * (bits >> 2 & 0x0fff_c000_0fff_c000);
    Some((bits & 0x0fff_ffff | bits >> 32 << 28, ends.trailing_zeros() as usize / 8 + 1))
}

/// Undoes [`Put::put_difference`], given the number that it wrote.
#[inline(always)]
pub fn add_difference(base: u64, zigzag: u64) -> u64 {
    base.wrapping_add((zigzag >> 1) ^ (zigzag & 1).wrapping_neg())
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

    /// The next bytes, if there are so many.
    #[inline(always)]
    pub fn peek<const COUNT: usize>(&self) -> Option<&'a [u8; COUNT]> {
        self.bytes.get(self.offset..)?.first_chunk()
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Result<u8, Corrupt> {
        let byte = *self.bytes.get(self.offset).ok_or(CUT_SHORT)?;
        self.offset += 1;
        Ok(byte)
    }

    /// For a number that is usually below 128.
    #[inline(always)]
    pub fn number(&mut self) -> Result<u64, Corrupt> {
        match self.bytes.get(self.offset) {
            Some(&byte @ ..0x80) => {
                self.offset += 1;
                Ok(byte.into())
            }
            _ => self.number_by_bytes(),
        }
    }

    /// For one whose length the host could not predict.
    #[inline(always)]
    pub fn long_number(&mut self) -> Result<u64, Corrupt> {
        let Some((number, length)) = self.peek().and_then(leading_number) else {
            return self.number_by_bytes();
        };
        self.offset += length;
        Ok(number)
    }

    #[inline(always)]
    fn number_by_bytes(&mut self) -> Result<u64, Corrupt> {
        std::hint::cold_path();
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
        Ok(add_difference(base, self.long_number()?))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_read_back_both_ways() {
        let numbers = (0..64).flat_map(|bits| [(1 << bits) - 1, 0xd3a5_96c7_e1b4_78f2 >> bits]);
        let mut bytes = Vec::new();
        numbers.clone().for_each(|number| bytes.put_number(number));
        let (mut short, mut long) = (Reader::new(&bytes, 0), Reader::new(&bytes, 0));
        for number in numbers {
            assert_eq!([short.number().unwrap(), long.long_number().unwrap()], [number; 2]);
        }
        assert!(long.is_done() && long.long_number().is_err());
    }
}
