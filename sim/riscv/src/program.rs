//! A loaded program, and how the machine drives it.

use std::path::PathBuf;

use swarmsim_abi::MAX_TASK_ARGUMENTS;
use swarmsim_abi::instruction::FLAGS_IN_REGISTER;
use swarmsim_machine::workload::{
    Block, BlockId, CallSite, EffectOutcome, EffectPort, EnqueueFlags, Layout, NoTracer, Op,
    Repeat, Repeats, SourceLocation, Step, TaskDescriptor, ThreadId, TimedRegion, Tracer, Variable,
    Workload,
};

use crate::address_map::{MAIN_STACK, TASK_RETURN};
use crate::code::{Code, FINISH, RESOLVE};
use crate::elf::{self, LoadError};
use crate::float::Flags;
use crate::hart::Hart;
use crate::interpreter::Followed;
use crate::isa::Register::{self, A0, A1, A2, A3, A4, A5, A6, Gp, Ra, S0, Sp, Tp};
use crate::linux::Process;
use crate::memory::GuestMemory;
use crate::options::ProgramOptions;
use crate::symbols::{CallFrame, Symbols};
use crate::tracing::Tracing;

const TASK_ARGUMENTS: [Register; MAX_TASK_ARGUMENTS] = [A1, A2, A3, A4, A5];

/// A static RV64GC Linux executable, ready to run once.
#[derive(Debug)]
pub struct Program {
    /// One for each [`ThreadId`]. The main thread's holds the committed floating-point state.
    pub(crate) harts: Vec<Hart>,
    pub(crate) code: Code,
    pub(crate) memory: GuestMemory,
    pub(crate) process: Process,
    pub(crate) tracing: Tracing,
    pub(crate) followed: Followed,
    symbols: Symbols,
    timed_region: TimedRegion,
}

impl Program {
    pub fn load(elf: &[u8], options: ProgramOptions) -> Result<Self, LoadError> {
        let mut memory = GuestMemory::new(options.memory_limit).map_err(LoadError::memory)?;
        let image = elf::load(elf, &mut memory)?;
        let mut main = Hart::new(image.entry);
        let process;
        (process, main[Sp]) = Process::start(&image, options, &mut memory)?;
        if let Some(shortage) = memory.shortage() {
            return Err(LoadError::memory(shortage));
        }
        memory.take_code_changed();
        Ok(Self {
            harts: vec![main],
            code: Code::new(),
            memory,
            process,
            tracing: Tracing::default(),
            followed: Followed::default(),
            symbols: Symbols::new(elf, image.bias),
            timed_region: image.timed_region,
        })
    }

    /// The host files that the program has opened for reading, other than those it had created, as
    /// absolute paths in the order of first use.
    pub fn files_read(&self) -> &[PathBuf] {
        self.process.files_read()
    }

    /// The host files that the program has tried to open and not found, as absolute paths.
    pub fn files_missing(&self) -> impl Iterator<Item = &PathBuf> {
        self.process.files_missing()
    }

    pub(crate) fn main_hart(&mut self) -> &mut Hart {
        &mut self.harts[ThreadId::MAIN.index()]
    }
}

fn call_frame(hart: &Hart, pc: u64) -> CallFrame {
    CallFrame { pc, sp: hart[Sp], fp: hart[S0], ra: Some(hart[Ra]) }
}

fn has_overflowed(thread: ThreadId, stack_pointer: u64) -> bool {
    let stack =
        if thread == ThreadId::MAIN { MAIN_STACK } else { Layout::default().stack(thread.core()) };
    (stack.start - Layout::STACK_BYTES..stack.start).contains(&stack_pointer)
}

impl Workload for Program {
    type Arguments = [u64; MAX_TASK_ARGUMENTS];
    type Memory = GuestMemory;

    fn prepare(&mut self, cores: usize) {
        self.harts.resize(cores + 1, Hart::new(0));
        self.tracing.prepare(cores + 1);
    }

    fn layout(&self) -> Layout {
        Layout::default()
    }

    fn timed_region(&self) -> TimedRegion {
        self.timed_region
    }

    #[inline]
    fn memory(&mut self) -> &mut GuestMemory {
        &mut self.memory
    }

    #[inline(always)]
    fn prefetch(&self, thread: ThreadId) {
        if let Some(hart) = self.harts.get(thread.index()) {
            hart.prefetch();
        }
    }

    #[inline(always)]
    fn start_task(&mut self, thread: ThreadId, task: &TaskDescriptor<Self::Arguments>) {
        let main = self.main_hart();
        let (gp, tp, rounding_mode) = (main[Gp], main[Tp], main.rounding_mode);
        let hart = &mut self.harts[thread.index()];
        hart.reset(rounding_mode);
        hart[Ra] = TASK_RETURN;
        hart[Sp] = Layout::default().stack(thread.core()).end;
        hart[Gp] = gp;
        hart[Tp] = tp;
        hart[A0] = task.timestamp;
        for (register, argument) in TASK_ARGUMENTS.into_iter().zip(task.arguments) {
            hart[register] = argument;
        }
        hart.target = task.function;
        hart.next = self.code.recent_index(task.function);
        self.tracing.forget(thread);
    }

    #[inline]
    fn advance(
        &mut self,
        thread: ThreadId,
        reply: u64,
        limit: u32,
        tracer: &mut impl Tracer,
    ) -> Step {
        self.interpret(thread, reply, limit, tracer)
    }

    #[inline(always)]
    fn advance_repeating(
        &mut self,
        thread: ThreadId,
        reply: u64,
        limit: u32,
        tracer: &mut impl Tracer,
        repeats: &mut Repeats,
        op: &mut Op,
    ) -> u32 {
        self.interpret_repeating(thread, (reply, limit, op), repeats, tracer)
    }

    fn rewind(&mut self, thread: ThreadId, performed: &[Repeat], left_in_block: usize) {
        self.tracing.set_left_in_block(thread, left_in_block);
        self.harts[thread.index()].return_to_mark();
        for reply in [0].into_iter().chain(performed.iter().map(|repeat| repeat.value)) {
            self.interpret(thread, reply, u32::MAX, &mut NoTracer);
        }
    }

    #[inline]
    fn advance_untimed(&mut self, thread: ThreadId, reply: u64) -> Step {
        self.tracing.forget(thread);
        self.interpret_untimed(thread, reply)
    }

    #[inline(always)]
    fn child(&mut self, thread: ThreadId) -> TaskDescriptor<Self::Arguments> {
        let hart = &self.harts[thread.index()];
        let enqueue = self.code.steps[hart.next as usize - 1];
        let immediate = enqueue.immediate as u32 & 0xfff;
        let flags = if immediate & FLAGS_IN_REGISTER == 0 { immediate.into() } else { hart[A6] };
        let argument_count = enqueue.small_operand();
        TaskDescriptor {
            function: hart[enqueue.rs1],
            timestamp: hart[A0],
            hint: hart[enqueue.rs2],
            // The registers of absent arguments hold leftovers, which must not reach the child.
            arguments: std::array::from_fn(|index| {
                let is_given = index < usize::from(argument_count);
                std::hint::select_unpredictable(is_given, hart[TASK_ARGUMENTS[index]], 0)
            }),
            argument_count,
            flags: EnqueueFlags::from_bits_truncate(flags as u16),
        }
    }

    fn perform_effect(&mut self, thread: ThreadId, port: &mut dyn EffectPort) -> EffectOutcome {
        // An effect can send the thread elsewhere, so it ends the block.
        self.tracing.set_left_in_block(thread, 0);
        self.effect(thread, port)
    }

    #[inline]
    fn commit_flags(&mut self, flags: u8) {
        self.main_hart().float_flags |= Flags::from_bits_truncate(flags);
    }

    #[inline]
    fn block(&self, id: BlockId) -> &Block {
        self.tracing.block(id)
    }

    fn function_name(&self, function: u64) -> String {
        self.symbols.name(function)
    }

    fn position(&self, thread: ThreadId) -> Option<String> {
        let hart = &self.harts[thread.index()];
        match hart.next {
            FINISH => None,
            // After a wild jump, the return address is the best clue.
            RESOLVE => Some(format!(
                "{:#x}, with a return address in {}",
                hart.target,
                self.symbols.position(hart[Ra].saturating_sub(2))
            )),
            next => {
                let frame = call_frame(hart, self.code.sites[next as usize - 1].address);
                let mut own = self.symbols.position(frame.pc);
                if has_overflowed(thread, frame.sp) {
                    own += ", which has overflowed its stack";
                }
                Some(match self.symbols.likely_caller(frame, &self.memory) {
                    Some(caller) => format!("{own}, probably called from {caller}"),
                    None => own,
                })
            }
        }
    }

    fn is_guard(&mut self, thread: ThreadId, [stale, fresh]: [u64; 2]) -> bool {
        stale != fresh && self.would_finish(thread, stale) && !self.would_finish(thread, fresh)
    }

    const KNOWS_INSTRUCTIONS: bool = true;

    #[inline]
    fn next_instruction(&self, thread: ThreadId) -> Option<u64> {
        let hart = &self.harts[thread.index()];
        match hart.next {
            FINISH => None,
            RESOLVE => Some(hart.target),
            next => Some(self.code.sites[next as usize].address),
        }
    }

    #[inline]
    fn requesting_instruction(&self, thread: ThreadId) -> Option<u64> {
        let next = self.harts[thread.index()].next;
        (next > FINISH).then(|| self.code.sites[next as usize - 1].address)
    }

    fn call_site(&self, thread: ThreadId) -> Option<CallSite> {
        let (hart, pc) = (&self.harts[thread.index()], self.requesting_instruction(thread)?);
        Some(self.symbols.call_site(call_frame(hart, pc), &self.memory))
    }

    fn source_location(&self, instruction: u64) -> Option<SourceLocation> {
        self.symbols.source_location(instruction)
    }

    fn caller_location(&self, site: CallSite) -> Option<SourceLocation> {
        self.symbols.caller_location(site)
    }

    fn variables(&self) -> Vec<Variable> {
        let mut variables = self.symbols.variables();
        variables.push(Variable { name: "(main stack)".to_owned(), bytes: MAIN_STACK });
        variables
    }
}
