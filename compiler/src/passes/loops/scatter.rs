//! Stores to addresses that an iteration looks up, as in `counts[keys[i]]++`.
//!
//! A chunk of such iterations would touch many lines at random, and nearly always conflict. So each
//! iteration spawns that part of itself as a task, hinted by the line, as if it were a `T4_TASK`.

use crate::analysis::address::root;
use crate::analysis::cfg::{Cfg, Loop};
use crate::analysis::effects::{TASK_BEGIN, TASK_END, is_lifetime_marker, may_write};
use crate::analysis::plan::Plan;
use crate::edit::Copy;
use crate::llvm::{Builder, Opcode::*, Value};
use crate::passes::annotations;

/// A longer iteration has enough else to do.
const LONGEST_ITERATION: u64 = 100;

/// No `T4_TASK` has this number.
const TASK_NUMBER: u64 = 0;

/// The part of an iteration from `first` up to, but not including, `next`.
#[derive(Clone, Copy, Debug)]
pub struct Scatter {
    first: Value,
    next: Value,
}

/// Whether the iteration computes `value` from one that `is_source`.
fn comes_from(value: Value, is_source: &impl Fn(Value) -> bool, of: &Loop, depth: u32) -> bool {
    let is_from = |operand| comes_from(operand, is_source, of, depth - 1);
    of.defines(value)
        && (is_source(value)
            || depth > 0 && !value.is_phi() && value.operands().into_iter().any(is_from))
}

impl Scatter {
    pub fn find(of: &Loop, plan: &Plan, cfg: &Cfg, iteration_cost: u64) -> Option<Self> {
        if plan.is_nested || !of.children.is_empty() || iteration_cost > LONGEST_ITERATION {
            return None;
        }
        let is_scattered = |access: Value| {
            let address = access.operand(access.is(LLVMStore).into());
            comes_from(address, &|it| it.is(LLVMLoad) && of.defines(it.operand(0)), of, 4)
                && !plan.private.contains(&root(address))
        };
        let stores = of.instructions().filter(|&at| at.is(LLVMStore) && is_scattered(at));
        let stores: Vec<Value> = stores.collect();
        let (block, last) = (stores.first()?.parent(), stores.last()?.parent());

        // The parent keeps the loads that lead to the address, since it needs that for the hint.
        let is_access = |at: &Value| (at.is(LLVMLoad) || at.is(LLVMStore)) && is_scattered(*at);
        let is_known_by = |&at: &Value| !comes_from(stores[0].operand(1), &|it| it == at, of, 4);
        let is_certain = |at: &Value| cfg.dominates(at.parent(), of.latch());
        let accesses = || of.instructions().filter(is_access).filter(is_known_by);
        let (first, end) = match accesses().find(is_certain) {
            Some(first) if cfg.dominates(first.parent(), block) => (first, of.latch()),
            _ if block == last => (accesses().find(|at| at.parent() == block)?, block),
            _ => return None,
        };
        let is_work = |&at: &Value| may_write(at) && !is_lifetime_marker(at);
        let next = end.instructions().into_iter().rfind(is_work).map_or(end.start(), Value::next);
        Some(Self { first, next })
    }

    /// Marks it in a copy of the iteration.
    pub fn mark(self, copy: &Copy) {
        for (at, marker) in [(self.first, TASK_BEGIN), (self.next, TASK_END)] {
            annotations::write_marker(&Builder::before(copy.values[&at]), marker, TASK_NUMBER);
        }
    }
}
