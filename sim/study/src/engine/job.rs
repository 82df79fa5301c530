//! What the engine is asked, and what it answers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use swarmsim_machine::{Config, Stats};

/// One simulation, and the build that it needs.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub program: Program,
    pub place: Place,
    pub conditions: Conditions,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Program {
    /// An executable, a trace or a task graph.
    File(PathBuf),
    Source(Build),
}

/// One call of t4cc, or of t4c++ if any source is C++.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Build {
    /// Where the compiler runs.
    pub folder: PathBuf,
    pub sources: Vec<PathBuf>,
    pub flags: Vec<String>,
    /// If there are any, even an empty list, each source is compiled apart, and these flags are for
    /// the link alone. Builds that differ only in them share their objects.
    pub link_flags: Option<Vec<String>>,
}

/// Where on this host a run's files are. It is no part of the run's identity: their contents are.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    /// Where relative paths start. It is absolute, with no links in it.
    pub folder: PathBuf,
    /// Folders from elsewhere, by the names under which they appear in `folder`.
    pub mounts: BTreeMap<String, PathBuf>,
}

impl Place {
    /// The host's name for what the program calls `path`.
    pub fn locate(&self, path: &Path) -> PathBuf {
        let inside = path.strip_prefix(".").unwrap_or(path);
        let mounted = |(name, folder): (&String, &PathBuf)| {
            inside.strip_prefix(name).ok().map(|rest| folder.join(rest))
        };
        self.mounts.iter().find_map(mounted).unwrap_or_else(|| self.folder.join(path))
    }
}

/// With the program, the files that it reads and the simulator, these decide a run's result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    pub machine: Config,
    pub seed: u64,
    pub arguments: Vec<String>,
    pub stdin: Option<PathBuf>,
    /// Files that the program writes and that count, with standard output, as its answer.
    pub outputs: Vec<PathBuf>,
    pub verify: bool,
    pub max_cycles: Option<u64>,
    /// In heartbeats, as for the simulator's options of these names.
    pub skip: Option<u64>,
    pub measure: Option<u64>,
    /// Whether to keep a profile with the record.
    pub profile: bool,
}

pub type Outcome = Result<Arc<Record>, Failure>;

/// A run that exited with status 0, or reached its cycle limit (`stats.truncated`).
#[derive(Debug)]
pub struct Record {
    pub stats: Stats,
    /// A digest of the program's answer. A trace has none.
    pub answer: Option<String>,
    /// Relative to the store. It holds `stats.json`, `stdout`, `stderr` and `files/`.
    pub folder: PathBuf,
}

/// Why there is no record. A failure is never stored, so the next attempt starts afresh.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// The first line stands alone; any others quote the program or the compiler.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureKind {
    Build,
    Run,
    TimedOut,
    /// By the batch scheduler.
    Killed,
}

impl FailureKind {
    pub(super) fn because(self, cause: impl std::fmt::Display) -> Failure {
        Failure { kind: self, message: format!("{cause:#}") }
    }
}
