//! A space file: some of t4cc's options, and any others.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::Deserialize;
use toml::Value;

use super::{Effect, Level, PROFILE, Space, TuningOption};
use crate::files::read_text;
use crate::sweep::plain_text;

/// Of one range.
const MOST_LEVELS: usize = 10_000;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpaceFile {
    /// Names of t4cc's options. One that ends in `*` stands for all that begin so.
    #[serde(default)]
    compiler: Vec<String>,
    #[serde(default, rename = "option")]
    options: Vec<Entry>,
}

/// An `[[option]]` table.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: Option<String>,
    /// Alone it is a switch. Otherwise each value is added to its end.
    flag: Option<String>,
    key: Option<String>,
    values: Option<Vec<Value>>,
    min: Option<i64>,
    max: Option<i64>,
    step: Option<std::num::NonZeroUsize>,
}

impl SpaceFile {
    pub fn read(path: &Path) -> Result<Self> {
        toml::from_str(&read_text(path, 1)?).with_context(|| path.display().to_string())
    }

    pub fn needs_compiler(&self) -> bool {
        !self.compiler.is_empty()
    }

    pub fn space(self, mut options: Vec<TuningOption>) -> Result<Space> {
        let names = |pattern: &str, option: &TuningOption| {
            pattern
                .strip_suffix('*')
                .map_or(pattern == option.name, |it| option.name.starts_with(it))
        };
        for pattern in &self.compiler {
            let all = options.iter().map(|option| &option.name).join(", ");
            ensure!(
                options.iter().any(|it| names(pattern, it)),
                "t4cc has no option `{pattern}`; it has {all}"
            );
        }
        options.retain(|option| self.compiler.iter().any(|pattern| names(pattern, option)));
        if let Some(option) = options.iter().find(|option| option.needs_profile) {
            let has_profile = options.iter().any(|option| option.name == PROFILE);
            ensure!(
                has_profile,
                "`{}` does nothing unless `compiler` lists `{PROFILE}`",
                option.name
            );
        }
        for (number, entry) in (1..).zip(self.options) {
            options.push(entry.option().with_context(|| format!("in [[option]] number {number}"))?);
        }
        ensure!(!options.is_empty(), "there is neither `compiler` nor any [[option]]");
        if let Some(name) = options.iter().map(|option| &option.name).duplicates().next() {
            bail!("two options are called `{name}`");
        }
        Ok(Space { options })
    }
}

impl Entry {
    fn option(self) -> Result<TuningOption> {
        let Self { name, flag, key, values, min, max, step } = self;
        let numbers = match (&values, min, max, step) {
            (_, None, None, None) => None,
            (None, Some(min), Some(max), step) => {
                let numbers = (min..=max).step_by(step.map_or(1, usize::from));
                let numbers: Vec<i64> = numbers.take(MOST_LEVELS + 1).collect();
                ensure!(
                    numbers.len() <= MOST_LEVELS,
                    "a range may have {MOST_LEVELS} values; give a `step`"
                );
                Some(numbers)
            }
            _ => bail!("give either `values`, or `min` and `max` and perhaps `step`"),
        };
        let values =
            values.or(numbers.as_ref().map(|it| it.iter().copied().map(Value::from).collect()));
        let flags = |text: String| {
            let words = shlex::split(&text).with_context(|| format!("`{text}` has an open quote"));
            words.map(Effect::Flags)
        };
        let level = |value: Value| {
            let label = plain_text(&value);
            let effect = match &key {
                Some(key) => Effect::Machine(key.clone(), value),
                None => flags(format!("{}{label}", flag.as_deref().unwrap_or("")))?,
            };
            anyhow::Ok(Level { label, effect })
        };
        let levels: Vec<Level> = match (&flag, &key, values) {
            (Some(_), Some(_), _) => bail!("give either `flag` or `key`"),
            (Some(flag), None, None) => {
                vec![Level { label: "on".to_owned(), effect: flags(flag.clone())? }]
            }
            (_, _, Some(values)) => values.into_iter().map(level).try_collect()?,
            (None, _, None) => bail!("give `values`, or `min` and `max`"),
        };
        ensure!(!levels.is_empty(), "it has no values");
        if let Some(label) = levels.iter().map(|level| &level.label).duplicates().next() {
            bail!("it lists `{label}` twice");
        }
        let name = name.or(key).or(flag.map(|flag| flag.trim_matches(['-', '=']).to_owned()));
        let name = name.filter(|name| !name.is_empty());
        let name = name.context(
            "it needs a `name`, if it is a choice among flags, or else a `flag` or `key`",
        )?;
        Ok(TuningOption { numbers, ..TuningOption::new(name, levels) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn probed(range: &str) -> Vec<String> {
        let file: SpaceFile =
            toml::from_str(&format!("[[option]]\nflag = '-DN='\n{range}")).unwrap();
        let option = &file.space(Vec::new()).unwrap().options[0];
        option.probes().iter().map(|level| option.levels[level - 1].label.clone()).collect()
    }

    #[test]
    fn a_long_range_is_probed_from_end_to_end() {
        assert_eq!(probed("min = 1\nmax = 3"), ["1", "2", "3"]);
        assert_eq!(probed("min = -10\nmax = 40"), ["-10", "0", "10", "20", "30", "40"]);
        assert_eq!(probed("min = 8\nmax = 256\nstep = 4"), ["8", "16", "32", "64", "128", "256"]);
    }
}
