//! Building and running guest programs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use swarmsim_explain::{Wanted, explain};
use swarmsim_machine::{Config, Ending, RunOptions, Stats, simulate};
use swarmsim_riscv::{Capture, Program, ProgramOptions, Streams};
use t4cc::Language;

pub const WARNINGS: [&str; 3] = ["-Wall", "-Wextra", "-Werror"];

pub fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

pub fn t4cc() -> PathBuf {
    env!("CARGO_BIN_EXE_t4cc").into()
}

pub fn t4cxx() -> PathBuf {
    t4cc().with_file_name("t4c++")
}

/// A compiled program.
#[derive(PartialEq)]
pub struct Guest(Vec<u8>);

pub struct Run {
    pub ending: Ending,
    pub stats: Stats,
    pub output: String,
    pub errors: String,
}

impl Guest {
    /// Builds one of the sources in `programs/`.
    pub fn test_program(name: &str, flags: &[&str]) -> Self {
        Self::build(&project_file("compiler/tests/guest/programs").join(name), flags)
    }

    pub fn build(source: &Path, flags: &[&str]) -> Self {
        let is_c = source.extension().unwrap() == "c";
        let program = tempfile::NamedTempFile::new().unwrap();
        let paths = [source.to_str().unwrap(), "-o", program.path().to_str().unwrap()];
        let language = if is_c { Language::C } else { Language::Cxx };
        let status = t4cc::run(language, [&paths, &WARNINGS, flags].concat()).unwrap();
        assert!(status.success(), "{} did not compile", source.display());
        Self::load(program.path())
    }

    pub fn load(program: &Path) -> Self {
        Self(fs::read(program).unwrap())
    }

    /// The program and its machine, and what will hold its output and its errors.
    fn start(
        &self,
        cores: usize,
        arguments: &[&str],
        input: &str,
    ) -> (Program, Config, [Capture; 2]) {
        let (streams, output, errors) = Streams::captured(input.into());
        let arguments = arguments.iter().map(Into::into).collect();
        let options = ProgramOptions { arguments, streams, ..Default::default() };
        let program = Program::load(&self.0, options).unwrap();
        let mut config = Config::default();
        config.set("cores", &cores.to_string()).unwrap();
        (program, config, [output, errors])
    }

    /// What `swarmsim --profile` writes.
    pub fn profile(&self, cores: usize, arguments: &[&str]) -> String {
        let (mut program, config, _) = self.start(cores, arguments, "");
        let wanted = Wanted { profile: true, timeline: None };
        let explained = explain(&config, &RunOptions::default(), &mut program, wanted).unwrap();
        serde_json::to_string(&explained.profile.unwrap()).unwrap()
    }

    pub fn run(&self, cores: usize, arguments: &[&str], input: &str) -> Run {
        let (mut program, config, [output, errors]) = self.start(cores, arguments, input);
        let options =
            RunOptions { verify: true, max_cycles: Some(2_000_000_000), ..Default::default() };
        let outcome = simulate(&config, &options, &mut program).unwrap();
        let text = |capture: Capture| String::from_utf8(capture.contents()).unwrap();
        Run {
            ending: outcome.ending,
            stats: outcome.stats,
            output: text(output),
            errors: text(errors),
        }
    }

    /// Runs a program that checks itself.
    #[track_caller]
    pub fn passes(&self, cores: usize, arguments: &[&str]) -> Run {
        let run = self.run(cores, arguments, "");
        assert_eq!(run.ending, Ending::Exited(0), "{arguments:?}, {cores} cores: {}", run.errors);
        run
    }
}

/// What a host command printed to standard output; it must succeed, with no warnings.
#[track_caller]
pub fn succeeds(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && errors.is_empty(), "{command:?}: {errors}");
    String::from_utf8(output.stdout).unwrap()
}

/// What a host command printed to standard error; it must exit with `status`.
#[track_caller]
pub fn fails(command: &mut Command, status: i32) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{command:?}: {errors}");
    errors.into_owned()
}

/// Builds a source for the host with g++, which also shows that it needs nothing of t4cc's.
pub fn build_native(source: &str) -> PathBuf {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(source.replace(['/', '.'], "-"));
    succeeds(Command::new("g++").args(WARNINGS).arg(project_file(source)).arg("-o").arg(&program));
    program
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
