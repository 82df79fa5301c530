//! Runs a thread to its next request.

mod chain;
mod execute;
mod mode;

use swarmsim_machine::workload::{EffectKind, Op, Repeats, Step, ThreadId, Tracer};

use self::chain::Stop;
pub use self::mode::Followed;
use self::mode::{Repeating, Stepwise};
use crate::hart::{Access, Hart};
use crate::program::Program;

const FAULT: Op = Op::Effect(EffectKind::Fault);

/// How long an untimed thread runs before the machine gets a turn.
const UNTIMED_INSTRUCTIONS: u32 = 1 << 22;

/// What the hart asks for, if that is why its chain stopped.
#[inline(always)]
fn request(stop: Stop, hart: &Hart) -> Option<Op> {
    let Access { address, size, value } = hart.access;
    match stop {
        Stop::Load => Some(Op::Load { address, size }),
        Stop::Store => Some(Op::Store { address, size, value }),
        Stop::Enqueue => Some(Op::Enqueue),
        Stop::Finish => Some(Op::Finish { flags: hart.float_flags.bits() }),
        Stop::Request => Some(hart.request),
        _ => None,
    }
}

impl Program {
    /// Only step by step can it find strides, or stop exactly at `limit`.
    #[inline(always)]
    pub(crate) fn interpret<T: Tracer>(
        &mut self,
        thread: ThreadId,
        reply: u64,
        limit: u32,
        tracer: &mut T,
    ) -> Step {
        let step = self.run_chains(
            thread,
            reply,
            limit,
            #[inline(always)]
            |program, done| {
                let Self { harts, code, memory, tracing, followed, .. } = program;
                let hart = &mut harts[thread.index()];
                let (mut first, mut announced) = (hart.next, 0);
                let is_stepwise =
                    limit == 1 || T::WANTS_STRIDES && tracing.follow_slots(thread, code, hart);
                let (stop, ran) = if is_stepwise {
                    chain::run(hart, code, Stepwise, done, limit)
                } else {
                    chain::run(hart, code, &mut *followed, done, limit)
                };
                if T::ENABLED {
                    for &(target, before) in if is_stepwise { &[] } else { followed.jumps() } {
                        tracing.announce(thread, (first, before - announced), code, memory, tracer);
                        (first, announced) = (target, before);
                    }
                    tracing.announce(thread, (first, ran - announced), code, memory, tracer);
                }
                (stop, ran)
            },
        );
        if T::WANTS_STRIDES {
            self.tracing.find_stride(
                thread,
                step.op,
                &self.code,
                &self.harts[thread.index()],
                tracer,
            );
        }
        step
    }

    pub(crate) fn interpret_untimed(&mut self, thread: ThreadId, reply: u64) -> Step {
        self.run_chains(thread, reply, UNTIMED_INSTRUCTIONS, |program, done| {
            let Self { harts, code, memory, .. } = program;
            chain::run(
                &mut harts[thread.index()],
                code,
                memory.common_access(),
                done,
                UNTIMED_INSTRUCTIONS,
            )
        })
    }

    #[inline(always)]
    pub(crate) fn interpret_repeating(
        &mut self,
        thread: ThreadId,
        reply: u64,
        limit: u32,
        repeats: &mut Repeats,
    ) -> Step {
        self.run_chains(
            thread,
            reply,
            limit,
            #[inline(always)]
            |program, done| {
                let Self { harts, code, memory, .. } = program;
                let mode = Repeating::new(memory.common_access(), repeats);
                chain::run(&mut harts[thread.index()], code, mode, done, limit)
            },
        )
    }

    /// Runs one chain after another until there is a request. `run` is told the instructions so far.
    #[inline(always)]
    fn run_chains(
        &mut self,
        thread: ThreadId,
        reply: u64,
        limit: u32,
        mut run: impl FnMut(&mut Self, u32) -> (Stop, u32),
    ) -> Step {
        let mut instructions = 0;
        if self.memory.shortage().is_some() {
            return Step { instructions, op: FAULT };
        }
        self.harts[thread.index()].accept_reply(reply);
        loop {
            let (stop, ran) = run(self, instructions);
            instructions += ran;
            let request = request(stop, &self.harts[thread.index()]);
            if let Some(op) =
                request.or_else(|| self.prepare_chain(thread, stop, instructions >= limit))
            {
                return Step { instructions, op };
            }
        }
    }

    /// Deals with why the last chain stopped. Returns an op if the step must end there.
    #[inline(never)]
    fn prepare_chain(&mut self, thread: ThreadId, stop: Stop, is_at_limit: bool) -> Option<Op> {
        let Self { harts, code, memory, process, .. } = self;
        let hart = &mut harts[thread.index()];
        let next = hart.next as usize;
        match stop {
            Stop::Link => (hart.target, hart.next) = code.link(memory, next - 1),
            Stop::Resolve => match code.index(memory, hart.target, 0..0) {
                Some(index) => hart.next = index,
                None => return Some(FAULT),
            },
            Stop::Print => {
                let step = code.steps[next - 1];
                process.print(memory, hart[step.rs1], hart[step.rs2]);
            }
            _ => {}
        }
        // It pauses only before an instruction, so a request comes with the one that caused it.
        (is_at_limit && code.steps[hart.next as usize].kind.is_instruction()).then_some(Op::Pause)
    }
}
