//! Compiles real programs, and runs them on the simulated machine with verification on.

mod api;
mod build_systems;
mod constructs;
mod driver;
mod explaining;
mod harness;
mod hot_loops;
mod oracle;
mod profiles;
mod random_programs;
mod reader;
mod sequential;
mod speculation;
mod workloads;
