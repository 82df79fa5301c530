//! What a workload's code and data are called in its source.

use std::ops::Range;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceLocation {
    pub function: String,
    /// Known only if the program has debugging information.
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// The caller tells apart the users of a wrapper, such as a `malloc` that checks its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallSite {
    pub instruction: u64,
    pub caller: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    pub bytes: Range<u64>,
}

impl Variable {
    /// Which of `variables`, sorted by address, holds `address`.
    pub fn position(variables: &[Self], address: u64) -> Option<usize> {
        let after = variables.partition_point(|variable| variable.bytes.start <= address);
        after.checked_sub(1).filter(|&index| variables[index].bytes.contains(&address))
    }
}
