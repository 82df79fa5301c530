//! Tests of the whole machine.

mod sabotage;

pub use sabotage::Sabotage;
