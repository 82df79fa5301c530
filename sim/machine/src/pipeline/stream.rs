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

/// The last instruction was a conditional branch, whose outcome the next block will show.
#[derive(Clone, Copy, Debug)]
struct Branch {
    address: u64,
    fall_through: u64,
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
    branch: Option<Branch>,
    /// When everything so far is done, stores included.
    drains: Cycle,
    /// Those that have entered: instructions since the thread started, and branches ever.
    instructions: u64,
    pub(super) branches: BranchCounts,
    /// When each further instruction enters; and each further update, with when its branch does.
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
        self.count_entered(now);
        self.take_answer(now, done);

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
                    Some(instruction) => self.enter(unit, &instruction),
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
        self.count_entered(now);
        self.entering.clear();
        for (_, update) in self.updates.drain(..).rev() {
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

    /// Counts for good the instructions that entered before `now`.
    #[inline(always)]
    fn count_entered(&mut self, now: Cycle) {
        let (mut instructions, mut branches) = (self.entering.len(), self.updates.len());
        if self.issue.enters >= now {
            instructions = self.entering.partition_point(|&enters| enters < now);
            branches = self.updates.partition_point(|&(enters, _)| enters < now);
        }
        self.instructions += instructions as u64;
        self.branches.conditional += branches as u64;
        let wrong = self.updates[..branches].iter().filter(|(_, update)| update.mispredicted);
        self.branches.mispredicted += wrong.count() as u64;
        drop_first(&mut self.entering, instructions);
        drop_first(&mut self.updates, branches);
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
    fn run(
        &mut self,
        mut count: usize,
        asks: bool,
        blocks: &Announced,
        workload: &impl Workload,
    ) -> Option<Instruction> {
        let mut announced = blocks.0.iter().map(|&id| (id, 0));
        let mut asker = None;
        while count > 0 {
            let Some((id, first)) = self.unfinished.take().or_else(|| announced.next()) else {
                self.branch = None;
                (usize::from(asks)..count).for_each(|_| self.execute(&UNKNOWN));
                return Some(UNKNOWN);
            };
            let block = workload.block(id);
            let end = block.instructions.len().min(first + count);
            count -= end - first;
            let mut instructions = &block.instructions[first..end];
            if let Some(branch) = self.branch.take() {
                self.resolve(branch, block.address);
            }
            if let Some((last, rest)) = instructions.split_last().filter(|_| asks && count == 0) {
                (asker, instructions) = (Some(*last), rest);
            }
            instructions.iter().for_each(|instruction| self.execute(instruction));

            if end < block.instructions.len() {
                self.unfinished = Some((id, end));
            } else if let Some(last) =
                instructions.last().filter(|last| last.class == InstructionClass::Branch)
            {
                let fall_through = block.end();
                let address = fall_through.wrapping_sub(last.bytes.into());
                self.branch = Some(Branch { address, fall_through });
            }
        }
        asker
    }

    /// A mispredicted path costs time, but does not execute.
    #[inline(always)]
    fn resolve(&mut self, branch: Branch, next_address: u64) {
        let update = self.predictor.resolve(branch.address, next_address != branch.fall_through);
        let refetched = self.issue.executes + 1 + self.mispredict_cycles;
        self.model.hold_until(refetched * Cycle::from(update.mispredicted));
        self.updates.push((self.issue.enters, update));
    }

    /// An instruction that asks nothing of the machine.
    #[inline(always)]
    fn execute(&mut self, instruction: &Instruction) {
        self.enter(Unit::Arithmetic, instruction);
        let ready = self.issue.executes + Cycle::from(self.latencies[instruction.class as usize]);
        self.complete(Unit::Arithmetic, ready, ready);
    }

    #[inline(always)]
    fn enter(&mut self, unit: Unit, instruction: &Instruction) {
        let number = |register: Option<_>| register.map_or(0, u8::from);
        let [first, second, third] =
            instruction.sources.map(|source| self.registers[usize::from(number(source))]);
        self.issue = self.model.issue(unit, Operands { first, all: first.max(second).max(third) });
        self.destination = number(instruction.destination);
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

/// Nearly always that is all of them.
#[inline(always)]
fn drop_first<T>(items: &mut Vec<T>, count: usize) {
    if count == items.len() { items.clear() } else { drop(items.drain(..count)) }
}
