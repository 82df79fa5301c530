//! Runs a thread to its next request.

mod chain;
mod execute;
mod mode;

use swarmsim_machine::workload::{EffectKind, Op, Repeats, Step, ThreadId, Tracer};

use self::chain::Stop;
pub use self::mode::Followed;
use self::mode::{Repeating, Stepwise};
use crate::program::Program;

const FAULT: Op = Op::Effect(EffectKind::Fault);

/// How long an untimed thread runs before the machine gets a turn.
const UNTIMED_INSTRUCTIONS: u32 = 1 << 22;

impl Program {
    /// Only step by step can it find strides, or stop exactly at `limit`.
    #[inline]
    pub(crate) fn interpret<T: Tracer>(
        &mut self,
        thread: ThreadId,
        reply: u64,
        limit: u32,
        tracer: &mut T,
    ) -> Step {
        let mut op = Op::Pause;
        let instructions = self.run_chains(
            thread,
            (reply, limit, &mut op),
            #[inline(always)]
            |program, done, op| {
                let Self { harts, code, memory, tracing, followed, .. } = program;
                let hart = &mut harts[thread.index()];
                let first = hart.next;
                let is_stepwise =
                    limit == 1 || T::WANTS_STRIDES && tracing.follow_slots(thread, code, hart);
                let (stop, ran) = if is_stepwise {
                    chain::run(hart, code, Stepwise, [done, limit], op)
                } else {
                    chain::run(hart, code, &mut *followed, [done, limit], op)
                };
                if T::ENABLED {
                    let jumps = if is_stepwise { &[] } else { followed.jumps() };
                    tracing.announce(thread, (first, jumps, ran), code, memory, tracer);
                }
                (stop, ran)
            },
        );
        if T::WANTS_STRIDES {
            self.tracing.find_stride(thread, op, &self.code, &self.harts[thread.index()], tracer);
        }
        Step { instructions, op }
    }

    pub(crate) fn interpret_untimed(&mut self, thread: ThreadId, reply: u64) -> Step {
        let (limit, mut op) = (UNTIMED_INSTRUCTIONS, Op::Pause);
        let instructions = self.run_chains(thread, (reply, limit, &mut op), |program, done, op| {
            let Self { harts, code, memory, .. } = program;
            chain::run(&mut harts[thread.index()], code, memory.common_access(), [done, limit], op)
        });
        Step { instructions, op }
    }

    #[inline(always)]
    pub(crate) fn interpret_repeating<T: Tracer>(
        &mut self,
        thread: ThreadId,
        (reply, limit, op): (u64, u32, &mut Op),
        repeats: &mut Repeats,
        tracer: &mut T,
    ) -> u32 {
        self.run_chains(
            thread,
            (reply, limit, op),
            #[inline(always)]
            |program, done, op| {
                let Self { harts, code, memory, tracing, followed, .. } = program;
                let hart = &mut harts[thread.index()];
                if !T::ENABLED {
                    return chain::run(
                        hart,
                        code,
                        Repeating::new(memory.common_access(), repeats, ()),
                        [done, limit],
                        op,
                    );
                }
                let (first, mode) =
                    (hart.next, Repeating::new(memory.common_access(), repeats, &mut *followed));
                let (stop, ran) = chain::run(hart, code, mode, [done, limit], op);
                tracing.announce(thread, (first, followed.jumps(), ran), code, memory, tracer);
                (stop, ran)
            },
        )
    }

    /// Runs one chain after another until there is an `op`, and returns their instructions. `run` is
    /// told those so far.
    #[inline(always)]
    fn run_chains(
        &mut self,
        thread: ThreadId,
        (reply, limit, op): (u64, u32, &mut Op),
        mut run: impl FnMut(&mut Self, u32, &mut Op) -> (Stop, u32),
    ) -> u32 {
        let mut instructions = 0;
        if self.memory.shortage().is_some() {
            *op = FAULT;
            return instructions;
        }
        self.harts[thread.index()].accept_reply(reply);
        loop {
            let (stop, ran) = run(self, instructions, op);
            instructions += ran;
            if stop == Stop::Request {
                return instructions;
            }
            if let Some(last) = self.prepare_chain(thread, stop, instructions >= limit) {
                *op = last;
                return instructions;
            }
        }
    }

    /// Deals with why the last chain stopped. Returns an op if the step must end there.
    #[cold]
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
