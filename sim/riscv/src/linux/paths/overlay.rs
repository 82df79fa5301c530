//! A copy-on-write view of the host's files, so that the runs of a sweep change nothing that they share.
//!
//! The folder [`TREE`] stands for `/`. The first time that the program meets a host entry, the tree
//! gets one like it: a folder, a link, or an empty placeholder for a file. From then on only the
//! tree is consulted, so what the program removes stays removed. Reads of a placeholder go to the
//! host's file, and the first change replaces it by a copy.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hashbrown::HashSet;

use crate::linux::error::{CallError, CallResult, ELOOP, require};

/// Whoever starts the run makes the working directory in it. A link there mounts a folder.
const TREE: &str = "tree";
/// What the run depends on: [`LOOKED_UP`] or [`READ`], a path and a zero byte, for each.
const JOURNAL: &str = "journal";
const LOOKED_UP: u8 = b's';
const READ: u8 = b'r';
/// A link to wherever the link that was last inspected leads in this view.
const ALIAS: &str = "alias";
/// The program cannot set a file's time, so this one marks a placeholder.
const PLACEHOLDER_TIME: SystemTime = SystemTime::UNIX_EPOCH;
/// As in Linux.
const MOST_LINKS: usize = 40;

/// What a call will do with a path. The first four follow a link at its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Inspect,
    Read,
    Change,
    Overwrite,
    /// Make the entry, or read it as a link.
    Name,
    Remove,
    Move,
}

#[derive(Debug)]
pub struct Overlay {
    root: PathBuf,
    tree: PathBuf,
    mounts: HashSet<PathBuf>,
    /// The folders of the tree that may still lack some of the host's entries.
    unfilled: HashSet<PathBuf>,
    met: HashSet<PathBuf>,
    journalled: HashSet<(u8, PathBuf)>,
}

/// Where a path leads.
struct Found {
    /// It has no links in it, as far as it exists.
    path: PathBuf,
    /// The host's files alone would not have led there.
    is_detour: bool,
}

impl Overlay {
    pub fn new(root: PathBuf, working_directory: &Path) -> Self {
        // If this fails, whoever started the run will miss the journal, and say so.
        let _ = File::create(root.join(JOURNAL));
        let mut overlay = Self {
            tree: root.join(TREE),
            root,
            mounts: HashSet::new(),
            unfilled: working_directory.ancestors().map(Path::to_owned).collect(),
            met: HashSet::new(),
            journalled: HashSet::new(),
        };
        let entries = fs::read_dir(overlay.in_tree(working_directory)).into_iter().flatten();
        overlay.mounts =
            entries.flatten().map(|it| working_directory.join(it.file_name())).collect();
        overlay
    }

    fn in_tree(&self, path: &Path) -> PathBuf {
        self.tree.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// The program's name for a folder of the tree.
    pub fn name_of(&self, folder: &Path) -> PathBuf {
        Path::new("/").join(folder.strip_prefix(&self.tree).unwrap_or(folder))
    }

    /// The host path on which to make a call about the absolute path `name`.
    pub fn locate(&mut self, name: &Path, purpose: Purpose) -> CallResult<PathBuf> {
        use Purpose::*;
        self.journal(LOOKED_UP, name).map_err(cannot_keep)?;
        // `Path` drops these endings, but they matter to the host.
        let ending = ["", "."]
            .into_iter()
            .find(|end| name.as_os_str().as_bytes().ends_with(format!("/{end}").as_bytes()));
        let follows = matches!(purpose, Inspect | Read | Change | Overwrite) || ending == Some(".");
        let Found { path, is_detour } = self.find(name, follows)?;
        let name = if is_detour { &path } else { name };
        let own = self.in_tree(&path);
        let is_placeholder = is_placeholder(&own);
        if is_placeholder && matches!(purpose, Read | Change) && path.is_file() {
            // The program hears of a file that it may not read.
            File::open(&path)?;
        }
        let mut prepare = || {
            self.journal(LOOKED_UP, name)?;
            match purpose {
                Inspect if is_placeholder => return Ok(path.clone()),
                Read if is_placeholder => return self.journal(READ, name).and(Ok(path.clone())),
                // A pipe or a device has no contents to copy.
                Change | Overwrite if is_placeholder && !path.is_file() => return Ok(path.clone()),
                Change if is_placeholder => self.take_over(&path, name)?,
                Overwrite if is_placeholder && ending.is_none() => {
                    File::open(&own)?.set_modified(SystemTime::now())?
                }
                Read | Remove => self.fill(&path, name)?,
                Move => self.take_over(&path, name)?,
                Inspect | Change | Overwrite | Name => {}
            }
            Ok(own.clone())
        };
        let mut host = prepare().map_err(cannot_keep)?;
        host.extend(ending);
        Ok(host)
    }

    /// A host path that describes `name` whether or not a link at its end is followed.
    pub fn locate_to_describe(&mut self, name: &Path) -> CallResult<PathBuf> {
        let (entry, end) = (self.locate(name, Purpose::Name)?, self.locate(name, Purpose::Inspect));
        match end {
            Ok(end) if entry.is_symlink() && entry.canonicalize().ok().as_ref() != Some(&end) => {
                let alias = self.root.join(ALIAS);
                // There is none the first time.
                let _ = fs::remove_file(&alias);
                symlink(end, &alias).map_err(cannot_keep).and(Ok(alias))
            }
            Ok(end) if !entry.is_symlink() => Ok(end),
            _ => Ok(entry),
        }
    }

    fn find(&mut self, name: &Path, follows_last: bool) -> CallResult<Found> {
        let parts = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
        let (mut path, mut rest) = (PathBuf::new(), parts(name));
        let (mut is_detour, mut links) = (false, 0);
        while let Some(part) = rest.pop() {
            if part == ".." {
                is_detour |= !path.is_dir();
                path.pop();
                continue;
            } else if part == "." {
                continue;
            }
            path.push(part);
            self.meet(&path).map_err(cannot_keep)?;
            let (own, is_mount) = (self.in_tree(&path), self.mounts.contains(&path));
            if (follows_last || is_mount || !rest.is_empty())
                && let Ok(contents) = own.read_link()
            {
                links += 1;
                require(links <= MOST_LINKS, ELOOP)?;
                is_detour |= !is_mount && path.read_link().ok().as_ref() != Some(&contents);
                rest.extend(parts(&contents));
                path.pop();
            } else if !own.is_dir() {
                // If there is more, the host will stop here too, and say why.
                path.extend(rest.drain(..).rev());
            }
        }
        Ok(Found { path, is_detour })
    }

    fn meet(&mut self, path: &Path) -> io::Result<()> {
        let own = self.in_tree(path);
        let is_new = path.parent().is_some_and(|parent| self.unfilled.contains(parent))
            && self.met.insert(path.to_owned())
            && own.symlink_metadata().is_err();
        match path.symlink_metadata() {
            Ok(host) if is_new && host.is_dir() => {
                self.unfilled.insert(path.to_owned());
                fs::create_dir(own)
            }
            Ok(host) if is_new && host.is_symlink() => symlink(path.read_link()?, own),
            Ok(_) if is_new => File::create_new(own)?.set_modified(PLACEHOLDER_TIME),
            _ => Ok(()),
        }
    }

    /// Gives a folder all of the host's entries.
    fn fill(&mut self, path: &Path, name: &Path) -> io::Result<()> {
        if self.unfilled.contains(path) {
            self.journal(READ, name)?;
            // One that cannot be listed seems to hold only what the program has met.
            for entry in fs::read_dir(path).into_iter().flatten().flatten() {
                self.meet(&entry.path())?;
            }
            self.unfilled.remove(path);
        }
        Ok(())
    }

    /// Copies a file, or all that a folder holds.
    fn take_over(&mut self, path: &Path, name: &Path) -> io::Result<()> {
        let own = self.in_tree(path);
        if is_placeholder(&own) && path.is_file() {
            self.journal(READ, name)?;
            io::copy(&mut File::open(path)?, &mut File::create(&own)?)?;
            File::open(own)?.set_modified(SystemTime::now())?;
        } else if own.symlink_metadata().is_ok_and(|own| own.is_dir()) {
            self.fill(path, name)?;
            for entry in fs::read_dir(own)? {
                let entry = entry?.file_name();
                self.take_over(&path.join(&entry), &name.join(&entry))?;
            }
        }
        Ok(())
    }

    fn journal(&mut self, kind: u8, name: &Path) -> io::Result<()> {
        if !self.journalled.insert((kind, name.to_owned())) {
            return Ok(());
        }
        let mut journal = OpenOptions::new().append(true).open(self.root.join(JOURNAL))?;
        journal.write_all(&[&[kind], name.as_os_str().as_bytes(), &[0]].concat())
    }
}

fn is_placeholder(own: &Path) -> bool {
    own.symlink_metadata().and_then(|own| own.modified()).is_ok_and(|time| time == PLACEHOLDER_TIME)
}

/// The program would carry on after an error number, and its result would be stored.
fn cannot_keep(error: io::Error) -> CallError {
    CallError::refusal("use a file", &format!("the run cannot keep its own copy: {error}"))
}
