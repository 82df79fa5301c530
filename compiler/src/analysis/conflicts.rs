//! Guesses whether a loop's iterations would keep aborting one another. A wrong guess costs only
//! speed, so this looks for the usual causes and proves nothing.

use super::address::{Linear, accesses, root};
use super::cfg::{Cfg, Loop};
use super::summary::Summaries;
use crate::llvm::{Opcode::*, Value};

/// A value that is stored this few iterations before it is loaded ties the iterations together.
const NEAREST_INDEPENDENT: i64 = 64;

pub fn are_likely(of: &Loop, cfg: &Cfg, private: &[Value], summaries: &Summaries) -> bool {
    let is_shared = |address: Value| !private.contains(&root(address));
    let is_fixed = |address: Value| is_shared(address) && !of.defines(address);
    let writes_fixed_place = |at: Value| {
        let is_certain = cfg.dominates(at.parent(), of.latch());
        if at.is(LLVMStore) {
            return is_fixed(at.operand(1)) && (is_certain || is_increment(at));
        }
        // A container, say.
        let is_object = |it: Value| it.is(LLVMAlloca) && it.allocated_type().is_structure();
        is_certain && summaries.writes_shared_state(at)
            || of.children.is_empty()
                && accesses(at)
                    .into_iter()
                    .any(|(it, stores)| stores && is_fixed(it) && is_object(root(it)))
    };
    let sweeps_again = |inner: &Loop| {
        stored(inner).filter(|&address| is_shared(address)).any(|address| {
            let stride = |of| Some(Linear::of(address, of)?.stride(of)?.unsigned_abs());
            stride(inner)
                .zip(stride(of))
                .is_some_and(|(along, across)| across == 0 || across == along)
        })
    };
    of.instructions().any(writes_fixed_place)
        || of
            .children
            .iter()
            .any(|&child| cfg.loops[child].is_simplified() && sweeps_again(&cfg.loops[child]))
        || has_recurrence(of)
}

fn stored(of: &Loop) -> impl Iterator<Item = Value> {
    of.instructions().filter(|at| at.is(LLVMStore)).map(|store| store.operand(1))
}

fn is_increment(store: Value) -> bool {
    let is_old = |value: Value| value.is(LLVMLoad) && value.operand(0) == store.operand(1);
    store.operand(0).is(LLVMAdd) && is_old(store.operand(0).operand(0))
}

/// Whether an iteration loads what one just before it stored, as in `a[i] += a[i - 1]`.
fn has_recurrence(of: &Loop) -> bool {
    let stores = stored(of).filter_map(|address| Linear::of(address, of));
    let stores: hashbrown::HashMap<_, _> = stores.map(|it| (it.terms, it.constant)).collect();
    let loads = of.instructions().filter(|at| at.is(LLVMLoad));
    loads.filter_map(|load| Linear::of(load.operand(0), of)).any(|load| {
        let ahead = stores.get(&load.terms).map(|stored| stored.wrapping_sub(load.constant));
        ahead.zip(load.stride(of)).is_some_and(|(ahead, stride)| {
            ahead.checked_rem(stride) == Some(0)
                && (1..NEAREST_INDEPENDENT).contains(&(ahead / stride))
        })
    })
}
