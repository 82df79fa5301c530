//! The options that explain a run, and the files that they write.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use indicatif::HumanCount;
use swarmsim_explain::{Explanation, Profile, Timeline, Wanted, Window};
use swarmsim_study::plot::Canvas;

use crate::exit::{self, UsageError};
use crate::output_file::{OutputFile, cannot_write};
use crate::summary::ProfileSummary;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Explaining the run")]
pub struct ExplainOptions {
    /// Print what caused aborts, the hottest source lines, and activity over time and by tile
    #[arg(long)]
    explain: bool,
    /// Write all of that as FILE.json, or draw the activity as FILE.svg or FILE.png
    #[arg(long, value_name = "FILE")]
    profile: Vec<PathBuf>,
    /// Write what each core did as FILE.json, for Perfetto, or draw it as FILE.svg or FILE.png
    #[arg(long, value_name = "FILE")]
    timeline: Vec<PathBuf>,
    /// The cycles that the timeline covers [default: as many from the start as open quickly]
    #[arg(long, value_name = "FROM..TO", requires = "timeline")]
    window: Option<Window>,
}

#[derive(Clone, Copy, Debug)]
enum Format {
    Json,
    Svg,
    Png,
}

impl Format {
    fn of(name: &Path) -> Result<Self, UsageError> {
        match name.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            // A device, such as /dev/stdout, has no ending.
            Some("json" | "") => Ok(Self::Json),
            Some("svg") => Ok(Self::Svg),
            Some("png") => Ok(Self::Png),
            _ => Err(UsageError(format!("{} must end in .json, .svg or .png", name.display()))),
        }
    }
}

#[derive(Debug)]
struct Output<'a> {
    name: &'a Path,
    format: Format,
    file: OutputFile,
}

#[derive(Debug)]
pub struct ExplainOutputs<'a> {
    prints_profile: bool,
    profiles: Vec<Output<'a>>,
    timelines: Vec<Output<'a>>,
}

impl ExplainOptions {
    /// `None` if the run needs no observer.
    pub fn wanted(&self) -> Option<Wanted> {
        let profile = self.explain || !self.profile.is_empty();
        let timeline = (!self.timeline.is_empty()).then(|| self.window.unwrap_or_default());
        (profile || timeline.is_some()).then_some(Wanted { profile, timeline })
    }

    /// `stats` is the run's other output.
    pub fn create_outputs<'a>(
        &'a self,
        inputs: &[&Path],
        stats: Option<&Path>,
    ) -> anyhow::Result<ExplainOutputs<'a>> {
        let names = self.profile.iter().chain(&self.timeline).map(PathBuf::as_path);
        refuse_repeats(names.chain(stats))?;
        let create = |names: &'a [PathBuf]| -> anyhow::Result<_> {
            let create = |name: &'a PathBuf| {
                let file = OutputFile::create(name, inputs.iter().copied())?;
                Ok(Output { name, format: Format::of(name)?, file })
            };
            names.iter().map(create).collect()
        };
        Ok(ExplainOutputs {
            prints_profile: self.explain,
            profiles: create(&self.profile)?,
            timelines: create(&self.timeline)?,
        })
    }
}

/// One output would silently replace another.
pub fn refuse_repeats<'a>(names: impl Iterator<Item = &'a Path>) -> anyhow::Result<()> {
    let mut seen = Vec::new();
    for name in names {
        let absolute = std::path::absolute(name).with_context(|| cannot_write(name))?;
        if seen.contains(&absolute) {
            bail!(UsageError(format!("{} is named as two outputs", name.display())));
        }
        seen.push(absolute);
    }
    Ok(())
}

impl ExplainOutputs<'_> {
    pub fn write(self, explanation: &Explanation) -> anyhow::Result<()> {
        if let Some(profile) = &explanation.profile {
            if self.prints_profile {
                exit::tell(ProfileSummary(profile));
            }
            for output in self.profiles {
                output.write(|file| write_profile(profile, file), || profile.draw())?;
            }
        }
        if let Some(timeline) = &explanation.timeline {
            exit::tell(coverage(timeline, explanation.outcome.stats.cycles));
            for output in self.timelines {
                output.write(|file| Ok(timeline.write_perfetto(file)?), || timeline.draw())?;
            }
        }
        Ok(())
    }
}

impl Output<'_> {
    fn write(
        self,
        write_json: impl FnOnce(&File) -> anyhow::Result<()>,
        draw: impl FnOnce() -> Canvas,
    ) -> anyhow::Result<()> {
        let write = |mut file: &File| match self.format {
            Format::Json => write_json(file),
            Format::Svg => Ok(file.write_all(draw().to_svg()?.as_bytes())?),
            Format::Png => Ok(file.write_all(&draw().to_png()?)?),
        };
        self.file.write(|file| write(file).with_context(|| cannot_write(self.name)))
    }
}

fn write_profile(profile: &Profile, file: &File) -> anyhow::Result<()> {
    let mut out = BufWriter::new(file);
    serde_json::to_writer_pretty(&mut out, profile)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

fn coverage(timeline: &Timeline, run_cycles: u64) -> String {
    let [from, to, run] = [timeline.cycles.start, timeline.cycles.end, run_cycles].map(HumanCount);
    if timeline.cycles.is_empty() {
        return format!("swarmsim: the timeline is empty, as the run ended at cycle {run}");
    }
    let advice =
        if timeline.is_cut_short { "; it is full, so choose others with --window" } else { "" };
    format!("swarmsim: the timeline covers cycles {from} to {to} of {run}{advice}")
}
