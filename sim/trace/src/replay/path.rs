//! Announces to a tracer the blocks of code that a replayed thread runs through.

use std::ops::Range;

use swarmsim_machine::workload::{Block, BlockId, Instruction, InstructionClass, Op, Tracer};

use crate::cursor::Cursor;

/// Where events name no code, as in a task graph, these classes and lengths of block stand in.
const PLAIN_BLOCKS: [(InstructionClass, usize); 5] = [
    (InstructionClass::Alu, LONG_BLOCK),
    (InstructionClass::Alu, 1),
    (InstructionClass::Load, 1),
    (InstructionClass::Store, 1),
    (InstructionClass::System, 1),
];
const LONG_BLOCK: usize = 16;

/// The trace's blocks, and then the plain ones.
#[derive(Debug)]
pub struct Code<'a> {
    recorded: &'a [Block],
    plain: [Block; PLAIN_BLOCKS.len()],
}

impl<'a> Code<'a> {
    pub fn new(recorded: &'a [Block]) -> Self {
        let mut end = 0;
        let plain = PLAIN_BLOCKS.map(|(class, length)| {
            let instruction =
                Instruction { bytes: 4, class, destination: None, sources: [None; 3] };
            let address = end;
            end += 4 * length as u64;
            Block { address, instructions: vec![instruction; length] }
        });
        Self { recorded, plain }
    }

    pub fn block(&self, BlockId(id): BlockId) -> &Block {
        self.recorded
            .get(id as usize)
            .unwrap_or_else(|| &self.plain[id as usize - self.recorded.len()])
    }

    /// The plain block to enter when `left` instructions remain, of which the last asks for `op`.
    fn plain_block(&self, left: u64, op: Op) -> BlockId {
        let wanted = match op {
            _ if left > LONG_BLOCK as u64 => (InstructionClass::Alu, LONG_BLOCK),
            Op::Pause | Op::Finish { .. } => (InstructionClass::Alu, 1),
            _ if left > 1 => (InstructionClass::Alu, 1),
            Op::Load { .. } => (InstructionClass::Load, 1),
            Op::Store { .. } => (InstructionClass::Store, 1),
            _ => (InstructionClass::System, 1),
        };
        let index = PLAIN_BLOCKS.iter().position(|&plain| plain == wanted).expect("each is listed");
        BlockId((self.recorded.len() + index) as u32)
    }
}

/// One thread's way through its blocks.
#[derive(Clone, Debug, Default)]
pub struct Path {
    /// The event's blocks that have not been announced, as a range for [`Cursor::path`].
    pub unannounced: Range<usize>,
    pub left_in_block: u64,
}

impl Path {
    /// Runs the first `running` of the `left` instructions of an event that ends in `op`.
    pub fn follow(
        &mut self,
        (running, mut left): (u64, u64),
        op: Op,
        cursor: &Cursor,
        code: &Code<'_>,
        tracer: &mut impl Tracer,
    ) {
        let mut numbers = cursor.path(self.unannounced.clone());
        let left_after = left - running;
        while left > left_after {
            if self.left_in_block == 0 {
                let recorded = numbers.number().map(|number| BlockId(number as u32));
                let id = recorded.unwrap_or_else(|_| code.plain_block(left, op));
                self.left_in_block = code.block(id).instructions.len() as u64;
                tracer.enter_block(id);
            }
            let in_block = self.left_in_block.min(left - left_after);
            self.left_in_block -= in_block;
            left -= in_block;
        }
        self.unannounced.start = numbers.offset;
        if left == 0 && matches!(op, Op::Effect(_) | Op::RunTasks) {
            self.left_in_block = 0;
        }
    }
}
