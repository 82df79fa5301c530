//! Finds the parts of an iteration that are better as tasks of their own, each hinted by the line
//! that it contends for, as if they were marked `T4_TASK`.

use hashbrown::HashMap;
use indexmap::IndexMap;

use super::address::{base_and_offset, is_computable, root};
use super::cfg::{Cfg, Loop};
use super::effects::{is_lifetime_marker, may_write};
use crate::llvm::{Opcode::*, Value};

/// A longer iteration has enough else to do, and a longer stretch is no small task.
const LONGEST_ITERATION: u64 = 100;
const LONGEST_STRETCH: usize = 100;

/// The part of an iteration from `first` up to, but not including, `next`.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub first: Value,
    pub next: Value,
}

/// Whether the iteration computes `value` from one that `is_source`.
fn comes_from(value: Value, is_source: &impl Fn(Value) -> bool, of: &Loop, depth: u32) -> bool {
    let is_from = |operand| comes_from(operand, is_source, of, depth - 1);
    of.defines(value)
        && (is_source(value)
            || depth > 0 && !value.is_phi() && value.operands().into_iter().any(is_from))
}

fn address_of(access: Value) -> Value {
    access.operand(access.is(LLVMStore).into())
}

fn is_access(instruction: Value) -> bool {
    instruction.is(LLVMLoad) || instruction.is(LLVMStore)
}

/// Whether an iteration looks up the address that it accesses, as in `counts[keys[i]]++`.
pub fn is_scattered(access: Value, of: &Loop, depth: u32) -> bool {
    comes_from(address_of(access), &|it| it.is(LLVMLoad) && of.defines(it.operand(0)), of, depth)
}

/// The scattered accesses of a short iteration, together. A chunk of such iterations would touch
/// many lines at random, and nearly always conflict.
pub fn find_scatter(of: &Loop, cfg: &Cfg, private: &[Value], cost: u64) -> Option<Stretch> {
    if !of.children.is_empty() || cost > LONGEST_ITERATION {
        return None;
    }
    let is_wanted = |&at: &Value| {
        is_access(at) && is_scattered(at, of, 4) && !private.contains(&root(address_of(at)))
    };
    let stores: Vec<Value> =
        of.instructions().filter(|at| at.is(LLVMStore) && is_wanted(at)).collect();
    let (block, last) = (stores.first()?.parent(), stores.last()?.parent());

    // The parent keeps the loads that lead to the address, since it needs that for the hint.
    let is_known_by = |&at: &Value| !comes_from(stores[0].operand(1), &|it| it == at, of, 4);
    let is_certain = |at: &Value| cfg.dominates(at.parent(), of.latch());
    let accesses = || of.instructions().filter(is_wanted).filter(is_known_by);
    let (first, end) = match accesses().find(is_certain) {
        Some(first) if cfg.dominates(first.parent(), block) => (first, of.latch()),
        _ if block == last => (accesses().find(|at| at.parent() == block)?, block),
        _ => return None,
    };
    let is_work = |&at: &Value| may_write(at) && !is_lifetime_marker(at);
    let next = end.instructions().into_iter().rfind(is_work).map_or(end.start(), Value::next);
    Some(Stretch { first, next })
}

/// An iteration's instructions, in an order in which every stretch is contiguous.
struct Body<'a> {
    of: &'a Loop,
    cfg: &'a Cfg,
    instructions: Vec<Value>,
    positions: HashMap<Value, usize>,
}

impl Body<'_> {
    /// Whether every pass through the instructions from `first` goes on to the one at `next`, and
    /// there is no other way to any of them.
    fn is_sealed(&self, first: usize, next: usize) -> bool {
        let is_inside =
            |at: Value| self.positions.get(&at).is_some_and(|it| (first..=next).contains(it));
        let (start, end) = (self.instructions[first].parent(), self.instructions[next].parent());
        let blocks = self.instructions[first..=next].iter().map(|at| at.parent());
        !self.instructions[next].is_phi()
            && blocks.collect::<indexmap::IndexSet<_>>().into_iter().all(|block| {
                self.cfg.loop_of(block) == self.cfg.loop_of(self.of.header)
                    && self.cfg.dominates(start, block)
                    && (block == end
                        || block
                            .successors()
                            .into_iter()
                            .all(|to| to != start && is_inside(to.start())))
            })
    }

    /// Whether the rest of the iteration would have to wait for a value from these instructions.
    fn has_output(&self, first: usize, next: usize) -> bool {
        let is_outside =
            |at: Value| self.positions.get(&at).is_none_or(|it| !(first..next).contains(it));
        let is_needed = |&at: &Value| {
            at.users().into_iter().any(is_outside) && !is_computable(at, &is_outside, 4)
        };
        self.instructions[first..next].iter().any(is_needed)
    }

    /// The end of the shortest stretch from `first` to past `last` that can run by itself.
    fn end_of(&self, first: usize, last: usize) -> Option<usize> {
        let limit = self.instructions.len().min(first + LONGEST_STRETCH);
        (last + 1..limit).find(|&next| self.is_sealed(first, next) && !self.has_output(first, next))
    }
}

/// A stretch for the accesses to each element that has a store which `is_contended`. A task that
/// covered neighbouring elements would span lines, and pass aborts on from each line to the next.
/// Also returns the instructions in the stretches.
pub fn isolate(
    of: &Loop,
    cfg: &Cfg,
    is_contended: impl Fn(Value) -> bool,
) -> (Vec<Stretch>, Vec<Value>) {
    let instructions: Vec<Value> = of.instructions().collect();
    let positions = instructions.iter().copied().zip(0..).collect();
    let body = Body { of, cfg, instructions, positions };
    let mut groups = IndexMap::<_, Vec<usize>>::new();
    for (position, &at) in body.instructions.iter().enumerate().filter(|it| is_access(*it.1)) {
        groups.entry(base_and_offset(address_of(at)).0).or_default().push(position);
    }
    let (mut stretches, mut inside, mut free) = (Vec::new(), Vec::new(), 0);
    for mut group in groups.into_values() {
        group.retain(|&position| position >= free);
        let is_culprit = |&&it: &&usize| {
            body.instructions[it].is(LLVMStore) && is_contended(body.instructions[it])
        };
        let Some(&last) = group.iter().rfind(is_culprit) else { continue };
        let Some(next) = body.end_of(group[0], last) else { continue };
        stretches
            .push(Stretch { first: body.instructions[group[0]], next: body.instructions[next] });
        inside.extend(&body.instructions[group[0]..next]);
        free = next;
    }
    (stretches, inside)
}
