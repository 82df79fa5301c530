//! What a tracer is told. None of this runs without one.

mod blocks;
mod slots;

use swarmsim_machine::workload::{Block, BlockId, ThreadId, Tracer};

use self::blocks::Blocks;
use self::slots::Slots;
use crate::code::Code;
use crate::hart::Hart;
use crate::isa::Decoded;
use crate::memory::GuestMemory;

#[derive(Debug, Default)]
struct TracedThread {
    /// The instructions of the announced block that have yet to run.
    left_in_block: usize,
    /// Present once the task has asked for its thread's number.
    slots: Option<Box<Slots>>,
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

    /// `thread` has run `count` instructions in a straight line, from the step at `index` on.
    #[inline(always)]
    pub fn announce(
        &mut self,
        thread: ThreadId,
        (mut index, mut count): (usize, usize),
        code: &mut Code,
        memory: &GuestMemory,
        tracer: &mut impl Tracer,
    ) {
        let left_in_block = &mut self.threads[thread.index()].left_in_block;
        while count > *left_in_block {
            index += *left_in_block;
            count -= *left_in_block;
            let site = &mut code.sites[index];
            let id = *site.block.get_or_insert_with(|| self.blocks.describe(memory, site.address));
            *left_in_block = self.blocks.get(id).instructions.len();
            tracer.enter_block(id);
        }
        *left_in_block -= count;
    }

    /// `thread` is about to run `step`.
    #[inline]
    pub fn follow_slots(&mut self, thread: ThreadId, step: &Decoded, hart: &Hart) {
        let traced = &mut self.threads[thread.index()];
        if traced.slots.is_none() && slots::reads_thread_id(step) && thread != ThreadId::MAIN {
            traced.slots = Some(Box::default());
        }
        if let Some(slots) = &mut traced.slots {
            slots.follow(step, hart);
        }
    }

    /// `thread` is about to ask for a load or a store.
    #[inline]
    pub fn before_access(&self, thread: ThreadId, tracer: &mut impl Tracer) {
        let slots = self.threads[thread.index()].slots.as_ref();
        if let Some(slots) = slots.filter(|slots| slots.address_slope != 0) {
            tracer.per_thread_access(slots.address_slope);
        }
    }
}
