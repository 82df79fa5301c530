//! Runs a thread to its next request.

mod chain;
mod execute;
mod mode;

use swarmsim_machine::workload::{EffectKind, NoTracer, Op, Repeats, Step, ThreadId, Tracer};

use self::chain::Stop;
use self::mode::{Blockwise, Repeating, Stepwise};
use crate::code::Code;
use crate::hart::{Access, Hart};
use crate::memory::GuestMemory;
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
        self.harts[thread.index()].accept_reply(reply);
        self.run_chains(thread, (Stop::Rest, 0), limit, tracer, |hart, code, _, done| {
            if T::WANTS_STRIDES || limit == 1 {
                chain::run(hart, code, &mut Stepwise, done, limit)
            } else {
                chain::run(hart, code, &mut Blockwise, done, limit)
            }
        })
    }

    pub(crate) fn interpret_untimed(&mut self, thread: ThreadId, reply: u64) -> Step {
        self.harts[thread.index()].accept_reply(reply);
        let limit = UNTIMED_INSTRUCTIONS;
        self.run_chains(
            thread,
            (Stop::Rest, 0),
            limit,
            &mut NoTracer,
            |hart, code, memory, done| chain::run(hart, code, memory, done, limit),
        )
    }

    #[inline(always)]
    pub(crate) fn interpret_repeating(
        &mut self,
        thread: ThreadId,
        reply: u64,
        limit: u32,
        repeats: &mut Repeats,
    ) -> Step {
        let mut run = |hart: &mut Hart, code: &Code, memory: &mut GuestMemory, done| {
            chain::run(hart, code, &mut Repeating::new(memory, repeats), done, limit)
        };
        let hart = &mut self.harts[thread.index()];
        hart.accept_reply(reply);
        // Nearly every timed step is one chain, and only this much is inlined into the machine.
        let (stop, instructions) = run(hart, &self.code, &mut self.memory, 0);
        match request(stop, hart) {
            Some(op) if self.memory.shortage().is_none() => Step { instructions, op },
            _ => self.run_chains(thread, (stop, instructions), limit, &mut NoTracer, run),
        }
    }

    /// Goes on from where a chain stopped until there is a request.
    #[inline(never)]
    fn run_chains<T: Tracer>(
        &mut self,
        thread: ThreadId,
        (mut stop, mut instructions): (Stop, u32),
        limit: u32,
        tracer: &mut T,
        mut run: impl FnMut(&mut Hart, &Code, &mut GuestMemory, u32) -> (Stop, u32),
    ) -> Step {
        let Self { harts, code, memory, process, tracing, .. } = self;
        if memory.shortage().is_some() {
            return Step { instructions, op: FAULT };
        }
        let hart = &mut harts[thread.index()];
        let op = loop {
            if let Some(op) = request(stop, hart) {
                break op;
            }
            let next = hart.next as usize;
            match stop {
                Stop::Link => (hart.target, hart.next) = code.link(memory, next - 1),
                Stop::Resolve => match code.index(memory, hart.target, 0..0) {
                    Some(index) => hart.next = index,
                    None => break FAULT,
                },
                Stop::Print => {
                    let step = code.steps[next - 1];
                    process.print(memory, hart[step.rs1], hart[step.rs2]);
                }
                _ => {}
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
            let ran;
            (stop, ran) = run(hart, code, memory, instructions);
            instructions += ran;
            if T::ENABLED {
                tracing.announce(thread, (first, ran as usize), code, memory, tracer);
            }
        };
        if T::WANTS_STRIDES && matches!(op, Op::Load { .. } | Op::Store { .. }) {
            tracing.before_access(thread, tracer);
        }
        Step { instructions, op }
    }
}
