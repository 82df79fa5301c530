//! The parts of `swarmsim --profile`'s JSON that t4cc reads. `sim/explain/src/profile.rs` explains them.

use std::fs;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;

use crate::Error;

const MOST_BYTES: u64 = 256 << 20;

#[derive(Debug, Deserialize)]
pub struct File {
    pub cores: u64,
    pub cycles: u64,
    pub blame: Vec<Blame>,
    pub hot_spots: Vec<HotSpot>,
    #[serde(default)]
    pub families: Vec<Family>,
    pub source: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Blame {
    /// A string, for the causes that matter here.
    pub cause: serde_json::Value,
    pub aborter: Option<Party>,
    pub victim: Option<Party>,
    pub wasted: Waste,
}

#[derive(Debug, Deserialize)]
pub struct Waste {
    pub cycles: u64,
}

#[derive(Debug, Deserialize)]
pub struct Party {
    pub location: Option<Location>,
    pub access: Option<Access>,
}

#[derive(Debug, Deserialize)]
pub struct Access {
    pub writes: bool,
    pub data: Data,
    pub example: Bytes,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Data {
    Unknown,
    Variable(String),
    Block { location: Option<Location>, caller: Option<Location> },
}

#[derive(Debug, Deserialize)]
pub struct Bytes {
    pub address: u64,
    pub offset: u64,
}

#[derive(Debug, Deserialize)]
pub struct Location {
    pub file: Option<String>,
    pub line: Option<u32>,
}

#[derive(Debug, Deserialize)]
pub struct HotSpot {
    pub location: Option<Location>,
    pub cycles: u64,
}

#[derive(Debug, Deserialize)]
pub struct Family {
    pub task: String,
    pub own_tasks: u64,
    pub mean_timestamp: u64,
    pub tasks: u64,
    pub cycles: u64,
    pub elapsed: u64,
    pub conflict_cycles: u64,
}

impl File {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let mut text = String::new();
        let read = |file: fs::File| file.take(MOST_BYTES + 1).read_to_string(&mut text);
        let bytes = fs::File::open(path).and_then(read);
        if bytes.map_err(|source| Error::File { path: path.into(), source })? as u64 > MOST_BYTES {
            return Err(Error::HugeProfile { path: path.into(), megabytes: MOST_BYTES >> 20 });
        }
        serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|source| Error::Profile { path: path.into(), source })
    }
}
