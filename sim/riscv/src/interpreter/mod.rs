//! The loop that runs a thread to its next request.

mod execute;

use swarmsim_machine::workload::{EffectKind, Op, Step, ThreadId, Tracer};

use self::execute::{Flow, execute};
use crate::code::RESOLVE;
use crate::program::Program;

/// A position in the code cache that also counts instructions, at no cost to straight-line code.
struct Cursor {
    next: usize,
    /// Where a straight run of as many instructions would have begun. It may wrap.
    origin: usize,
}

impl Cursor {
    #[inline(always)]
    fn instructions(&self) -> usize {
        self.next.wrapping_sub(self.origin)
    }

    #[inline(always)]
    fn move_to(&mut self, target: u32) {
        self.origin = (target as usize).wrapping_sub(self.instructions());
        self.next = target as usize;
    }

    /// The step just taken was not an instruction.
    #[inline(always)]
    fn discount(&mut self) {
        self.origin = self.origin.wrapping_add(1);
    }
}

impl Program {
    /// Runs `thread` to its next request.
    ///
    /// With `UNTIMED` it performs its own loads and stores. With `STEPWISE` it tells the tracer of
    /// each instruction and stops exactly at `limit`; without, it looks at `limit` only on jumps.
    /// It pauses only before an instruction, so a request always comes with the one that caused it.
    #[inline(always)]
    pub(crate) fn interpret<const UNTIMED: bool, const STEPWISE: bool, T: Tracer>(
        &mut self,
        thread: ThreadId,
        reply: u64,
        limit: u32,
        tracer: &mut T,
    ) -> Step {
        let Self { harts, code, memory, process, tracing, .. } = self;
        if memory.shortage().is_some() {
            return Step { instructions: 0, op: Op::Effect(EffectKind::Fault) };
        }
        let hart = &mut harts[thread.index()];
        hart.accept_reply(reply);
        let limit = limit as usize;
        let mut cursor = Cursor { next: hart.next as usize, origin: hart.next as usize };
        let mut steps = &code.steps[..];

        let op = loop {
            if STEPWISE && steps[cursor.next].kind.is_instruction() {
                if cursor.instructions() >= limit {
                    break Op::Pause;
                }
                if T::ENABLED {
                    tracing.before_instruction(thread, hart, code, cursor.next, memory, tracer);
                    steps = &code.steps;
                }
            }
            let step = &steps[cursor.next];
            cursor.next += 1;
            let target = match execute::<UNTIMED>(step, hart, memory, code, &mut cursor) {
                Flow::Next => continue,
                Flow::Request(op) => break op,
                Flow::Taken if step.immediate as u32 != RESOLVE => step.immediate as u32,
                Flow::Taken => {
                    let target;
                    (hart.target, target) = code.link(memory, cursor.next - 1);
                    steps = &code.steps;
                    target
                }
                Flow::Jump(target) => target,
                Flow::Resolve => {
                    let Some(target) = code.index(memory, hart.target, 0..0) else {
                        cursor.move_to(RESOLVE);
                        break Op::Effect(EffectKind::Fault);
                    };
                    steps = &code.steps;
                    target
                }
                Flow::Print => {
                    process.print(memory, hart[step.rs1], hart[step.rs2]);
                    continue;
                }
            };
            cursor.move_to(target);
            if cursor.instructions() >= limit && steps[cursor.next].kind.is_instruction() {
                break Op::Pause;
            }
        };
        if T::ENABLED && matches!(op, Op::Load { .. } | Op::Store { .. }) {
            tracing.before_access(thread, tracer);
        }
        hart.next = cursor.next as u32;
        Step { instructions: cursor.instructions() as u32, op }
    }
}
