//! Finds a list that a loop does nothing with but append to, as in `found[count++] = item`.

use hashbrown::HashMap;
use indexmap::IndexSet;

use super::address::{constant_offset, offset};
use super::cfg::Loop;
use super::effects::{is_ordered, is_pure};
use super::objects::{avoids, is_out_of_reach};
use crate::llvm::{Block, Opcode::*, Value};

#[derive(Debug)]
pub struct List {
    /// The header phi that says where the next item goes: a count or a pointer.
    pub cursor: Value,
    /// It and all its later values in the loop.
    pub cursors: IndexSet<Value>,
    pub stores: Vec<Value>,
    /// The only exit, and its phis that take the last cursor.
    pub exit: Block,
    pub results: Vec<Value>,
    pub item_bytes: u64,
}

/// The address at which a step of the cursor puts its item.
fn item_address(step: Value, store: Value, of: &Loop) -> Option<Value> {
    let (cursor, address) = (step.operand(0), store.operand(1));
    let bytes = store.parent().function().module().size_of(store.operand(0).ty()) as i64;
    if cursor.ty().is_pointer() {
        return (address == cursor && constant_offset(step) == Some(bytes)).then_some(address);
    }
    let [(index, size)] = offset(address)?.terms[..] else { return None };
    // If the count wrapped round, the items would not be in one piece.
    let is_exact = match index.opcode() {
        _ if index == cursor => cursor.ty().integer_bits() == Some(64),
        Some(LLVMSExt) => index.operand(0) == cursor && step.never_wraps(true),
        Some(LLVMZExt) => index.operand(0) == cursor && step.never_wraps(false),
        _ => false,
    };
    let is_next = step.is(LLVMAdd) && step.operand(1).as_integer() == Some(1);
    (is_exact && is_next && size == bytes && !of.defines(address.operand(0))).then_some(address)
}

impl List {
    pub fn of(cursor: Value, of: &Loop) -> Option<Self> {
        let [exit] = <[_; 1]>::try_from(Vec::from_iter(of.exits())).ok()?;
        let (mut cursors, mut next, mut steps) = (IndexSet::from([cursor]), 0, Vec::new());
        while let Some(&value) = cursors.get_index(next) {
            next += 1;
            for user in value.users().into_iter().filter(|&user| of.defines(user)) {
                let is_step = user.is(LLVMAdd) || constant_offset(user).is_some();
                if (is_step || user.is_phi()) && cursors.insert(user) {
                    steps.extend(is_step.then_some(user));
                }
            }
        }
        let store_for = |&step: &Value| {
            let mut stores = step.parent().instructions().into_iter().filter(|it| it.is(LLVMStore));
            stores.find(|&store| item_address(step, store, of).is_some())
        };
        let stores: Vec<Value> = steps.iter().map(store_for).collect::<Option<_>>()?;
        let item = stores.first()?.operand(0).ty();
        let item_bytes = u64::from(item.register_bits().filter(|it| matches!(it, 32 | 64))? / 8);
        let results = exit.phis().into_iter();
        let results =
            results.filter(|it| it.operands().iter().any(|it| cursors.contains(it))).collect();
        let list = Self { cursor, cursors, stores, exit, results, item_bytes };
        (list.has_like_stores()
            && list.has_no_other_uses()
            && list.advances_in_order(&steps, of)
            && list.is_left_alone(of))
        .then_some(list)
    }

    fn has_like_stores(&self) -> bool {
        let shape = |store: Value| {
            let indexing = offset(store.operand(1)).filter(|_| !self.cursor.ty().is_pointer());
            let start = indexing.map(|it| {
                (
                    store.operand(1).operand(0),
                    it.bytes,
                    it.terms[0].0.opcode().filter(|_| !self.cursors.contains(&it.terms[0].0)),
                )
            });
            (store.operand(0).ty().register_bits(), start)
        };
        self.stores.iter().all(|&store| {
            store.is_plain_access()
                && store.alignment() >= 4
                && shape(store) == shape(self.stores[0])
        })
    }

    fn has_no_other_uses(&self) -> bool {
        self.cursors.iter().all(|&cursor| {
            let is_its_own =
                |user: &Value| self.cursors.contains(user) || self.results.contains(user);
            let mut others = cursor.users().into_iter().filter(|user| !is_its_own(user));
            others.all(|user| self.only_leads_to_stores(cursor, user))
        })
    }

    fn only_leads_to_stores(&self, value: Value, user: Value) -> bool {
        match user.opcode() {
            Some(LLVMStore) => self.stores.contains(&user) && user.operand(0) != value,
            Some(LLVMSExt | LLVMZExt | LLVMGetElementPtr) => {
                user.users().into_iter().all(|next| self.only_leads_to_stores(user, next))
            }
            _ => false,
        }
    }

    /// Whether each step starts from the latest cursor, so that no item is overwritten or dropped.
    fn advances_in_order(&self, steps: &[Value], of: &Loop) -> bool {
        let (mut entering, mut leaving) = (HashMap::new(), HashMap::<Block, Value>::new());
        for &block in &of.blocks {
            let phis = block.phis().into_iter().filter(|phi| self.cursors.contains(phi));
            let mut latest = match phis.collect::<Vec<_>>()[..] {
                [] => block.predecessors().iter().find_map(|from| leaving.get(from).copied()),
                [phi] => Some(phi),
                _ => None,
            };
            entering.insert(block, latest);
            // The steps and their stores are in the same order.
            let positions = self.stores.iter().enumerate().map(|(at, &store)| (store, at));
            let positions: HashMap<Value, usize> = positions.collect();
            for &position in block.instructions().iter().filter_map(|at| positions.get(at)) {
                let step = steps[position];
                latest = latest.filter(|&it| it == step.operand(0)).and(Some(step));
            }
            let Some(latest) = latest else { return false };
            leaving.insert(block, latest);
        }
        let agrees = |block: Block, value: Value| {
            let given = |from| match value.is_phi() && value.parent() == block {
                true => value.incoming_from(from),
                false => value,
            };
            let mut sources = block.predecessors().into_iter().filter(|&from| of.contains(from));
            sources.all(|from| leaving[&from] == given(from))
        };
        self.stores.iter().collect::<IndexSet<_>>().len() == steps.len()
            && entering.into_iter().all(|(block, it)| it.is_some_and(|it| agrees(block, it)))
            && self.results.iter().all(|&result| agrees(self.exit, result))
    }

    /// Whether nothing could tell if the items were stored only once the loop had ended.
    fn is_left_alone(&self, of: &Loop) -> bool {
        let misses = |at: Value, store: Value| match at.opcode() {
            Some(LLVMLoad | LLVMStore) => at.is_plain_access() && avoids(at, store, of),
            Some(LLVMCall) => is_out_of_reach(store.operand(1), at, of),
            Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem | LLVMFRem) => true,
            _ => false,
        };
        let returns_twice = |at: Value| at.is_call() && at.call_has("returns_twice");
        let mut others = of.instructions().filter(|at| !self.stores.contains(at));
        others.all(|at| {
            is_pure(at) || !is_ordered(at) || self.stores.iter().all(|&it| misses(at, it))
        }) && !of.header.function().instructions().any(returns_twice)
    }
}
