//! Places in a program's source, as text.

use std::path::Path;

use swarmsim_machine::workload::SourceLocation;

use super::printable;

/// `FILE:LINE`, which an editor can open from this folder, or else the function.
pub fn place(location: &SourceLocation) -> String {
    let Some(file) = &location.file else { return printable(&location.function) };
    let here = std::env::current_dir().unwrap_or_default();
    let file = Path::new(file).canonicalize().unwrap_or(file.into());
    let file = file.strip_prefix(here).unwrap_or(&file);
    let file = file.to_string_lossy().replace(char::is_control, "?");
    location.line.map_or(file.clone(), |line| format!("{file}:{line}"))
}

/// The place with its function, and the task too if that has another name.
pub fn place_in_task(location: Option<&SourceLocation>, task: &str) -> String {
    let Some(location) = location else { return format!("in {}", printable(task)) };
    // A function may come with an offset, or without its parameters.
    let stem = |name: &str| name.split(['(', '+']).next().map(str::to_owned);
    let mut names = vec![place(location)];
    names.extend(location.file.as_ref().map(|_| printable(&location.function)));
    names.extend((stem(task) != stem(&location.function)).then(|| printable(task)));
    format!("at {}", names.join(" in "))
}
