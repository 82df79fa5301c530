//! The folder through which a sweep and one job array talk: `slurm/NAME` in the store.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::engine::child::quote_log;
use crate::engine::job::Failure;
use crate::engine::run::{Run, Runner};
use crate::engine::store::Store;
use crate::files::write_whole;

/// The subcommand of `swarmsim` that calls [`work`].
pub const WORKER_COMMAND: &str = "sweep-task";
pub const SCRIPT: &str = "job.sh";
const ORDERS: &str = "orders.json";
const SIMULATOR: &str = "swarmsim";
const SHELF: &str = "slurm";

/// No text of the user's goes into it. The folder is its argument, since Slurm expands `%` in the
/// path of a log, and starts a job in `/tmp` if the node lacks its folder.
fn script() -> String {
    format!(
        r#"#!/bin/sh
cd "$1" || exit
exec ./{SIMULATOR} {WORKER_COMMAND} "$SLURM_ARRAY_TASK_ID" >"$SLURM_ARRAY_TASK_ID.log" 2>&1
"#
    )
}

#[derive(Debug, Serialize, Deserialize)]
struct Orders {
    store: PathBuf,
    timeout: Option<Duration>,
    /// By array index.
    runs: Vec<Run>,
}

#[derive(Debug)]
pub struct Batch {
    /// Of the folder and of the job.
    pub name: String,
    pub folder: PathBuf,
}

impl Batch {
    pub fn create(runner: &Runner, runs: Vec<Run>) -> Result<Self> {
        let shelf = runner.store.root.join(SHELF);
        fs::create_dir_all(&shelf)?;
        let draft =
            tempfile::Builder::new().prefix("swarmsim-").rand_bytes(10).tempdir_in(shelf)?;
        // The nodes may not see the original, and it may be rebuilt while the jobs wait.
        fs::copy(&runner.simulator, draft.path().join(SIMULATOR))?;
        write_whole(&draft.path().join(SCRIPT), script())?;
        let orders = Orders { store: runner.store.root.clone(), timeout: runner.timeout, runs };
        write_whole(&draft.path().join(ORDERS), serde_json::to_vec(&orders)?)?;
        Ok(Self::at(draft.keep()))
    }

    fn at(folder: PathBuf) -> Self {
        Self { name: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(), folder }
    }

    /// Those that other sweeps submitted, or this one before it was interrupted.
    pub fn existing(store: &Store) -> Vec<Self> {
        let entries = fs::read_dir(store.root.join(SHELF)).into_iter().flatten().flatten();
        entries.map(|entry| Self::at(entry.path())).collect()
    }

    fn orders(&self) -> Result<Orders> {
        let path = self.folder.join(ORDERS);
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(serde_json::from_slice(&bytes)?)
    }

    pub fn runs(&self) -> Result<Vec<Run>> {
        Ok(self.orders()?.runs)
    }

    fn failure_file(&self, index: usize) -> PathBuf {
        self.folder.join(format!("{index}.failure.json"))
    }

    pub fn failure(&self, index: usize) -> Option<Failure> {
        serde_json::from_slice(&fs::read(self.failure_file(index)).ok()?).ok()
    }

    /// What the task printed.
    pub fn log(&self, index: usize) -> String {
        quote_log(&self.folder.join(format!("{index}.log")))
    }

    /// A batch that cannot be removed only takes space.
    pub fn remove(&self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}

/// One task of the array in `folder`: does its run, and stores the record or leaves the failure.
pub fn work(folder: &Path, index: usize) -> Result<()> {
    let batch = Batch::at(folder.to_owned());
    let Orders { store, timeout, runs } = batch.orders()?;
    let run = runs.get(index).with_context(|| format!("the array has no task {index}"))?;
    let runner = Runner { store: Store::at(&store)?, simulator: folder.join(SIMULATOR), timeout };
    runner.store.prepare()?;
    match runner.find_or_simulate(run) {
        Ok(_) => Ok(()),
        Err(failure) => write_whole(&batch.failure_file(index), serde_json::to_vec(&failure)?),
    }
}
