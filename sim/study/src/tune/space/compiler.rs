//! The default space, which t4cc lists itself.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::{Effect, Level, PROFILE, TuningOption};
use crate::engine::Engine;

#[derive(Deserialize)]
struct Listed {
    name: String,
    needs_profile: bool,
    default: Value,
    settings: Vec<ListedSetting>,
    /// Of a range's flag, before the number.
    prefix: Option<String>,
}

#[derive(Deserialize)]
struct ListedSetting {
    value: Value,
    flags: Vec<String>,
}

pub fn compiler_options(engine: &Engine) -> Result<Vec<TuningOption>> {
    let listing = engine.ask_compiler("--print-tuning-options")?;
    let mut listed: Vec<Listed> =
        serde_json::from_slice(&listing).context("cannot read t4cc's list of options")?;
    // They do most, so they come before a budget can run out.
    listed.sort_by_key(|option| !option.needs_profile);
    let profile = listed.iter().any(|option| option.needs_profile).then(|| TuningOption {
        settled_by: vec!["-fprofile-use=".to_owned()],
        ..TuningOption::new(
            PROFILE.to_owned(),
            vec![Level { label: "on".to_owned(), effect: Effect::UseProfile }],
        )
    });
    Ok(profile.into_iter().chain(listed.into_iter().map(convert)).collect())
}

fn convert(Listed { name, needs_profile, default, settings, prefix }: Listed) -> TuningOption {
    let settled_by = settings.iter().flat_map(|it| it.flags.clone()).chain(prefix).collect();
    let level = |ListedSetting { value, flags }| {
        let label = match value {
            Value::Bool(is_on) => if is_on { "on" } else { "off" }.to_owned(),
            Value::String(text) => text,
            number => number.to_string(),
        };
        Level { label, effect: Effect::LinkFlags(flags) }
    };
    let levels = settings.into_iter().filter(|it| it.value != default).map(level).collect();
    TuningOption { settled_by, needs_profile, ..TuningOption::new(name, levels) }
}
