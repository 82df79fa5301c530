//! Compiles real programs, and runs them on the simulated machine with verification on.

mod api;
mod driver;
mod harness;
mod reader;
mod speculation;
mod workloads;
