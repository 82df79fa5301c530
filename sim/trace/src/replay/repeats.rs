//! Runs a thread on through its L1 hits, and takes it back.

use std::ops::Range;

use swarmsim_machine::workload::{EffectOutcome, Op, Repeat, Repeats, Step, ThreadId, Tracer};

use super::bindings::digest;
use super::memory::ReplayMemory;
use super::path::{Code, Path};
use super::{Next, Replay, Thread};
use crate::cursor::RecordStart;

impl Thread {
    /// Runs a whole event of so many instructions.
    #[inline(always)]
    fn announce<T: Tracer>(
        &mut self,
        (instructions, path): (u32, Range<usize>),
        op: Op,
        code: &Code<'_>,
        tracer: &mut T,
    ) {
        if T::ENABLED {
            self.path.unannounced = path;
            self.path.follow(
                (instructions.into(), instructions.into()),
                op,
                &self.cursor,
                code,
                tracer,
            );
        }
    }

    /// Performs the op that ends `step`, if it is a hit.
    #[inline(always)]
    fn repeat(&mut self, step: Step, repeats: &mut Repeats, memory: &mut ReplayMemory) -> bool {
        repeats.perform(step, memory, || self.mark = self.cursor.position()).is_some()
    }
}

impl Replay<'_> {
    /// Returns the step's instructions, and leaves its op in `op`.
    #[inline(always)]
    pub(super) fn run_through_hits(
        &mut self,
        id: ThreadId,
        (reply, limit, op): (u64, u32, &mut Op),
        repeats: &mut Repeats,
        tracer: &mut impl Tracer,
    ) -> u32 {
        let thread = &mut self.threads[id.index()];
        thread.blocks_used = 0;
        if let Next::Start(start) = thread.next {
            self.seek(id, start);
        }
        let mut instructions = 0;
        *op = loop {
            if matches!(self.threads[id.index()].next, Next::Read) {
                let last;
                (instructions, last) =
                    self.repeat_accesses((id, limit), instructions, repeats, tracer);
                if let Some(op) = last {
                    break op;
                }
            }
            let step =
                Step { instructions, op: Op::Pause }.then(self.step(id, reply, limit, tracer));
            instructions = step.instructions;
            if !matches!(step.op, Op::Load { .. } | Op::Store { .. })
                || !self.repeat_uncommon_access(id, step, repeats)
            {
                break step.op;
            }
        };
        self.bindings.note_early_uses(id.index(), self.threads[id.index()].blocks_used);
        instructions
    }

    /// Performs the thread's next events for as long as they are plain accesses that hit. Returns the step's
    /// instructions so far, and the access that missed or the finish, if one is next.
    #[inline(always)]
    fn repeat_accesses<T: Tracer>(
        &mut self,
        (id, limit): (ThreadId, u32),
        mut instructions: u32,
        repeats: &mut Repeats,
        tracer: &mut T,
    ) -> (u32, Option<Op>) {
        let thread = &mut self.threads[id.index()];
        while let Some((before, kind, size, place, path)) = thread.cursor.plain_access(limit) {
            let op = self.memory.op(kind, self.bindings.address(place.into(), id.core()), size);
            thread.blocks_used |= place.allocation().map_or(0, digest);
            instructions += before;
            thread.announce((before, path), op, &self.code, tracer);
            if !thread.repeat(Step { instructions, op }, repeats, &mut self.memory) {
                return (instructions, Some(op));
            }
        }
        let Some((before, path)) = thread.cursor.finish(limit) else { return (instructions, None) };
        let op = Op::Finish { flags: 0 };
        thread.announce((before, path), op, &self.code, tracer);
        (instructions + before, Some(op))
    }

    #[inline(never)]
    fn repeat_uncommon_access(&mut self, id: ThreadId, step: Step, repeats: &mut Repeats) -> bool {
        let thread = &mut self.threads[id.index()];
        // A rewind could not bring back what a guard decides.
        !thread.is_at_guard() && thread.repeat(step, repeats, &mut self.memory)
    }

    /// Starts a record if that is simple, and otherwise leaves it to [`catch_up`](Self::catch_up).
    #[inline(always)]
    fn seek(&mut self, id: ThreadId, start: RecordStart) {
        let thread = &mut self.threads[id.index()];
        if start != RecordStart::MISSING && thread.cursor.seek(start, &mut self.cache).is_ok() {
            thread.next = Next::Read;
        }
    }

    pub(super) fn return_to_repeat(
        &mut self,
        id: ThreadId,
        performed: &[Repeat],
        left_in_block: usize,
    ) {
        let thread = &mut self.threads[id.index()];
        thread.next = Next::Read;
        thread.path = Path { unannounced: 0..0, left_in_block: left_in_block as u64 };
        let reread = thread.cursor.return_to(&thread.mark, &mut self.cache).and_then(|()| {
            performed.iter().try_for_each(|_| thread.cursor.next(&mut self.cache).map(drop))
        });
        if let Err(error) = reread {
            let failure = self.stop(id, EffectOutcome::Failure(error.to_string()));
            let thread = &mut self.threads[id.index()];
            (thread.next, thread.interrupted) = (Next::Resume, Some(failure));
        }
    }
}
