//! The options that a search may change, and what each of their levels means for a build or a machine.

mod compiler;
mod file;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use swarmsim_machine::Config;
use toml::Value;

pub use compiler::compiler_options;
pub use file::SpaceFile;

use super::search::{Dimension, Setting};

/// The switch that compiles with a profile of the training input.
pub const PROFILE: &str = "profile";
/// The most levels of a range that are tried before the search narrows in.
const MOST_PROBES: usize = 6;

/// The options that are not at their defaults, with the labels of their levels. Unlike a
/// [`Setting`], it keeps its meaning from one space to another.
pub type Changes = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Flags of t4cc's own, which act when it links.
    LinkFlags(Vec<String>),
    Flags(Vec<String>),
    Machine(String, Value),
    UseProfile,
}

#[derive(Clone, Debug)]
pub struct Level {
    pub label: String,
    pub effect: Effect,
}

#[derive(Clone, Debug)]
pub struct TuningOption {
    pub name: String,
    /// From level 1 on. Level 0 leaves the workload as its file has it.
    pub levels: Vec<Level>,
    /// Flags that show, by beginning so, that a workload has settled this option itself.
    settled_by: Vec<String>,
    /// The levels' numbers, if they are a range's.
    numbers: Option<Vec<i64>>,
    needs_profile: bool,
}

impl TuningOption {
    fn new(name: String, levels: Vec<Level>) -> Self {
        Self { name, levels, settled_by: Vec::new(), numbers: None, needs_profile: false }
    }

    /// A range that spans orders of magnitude is probed in equal ratios, and any other in equal steps.
    fn probes(&self) -> Vec<usize> {
        let Some(numbers) = self.numbers.as_ref().filter(|it| it.len() > MOST_PROBES) else {
            return (1..=self.levels.len()).collect();
        };
        let (low, high) = (numbers[0] as f64, numbers[numbers.len() - 1] as f64);
        let level = |probe: usize| {
            let along = probe as f64 / (MOST_PROBES - 1) as f64;
            let wanted = match low > 0.0 && high >= 16.0 * low {
                true => low * (high / low).powf(along),
                false => low + (high - low) * along,
            };
            numbers
                .partition_point(|number| (*number as f64) < wanted.round())
                .min(numbers.len() - 1)
                + 1
        };
        let mut probes: Vec<usize> = (0..MOST_PROBES).map(level).collect();
        probes.dedup();
        probes
    }
}

#[derive(Clone, Debug)]
pub struct Space {
    pub options: Vec<TuningOption>,
}

impl Space {
    /// The part that can change a workload with this machine, and with these flags if it is compiled.
    pub fn narrowed(&self, cflags: Option<&[String]>, machine: &Config) -> Result<Self> {
        let mut options = Vec::new();
        for option in &self.options {
            let is_settled = |flag: &String| {
                let settles = |it: &String| flag == it || it.ends_with('=') && flag.starts_with(it);
                option.settled_by.iter().any(settles)
            };
            let mut is_useful = Vec::new();
            for level in &option.levels {
                is_useful.push(match &level.effect {
                    Effect::Machine(key, value) => {
                        let mut changed = machine.clone();
                        let result = changed.set_value(key, value.clone());
                        result.with_context(|| format!("in the option `{}`", option.name))?;
                        changed != *machine
                    }
                    _ => cflags.is_some_and(|flags| !flags.iter().any(is_settled)),
                });
            }
            let mut option = option.clone();
            let [mut for_levels, mut for_numbers] = [is_useful.iter(), is_useful.iter()];
            option.levels.retain(|_| for_levels.next() == Some(&true));
            option
                .numbers
                .iter_mut()
                .for_each(|it| it.retain(|_| for_numbers.next() == Some(&true)));
            options.extend((!option.levels.is_empty()).then_some(option));
        }
        Ok(Self { options })
    }

    pub fn baseline(&self) -> Setting {
        vec![0; self.options.len()]
    }

    pub fn profile_switch(&self) -> Option<usize> {
        self.options.iter().position(|option| option.levels[0].effect == Effect::UseProfile)
    }

    /// Whether it has only t4cc's own options.
    pub fn is_of_compiler(&self) -> bool {
        let mut effects = self.options.iter().map(|option| &option.levels[0].effect);
        effects.all(|effect| matches!(effect, Effect::LinkFlags(_) | Effect::UseProfile))
    }

    pub fn changes_machine(&self) -> bool {
        self.options.iter().any(|option| matches!(option.levels[0].effect, Effect::Machine(..)))
    }

    pub fn dimensions(&self) -> Vec<Dimension> {
        let dimension = |option: &TuningOption| Dimension {
            levels: option.levels.len() + 1,
            probes: option.probes(),
            needs: self.profile_switch().filter(|_| option.needs_profile),
        };
        self.options.iter().map(dimension).collect()
    }

    /// The options that `setting` moves, and where to.
    pub fn chosen<'a>(
        &'a self,
        setting: &'a Setting,
    ) -> impl Iterator<Item = (&'a str, &'a Level)> {
        self.options.iter().zip(setting).filter_map(|(option, level)| {
            Some((option.name.as_str(), &option.levels[level.checked_sub(1)?]))
        })
    }

    pub fn changes(&self, setting: &Setting) -> Changes {
        self.chosen(setting).map(|(name, level)| (name.to_owned(), level.label.clone())).collect()
    }

    /// Changes that this space lacks are left out.
    pub fn setting(&self, changes: &Changes) -> Setting {
        let level = |option: &TuningOption| {
            let is_wanted = |level: &Level| changes.get(&option.name) == Some(&level.label);
            option.levels.iter().position(is_wanted).map_or(0, |index| index + 1)
        };
        self.options.iter().map(level).collect()
    }
}

/// As in `hints=off task-work=64`.
pub fn describe(changes: &Changes) -> String {
    Vec::from_iter(changes.iter().map(|(name, label)| format!("{name}={label}"))).join(" ")
}
