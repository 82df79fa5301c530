//! H3 hashing: the XOR of one random word for each set bit of the input.

use std::ops::BitXor;

/// An H3 function of `BYTES` input bytes, tabulated a byte at a time.
#[derive(Debug)]
pub struct H3<Word, const BYTES: usize> {
    tables: Box<[[Word; 256]; BYTES]>,
}

impl<Word: Copy + Default + BitXor<Output = Word>, const BYTES: usize> H3<Word, BYTES> {
    pub fn new(mut random_word: impl FnMut() -> Word) -> Self {
        let mut tables = Box::new([[Word::default(); 256]; BYTES]);
        for table in tables.iter_mut() {
            for bit in 0..8 {
                let word = random_word();
                for lower in 0..1 << bit {
                    table[1 << bit | lower] = table[lower] ^ word;
                }
            }
        }
        Self { tables }
    }

    /// The function that gives some of this one's output bits.
    pub fn project<Part: Copy>(&self, select: impl Fn(Word) -> Part) -> H3<Part, BYTES> {
        H3 { tables: Box::new(self.tables.map(|table| table.map(&select))) }
    }

    #[inline]
    pub fn hash(&self, input: [u8; BYTES]) -> Word {
        (0..BYTES).fold(Word::default(), |hash, index| {
            hash ^ self.tables[index][usize::from(input[index])]
        })
    }
}
