//! What every pipelined core shares: the walk through a thread's blocks, register dependences,
//! branch prediction, and the latencies of instructions.
//!
//! The thread runs ahead of simulated time, and may be stopped short of where it has got to. So the
//! instructions that have not yet entered are kept apart, with what they taught the predictor.

use super::in_flight::InFlight;
use super::predictor::{Predictor, Update};
use super::{Issue, Model, Operands, Unit};
use crate::config::Config;
use crate::ids::Cycle;
use crate::stats::BranchCounts;
use crate::workload::{BlockId, Instruction, InstructionClass, Op, Step, Tracer, Workload};

/// Stands for each instruction of a workload that announces no blocks.
const UNKNOWN: Instruction =
    Instruction { bytes: 4, class: InstructionClass::Alu, destination: None, sources: [None; 3] };

/// The blocks that one step entered.
#[derive(Debug, Default)]
pub struct Announced(pub Vec<BlockId>);

impl Tracer for Announced {
    const WANTS_STRIDES: bool = false;

    #[inline(always)]
    fn enter_block(&mut self, block: BlockId) {
        self.0.push(block);
    }

    fn per_thread_access(&mut self, _stride: i64) {}
}

/// What the thread is waiting for the machine to answer.
#[derive(Clone, Copy, Debug)]
enum Awaited {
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

#[derive(Debug)]
pub struct Stream<M> {
    model: M,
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
    /// Instructions since the thread started, and branches ever.
    instructions: u64,
    pub(super) branches: BranchCounts,
    /// When each of the latest instructions enters; and the latest updates, with when their branches do.
    entering: Vec<Cycle>,
    updates: Vec<(Cycle, Update)>,
    /// By [`InstructionClass`].
    latencies: [u32; 16],
    hit_cycles: Cycle,
    mispredict_cycles: Cycle,
    in_flight: InFlight,
    /// When each register is ready. Register 0, which stands for none, always is.
    registers: [Cycle; 256],
    predictor: Predictor,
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
            instructions: 0,
            branches: BranchCounts::default(),
            entering: Vec::new(),
            updates: Vec::new(),
            latencies,
            hit_cycles: config.latencies().l1.max(1),
            mispredict_cycles: cycles.mispredict_cycles,
            in_flight: InFlight::default(),
            registers: [0; 256],
            predictor: Predictor::new(),
        }
    }

    #[inline(always)]
    pub(super) fn time(
        &mut self,
        now: Cycle,
        done: Cycle,
        step: Step,
        blocks: &Announced,
        workload: &impl Workload,
    ) -> Cycle {
        self.forget_entered(now);
        self.take_answer(now, done);
        self.instructions += u64::from(step.instructions);

        let (unit, awaited) = match step.op {
            Op::Load { address, .. } => (Some(Unit::Load), Awaited::Load { address }),
            Op::Store { address, .. } => (Some(Unit::Store), Awaited::Store { address }),
            Op::Pause => (None, Awaited::Nothing),
            Op::Finish { .. } | Op::RunTasks | Op::Effect(_) => (None, Awaited::Start),
            _ => (Some(Unit::System), Awaited::System),
        };
        let asker = self.run(step.instructions as usize, unit.is_some(), blocks, workload);
        self.awaited = awaited;
        let due = match (unit, awaited) {
            (Some(unit), _) => {
                match asker {
                    Some(instruction) => self.enter(unit, instruction),
                    None => self.continue_instruction(unit),
                }
                self.issue.executes + 1
            }
            (None, Awaited::Nothing) => self.issue.enters,
            (None, _) => self.drains.max(self.model.drained_at()),
        };
        due.max(now)
    }

    pub(super) fn stop(&mut self, now: Cycle) -> u64 {
        self.forget_entered(now);
        self.instructions -= self.entering.drain(..).len() as u64;
        for (_, update) in self.updates.drain(..).rev() {
            self.branches.conditional -= 1;
            self.branches.mispredicted -= u64::from(update.mispredicted);
            self.predictor.undo(update);
        }
        // After a clean finish, everything is in the past already.
        if !matches!(self.awaited, Awaited::Start) || self.drains.max(self.model.drained_at()) > now
        {
            self.model.clear();
            self.in_flight.clear();
            self.registers.fill(0);
        }
        (self.awaited, self.drains) = (Awaited::Start, 0);
        std::mem::take(&mut self.instructions)
    }

    /// The instructions that entered before `now` can no longer be taken back.
    #[inline(always)]
    fn forget_entered(&mut self, now: Cycle) {
        if self.issue.enters < now {
            self.entering.clear();
            self.updates.clear();
        } else {
            self.forget_some(now);
        }
    }

    #[inline(never)]
    fn forget_some(&mut self, now: Cycle) {
        self.entering.drain(..self.entering.partition_point(|&enters| enters < now));
        self.updates.drain(..self.updates.partition_point(|&(enters, _)| enters < now));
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
        blocks: &Announced,
        workload: &'w impl Workload,
    ) -> Option<&'w Instruction> {
        let mut announced = blocks.0.iter();
        while count > 0 {
            let (id, block, first) = if let Some((id, first)) = self.unfinished.take() {
                (id, workload.block(id), first)
            } else if let Some(&id) = announced.next() {
                self.enter_block(workload.block(id).address);
                (id, workload.block(id), 0)
            } else {
                return self.run_unknown(count - usize::from(asks));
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
                self.execute(timed);
            }
            if let [asker] = asker {
                return Some(asker);
            }
            let branch = timed.last().filter(|last| last.class == InstructionClass::Branch);
            self.branch = branch.map(|branch| branch.bytes);
        }
        None
    }

    #[cold]
    fn run_unknown(&mut self, count: usize) -> Option<&'static Instruction> {
        self.branch = None;
        (0..count).for_each(|_| self.execute(&[UNKNOWN]));
        Some(&UNKNOWN)
    }

    /// A mispredicted path costs time, but does not execute.
    #[inline(always)]
    fn enter_block(&mut self, address: u64) {
        let fall_through = std::mem::replace(&mut self.address, address);
        let Some(bytes) = self.branch.take() else { return };
        let update = self
            .predictor
            .resolve(fall_through.wrapping_sub(bytes.into()), address != fall_through);
        let refetched = self.issue.executes + 1 + self.mispredict_cycles;
        self.model.hold_until(refetched * Cycle::from(update.mispredicted));
        self.branches.conditional += 1;
        self.branches.mispredicted += u64::from(update.mispredicted);
        self.updates.push((self.issue.enters, update));
    }

    /// Instructions that ask nothing of the machine.
    #[inline(never)]
    fn execute(&mut self, instructions: &[Instruction]) {
        for instruction in instructions {
            self.enter(Unit::Arithmetic, instruction);
            let ready =
                self.issue.executes + Cycle::from(self.latencies[instruction.class as usize]);
            self.complete(Unit::Arithmetic, ready, ready);
        }
    }

    #[inline(always)]
    fn enter(&mut self, unit: Unit, instruction: &Instruction) {
        let number = |register: Option<_>| register.map_or(0, u8::from);
        let [first, second, third] =
            instruction.sources.map(|source| self.registers[usize::from(number(source))]);
        self.issue = self.model.issue(unit, Operands { first, all: first.max(second).max(third) });
        self.destination = number(instruction.destination);
        self.address = self.address.wrapping_add(instruction.bytes.into());
        self.entering.push(self.issue.enters);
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
