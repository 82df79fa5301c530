//! The control slice: the instructions that get a loop from one iteration to the next.

use indexmap::IndexSet;

use super::address::root;
use super::cfg::Loop;
use super::effects::{is_ordered, is_plain_load, is_pure, may_clobber};
use crate::llvm::Value;

/// Instructions that can be evaluated apart from the rest of the iteration.
#[derive(Clone, Debug, Default)]
pub struct Slice {
    /// Loads to make before the rest of the iteration. The others follow it.
    pub early: IndexSet<Value>,
}

/// Larger slices leave too little to run in parallel.
const LONGEST: usize = 48;

impl Slice {
    /// The slice that computes `roots`, which the latch needs, from the header's `phis`. It
    /// may not read the iteration's `private` variables, which die with it.
    pub fn of(roots: &[Value], phis: &[Value], private: &[Value], of: &Loop) -> Option<Self> {
        let body: Vec<Value> = of.instructions().collect();
        let quiet_start = of.header.instructions().into_iter();
        let quiet_start: Vec<Value> =
            quiet_start.take_while(|&at| is_plain_load(at) || !is_ordered(at)).collect();

        let mut slice = Self::default();
        let mut needed: IndexSet<Value> = roots.iter().copied().collect();
        let mut next = 0;
        while let Some(&value) = needed.get_index(next) {
            next += 1;
            if private.contains(&root(value)) {
                return None;
            } else if !of.defines(value) || phis.contains(&value) {
                continue;
            }
            if is_plain_load(value) {
                let mut later = body.iter().skip_while(|&&at| at != value);
                if quiet_start.contains(&value) {
                    slice.early.insert(value);
                } else if later.any(|&write| may_clobber(write, value)) {
                    return None;
                }
            } else if !is_pure(value) {
                return None;
            }
            needed.extend(value.operands());
            if needed.len() > LONGEST {
                return None;
            }
        }
        Some(slice)
    }
}
