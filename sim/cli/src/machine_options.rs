//! From `--config`, `--set` and `--cores` to a valid machine.

use std::path::Path;

use swarmsim_machine::Config;
use swarmsim_study::read_config;

use crate::exit::UsageError;

/// Changes to a preset or a config file.
#[derive(Debug, Default, clap::Args)]
pub struct Overrides {
    /// Cores on the chip, from 1 to 1024 [default: the config's, 64]
    #[arg(long, value_name = "N")]
    pub cores: Option<usize>,
    /// Override one key of the config; `swarmsim config` lists them
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = key_and_value)]
    pub settings: Vec<(String, String)>,
}

pub fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

impl Overrides {
    /// Applies `--set`, then `--cores`, to the preset or file `base`.
    pub fn resolve(&self, base: Option<&Path>) -> Result<Config, UsageError> {
        let load = |name| read_config(name, Path::new("")).map_err(UsageError::from_cause);
        let mut config = base.map_or_else(|| Ok(Config::default()), load)?;
        for (key, value) in &self.settings {
            config.set(key, value).map_err(|error| UsageError(format!("--set: {error}")))?;
        }
        config.cores = self.cores.unwrap_or(config.cores);
        config.validate().map_err(|error| UsageError(error.to_string()))?;
        Ok(config)
    }
}
