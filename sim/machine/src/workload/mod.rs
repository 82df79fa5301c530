//! The one interface through which programs, traces and Rust code drive the machine.
//!
//! A workload is a set of coroutines: the main thread, and one per core for the task running there.
//! The machine calls [`Workload::advance`]; the thread runs through work that no one else can see
//! and stops at an [`Op`]. The machine carries the op out at the right cycle and passes the result
//! to the next `advance`. An abort needs no call: the machine just starts another task on the thread.

mod block;
mod layout;
mod memory;
mod op;
mod repeats;
mod source;

pub use block::{Block, BlockId, Instruction, InstructionClass, NoTracer, Register, Tracer};
pub use layout::Layout;
pub use memory::{AccessKind, Memory, SparseMemory};
pub use op::{EffectKind, EffectOutcome, EffectPort, Fault, Op, Query, Step};
pub use repeats::{Admission, Permit, Repeat, Repeats};
pub use source::{CallSite, SourceLocation, Variable};
pub use swarmsim_abi::EnqueueFlags;

/// The main thread, or the thread that runs one core's tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ThreadId(usize);

impl ThreadId {
    /// Runs the code outside tasks.
    pub const MAIN: Self = Self(0);

    /// The thread that runs the tasks of `core`.
    #[inline]
    pub fn of_core(core: usize) -> Self {
        Self(core + 1)
    }

    /// The core that the thread runs on. The main thread borrows core 0.
    #[inline]
    pub fn core(self) -> usize {
        self.0.saturating_sub(1)
    }

    /// A dense index, from 0 to the number of cores inclusive.
    #[inline]
    pub fn index(self) -> usize {
        self.0
    }
}

/// A task as its parent describes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TaskDescriptor<Arguments> {
    /// Names the code to run. Statistics are grouped by it.
    pub function: u64,
    pub timestamp: u64,
    pub hint: u64,
    /// The machine only carries these.
    pub arguments: Arguments,
    /// How many 64-bit words of arguments the hardware would carry, which sets their cost.
    pub argument_count: u8,
    pub flags: EnqueueFlags,
}

/// The part of a run that the machine times. The rest runs untimed, one task at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimedRegion {
    /// From each [`EffectOutcome::BeginRegion`] to the next [`EffectOutcome::EndRegion`].
    Marked,
    /// From each [`Op::RunTasks`] until the tasks are done.
    Tasks,
    /// Everything.
    Whole,
}

/// Something that the machine can run.
pub trait Workload {
    /// What a task receives from its parent. The checker looks in it for addresses of stacks.
    type Arguments: Copy + Default + AsRef<[u64]>;
    type Memory: Memory;

    /// Whether a free of no live block is ignored instead of fatal. A trace needs this: replay can
    /// order a free before the allocation that it was recorded after.
    const IGNORES_BAD_FREES: bool = false;

    /// Called once, first. Threads then have indices from 0 to `cores` inclusive.
    fn prepare(&mut self, cores: usize);

    fn layout(&self) -> Layout;

    fn timed_region(&self) -> TimedRegion;

    fn memory(&mut self) -> &mut Self::Memory;

    /// `thread` will soon be advanced; see [`prefetch`](crate::prefetch).
    #[inline(always)]
    fn prefetch(&self, _thread: ThreadId) {}

    /// Points `thread` at the start of `task`, abandoning whatever it was running.
    fn start_task(&mut self, thread: ThreadId, task: &TaskDescriptor<Self::Arguments>);

    /// Runs `thread` to its next op. `reply` is the result of its last op, or 0.
    ///
    /// This runs ahead of simulated time, so it may change nothing but the thread's own state.
    /// Having run `limit` instructions it stops with [`Op::Pause`]: exactly then if `limit` is 1,
    /// and otherwise at the next convenient point.
    fn advance(
        &mut self,
        thread: ThreadId,
        reply: u64,
        limit: u32,
        tracer: &mut impl Tracer,
    ) -> Step;

    /// As [`advance`](Self::advance), but the thread may perform its L1 hits through `repeats`, and run
    /// on. That is optional, and only makes the simulation faster. It returns the step's instructions,
    /// and leaves its op in `op`.
    #[inline(always)]
    fn advance_repeating(
        &mut self,
        thread: ThreadId,
        reply: u64,
        limit: u32,
        tracer: &mut impl Tracer,
        _repeats: &mut Repeats,
        op: &mut Op,
    ) -> u32 {
        let step = self.advance(thread, reply, limit, tracer);
        *op = step.op;
        step.instructions
    }

    /// Takes `thread` back within its last step, to where it asks for the repeat that follows those
    /// `performed`. The machine has undone the later ones. If the thread has a tracer, `left_in_block`
    /// instructions then remain of the last block announced.
    fn rewind(&mut self, _thread: ThreadId, _performed: &[Repeat], _left_in_block: usize) {
        unreachable!("a workload that performs repeats must be able to rewind")
    }

    /// A thread whose step has run ahead on something that has since changed, and must be rewound to the
    /// present. The machine asks after each step of a task. It sees to changes of memory itself.
    #[inline(always)]
    fn take_misled(&mut self) -> Option<ThreadId> {
        None
    }

    /// As [`advance`](Self::advance), outside the timed region. Nothing else is running, so the
    /// thread may perform its own loads and stores. It should pause every few million instructions.
    fn advance_untimed(&mut self, thread: ThreadId, reply: u64) -> Step {
        self.advance(thread, reply, 1 << 20, &mut NoTracer)
    }

    /// The task that `thread`, stopped at [`Op::Enqueue`], is creating. Called once for each.
    fn child(&mut self, thread: ThreadId) -> TaskDescriptor<Self::Arguments>;

    /// Carries out the [`Op::Effect`] at which `thread`, now irrevocable, has stopped.
    fn perform_effect(&mut self, thread: ThreadId, port: &mut dyn EffectPort) -> EffectOutcome;

    /// A task that finished with these nonzero sticky flags (see [`Op::Finish`]) has committed.
    fn commit_flags(&mut self, _flags: u8) {}

    /// A block that `advance` has announced to its [`Tracer`].
    fn block(&self, id: BlockId) -> &Block;

    /// A name for [`TaskDescriptor::function`].
    fn function_name(&self, function: u64) -> String;

    /// Where `thread` has stopped, for messages about faults.
    fn position(&self, _thread: ThreadId) -> Option<String> {
        None
    }

    // The next two are only for recording.

    /// The task that has just been started, untimed, is in a domain nested this deep.
    fn note_depth(&mut self, _depth: u64) {}

    /// Whether the load at which `thread` has stopped ends its task, with nothing more done, if it
    /// reads the first of `values` and not if it reads the second. Nothing changes.
    fn is_guard(&mut self, _thread: ThreadId, _values: [u64; 2]) -> bool {
        false
    }

    // The rest is only for profiles, which make do with whatever a workload can tell them.

    /// Whether the next three methods have answers.
    const KNOWS_INSTRUCTIONS: bool = false;

    /// The address of the instruction that `thread` will run next.
    fn next_instruction(&self, _thread: ThreadId) -> Option<u64> {
        None
    }

    /// The address of the instruction that asked for the op, other than a pause, at which `thread` is.
    fn requesting_instruction(&self, _thread: ThreadId) -> Option<u64> {
        None
    }

    /// The last two instructions on the way to that one which are the program's, not a library's.
    fn call_site(&self, _thread: ThreadId) -> Option<CallSite> {
        None
    }

    fn source_location(&self, _instruction: u64) -> Option<SourceLocation> {
        None
    }

    /// The call of the function that holds `site.instruction`, even if that has been inlined.
    fn caller_location(&self, _site: CallSite) -> Option<SourceLocation> {
        None
    }

    /// The named parts of memory, sorted by address.
    fn variables(&self) -> Vec<Variable> {
        Vec::new()
    }
}
