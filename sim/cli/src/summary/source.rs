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
    let file = super::without_controls(&file.to_string_lossy());
    location.line.map_or(file.clone(), |line| format!("{file}:{line}"))
}

/// The place with its function, and the task too if that has another name.
pub fn place_in_task(location: Option<&SourceLocation>, task: &str) -> String {
    let Some(location) = location else { return format!("in {}", printable(task)) };
    // A function may come with an offset, or without its parameters.
    let stem = |name: &str| name.split(['(', '+']).next().map(str::to_owned);
    let function = printable(&location.function);
    // A name such as `<tasks>` stands for code that the compiler made up.
    let mut text = match location.file.as_ref().filter(|file| !file.ends_with('>')) {
        Some(_) => format!("at {} in {function}", place(location)),
        None => format!("in {function}"),
    };
    if stem(task) != stem(&location.function) && printable(task) != function {
        text += &format!(", run by {}", printable(task));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_is_given_twice() {
        let text = |function: &str, file: Option<&str>, task| {
            let (function, file) = (function.to_owned(), file.map(str::to_owned));
            place_in_task(Some(&SourceLocation { function, file, line: Some(3) }), task)
        };
        assert_eq!(text("release+0x4", None, "release"), "in release+0x4");
        assert_eq!(text("f", Some("/src/<tasks>"), "f.worker"), "in f, run by f.worker");
        assert_eq!(text("f(int)", Some("absent.c"), "f"), "at absent.c:3 in f(int)");
    }
}
