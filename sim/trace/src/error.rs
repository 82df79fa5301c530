use std::io;

use swarmsim_machine::RunError;

#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("this is not a binary trace; make one with `swarmsim record`")]
    NotATrace,
    #[error(
        "the trace has format version {found}, and this swarmsim reads versions 1 to {newest}; \
         use the swarmsim that recorded it, or record it again"
    )]
    Version { found: u32, newest: u32 },
    #[error("the trace is truncated (its end marker is missing); copy or record it again")]
    Truncated,
    #[error("the trace is corrupt ({0}); copy or record it again")]
    Corrupt(&'static str),
    #[error("a trace holds at most {limit} {what}; use a smaller input or timed region")]
    TooMany { what: &'static str, limit: u64 },
    #[error("bad task graph: {0}")]
    Graph(String),
    /// The recorded run failed.
    #[error(transparent)]
    Run(#[from] RunError),
}

/// [`TraceError::Corrupt`], small enough to return from the decoder's inner loops.
#[derive(Clone, Copy, Debug)]
pub struct Corrupt(pub &'static str);

impl From<Corrupt> for TraceError {
    fn from(Corrupt(problem): Corrupt) -> Self {
        Self::Corrupt(problem)
    }
}

/// A stated bound on the size of a trace.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    what: &'static str,
    pub most: u64,
}

impl Limit {
    pub const TASKS: Self = Self { what: "tasks", most: 1 << 28 };
    pub const ALLOCATIONS: Self = Self { what: "allocations", most: 1 << 31 };
    pub const FUNCTIONS: Self = Self { what: "task functions", most: 1 << 22 };
    pub const BLOCKS: Self = Self { what: "blocks of code", most: 1 << 22 };
    pub const TABLE_BYTES: Self = Self { what: "bytes of names and code", most: 64 << 20 };
    pub const CHUNK_BYTES: Self = Self { what: "bytes in a chunk", most: 1 << 20 };

    pub fn check(self, count: u64) -> Result<(), TraceError> {
        if count > self.most {
            return Err(TraceError::TooMany { what: self.what, limit: self.most });
        }
        Ok(())
    }
}
