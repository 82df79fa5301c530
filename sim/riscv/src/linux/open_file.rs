//! What a descriptor refers to.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs::{File, Permissions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::PathBuf;

use rand::RngCore;

use super::error::{CallResult, EACCES, EBADF, EINVAL, EISDIR, ENODEV, ENOTDIR, ESPIPE, require};
use crate::options::Streams;

pub const O_ACCMODE: u64 = 0o3;
pub const O_RDONLY: u64 = 0o0;
pub const O_WRONLY: u64 = 0o1;
pub const O_APPEND: u64 = 0o2000;
pub const O_NONBLOCK: u64 = 0o4000;
pub const O_CLOEXEC: u64 = 0o200_0000;

/// An open file description, which duplicated descriptors share.
#[derive(Debug)]
pub struct OpenFile {
    pub object: Object,
    /// The access mode, `O_APPEND` and `O_NONBLOCK`.
    pub flags: u64,
}

#[derive(Debug)]
pub enum Object {
    Input,
    Output,
    Error,
    Null,
    Zero,
    Random,
    File(File),
    Directory(Directory),
    /// The read end, which holds the data.
    PipeReader(VecDeque<u8>),
    /// The write end, with the read end's key.
    PipeWriter(u64),
}

#[derive(Debug)]
pub struct Directory {
    pub path: PathBuf,
    /// The sorted names, taken when the listing starts.
    pub names: Vec<OsString>,
    pub position: usize,
}

impl OpenFile {
    pub fn new(object: Object, flags: u64) -> Self {
        Self { object, flags: flags & (O_ACCMODE | O_APPEND | O_NONBLOCK) }
    }

    pub fn is_readable(&self) -> bool {
        self.flags & O_ACCMODE != O_WRONLY
    }

    pub fn is_writable(&self) -> bool {
        self.flags & O_ACCMODE != O_RDONLY
    }

    pub fn directory(&mut self) -> CallResult<&mut Directory> {
        match &mut self.object {
            Object::Directory(directory) => Ok(directory),
            _ => Err(ENOTDIR),
        }
    }

    /// Fills `buffer` unless the data ends first, so that host timing cannot show in the count.
    pub fn read(
        &mut self,
        buffer: &mut [u8],
        offset: Option<u64>,
        streams: &mut Streams,
        random: &mut impl RngCore,
    ) -> CallResult<usize> {
        match (&mut self.object, offset) {
            (Object::File(file), Some(offset)) => {
                return fill(buffer, |rest, done| file.read_at(rest, offset + done as u64));
            }
            (Object::File(file), None) => return fill(buffer, |rest, _| file.read(rest)),
            (Object::Input, None) => return fill(buffer, |rest, _| streams.input.read(rest)),
            (Object::PipeReader(data), None) => return fill(buffer, |rest, _| data.read(rest)),
            (Object::Null, _) => return Ok(0),
            (Object::Zero, _) => buffer.fill(0),
            (Object::Random, _) => random.fill_bytes(buffer),
            (Object::Directory(_), _) => return Err(EISDIR),
            (_, Some(_)) => return Err(ESPIPE),
            (_, None) => return Err(EBADF),
        }
        Ok(buffer.len())
    }

    /// Writes to anything but a pipe.
    pub fn write(
        &mut self,
        bytes: &[u8],
        offset: Option<u64>,
        streams: &mut Streams,
    ) -> CallResult<()> {
        let pass_on =
            |stream: &mut dyn Write| stream.write_all(bytes).and_then(|()| stream.flush());
        match (&mut self.object, offset) {
            (Object::File(file), Some(offset)) => file.write_all_at(bytes, offset)?,
            (Object::File(file), None) => {
                // The flag may have been set since the file was opened.
                if self.flags & O_APPEND != 0 && file.metadata()?.is_file() {
                    file.seek(SeekFrom::End(0))?;
                }
                file.write_all(bytes)?;
            }
            (Object::Output, None) => pass_on(&mut streams.output)?,
            (Object::Error, None) => pass_on(&mut streams.error)?,
            (Object::Null | Object::Zero | Object::Random, _) => {}
            (_, Some(_)) => return Err(ESPIPE),
            (_, None) => return Err(EBADF),
        }
        Ok(())
    }

    pub fn seek(&mut self, offset: i64, whence: u64) -> CallResult {
        let target = match whence as u32 {
            0 => SeekFrom::Start(offset as u64),
            1 => SeekFrom::Current(offset),
            2 => SeekFrom::End(offset),
            _ => return Err(EINVAL),
        };
        match (&mut self.object, target) {
            (Object::File(file), _) => Ok(file.seek(target)?),
            (Object::Directory(directory), SeekFrom::Start(position)) if offset >= 0 => {
                directory.position = position as usize;
                Ok(position)
            }
            (Object::Directory(directory), SeekFrom::Current(0)) => Ok(directory.position as u64),
            (Object::Directory(_), _) => Err(EINVAL),
            (Object::Null | Object::Zero | Object::Random, _) => Ok(0),
            _ => Err(ESPIPE),
        }
    }

    pub fn truncate(&self, length: u64) -> CallResult {
        let Object::File(file) = &self.object else { return Err(EINVAL) };
        Ok(file.set_len(length).and(Ok(0))?)
    }

    pub fn set_mode(&self, mode: u64) -> CallResult {
        if let Object::File(file) = &self.object {
            file.set_permissions(permissions(mode))?;
        }
        Ok(0)
    }

    /// Whether a mapping of it has contents to read in.
    pub fn is_mappable(&self) -> CallResult<bool> {
        require(self.is_readable(), EACCES)?;
        match self.object {
            Object::File(_) => Ok(true),
            Object::Zero => Ok(false),
            _ => Err(ENODEV),
        }
    }
}

pub fn permissions(mode: u64) -> Permissions {
    Permissions::from_mode(mode as u32 & 0o777)
}

/// Calls `read` with the unfilled part of `buffer`, and its offset, until one or the other ends.
fn fill(
    buffer: &mut [u8],
    mut read: impl FnMut(&mut [u8], usize) -> io::Result<usize>,
) -> CallResult<usize> {
    let mut done = 0;
    while done < buffer.len() {
        match read(&mut buffer[done..], done) {
            Ok(0) => break,
            Ok(count) => done += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(done)
}
