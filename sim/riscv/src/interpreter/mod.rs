//! Runs a thread to its next request.

mod chain;
mod execute;

use swarmsim_machine::workload::{EffectKind, Op, Step, ThreadId, Tracer};

pub use self::chain::UNTIMED;
use self::chain::{BLOCKWISE, MOST_FUEL, STEPWISE, Stop, TIMED};
use crate::program::Program;

const FAULT: Op = Op::Effect(EffectKind::Fault);

impl Program {
    /// Picks the fastest mode that serves the tracer.
    #[inline(always)]
    pub(crate) fn interpret_timed<T: Tracer>(
        &mut self,
        thread: ThreadId,
        reply: u64,
        limit: u32,
        tracer: &mut T,
    ) -> Step {
        if T::WANTS_STRIDES || limit == 1 {
            self.interpret::<STEPWISE, _>(thread, reply, limit, tracer)
        } else if T::ENABLED {
            self.interpret::<BLOCKWISE, _>(thread, reply, limit, tracer)
        } else {
            self.interpret::<TIMED, _>(thread, reply, limit, tracer)
        }
    }

    /// It tells the tracer of blocks in `BLOCKWISE` and `STEPWISE` modes. Only in the latter does it
    /// find strides, or stop exactly at `limit`.
    #[inline(always)]
    pub(crate) fn interpret<const MODE: u8, T: Tracer>(
        &mut self,
        thread: ThreadId,
        reply: u64,
        limit: u32,
        tracer: &mut T,
    ) -> Step {
        if self.memory.shortage().is_some() {
            return Step { instructions: 0, op: FAULT };
        }
        let hart = &mut self.harts[thread.index()];
        hart.accept_reply(reply);
        // Nearly every timed step is one chain, and only this much is inlined into the machine.
        let mut progress = (Stop::Rest, 0);
        if MODE == TIMED {
            progress = chain::run::<MODE>(hart, &self.code, &mut self.memory, limit.min(MOST_FUEL));
            if let (Stop::Request, instructions) = progress {
                return Step { instructions, op: hart.request };
            }
        }
        let instructions = self.run_chains::<MODE, T>(thread, progress, limit, tracer);
        Step { instructions, op: self.harts[thread.index()].request }
    }

    /// Goes on from where a chain stopped until there is a request. Returns the instructions run.
    #[inline(never)]
    fn run_chains<const MODE: u8, T: Tracer>(
        &mut self,
        thread: ThreadId,
        (mut stop, mut instructions): (Stop, u32),
        limit: u32,
        tracer: &mut T,
    ) -> u32 {
        let Self { harts, code, memory, process, tracing, .. } = self;
        let hart = &mut harts[thread.index()];
        hart.request = loop {
            let next = hart.next as usize;
            match stop {
                Stop::Request => break hart.request,
                Stop::Rest => {}
                Stop::Link => (hart.target, hart.next) = code.link(memory, next - 1),
                Stop::Resolve => match code.index(memory, hart.target, 0..0) {
                    Some(index) => hart.next = index,
                    None => break FAULT,
                },
                Stop::Print => {
                    let step = code.steps[next - 1];
                    process.print(memory, hart[step.rs1], hart[step.rs2]);
                }
            }
            // It pauses only before an instruction, so a request comes with the one that caused it.
            let first = hart.next as usize;
            if code.steps[first].kind.is_instruction() {
                if instructions >= limit {
                    break Op::Pause;
                }
                if T::WANTS_STRIDES {
                    tracing.follow_slots(thread, &code.steps[first], hart);
                }
            }
            let fuel = limit.saturating_sub(instructions).min(MOST_FUEL);
            let ran;
            (stop, ran) = chain::run::<MODE>(hart, code, memory, fuel);
            instructions += ran;
            if T::ENABLED {
                tracing.announce(thread, (first, ran as usize), code, memory, tracer);
            }
        };
        if T::WANTS_STRIDES && matches!(hart.request, Op::Load { .. } | Op::Store { .. }) {
            tracing.before_access(thread, tracer);
        }
        instructions
    }
}
