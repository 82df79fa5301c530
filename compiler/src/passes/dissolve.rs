//! Dissolves a local object into its fields when a loop writes to it or its arrays, by inlining the last few calls
//! that are given its address: typically a constructor and a destructor.
//!
//! In memory, a counter would share its line with fields that every task reads. Apart, it can be a
//! cell and they can be invariants. Serial builds gain from this too, and get it.

use indexmap::IndexSet;

use crate::analysis::address::{base_and_offset, constant_offset};
use crate::analysis::cfg::Cfg;
use crate::llvm::{Builder, Function, Module, Opcode::*, Value};

const PASSES: &str = "always-inline,function(sroa<modify-cfg>,early-cse<memssa>,\
    instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm),loop(indvars),\
    instcombine<no-verify-fixpoint>,adce),globaldce";

/// Each round can follow the object one call deeper.
const ROUNDS: usize = 3;

/// An object stays whole if dissolving it would inline more instructions than this.
const MOST_INLINED: usize = 1000;

pub fn objects(module: Module) {
    for _ in 0..ROUNDS {
        let calls: Vec<Value> =
            module.definitions().into_iter().flat_map(calls_to_inline).collect();
        if calls.is_empty() {
            return;
        }
        calls.into_iter().for_each(|call| call.add_to_call("alwaysinline", 0));
        module.run_passes(PASSES);
    }
}

fn calls_to_inline(function: Function) -> Vec<Value> {
    let is_object = |at: &Value| at.is(LLVMAlloca) && at.allocated_type().is_structure();
    let cfg = std::cell::LazyCell::new(|| Cfg::new(function));
    let objects = function.entry().instructions().into_iter().filter(is_object);
    objects.filter_map(|object| calls_keeping_whole(object, &cfg)).flatten().collect()
}

/// Whether a loop stores to elements of what `field` points to. Once that field is a plain value,
/// the array is known to be apart from others.
fn is_array_stored_in_loop(field: Value, cfg: &Cfg) -> bool {
    if !field.is_local() || !field.ty().is_pointer() {
        return false;
    }
    let copies = field.users().into_iter().filter(|it| it.is_phi()).chain([field]);
    let elements = copies.flat_map(Value::users).filter(|it| it.is(LLVMGetElementPtr));
    let is_in_loop = |it: Value| cfg.reaches(it.parent()) && cfg.loop_of(it.parent()).is_some();
    elements.flat_map(Value::users).any(|user| user.is(LLVMStore) && is_in_loop(user))
}

/// `None` if inlining them would not dissolve the object, or not be worth it.
fn calls_keeping_whole(object: Value, cfg: &Cfg) -> Option<Vec<Value>> {
    let (mut pointers, mut calls) = (vec![object], Vec::new());
    let mut merges = IndexSet::new();
    let (mut is_contended, mut inlined) = (false, 0);
    while let Some(pointer) = pointers.pop() {
        for user in pointer.users().into_iter().filter(|user| cfg.reaches(user.parent())) {
            if constant_offset(user).is_some() {
                pointers.push(user);
            } else if user.is_phi() {
                pointers.extend(merges.insert(user).then_some(user));
            } else if user.is(LLVMStore) && user.operand(0) != pointer {
                is_contended |= cfg.loop_of(user.parent()).is_some()
                    || is_array_stored_in_loop(user.operand(0), cfg);
            } else if user.is(LLVMLoad) {
                is_contended |= is_array_stored_in_loop(user, cfg);
            } else if user.intrinsic().is_none() {
                let callee = user.callee().filter(|it| it.is_defined() && !it.has("noinline"))?;
                inlined += callee.instructions().take(MOST_INLINED + 1).count();
                calls.push(user);
            }
        }
    }
    if !is_contended || inlined > MOST_INLINED || calls.is_empty() {
        return None;
    }
    // LLVM leaves phis that choose between equal addresses, and cannot see through them.
    for merge in merges {
        let place = base_and_offset(merge.operand(0));
        if place.0 != object || merge.operands().into_iter().any(|it| base_and_offset(it) != place)
        {
            return None;
        }
        merge.replace_with(Builder::before(object.next()).offset(object, place.1 as u64));
    }
    Some(calls)
}
