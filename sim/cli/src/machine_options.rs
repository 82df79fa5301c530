//! From `--config`, `--set` and `--cores` to a valid machine.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use swarmsim_machine::{Config, ConfigError};

use crate::exit::UsageError;

/// Far more than any config needs. It stops a wrong path from being read without end.
const LONGEST_CONFIG: u64 = 1 << 20;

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
        let mut config = base.map_or_else(|| Ok(Config::default()), load)?;
        for (key, value) in &self.settings {
            config.set(key, value).map_err(|error| UsageError(format!("--set: {error}")))?;
        }
        config.cores = self.cores.unwrap_or(config.cores);
        config.validate().map_err(|error| UsageError(error.to_string()))?;
        Ok(config)
    }
}

fn load(name: &Path) -> Result<Config, UsageError> {
    let text_of_name = name.to_string_lossy();
    let no_preset: ConfigError = match Config::preset(&text_of_name) {
        Ok(preset) => return Ok(preset),
        Err(error) => error,
    };
    let text = read_text(name).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            UsageError(format!("{text_of_name}: no such file, and {no_preset}"))
        }
        _ => UsageError(format!("cannot read the config {text_of_name}: {error}")),
    })?;
    Config::from_toml(&text).map_err(|error| UsageError(format!("{text_of_name}: {error}")))
}

fn read_text(path: &Path) -> io::Result<String> {
    let decoder = encoding_rs_io::DecodeReaderBytes::new(File::open(path)?);
    let text = io::read_to_string(decoder.take(LONGEST_CONFIG))?;
    if text.len() as u64 == LONGEST_CONFIG {
        return Err(io::Error::other("it is too long to be a config"));
    }
    Ok(text)
}
