//! One simulation: finding it in the store, or doing it in a child process.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::child;
use super::digest::{self, Digest};
use super::job::{Conditions, FailureKind, Outcome, Place, Record};
use super::private_folder::{PrivateFolder, Use};
use super::store::{Inputs, Store};

const SHELF: &str = "runs";
const STATS: &str = "stats.json";
const ANSWER: &str = "answer.json";
pub const PROFILE: &str = "profile.json";
const STDOUT: &str = "stdout";
const STDERR: &str = "stderr";

/// A job whose program exists.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    key: Digest,
    input: PathBuf,
    place: Place,
    conditions: Conditions,
}

impl Run {
    /// Equal for runs that are bound to give the same result.
    pub fn identity(&self) -> (Digest, Place) {
        (self.key.clone(), self.place.clone())
    }
}

/// As opposed to a trace or a task graph.
pub fn is_executable(path: &Path) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(4).read_to_end(&mut start)?;
    Ok(start == b"\x7fELF")
}

#[derive(Debug)]
pub struct Runner {
    pub store: Store,
    pub simulator: PathBuf,
    pub timeout: Option<Duration>,
}

impl Runner {
    pub fn plan(&self, input: &Path, place: &Place, conditions: &Conditions) -> Result<Run> {
        let key = self.key(input, conditions)?;
        Ok(Run { key, input: input.into(), place: place.clone(), conditions: conditions.clone() })
    }

    fn key(&self, input: &Path, conditions: &Conditions) -> Result<Digest> {
        let digests = &self.store.digests;
        digest::of_value(&(digests.of(&self.simulator)?, digests.of(input)?, conditions))
    }

    pub fn find(&self, run: &Run) -> Option<Arc<Record>> {
        self.store.find(SHELF, &run.key, |path| run.place.locate(path), |entry| self.load(entry))
    }

    fn load(&self, entry: &Path) -> Result<Arc<Record>> {
        Ok(Arc::new(Record {
            stats: serde_json::from_slice(&fs::read(entry.join(STATS))?)?,
            answer: serde_json::from_slice(&fs::read(entry.join(ANSWER))?)?,
            folder: entry.strip_prefix(&self.store.root)?.to_owned(),
        }))
    }

    pub fn find_or_simulate(&self, run: &Run) -> Outcome {
        if let Some(record) = self.find(run) {
            return Ok(record);
        }
        let record = self.attempt(run).map_err(|error| FailureKind::Run.because(error))?;
        let limit = self.timeout.unwrap_or_default();
        record.ok_or_else(|| FailureKind::TimedOut.because(format!("stopped after {limit:?}")))
    }

    /// `None` is a timeout.
    fn attempt(&self, run: &Run) -> Result<Option<Arc<Record>>> {
        let scratch = self.store.scratch()?;
        let (draft, conditions) = (scratch.path().join("entry"), &run.conditions);
        fs::create_dir(&draft)?;
        let started = digest::changed_at(&draft.metadata()?);

        let private = PrivateFolder::create(&scratch.path().join("private"), &run.place)
            .context("cannot make the run's private folder")?;
        let mut command = self.command(run, scratch.path(), &draft, &private)?;
        let status =
            child::run(command.current_dir(&run.place.folder), &draft.join(STDOUT), self.timeout);
        let Some(status) = status.context("cannot run the simulator")? else { return Ok(None) };
        check_ending(status, &draft)?;

        let answer = is_executable(&run.input)?.then(|| answer(run, &private, &draft));
        fs::write(draft.join(ANSWER), serde_json::to_vec(&answer.transpose()?)?)?;
        private.keep_written_files(&draft.join("files"))?;
        let inputs = self.inputs(run, &private, started)?;
        ensure!(
            self.key(&run.input, conditions)? == run.key,
            "the simulator or {} changed during the sweep",
            run.input.display()
        );
        self.store.add(SHELF, &run.key, &inputs, &draft, |entry| self.load(entry)).map(Some)
    }

    fn command(
        &self,
        run: &Run,
        scratch: &Path,
        draft: &Path,
        private: &PrivateFolder,
    ) -> Result<Command> {
        let Conditions {
            machine,
            seed,
            arguments,
            stdin,
            outputs: _,
            verify,
            max_cycles,
            skip,
            measure,
            profile,
        } = &run.conditions;
        let config = scratch.join("machine.toml");
        fs::write(&config, toml::to_string(machine)?)?;
        let mut command = Command::new(&self.simulator);
        command.args(["--quiet", "--config"]).arg(config).arg("--stats").arg(draft.join(STATS));
        command.arg(format!("--seed={seed}")).args(verify.then_some("--verify"));
        for (option, count) in [("max-cycles", max_cycles), ("skip", skip), ("measure", measure)] {
            command.args(count.map(|count| format!("--{option}={count}")));
        }
        if *profile {
            command.arg("--profile").arg(draft.join(PROFILE));
        }
        command.arg("--private-root").arg(&private.root);
        command.arg(&run.input).arg("--").args(arguments);
        command.stderr(File::create(draft.join(STDERR))?).stdin(Stdio::null());
        if let Some(path) = stdin.as_ref().map(|path| run.place.locate(path)) {
            self.store.digests.of(&path)?;
            command.stdin(File::open(path)?);
        }
        Ok(command)
    }

    /// Every file that the run read or looked up, and every folder that it listed.
    fn inputs(&self, run: &Run, private: &PrivateFolder, started: (i64, i64)) -> Result<Inputs> {
        let uses = is_executable(&run.input)?.then(|| private.uses()).transpose();
        let cause = "the simulator left no list of the files that it used; it may be an old build";
        let mut uses = uses.context(cause)?.unwrap_or_default();
        uses.extend(run.conditions.stdin.clone().map(|path| (path, Use::Read)));
        let input = |(name, usage): (PathBuf, Use)| {
            let path = run.place.locate(&name);
            let Ok(metadata) = path.metadata() else { return Ok((name, None)) };
            let digest = match usage {
                Use::LookedUp => digest::outline(&metadata),
                Use::Read => self.store.digests.of(&path)?,
            };
            let is_steady = digest::changed_at(&path.metadata()?) < started;
            let digest = match (usage, metadata.is_dir()) {
                (Use::LookedUp, true) => digest,
                _ if is_steady => digest,
                (Use::Read, false) => bail!("{} changed during the run", name.display()),
                // Busy folders are common. The result stands, but is not used again.
                _ => "changed during the run".to_owned(),
            };
            Ok((name, Some(digest)))
        };
        uses.into_iter().map(input).collect()
    }
}

fn check_ending(status: ExitStatus, draft: &Path) -> Result<()> {
    if status.success() {
        return Ok(());
    }
    let log = child::quote_log(&draft.join(STDERR));
    match status.code() {
        Some(code) if draft.join(STATS).exists() => {
            bail!("the program ended with status {code}{log}")
        }
        _ => bail!("the simulator failed ({status}){log}"),
    }
}

fn answer(run: &Run, private: &PrivateFolder, draft: &Path) -> Result<Digest> {
    let files = run.conditions.outputs.iter().map(|name| {
        let file = private.written(name);
        let file = file.with_context(|| format!("the program did not write {}", name.display()))?;
        Ok(digest::of_file(&file)?)
    });
    digest::of_value(&(digest::of_file(&draft.join(STDOUT))?, files.collect::<Result<Vec<_>>>()?))
}
