//! Calls that move data between descriptors and guest memory.

use rand::RngCore;

use super::descriptors::MOST_DESCRIPTORS;
use super::error::{CallError, CallResult, EAGAIN, EBADF, EFAULT, EINVAL, EPIPE, require};
use super::open_file::{O_NONBLOCK, Object};
use super::signals::SIGPIPE;
use super::{Guest, Process};
use crate::memory::Protection;

/// An address and a length, as in a `struct iovec`.
type Buffer = [u64; 2];

/// Data passes through the host in pieces of this size, whatever the program asks for.
const CHUNK_BYTES: u64 = 64 << 10;

/// Linux's default limit for enlarged pipes.
const PIPE_BYTES: usize = 1 << 20;

impl Guest<'_> {
    pub fn buffers(&mut self, address: u64, count: u64) -> CallResult<Vec<Buffer>> {
        const IOV_MAX: u64 = 1024;
        require(count <= IOV_MAX, EINVAL)?;
        (0..count).map(|index| self.read_words(address.saturating_add(16 * index))).collect()
    }
}

/// Calls `step` with each chunk's address, a host buffer of its size and the bytes done so far,
/// until one comes up short. An error is reported only if nothing was done before it.
fn in_chunks(
    guest: &mut Guest,
    buffers: &[Buffer],
    needed: Protection,
    mut step: impl FnMut(&mut Guest, u64, &mut [u8], u64) -> CallResult<usize>,
) -> CallResult {
    require(buffers.iter().all(|&[_, length]| length as i64 >= 0), EINVAL)?;
    let (mut done, mut chunk) = (0, Vec::new());
    for &[mut address, mut length] in buffers {
        while length > 0 && guest.memory.shortage().is_none() {
            let usable = guest.memory.allowed_prefix(address, length.min(CHUNK_BYTES), needed);
            chunk.resize(usable as usize, 0);
            match require(usable > 0, EFAULT).and_then(|()| step(guest, address, &mut chunk, done))
            {
                Ok(count) if count < chunk.len() => return Ok(done + count as u64),
                Ok(_) => {}
                Err(CallError::Errno(_)) if done > 0 => return Ok(done),
                Err(error) => return Err(error),
            }
            (address, length, done) = (address + usable, length - usable, done + usable);
        }
    }
    Ok(done)
}

fn blocked(flags: u64, awaited: &str) -> CallError {
    if flags & O_NONBLOCK == 0 { CallError::endless_wait(awaited) } else { EAGAIN }
}

impl Process {
    pub(super) fn read(
        &mut self,
        guest: &mut Guest,
        descriptor: u64,
        buffers: &[Buffer],
        offset: Option<u64>,
    ) -> CallResult {
        let would_block = self.descriptors.would_block(descriptor)?;
        let file = self.descriptors.get(descriptor)?;
        require(file.is_readable(), EBADF)?;
        require(offset.unwrap_or(0) as i64 >= 0, EINVAL)?;
        in_chunks(guest, buffers, Protection::WRITE, |guest, address, chunk, done| {
            if would_block {
                return Err(blocked(file.flags, "data from its own empty pipe"));
            }
            let offset = offset.map(|offset| offset + done);
            let count = file.read(chunk, offset, &mut self.streams, &mut self.random)?;
            guest.write(address, &chunk[..count]).and(Ok(count))
        })
    }

    pub(super) fn write(
        &mut self,
        guest: &mut Guest,
        descriptor: u64,
        buffers: &[Buffer],
        offset: Option<u64>,
    ) -> CallResult {
        require(self.descriptors.get(descriptor)?.is_writable(), EBADF)?;
        require(offset.unwrap_or(0) as i64 >= 0, EINVAL)?;
        in_chunks(guest, buffers, Protection::READ, |guest, address, chunk, done| {
            guest.read(address, chunk)?;
            let written = self.write_chunk(descriptor, chunk, offset.map(|offset| offset + done));
            if written == Err(EPIPE) {
                self.signals.raise(SIGPIPE);
            }
            written.and(Ok(chunk.len()))
        })
    }

    fn write_chunk(
        &mut self,
        descriptor: u64,
        chunk: &[u8],
        offset: Option<u64>,
    ) -> CallResult<()> {
        let file = self.descriptors.get(descriptor)?;
        let (&Object::PipeWriter(reader), None) = (&file.object, offset) else {
            return file.write(chunk, offset, &mut self.streams);
        };
        let flags = file.flags;
        let data = self.descriptors.pipe_data(reader).ok_or(EPIPE)?;
        if data.len() + chunk.len() > PIPE_BYTES {
            return Err(blocked(flags, "room in its own full pipe"));
        }
        data.extend(chunk);
        Ok(())
    }

    pub(super) fn random_bytes(
        &mut self,
        guest: &mut Guest,
        address: u64,
        length: u64,
    ) -> CallResult {
        // Linux gives at most this much at once.
        let buffer = [address, length.min(i32::MAX as u64)];
        in_chunks(guest, &[buffer], Protection::WRITE, |guest, address, chunk, _| {
            self.random.fill_bytes(chunk);
            guest.write(address, chunk).and(Ok(chunk.len()))
        })
    }

    /// Everything is ready at once, but for an empty pipe.
    pub(super) fn poll(
        &mut self,
        guest: &mut Guest,
        entries: u64,
        count: u64,
        timeout: u64,
    ) -> CallResult {
        const POLLIN: u16 = 0x01;
        const POLLOUT: u16 = 0x04;
        const POLLNVAL: u16 = 0x20;
        require(count <= MOST_DESCRIPTORS as u64, EINVAL)?;
        let mut ready = 0;
        for address in (0..count).map(|index| entries.saturating_add(8 * index)) {
            let [entry] = guest.read_words(address)?;
            let (descriptor, wanted) = (entry as u32, (entry >> 32) as u16);
            let events = match self.descriptors.would_block(descriptor.into()) {
                _ if (descriptor as i32) < 0 => 0,
                Ok(true) => 0,
                Ok(false) => wanted & (POLLIN | POLLOUT),
                Err(_) => POLLNVAL,
            };
            guest.write(address + 6, &events.to_le_bytes())?;
            ready += u64::from(events != 0);
        }
        match (ready, timeout) {
            (0, 0) => Err(CallError::endless_wait("a signal or a descriptor")),
            (0, _) => self.sleep(guest, 0, 0, timeout),
            _ => Ok(ready),
        }
    }
}
