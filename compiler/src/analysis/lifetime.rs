//! Where a local variable is alive, and so whether it can belong to one iteration or one task.

use indexmap::IndexSet;

use super::address::constant_offset;
use super::cfg::Loop;
use super::effects::{is_lifetime_marker, is_ordered};
use crate::llvm::{Block, Opcode::*, Value};

/// One life of a variable. It has several if the code that declares it has been duplicated.
#[derive(Debug)]
pub struct Lifetime {
    /// The marker at which it begins.
    pub start: Value,
    /// Every marker at which one of the variable's lives ends.
    pub ends: IndexSet<Value>,
    /// Whatever uses the variable's address, or an address computed from it, apart from markers.
    pub users: IndexSet<Value>,
    /// The blocks that it is alive on entry to.
    entered: IndexSet<Block>,
    /// The blocks that it is alive at the end of.
    left: IndexSet<Block>,
    /// Those of `entered` that it is dead on some way into.
    doubtful: IndexSet<Block>,
}

impl Lifetime {
    /// Nothing if the variable's markers cannot be followed.
    fn all(variable: Value) -> Vec<Self> {
        let (mut users, mut starts, mut ends) = (IndexSet::new(), Vec::new(), IndexSet::new());
        let mut pending = vec![variable];
        while let Some(pointer) = pending.pop() {
            for user in pointer.users() {
                if is_lifetime_marker(user) && pointer != variable {
                    return Vec::new();
                } else if user.calls_intrinsic("lifetime.start") {
                    starts.push(user);
                } else if is_lifetime_marker(user) {
                    ends.insert(user);
                } else if users.insert(user) && !is_ordered(user) && !user.is(LLVMICmp) {
                    pending.push(user);
                }
            }
        }
        starts.into_iter().map(|start| Self::follow(start, ends.clone(), users.clone())).collect()
    }

    pub fn only(variable: Value) -> Option<Self> {
        <[_; 1]>::try_from(Self::all(variable)).ok().map(|[life]| life)
    }

    fn follow(start: Value, ends: IndexSet<Value>, users: IndexSet<Value>) -> Self {
        let (entered, left, doubtful) = Default::default();
        let mut life = Self { start, ends, users, entered, left, doubtful };
        let mut pending = vec![start];
        while let Some(from) = pending.pop() {
            let block = from.parent();
            if life.alive_from(from).last() == Some(block.terminator()) {
                life.left.insert(block);
                let fresh = block.successors().into_iter().filter(|&to| life.entered.insert(to));
                pending.extend(fresh.map(Block::start));
            }
        }
        let is_open = |block: &Block| block.predecessors().iter().any(|it| !life.left.contains(it));
        let mut pending: Vec<Block> = life.entered.iter().copied().filter(is_open).collect();
        while let Some(block) = pending.pop() {
            if life.doubtful.insert(block) && life.left.contains(&block) {
                pending.extend(block.successors());
            }
        }
        life
    }

    /// The instructions of one block, from `first` until the variable dies.
    fn alive_from(&self, first: Value) -> impl Iterator<Item = Value> {
        let last = first.parent().terminator();
        let rest = std::iter::successors(Some(first), move |&at| (at != last).then(|| at.next()));
        rest.take_while(|at| !self.ends.contains(at))
    }

    /// Whether the variable is alive just before `instruction`.
    pub fn covers(&self, instruction: Value) -> bool {
        let is_marker = |at: &Value| *at == self.start || self.ends.contains(at);
        match std::iter::successors(instruction.previous(), |at| at.previous()).find(is_marker) {
            Some(marker) => marker == self.start,
            None => self.entered.contains(&instruction.parent()),
        }
    }

    /// Whether it is alive just before `instruction` however that is reached.
    pub fn surely_covers(&self, instruction: Value) -> bool {
        self.covers(instruction) && !self.doubtful.contains(&instruction.parent())
    }

    /// Whether anything could use it in `block`, which it is alive on entry to.
    fn is_exposed_in(&self, block: Block) -> bool {
        self.alive_from(block.start()).any(|at| is_ordered(at) && !is_lifetime_marker(at))
    }

    /// Whether it belongs to one iteration, but may be used after that has left the loop.
    pub fn escapes(&self, of: &Loop) -> bool {
        let returns = |block: Block| !block.terminator().is(LLVMUnreachable);
        let is_exposed = |&it: &Block| !of.contains(it) && returns(it) && self.is_exposed_in(it);
        !self.entered.contains(&of.header) && self.entered.iter().any(is_exposed)
    }

    /// Whether each iteration of a loop, with its `dead_ends`, can have a `variable` of its own.
    pub fn is_private_to(variable: Value, of: &Loop, dead_ends: &IndexSet<Block>) -> bool {
        let lives = Self::all(variable);
        let (inner, outer): (Vec<_>, Vec<_>) =
            lives.iter().partition(|life| of.defines(life.start));
        let is_inside = |block: Block| of.contains(block) || dead_ends.contains(&block);
        let is_contained = |life: &&Self| {
            !life.entered.contains(&of.header)
                && life.entered.iter().all(|&block| is_inside(block) || !life.is_exposed_in(block))
        };
        let is_apart = |life: &&Self| !life.entered.iter().any(|&block| of.contains(block));
        // Addresses computed before the loop are computed again from the copy.
        let is_harmless = |&user: &Value| match is_inside(user.parent()) {
            true => !user.is_phi() || user.parent() != of.header,
            false => {
                user.is(LLVMGetElementPtr)
                    || outer.iter().any(|life| life.covers(user)) && is_ordered(user)
            }
        };
        inner.iter().all(is_contained)
            && outer.iter().all(is_apart)
            && inner.first().is_some_and(|life| life.users.iter().all(is_harmless))
    }

    /// Whether it lives and dies within one task, given the blocks that end by spawning.
    pub fn fits_one_task(&self, spawns: impl Fn(Block) -> bool) -> bool {
        // Each task computes constant offsets afresh.
        let stays = |&user: &Value| constant_offset(user).is_some() || self.surely_covers(user);
        !self.left.iter().any(|&block| spawns(block))
            && self.doubtful.iter().all(|&block| !self.is_exposed_in(block))
            && self.users.iter().all(stays)
    }
}
