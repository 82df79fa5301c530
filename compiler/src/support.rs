//! The embedded headers and runtime, unpacked once into the user's cache.
//!
//! The folder is named after its contents and never changes, so concurrent compilations can share
//! it, and the paths in dependency files stay valid.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use include_dir::{Dir, DirEntry, include_dir};

use crate::{Error, Language, abi_header, clang};

static HEADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/include");
static RUNTIME: Dir = include_dir!("$CARGO_MANIFEST_DIR/runtime");

const RUNTIME_FLAGS: [&str; 5] =
    ["-O2", "-fno-builtin", "-ffunction-sections", "-fno-stack-protector", "-c"];

/// A complete folder of headers and compiled runtime.
#[derive(Debug)]
pub struct Support {
    folder: PathBuf,
}

impl Support {
    pub fn open() -> Result<Self, Error> {
        let cache = cache_folder()?;
        let folder = cache.join(content_key());
        if !folder.is_dir() {
            install(&cache, &folder)?;
        }
        Ok(Self { folder })
    }

    pub fn include_folder(&self) -> PathBuf {
        self.folder.join("include")
    }

    /// Links the allocator always, and the rest, which may need other libraries, only if called.
    pub fn runtime_arguments(&self) -> impl Iterator<Item = OsString> {
        let object = |name| self.folder.join(name).into_os_string();
        let optional =
            ["exceptions.o", "fenv.o", "lists.o", "loops.o", "memory.o", "tasks.o"].map(object);
        [object("malloc.o"), "--start-lib".into()]
            .into_iter()
            .chain(optional)
            .chain(["--end-lib".into()])
            .flat_map(|argument| ["-Xlinker".into(), argument])
    }
}

fn cache_folder() -> Result<PathBuf, Error> {
    let configured = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let base = configured
        .filter(|folder| folder.is_absolute())
        .or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(base.ok_or(Error::NoCache)?.join("t4cc"))
}

fn content_key() -> String {
    fn add(hasher: &mut blake3::Hasher, folder: &Dir) {
        for entry in folder.entries() {
            hasher.update(entry.path().as_os_str().as_encoded_bytes());
            match entry {
                DirEntry::Dir(folder) => add(hasher, folder),
                DirEntry::File(file) => _ = hasher.update(file.contents()),
            }
        }
    }
    let mut hasher = blake3::Hasher::new();
    add(&mut hasher, &HEADERS);
    add(&mut hasher, &RUNTIME);
    hasher.update(abi_header::text().as_bytes());
    hasher.update(format!("{:?}", (clang::CLANG, clang::TARGET, RUNTIME_FLAGS)).as_bytes());
    hasher.finalize().to_hex()[..16].to_owned()
}

/// Builds the folder under another name, so that it appears whole or not at all.
fn install(cache: &Path, folder: &Path) -> Result<(), Error> {
    let cache_error = |source| Error::Cache { folder: cache.to_owned(), source };
    clang::check_libraries(Language::C)?;
    let draft = unpack(cache).map_err(cache_error)?;

    let compiled = clang::output(
        clang::command(Language::C)
            .current_dir(&draft)
            .args(["-isystem", "include"])
            .args(RUNTIME_FLAGS)
            .args(RUNTIME.files().map(|source| source.path())),
    )?;
    if !compiled.status.success() {
        return Err(Error::Runtime(String::from_utf8_lossy(&compiled.stderr).into_owned()));
    }
    match fs::rename(&draft, folder) {
        Err(error) if !folder.is_dir() => Err(cache_error(error)),
        // If another compilation got there first, its folder is just as good.
        _ => Ok(()),
    }
}

fn unpack(cache: &Path) -> io::Result<tempfile::TempDir> {
    fs::create_dir_all(cache)?;
    let draft = tempfile::tempdir_in(cache)?;
    let include = draft.path().join("include");
    fs::create_dir(&include)?;
    HEADERS.extract(&include)?;
    fs::write(include.join(abi_header::PATH), abi_header::text())?;
    RUNTIME.extract(&draft)?;
    Ok(draft)
}
