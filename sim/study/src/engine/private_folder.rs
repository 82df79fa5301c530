//! Where a run keeps every file that it writes, and lists every file that it depends on.
//!
//! The simulator does both, given `--private-root`; `linux/paths/overlay.rs` in `sim/riscv` says how.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use super::job::Place;

/// Stands for `/`.
const TREE: &str = "tree";
const JOURNAL: &str = "journal";
const READ: u8 = b'r';
/// The time of a file that only stands for the host's.
const PLACEHOLDER_TIME: SystemTime = SystemTime::UNIX_EPOCH;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Use {
    /// The run learnt whether it exists, its kind and its size.
    LookedUp,
    /// Or, of a folder, listed.
    Read,
}

#[derive(Debug)]
pub struct PrivateFolder<'a> {
    place: &'a Place,
    pub root: PathBuf,
}

impl<'a> PrivateFolder<'a> {
    pub fn create(root: &Path, place: &'a Place) -> io::Result<Self> {
        fs::create_dir(root)?;
        let private = Self { place, root: root.canonicalize()? };
        let folder = private.in_tree(&place.folder);
        fs::create_dir_all(&folder)?;
        for (name, real) in &place.mounts {
            symlink(real, folder.join(name))?;
        }
        Ok(private)
    }

    fn in_tree(&self, real: &Path) -> PathBuf {
        self.root.join(TREE).join(real.strip_prefix("/").unwrap_or(real))
    }

    /// The names for [`Place::locate`] by which a run may have reached the absolute `path`.
    fn portable_names(&self, path: &Path) -> Vec<PathBuf> {
        let mounts = self.place.mounts.iter();
        let mounted = mounts
            .filter_map(|(name, real)| Some(Path::new(name).join(path.strip_prefix(real).ok()?)));
        let relative = path.strip_prefix(&self.place.folder).ok().map(Path::to_owned);
        let names: Vec<PathBuf> = relative.into_iter().chain(mounted).collect();
        if names.is_empty() { vec![path.to_owned()] } else { names }
    }

    pub fn uses(&self) -> io::Result<BTreeMap<PathBuf, Use>> {
        let journal = fs::read(self.root.join(JOURNAL))?;
        let mut uses = BTreeMap::new();
        for (kind, path) in journal.split(|byte| *byte == 0).filter_map(<[u8]>::split_first) {
            let usage = if *kind == READ { Use::Read } else { Use::LookedUp };
            for name in self.portable_names(OsStr::from_bytes(path).as_ref()) {
                let known = uses.entry(name).or_insert(usage);
                *known = usage.max(*known);
            }
        }
        Ok(uses)
    }

    /// The run's own copy of what it calls `name`, if it wrote one.
    pub fn written(&self, name: &Path) -> Option<PathBuf> {
        let path = self.place.locate(name);
        let real = path.ancestors().find_map(|known| {
            let rest = path.strip_prefix(known).ok()?;
            Some(PathBuf::from_iter(known.canonicalize().ok()?.iter().chain(rest)))
        });
        let candidates = real.into_iter().chain([path.clone()]).map(|it| self.in_tree(&it));
        candidates.into_iter().find(|own| own.metadata().is_ok_and(|it| is_written(&it)))
    }

    /// Moves the files that the run made or changed into `destination`.
    pub fn keep_written_files(&self, destination: &Path) -> io::Result<()> {
        let (tree, mut written) = (self.root.join(TREE), Vec::new());
        for entry in walkdir::WalkDir::new(&tree) {
            let entry = entry?;
            if is_written(&entry.metadata()?) {
                written.push(entry.into_path());
            }
        }
        for path in written {
            let real = Path::new("/").join(path.strip_prefix(&tree).unwrap_or(&path));
            let name = &self.portable_names(&real)[0];
            let kept = destination.join(name.strip_prefix("/").unwrap_or(name));
            fs::create_dir_all(kept.parent().unwrap_or(destination))?;
            fs::rename(path, kept)?;
        }
        Ok(())
    }
}

fn is_written(metadata: &fs::Metadata) -> bool {
    metadata.is_file() && metadata.modified().is_ok_and(|time| time != PLACEHOLDER_TIME)
}
