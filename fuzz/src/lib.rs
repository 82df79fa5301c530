//! A fuzz target for each thing that swarmsim and t4cc read. `scripts/fuzz` guides them by coverage;
//! `cargo test` gives them the files of `seeds/`, whole and damaged. An input that finds a fault
//! becomes a seed.

mod calls;
mod programs;
mod run;
mod settings;
#[cfg(test)]
mod tests;
mod traces;

/// Returns `None` if the input was refused, and panics if the simulator is at fault.
pub type Target = fn(&[u8]) -> Option<()>;

pub fn target(name: &str) -> Option<Target> {
    Some(match name {
        "calls" => calls::calls,
        "config" => settings::config,
        "elf" => programs::elf,
        "graph" => traces::graph,
        "instructions" => programs::instructions,
        "profile" => settings::profile,
        "trace" => traces::trace,
        _ => return None,
    })
}
