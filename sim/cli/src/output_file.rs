//! Files that appear whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::exit::UsageError;

/// Names for descriptors that are already open, whatever kind of file lies behind them.
const DESCRIPTOR_PATHS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];

/// Create it before a long run, so that a bad path is reported at once.
#[derive(Debug)]
pub struct OutputFile {
    name: PathBuf,
    /// A draft with no name, so that even a kill leaves nothing behind; or the device or pipe itself.
    file: File,
    /// The regular file that the draft will become.
    target: Option<PathBuf>,
}

impl OutputFile {
    /// Refuses to replace any of `inputs`.
    pub fn create<'a>(
        name: &Path,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> anyhow::Result<Self> {
        let identity = |path: &Path| {
            fs::metadata(path)
                .ok()
                .filter(|file| file.is_file())
                .map(|file| (file.dev(), file.ino()))
        };
        if let Some(output) = identity(name)
            && inputs.into_iter().any(|input| identity(input) == Some(output))
        {
            let name = name.display();
            return Err(
                UsageError(format!("{name} is also an input; write to another file")).into()
            );
        }
        Self::open(name).with_context(|| cannot_write(name))
    }

    fn open(name: &Path) -> io::Result<Self> {
        let target = match OpenOptions::new().append(true).open(name) {
            Ok(file) => {
                let is_descriptor = DESCRIPTOR_PATHS.iter().any(|prefix| name.starts_with(prefix));
                if is_descriptor || !file.metadata()?.is_file() {
                    return Ok(Self { name: name.to_owned(), file, target: None });
                }
                fs::canonicalize(name)?
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            Err(error) if name.as_os_str().as_encoded_bytes().ends_with(b"/") => return Err(error),
            Err(_) => std::path::absolute(name)?,
        };
        let file = tempfile::tempfile_in(folder_of(&target))?;
        Ok(Self { name: name.to_owned(), file, target: Some(target) })
    }

    /// Lets `write` fill the file, and then puts it in place.
    pub fn write<T>(mut self, write: impl FnOnce(&File) -> anyhow::Result<T>) -> anyhow::Result<T> {
        let result = write(&self.file)?;
        self.publish().with_context(|| cannot_write(&self.name))?;
        Ok(result)
    }

    fn publish(&mut self) -> io::Result<()> {
        let Some(target) = &self.target else { return Ok(()) };
        // Made this way, it has a new file's usual permissions, and no error names it.
        let mut named = tempfile::Builder::new()
            .prefix(".swarmsim-")
            .make_in(folder_of(target), |name| File::create_new(name))?;
        if let Ok(replaced) = fs::metadata(target) {
            named.as_file().set_permissions(replaced.permissions())?;
        }
        self.file.rewind()?;
        io::copy(&mut self.file, named.as_file_mut())?;
        named.as_file().sync_all()?;
        named.persist(target)?;
        Ok(())
    }
}

fn folder_of(absolute: &Path) -> &Path {
    absolute.parent().unwrap_or(absolute)
}

pub fn cannot_write(name: &Path) -> String {
    format!("cannot write {}", name.display())
}
