//! A system call's only way into guest memory: every byte is checked, and claimed before it is used.

use std::ffi::OsString;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use swarmsim_machine::workload::{AccessKind, EffectPort, Memory};

use super::error::{CallResult, EFAULT, ENAMETOOLONG, require};
use crate::memory::{GuestMemory, Protection};

const PATH_MAX: u64 = 4096;

pub struct Guest<'a> {
    pub memory: &'a mut GuestMemory,
    pub port: &'a mut dyn EffectPort,
}

impl Guest<'_> {
    pub fn claim(&mut self, bytes: Range<u64>, kind: AccessKind) {
        if !bytes.is_empty() {
            self.port.claim(self.memory, bytes, kind);
        }
    }

    pub fn read(&mut self, address: u64, bytes: &mut [u8]) -> CallResult<()> {
        let length = bytes.len() as u64;
        require(self.memory.allows(address, length, Protection::READ), EFAULT)?;
        self.claim(address..address + length, AccessKind::Load);
        self.memory.read(address, bytes);
        Ok(())
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> CallResult<()> {
        let length = bytes.len() as u64;
        require(self.memory.allows(address, length, Protection::WRITE), EFAULT)?;
        self.claim(address..address + length, AccessKind::Store);
        self.memory.write(address, bytes);
        Ok(())
    }

    pub fn read_words<const N: usize>(&mut self, address: u64) -> CallResult<[u64; N]> {
        let mut words = [[0; 8]; N];
        self.read(address, words.as_flattened_mut())?;
        Ok(words.map(u64::from_le_bytes))
    }

    pub fn write_words(&mut self, address: u64, words: &[u64]) -> CallResult<()> {
        self.write(address, &little_endian(words))
    }

    /// Writes a result that the caller may decline with a null pointer.
    pub fn offer_words(&mut self, address: u64, words: &[u64]) -> CallResult<()> {
        if address == 0 { Ok(()) } else { self.write_words(address, words) }
    }

    /// Goes byte by byte, as where the string ends is not known until it is claimed.
    pub fn read_path(&mut self, address: u64) -> CallResult<PathBuf> {
        let mut path = Vec::new();
        for address in address..address.saturating_add(PATH_MAX) {
            let mut byte = [0];
            self.read(address, &mut byte)?;
            if byte == [0] {
                return Ok(OsString::from_vec(path).into());
            }
            path.extend(byte);
        }
        Err(ENAMETOOLONG)
    }

    pub fn zero(&mut self, bytes: Range<u64>) {
        self.claim(bytes.clone(), AccessKind::Store);
        self.memory.zero(bytes);
    }
}

pub fn little_endian(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}
