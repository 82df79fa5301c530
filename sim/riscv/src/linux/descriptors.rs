//! The table of file descriptors.

use std::collections::VecDeque;

use hashbrown::HashMap;

use super::Guest;
use super::error::{CallResult, EBADF, EFAULT, EINVAL, EMFILE, require};
use super::open_file::{O_APPEND, O_CLOEXEC, O_NONBLOCK, O_RDONLY, O_WRONLY, Object, OpenFile};
use crate::memory::Protection;

pub const MOST_DESCRIPTORS: usize = 1024;

#[derive(Clone, Copy, Debug)]
struct Descriptor {
    key: u64,
    /// Kept only to be read back, since nothing is ever executed.
    close_on_exec: bool,
}

#[derive(Debug, Default)]
pub struct Descriptors {
    table: Vec<Option<Descriptor>>,
    /// By keys that are never reused.
    files: HashMap<u64, OpenFile>,
    next_key: u64,
}

impl Descriptors {
    pub fn standard() -> Self {
        let mut descriptors = Self::default();
        for (object, mode) in
            [(Object::Input, O_RDONLY), (Object::Output, O_WRONLY), (Object::Error, O_WRONLY)]
        {
            descriptors.open(object, mode).expect("the table is empty");
        }
        descriptors
    }

    fn descriptor(&mut self, number: u64) -> CallResult<&mut Descriptor> {
        self.table.get_mut(number as u32 as usize).and_then(Option::as_mut).ok_or(EBADF)
    }

    /// Identifies the open file that `number` refers to.
    pub fn key(&mut self, number: u64) -> CallResult {
        Ok(self.descriptor(number)?.key)
    }

    pub fn get(&mut self, number: u64) -> CallResult<&mut OpenFile> {
        let key = self.key(number)?;
        self.files.get_mut(&key).ok_or(EBADF)
    }

    /// The data in the pipe whose read end has `key`, if that end is still open.
    pub fn pipe_data(&mut self, key: u64) -> Option<&mut VecDeque<u8>> {
        match &mut self.files.get_mut(&key)?.object {
            Object::PipeReader(data) => Some(data),
            _ => None,
        }
    }

    /// Whether `number` is the read end of an empty pipe whose write end is still open.
    pub fn would_block(&mut self, number: u64) -> CallResult<bool> {
        let key = self.key(number)?;
        let is_writer = |file: &OpenFile| matches!(file.object, Object::PipeWriter(k) if k == key);
        Ok(self.pipe_data(key).is_some_and(|data| data.is_empty())
            && self.files.values().any(is_writer))
    }

    fn lowest_free(&self, from: usize) -> CallResult<usize> {
        let is_free = |&number: &usize| self.table.get(number).is_none_or(Option::is_none);
        (from..MOST_DESCRIPTORS).find(is_free).ok_or(EMFILE)
    }

    fn set(&mut self, number: usize, descriptor: Option<Descriptor>) -> u64 {
        self.table.resize(self.table.len().max(number + 1), None);
        if let Some(old) = std::mem::replace(&mut self.table[number], descriptor)
            && !self.table.iter().flatten().any(|other| other.key == old.key)
        {
            self.files.remove(&old.key);
        }
        number as u64
    }

    pub fn open(&mut self, object: Object, flags: u64) -> CallResult {
        let (number, key) = (self.lowest_free(0)?, self.next_key);
        self.next_key += 1;
        self.files.insert(key, OpenFile::new(object, flags));
        Ok(self.set(number, Some(Descriptor { key, close_on_exec: flags & O_CLOEXEC != 0 })))
    }

    pub fn close(&mut self, number: u64) -> CallResult {
        self.descriptor(number)?;
        self.set(number as u32 as usize, None);
        Ok(0)
    }

    pub fn duplicate(&mut self, number: u64, lowest: u64, close_on_exec: bool) -> CallResult {
        let key = self.key(number)?;
        require(lowest < MOST_DESCRIPTORS as u64, EINVAL)?;
        Ok(self.set(self.lowest_free(lowest as usize)?, Some(Descriptor { key, close_on_exec })))
    }

    pub fn duplicate_onto(&mut self, number: u64, new: u64, flags: u64) -> CallResult {
        require(number as u32 != new as u32 && flags & !O_CLOEXEC == 0, EINVAL)?;
        let (key, new) = (self.key(number)?, new as u32 as usize);
        require(new < MOST_DESCRIPTORS, EBADF)?;
        Ok(self.set(new, Some(Descriptor { key, close_on_exec: flags != 0 })))
    }

    pub fn pipe(&mut self, guest: &mut Guest, address: u64, flags: u64) -> CallResult {
        require(flags & !(O_CLOEXEC | O_NONBLOCK) == 0, EINVAL)?;
        require(guest.memory.allows(address, 8, Protection::WRITE), EFAULT)?;
        self.lowest_free(self.lowest_free(0)? + 1)?;
        let reader = self.open(Object::PipeReader(VecDeque::new()), flags | O_RDONLY)?;
        let key = self.key(reader)?;
        let writer = self.open(Object::PipeWriter(key), flags | O_WRONLY)?;
        guest.write_words(address, &[writer << 32 | reader]).and(Ok(0))
    }

    pub fn control(
        &mut self,
        guest: &mut Guest,
        number: u64,
        command: u64,
        argument: u64,
    ) -> CallResult {
        const F_DUPFD: u32 = 0;
        const F_GETFD: u32 = 1;
        const F_SETFD: u32 = 2;
        const F_GETFL: u32 = 3;
        const F_SETFL: u32 = 4;
        const F_GETLK: u32 = 5;
        const F_SETLK: u32 = 6;
        const F_SETLKW: u32 = 7;
        const F_DUPFD_CLOEXEC: u32 = 1030;
        const F_UNLCK: u16 = 2;
        const SETTABLE: u64 = O_APPEND | O_NONBLOCK;

        let file = self.get(number)?;
        match command as u32 {
            F_DUPFD => return self.duplicate(number, argument, false),
            F_DUPFD_CLOEXEC => return self.duplicate(number, argument, true),
            F_GETFD => return Ok(self.descriptor(number)?.close_on_exec.into()),
            F_GETFL => return Ok(file.flags),
            F_SETFD => self.descriptor(number)?.close_on_exec = argument & 1 != 0,
            F_SETFL => file.flags = file.flags & !SETTABLE | argument & SETTABLE,
            // No other process can hold a lock.
            F_GETLK => guest.write(argument, &F_UNLCK.to_le_bytes())?,
            F_SETLK | F_SETLKW => {}
            _ => return Err(EINVAL),
        }
        Ok(0)
    }
}
