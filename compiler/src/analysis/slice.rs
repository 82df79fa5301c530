//! The control slice: the instructions that get a loop from one iteration to the next.

use indexmap::IndexSet;

use super::address::{is_computable, root};
use super::cfg::Loop;
use super::effects::{is_plain_load, is_pure, may_clobber};
use crate::llvm::Value;

/// Instructions that can be evaluated apart from the rest of the iteration.
#[derive(Clone, Debug, Default)]
pub struct Slice {
    /// Loads to make before the rest of the iteration. The others follow it.
    pub early: IndexSet<Value>,
    /// Whether one of those would read something else if it followed too.
    pub must_start_early: bool,
}

/// Larger slices leave too little to run in parallel.
const LONGEST: usize = 48;

/// Whether a load would read the same at the start of the iteration, and is sure to be reached. That
/// is better than the end, where a write to any other field in its line would abort the whole chain.
fn can_go_first(load: Value, body: &[Value], phis: &[Value], of: &Loop) -> bool {
    let is_known = |value: Value| {
        !of.defines(value)
            || phis.contains(&value)
            || is_plain_load(value) && can_go_first(value, body, phis, of)
    };
    let is_harmless = |&at: &Value| {
        let leaves = at == at.parent().terminator()
            && at.parent().successors().into_iter().any(|to| !of.contains(to));
        let may_stop = at.is_call() && !(at.call_has("willreturn") && at.call_has("nounwind"));
        !leaves && !may_stop && !may_clobber(at, load)
    };
    body.iter().take_while(|&&at| at != load).all(is_harmless)
        && is_computable(load.operand(0), &is_known, 3)
}

impl Slice {
    /// The slice that computes `roots`, which the latch needs, from the header's `phis`. It
    /// may not read the iteration's `private` variables, which die with it.
    pub fn of(roots: &[Value], phis: &[Value], private: &[Value], of: &Loop) -> Option<Self> {
        let body: Vec<Value> = of.instructions().collect();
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
                let is_clobbered = later.any(|&write| may_clobber(write, value));
                slice.must_start_early |= is_clobbered;
                if can_go_first(value, &body, phis, of) {
                    slice.early.insert(value);
                } else if is_clobbered {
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
