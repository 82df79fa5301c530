//! Keeps a carried value that seldom changes in memory. An iteration reads it only where it needs
//! it and writes it only when it changes, so the others run in parallel.

use hashbrown::HashMap;
use indexmap::{IndexMap, IndexSet};

use crate::analysis::cfg::Cfg;
use crate::analysis::effects::{TASK_END, calls};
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

/// The end of a block; but if a `T4_TASK` ends there, what it changes must be stored inside it.
fn end_of(block: Block) -> Value {
    let is_last = |&at: &Value| calls(at, TASK_END) && block.successors().len() == 1;
    let ends = std::iter::successors(Some(block.terminator()), |at| at.previous().filter(is_last));
    ends.last().expect("it starts with the terminator")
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

    // A phi that only passes the value out of a loop would have every iteration read it.
    for &block in &cfg.order {
        for phi in block.phis().into_iter().filter(|&phi| !is_member(phi)) {
            if held[&block].is_some_and(|member| {
                member.parent() != block && phi.operands().iter().all(|&it| it == member)
            }) {
                phi.replace_with(Builder::before(block.start()).load(phi.ty(), cell));
                phi.erase();
            }
        }
    }

    let mut writes = IndexMap::new();
    for (&block, &member) in &members {
        for user in member.users().into_iter().filter(|&user| !is_member(user)) {
            let mut loads = HashMap::new();
            for index in 0..user.operands().len() {
                if user.operand(index) == member {
                    let at = if user.is_phi() { end_of(user.incoming()[index].1) } else { user };
                    user.set_operand(index, *loads.entry(at).or_insert_with(|| read(member, at)));
                }
            }
        }
        for (value, from) in member.incoming().into_iter().filter(|_| member != first) {
            if held.get(&from).is_some_and(|&held| held != Some(value)) {
                // A phi may be replaced before the store is written, but a use of it follows suit.
                let at = end_of(from);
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

    // Splitting all of a block's critical edges keeps it from being an exit that others share.
    let targets: IndexSet<Block> = writes.keys().map(|edge| edge.1).collect();
    let edges = targets
        .into_iter()
        .flat_map(|to| to.predecessors().into_iter().map(move |from| (from, to)));
    let critical: IndexSet<_> = edges.filter(|edge| edge.0.successors().len() > 1).collect();
    let middles: HashMap<_, _> =
        critical.into_iter().map(|it| (it, edit::split_edge(it.0, it.1))).collect();
    let place = |(edge, (value, may_repeat)): ((Block, Block), _)| match middles.get(&edge) {
        Some(&middle) => (middle.terminator(), edit::pass_into(middle, value), may_repeat),
        None => (end_of(edge.0), value, may_repeat),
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
