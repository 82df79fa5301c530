//! Guesses how likely an iteration of a loop is to reach each of its blocks.

use hashbrown::HashMap;

use super::cfg::{Cfg, Loop};
use crate::llvm::{Block, Opcode};

/// What happens at least this often happens in most iterations.
pub const USUAL: f32 = 0.75;

#[derive(Debug)]
pub struct Likelihood(HashMap<Block, f32>);

fn only_successor(block: Block) -> Option<Block> {
    <[_; 1]>::try_from(block.successors()).ok().map(|[next]| next)
}

/// Whether the choice between `taken` and `other` only skips a loop that has no iterations.
fn guards_loop(taken: Block, other: Block, cfg: &Cfg) -> bool {
    let entered = only_successor(taken).and_then(|header| {
        Some(&cfg.loops[cfg.loop_of(header)?])
            .filter(|it| it.header == header && !it.contains(taken))
    });
    let rejoins = |exit| std::iter::successors(Some(exit), |&it| only_successor(it)).take(3);
    entered.is_some_and(|inner| inner.exits().into_iter().flat_map(rejoins).any(|it| it == other))
}

impl Likelihood {
    /// Branches go each way equally, but not out of a loop, round one, or to certain failure.
    pub fn of(of: &Loop, cfg: &Cfg) -> Self {
        let mut chances = HashMap::<_, _>::from([(of.header, 1.0f32)]);
        for &block in &of.blocks {
            let chance = chances.get(&block).map_or(0.0, |it| it.min(1.0));
            let inner = &cfg.loops[cfg.loop_of(block).expect("it is in a loop")];
            let mut share = |mut targets: Vec<Block>| {
                targets.retain(|&to| of.contains(to) && cfg.position(to) > cfg.position(block));
                let each = chance / targets.len() as f32;
                targets.into_iter().for_each(|to| *chances.entry(to).or_default() += each);
            };
            if inner.header == block {
                share(inner.exits().into_iter().collect());
            }
            let mut onward = block.successors();
            onward.retain(|&to| inner.contains(to) && !to.terminator().is(Opcode::LLVMUnreachable));
            match onward[..] {
                [taken, other] | [other, taken] if guards_loop(taken, other, cfg) => {
                    share(vec![taken])
                }
                _ => share(onward),
            }
        }
        Self(chances)
    }

    pub fn at(&self, block: Block) -> f32 {
        self.0.get(&block).map_or(0.0, |chance| chance.min(1.0))
    }
}
