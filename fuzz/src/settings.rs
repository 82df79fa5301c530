//! Machine configs, and t4cc's profiles.

use std::sync::LazyLock;

use swarmsim_machine::{Config, RunOptions};
use swarmsim_trace::{Replay, Trace};

use crate::run::run;

static TASKS: LazyLock<Trace> = LazyLock::new(|| {
    Trace::from_json(&include_bytes!("../seeds/graph/domains.json")[..]).expect("it is valid")
});

/// A valid config must be listed as a file that means the same, and must run tasks.
pub fn config(input: &[u8]) -> Option<()> {
    let config = Config::from_toml(str::from_utf8(input).ok()?).ok()?;
    config.validate().ok()?;
    assert_eq!(Config::from_toml(&config.to_explained_toml()).as_ref(), Ok(&config));
    run(&config, RunOptions::default(), &mut Replay::new(&TASKS, true)).map(drop)
}

pub fn profile(input: &[u8]) -> Option<()> {
    let file = tempfile::NamedTempFile::new().expect("there is a temporary folder");
    std::fs::write(&file, input).expect("it has room");
    t4cc::accepts_profile(file.path(), "fingerprint").then_some(())
}
