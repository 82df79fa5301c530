//! What the program may learn about files: their type and size. The rest is fixed.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use hashbrown::HashMap;

use super::clock::EPOCH_SECONDS;
use super::error::{CallResult, EACCES, EINVAL, require};
use super::open_file::Object;
use super::paths::{AT_FDCWD, Target};
use super::{Guest, Process, USER_ID};
use crate::address_map::PAGE_BYTES;

const AT_SYMLINK_NOFOLLOW: u64 = 0x100;
const AT_EMPTY_PATH: u64 = 0x1000;

const S_IFMT: u64 = 0o17_0000;
const S_IFIFO: u64 = 0o01_0000;
const S_IFCHR: u64 = 0o02_0000;
const S_IFDIR: u64 = 0o04_0000;

/// Files and directories are on one device, and the emulated objects on another.
const DISK: u64 = 1;
const EMULATED: u64 = 2;

/// Numbers host files in the order that the program meets them.
#[derive(Debug, Default)]
pub struct Inodes {
    numbers: HashMap<(u64, u64), u64>,
    last: u64,
}

impl Inodes {
    fn describe(&mut self, host: &fs::Metadata) -> Metadata {
        let inode = *self.numbers.entry((host.dev(), host.ino())).or_insert_with(|| {
            self.last += 1;
            self.last
        });
        let (mode, size) = match u64::from(host.mode()) & S_IFMT {
            S_IFDIR => (S_IFDIR | 0o755, PAGE_BYTES),
            kind => (kind | 0o644, host.len()),
        };
        Metadata { device: DISK, inode, mode, size }
    }

    /// A name for the file is gone. Whether the host reuses its inode must not show.
    pub fn forget(&mut self, host: &fs::Metadata) {
        if host.is_dir() || host.nlink() == 1 {
            self.numbers.remove(&(host.dev(), host.ino()));
        }
    }

    fn describe_object(&mut self, object: &Object, key: u64) -> CallResult<Metadata> {
        let kind = match object {
            Object::File(file) => return Ok(self.describe(&file.metadata()?)),
            Object::Directory(directory) => return Ok(self.describe(&directory.path.metadata()?)),
            Object::Null | Object::Zero | Object::Random => S_IFCHR,
            // The standard streams look like pipes, wherever they lead.
            _ => S_IFIFO,
        };
        Ok(Metadata { device: EMULATED, inode: key + 1, mode: kind | 0o666, size: 0 })
    }
}

pub struct Metadata {
    device: u64,
    inode: u64,
    mode: u64,
    size: u64,
}

fn pair(low: u64, high: u64) -> u64 {
    high << 32 | low
}

impl Metadata {
    pub fn write_stat(&self, guest: &mut Guest, address: u64) -> CallResult {
        let Self { device, inode, mode, size } = *self;
        let owner = pair(USER_ID, USER_ID);
        let mut words = vec![device, inode, pair(mode, 1), owner, 0, 0, size, PAGE_BYTES];
        words.push(size.div_ceil(512));
        words.extend([EPOCH_SECONDS, 0].repeat(3));
        words.push(0);
        guest.write_words(address, &words).and(Ok(0))
    }

    pub fn write_statx(&self, guest: &mut Guest, address: u64) -> CallResult {
        const STATX_BASIC_STATS: u64 = 0x7ff;
        let Self { device, inode, mode, size } = *self;
        let mut words = vec![pair(STATX_BASIC_STATS, PAGE_BYTES), 0, pair(1, USER_ID)];
        words.extend([pair(USER_ID, mode), inode, size, size.div_ceil(512), 0]);
        words.extend([EPOCH_SECONDS, 0].repeat(4));
        words.extend([0, pair(0, device)]);
        words.resize(32, 0);
        guest.write_words(address, &words).and(Ok(0))
    }
}

impl Process {
    pub(super) fn metadata_of(&mut self, descriptor: u64) -> CallResult<Metadata> {
        let key = self.descriptors.key(descriptor)?;
        self.file_system.inodes.describe_object(&self.descriptors.get(descriptor)?.object, key)
    }

    pub(super) fn metadata_at(
        &mut self,
        guest: &mut Guest,
        directory: u64,
        path: u64,
        flags: u64,
    ) -> CallResult<Metadata> {
        let path = guest.read_path(path)?;
        let target =
            match (path.as_os_str().is_empty() && flags & AT_EMPTY_PATH != 0, directory as u32) {
                (true, number) if number != AT_FDCWD as u32 => Target::Descriptor(directory),
                (true, _) => self.target(directory, Path::new("."))?,
                (false, _) => self.target(directory, &path)?,
            };
        let inodes = &mut self.file_system.inodes;
        match target {
            Target::Host(path) if flags & AT_SYMLINK_NOFOLLOW == 0 => {
                Ok(inodes.describe(&path.metadata()?))
            }
            Target::Host(path) => Ok(inodes.describe(&path.symlink_metadata()?)),
            Target::Device(object) => inodes.describe_object(&object, u32::MAX.into()),
            Target::Descriptor(number) => self.metadata_of(number),
        }
    }

    /// Answers from the fixed permissions, as their owner.
    pub(super) fn access(
        &mut self,
        guest: &mut Guest,
        directory: u64,
        path: u64,
        wanted: u64,
    ) -> CallResult {
        require(wanted < 8, EINVAL)?;
        let allowed = self.metadata_at(guest, directory, path, 0)?.mode >> 6;
        require(wanted & !allowed == 0, EACCES).and(Ok(0))
    }

    /// Entries come in order of name, as the host's order varies.
    pub(super) fn list_directory(
        &mut self,
        guest: &mut Guest,
        descriptor: u64,
        address: u64,
        size: u64,
    ) -> CallResult {
        let directory = self.descriptors.get(descriptor)?.directory()?;
        if directory.position == 0 {
            directory.names = vec![".".into(), "..".into()];
            for entry in directory.path.read_dir()? {
                directory.names.push(entry?.file_name());
            }
            directory.names[2..].sort();
        }
        let mut records = Vec::new();
        while let Some(name) = directory.names.get(directory.position) {
            // A file may have been removed since the listing began.
            if let Ok(host) = directory.path.join(name).symlink_metadata() {
                let record =
                    record(&self.file_system.inodes.describe(&host), name, directory.position + 1);
                if records.len() + record.len() > size as u32 as usize {
                    require(!records.is_empty(), EINVAL)?;
                    break;
                }
                records.extend(record);
            }
            directory.position += 1;
        }
        guest.write(address, &records).and(Ok(records.len() as u64))
    }
}

/// A `struct linux_dirent64`.
fn record(metadata: &Metadata, name: &OsString, next_position: usize) -> Vec<u8> {
    const HEADER_BYTES: usize = 19;
    let length = (HEADER_BYTES + name.len() + 1).next_multiple_of(8);
    let mut record = [metadata.inode, next_position as u64].map(u64::to_le_bytes).concat();
    record.extend((length as u16).to_le_bytes());
    record.push((metadata.mode >> 12) as u8);
    record.extend(name.as_bytes());
    record.resize(length, 0);
    record
}
