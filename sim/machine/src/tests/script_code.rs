//! The blocks that a script's threads announce. An instruction that is not described has no operands.

use std::collections::VecDeque;

use crate::workload::{Block, BlockId, Instruction, InstructionClass, Register, Tracer};

/// Register 0 is none.
pub fn instruction(class: InstructionClass, destination: u8, sources: [u8; 2]) -> Instruction {
    let sources = [sources[0], sources[1], 0].map(Register::new);
    Instruction { bytes: 4, class, destination: Register::new(destination), sources }
}

/// The table of blocks starts with this one.
pub fn plain_block() -> Block {
    Block { address: 0, instructions: vec![instruction(InstructionClass::Alu, 0, [0; 2])] }
}

/// Has a path go through its blocks again, as it did before a rewind.
pub struct Unheard;

impl Tracer for Unheard {
    fn enter_block(&mut self, _block: BlockId) {}

    fn per_thread_access(&mut self, _stride: i64) {}
}

#[derive(Default)]
pub struct Path {
    /// Each with how many instructions come before it.
    pub described: VecDeque<(u64, Block)>,
    pub run: u64,
    announced: u64,
}

impl Path {
    pub fn follow<T: Tracer>(&mut self, count: u32, blocks: &mut Vec<Block>, tracer: &mut T) {
        self.run += u64::from(count);
        if !T::ENABLED {
            self.described.retain(|&(at, _)| at >= self.run);
            self.announced = self.run;
        }
        while self.announced < self.run {
            let mut id = 0;
            if let Some((_, block)) = self.described.pop_front_if(|(at, _)| *at == self.announced) {
                id = blocks.len();
                blocks.push(block);
            }
            self.announced += blocks[id].instructions.len() as u64;
            tracer.enter_block(BlockId(id as u32));
        }
    }
}
