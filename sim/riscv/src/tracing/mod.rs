//! What a tracer or a recorder is told. None of this runs without one.

mod blocks;
mod probe;
mod slots;

use swarmsim_abi::instruction::Service;
use swarmsim_machine::workload::{Block, BlockId, Op, Query, ThreadId, Tracer};

use self::blocks::Blocks;
use self::slots::Slots;
use crate::code::Code;
use crate::hart::Hart;
use crate::memory::GuestMemory;

#[derive(Debug, Default)]
struct TracedThread {
    /// The instructions of the announced block that have yet to run.
    left_in_block: usize,
    /// By thread and by tile; present once the task has asked for either number.
    slots: Option<Box<[Slots; 2]>>,
}

#[derive(Debug, Default)]
pub struct Tracing {
    blocks: Blocks,
    threads: Vec<TracedThread>,
}

impl Tracing {
    pub fn block(&self, id: BlockId) -> &Block {
        self.blocks.get(id)
    }

    /// `thread` is starting a task, or running untraced.
    #[inline]
    pub fn forget(&mut self, thread: ThreadId) {
        self.threads[thread.index()] = TracedThread::default();
    }

    pub fn prepare(&mut self, threads: usize) {
        self.threads.resize_with(threads, TracedThread::default);
    }

    /// `thread` now has this many instructions left of its last block.
    pub fn set_left_in_block(&mut self, thread: ThreadId, left_in_block: usize) {
        self.threads[thread.index()].left_in_block = left_in_block;
    }

    /// `thread` has run `count` instructions from the step at `first` on. Each of its `jumps` is a
    /// target, and how many of them came before it.
    #[inline(always)]
    pub fn announce(
        &mut self,
        thread: ThreadId,
        (first, jumps, count): (u32, &[(u32, u32)], u32),
        code: &mut Code,
        memory: &GuestMemory,
        tracer: &mut impl Tracer,
    ) {
        let left_in_block = &mut self.threads[thread.index()].left_in_block;
        let (mut index, mut announced) = (first as usize, 0);
        for (target, before) in jumps.iter().copied().chain([(0, count)]) {
            let mut straight = (before - announced) as usize;
            while straight > *left_in_block {
                index += *left_in_block;
                straight -= *left_in_block;
                let site = &mut code.sites[index];
                let id =
                    *site.block.get_or_insert_with(|| self.blocks.describe(memory, site.address));
                *left_in_block = self.blocks.get(id).instructions.len();
                tracer.enter_block(id);
            }
            *left_in_block -= straight;
            (index, announced) = (target as usize, before);
        }
    }

    /// Follows the thread's next step, if it has read its own or its tile's number. Returns whether it has.
    #[inline(always)]
    pub fn follow_slots(&mut self, thread: ThreadId, code: &Code, hart: &Hart) -> bool {
        let Some(slots) = &mut self.threads[thread.index()].slots else { return false };
        let step = &code.steps[hart.next as usize];
        if step.kind.is_instruction() {
            slots.iter_mut().for_each(|slots| slots.follow(step, hart));
        }
        true
    }

    /// `thread` is about to ask for `op`.
    #[inline(always)]
    pub fn find_stride(
        &mut self,
        thread: ThreadId,
        op: Op,
        code: &Code,
        hart: &Hart,
        tracer: &mut impl Tracer,
    ) {
        match (&mut self.threads[thread.index()].slots, op) {
            (Some(slots), Op::Load { .. } | Op::Store { .. } | Op::Enqueue) => {
                match slots.each_ref().map(|slots| slots.slope) {
                    [0, 0] => {}
                    [0, by_tile] => tracer.per_tile_access(by_tile),
                    [by_thread, _] => tracer.per_thread_access(by_thread),
                }
            }
            (slots @ None, Op::Query(Query::ThreadId | Query::TileId))
                if thread != ThreadId::MAIN =>
            {
                let mut both = [Service::ThreadId, Service::TileId].map(Slots::new);
                let query = &code.steps[hart.next as usize - 1];
                both.iter_mut().for_each(|slots| slots.follow(query, hart));
                *slots = Some(Box::new(both));
            }
            _ => {}
        }
    }
}
