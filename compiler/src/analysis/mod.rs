//! Facts about a program. Nothing here changes it.

pub mod address;
pub mod carried;
pub mod cfg;
pub mod conflicts;
pub mod effects;
pub mod induction;
pub mod isolation;
pub mod judge;
pub mod lifetime;
pub mod likelihood;
pub mod list;
pub mod objects;
pub mod plan;
pub mod slice;
pub mod summary;
pub mod timing;
