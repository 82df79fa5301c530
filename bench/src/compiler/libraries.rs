//! Lua, zlib and bzip2, unmodified, from the crates that carry their sources.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::Deserialize;

use super::oracle;
use crate::toolchain::{Language, clang, qemu};
use crate::{Tools, process, project, table};

const MANIFEST: &str = r#"
[package]
name = "sources"
edition = "2024"
[lib]
path = "none.rs"
[dependencies]
bzip2-sys = "=0.1.13"
libz-sys = "=1.1.33"
lua-src = "=551.1.1"
[workspace]
"#;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Which programs to check
    #[arg(long, value_enum, value_delimiter = ',', default_value = "lua,zlib,bzip2")]
    programs: Vec<Library>,
    /// Simulated cores
    #[arg(long, default_value_t = 64)]
    cores: u32,
    /// Those for the build that is all split, whose tasks abort one another on as many as there are
    #[arg(long, default_value_t = 4)]
    split_cores: u32,
    /// How much real text to compress. Below 10,000 bytes bzip2 skips its main sort.
    #[arg(long, default_value_t = 20_000)]
    bytes: usize,
    /// The flags of every build, after -O2
    #[arg(last = true)]
    flags: Vec<String>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Library {
    Lua,
    Zlib,
    Bzip2,
}

/// A run of a program, with a file as its standard input.
struct Job {
    label: &'static str,
    arguments: &'static [&'static str],
    input: PathBuf,
}

#[derive(Deserialize)]
struct Crates {
    packages: Vec<Crate>,
}

#[derive(Deserialize)]
struct Crate {
    name: String,
    manifest_path: PathBuf,
}

impl Crates {
    fn fetch(scratch: &Path) -> Result<Self> {
        let manifest = scratch.join("Cargo.toml");
        fs::write(&manifest, MANIFEST)?;
        let arguments = ["metadata", "--quiet", "--format-version=1", "--manifest-path"];
        Ok(serde_json::from_str(&process::run(process::cargo().args(arguments).arg(manifest))?)?)
    }

    fn file(&self, name: &str, path: &str) -> Result<PathBuf> {
        let found = self.packages.iter().find(|each| each.name == name);
        Ok(found.context("cargo left out a crate")?.manifest_path.with_file_name(path))
    }
}

fn own_file(name: &str) -> PathBuf {
    project().join("bench/programs").join(name)
}

fn c_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut files = paths.collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|end| end == "c"));
    files.sort();
    Ok(files)
}

impl Library {
    /// The library's folder, and the program's sources.
    fn sources(self, crates: &Crates) -> Result<(PathBuf, Vec<PathBuf>)> {
        let with_main = |folder: PathBuf, main| {
            let sources = [c_files(&folder)?, vec![own_file(main)]].concat();
            Ok((folder, sources))
        };
        match self {
            Self::Lua => with_main(crates.file("lua-src", "lua-5.4.9")?, "lua.c"),
            Self::Zlib => with_main(crates.file("libz-sys", "src/zlib")?, "zlib.c"),
            Self::Bzip2 => {
                let folder = crates.file("bzip2-sys", "bzip2-1.0.8")?;
                let names = "blocksort bzip2 bzlib compress crctable decompress huffman randtable";
                let sources = names.split(' ').map(|name| folder.join(format!("{name}.c")));
                Ok((folder.clone(), sources.collect()))
            }
        }
    }

    /// `last` holds what the job before wrote.
    fn jobs(self, text: &Path, last: &Path) -> Vec<Job> {
        let job = |label, arguments, input| Job { label, arguments, input };
        match self {
            Self::Lua => vec![job("Lua 5.4.9 runs `work.lua`", &[], own_file("work.lua"))],
            Self::Zlib => vec![job("zlib deflates and inflates", &[], text.into())],
            Self::Bzip2 => vec![
                job("bzip2 1.0.8 compresses", &["-1"], text.into()),
                job("bzip2 1.0.8 decompresses", &["-d"], last.into()),
            ],
        }
    }
}

pub fn report(tools: &Tools, options: &Options) -> Result<String> {
    let crates = Crates::fetch(tools.scratch.path())?;
    let text = tools.scratch.path().join("text");
    let manual = fs::read(crates.file("bzip2-sys", "bzip2-1.0.8/manual.xml")?)?;
    fs::write(&text, &manual[..options.bytes.min(manual.len())])?;
    let check = |&library: &Library| {
        check(tools, options, library, &crates, &text).with_context(|| format!("{library:?}"))
    };
    let rows = options.programs.par_iter().map(check).collect::<Result<Vec<_>>>()?;
    let header =
        ["Program", "Serial instructions", "Tasks", "Speedup", "Tasks, all split", "Aborted"];
    let (table, Options { cores, split_cores, .. }) =
        (table::markdown(header, rows.concat()), options);
    Ok(format!("{table}\n{cores} cores; {split_cores} when all split.\n"))
}

fn check(
    tools: &Tools,
    options: &Options,
    library: Library,
    crates: &Crates,
    text: &Path,
) -> Result<Vec<[String; 6]>> {
    let (folder, sources) = library.sources(crates)?;
    let build = |mut compiler: Command, name: &str| -> Result<PathBuf> {
        let program = tools.scratch.path().join(format!("{library:?}{name}"));
        eprintln!("Building {library:?}{name}");
        // zlib's configure script would define the macro.
        compiler.args(["-O2", "-w", "-DHAVE_UNISTD_H", "-I"]).arg(&folder).args(&options.flags);
        process::run(compiler.args(&sources).args(["-lm", "-o"]).arg(&program))?;
        Ok(program)
    };
    let with_t4cc = |flag: Option<&str>| {
        let mut compiler = tools.t4cc.command(Language::C);
        compiler.args(flag);
        build(compiler, flag.unwrap_or_default())
    };
    let reference = build(clang(), " with clang")?;
    let serial = with_t4cc(Some("-fno-t4"))?;
    let (usual, all_split) = (with_t4cc(None)?, with_t4cc(Some("-ft4-split-all"))?);

    let last = reference.with_extension("output");
    let row = |job: Job| {
        eprintln!("Checking that {}", job.label);
        let arguments: Vec<_> = job.arguments.iter().map(ToString::to_string).collect();
        let input = File::open(&job.input)?;
        let expected = process::output(qemu(&reference).args(&arguments).stdin(input))?;
        ensure!(expected.status.success(), "qemu: {}", String::from_utf8_lossy(&expected.stderr));
        let run = |program: &Path, cores| {
            oracle::check(tools, program, cores, &arguments, Some(&job.input), &expected)
                .with_context(|| format!("{} {arguments:?}", program.display()))
        };
        let (serial, usual) = (run(&serial, options.cores)?, run(&usual, options.cores)?);
        let all_split = run(&all_split, options.split_cores)?;
        fs::write(&last, &expected.stdout)?;
        Ok([
            job.label.to_owned(),
            format!("{:.1} M", serial.instructions.committed as f64 / 1e6),
            usual.tasks.committed.to_string(),
            format!("{:.2}", serial.cycles as f64 / usual.cycles as f64),
            all_split.tasks.committed.to_string(),
            all_split.tasks.aborted.to_string(),
        ])
    };
    library.jobs(text, &last).into_iter().map(row).collect()
}
