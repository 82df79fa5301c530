//! The order, dominators and natural loops of a function's reachable blocks.

use hashbrown::{HashMap, HashSet};
use indexmap::IndexSet;

use crate::llvm::{Block, Function, Place, Value};

#[derive(Debug)]
pub struct Cfg {
    /// Reverse postorder: every edge but a loop's back edge goes forwards.
    pub order: Vec<Block>,
    /// Inner loops come before the loops around them.
    pub loops: Vec<Loop>,
    /// The blocks that close cycles with several entries.
    pub irreducible: Vec<Block>,
    positions: HashMap<Block, usize>,
    dominators: Vec<usize>,
    /// Each block's span in a preorder walk of the dominator tree.
    spans: Vec<std::ops::Range<usize>>,
    innermost: Vec<Option<usize>>,
}

#[derive(Debug)]
pub struct Loop {
    pub header: Block,
    /// In reverse postorder, inner loops included.
    pub blocks: IndexSet<Block>,
    pub latches: Vec<Block>,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
}

fn reverse_postorder(entry: Block) -> Vec<Block> {
    let (mut order, mut seen) = (Vec::new(), HashSet::<_>::from([entry]));
    let mut stack = vec![(entry, entry.successors())];
    while let Some((block, successors)) = stack.last_mut() {
        match successors.pop() {
            Some(next) if seen.insert(next) => stack.push((next, next.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

fn meet(dominators: &[usize], mut left: usize, mut right: usize) -> usize {
    while left != right {
        if left > right { left = dominators[left] } else { right = dominators[right] }
    }
    left
}

/// The iterative algorithm of Cooper, Harvey and Kennedy.
fn find_dominators(predecessors: &[Vec<usize>]) -> Vec<usize> {
    let mut dominators = vec![usize::MAX; predecessors.len()];
    dominators[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (block, from) in predecessors.iter().enumerate().skip(1) {
            let known = from.iter().copied().filter(|&from| dominators[from] != usize::MAX);
            let found = known.reduce(|left, right| meet(&dominators, left, right));
            let found = found.expect("one predecessor comes earlier");
            changed |= std::mem::replace(&mut dominators[block], found) != found;
        }
    }
    dominators
}

fn find_spans(dominators: &[usize]) -> Vec<std::ops::Range<usize>> {
    let mut sizes = vec![1; dominators.len()];
    for block in (1..dominators.len()).rev() {
        sizes[dominators[block]] += sizes[block];
    }
    // Each span grows to its size as the block's children take their places.
    let mut spans = vec![0..1; dominators.len()];
    for block in 1..dominators.len() {
        let start = spans[dominators[block]].end;
        spans[dominators[block]].end += sizes[block];
        spans[block] = start..start + 1;
    }
    spans
}

impl Cfg {
    pub fn new(function: Function) -> Self {
        let order = reverse_postorder(function.entry());
        let positions: HashMap<_, _> = order.iter().copied().zip(0..).collect();
        let mut predecessors = vec![Vec::new(); order.len()];
        for (position, block) in order.iter().enumerate() {
            block.successors().iter().for_each(|to| predecessors[positions[to]].push(position));
        }
        let dominators = find_dominators(&predecessors);
        let mut cfg = Self {
            loops: Vec::new(),
            irreducible: Vec::new(),
            spans: find_spans(&dominators),
            innermost: vec![None; order.len()],
            order,
            positions,
            dominators,
        };
        (0..cfg.order.len()).rev().for_each(|header| cfg.find_loop(header, &predecessors));
        cfg
    }

    fn find_loop(&mut self, header: usize, predecessors: &[Vec<usize>]) {
        let retreating = predecessors[header].iter().filter(|&&from| from >= header);
        let (latches, others): (Vec<usize>, Vec<usize>) =
            retreating.partition(|&&from| self.dominates(self.order[header], self.order[from]));
        self.irreducible.extend(others.iter().map(|&from| self.order[from]));
        if latches.is_empty() {
            return;
        }
        let (mut members, mut pending) = (IndexSet::from([header]), latches.clone());
        while let Some(block) = pending.pop() {
            if members.insert(block) {
                pending.extend(&predecessors[block]);
            }
        }
        members.sort_unstable();

        let (index, mut children) = (self.loops.len(), Vec::new());
        for &member in &members {
            let inner = *self.innermost[member].get_or_insert(index);
            if inner != index && self.loops[inner].parent.is_none() {
                self.loops[inner].parent = Some(index);
                children.push(inner);
            }
        }
        self.loops.push(Loop {
            header: self.order[header],
            blocks: members.iter().map(|&member| self.order[member]).collect(),
            latches: latches.iter().map(|&latch| self.order[latch]).collect(),
            parent: None,
            children,
        });
    }

    pub fn reaches(&self, block: Block) -> bool {
        self.positions.contains_key(&block)
    }

    pub fn position(&self, block: Block) -> usize {
        self.positions[&block]
    }

    pub fn dominates(&self, above: Block, below: Block) -> bool {
        self.spans[self.position(above)].contains(&self.spans[self.position(below)].start)
    }

    /// The index of the innermost loop that holds `block`.
    pub fn loop_of(&self, block: Block) -> Option<usize> {
        self.innermost[self.position(block)]
    }

    /// The last block outside all loops that dominates all of `blocks`.
    pub fn last_acyclic_dominator(&self, blocks: impl Iterator<Item = Block>) -> Option<Block> {
        let positions = blocks.map(|block| self.position(block));
        let mut found = positions.reduce(|left, right| meet(&self.dominators, left, right))?;
        while self.innermost[found].is_some() {
            found = self.dominators[found];
        }
        Some(self.order[found])
    }

    /// The indices of the loops that are in no other, in program order.
    pub fn outermost_loops(&self) -> Vec<usize> {
        (0..self.loops.len()).rev().filter(|&index| self.loops[index].parent.is_none()).collect()
    }
}

impl Loop {
    pub fn contains(&self, block: Block) -> bool {
        self.blocks.contains(&block)
    }

    pub fn defines(&self, value: Value) -> bool {
        value.block().is_some_and(|block| self.contains(block))
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    /// The only latch of a loop in LLVM's simplified form.
    pub fn latch(&self) -> Block {
        self.latches[0]
    }

    /// The only block that enters a loop in LLVM's simplified form.
    pub fn preheader(&self) -> Block {
        let outside = self.header.predecessors().into_iter().find(|&from| !self.contains(from));
        outside.expect("a loop has a way in")
    }

    /// Whether it has one latch, a preheader, and exit blocks that only it reaches, through whose
    /// phis pass all the values that leave it.
    pub fn is_simplified(&self) -> bool {
        let is_dedicated =
            |exit: &Block| exit.predecessors().iter().all(|&from| self.contains(from));
        let is_inside = |user: &Value| match user.is_phi() {
            true => self.defines(*user) || user.incoming().iter().all(|it| self.contains(it.1)),
            false => self.defines(*user),
        };
        self.latches.len() == 1
            && self.instructions().all(|value| value.users().iter().all(is_inside))
            && self.header.predecessors().len() == 2
            && self.preheader().successors().len() == 1
            && self.exits().iter().all(is_dedicated)
    }

    /// The blocks outside that it jumps to.
    pub fn exits(&self) -> IndexSet<Block> {
        let targets = self.blocks.iter().flat_map(|block| block.successors());
        targets.filter(|&target| !self.contains(target)).collect()
    }

    /// What the source said of this loop: its place and its pragmas.
    pub fn properties(&self) -> impl Iterator<Item = Value> {
        let nodes =
            self.latches.iter().filter_map(|latch| latch.terminator().metadata("llvm.loop"));
        nodes.flat_map(Value::children)
    }

    pub fn place(&self) -> Place {
        let place = self.properties().find_map(Value::place);
        place.or_else(|| self.instructions().find_map(Value::place)).unwrap_or_default()
    }
}
