//! Guesses whether a loop's iterations would keep aborting one another. A wrong guess costs only
//! speed, so this looks for the usual causes and proves nothing.

use hashbrown::HashMap;
use swarmsim_abi::LINE_BYTES;

use super::address::{Linear, accesses, base_and_offset, constant_offset, offset, root};
use super::cfg::{Cfg, Loop};
use super::induction::Induction;
use super::likelihood::{Likelihood, USUAL};
use super::summary::Summaries;
use crate::llvm::{Function, Opcode::*, Value};

/// Iterations that use one place run at the same time unless they are this many apart, and there
/// is this much work between them.
const NEAREST_INDEPENDENT: u64 = 64;
const LEAST_WORK_BETWEEN: u64 = 4096;

/// Stores all over a table no larger than this keep meeting in its few lines.
const SMALL_TABLE_BYTES: u64 = 64 * LINE_BYTES;

/// Chains of loads are followed no further than this.
const DEPTH: usize = 8;

/// What an address is reached from by constant offsets and loads, as `s` is for `s->stream->count`.
/// The search stops at a value that `is_known`.
pub fn anchor(address: Value, is_known: impl Fn(Value) -> bool) -> Value {
    let back = |&it: &Value| {
        let leads_back = !is_known(it) && (it.is(LLVMLoad) || constant_offset(it).is_some());
        leads_back.then(|| it.operand(0))
    };
    std::iter::successors(Some(address), back).take(DEPTH).last().unwrap_or(address)
}

/// Whether a store changes what was there by some step, as a counter's or a cursor's does.
pub fn is_update(store: Value) -> bool {
    let (new, address) = (store.operand(0), store.operand(1));
    let is_old = |value: &Value| value.is(LLVMLoad) && value.operand(0) == address;
    matches!(new.opcode(), Some(LLVMAdd | LLVMSub | LLVMGetElementPtr))
        && new.operands().iter().any(is_old)
}

#[derive(Debug)]
pub struct Suspect<'a> {
    pub of: &'a Loop,
    pub cfg: &'a Cfg,
    pub likelihood: &'a Likelihood,
    pub summaries: &'a Summaries,
    /// Variables that are declared in the iteration, and so are likely to be privatised.
    pub private: &'a [Value],
    pub iteration_cost: u64,
    pub iterations: Option<u64>,
}

fn stored(of: &Loop) -> impl Iterator<Item = Value> {
    of.instructions().filter(|at| at.is(LLVMStore)).map(|store| store.operand(1))
}

/// The parameter from which a function's loop stores onwards, and its stride in bytes.
pub fn find_sweep(function: Function, cfg: &Cfg) -> Option<(usize, u64)> {
    let parameters = function.parameters();
    let sweep = |of: &Loop, address: Value| {
        let sum = Linear::of(address, of)?;
        let &[(base, 1), (index, _)] = &sum.terms[..] else { return None };
        Induction::of(index, of)?.phi.incoming_from(of.preheader()).as_integer()?;
        Some((parameters.iter().position(|&it| it == base)?, sum.stride(of)?.unsigned_abs()))
    };
    let mut outermost = cfg.loops.iter().filter(|of| of.parent.is_none() && of.is_simplified());
    outermost.find_map(|of| stored(of).find_map(|address| sweep(of, address)))
}

/// Whether stretches that are stored in steps of `along` overlap, if they start `across` apart.
fn overlap(along: Option<u64>, across: u64) -> bool {
    across == 0
        || along.is_some_and(|along| across == along || across < along && along < LINE_BYTES)
}

impl Suspect<'_> {
    /// Whether an instruction alone is likely to make the iterations conflict.
    pub fn is_culprit(&self, at: Value) -> bool {
        self.writes_fixed_place(at) || self.fills_small_table(at) || self.slide_of(at).is_some()
    }

    /// The `isolated` instructions will be in tasks of their own.
    pub fn is_likely_to_conflict(&self, isolated: &[Value]) -> bool {
        let is_culprit = |at| self.is_culprit(at) && !isolated.contains(&at);
        let mut children = self.of.children.iter().map(|&child| &self.cfg.loops[child]);
        self.of.instructions().any(is_culprit)
            || children.any(|inner| inner.is_simplified() && self.sweeps_again(inner))
            || self.has_near_dependence()
    }

    fn is_shared(&self, address: Value) -> bool {
        !self.private.contains(&root(address))
    }

    fn is_fixed(&self, address: Value) -> bool {
        let anchor = anchor(address, |it| !self.of.defines(it));
        self.is_shared(anchor) && !self.of.defines(anchor)
    }

    /// Whether a call keeps writing a place that is the same in every iteration.
    pub fn has_state(&self, call: Value) -> bool {
        let mut rewritten = self.summaries.rewritten_arguments(call);
        self.summaries.writes_shared_state(call) || rewritten.any(|it| self.is_fixed(it))
    }

    fn writes_fixed_place(&self, at: Value) -> bool {
        let chance = self.likelihood.at(at.parent());
        if at.is(LLVMStore) {
            return self.is_fixed(at.operand(1)) && (chance >= USUAL || is_update(at));
        }
        // A container, say.
        let is_object = |it: Value| it.is(LLVMAlloca) && it.allocated_type().is_structure();
        let changes_object = |(it, stores)| stores && self.is_fixed(it) && is_object(root(it));
        chance >= USUAL && self.has_state(at)
            || self.of.children.is_empty() && accesses(at).into_iter().any(changes_object)
    }

    /// As in `counts[text[i]]++`.
    fn fills_small_table(&self, at: Value) -> bool {
        if !at.is(LLVMStore) || self.likelihood.at(at.parent()) < USUAL / 4.0 {
            return false;
        }
        let address = base_and_offset(at.operand(1)).0;
        let Some(offset) = offset(address) else { return false };
        let Some(&(index, size)) = offset.terms.last() else { return false };
        let is_byte = index.is(LLVMZExt) && index.operand(0).ty().integer_bits() == Some(8);
        let bytes = if is_byte { Some(size.unsigned_abs() << 8) } else { offset.array_bytes };
        bytes.is_some_and(|bytes| bytes <= SMALL_TABLE_BYTES)
            && offset.terms.iter().all(|term| term.0 == index || !self.of.defines(term.0))
            && self.is_fixed(address.operand(0))
            && Linear::of(index, self.of).is_none()
    }

    /// Whether an inner loop stores over much the same stretch in each iteration.
    fn sweeps_again(&self, inner: &Loop) -> bool {
        // What starts as a null pointer is given storage in the iteration.
        let is_new = |sum: Linear| sum.terms.iter().any(|term| term.0 == term.0.ty().zero());
        let is_old =
            |&it: &Value| self.is_shared(it) && !Linear::of(it, self.of).is_some_and(is_new);
        stored(inner).filter(is_old).any(|address| {
            let stride = |of| Some(Linear::of(address, of)?.stride(of)?.unsigned_abs());
            stride(self.of).is_some_and(|across| overlap(stride(inner), across))
        })
    }

    /// The same, for a loop in a callee. Returns how far its start moves in each iteration.
    pub fn slide_of(&self, call: Value) -> Option<u64> {
        let (position, along) = self.summaries.of_callee(call)?.sweep?;
        let start = call.operand(position);
        let across = Linear::of(start, self.of)?.stride(self.of)?.unsigned_abs();
        (self.is_shared(start) && overlap(Some(along), across)).then_some(across)
    }

    /// Whether an iteration loads what one near it stores, as in `a[i] += a[i - 1]`. It makes no
    /// difference which comes first, since the later task is aborted either way.
    fn has_near_dependence(&self) -> bool {
        let of = self.of;
        let mut stores = HashMap::<_, Vec<i64>>::new();
        for sum in stored(of).filter_map(|address| Linear::of(address, of)) {
            stores.entry(sum.sorted_terms()).or_default().push(sum.constant);
        }
        let reach = NEAREST_INDEPENDENT.max(LEAST_WORK_BETWEEN / self.iteration_cost);
        let reach = reach.min(self.iterations.unwrap_or(u64::MAX));
        let loads = of.instructions().filter(|at| at.is(LLVMLoad));
        loads.filter_map(|load| Linear::of(load.operand(0), of)).any(|load| {
            let stride = load.stride(of).unwrap_or(0).unsigned_abs();
            let is_near = |stored: &i64| {
                let apart = stored.abs_diff(load.constant);
                apart.checked_rem(stride) == Some(0) && (1..reach).contains(&(apart / stride))
            };
            stores.get(&load.sorted_terms()).is_some_and(|stored| stored.iter().any(is_near))
        })
    }
}
