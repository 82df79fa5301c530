//! The options that explain a run, and the files that they write.

use std::io::Write;
use std::path::{Path, PathBuf};

use indicatif::HumanCount;
use swarmsim_explain::{Explanation, Timeline, Wanted, Window};
use swarmsim_study::plot::Canvas;

use crate::exit::{self, UsageError};
use crate::output_file::{OutputFile, refuse_repeats};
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
struct Output {
    format: Format,
    file: OutputFile,
}

#[derive(Debug)]
pub struct ExplainOutputs {
    prints_profile: bool,
    profiles: Vec<Output>,
    timelines: Vec<Output>,
}

impl ExplainOptions {
    /// `None` if the run needs no observer.
    pub fn wanted(&self) -> Option<Wanted> {
        let profile = self.explain || !self.profile.is_empty();
        let timeline = (!self.timeline.is_empty()).then(|| self.window.unwrap_or_default());
        (profile || timeline.is_some()).then_some(Wanted { profile, timeline })
    }

    /// `stats` is the run's other output.
    pub fn create_outputs(
        &self,
        inputs: &[&Path],
        stats: Option<&Path>,
    ) -> anyhow::Result<ExplainOutputs> {
        let names = self.profile.iter().chain(&self.timeline).map(PathBuf::as_path);
        refuse_repeats(names.chain(stats))?;
        let create = |names: &[PathBuf]| -> anyhow::Result<_> {
            let create = |name: &PathBuf| {
                let file = OutputFile::create(name, inputs.iter().copied())?;
                Ok(Output { format: Format::of(name)?, file })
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

impl ExplainOutputs {
    pub fn write(self, explanation: &Explanation) -> anyhow::Result<()> {
        if let Some(profile) = &explanation.profile {
            if self.prints_profile {
                exit::tell(ProfileSummary(profile));
            }
            for output in self.profiles {
                output.write(|json| json.write_json(profile), || profile.draw())?;
            }
        }
        if let Some(timeline) = &explanation.timeline {
            exit::tell(coverage(timeline, explanation.outcome.stats.cycles));
            for output in self.timelines {
                let write_json =
                    |json: OutputFile| json.write(|file| timeline.write_perfetto(file));
                output.write(write_json, || timeline.draw())?;
            }
        }
        Ok(())
    }
}

impl Output {
    fn write(
        self,
        write_json: impl FnOnce(OutputFile) -> anyhow::Result<()>,
        draw: impl FnOnce() -> Canvas,
    ) -> anyhow::Result<()> {
        let picture = match self.format {
            Format::Json => return write_json(self.file),
            Format::Svg => draw().to_svg()?.into_bytes(),
            Format::Png => draw().to_png()?,
        };
        self.file.write(|mut file| file.write_all(&picture))
    }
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
