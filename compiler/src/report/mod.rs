//! The optimisation report: what became of each loop and call, and why.

mod change;
mod graph;
mod obstacle;

use std::fmt::{self, Display};

use hashbrown::HashSet;
use indexmap::IndexSet;
use serde::Serialize;

pub use change::Change;
pub use obstacle::Obstacle;

use crate::Error;
use crate::analysis::cfg::Loop;
use crate::error::write_file;
use crate::llvm::{Function, Place, Value};
use crate::options::{Options, is_json};

const SERIAL: &str = "serial";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub struct Remark {
    #[serde(flatten)]
    pub place: Place,
    /// `loop`, `call`, `statement`, `variable` or `allocation`.
    pub kind: &'static str,
    pub callee: Option<String>,
    pub variable: Option<String>,
    pub form: &'static str,
    pub iterations_per_task: Option<u64>,
    /// A long loop on few cores may have up to this many.
    pub most_iterations_per_task: Option<u64>,
    /// It runs serially if it has fewer iterations.
    pub serial_below: Option<u64>,
    /// What its tasks are placed by.
    pub hint: Option<&'static str>,
    pub reductions: usize,
    pub cells: usize,
    pub private_variables: usize,
    pub obstacle: Option<Obstacle>,
    pub reason: Option<&'static str>,
    pub advice: Option<&'static str>,
    /// What a profile changed.
    pub profile: Vec<Change>,
}

#[derive(Debug, Default)]
pub struct Report {
    /// What keeps the whole program serial.
    pub obstacle: Option<Obstacle>,
    /// Why a profile was of no use.
    pub ignored_profile: Option<String>,
    remarks: IndexSet<Remark>,
    explained: HashSet<(Place, &'static str)>,
    graph: graph::Graph,
}

/// A function's name as its author wrote it, with whatever the passes have added.
fn display_name(name: &str) -> String {
    let (original, suffix) = name.split_at(name.find('.').unwrap_or(name.len()));
    let symbol = original.starts_with("_Z").then(|| cpp_demangle::Symbol::new(original).ok());
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let plain = symbol.flatten().and_then(|symbol| symbol.demangle_with_options(&options).ok());
    plain.map_or(name.to_owned(), |plain| plain + suffix)
}

impl Remark {
    pub fn on_loop(of: &Loop) -> Self {
        Self { place: of.place(), kind: "loop", ..Self::default() }
    }

    pub fn on_call(call: Value, callee: Function) -> Self {
        let (place, callee) =
            (call.place().unwrap_or_default(), Some(display_name(&callee.name())));
        Self { place, kind: "call", callee, ..Self::default() }
    }

    pub fn on_task(marker: Value) -> Self {
        Self { place: marker.place().unwrap_or_default(), kind: "statement", ..Self::default() }
    }

    /// `place` is that of its first use.
    pub fn on_variable(variable: Value, place: Option<Place>) -> Self {
        let (place, variable) = (place.unwrap_or_default(), Some(display_name(&variable.name())));
        Self { place, kind: "variable", variable, ..Self::default() }
    }

    pub fn on_allocation(call: Value) -> Self {
        Self { place: call.place().unwrap_or_default(), kind: "allocation", ..Self::default() }
    }

    pub fn changed_by(mut self, change: Change) -> Self {
        self.profile.push(change);
        self
    }

    pub fn with_form(self, form: &'static str) -> Self {
        Self { form, ..self }
    }

    pub fn with_obstacle(self, obstacle: Obstacle) -> Self {
        let (reason, advice) = (Some(obstacle.reason()), obstacle.advice());
        let profile =
            Vec::from_iter((obstacle == Obstacle::Profiled).then_some(Change::Serialized));
        Self { form: SERIAL, obstacle: Some(obstacle), reason, advice, profile, ..self }
    }
}

impl Display for Remark {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Place { file, line, column } = &self.place;
        write!(out, "{file}:{line}:{column}: {}", self.kind)?;
        self.callee.iter().try_for_each(|callee| write!(out, " of {callee}"))?;
        self.variable.iter().try_for_each(|variable| write!(out, " {variable}"))?;
        write!(out, ": {}", self.form)?;
        let counts = [
            (self.iterations_per_task.unwrap_or(0) as usize, "iteration", " a task"),
            (self.reductions, "reduction", ""),
            (self.cells, "cell", ""),
            (self.private_variables, "private variable", ""),
        ];
        for (count, noun, rest) in counts.into_iter().filter(|count| count.0 > 0) {
            write!(out, ", {count} {noun}{}{rest}", if count == 1 { "" } else { "s" })?;
        }
        self.most_iterations_per_task
            .iter()
            .try_for_each(|n| write!(out, ", up to {n} in a long loop"))?;
        self.hint.iter().try_for_each(|hint| write!(out, ", hinted by {hint}"))?;
        self.serial_below.iter().try_for_each(|n| write!(out, ", serial below {n} iterations"))?;
        self.reason.iter().try_for_each(|reason| write!(out, ": {reason}"))?;
        self.advice.iter().try_for_each(|advice| write!(out, "; {advice}"))?;
        self.profile.iter().try_for_each(|change| write!(out, " [profile: {}]", change.words()))
    }
}

impl Report {
    /// Code that the compiler made up has no place, and gets no remark.
    pub fn add(&mut self, remark: Remark) {
        if remark.place.line > 0 {
            self.explained.insert((remark.place.clone(), remark.kind));
            self.remarks.insert(remark);
        }
    }

    pub fn add_if_new(&mut self, remark: Remark) {
        if !self.explained.contains(&(remark.place.clone(), remark.kind)) {
            self.add(remark);
        }
    }

    fn text(&self) -> String {
        let whole = self.obstacle.map(|it| format!("nothing is parallelised: {}\n", it.reason()));
        whole.into_iter().chain(self.remarks.iter().map(|remark| format!("{remark}\n"))).collect()
    }

    fn json(&self) -> String {
        let remarks: Vec<&Remark> = self.remarks.iter().collect();
        let (obstacle, ignored) = (self.obstacle, &self.ignored_profile);
        let all = serde_json::json!({"obstacle": obstacle, "ignored_profile": ignored, "remarks": remarks});
        format!("{all:#}\n")
    }

    /// Writes whatever the flags ask for.
    pub fn write(mut self, options: &Options) -> Result<(), Error> {
        self.ignored_profile.iter().for_each(|why| eprintln!("t4cc: warning: {why}"));
        self.remarks.sort_by(|left, right| left.place.cmp(&right.place));
        for destination in &options.reports {
            match destination {
                None => eprint!("{}", self.text()),
                Some(path) if is_json(path) => write_file(path, self.json())?,
                Some(path) => write_file(path, self.text())?,
            }
        }
        options.dot.iter().try_for_each(|path| write_file(path, self.graph.dot()))
    }
}
