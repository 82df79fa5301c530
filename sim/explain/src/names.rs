//! The words for things that the machine knows by number.

use hashbrown::HashMap;
use serde::Serialize;
use swarmsim_machine::workload::{CallSite, SourceLocation, Workload};

const MAIN_THREAD: &str = "(main thread)";

/// The key that JSON files use for a value, as words.
pub fn label(key: impl Serialize) -> String {
    serde_json::to_string(&key).unwrap_or_default().trim_matches('"').replace('_', " ")
}

/// Asks the workload for each name once.
#[derive(Debug)]
pub struct Names<'a, W> {
    workload: &'a W,
    tasks: HashMap<u64, String>,
    locations: HashMap<u64, Option<SourceLocation>>,
}

impl<'a, W: Workload> Names<'a, W> {
    pub fn new(workload: &'a W) -> Self {
        Self { workload, tasks: HashMap::new(), locations: HashMap::new() }
    }

    /// `None` is the main thread.
    pub fn task(&mut self, function: Option<u64>) -> String {
        let Some(function) = function else { return MAIN_THREAD.to_owned() };
        self.tasks.entry(function).or_insert_with(|| self.workload.function_name(function)).clone()
    }

    pub fn caller(&self, site: CallSite) -> Option<SourceLocation> {
        self.workload.caller_location(site)
    }

    pub fn location(&mut self, instruction: Option<u64>) -> Option<SourceLocation> {
        let instruction = instruction?;
        let find = || self.workload.source_location(instruction);
        self.locations.entry(instruction).or_insert_with(find).clone()
    }
}
