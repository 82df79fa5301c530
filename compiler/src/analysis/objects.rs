//! Proves that two pointers are into different objects, from where each was allocated.

use hashbrown::HashSet;
use indexmap::IndexSet;

use super::cfg::Loop;
use super::effects::{GATHER, appends, may_clobber, may_write};
use crate::llvm::{Opcode::*, Value};

/// No more values than this are followed.
const MOST_VALUES: usize = 256;

/// The pointer that `address` is derived from whichever way control has gone.
fn strip(mut address: Value) -> Value {
    while address.is(LLVMGetElementPtr) || address.is_phi() && address.operands().len() == 1 {
        address = address.operand(0);
    }
    address
}

/// The values, none derived from another, whose objects `address` may point into.
fn origins(address: Value) -> Option<Vec<Value>> {
    let (mut seen, mut next, mut found) = (IndexSet::from([strip(address)]), 0, Vec::new());
    while let Some(&value) = seen.get_index(next) {
        next += 1;
        match value.opcode() {
            _ if next > MOST_VALUES => return None,
            Some(LLVMPHI) => seen.extend(value.operands().into_iter().map(strip)),
            Some(LLVMSelect) => seen.extend([1, 2].map(|index| strip(value.operand(index)))),
            _ if value == value.ty().zero() => {}
            _ => found.push(value),
        }
    }
    Some(found)
}

/// Whether its object has come to be in this call of the function.
fn is_new(origin: Value) -> bool {
    origin.is(LLVMAlloca) || origin.is_call() && origin.result_has("noalias")
}

/// Whether its object is reached, in this call, only by pointers that are plainly derived from it.
fn is_hidden(origin: Value) -> bool {
    if !is_new(origin) && !origin.is_parameter_with("noalias") {
        return false;
    }
    let (mut derived, mut next, mut numbers) = (IndexSet::from([origin]), 0, HashSet::new());
    while let Some(&pointer) = derived.get_index(next) {
        next += 1;
        for user in pointer.users() {
            match user.opcode() {
                Some(LLVMGetElementPtr | LLVMPHI | LLVMSelect) => _ = derived.insert(user),
                Some(LLVMPtrToInt) => _ = numbers.insert(user),
                Some(LLVMLoad | LLVMICmp) => {}
                Some(LLVMStore) if user.operand(0) != pointer => {}
                _ if forgets(user, pointer) => {}
                _ => return false,
            }
        }
    }
    // A distance between two such pointers leads nowhere.
    let is_distance =
        |it: Value| it.is(LLVMSub) && it.operands().iter().all(|it| numbers.contains(it));
    numbers.iter().flat_map(|number| number.users()).all(is_distance)
}

/// Whether `call` keeps no copy of `pointer`.
fn forgets(call: Value, pointer: Value) -> bool {
    let Some(callee) = call.callee() else { return false };
    let is_known =
        !callee.is_defined() && (callee.name().starts_with("_Zd") || callee.name() == GATHER);
    let mut arguments = call.arguments().into_iter().enumerate();
    is_known
        || arguments.all(|(index, it)| it != pointer || callee.parameter_has(index, "nocapture"))
}

fn have_different_origins(left: Value, right: Value) -> bool {
    let is_known = |it: Value| is_new(it) || it.is_variable();
    let differ = |left: Value, right: Value| {
        let one_way = |new: Value, old: Value| is_new(new) && old.is_parameter() || is_hidden(new);
        left != right
            && (is_known(left) && is_known(right) || one_way(left, right) || one_way(right, left))
    };
    origins(left).zip(origins(right)).is_some_and(|(lefts, rights)| {
        lefts.iter().all(|&left| rights.iter().all(|&right| differ(left, right)))
    })
}

/// Whether two values differ in their objects at any one moment, as two buffers do that are swapped.
/// It is so for two phis of a block if it is so on every edge, `assumed` that it was before.
fn differ_at_once(left: Value, right: Value, assumed: &mut HashSet<[Value; 2]>) -> bool {
    let [left, right] = [left, right].map(strip);
    if have_different_origins(left, right) {
        return true;
    }
    let are_paired =
        left != right && left.is_phi() && right.is_phi() && left.parent() == right.parent();
    let on_edge =
        |assumed: &mut _, (value, from)| differ_at_once(value, right.incoming_from(from), assumed);
    are_paired
        && assumed.len() < MOST_VALUES
        && (!assumed.insert([left, right])
            || left.incoming().into_iter().all(|it| on_edge(assumed, it)))
}

/// Whether two addresses are in different objects, in whichever iterations of a loop they are used.
pub fn are_apart(left: Value, right: Value, of: &Loop) -> bool {
    match [left, right].map(strip).iter().any(|&it| of.defines(it)) {
        true => have_different_origins(left, right),
        false => differ_at_once(left, right, &mut HashSet::new()),
    }
}

/// Whether a load or store is sure not to touch what `store`, in the same loop, writes.
pub fn avoids(access: Value, store: Value, of: &Loop) -> bool {
    let address = access.operand(access.is(LLVMStore).into());
    !may_clobber(store, access) || are_apart(address, store.operand(1), of)
}

/// Whether a call in a loop is sure not to touch the object that `address` is in.
pub fn is_out_of_reach(address: Value, call: Value, of: &Loop) -> bool {
    let mut pointers = call.arguments().into_iter().filter(|it| it.ty().is_pointer());
    let is_only_reached_so = call.calls_intrinsic("mem")
        || call.calls_intrinsic("lifetime.")
        || origins(address).is_some_and(|all| all.into_iter().all(is_hidden));
    call.callee().is_some_and(|callee| callee.attribute("memory") == Some(0))
        || is_only_reached_so && pointers.all(|pointer| are_apart(pointer, address, of))
}

/// The loads of a loop that nothing in it can change.
pub fn undisturbed_loads(of: &Loop) -> Vec<Value> {
    let writes: Vec<Value> =
        of.instructions().filter(|&at| may_write(at) && !appends(at)).collect();
    let is_undisturbed =
        |&load: &Value| writes.iter().all(|&write| write.is(LLVMStore) && avoids(load, write, of));
    of.instructions().filter(|at| at.is(LLVMLoad)).filter(is_undisturbed).collect()
}
