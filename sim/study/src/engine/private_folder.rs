//! A stand-in for the sweep's folder, in which a run finds its inputs and keeps what it writes.
//!
//! It starts as links to the real entries, at the same depth so that `..` works. A write through a
//! link would reach the real file, so links are then replaced by copies: first along every path
//! that the arguments name, and then through the rest of the folder as far as a budget allows.
//! The simulator refuses a write through any link that is left.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::job::Place;

/// The budget for what no argument names. It keeps a sweep file in a crowded folder cheap.
const MOST_ENTRIES: usize = 500;
const MOST_BYTES: u64 = 16 << 20;

#[derive(Debug)]
pub struct PrivateFolder<'a> {
    place: &'a Place,
    /// Stands for `/`.
    pub root: PathBuf,
    /// Stands for `place.folder`.
    pub folder: PathBuf,
}

impl<'a> PrivateFolder<'a> {
    /// Nothing in `store` is copied.
    pub fn create(
        root: &Path,
        place: &'a Place,
        named: &[&Path],
        store: &Path,
    ) -> io::Result<Self> {
        fs::create_dir(root)?;
        let root = root.canonicalize()?;
        let stand_in = |real: &Path| root.join(real.strip_prefix("/").unwrap_or(real));
        let folder = stand_in(&place.folder);
        fs::create_dir_all(&folder)?;
        for (name, real) in &place.mounts {
            symlink(real, folder.join(name))?;
        }
        let links = link_entries(&place.folder, &folder)?;
        for real in place.folder.ancestors().skip(1) {
            if count_entries(real).is_some() {
                link_entries(real, &stand_in(real))?;
            }
        }
        let private = Self { place, root, folder };
        for path in named.iter().filter(|path| path.is_relative()) {
            private.copy_along(path)?;
        }
        copy_within_budget(links, store)?;
        Ok(private)
    }

    fn copy_along(&self, path: &Path) -> io::Result<()> {
        let mut here = self.folder.clone();
        for component in path {
            if component == ".." && here != self.root {
                here.pop();
                continue;
            }
            here.push(component);
            if here.symlink_metadata().is_err() {
                // A crowded ancestor has no links.
                let real = self.place.locate(&self.portable_name(&here));
                if !real.exists() {
                    break;
                }
                symlink(real, &here)?;
            }
            if here.is_symlink() {
                replace_link(&here)?;
            }
        }
        Ok(())
    }

    /// Turns the absolute path by which a run knew a file into one for [`Place::locate`].
    pub fn portable_name(&self, path: &Path) -> PathBuf {
        let relative = path.strip_prefix(&self.folder).map(Path::to_owned);
        let absolute = |_| path.strip_prefix(&self.root).map(|rest| Path::new("/").join(rest));
        relative.or_else(absolute).unwrap_or_else(|_| path.to_owned())
    }

    /// Moves the files that the run made or changed into `destination`.
    pub fn keep_written_files(&self, destination: &Path) -> io::Result<()> {
        let mut written = Vec::new();
        for entry in walkdir::WalkDir::new(&self.root) {
            let entry = entry?;
            if entry.file_type().is_file() && entry.metadata()?.modified()? != UNTOUCHED {
                written.push(entry.into_path());
            }
        }
        for path in written {
            let name = self.portable_name(&path);
            let kept = destination.join(name.strip_prefix("/").unwrap_or(&name));
            fs::create_dir_all(kept.parent().unwrap_or(destination))?;
            fs::rename(path, kept)?;
        }
        Ok(())
    }
}

/// The modification time of every copy.
const UNTOUCHED: SystemTime = SystemTime::UNIX_EPOCH;

/// `None` for a folder that is crowded or cannot be listed.
fn count_entries(folder: &Path) -> Option<usize> {
    let count = fs::read_dir(folder).ok()?.take(MOST_ENTRIES + 1).count();
    (count <= MOST_ENTRIES).then_some(count)
}

/// Links each entry of `real` that `stand_in` lacks, and returns the links in order of name.
fn link_entries(real: &Path, stand_in: &Path) -> io::Result<Vec<PathBuf>> {
    let mut links = Vec::new();
    // Other processes may be changing the folder, and a run that needs what is gone will say so.
    for entry in fs::read_dir(real).into_iter().flatten().flatten() {
        let link = stand_in.join(entry.file_name());
        match symlink(entry.path(), &link) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            result => result.map(|()| links.push(link))?,
        }
    }
    links.sort();
    Ok(links)
}

/// Replaces a link by a copy of its file, or by a folder of links, which it returns.
/// What cannot be read stays a link, and fails for the program as it would have.
fn replace_link(link: &Path) -> io::Result<Vec<PathBuf>> {
    let real = link.read_link()?;
    if real.is_dir() && fs::read_dir(&real).is_ok() {
        fs::remove_file(link)?;
        fs::create_dir(link)?;
        return link_entries(&real, link);
    }
    if real.is_file()
        && let Ok(mut original) = File::open(&real)
    {
        fs::remove_file(link)?;
        let mut copy = File::create_new(link)?;
        io::copy(&mut original, &mut copy)?;
        copy.set_modified(UNTOUCHED)?;
    }
    Ok(Vec::new())
}

/// Breadth first. Hidden folders, such as a repository's, are no place for a program's output.
fn copy_within_budget(links: Vec<PathBuf>, store: &Path) -> io::Result<()> {
    let (mut entries_left, mut bytes_left) = (MOST_ENTRIES, MOST_BYTES);
    let mut waiting = VecDeque::from(links);
    while let Some(link) = waiting.pop_front() {
        let Ok(real) = link.read_link() else {
            // An argument named it, so it is private already; what it holds may not be.
            let entries = fs::read_dir(&link).into_iter().flatten().flatten();
            waiting.extend(entries.map(|entry| entry.path()));
            continue;
        };
        let is_hidden = link.file_name().is_some_and(|name| name.as_encoded_bytes()[0] == b'.');
        let cost = match real.metadata() {
            Ok(metadata) if metadata.is_file() => Some((1, metadata.len())),
            Ok(_) if real != store && !is_hidden => count_entries(&real).map(|count| (count, 0)),
            _ => None,
        };
        if let Some((entries, bytes)) = cost
            && entries <= entries_left
            && bytes <= bytes_left
        {
            (entries_left, bytes_left) = (entries_left - entries, bytes_left - bytes);
            waiting.extend(replace_link(&link)?);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_reach_the_real_files_and_writes_do_not() {
        let top = tempfile::tempdir().unwrap();
        let top = top.path().canonicalize().unwrap();
        let names = ["study/old.txt", "study/out/old.txt", "beside/named.txt", "far/graph.txt"];
        for name in names {
            fs::create_dir_all(top.join(name).parent().unwrap()).unwrap();
            fs::write(top.join(name), name).unwrap();
        }
        let mounts = [("data".to_owned(), top.join("far"))].into();
        let place = Place { folder: top.join("study"), mounts };
        let seen_as = ["old.txt", "out/old.txt", "../beside/named.txt", "data/graph.txt"];
        let named = [seen_as[2], seen_as[3], "no/such/file"].map(Path::new);
        let private = PrivateFolder::create(&top.join("root"), &place, &named, &top).unwrap();

        for (name, seen_as) in names.iter().zip(seen_as) {
            let path = private.folder.join(seen_as);
            assert_eq!(fs::read_to_string(&path).unwrap(), *name);
            fs::write(&path, "overwritten").unwrap();
            let real = place.locate(&private.portable_name(&path));
            assert_eq!(fs::read_to_string(real).unwrap(), *name);
        }
        private.keep_written_files(&top.join("kept")).unwrap();
        assert_eq!(fs::read_to_string(top.join("kept/out/old.txt")).unwrap(), "overwritten");
    }
}
