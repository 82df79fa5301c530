//! The smallest machine that can run a program: it serves each request at once, runs tasks in the
//! order that they were enqueued, and can keep a log of what it was asked.

use std::collections::VecDeque;
use std::ops::Range;

use swarmsim_machine::workload::{
    AccessKind, BlockId, EffectOutcome, EffectPort, Fault, Memory, NoTracer, Op, Query, Step,
    TaskDescriptor, ThreadId, Tracer, Workload,
};
use swarmsim_riscv::{Capture, Program, ProgramOptions, Streams};

pub const TASK_CORE: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Untimed,
    RunAhead,
    SingleStep,
    Traced,
}

pub const MODES: [Mode; 4] = [Mode::Untimed, Mode::RunAhead, Mode::SingleStep, Mode::Traced];

#[derive(Default)]
pub struct Log {
    /// Each request but `Pause`, with the count of instructions up to it.
    pub requests: Vec<(u64, Op)>,
    pub blocks: Vec<BlockId>,
    pub strides: Vec<i64>,
    pub claims: Vec<(Range<u64>, AccessKind)>,
    pub outcomes: Vec<EffectOutcome>,
    pub children: Vec<TaskDescriptor<[u64; 5]>>,
    pub instructions: u64,
}

impl Tracer for Log {
    fn enter_block(&mut self, block: BlockId) {
        self.blocks.push(block);
    }

    fn per_thread_access(&mut self, stride: i64) {
        self.strides.push(stride);
    }
}

impl EffectPort for Log {
    fn claim(&mut self, _memory: &mut dyn Memory, bytes: Range<u64>, kind: AccessKind) {
        self.claims.push((bytes, kind));
    }

    fn cycles(&self) -> u64 {
        self.instructions
    }
}

pub struct Driver {
    pub program: Program,
    pub log: Log,
    pub keeps_requests: bool,
    mode: Mode,
    tasks: VecDeque<TaskDescriptor<[u64; 5]>>,
    output: Capture,
    error: Capture,
}

impl Driver {
    pub fn new(elf: &[u8], mode: Mode, arguments: &[&str]) -> Self {
        let arguments = arguments.iter().map(Into::into).collect();
        Self::with(elf, mode, ProgramOptions { arguments, ..Default::default() }, b"")
    }

    pub fn with(elf: &[u8], mode: Mode, options: ProgramOptions, input: &[u8]) -> Self {
        let (streams, output, error) = Streams::captured(input.to_vec());
        let mut program = Program::load(elf, ProgramOptions { streams, ..options }).unwrap();
        program.prepare(TASK_CORE + 1);
        let (log, tasks) = Default::default();
        Self { program, log, keeps_requests: false, mode, tasks, output, error }
    }

    pub fn output_bytes(&self) -> Vec<u8> {
        self.output.contents()
    }

    pub fn output(&self) -> String {
        String::from_utf8(self.output_bytes()).unwrap()
    }

    pub fn error(&self) -> String {
        String::from_utf8(self.error.contents()).unwrap()
    }

    /// Runs to the end.
    pub fn run(&mut self) -> EffectOutcome {
        self.run_thread(ThreadId::MAIN).err().unwrap_or(EffectOutcome::Continue)
    }

    /// Runs to the end, and gives the status as a shell would.
    pub fn status(&mut self) -> u8 {
        match self.run() {
            EffectOutcome::Exit(status) => status,
            EffectOutcome::Fault(fault) => 128 + fault.signal,
            other => panic!("{other:?}"),
        }
    }

    fn advance(&mut self, thread: ThreadId, reply: u64) -> Step {
        match self.mode {
            Mode::Untimed => self.program.advance_untimed(thread, reply),
            Mode::RunAhead => self.program.advance(thread, reply, 50, &mut NoTracer),
            Mode::Traced => self.program.advance(thread, reply, 50, &mut self.log),
            Mode::SingleStep => {
                let step = self.program.advance(thread, reply, 1, &mut NoTracer);
                assert!(step.instructions <= 1);
                step
            }
        }
    }

    fn run_thread(&mut self, thread: ThreadId) -> Result<(), EffectOutcome> {
        let mut reply = 0;
        loop {
            let Step { instructions, op } = self.advance(thread, reply);
            self.log.instructions += u64::from(instructions);
            if self.keeps_requests && op != Op::Pause {
                self.log.requests.push((self.log.instructions, op));
            }
            if let Op::Finish { flags } = op {
                self.program.commit_flags(flags);
                break;
            }
            reply = self.serve(thread, op)?;
        }
        Ok(())
    }

    fn serve(&mut self, thread: ThreadId, op: Op) -> Result<u64, EffectOutcome> {
        let fault = |kind, address| EffectOutcome::Fault(Fault::bad_access(kind, address));
        let memory = self.program.memory();
        match op {
            Op::Load { address, size } => {
                return memory.load(address, size).ok_or_else(|| fault(AccessKind::Load, address));
            }
            Op::Store { address, size, value } => {
                let allowed = memory.can_store(address, size);
                assert_eq!(memory.swap(address, size, value).is_some(), allowed);
                if !allowed {
                    return Err(fault(AccessKind::Store, address));
                }
            }
            Op::Query(Query::ThreadId) => return Ok(thread.core() as u64),
            Op::Enqueue => {
                let child = self.program.child(thread);
                self.log.children.push(child);
                self.tasks.push_back(child);
            }
            Op::RunTasks if thread == ThreadId::MAIN => {
                while let Some(task) = self.tasks.pop_front() {
                    self.program.start_task(ThreadId::of_core(TASK_CORE), &task);
                    self.run_thread(ThreadId::of_core(TASK_CORE))?;
                }
            }
            Op::Effect(_) => match self.program.perform_effect(thread, &mut self.log) {
                EffectOutcome::Continue => {}
                end @ (EffectOutcome::Exit(_)
                | EffectOutcome::Fault(_)
                | EffectOutcome::Failure(_)) => {
                    return Err(end);
                }
                outcome => self.log.outcomes.push(outcome),
            },
            _ => {}
        }
        Ok(0)
    }
}
