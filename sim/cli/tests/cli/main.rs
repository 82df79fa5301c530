//! The `swarmsim` binary, run as a user would run it.

mod blame;
mod errors;
mod files;
mod help;
mod inspect;
mod limits;
mod running;
mod sources;
mod stored;
mod sweep;
mod timeline;
mod traces;
mod tutorial;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const GRAPH: &str =
    r#"{"tasks": [{"id": "a", "ts": 0, "name": "lone", "ops": [{"compute": 5000}]}]}"#;

/// A scratch folder that holds `graph.json`, and in which commands run.
struct Folder(TempDir);

#[derive(Debug)]
struct Run {
    status: i32,
    output: String,
    error: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("graph.json", GRAPH);
        folder
    }

    /// Also holds `programs/NAME.c`, built as `NAME`.
    fn with_program(name: &str) -> Self {
        let folder = Self::new();
        let source =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/cli/programs/{name}.c"));
        let flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-o"].map(PathBuf::from);
        let arguments = flags.into_iter().chain([folder.path(name), source]);
        assert!(t4cc::run(t4cc::Language::C, arguments).unwrap().success());
        folder
    }

    /// Arguments that are not options name files in the folder.
    fn compile(&self, language: t4cc::Language, arguments: &str) {
        let in_folder =
            |word: &str| if word.starts_with('-') { word.into() } else { self.path(word) };
        let arguments = "-Wall -Wextra -Werror".split(' ').chain(arguments.split(' '));
        assert!(t4cc::run(language, arguments.map(in_folder)).unwrap().success());
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_swarmsim"));
        command.args(arguments.split_whitespace()).current_dir(&self.0).stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run_with_input(&self, arguments: &str, input: &[u8]) -> Run {
        let mut child = self.command(arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run {
            status: output.status.code().unwrap(),
            output: text(output.stdout),
            error: text(output.stderr),
        }
    }

    fn run(&self, arguments: &str) -> Run {
        self.run_with_input(arguments, b"")
    }

    #[track_caller]
    fn expect(&self, arguments: &str, status: i32, message: &str) -> Run {
        let run = self.run(arguments);
        assert!(run.status == status && run.error.contains(message), "{arguments}: {run:#?}");
        run
    }

    /// The statistics of a run that succeeds, without `host`.
    #[track_caller]
    fn stats(&self, arguments: &str) -> Value {
        self.expect(&format!("--stats stats.json {arguments}"), 0, "cycles on");
        let mut stats = self.json("stats.json");
        assert!(stats.as_object_mut().unwrap().remove("host").unwrap()["seconds"].is_f64());
        stats
    }
}
