//! Compiling, remembered by the contents of the compiler, the flags, the sources and their headers.
//!
//! The compilers are run as programs, so that the simulator needs no LLVM.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, iproduct};

use super::child;
use super::digest::{self, Digest};
use super::job::Build;
use super::store::{Inputs, Store, read_inputs};

const SHELF: &str = "builds";
const PROGRAM: &str = "program";
const CXX_EXTENSIONS: [&str; 6] = ["cpp", "cc", "cxx", "c++", "cp", "C"];
const OTHER_EXTENSIONS: [&str; 4] = ["c", "s", "S", "o"];

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().and_then(OsStr::to_str).is_some_and(|found| extensions.contains(&found))
}

/// Whether its name says that `path` is for the compiler rather than the simulator.
pub fn is_source(path: &Path) -> bool {
    has_extension(path, &CXX_EXTENSIONS) || has_extension(path, &OTHER_EXTENSIONS)
}

#[derive(Debug)]
struct Compiler {
    path: PathBuf,
    /// Identifies the clang behind the driver.
    version: Vec<u8>,
}

impl Compiler {
    fn find(names: &[&str], beside: &Path) -> Result<Self> {
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let folders = [beside.to_owned()].into_iter().chain(std::env::split_paths(&search_path));
        let mut paths = iproduct!(folders, names).map(|(folder, name)| folder.join(name));
        let path = paths.find(|path| path.is_file()).with_context(|| {
            format!(
                "{} is neither beside swarmsim nor on PATH; it comes from the package t4cc: \
                 in the source folder, run `scripts/install-toolchain && cargo install --path compiler`",
                names[0]
            )
        })?;
        let path = std::path::absolute(path)?;
        Ok(Self { version: ask(&path, "--version")?, path })
    }
}

fn ask(compiler: &Path, option: &str) -> Result<Vec<u8>> {
    let answer = Command::new(compiler).arg(option).output();
    let answer = answer.with_context(|| format!("cannot start {}", compiler.display()))?;
    ensure!(answer.status.success(), "{}", String::from_utf8_lossy(&answer.stderr).trim());
    Ok(answer.stdout)
}

#[derive(Debug)]
pub struct Builder {
    /// Searched for the compilers before `PATH`.
    folder: PathBuf,
    c: OnceLock<Result<Compiler>>,
    cxx: OnceLock<Result<Compiler>>,
}

impl Builder {
    pub fn beside(simulator: &Path) -> Self {
        let folder = simulator.parent().unwrap_or(simulator).to_owned();
        Self { folder, c: OnceLock::new(), cxx: OnceLock::new() }
    }

    pub fn ask(&self, option: &str) -> Result<Vec<u8>> {
        ask(&self.compiler(false)?.path, option)
    }

    fn compiler(&self, is_cxx: bool) -> Result<&Compiler> {
        let found = if is_cxx {
            // Cargo cannot put `+` in a binary's name.
            self.cxx.get_or_init(|| Compiler::find(&["t4c++", "t4cxx"], &self.folder))
        } else {
            self.c.get_or_init(|| Compiler::find(&["t4cc"], &self.folder))
        };
        found.as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))
    }

    fn key(&self, store: &Store, build: &Build) -> Result<Digest> {
        let compiler = self.compiler(is_cxx(build))?;
        let identity = (store.digests.of(&compiler.path)?, &compiler.version);
        let search_paths = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"];
        digest::of_value(&(
            identity,
            search_paths.map(std::env::var_os),
            &build.sources,
            &build.flags,
            &build.link_flags,
        ))
    }

    /// The stored program. An error means that there is no working compiler.
    pub fn find(&self, store: &Store, build: &Build) -> Result<Option<PathBuf>> {
        Ok(store.find(SHELF, &self.key(store, build)?, |path| build.folder.join(path), load))
    }

    pub fn build(&self, store: &Store, build: &Build) -> Result<PathBuf> {
        let Some(link_flags) = &build.link_flags else { return self.make(store, build, load) };
        let (key, scratch) = (self.key(store, build)?, store.scratch()?);
        let mut inputs = digests(store, build, &named_by_flags(link_flags));
        let mut objects = Vec::new();
        for source in &build.sources {
            let flags =
                [&build.flags[..], &["-c", "-Qunused-arguments"].map(String::from)].concat();
            let part =
                Build { sources: vec![source.clone()], flags, link_flags: None, ..build.clone() };
            let locate = |path: &Path| build.folder.join(path);
            let object = match store.find(SHELF, &self.key(store, &part)?, locate, load_object) {
                Some(found) => found,
                None => self.make(store, &part, load_object)?,
            };
            inputs.extend(read_inputs(object.parent().unwrap_or(&object))?);
            objects.push(object);
        }
        let draft = scratch.path().join("entry");
        fs::create_dir(&draft)?;
        let link = Build { flags: [&build.flags[..], link_flags].concat(), ..build.clone() };
        self.compile(&link, &objects, ["-o".as_ref(), draft.join(PROGRAM).as_ref()], &scratch)?;
        ensure!(self.key(store, build)? == key, "the compiler changed during the build");
        store.share(&load(&draft)?)?;
        store.add(SHELF, &key, &inputs, &draft, load)
    }

    /// In one call of the compiler.
    fn make<T>(&self, store: &Store, build: &Build, load: fn(&Path) -> Result<T>) -> Result<T> {
        let (key, scratch) = (self.key(store, build)?, store.scratch()?);
        let digests = |paths: &[PathBuf]| digests(store, build, paths);
        let mut inputs = digests(&named_by_flags(&build.flags));
        let list_headers = ["-M", "-Qunused-arguments"].map(OsStr::new);
        let rules = self.compile(build, &build.sources, list_headers, &scratch)?;
        let texts = [build.sources.clone(), prerequisites(&rules)].concat();
        let texts_before = digests(&texts);

        let draft = scratch.path().join("entry");
        fs::create_dir(&draft)?;
        self.compile(
            build,
            &build.sources,
            ["-o".as_ref(), draft.join(PROGRAM).as_ref()],
            &scratch,
        )?;
        load(&draft).context("the flags stop the compiler from linking a program")?;
        ensure!(
            digests(&texts) == texts_before && self.key(store, build)? == key,
            "a source or the compiler changed during the build"
        );
        inputs.extend(texts_before);
        store.add(SHELF, &key, &inputs, &draft, load)
    }

    /// Returns the compiler's standard output.
    fn compile(
        &self,
        build: &Build,
        files: &[PathBuf],
        goal: [&OsStr; 2],
        scratch: impl AsRef<Path>,
    ) -> Result<String> {
        let [output, log] = ["stdout", "stderr"].map(|name| scratch.as_ref().join(name));
        let mut command = Command::new(&self.compiler(is_cxx(build))?.path);
        command.current_dir(&build.folder).stdin(Stdio::null()).stderr(File::create(&log)?);
        for source in files {
            // The C++ driver would take C for C++.
            if is_cxx(build) && has_extension(source, &["c"]) {
                command.arg("-xc").arg(source).args(["-xnone", "-Qunused-arguments"]);
            } else {
                command.arg(source);
            }
        }
        let status = child::run(command.args(&build.flags).args(goal), &output, None)?;
        ensure!(
            status.is_some_and(|status| status.success()),
            "cannot compile {}{}",
            build.sources.iter().map(|source| source.display()).join(", "),
            child::quote_log(&log)
        );
        Ok(fs::read_to_string(output)?)
    }
}

fn is_cxx(build: &Build) -> bool {
    build.sources.iter().any(|source| has_extension(source, &CXX_EXTENSIONS))
}

fn digests(store: &Store, build: &Build, paths: &[PathBuf]) -> Inputs {
    let digest = |path| store.digests.of(&build.folder.join(path)).ok();
    paths.iter().map(|path| (path.clone(), digest(path))).collect()
}

fn load_object(entry: &Path) -> Result<PathBuf> {
    let object = entry.join(PROGRAM);
    ensure!(object.metadata()?.len() > 0, "it made no object");
    Ok(object)
}

fn load(entry: &Path) -> Result<PathBuf> {
    let program = entry.join(PROGRAM);
    ensure!(super::run::is_executable(&program)?, "it made no executable");
    Ok(program)
}

/// Profiles, objects, response files, and the libraries that `-L` and `-l` might find.
fn named_by_flags(flags: &[String]) -> Vec<PathBuf> {
    let values = |option: &'static str| {
        flags.iter().enumerate().filter_map(move |(index, flag)| {
            match flag.strip_prefix(option)? {
                "" => flags.get(index + 1).map(String::as_str),
                value => Some(value),
            }
        })
    };
    let libraries = iproduct!(values("-L"), values("-l"))
        .map(|(folder, name)| Path::new(folder).join(format!("lib{name}.a")));
    let after_equals = flags.iter().filter_map(|flag| Some(flag.split_once('=')?.1));
    let words = flags.iter().map(String::as_str).chain(after_equals).chain(values("@"));
    words
        .filter(|word| !word.is_empty() && !word.starts_with('-'))
        .map(PathBuf::from)
        .chain(libraries)
        .collect()
}

/// The files that the Make rules printed by `-M` depend on.
fn prerequisites(rules: &str) -> Vec<PathBuf> {
    let rules = rules.replace("\\\n", " ").replace("\\ ", "\0");
    let words =
        rules.lines().filter_map(|rule| rule.split_once(": ")).flat_map(|rule| rule.1.split(' '));
    let unescape = |word: &str| word.replace('\0', " ").replace("\\#", "#").replace("$$", "$");
    words.filter(|word| !word.is_empty()).map(|word| unescape(word).into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn make_rules_give_every_file() {
        let rules = "a\\ b.o: a\\ b.c \\\n  $$x\\#.h /usr/c:d.h\ne.o: e.c\n";
        assert_eq!(
            prerequisites(rules),
            ["a b.c", "$x#.h", "/usr/c:d.h", "e.c"].map(PathBuf::from)
        );
    }

    #[test]
    fn flags_name_files() {
        let flags = ["-O3", "-fprofile-use=p", "-Llib", "-l", "z", "@more"].map(String::from);
        let named = named_by_flags(&flags);
        assert!(["p", "lib/libz.a", "more"].iter().all(|path| named.contains(&path.into())));
    }
}
