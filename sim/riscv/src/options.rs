//! Everything that a program can learn of its surroundings, other than files.

use std::ffi::OsString;
use std::fmt;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Debug)]
pub struct ProgramOptions {
    /// The arguments after `argv[0]`, which is always `program`.
    pub arguments: Vec<OsString>,
    /// `NAME=VALUE` entries.
    pub environment: Vec<OsString>,
    /// Seeds the program's random bytes.
    pub seed: u64,
    pub streams: Streams,
    /// The most bytes of memory that the program may have written and not given back.
    pub memory_limit: u64,
    /// A folder, with no links in its path, that takes every change to a file: see `linux/paths/overlay.rs`.
    pub private_root: Option<std::path::PathBuf>,
}

impl Default for ProgramOptions {
    fn default() -> Self {
        Self {
            arguments: Vec::new(),
            environment: Vec::new(),
            seed: 0,
            streams: Streams::default(),
            memory_limit: 32 << 30,
            private_root: None,
        }
    }
}

/// The program's standard streams, by default the host's. Warnings go to `error` too.
pub struct Streams {
    pub input: Box<dyn Read + Send>,
    pub output: Box<dyn Write + Send>,
    pub error: Box<dyn Write + Send>,
}

impl Streams {
    /// Streams that read `input` and write to memory, with the captured output and error.
    pub fn captured(input: Vec<u8>) -> (Self, Capture, Capture) {
        let (output, error) = (Capture::default(), Capture::default());
        let streams = Self {
            input: Box::new(io::Cursor::new(input)),
            output: Box::new(output.clone()),
            error: Box::new(error.clone()),
        };
        (streams, output, error)
    }
}

impl Default for Streams {
    fn default() -> Self {
        Self {
            input: Box::new(io::stdin()),
            output: Box::new(io::stdout()),
            error: Box::new(io::stderr()),
        }
    }
}

impl fmt::Debug for Streams {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Streams").finish_non_exhaustive()
    }
}

/// A stream that collects what is written to it. Clones share the bytes.
#[derive(Clone, Debug, Default)]
pub struct Capture(Arc<Mutex<Vec<u8>>>);

impl Capture {
    pub fn contents(&self) -> Vec<u8> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut contents = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        contents.try_reserve(bytes.len())?;
        contents.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
