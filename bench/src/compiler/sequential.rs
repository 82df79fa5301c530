//! The sequential workloads, as `configs/sequential.toml` lists them.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::Deserialize;

use crate::simulator::Run;
use crate::toolchain::Language;
use crate::{Tools, process, project, replay};

/// The workloads shaped like the five programs on which T4 scales.
pub const T4_SHAPES: [&str; 5] = ["lbm", "libquantum", "milc", "soplex", "astar"];

const PROFILED_CORES: u32 = 64;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Which workloads to run [default: all]
    #[arg(long, value_delimiter = ',')]
    workloads: Vec<String>,
    /// Simulated cores
    #[arg(long, default_value_t = 64)]
    pub cores: u32,
    /// Use the small training inputs
    #[arg(long)]
    train: bool,
    /// Ignore annotations, and compile with a profile of the training input on 64 cores
    #[arg(long)]
    pub profile: bool,
    /// More flags for every build
    #[arg(last = true)]
    flags: Vec<String>,
}

#[derive(Deserialize)]
struct Manifest {
    workload: Vec<Workload>,
}

#[derive(Debug, Deserialize)]
pub struct Workload {
    pub name: String,
    source: Sources,
    cflags: Vec<String>,
    args: Vec<String>,
    train_args: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Sources {
    One(PathBuf),
    Many(Vec<PathBuf>),
}

pub fn all() -> Result<Vec<Workload>> {
    let text = fs::read_to_string(project().join("configs/sequential.toml"))?;
    Ok(toml::from_str::<Manifest>(&text)?.workload)
}

impl Options {
    /// Measures each chosen workload, in parallel, and keeps their order.
    pub fn measure<T: Send>(
        &self,
        tools: &Tools,
        measure: impl Fn(&Workload) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut workloads = all()?;
        let names: Vec<_> = workloads.iter().map(|workload| workload.name.clone()).collect();
        for name in &self.workloads {
            ensure!(names.contains(name), "no workload is called {name}; there are {names:?}");
        }
        workloads.retain(|each| self.workloads.is_empty() || self.workloads.contains(&each.name));
        for workload in &mut workloads {
            workload.cflags.extend_from_slice(&self.flags);
            if self.train {
                workload.args = workload.train_args.clone();
            }
        }
        let measure = |each: &mut Workload| {
            let guided = if self.profile { each.use_profile(tools) } else { Ok(()) };
            guided.and_then(|()| measure(each)).with_context(|| each.name.clone())
        };
        workloads.par_iter_mut().with_max_len(1).map(measure).collect()
    }
}

impl Workload {
    fn use_profile(&mut self, tools: &Tools) -> Result<()> {
        self.cflags.push("-fno-t4-annotations".into());
        let program = self.build(tools, &[])?;
        let profile = program.with_extension("profile.json").display().to_string();
        let options = ["--profile", &profile];
        process::run(&mut tools.simulator.command(
            &options,
            PROFILED_CORES,
            &program,
            &self.train_args,
        ))?;
        self.cflags.push(format!("-fprofile-use={profile}"));
        Ok(())
    }

    fn sources(&self) -> &[PathBuf] {
        match &self.source {
            Sources::One(source) => std::slice::from_ref(source),
            Sources::Many(sources) => sources,
        }
    }

    pub fn language(&self) -> Language {
        let is_c = |source: &PathBuf| source.extension().is_some_and(|end| end == "c");
        if self.sources().iter().all(is_c) { Language::C } else { Language::Cxx }
    }

    pub fn compiler_arguments(&self) -> Vec<OsString> {
        let sources =
            self.sources().iter().map(|source| project().join("configs").join(source).into());
        sources.chain(self.cflags.iter().map(OsString::from)).collect()
    }

    pub fn build(&self, tools: &Tools, flags: &[&str]) -> Result<PathBuf> {
        let program = tools.scratch.path().join(self.name.clone() + &flags.concat());
        let mut command = tools.t4cc.command(self.language());
        process::run(command.args(self.compiler_arguments()).args(flags).arg("-o").arg(&program))?;
        Ok(program)
    }
}

/// Builds of one workload on one chip, each held against the serial build.
#[derive(Debug)]
pub struct Comparison<'a> {
    tools: &'a Tools,
    workload: &'a Workload,
    cores: u32,
    pub serial: Run,
    /// Many flags change nothing in a given workload, and the same program runs the same way.
    known: Vec<(Vec<u8>, Run)>,
}

impl<'a> Comparison<'a> {
    pub fn new(tools: &'a Tools, workload: &'a Workload, cores: u32) -> Result<Self> {
        eprintln!("Measuring {} on {cores}", workload.name);
        let program = workload.build(tools, &["-fno-t4"])?;
        let serial = tools.simulator.run(cores, &program, &workload.args)?;
        Ok(Self { tools, workload, cores, serial, known: Vec::new() })
    }

    pub fn run(&mut self, flags: &[&str]) -> Result<Run> {
        let program = self.workload.build(self.tools, flags)?;
        let bytes = fs::read(&program)?;
        if let Some((_, run)) = self.known.iter().find(|(known, _)| *known == bytes) {
            return Ok(run.clone());
        }
        let run = self.tools.simulator.run(self.cores, &program, &self.workload.args)?;
        ensure!(run.answer == self.serial.answer, "the output is wrong with the flags {flags:?}");
        self.known.push((bytes, run.clone()));
        Ok(run)
    }

    pub fn speedup(&mut self, flags: &[&str]) -> Result<f64> {
        Ok(self.serial.cycles as f64 / self.run(flags)?.cycles as f64)
    }
}

pub fn replay_report(tools: &Tools, options: &Options) -> Result<String> {
    let rows = options.measure(tools, |workload| {
        let (label, program) = (workload.name.clone(), workload.build(tools, &[])?);
        replay::measure(&tools.simulator, label, &program, &workload.args, options.cores)
    })?;
    Ok(replay::report(rows, options.cores))
}
