//! Places in a program's source, as text.

use std::path::Path;

use swarmsim_machine::workload::SourceLocation;

use super::printable;

/// `FILE:LINE`, which an editor can open from this folder, or else the function.
pub fn place(location: &SourceLocation) -> String {
    let Some(file) = &location.file else { return printable(&location.function) };
    let here = std::env::current_dir().unwrap_or_default();
    let file = Path::new(file).strip_prefix(here).unwrap_or(Path::new(file));
    let file = file.to_string_lossy().replace(char::is_control, "?");
    location.line.map_or(file.clone(), |line| format!("{file}:{line}"))
}

/// The place with its function, and the task too if that has another name.
pub fn place_in_task(location: Option<&SourceLocation>, task: &str) -> String {
    let Some(location) = location else { return format!("in {}", printable(task)) };
    // Debugging information may name a function without its parameters.
    let function = match location.file {
        Some(_) if task.split('(').next() != location.function.split('(').next() => {
            format!("{}, in ", printable(&location.function))
        }
        _ => String::new(),
    };
    format!("at {} in {function}{}", place(location), printable(task))
}
