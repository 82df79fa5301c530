//! What a tracer is told. None of this runs, or is even allocated, without one.

mod blocks;
mod slots;

use swarmsim_machine::workload::{Block, BlockId, ThreadId, Tracer};

use self::blocks::Blocks;
use self::slots::Slots;
use crate::code::Code;
use crate::hart::Hart;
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
        if let Some(traced) = self.threads.get_mut(thread.index()) {
            *traced = TracedThread::default();
        }
    }

    /// `thread` is about to run its next instruction.
    #[inline]
    pub fn before_instruction(
        &mut self,
        thread: ThreadId,
        hart: &Hart,
        code: &mut Code,
        memory: &GuestMemory,
        tracer: &mut impl Tracer,
    ) {
        if self.threads.len() <= thread.index() {
            self.threads.resize_with(thread.index() + 1, TracedThread::default);
        }
        let traced = &mut self.threads[thread.index()];
        if traced.left_in_block == 0 {
            let site = &mut code.sites[hart.next as usize];
            let id = *site.block.get_or_insert_with(|| self.blocks.describe(memory, site.address));
            traced.left_in_block = self.blocks.get(id).instructions.len();
            tracer.enter_block(id);
        }
        traced.left_in_block -= 1;

        let step = &code.steps[hart.next as usize];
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
        let slots = self.threads.get(thread.index()).and_then(|traced| traced.slots.as_ref());
        if let Some(slots) = slots.filter(|slots| slots.address_slope != 0) {
            tracer.per_thread_access(slots.address_slope);
        }
    }
}
