//! The workloads, their inputs, and the builds of each.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::compiler::sequential;
use crate::simulator::Run;
use crate::toolchain::{self, Language};
use crate::{Tools, process, project};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Size {
    Small,
    Usual,
    Large,
}

#[derive(Clone, Debug, clap::Args)]
#[group(id = "workloads and inputs")]
pub struct Options {
    /// Which workloads to run, such as sssp,t4cc/lbm [default: all]
    #[arg(long, value_delimiter = ',')]
    workloads: Vec<String>,
    /// Which of the inputs in bench/inputs.toml
    #[arg(long, value_enum, default_value = "usual")]
    pub size: Size,
    /// Seeds the inputs
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// A graph file or generator, in place of that input [default workloads: bfs,sssp,mis]
    #[arg(long)]
    graph: Option<String>,
    /// Simulated cores
    #[arg(long, default_value_t = 64)]
    pub cores: u32,
    /// Time everything this often, and keep the best
    #[arg(long, default_value = "1")]
    pub repeats: NonZeroU32,
    /// More arguments for the hand-written workloads, such as --weights 1000
    #[arg(last = true)]
    arguments: Vec<String>,
}

#[derive(Deserialize)]
struct Inputs {
    hand_written: BTreeMap<String, BTreeMap<Size, String>>,
    compiled: BTreeMap<String, BTreeMap<Size, String>>,
}

#[derive(Debug)]
pub struct Workload<'a> {
    pub name: String,
    pub arguments: Vec<String>,
    language: Language,
    /// The compiler's arguments for the parallel version, and for the serial one.
    parallel: Vec<OsString>,
    serial: Vec<OsString>,
    tools: &'a Tools,
}

impl Options {
    pub fn workloads<'a>(&self, tools: &'a Tools) -> Result<Vec<Workload<'a>>> {
        let inputs: Inputs = toml::from_str(include_str!("../../inputs.toml"))?;
        let words = |sizes: &BTreeMap<Size, String>| -> Vec<String> {
            sizes[&self.size].split(' ').map(String::from).collect()
        };
        let mut all = Vec::new();
        for (name, sizes) in inputs.hand_written {
            let mut arguments =
                self.graph.clone().map_or_else(|| words(&sizes), |graph| vec![graph]);
            arguments.extend(["--seed".to_owned(), self.seed.to_string()]);
            arguments.extend_from_slice(&self.arguments);
            let [parallel, serial] = ["tasks", "serial"].map(|version| {
                vec!["-O3".into(), project().join(format!("workloads/{name}/{version}.cpp")).into()]
            });
            all.push(Workload {
                name,
                arguments,
                language: Language::Cxx,
                parallel,
                serial,
                tools,
            });
        }
        for workload in sequential::all()? {
            let Some(sizes) = inputs.compiled.get(&workload.name) else { continue };
            let arguments = [words(sizes), vec![self.seed.to_string()]].concat();
            let (name, serial) = (format!("t4cc/{}", workload.name), workload.compiler_arguments());
            let (language, parallel) = (workload.language(), serial.clone());
            all.push(Workload { name, arguments, language, parallel, serial, tools });
        }

        let mut wanted = self.workloads.clone();
        if wanted.is_empty() && self.graph.is_some() {
            wanted.extend(["bfs", "sssp", "mis"].map(String::from));
        }
        let names: Vec<_> = all.iter().map(|workload| &workload.name).collect();
        for name in &wanted {
            ensure!(names.contains(&name), "no workload is called {name}; there are {names:?}");
        }
        all.retain(|workload| wanted.is_empty() || wanted.contains(&workload.name));
        Ok(all)
    }

    /// The run that was quickest on the host.
    pub fn best(&self, mut run: impl FnMut() -> Result<Run>) -> Result<Run> {
        let runs = (0..self.repeats.get()).map(|_| run()).collect::<Result<Vec<_>>>()?;
        let quickest = runs.into_iter().min_by(|a, b| a.host.seconds.total_cmp(&b.host.seconds));
        Ok(quickest.expect("there is at least one"))
    }
}

impl Workload<'_> {
    pub fn build_parallel(&self) -> Result<PathBuf> {
        self.build("parallel", self.t4cc().args(&self.parallel))
    }

    pub fn build_serial(&self) -> Result<PathBuf> {
        self.build("serial", self.t4cc().args(&self.serial).arg("-fno-t4"))
    }

    /// The parallel version, with an empty timed region.
    pub fn build_parallel_untimed(&self) -> Result<PathBuf> {
        self.build("parallel-untimed", with_markers(&mut self.t4cc()).args(&self.parallel))
    }

    pub fn build_serial_untimed(&self) -> Result<PathBuf> {
        self.build("untimed", with_markers(&mut self.t4cc()).args(&self.serial).arg("-fno-t4"))
    }

    /// The serial version with nothing of t4cc's.
    pub fn build_for_qemu(&self) -> Result<PathBuf> {
        self.build("qemu", self.clang(toolchain::clang()).args(&self.serial))
    }

    /// The serial version for the host, by the same compiler. It ends at a marker.
    pub fn build_native(&self) -> Result<PathBuf> {
        let mut clang = self.clang(Command::new("clang-19"));
        self.build("native", with_markers(&mut clang).args(&self.serial))
    }

    /// Builds the parallel version, or the one for qemu, even if it has been built.
    pub fn build_afresh(&self, is_parallel: bool) -> Result<()> {
        let (mut compiler, arguments) = if is_parallel {
            (self.t4cc(), &self.parallel)
        } else {
            (self.clang(toolchain::clang()), &self.serial)
        };
        Ok(std::fs::remove_file(self.build("afresh", compiler.args(arguments))?)?)
    }

    fn t4cc(&self) -> Command {
        self.tools.t4cc.command(self.language)
    }

    fn clang(&self, mut driver: Command) -> Command {
        driver.args(matches!(self.language, Language::Cxx).then_some("--driver-mode=g++"));
        driver
    }

    fn build(&self, version: &str, compiler: &mut Command) -> Result<PathBuf> {
        let name = format!("{}-{version}", self.name.replace('/', "-"));
        let program = self.tools.scratch.path().join(name);
        if !program.exists() {
            process::run(compiler.arg("-o").arg(&program))?;
        }
        Ok(program)
    }
}

fn with_markers(compiler: &mut Command) -> &mut Command {
    compiler.arg("-I").arg(project().join("bench/programs/markers"))
}
