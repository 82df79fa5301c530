//! Files that appear whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde::Serialize;
use swarmsim_study::replace_file;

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
        let file = tempfile::tempfile_in(target.parent().unwrap_or(&target))?;
        Ok(Self { name: name.to_owned(), file, target: Some(target) })
    }

    /// Lets `fill` write the file, and then puts it in place.
    pub fn write<T, E: Into<anyhow::Error>>(
        self,
        fill: impl FnOnce(&File) -> Result<T, E>,
    ) -> anyhow::Result<T> {
        let Self { name, mut file, target } = self;
        let write = || {
            let result = fill(&file).map_err(Into::into)?;
            if let Some(target) = target {
                file.rewind()?;
                replace_file(&target, file)?;
            }
            anyhow::Ok(result)
        };
        write().with_context(|| cannot_write(&name))
    }

    pub fn write_json(self, value: &impl Serialize) -> anyhow::Result<()> {
        self.write(|file| {
            let mut out = BufWriter::new(file);
            serde_json::to_writer_pretty(&mut out, value)?;
            writeln!(out)?;
            out.flush()
        })
    }
}

/// One output would silently replace another.
pub fn refuse_repeats<'a>(names: impl Iterator<Item = &'a Path>) -> anyhow::Result<()> {
    let mut seen = Vec::new();
    for name in names {
        let absolute = std::path::absolute(name).with_context(|| cannot_write(name))?;
        if seen.contains(&absolute) {
            bail!(UsageError(format!("{} is named as two outputs", name.display())));
        }
        seen.push(absolute);
    }
    Ok(())
}

fn cannot_write(name: &Path) -> String {
    format!("cannot write {}", name.display())
}
