//! Keeps a carried value that seldom changes in memory. An iteration reads it only where it needs
//! it and writes it only when it changes, so the others run in parallel.

use hashbrown::HashMap;
use indexmap::{IndexMap, IndexSet};

use crate::analysis::cfg::Cfg;
use crate::edit;
use crate::llvm::{Block, Builder, Opcode, Predicate, Value};

fn closure(from: Value, neighbours: impl Fn(Value) -> Vec<Value>) -> IndexSet<Value> {
    let (mut found, mut next) = (IndexSet::from([from]), 0);
    while let Some(&phi) = found.get_index(next) {
        next += 1;
        found.extend(neighbours(phi).into_iter().filter(|value| value.is_phi()));
    }
    found
}

/// Which of the `members` the cell holds in each block; `None` where paths disagree.
fn contents(members: &IndexMap<Block, Value>, cfg: &Cfg) -> HashMap<Block, Option<Value>> {
    let mut held = HashMap::<_, _>::from([(cfg.order[0], None)]);
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &cfg.order[1..] {
            let sources = block.predecessors().into_iter().filter_map(|it| held.get(&it).copied());
            let agreed = sources.reduce(|left, right| left.filter(|_| left == right)).flatten();
            let now = members.get(&block).copied().or(agreed);
            changed |= held.insert(block, now) != Some(now);
        }
    }
    held
}

/// Replaces the phis that lead from `first`, the value that an iteration is given, to `last`, the
/// one that it hands on, with loads and stores of `cell`.
pub fn demote(first: Value, last: Value, cell: Value) {
    let cfg = Cfg::new(first.parent().function());
    let downstream = closure(first, Value::users);
    let mut members = IndexMap::from([(first.parent(), first), (last.parent(), last)]);
    for phi in closure(last, Value::operands).into_iter().filter(|phi| downstream.contains(phi)) {
        members.entry(phi.parent()).or_insert(phi);
    }
    let held = contents(&members, &cfg);
    let is_member = |value: Value| value.is_phi() && members.get(&value.parent()) == Some(&value);
    let read = |value: Value, before: Value| match is_member(value) {
        false => value,
        true if held.get(&before.parent()) == Some(&Some(value)) => {
            Builder::before(before).load(value.ty(), cell)
        }
        true => Builder::before(value.parent().start()).load(value.ty(), cell),
    };

    let mut writes = IndexMap::new();
    for (&block, &member) in &members {
        for user in member.users().into_iter().filter(|&user| !is_member(user)) {
            let mut loads = HashMap::new();
            for index in 0..user.operands().len() {
                if user.operand(index) == member {
                    let at =
                        if user.is_phi() { user.incoming()[index].1.terminator() } else { user };
                    user.set_operand(index, *loads.entry(at).or_insert_with(|| read(member, at)));
                }
            }
        }
        for (value, from) in member.incoming().into_iter().filter(|_| member != first) {
            if held.get(&from).is_some_and(|&held| held != Some(value)) {
                // A phi may be replaced before the store is written, but a use of it follows suit.
                let at = from.terminator();
                writes.entry((from, block)).or_insert_with(|| {
                    let value = read(value, at);
                    (
                        Builder::before(at).freeze(value),
                        value.is(Opcode::LLVMSelect) || value.is_call(),
                    )
                });
            }
        }
    }
    members.into_values().for_each(Value::erase);

    let place = |((from, to), (value, may_repeat)): ((Block, Block), (Value, bool))| {
        if from.successors().len() == 1 {
            return (from.terminator(), value, may_repeat);
        }
        let middle = edit::split_edge(from, to);
        (middle.terminator(), edit::pass_into(middle, value), may_repeat)
    };
    for (before, value, may_repeat) in writes.into_iter().map(place).collect::<Vec<_>>() {
        edit::insert_before(before, |builder| {
            let differs = || {
                let old = builder.freeze(builder.load(value.ty(), cell));
                builder.compare(Predicate::LLVMIntNE, builder.bits(old), builder.bits(value))
            };
            let is_needed = if may_repeat { differs() } else { builder.module.truth(true) };
            builder.only_if(is_needed, || _ = builder.store(value, cell));
        });
    }
}
