//! ELF notes by which a program says, before it runs, which part of it is to be timed.

/// The owner named in every note.
pub const OWNER: &str = "swarm";

/// The program calls `swarm_roi_begin` or `swarm_roi_end`.
pub const HAS_REGION_MARKERS: u32 = 1;

/// The program calls `swarm_run` or `swarm::run` itself.
pub const RUNS_TASKS: u32 = 2;
