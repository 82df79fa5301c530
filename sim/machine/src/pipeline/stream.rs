//! What every pipelined core shares: the walk through a thread's blocks, register dependences,
//! branch prediction, and the latencies of instructions.

use super::in_flight::InFlight;
use super::trail::Trail;
use super::{Issue, Model, Operands, Unit};
use crate::config::Config;
use crate::ids::Cycle;
use crate::workload::{BlockId, Instruction, InstructionClass, Op, Workload};

/// Stands for each instruction of a workload that announces no blocks.
const UNKNOWN: Instruction =
    Instruction { bytes: 4, class: InstructionClass::Alu, destination: None, sources: [None; 3] };

/// What the thread is waiting for the machine to answer.
#[derive(Clone, Copy, Debug)]
pub enum Awaited {
    /// The pipeline is empty, and starts afresh with the answer.
    Start,
    Nothing,
    Load {
        address: u64,
    },
    Store {
        address: u64,
    },
    System,
}

impl Awaited {
    #[inline(always)]
    pub fn after(op: Op) -> Self {
        match op {
            Op::Load { address, .. } => Self::Load { address },
            Op::Store { address, .. } => Self::Store { address },
            Op::Pause => Self::Nothing,
            Op::Finish { .. } | Op::RunTasks | Op::Effect(_) => Self::Start,
            _ => Self::System,
        }
    }
}

/// A thread's instructions from one op to the next.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    /// When the last op took effect, and when it was done.
    pub answer: [Cycle; 2],
    pub instructions: u32,
    pub then: Awaited,
}

#[derive(Clone, Debug)]
#[repr(C)]
pub struct Stream<M> {
    awaited: Awaited,
    /// The last instruction's, and its destination register or 0.
    issue: Issue,
    destination: u8,
    /// The block that the thread is in the middle of, and how many of its instructions have run.
    unfinished: Option<(BlockId, usize)>,
    /// The address that follows the last instruction.
    address: u64,
    /// The last instruction's length, if it is a conditional branch whose outcome the next block shows.
    branch: Option<u8>,
    /// When everything so far is done, stores included.
    drains: Cycle,
    /// By [`InstructionClass`].
    latencies: [u32; 16],
    hit_cycles: Cycle,
    mispredict_cycles: Cycle,
    model: M,
    in_flight: InFlight,
    /// When each register is ready. Register 0, which stands for none, always is.
    registers: [Cycle; 256],
}

impl<M: Model> Stream<M> {
    pub(super) fn new(config: &Config, model: M) -> Self {
        let (mut latencies, cycles) = ([1; 16], &config.pipeline);
        for (class, cycles) in [
            (InstructionClass::Multiply, cycles.multiply_cycles),
            (InstructionClass::Divide32, cycles.divide_32_cycles),
            (InstructionClass::Divide64, cycles.divide_64_cycles),
            (InstructionClass::FloatAdd, cycles.float_add_cycles),
            (InstructionClass::FloatMultiply, cycles.float_multiply_cycles),
            (InstructionClass::FloatDivide, cycles.float_divide_cycles),
        ] {
            latencies[class as usize] = cycles as u32;
        }
        Self {
            model,
            awaited: Awaited::Start,
            issue: Issue::default(),
            destination: 0,
            unfinished: None,
            address: 0,
            branch: None,
            drains: 0,
            latencies,
            hit_cycles: config.latencies().l1.max(1),
            mispredict_cycles: cycles.mispredict_cycles,
            in_flight: InFlight::default(),
            registers: [0; 256],
        }
    }

    /// Returns the cycle at which the stretch's op takes effect.
    #[inline(always)]
    pub(super) fn time(
        &mut self,
        stretch: Stretch,
        trail: &mut Trail,
        workload: &impl Workload,
    ) -> Cycle {
        let Stretch { answer: [now, done], instructions, then } = stretch;
        self.take_answer(now, done);
        let unit = match then {
            Awaited::Load { .. } => Some(Unit::Load),
            Awaited::Store { .. } => Some(Unit::Store),
            Awaited::System => Some(Unit::System),
            Awaited::Nothing | Awaited::Start => None,
        };
        let asker = self.run(instructions as usize, unit.is_some(), trail, workload);
        self.awaited = then;
        let due = match (unit, then) {
            (Some(unit), _) => {
                match asker {
                    Some(instruction) => self.enter(unit, instruction, trail),
                    None => self.continue_instruction(unit),
                }
                self.issue.executes + 1
            }
            (None, Awaited::Nothing) => self.issue.enters,
            (None, _) => self.drains.max(self.model.drained_at()),
        };
        due.max(now)
    }

    /// The instructions that have yet to run of the last block entered.
    pub(super) fn left_in_block(&self, workload: &impl Workload) -> usize {
        self.unfinished.map_or(0, |(id, run)| workload.block(id).instructions.len() - run)
    }

    /// Forgets every instruction, unless all have left by `now`.
    #[inline]
    pub(super) fn empty(&mut self, now: Cycle) {
        if !matches!(self.awaited, Awaited::Start) || self.drains.max(self.model.drained_at()) > now
        {
            self.model.clear();
            self.in_flight.clear();
            self.registers.fill(0);
        }
        (self.awaited, self.drains) = (Awaited::Start, 0);
    }

    #[inline(always)]
    fn take_answer(&mut self, now: Cycle, done: Cycle) {
        let Issue { enters, executes } = self.issue;
        match self.awaited {
            Awaited::Nothing => {}
            Awaited::Start => {
                self.model.hold_until(done);
                (self.unfinished, self.branch, self.destination) = (None, None, 0);
                (self.issue, self.drains) = (Issue { enters: done, executes: done }, done);
            }
            Awaited::System => self.complete(Unit::System, done, done),
            Awaited::Load { address } | Awaited::Store { address } => {
                let is_load = matches!(self.awaited, Awaited::Load { .. });
                let mut arrives = self.in_flight.line_arrives_at(address, executes);
                if done > now {
                    arrives = arrives.max(executes + (done - now));
                    self.in_flight.miss(address, arrives, enters);
                }
                if is_load {
                    let starts = executes.max(self.in_flight.stored_at(address));
                    let ready = arrives.max(starts + self.hit_cycles);
                    self.complete(Unit::Load, ready, ready);
                } else {
                    self.in_flight.store(address, executes);
                    self.complete(Unit::Store, executes + 1, arrives.max(executes + 1));
                }
            }
        }
    }

    /// Times `count` instructions. If the last `asks` for an op, it is returned untimed.
    #[inline(always)]
    fn run<'w>(
        &mut self,
        mut count: usize,
        asks: bool,
        trail: &mut Trail,
        workload: &'w impl Workload,
    ) -> Option<&'w Instruction> {
        while count > 0 {
            let (id, block, first) = if let Some((id, first)) = self.unfinished.take() {
                (id, workload.block(id), first)
            } else if let Some(id) = trail.next_block() {
                self.enter_block(workload.block(id).address, trail);
                (id, workload.block(id), 0)
            } else {
                return self.run_unknown(count - usize::from(asks), trail);
            };
            let left = &block.instructions[first..];
            let instructions = &left[..count.min(left.len())];
            count -= instructions.len();
            if instructions.len() < left.len() {
                self.unfinished = Some((id, first + instructions.len()));
            }
            let (timed, asker) =
                instructions.split_at(instructions.len() - usize::from(asks && count == 0));
            if !timed.is_empty() {
                self.execute(timed, trail);
            }
            if let [asker] = asker {
                return Some(asker);
            }
            // Where a step happens to stop must not make a branch of one inside a block.
            let last = timed.last().filter(|_| self.unfinished.is_none());
            let branch = last.filter(|last| last.class == InstructionClass::Branch);
            self.branch = branch.map(|branch| branch.bytes);
        }
        None
    }

    #[cold]
    fn run_unknown(&mut self, count: usize, trail: &mut Trail) -> Option<&'static Instruction> {
        self.branch = None;
        (0..count).for_each(|_| self.execute(&[UNKNOWN], trail));
        Some(&UNKNOWN)
    }

    /// A mispredicted path costs time, but does not execute.
    #[inline(always)]
    fn enter_block(&mut self, address: u64, trail: &mut Trail) {
        let fall_through = std::mem::replace(&mut self.address, address);
        let Some(bytes) = self.branch.take() else { return };
        let branch = fall_through.wrapping_sub(bytes.into());
        let mispredicted = trail.resolve(branch, address != fall_through, self.issue.enters);
        let refetched = self.issue.executes + 1 + self.mispredict_cycles;
        self.model.hold_until(refetched * Cycle::from(mispredicted));
    }

    /// Instructions that ask nothing of the machine.
    #[inline(never)]
    fn execute(&mut self, instructions: &[Instruction], trail: &mut Trail) {
        for instruction in instructions {
            self.enter(Unit::Arithmetic, instruction, trail);
            let ready =
                self.issue.executes + Cycle::from(self.latencies[instruction.class as usize]);
            self.complete(Unit::Arithmetic, ready, ready);
        }
    }

    #[inline(always)]
    fn enter(&mut self, unit: Unit, instruction: &Instruction, trail: &mut Trail) {
        let number = |register: Option<_>| register.map_or(0, u8::from);
        let [first, second, third] =
            instruction.sources.map(|source| self.registers[usize::from(number(source))]);
        self.issue = self.model.issue(unit, Operands { first, all: first.max(second).max(third) });
        self.destination = number(instruction.destination);
        self.address = self.address.wrapping_add(instruction.bytes.into());
        trail.enter(self.issue.enters);
    }

    /// The second op of one instruction, such as an atomic's store, awaits the first's result.
    #[cold]
    fn continue_instruction(&mut self, unit: Unit) {
        let ready = self.registers[usize::from(self.destination)].max(self.issue.executes + 1);
        self.issue = self.model.issue(unit, Operands { first: 0, all: ready });
    }

    #[inline(always)]
    fn complete(&mut self, unit: Unit, ready: Cycle, released: Cycle) {
        self.registers[usize::from(self.destination)] = ready;
        self.registers[0] = 0;
        if unit == Unit::Store {
            self.drains = self.drains.max(released);
        }
        self.model.complete(unit, ready, released);
    }
}
