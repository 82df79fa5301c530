//! Holds t4cc's build of a program against plain clang's, run by qemu.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Command;

use swarmsim_machine::{Ending, Stats};
use tempfile::TempDir;

use crate::harness::{Guest, WARNINGS, project_file, succeeds, t4cc, t4cxx};

const CLANG_FLAGS: [&str; 4] =
    ["--target=riscv64-linux-gnu", "-march=rv64gc", "-static", "-fuse-ld=lld"];

/// A program's files, and the flags that every build of it needs.
pub struct Sources {
    pub files: Vec<PathBuf>,
    pub flags: Vec<String>,
}

impl Sources {
    /// `names` are separated by spaces, and relative to this test's folder.
    pub fn named(folder: &str, names: &str) -> Self {
        let folder = project_file("compiler/tests/guest").join(folder);
        // For clang, which must find <t4.h> but keep its own <fenv.h>.
        let headers = format!("-idirafter{}", project_file("compiler/include").display());
        Self {
            files: names.split(' ').map(|name| folder.join(name)).collect(),
            flags: vec![headers, "-lm".into()],
        }
    }

    fn compile(&self, mut compiler: Command, flags: &[&str]) -> TempDir {
        let folder = TempDir::new().unwrap();
        for file in &self.files {
            let language = if file.extension().unwrap() == "c" { "-xc" } else { "-xc++" };
            compiler.arg(language).arg(file);
        }
        compiler.args(WARNINGS).args(&self.flags).args(flags);
        succeeds(compiler.arg("-o").arg(folder.path().join("program")));
        folder
    }

    fn has_cxx(&self) -> bool {
        self.files.iter().any(|file| file.extension().unwrap() != "c")
    }

    pub fn build(&self, flags: &[&str]) -> Guest {
        let compiler = Command::new(if self.has_cxx() { t4cxx() } else { t4cc() });
        Guest::load(&self.compile(compiler, flags).path().join("program"))
    }

    pub fn reference(&self, level: &str) -> Reference {
        let mut clang = Command::new(if self.has_cxx() { "clang++-19" } else { "clang-19" });
        clang.args(CLANG_FLAGS);
        Reference(self.compile(clang, &[level]))
    }
}

/// The folder that holds clang's build.
pub struct Reference(TempDir);

impl Reference {
    pub fn run<'a>(&self, arguments: &'a [&'a str], input: &'a str) -> Expected<'a> {
        let input_file = self.0.path().join("input");
        fs::write(&input_file, input).unwrap();
        let qemu = Command::new("qemu-riscv64")
            // Any core file goes with the folder.
            .current_dir(&self.0)
            .arg("program")
            .args(arguments)
            .stdin(File::open(input_file).unwrap())
            .output()
            .unwrap();
        Expected {
            arguments,
            input,
            output: String::from_utf8(qemu.stdout).unwrap(),
            status: qemu.status.code().unwrap_or_else(|| 128 + qemu.status.signal().unwrap()),
        }
    }
}

/// A run of the reference.
pub struct Expected<'a> {
    arguments: &'a [&'a str],
    input: &'a str,
    pub output: String,
    /// As a shell would give it.
    pub status: i32,
}

impl Expected<'_> {
    /// `guest` must do the same, with verification on.
    #[track_caller]
    pub fn check(&self, guest: &Guest, cores: usize, build: &str) -> Stats {
        let run = guest.run(cores, self.arguments, self.input);
        let status = match &run.ending {
            Ending::Exited(status) => Some(i32::from(*status)),
            Ending::Faulted { fault, .. } => Some(128 + i32::from(fault.signal)),
            Ending::Truncated => None,
        };
        let wrong: Vec<_> =
            run.output.lines().zip(self.output.lines()).filter(|(got, due)| got != due).collect();
        assert!(
            status == Some(self.status) && run.output == self.output,
            "{build} {:?} on {cores} cores: {:?} after {:?}; lines, got and due: {wrong:#?}",
            self.arguments,
            run.ending,
            run.output.lines().last(),
        );
        run.stats
    }
}
