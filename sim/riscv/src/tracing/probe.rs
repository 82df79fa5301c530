//! Tries what a task would do if a load gave it another value.

use swarmsim_machine::workload::{Memory, NoTracer, Op, ThreadId};

use crate::program::Program;

/// Bounds the cost of a probe. It is room enough for a test, and an epilogue that restores every register.
const LONGEST_PROBE: u32 = 64;

impl Program {
    /// Whether `thread`, given `reply`, would do nothing but load and compute until it soon finished.
    pub(crate) fn would_finish(&mut self, thread: ThreadId, reply: u64) -> bool {
        let hart = self.harts[thread.index()].clone();
        let output = std::mem::replace(self.process.output(), Box::new(std::io::sink()));
        let last = self.run_through_loads(thread, reply);
        (self.harts[thread.index()], *self.process.output()) = (hart, output);
        matches!(last, Some(Op::Finish { .. }))
    }

    fn run_through_loads(&mut self, thread: ThreadId, mut reply: u64) -> Option<Op> {
        let mut left = LONGEST_PROBE;
        loop {
            let step = self.interpret(thread, reply, LONGEST_PROBE, &mut NoTracer);
            left = left.checked_sub(step.instructions)?;
            let Op::Load { address, size } = step.op else { return Some(step.op) };
            reply = self.memory.load(address, size)?;
        }
    }
}
