//! Where a local variable is alive, and so whether it can belong to one iteration or one task.

use hashbrown::HashSet;
use indexmap::IndexSet;

use super::address::constant_offset;
use super::cfg::Loop;
use super::effects::{is_lifetime_marker, is_ordered};
use crate::llvm::{Block, Opcode::*, Value};

#[derive(Debug)]
pub struct Lifetime {
    /// The marker at which it comes to life.
    pub start: Value,
    /// The blocks that it is alive on entry to.
    pub entered: IndexSet<Block>,
    /// The blocks that it is alive at the end of.
    pub left: IndexSet<Block>,
    /// Whatever uses its address, or an address computed from it, apart from markers.
    pub users: IndexSet<Value>,
    ends: HashSet<Value>,
}

impl Lifetime {
    /// `None` unless the variable comes to life at exactly one place.
    pub fn of(variable: Value) -> Option<Self> {
        let (mut users, mut starts, mut ends) = (IndexSet::new(), Vec::new(), HashSet::new());
        let mut pending = vec![variable];
        while let Some(pointer) = pending.pop() {
            for user in pointer.users() {
                if is_lifetime_marker(user) && pointer != variable {
                    return None;
                } else if user.calls_intrinsic("lifetime.start") {
                    starts.push(user);
                } else if is_lifetime_marker(user) {
                    ends.insert(user);
                } else if users.insert(user) && !is_ordered(user) && !user.is(LLVMICmp) {
                    pending.push(user);
                }
            }
        }
        let [start] = starts[..] else { return None };
        let mut lifetime =
            Self { start, entered: IndexSet::new(), left: IndexSet::new(), users, ends };
        let mut pending = vec![start];
        while let Some(from) = pending.pop() {
            let block = from.parent();
            if lifetime.alive_from(from).last() == Some(block.terminator()) {
                lifetime.left.insert(block);
                let fresh =
                    block.successors().into_iter().filter(|&to| lifetime.entered.insert(to));
                pending.extend(fresh.map(Block::start));
            }
        }
        Some(lifetime)
    }

    /// The instructions of one block, from `first` until the variable dies.
    fn alive_from(&self, first: Value) -> impl Iterator<Item = Value> {
        let rest = first.parent().instructions().into_iter().skip_while(move |&at| at != first);
        rest.take_while(|at| !self.ends.contains(at))
    }

    /// Whether each iteration of a loop, with its `dead_ends`, can have a copy of its own.
    pub fn is_private_to(&self, of: &Loop, dead_ends: &IndexSet<Block>) -> bool {
        let is_inside = |block: Block| of.contains(block) || dead_ends.contains(&block);
        let is_untouched = |&block: &Block| {
            self.alive_from(block.start()).all(|at| !is_ordered(at) || is_lifetime_marker(at))
        };
        // Addresses computed before the loop are computed again from the copy.
        let stays = |&user: &Value| is_inside(user.parent()) || user.is(LLVMGetElementPtr);
        let is_carried = |&user: &Value| user.is_phi() && user.parent() == of.header;
        of.defines(self.start)
            && !self.entered.contains(&of.header)
            && self.entered.iter().all(|block| is_inside(*block) || is_untouched(block))
            && self.users.iter().all(|user| stays(user) && !is_carried(user))
    }

    /// Whether it lives and dies within one task, given the blocks that end by spawning.
    pub fn fits_one_task(&self, spawns: impl Fn(Block) -> bool) -> bool {
        let home = self.start.parent();
        let is_alive_in = |block: Block| block == home || self.entered.contains(&block);
        // Each task computes constant offsets afresh.
        let stays = |&user: &Value| {
            let is_from_before = user.is_phi() && user.parent() == home;
            is_alive_in(user.parent()) && !is_from_before || constant_offset(user).is_some()
        };
        let is_sealed =
            |block: &Block| block.predecessors().iter().all(|it| self.left.contains(it));
        !self.left.iter().any(|&block| spawns(block))
            && self.entered.iter().all(is_sealed)
            && self.users.iter().all(stays)
    }
}
