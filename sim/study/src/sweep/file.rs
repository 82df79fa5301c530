//! The sweep file, as written.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use toml::{Table, Value};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SweepFile {
    pub config: Option<String>,
    pub max_cycles: Option<u64>,
    #[serde(default)]
    pub verify: bool,
    #[serde(default)]
    pub set: Table,
    #[serde(default)]
    pub variables: BTreeMap<String, Value>,
    #[serde(default)]
    pub folders: BTreeMap<String, PathBuf>,
    #[serde(default, rename = "workload")]
    pub workloads: Vec<Workload>,
    #[serde(default)]
    pub axes: Table,
}

/// A `[[workload]]` table. Its text may hold variables.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    pub name: String,
    pub source: Option<Paths>,
    pub input: Option<String>,
    pub baseline: Option<Paths>,
    #[serde(default)]
    pub cflags: Vec<String>,
    #[serde(default)]
    pub args: Vec<Word>,
    pub train_args: Option<Vec<Word>>,
    pub stdin: Option<String>,
    #[serde(default)]
    pub outputs: Vec<String>,
    pub check_output: Option<bool>,
    pub skip: Option<u64>,
    pub measure: Option<u64>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected a path, or a list of paths")]
pub enum Paths {
    One(String),
    Many(Vec<String>),
}

impl Paths {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(path) => std::slice::from_ref(path),
            Self::Many(paths) => paths,
        }
    }
}

/// A fraction needs quotes, since `1.0` and `1.00` are the same number but not the same argument.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected a whole number, or text in quotes")]
pub enum Word {
    Text(String),
    Number(i64),
}

impl Word {
    pub fn text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Number(number) => number.to_string(),
        }
    }
}

/// A value as a person would type it on a command line.
pub fn plain_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(words) => words.iter().map(plain_text).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}
