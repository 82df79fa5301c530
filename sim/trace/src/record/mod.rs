//! Recording: a wrapper that notes what a workload does while the machine runs it untimed.
//!
//! In the timed region it notes everything. Outside, the workload runs at full speed, and only the
//! skeleton is kept: what creates, orders or drops tasks, starts or stops the clock, or ends the run.

mod guards;
mod order;
mod path;
mod places;
mod port;
mod sink;

use std::io::Write;
use std::num::NonZeroU8;

use hashbrown::HashMap;
use swarmsim_abi::MAX_TASK_ARGUMENTS;
use swarmsim_machine::workload::{
    AccessKind, Block, BlockId, EffectKind, EffectOutcome, EffectPort, EnqueueFlags, Layout,
    Memory, Op, Step, TaskDescriptor, ThreadId, TimedRegion, Tracer, Workload,
};
use swarmsim_machine::{Config, Ending, run_untimed};

use self::guards::Guards;
use self::path::PathTracer;
use self::places::Places;
use self::port::NotingPort;
pub use self::sink::{Origin, Sink};
use crate::binary::Writer;
use crate::error::TraceError;
use crate::event::{
    Action, Address, Effect, Event, Hint, IGNORES_HINT, Owner, Spawn, Stride, Tables,
};

/// Work without any request is cut into events of about this many instructions.
const LONGEST_COMPUTE: u32 = 4096;

/// Instructions between progress reports.
const REPORT_INSTRUCTIONS: u64 = 1 << 22;

/// Runs `workload` to its end, as if on `config.cores` cores, and writes its binary trace to `out`.
/// `on_progress` is told every so often how many instructions have run.
pub fn record<W: Workload>(
    config: &Config,
    workload: &mut W,
    out: impl Write,
    on_progress: &dyn Fn(u64),
) -> Result<Ending, TraceError> {
    let mut writer = Writer::new(out)?;
    let (ending, tables) = follow(config, workload, &mut writer, on_progress)?;
    writer.finish(&tables)?;
    Ok(ending)
}

/// As [`record`], but hands the events to `sink`.
pub fn follow<W: Workload>(
    config: &Config,
    workload: &mut W,
    sink: &mut dyn Sink,
    on_progress: &dyn Fn(u64),
) -> Result<(Ending, Tables), TraceError> {
    let mut recorder = Recorder {
        places: Places::new(workload.layout()),
        cores_per_tile: NonZeroU8::new(config.cores_per_tile as u8).unwrap_or(NonZeroU8::MIN),
        region: workload.timed_region(),
        workload,
        guards: sink.keeps_guards().then(Guards::default),
        sink,
        error: None,
        tracer: PathTracer::default(),
        functions: HashMap::new(),
        marked: false,
        owner: Owner::Main,
        function: 0,
        timestamp: 0,
        last_step: None,
        action: None,
        instructions: 0,
        on_progress,
    };
    let outcome = run_untimed(config, &mut recorder);
    if let Some(error) = recorder.error.take() {
        return Err(error);
    }
    let ending = outcome?.ending;
    let tables = recorder.finish(config.cores, &ending)?;
    Ok((ending, tables))
}

/// A task's arguments, and its number in the trace.
#[derive(Clone, Copy, Debug, Default)]
struct Numbered<Arguments> {
    arguments: Arguments,
    number: u32,
}

impl<Arguments: AsRef<[u64]>> AsRef<[u64]> for Numbered<Arguments> {
    fn as_ref(&self) -> &[u64] {
        self.arguments.as_ref()
    }
}

fn with_arguments<Old, New>(task: &TaskDescriptor<Old>, arguments: New) -> TaskDescriptor<New> {
    let &TaskDescriptor { function, timestamp, hint, argument_count, flags, .. } = task;
    TaskDescriptor { function, timestamp, hint, arguments, argument_count, flags }
}

struct Recorder<'a, W> {
    workload: &'a mut W,
    sink: &'a mut dyn Sink,
    /// Once set, it stops the run at the next step.
    error: Option<TraceError>,
    tracer: PathTracer,
    places: Places,
    guards: Option<Guards>,
    cores_per_tile: NonZeroU8,
    /// The number of each function.
    functions: HashMap<u64, u32>,
    region: TimedRegion,
    /// Whether a marker has started the clock.
    marked: bool,
    owner: Owner,
    /// The number of the running task's function.
    function: u32,
    timestamp: u64,
    /// A step is written only once the machine has carried it out: it may fault, or have a reply.
    last_step: Option<LastStep>,
    /// The last step's action, if it is a spawn or an effect.
    action: Option<Action>,
    instructions: u64,
    on_progress: &'a dyn Fn(u64),
}

#[derive(Clone, Copy, Debug)]
struct LastStep {
    step: Step,
    timed: bool,
    is_guard: bool,
    instruction: Option<u64>,
}

impl<W: Workload> Recorder<'_, W> {
    fn is_timed(&self) -> bool {
        match self.region {
            TimedRegion::Marked => self.marked,
            TimedRegion::Tasks => self.owner != Owner::Main,
            TimedRegion::Whole => true,
        }
    }

    #[inline]
    fn write_last_step(&mut self, reply: u64) {
        let Some(last @ LastStep { step, timed, instruction, .. }) = self.last_step.take() else {
            return;
        };
        let action = self.action_of(last, reply);
        if timed || belongs_to_skeleton(&action) {
            let event =
                Event { instructions: if timed { step.instructions.into() } else { 1 }, action };
            let (owner, path) = (self.owner, &self.tracer.path);
            let origin = Origin { owner, is_timed: timed, instruction, path };
            if let Err(error) = self.sink.write(&event, origin) {
                self.error.get_or_insert(error);
            }
        }
        self.tracer.path.clear();
        self.tracer.stride = 0;
    }

    /// That of the last step's address or hint.
    #[inline]
    fn stride(&self) -> Option<Stride> {
        let cores = if self.tracer.is_per_tile { self.cores_per_tile } else { NonZeroU8::MIN };
        Stride::new(self.tracer.stride, cores)
    }

    #[inline]
    fn action_of(
        &mut self,
        LastStep { step, timed, is_guard, .. }: LastStep,
        reply: u64,
    ) -> Action {
        let stride = self.stride();
        let mut access = |kind, address, size| {
            let address = Address { place: self.places.of_access(address), stride };
            Action::Access { kind, size, address, is_guard }
        };
        match step.op {
            Op::Pause | Op::Wait => Action::Compute,
            Op::Load { address, size } => access(AccessKind::Load, address, size),
            Op::Store { address, size, .. } => access(AccessKind::Store, address, size),
            Op::Enqueue | Op::Effect(_) => self.action.take().unwrap_or(Action::Compute),
            Op::Finish { .. } => Action::Finish,
            Op::Deepen { max_timestamp } => Action::Deepen { max_timestamp },
            Op::Undeepen => Action::Undeepen,
            Op::Allocate { bytes, alignment } => {
                if timed && reply != 0 {
                    self.places.allocated(self.sink.counts().allocations, reply, bytes);
                    self.guards.iter_mut().for_each(|guards| guards.forget(reply..reply + bytes));
                }
                Action::Allocate { bytes, alignment }
            }
            Op::Free { address } => Action::Free(self.places.freed(address)),
            Op::BlockSize { address } => {
                self.places.measured(address, reply);
                Action::BlockSize
            }
            Op::Query(query) => Action::Query(query),
            Op::Heartbeat => Action::Heartbeat,
            Op::RunTasks => {
                self.guards.iter_mut().for_each(|guards| guards.order.start_run());
                Action::Run
            }
        }
    }

    /// Follows a timed op that has yet to be performed. Returns whether it is a guard.
    #[inline]
    fn find_guard(&mut self, thread: ThreadId, op: Op, instruction: Option<u64>) -> bool {
        let Some(guards) = self.guards.as_mut().filter(|_| self.tracer.stride == 0) else {
            return false;
        };
        match op {
            Op::Store { address, size, .. } if !self.places.is_on_stack(address) => {
                guards.note_store(address, size, self.workload.memory());
                false
            }
            Op::Load { address, size }
                if thread != ThreadId::MAIN && !self.places.is_on_stack(address) =>
            {
                guards.is_guard((address, size), instruction, |stale| {
                    let fresh = self.workload.memory().load(address, size);
                    fresh.is_some_and(|fresh| self.workload.is_guard(thread, [stale, fresh]))
                })
            }
            _ => false,
        }
    }

    fn finish(mut self, cores: usize, ending: &Ending) -> Result<Tables, TraceError> {
        // If the machine refused the last op, the trace has the fault in its place.
        if let (Ending::Faulted { fault, .. }, Some(last)) = (ending, &mut self.last_step)
            && !matches!(last.step.op, Op::Effect(_))
        {
            last.step.op = Op::Effect(EffectKind::Fault);
            let outcome = EffectOutcome::Fault(fault.clone());
            self.action = Some(Effect::action(EffectKind::Fault, Vec::new(), outcome));
        }
        self.write_last_step(0);
        if let Some(error) = self.error {
            return Err(error);
        }
        let mut functions = vec![String::new(); self.functions.len()];
        for (function, number) in self.functions {
            functions[number as usize] = self.workload.function_name(function);
        }
        let blocks = self.tracer.used.iter().map(|&id| self.workload.block(id).clone()).collect();
        Ok(Tables { cores, region: self.region, functions, blocks })
    }

    fn function_number(&mut self, function: u64) -> u32 {
        let next = self.functions.len() as u32;
        *self.functions.entry(function).or_insert(next)
    }
}

fn belongs_to_skeleton(action: &Action) -> bool {
    match action {
        Action::Spawn(_)
        | Action::Finish
        | Action::Run
        | Action::Deepen { .. }
        | Action::Undeepen => true,
        // A later region can reuse the block.
        Action::Free(block) => block.is_some(),
        Action::Effect(effect) => {
            !matches!(effect.outcome, EffectOutcome::Continue | EffectOutcome::RestartLaterTasks)
        }
        _ => false,
    }
}

impl<W: Workload> Workload for Recorder<'_, W> {
    type Arguments = Numbered<W::Arguments>;
    type Memory = W::Memory;

    fn prepare(&mut self, cores: usize) {
        self.workload.prepare(cores);
    }

    fn layout(&self) -> Layout {
        self.workload.layout()
    }

    fn timed_region(&self) -> TimedRegion {
        self.region
    }

    fn memory(&mut self) -> &mut W::Memory {
        self.workload.memory()
    }

    fn start_task(&mut self, thread: ThreadId, task: &TaskDescriptor<Self::Arguments>) {
        self.write_last_step(0);
        self.owner = Owner::Task(task.arguments.number);
        (self.function, self.timestamp) = (self.function_number(task.function), task.timestamp);
        self.workload.start_task(thread, &with_arguments(task, task.arguments.arguments));
    }

    fn note_depth(&mut self, depth: u64) {
        if let Some(guards) = &mut self.guards {
            guards.order.start_task(depth as usize, self.timestamp);
        }
    }

    fn advance(&mut self, thread: ThreadId, reply: u64, _: u32, _: &mut impl Tracer) -> Step {
        self.write_last_step(reply);
        if self.error.is_some() {
            return Step { instructions: 0, op: Op::Effect(EffectKind::Serialize) };
        }
        if thread == ThreadId::MAIN {
            self.owner = Owner::Main;
        }
        let timed = self.is_timed();
        let step = if timed {
            self.workload.advance(thread, reply, LONGEST_COMPUTE, &mut self.tracer)
        } else {
            self.workload.advance_untimed(thread, reply)
        };
        let instruction = self.workload.requesting_instruction(thread);
        let is_guard = timed && self.find_guard(thread, step.op, instruction);
        self.last_step = Some(LastStep { step, timed, is_guard, instruction });

        let reports = self.instructions / REPORT_INSTRUCTIONS;
        self.instructions += u64::from(step.instructions);
        if self.instructions / REPORT_INSTRUCTIONS != reports {
            (self.on_progress)(self.instructions);
        }
        step
    }

    fn child(&mut self, thread: ThreadId) -> TaskDescriptor<Self::Arguments> {
        let child = self.workload.child(thread);
        let TaskDescriptor { timestamp, flags, .. } = child;
        let same_function = flags.contains(EnqueueFlags::SAMETASK);
        self.action = Some(Action::Spawn(Spawn {
            function: if same_function {
                self.function
            } else {
                self.function_number(child.function)
            },
            timestamp,
            hint: if flags.intersects(IGNORES_HINT) {
                Hint::Value(0)
            } else {
                self.places.of_hint(child.hint, self.stride())
            },
            flags,
            argument_count: child.argument_count.min(MAX_TASK_ARGUMENTS as u8),
        }));
        let number = self.sink.counts().tasks;
        with_arguments(&child, Numbered { arguments: child.arguments, number })
    }

    fn perform_effect(&mut self, thread: ThreadId, port: &mut dyn EffectPort) -> EffectOutcome {
        let Some(LastStep { step: Step { op: Op::Effect(kind), .. }, .. }) = self.last_step else {
            return EffectOutcome::Failure("the trace cannot be written".to_owned());
        };
        let mut port = NotingPort { port, places: &mut self.places, claims: Vec::new() };
        let outcome = self.workload.perform_effect(thread, &mut port);
        match outcome {
            EffectOutcome::BeginRegion => self.marked = true,
            EffectOutcome::EndRegion => self.marked = false,
            _ => {}
        }
        self.action = Some(Effect::action(kind, port.claims, outcome.clone()));
        outcome
    }

    fn commit_flags(&mut self, flags: u8) {
        self.workload.commit_flags(flags);
    }

    fn block(&self, id: BlockId) -> &Block {
        self.workload.block(id)
    }

    fn function_name(&self, function: u64) -> String {
        self.workload.function_name(function)
    }

    fn position(&self, thread: ThreadId) -> Option<String> {
        self.workload.position(thread)
    }
}
