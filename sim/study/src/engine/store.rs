//! The folder that remembers builds and runs.
//!
//! An entry is the folder `SHELF/KEY/VARIANT`. The key covers all that is known beforehand. Which
//! files the work reads is known only afterwards, so the entry lists them with their digests, and
//! it is found only while they all match. An entry is made in `scratch` and renamed into place,
//! and never changes: that is all the agreement that sweeps sharing a store need.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, test_kill_process};
use tempfile::TempDir;

use super::digest::{self, Digest, Digests};

const INPUTS: &str = "inputs.json";

/// The paths that an entry depends on. One with no digest named nothing that could be read.
pub type Inputs = BTreeMap<PathBuf, Option<Digest>>;

#[derive(Debug)]
pub struct Store {
    pub root: PathBuf,
    pub digests: Digests,
}

impl Store {
    /// Writes nothing.
    pub fn at(root: &Path) -> Result<Self> {
        let root = root.canonicalize().or_else(|_| std::path::absolute(root))?;
        Ok(Self { root, digests: Digests::default() })
    }

    /// Creates the store, and clears what this host's dead processes left half done.
    pub fn prepare(&self) -> Result<()> {
        let scratch = self.root.join("scratch");
        let is_new = !self.root.exists();
        fs::create_dir_all(&scratch)
            .with_context(|| format!("cannot create the store {}", self.root.display()))?;
        if is_new {
            crate::files::write_whole(&self.root.join(".gitignore"), "*\n")?;
        }
        for entry in fs::read_dir(&scratch)?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let owner = name.strip_prefix(&host_prefix()).and_then(|rest| rest.split_once('-'));
            let owner = owner.and_then(|(pid, _)| Pid::from_raw(pid.parse().ok()?));
            if owner.is_some_and(|pid| test_kill_process(pid) == Err(rustix::io::Errno::SRCH)) {
                // Another sweep may be clearing it too.
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        Ok(())
    }

    pub fn scratch(&self) -> Result<TempDir> {
        tempfile::Builder::new()
            .prefix(&format!("{}{}-", host_prefix(), std::process::id()))
            .tempdir_in(self.root.join("scratch"))
            .with_context(|| format!("cannot write in {}", self.root.display()))
    }

    /// Makes `file` a link to an earlier one with the same contents, if the file system can.
    /// Most settings of a search build one program.
    pub fn share(&self, file: &Path) -> Result<()> {
        let (folder, link) = (self.root.join("shared"), file.with_extension("link"));
        fs::create_dir_all(&folder)?;
        let digest = digest::of_file(file)?;
        let earlier = folder.join(&digest);
        if fs::hard_link(file, &earlier).is_err()
            && digest::of_file(&earlier).is_ok_and(|found| found == digest)
            && fs::hard_link(earlier, &link).is_ok()
        {
            fs::rename(link, file)?;
        }
        Ok(())
    }

    /// Fails if the disk is full, which is no fault of the work that has just failed.
    pub fn check_room(&self) -> Result<()> {
        use io::ErrorKind::{QuotaExceeded, StorageFull};
        let probe = tempfile::tempfile_in(self.root.join("scratch"));
        match probe.and_then(|mut file| file.write_all(&[1; 1 << 16])) {
            Err(error) if matches!(error.kind(), StorageFull | QuotaExceeded) => bail!(
                "there is no room in {}; make some, and the same command will go on from here",
                self.root.display()
            ),
            _ => Ok(()),
        }
    }

    /// Loads the entry whose inputs are unchanged. `locate` finds an input on this host.
    pub fn find<T>(
        &self,
        shelf: &str,
        key: &Digest,
        locate: impl Fn(&Path) -> PathBuf,
        load: impl Fn(&Path) -> Result<T>,
    ) -> Option<T> {
        let is_current = |entry: &PathBuf| {
            read_inputs(entry).is_ok_and(|inputs| {
                inputs
                    .iter()
                    .all(|(path, digest)| self.digests.is_unchanged(&locate(path), digest.as_ref()))
            })
        };
        let entries = fs::read_dir(self.root.join(shelf).join(key)).ok()?;
        entries.flatten().map(|entry| entry.path()).filter(is_current).find_map(|it| load(&it).ok())
    }

    /// Turns the folder `draft` into an entry, and loads it.
    pub fn add<T>(
        &self,
        shelf: &str,
        key: &Digest,
        inputs: &Inputs,
        draft: &Path,
        load: impl Fn(&Path) -> Result<T>,
    ) -> Result<T> {
        let variants = self.root.join(shelf).join(key);
        let entry = variants.join(&digest::of_value(inputs)?[..16]);
        let is_sound = || read_inputs(&entry).is_ok() && load(&entry).is_ok();
        let publish = || -> Result<()> {
            fs::write(draft.join(INPUTS), serde_json::to_vec_pretty(inputs)?)?;
            sync_tree(draft)?;
            fs::create_dir_all(&variants)?;
            // An entry that is there already is another sweep's, and as good, unless it is damaged.
            if fs::rename(draft, &entry).is_err() && !is_sound() {
                let _ = fs::remove_dir_all(&entry);
                fs::rename(draft, &entry)?;
            }
            Ok(())
        };
        publish().with_context(|| format!("cannot write in {}", self.root.display()))?;
        load(&entry)
    }
}

pub fn read_inputs(entry: &Path) -> Result<Inputs> {
    Ok(serde_json::from_slice(&fs::read(entry.join(INPUTS))?)?)
}

fn host_prefix() -> String {
    format!("{}@", rustix::system::uname().nodename().to_string_lossy())
}

/// Without this, a power cut could leave an entry's name without its contents.
fn sync_tree(folder: &Path) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(folder) {
        let entry = entry?;
        if entry.file_type().is_file() && entry.metadata()?.len() > 0 {
            File::open(entry.path())?.sync_all()?;
        }
    }
    Ok(())
}
