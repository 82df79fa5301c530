//! The axes of a sweep, and the setup that a point on them stands for.

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use swarmsim_machine::Config;
use toml::Value;

use super::file::plain_text;
use super::variables::Variables;
use crate::table::column;

pub const CONFIG: &str = "config";
pub const CFLAGS: &str = "cflags";

#[derive(Clone, Debug)]
pub struct Axis {
    pub name: String,
    pub values: Vec<Value>,
}

impl Axis {
    /// A lone value is an axis of one.
    pub fn new(name: String, values: Value) -> Result<Self> {
        let values = match values {
            Value::Array(values) => values,
            value => vec![value],
        };
        ensure!(!values.is_empty(), "the axis `{name}` has no values");
        if let Some(value) = values.iter().map(plain_text).duplicates().next() {
            return Err(anyhow!("the axis `{name}` lists `{value}` twice"));
        }
        Ok(Self { name, values })
    }

    /// From `1,4,16` on a command line.
    pub fn parse(name: &str, values: &str) -> Result<Self> {
        let value = |text: &str| text.parse().unwrap_or_else(|_| Value::from(text));
        Self::new(
            name.to_owned(),
            Value::Array(values.split(',').map(str::trim).map(value).collect()),
        )
    }
}

/// Everything about a run that is not its workload's.
#[derive(Clone, Debug)]
pub struct Setup {
    pub machine: Config,
    pub seed: u64,
    /// They follow the workload's own.
    pub flags: Vec<String>,
    pub variables: Variables,
}

impl Setup {
    /// Applies any axis but [`CONFIG`].
    pub fn set(&mut self, name: &str, value: &Value) -> Result<()> {
        match (name, value) {
            (column::SEED, _) => {
                let seed = value.as_integer().and_then(|seed| seed.try_into().ok());
                self.seed =
                    seed.with_context(|| format!("a seed is a whole number, unlike {value}"))?;
            }
            (CFLAGS, Value::Array(flags)) => self.flags = flags.iter().map(plain_text).collect(),
            (CFLAGS, _) => {
                let flags = shlex::split(&plain_text(value));
                self.flags =
                    flags.with_context(|| format!("the flags {value} have an open quote"))?;
            }
            _ if self.variables.texts.contains_key(name) => {
                self.variables.set(name, &plain_text(value))?
            }
            _ => self.machine.set_value(name, value.clone())?,
        }
        Ok(())
    }
}
