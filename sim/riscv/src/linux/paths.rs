//! Calls that name files. The files are the host's, but the working directory is the program's own.

mod overlay;

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, OpenOptions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use hashbrown::HashSet;

use self::overlay::{Overlay, Purpose};
use super::error::{
    CallResult, EEXIST, EINVAL, EISDIR, ELOOP, ENOENT, ENOTDIR, EOPNOTSUPP, ERANGE, require,
};
use super::metadata::Inodes;
use super::open_file::{Directory, O_ACCMODE, O_CLOEXEC, O_RDONLY, O_WRONLY, Object, permissions};
use super::start::PROGRAM_NAME;
use super::{Guest, Process};

pub const AT_FDCWD: u64 = -100_i64 as u64;
const AT_REMOVEDIR: u64 = 0x200;
const O_CREAT: u64 = 0o100;
const O_EXCL: u64 = 0o200;
const O_TRUNC: u64 = 0o1000;
const O_DIRECTORY: u64 = 0o20_0000;
const O_NOFOLLOW: u64 = 0o40_0000;
const O_TMPFILE: u64 = 0o2000_0000;

/// These describe the host, so to the program they do not exist.
const HIDDEN: [&str; 4] = ["/proc", "/sys", "/dev/tty", "/etc/localtime"];

#[derive(Debug)]
pub struct FileSystem {
    working_directory: PathBuf,
    overlay: Option<Overlay>,
    umask: u64,
    pub inodes: Inodes,
    pub files_read: Vec<PathBuf>,
    pub files_missing: BTreeSet<PathBuf>,
    /// The files that are in `files_read` already, or whose contents the program made.
    accounted_for: HashSet<PathBuf>,
}

/// What a path names.
pub enum Target {
    Host(PathBuf),
    Device(Object),
    Descriptor(u64),
}

impl FileSystem {
    pub fn new(private_root: Option<PathBuf>) -> Self {
        // If the directory is gone, so is everything that a relative path could name.
        let working_directory = std::env::current_dir().unwrap_or_default();
        Self {
            overlay: private_root.map(|root| Overlay::new(root, &working_directory)),
            working_directory,
            umask: 0o022,
            inodes: Inodes::default(),
            files_read: Vec::new(),
            files_missing: BTreeSet::new(),
            accounted_for: HashSet::new(),
        }
    }

    pub fn replace_umask(&mut self, umask: u64) -> u64 {
        std::mem::replace(&mut self.umask, umask & 0o777)
    }

    fn creation_mode(&self, mode: u64) -> u32 {
        (mode & 0o777 & !self.umask) as u32
    }

    /// The host path on which to make a call about the program's `path`.
    fn locate(&mut self, path: &Path, purpose: Purpose) -> CallResult<PathBuf> {
        self.overlay.as_mut().map_or_else(|| Ok(path.to_owned()), |it| it.locate(path, purpose))
    }

    /// The reverse, for a directory.
    fn name_of(&self, directory: &Path) -> PathBuf {
        self.overlay.as_ref().map_or_else(|| directory.to_owned(), |it| it.name_of(directory))
    }

    fn open(&mut self, name: PathBuf, flags: u64, mode: u64) -> CallResult<Object> {
        require(flags & O_TMPFILE == 0, EOPNOTSUPP)?;
        require(
            flags & O_NOFOLLOW == 0 || !self.locate(&name, Purpose::Name)?.is_symlink(),
            ELOOP,
        )?;
        let (reads, writes) = (flags & O_ACCMODE != O_WRONLY, flags & O_ACCMODE != O_RDONLY);
        let exclusive = flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL;
        let truncates = flags & O_TRUNC != 0;
        let purpose = match () {
            _ if exclusive => Purpose::Name,
            _ if flags & O_DIRECTORY != 0 => Purpose::Read,
            _ if truncates => Purpose::Overwrite,
            _ if writes => Purpose::Change,
            _ => Purpose::Read,
        };
        let path = self.locate(&name, purpose)?;
        if !exclusive && path.is_dir() {
            require(!writes && flags & O_CREAT == 0, EISDIR)?;
            let path = path.canonicalize()?;
            return Ok(Object::Directory(Directory { path, names: Vec::new(), position: 0 }));
        }
        if flags & O_DIRECTORY != 0 {
            path.metadata()?;
            return Err(ENOTDIR);
        }
        let creates = exclusive || flags & O_CREAT != 0 && !path.exists();
        if !creates && !path.exists() {
            self.files_missing.insert(name.clone());
        }
        let file = OpenOptions::new()
            .read(reads)
            .write(writes || creates || truncates)
            .create(creates)
            .create_new(exclusive)
            .truncate(truncates)
            .mode(self.creation_mode(mode))
            .open(&path)?;
        if creates || truncates {
            self.accounted_for.insert(name);
        } else if reads && self.accounted_for.insert(name.clone()) {
            self.files_read.push(name);
        }
        Ok(Object::File(file))
    }
}

impl Process {
    pub fn files_missing(&self) -> impl Iterator<Item = &PathBuf> {
        self.file_system.files_missing.iter()
    }

    /// Makes `path` absolute, given the descriptor of the directory that it is relative to.
    fn absolute(&mut self, directory: u64, path: &Path) -> CallResult<PathBuf> {
        require(!path.as_os_str().is_empty(), ENOENT)?;
        if path.is_absolute() || directory as u32 == AT_FDCWD as u32 {
            return Ok(self.file_system.working_directory.join(path));
        }
        Ok(self.directory_name(directory)?.join(path))
    }

    fn directory_name(&mut self, descriptor: u64) -> CallResult<PathBuf> {
        Ok(self.file_system.name_of(&self.descriptors.get(descriptor)?.directory()?.path))
    }

    /// For a call that only describes what `path` names.
    pub(super) fn target(&mut self, directory: u64, path: &Path) -> CallResult<Target> {
        match (self.named(directory, path)?, &mut self.file_system.overlay) {
            (Target::Host(name), Some(overlay)) => {
                overlay.locate_to_describe(&name).map(Target::Host)
            }
            (target, _) => Ok(target),
        }
    }

    /// A file keeps the program's own name for it.
    fn named(&mut self, directory: u64, path: &Path) -> CallResult<Target> {
        let path = self.absolute(directory, path)?;
        require(!HIDDEN.iter().any(|hidden| path.starts_with(hidden)), ENOENT)?;
        Ok(match path.strip_prefix("/dev").ok().and_then(Path::to_str) {
            Some("null") => Target::Device(Object::Null),
            Some("zero") => Target::Device(Object::Zero),
            Some("random" | "urandom") => Target::Device(Object::Random),
            Some("stdin" | "fd/0") => Target::Descriptor(0),
            Some("stdout" | "fd/1") => Target::Descriptor(1),
            Some("stderr" | "fd/2") => Target::Descriptor(2),
            _ => Target::Host(path),
        })
    }

    /// The file that the string at `address` names. Devices cannot be renamed or changed.
    fn file_name(
        &mut self,
        guest: &mut Guest,
        [directory, address]: [u64; 2],
    ) -> CallResult<PathBuf> {
        match self.named(directory, &guest.read_path(address)?)? {
            Target::Host(name) => Ok(name),
            _ => Err(EINVAL),
        }
    }

    fn host_path(
        &mut self,
        guest: &mut Guest,
        at: [u64; 2],
        purpose: Purpose,
    ) -> CallResult<PathBuf> {
        let name = self.file_name(guest, at)?;
        self.file_system.locate(&name, purpose)
    }

    pub(super) fn open(
        &mut self,
        guest: &mut Guest,
        directory: u64,
        path: u64,
        flags: u64,
        mode: u64,
    ) -> CallResult {
        let object = match self.named(directory, &guest.read_path(path)?)? {
            Target::Host(path) => self.file_system.open(path, flags, mode)?,
            Target::Device(object) => object,
            Target::Descriptor(number) => {
                return self.descriptors.duplicate(number, 0, flags & O_CLOEXEC != 0);
            }
        };
        self.descriptors.open(object, flags)
    }

    pub(super) fn current_directory(
        &self,
        guest: &mut Guest,
        address: u64,
        size: u64,
    ) -> CallResult {
        let path = [self.file_system.working_directory.as_os_str().as_bytes(), &[0]].concat();
        require(path.len() as u64 <= size, ERANGE)?;
        guest.write(address, &path).and(Ok(path.len() as u64))
    }

    pub(super) fn change_directory(&mut self, guest: &mut Guest, path: u64) -> CallResult {
        let path = self.host_path(guest, [AT_FDCWD, path], Purpose::Inspect)?.canonicalize()?;
        require(path.is_dir(), ENOTDIR)?;
        self.file_system.working_directory = self.file_system.name_of(&path);
        Ok(0)
    }

    pub(super) fn change_to_open_directory(&mut self, descriptor: u64) -> CallResult {
        self.file_system.working_directory = self.directory_name(descriptor)?;
        Ok(0)
    }

    pub(super) fn make_directory(
        &mut self,
        guest: &mut Guest,
        directory: u64,
        path: u64,
        mode: u64,
    ) -> CallResult {
        let path = self.host_path(guest, [directory, path], Purpose::Name)?;
        DirBuilder::new().mode(self.file_system.creation_mode(mode)).create(path)?;
        Ok(0)
    }

    pub(super) fn unlink(
        &mut self,
        guest: &mut Guest,
        directory: u64,
        path: u64,
        flags: u64,
    ) -> CallResult {
        let path = self.host_path(guest, [directory, path], Purpose::Remove)?;
        let metadata = path.symlink_metadata()?;
        if flags & AT_REMOVEDIR == 0 { fs::remove_file(path) } else { fs::remove_dir(path) }?;
        self.file_system.inodes.forget(&metadata);
        Ok(0)
    }

    pub(super) fn rename(
        &mut self,
        guest: &mut Guest,
        from: [u64; 2],
        to: [u64; 2],
        flags: u64,
    ) -> CallResult {
        const RENAME_NOREPLACE: u64 = 1;
        require(flags & !RENAME_NOREPLACE == 0, EINVAL)?;
        let (old_name, new_name) = (self.file_name(guest, from)?, self.file_name(guest, to)?);
        let from = self.file_system.locate(&old_name, Purpose::Move)?;
        let to = self.file_system.locate(&new_name, Purpose::Remove)?;
        let replaced = to.symlink_metadata();
        require(flags == 0 || replaced.is_err(), EEXIST)?;
        fs::rename(&from, &to)?;
        if let Ok(metadata) = replaced {
            self.file_system.inodes.forget(&metadata);
        }
        if self.file_system.accounted_for.contains(&old_name) {
            self.file_system.accounted_for.insert(new_name);
        }
        Ok(0)
    }

    pub(super) fn hard_link(
        &mut self,
        guest: &mut Guest,
        from: [u64; 2],
        to: [u64; 2],
    ) -> CallResult {
        fs::hard_link(
            self.host_path(guest, from, Purpose::Move)?,
            self.host_path(guest, to, Purpose::Name)?,
        )?;
        Ok(0)
    }

    pub(super) fn symbolic_link(
        &mut self,
        guest: &mut Guest,
        contents: u64,
        directory: u64,
        path: u64,
    ) -> CallResult {
        std::os::unix::fs::symlink(
            guest.read_path(contents)?,
            self.host_path(guest, [directory, path], Purpose::Name)?,
        )?;
        Ok(0)
    }

    pub(super) fn read_link(
        &mut self,
        guest: &mut Guest,
        directory: u64,
        path: u64,
        buffer: u64,
        size: u64,
    ) -> CallResult {
        require(size as i32 > 0, EINVAL)?;
        let contents = if guest.read_path(path)? == Path::new("/proc/self/exe") {
            Path::new("/").join(PROGRAM_NAME)
        } else {
            self.host_path(guest, [directory, path], Purpose::Name)?.read_link()?
        };
        let bytes = contents.as_os_str().as_bytes();
        let bytes = &bytes[..bytes.len().min(size as u32 as usize)];
        guest.write(buffer, bytes).and(Ok(bytes.len() as u64))
    }

    pub(super) fn truncate(&mut self, guest: &mut Guest, path: u64, length: u64) -> CallResult {
        OpenOptions::new()
            .write(true)
            .open(self.host_path(guest, [AT_FDCWD, path], Purpose::Change)?)?
            .set_len(length)?;
        Ok(0)
    }

    /// In an overlay, a file that is not open for writing may be the shared one. The program cannot see
    /// modes, so it is left alone.
    pub(super) fn change_open_mode(&mut self, descriptor: u64, mode: u64) -> CallResult {
        let file = self.descriptors.get(descriptor)?;
        if self.file_system.overlay.is_some() && !file.is_writable() {
            Ok(0)
        } else {
            file.set_mode(mode)
        }
    }

    pub(super) fn change_mode(
        &mut self,
        guest: &mut Guest,
        directory: u64,
        path: u64,
        mode: u64,
    ) -> CallResult {
        fs::set_permissions(
            self.host_path(guest, [directory, path], Purpose::Change)?,
            permissions(mode),
        )?;
        Ok(0)
    }
}
