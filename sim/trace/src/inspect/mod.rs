//! What a workload's tasks are like, and how much parallelism they could have on any machine.
//!
//! It follows the events that recording would write, as they happen, and keeps none of them.

mod analysis;
mod critical_path;
mod distribution;
mod dot;
mod memory;
mod schedule;

use serde::Serialize;
use swarmsim_machine::workload::{SourceLocation, Workload};
use swarmsim_machine::{Config, Ending};

use self::analysis::Analysis;
pub use self::distribution::Distribution;
pub use self::dot::Drawing;
use crate::error::TraceError;
use crate::record::follow;

const MAIN_THREAD: &str = "(main thread)";

/// It covers the timed region. Lengths and times are in instructions.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Inspection {
    pub tasks: u64,
    /// In tasks and outside them.
    pub instructions: u64,
    pub main_instructions: u64,
    pub task_instructions: Distribution,
    /// Distinct 8-byte words and lines, outside stacks and per-thread slots.
    pub words_read: Distribution,
    pub words_written: Distribution,
    pub lines_read: Distribution,
    pub lines_written: Distribution,
    /// Most instructions first.
    pub functions: Vec<FunctionShape>,
    pub parallelism: [Parallelism; 3],
    /// With no window. Most instructions first; they sum to the first of `parallelism`'s `span`s.
    pub critical_path: Vec<PathPart>,
}

/// Totals over the tasks of one function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct FunctionShape {
    pub name: String,
    pub tasks: u64,
    pub instructions: u64,
    pub lines_read: u64,
    pub lines_written: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Parallelism {
    /// A task waits for all those that are this many, or more, before it.
    pub window: Option<usize>,
    /// How long everything would take.
    pub span: u64,
    pub parallelism: f64,
}

/// The tasks on the critical path that have one function, and wait for the same reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PathPart {
    pub function: String,
    pub waits_for: Dependence,
    pub tasks: u64,
    /// From their starts to the points that the next on the path waits for.
    pub instructions: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Dependence {
    Nothing,
    Spawn {
        parent: String,
    },
    /// The load is at `location`. The last such load on the path gives the rest.
    Data {
        writer: String,
        location: Option<SourceLocation>,
        variable: Option<String>,
        address: Option<u64>,
    },
    /// One of the two is the main thread, or serialises.
    Serial {
        after: String,
    },
}

#[derive(Debug)]
pub struct Inspected {
    pub ending: Ending,
    pub inspection: Inspection,
    pub drawing: Drawing,
}

/// Runs `workload` to its end, as [`record`](crate::record) would, and draws its first `drawn_tasks`.
pub fn inspect<W: Workload>(
    config: &Config,
    workload: &mut W,
    drawn_tasks: usize,
    on_progress: &dyn Fn(u64),
) -> Result<Inspected, TraceError> {
    let mut analysis = Analysis::new(drawn_tasks)?;
    let (ending, tables) = follow(config, workload, &mut analysis, on_progress)?;
    let (inspection, drawing) = analysis.finish(tables.functions, workload)?;
    Ok(Inspected { ending, inspection, drawing })
}

/// `None` is the main thread.
fn name_of(function: Option<u32>, names: &[String]) -> &str {
    function.map_or(MAIN_THREAD, |function| &names[function as usize])
}
