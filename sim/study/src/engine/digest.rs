//! Naming things by their contents.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

/// 128 bits, in hexadecimal.
pub type Digest = String;

fn shorten(hash: blake3::Hash) -> Digest {
    hash.to_hex()[..32].to_owned()
}

pub fn of_value(value: &impl Serialize) -> Result<Digest> {
    Ok(shorten(blake3::hash(&serde_json::to_vec(value)?)))
}

pub fn of_file(path: &Path) -> io::Result<Digest> {
    Ok(shorten(blake3::Hasher::new().update_reader(File::open(path)?)?.finalize()))
}

fn of_listing(path: &Path) -> io::Result<Digest> {
    let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().into_encoded_bytes()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(shorten(blake3::hash(&names.join(&b'/'))))
}

const OUTLINE: &str = "is ";

/// All that a program can learn of a file or folder without opening it. It serves as a digest.
pub fn outline(metadata: &Metadata) -> Digest {
    match metadata.is_dir() {
        true => format!("{OUTLINE}a folder"),
        false => format!("{OUTLINE}{} bytes long", metadata.len()),
    }
}

/// When a file last changed. Unlike the modification time, no tool can set it back.
pub fn changed_at(metadata: &Metadata) -> (i64, i64) {
    (metadata.ctime(), metadata.ctime_nsec())
}

/// Inode, length and time of change.
type Version = (u64, u64, (i64, i64));

/// Reads each version of a file once, however many runs use it.
#[derive(Debug, Default)]
pub struct Digests(Mutex<HashMap<PathBuf, (Version, Digest)>>);

impl Digests {
    /// Whether `path` still has this digest or outline, or still has none.
    pub fn is_unchanged(&self, path: &Path, old: Option<&Digest>) -> bool {
        match old {
            Some(old) if old.starts_with(OUTLINE) => {
                fs::metadata(path).is_ok_and(|now| outline(&now) == *old)
            }
            _ => self.of(path).ok().as_ref() == old,
        }
    }

    /// Of a file's bytes, or of a folder's names.
    pub fn of(&self, path: &Path) -> Result<Digest> {
        let cannot_read = || format!("cannot read {}", path.display());
        let metadata = fs::metadata(path).with_context(cannot_read)?;
        ensure!(
            metadata.is_file() || metadata.is_dir(),
            "{} is a pipe or a device, so a run that reads it cannot be repeated",
            path.display()
        );
        let version = (metadata.ino(), metadata.len(), changed_at(&metadata));
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, digest)) = known().get(path).filter(|(seen, _)| *seen == version) {
            return Ok(digest.clone());
        }
        let digest = if metadata.is_dir() { of_listing(path) } else { of_file(path) };
        let digest = digest.with_context(cannot_read)?;
        known().insert(path.to_owned(), (version, digest.clone()));
        Ok(digest)
    }
}
