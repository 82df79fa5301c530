//! What t4cc's programs gain, whether they are right, and how long they take to compile.

pub mod compile_time;
pub mod csmith;
mod generator;
pub mod libraries;
mod oracle;
pub mod sequential;
pub mod speedups;
pub mod techniques;
