//! The options that `sweep` and `tune` share.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use swarmsim_study::engine::{Engine, Settings, slurm};
use swarmsim_study::sweep::Overrides;

use crate::exit::UsageError;
use crate::machine_options::key_and_value;

#[derive(Debug, clap::Args)]
pub struct WorkloadOptions {
    /// Set one of the file's variables or folders
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = key_and_value)]
    variables: Vec<(String, String)>,
    /// Run only the named workloads
    #[arg(long = "workload", value_name = "NAME")]
    workloads: Vec<String>,
}

impl WorkloadOptions {
    pub fn overrides(&self) -> Overrides {
        Overrides {
            variables: self.variables.clone(),
            workloads: self.workloads.clone(),
            axes: Vec::new(),
        }
    }
}

/// Where and how runs are done.
#[derive(Clone, Debug, clap::Args)]
pub struct EngineOptions {
    /// Builds or runs at once [default: the host's cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Stop any run that takes longer, as in 90s, 20m or 2h
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
    /// Where builds and runs are remembered; sweeps may share it [default: DIR/store]
    #[arg(long, value_name = "FOLDER")]
    store: Option<PathBuf>,
    /// Simulate with this build of swarmsim, and compile with any t4cc beside it [default: this one]
    #[arg(long, value_name = "FILE")]
    simulator: Option<PathBuf>,
    /// Simulate on a Slurm cluster, as job arrays. Its nodes must share the store and the inputs
    #[arg(long, help_heading = "Slurm")]
    slurm: bool,
    /// The partition to submit to
    #[arg(long, requires = "slurm", help_heading = "Slurm")]
    partition: Option<String>,
    /// Each job's time limit, as sbatch takes it: minutes, or H:MM:SS
    #[arg(long, requires = "slurm", help_heading = "Slurm")]
    time: Option<String>,
    /// Each job's memory, as in 4G
    #[arg(long, alias = "mem", requires = "slurm", help_heading = "Slurm")]
    memory: Option<String>,
    /// The most jobs in one array [default: the cluster's limit]
    #[arg(long, value_name = "N", requires = "slurm", help_heading = "Slurm")]
    array_size: Option<NonZeroUsize>,
    /// Any other option for sbatch, as in --sbatch=--account=lab
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    #[arg(requires = "slurm", help_heading = "Slurm")]
    sbatch: Vec<String>,
}

/// A bare number is seconds.
fn duration(text: &str) -> Result<Duration, String> {
    let with_unit = if text.parse::<f64>().is_ok() { &format!("{text}s") } else { text };
    match humantime::parse_duration(with_unit) {
        Ok(Duration::ZERO) => Err("no run could finish in that time".to_owned()),
        result => result.map_err(|error| error.to_string()),
    }
}

impl EngineOptions {
    /// `output` is the command's folder of results.
    pub fn engine(&self, output: &Path) -> anyhow::Result<Engine> {
        let Self {
            jobs,
            timeout,
            store,
            simulator,
            slurm,
            partition,
            time,
            memory,
            array_size,
            sbatch,
        } = self.clone();
        let simulator = match simulator {
            Some(path) => path
                .canonicalize()
                .map_err(|error| UsageError(format!("{}: {error}", path.display())))?,
            None => std::env::current_exe()?,
        };
        Engine::new(Settings {
            store: store.unwrap_or_else(|| output.join("store")),
            simulator,
            jobs: jobs.map_or_else(std::thread::available_parallelism, Ok)?,
            timeout,
            slurm: slurm.then_some(slurm::Options {
                partition,
                time,
                memory,
                array_size,
                extra: sbatch,
            }),
        })
    }
}
