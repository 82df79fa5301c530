//! From a sweep file to jobs, and from their outcomes to a table.

mod axis;
mod comparison;
mod file;
mod measures;
mod variables;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use swarmsim_machine::Config;
use swarmsim_machine::config::by_dotted_key;
use toml::Value;

pub use axis::Setup;
pub(crate) use comparison::complete;
pub use comparison::{Comparison, Flag};
pub use file::Workload;
pub(crate) use file::plain_text;

use crate::engine::{self, Build, Conditions, Engine, Event, Job, Place, Program};
use crate::table::{self, Table, column};
use axis::{Axis, CONFIG};
use file::SweepFile;
use variables::Variables;

/// Of workloads times points. A mistyped axis is refused before it fills the host's memory.
const MOST_RUNS: usize = 100_000;

/// What a command line may change in a sweep file.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub variables: Vec<(String, String)>,
    /// Each replaces or adds an axis; its values are separated by commas.
    pub axes: Vec<(String, String)>,
    /// If any are named, the others are left out.
    pub workloads: Vec<String>,
}

#[derive(Debug)]
pub struct Sweep {
    /// The file as written.
    pub text: String,
    pub workloads: Vec<Workload>,
    /// By workload, flags for its program but not for its serial baseline, which they might slow.
    pub tuned_flags: HashMap<String, Vec<String>>,
    folder: PathBuf,
    config: String,
    settings: Vec<(String, Value)>,
    variables: Variables,
    axes: Vec<Axis>,
    verify: bool,
    max_cycles: Option<u64>,
}

/// Which of a workload's lists of arguments to use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Reference,
    Training,
}

/// Every run of a sweep, by workload and then by point, the last axis changing fastest.
#[derive(Debug)]
pub struct Plan {
    axes: Vec<String>,
    pub runs: Vec<PlannedRun>,
    /// What may not be as the user meant it.
    pub notes: Vec<String>,
}

#[derive(Debug)]
pub struct PlannedRun {
    workload: String,
    /// A value for each axis.
    point: Vec<String>,
    pub comparison: Comparison,
}

impl Sweep {
    pub fn load(path: &Path, overrides: &Overrides) -> Result<Self> {
        let text = crate::files::read_text(path, 16)?;
        let folder = std::path::absolute(path)?.parent().unwrap_or(path).canonicalize()?;
        Self::parse(text, folder, overrides).with_context(|| path.display().to_string())
    }

    fn parse(text: String, folder: PathBuf, overrides: &Overrides) -> Result<Self> {
        let file: SweepFile = toml::from_str(&text)?;
        let mut variables = Variables::default();
        for (name, value) in file.variables {
            let reserved =
                [column::WORKLOAD, column::CORES, column::SEED, column::CYCLES, column::SPEEDUP];
            let is_taken = reserved.contains(&&*name) || [CONFIG, axis::CFLAGS].contains(&&*name);
            ensure!(!is_taken, "a variable cannot be called `{name}`");
            variables.texts.insert(name, plain_text(&value));
        }
        for (name, path) in &file.folders {
            variables.set_folder(name, path, &folder)?;
        }
        let axes =
            by_dotted_key(file.axes).into_iter().map(|(name, values)| Axis::new(name, values));
        let mut axes: Vec<Axis> = axes.try_collect()?;
        for (name, values) in &overrides.axes {
            match axes.iter_mut().find(|axis| axis.name == *name) {
                Some(axis) => *axis = Axis::parse(name, values)?,
                None => axes.push(Axis::parse(name, values)?),
            }
        }
        for (name, value) in &overrides.variables {
            ensure!(
                axes.iter().all(|axis| axis.name != *name),
                "`{name}` is an axis; set it with --axis"
            );
            variables.set(name, value)?;
        }
        if let Some(name) = axes.iter().map(|axis| &axis.name).duplicates().next() {
            bail!("the axis `{name}` is given twice");
        }
        let default_preset = || Config::preset_names().take(1).collect();
        Ok(Self {
            text,
            workloads: choose_workloads(file.workloads, &overrides.workloads)?,
            tuned_flags: HashMap::new(),
            folder,
            config: file.config.unwrap_or_else(default_preset),
            settings: by_dotted_key(file.set),
            variables,
            axes,
            verify: file.verify,
            max_cycles: file.max_cycles,
        })
    }

    /// The file's setup before any axis, on the preset or config file `config` or else its own.
    pub fn setup(&self, config: Option<&str>) -> Result<Setup> {
        let config = config.unwrap_or(&self.config);
        if let Some(axis) =
            self.axes.iter().find(|axis| config.contains(&format!("${{{}}}", axis.name)))
        {
            bail!(
                "a config's name cannot hold the axis `{}`; list the configs as the axis `config`",
                axis.name
            );
        }
        let config = self.variables.for_host(config)?;
        let machine = crate::read_config(config.as_ref(), &self.folder)?;
        let mut setup =
            Setup { machine, seed: 0, flags: Vec::new(), variables: self.variables.clone() };
        for (key, value) in &self.settings {
            setup.set(key, value).context("in [set]")?;
        }
        Ok(setup)
    }

    /// Finds every mistake that can be found without building or running anything.
    pub fn plan(&self) -> Result<Plan> {
        let lengths = self.axes.iter().map(|axis| axis.values.len());
        let count = lengths.fold(self.workloads.len(), usize::saturating_mul);
        ensure!(count <= MOST_RUNS, "the axes make {count} runs, and a sweep may have {MOST_RUNS}");

        let mut axes: Vec<String> = self.axes.iter().map(|axis| axis.name.clone()).collect();
        let lacks_cores = !axes.iter().any(|name| name == column::CORES);
        axes.extend(lacks_cores.then(|| column::CORES.to_owned()));
        let (mut points, mut bases) = (Vec::new(), HashMap::from([(None, self.setup(None)?)]));
        for values in self.axes.iter().map(|axis| &axis.values).multi_cartesian_product() {
            let mut point: Vec<String> = values.iter().copied().map(plain_text).collect();
            let setup = self.setup_at(&values, &mut bases).with_context(|| {
                table::describe("in the setup", axes.iter().zip(&point).map(|(a, b)| (&**a, &**b)))
            })?;
            point.extend(lacks_cores.then(|| setup.machine.cores.to_string()));
            points.push((point, setup));
        }
        let runs =
            self.workloads.iter().cartesian_product(&points).map(|(workload, (point, setup))| {
                let comparison = self.comparison(workload, setup, Input::Reference)?;
                Ok(PlannedRun { workload: workload.name.clone(), point: point.clone(), comparison })
            });
        let runs: Vec<PlannedRun> = runs.collect::<Result<_>>()?;
        let mut notes = Vec::new();
        if axes.iter().any(|name| name == axis::CFLAGS) {
            let is_built = |job: Job| matches!(job.program, Program::Source(_));
            let unbuilt = runs.iter().filter(|run| !run.comparison.jobs().any(is_built));
            let unbuilt: Vec<&String> = unbuilt.map(|run| &run.workload).dedup().collect();
            let names = unbuilt.iter().join(", ");
            let note =
                format!("the axis `cflags` cannot change {names}: only a `source` is compiled");
            ensure!(unbuilt.len() < self.workloads.len(), note);
            notes.extend((!unbuilt.is_empty()).then(|| format!("swarmsim: warning: {note}")));
        }
        Ok(Plan { axes, runs, notes })
    }

    /// `bases` remembers the setup for each config.
    fn setup_at(
        &self,
        values: &[&Value],
        bases: &mut HashMap<Option<String>, Setup>,
    ) -> Result<Setup> {
        let settings = self.axes.iter().map(|axis| axis.name.as_str()).zip(values);
        let config = settings.clone().find(|(name, _)| *name == CONFIG).map(|it| plain_text(it.1));
        let mut setup = match bases.get(&config) {
            Some(base) => base.clone(),
            None => self.setup(config.as_deref())?,
        };
        bases.entry(config).or_insert_with(|| setup.clone());
        for (name, value) in settings.filter(|(name, _)| *name != CONFIG) {
            setup.set(name, value)?;
        }
        setup.machine.validate()?;
        Ok(setup)
    }

    /// The job for one workload in one setup, with its baselines.
    pub fn comparison(
        &self,
        workload: &Workload,
        setup: &Setup,
        input: Input,
    ) -> Result<Comparison> {
        self.try_comparison(workload, setup, input)
            .with_context(|| format!("in the workload `{}`", workload.name))
    }

    fn try_comparison(
        &self,
        workload: &Workload,
        setup: &Setup,
        input: Input,
    ) -> Result<Comparison> {
        let (program, serial) = self.programs(workload, setup)?;
        let job = self.job(workload, setup, input, program)?;
        let serial = serial.map(|program| Job { program, ..job.clone() });
        let mut comparison = Comparison {
            job,
            serial,
            serial_is_named: workload.baseline.is_some(),
            checks_output: workload.check_output.unwrap_or(true),
        };
        if let Program::File(path) = &comparison.job.program
            && !engine::is_executable(path).with_context(|| path.display().to_string())?
        {
            // They are the baseline's, then.
            let arguments = std::mem::take(&mut comparison.job.conditions.arguments);
            ensure!(arguments.is_empty() || comparison.serial.is_some(), "a trace takes no `args`");
        }
        Ok(comparison)
    }

    /// The workload's program, and its serial baseline if it can have one.
    fn programs(&self, workload: &Workload, setup: &Setup) -> Result<(Program, Option<Program>)> {
        let paths = |texts: &[String]| -> Result<Vec<PathBuf>> {
            ensure!(!texts.is_empty(), "a list of sources is empty");
            let existing = |text: &String| {
                let path = PathBuf::from(setup.variables.for_host(text)?);
                let on_host = self.folder.join(&path);
                ensure!(on_host.is_file(), "there is no file {}", on_host.display());
                Ok(path)
            };
            texts.iter().map(existing).collect()
        };
        let build = |sources: Vec<PathBuf>, last_flags: &[String]| -> Result<Program> {
            let flags = workload.cflags.iter().chain(&setup.flags);
            let mut flags: Vec<_> =
                flags.map(|flag| setup.variables.for_host(flag)).try_collect()?;
            flags.extend_from_slice(last_flags);
            Ok(Program::Source(Build {
                folder: self.folder.clone(),
                sources,
                flags,
                link_flags: None,
            }))
        };
        let tuned_flags = self.tuned_flags.get(&workload.name).map_or(&[][..], Vec::as_slice);
        let program = match (&workload.source, &workload.input) {
            (Some(sources), None) => build(paths(sources.as_slice())?, tuned_flags)?,
            (None, Some(input)) => {
                Program::File(self.folder.join(&paths(std::slice::from_ref(input))?[0]))
            }
            _ => bail!("give either `source`, to be compiled, or `input`, a program or trace"),
        };
        let serial = workload.baseline.as_ref().or(workload.source.as_ref()).map(|serial| {
            let files = paths(serial.as_slice())?;
            match (&workload.baseline, files.as_slice()) {
                (Some(_), [file]) if !engine::is_source(file) => {
                    Ok(Program::File(self.folder.join(file)))
                }
                _ => build(files, &["-fno-t4".to_owned()]),
            }
        });
        Ok((program, serial.transpose()?))
    }

    fn job(
        &self,
        workload: &Workload,
        setup: &Setup,
        input: Input,
        program: Program,
    ) -> Result<Job> {
        let expand = |text: &String| setup.variables.for_program(text);
        let path = |text: &String| expand(text).map(PathBuf::from);
        let training = workload.train_args.as_ref().filter(|_| input == Input::Training);
        let arguments = training.unwrap_or(&workload.args).iter().map(|word| expand(&word.text()));
        let conditions = Conditions {
            machine: setup.machine.clone(),
            seed: setup.seed,
            arguments: arguments.try_collect()?,
            stdin: workload.stdin.as_ref().map(path).transpose()?,
            outputs: workload.outputs.iter().map(path).try_collect()?,
            verify: self.verify,
            max_cycles: self.max_cycles,
            skip: workload.skip,
            measure: workload.measure,
            profile: false,
        };
        let mut mounts = setup.variables.folders.clone();
        mounts.retain(|_, folder| folder.is_dir());
        Ok(Job { program, place: Place { folder: self.folder.clone(), mounts }, conditions })
    }
}

fn choose_workloads(mut workloads: Vec<Workload>, chosen: &[String]) -> Result<Vec<Workload>> {
    ensure!(!workloads.is_empty(), "there is no [[workload]]");
    let names = workloads.iter().map(|workload| &workload.name);
    ensure!(names.clone().all(|name| !name.trim().is_empty()), "a workload's name is empty");
    if let Some(name) = names.clone().duplicates().next() {
        bail!("two workloads are called `{name}`");
    }
    if let Some(name) = chosen.iter().find(|name| !names.clone().contains(name)) {
        bail!("there is no workload `{name}`; the workloads are {}", names.clone().join(", "));
    }
    workloads.retain(|workload| chosen.is_empty() || chosen.contains(&workload.name));
    Ok(workloads)
}

impl Plan {
    /// As in `mis, cores=4`.
    pub fn describe(&self, run: &PlannedRun) -> String {
        let point = self.axes.iter().zip(&run.point);
        table::describe(&run.workload, point.map(|(axis, value)| (axis.as_str(), value.as_str())))
    }

    pub fn run(&self, engine: &Engine, tell: &mut dyn FnMut(Event)) -> Result<Table> {
        let jobs: Vec<Job> = self.runs.iter().flat_map(|run| run.comparison.jobs()).collect();
        let mut outcomes = engine.evaluate(&jobs, tell)?.into_iter();
        let mut table = Table { columns: Vec::new(), cells: Vec::new() };
        for run in &self.runs {
            let (names, values): (Vec<_>, Vec<_>) =
                run.comparison.judge(&mut outcomes).into_iter().unzip();
            if table.columns.is_empty() {
                table.columns =
                    [vec![column::WORKLOAD.to_owned()], self.axes.clone(), names].concat();
            }
            table.cells.push([vec![run.workload.clone()], run.point.clone(), values].concat());
        }
        Ok(table)
    }
}
