//! A cycle-level model of a Swarm-style speculative multicore.

pub mod workload;
