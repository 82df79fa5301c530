//! Why the driver could not do its job.

use std::io;
use std::path::{Path, PathBuf};

/// A failure of the toolchain, as opposed to a fault in the program being compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot find {what}; on Debian, run: sudo apt-get install {package}")]
    Missing { what: &'static str, package: &'static str },
    #[error("cannot start clang: {0}")]
    Start(io::Error),
    #[error("there is no home folder to keep the headers and runtime in; set XDG_CACHE_HOME")]
    NoCache,
    #[error(
        "cannot unpack the headers and runtime into {}: {source}; \
         set XDG_CACHE_HOME to a folder that you can write",
        folder.display()
    )]
    Cache { folder: PathBuf, source: io::Error },
    #[error("the runtime did not compile:\n{0}")]
    Runtime(String),
    #[error("cannot use {flag}; did you mean {nearest}? docs/compiling.md lists the flags")]
    UnknownFlag { flag: String, nearest: String },
    #[error("cannot use {}: {source}", path.display())]
    File { path: PathBuf, source: io::Error },
    #[error("{} is not a profile from `swarmsim --profile`: {source}", path.display())]
    Profile { path: PathBuf, source: serde_json::Error },
    #[error("{} is not a profile from `swarmsim --profile`: it is over {megabytes} MB", path.display())]
    HugeProfile { path: PathBuf, megabytes: u64 },
    #[error("the whole program did not compile:\n{0}")]
    Backend(String),
    #[error("t4cc has a bug; please report it, and use -fno-t4 or T4_SERIAL meanwhile:\n{0}")]
    Internal(String),
}

pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    std::fs::write(path, contents).map_err(|source| Error::File { path: path.to_owned(), source })
}
