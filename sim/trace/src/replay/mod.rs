//! Replay: a trace as a workload. Each thread is a cursor into the trace.

mod bindings;
mod memory;
mod path;
mod repeats;
mod written;

use swarmsim_machine::workload::{
    Block, BlockId, EffectKind, EffectOutcome, EffectPort, Layout, Op, Query, Repeat, Repeats,
    Step, TaskDescriptor, ThreadId, TimedRegion, Tracer, Workload,
};

use self::bindings::{Bindings, digest};
use self::memory::ReplayMemory;
use self::path::{Code, Path};
use crate::cursor::{CACHE_BYTES, ChunkCache, Cursor, Position, RecordStart};
use crate::error::TraceError;
use crate::event::{Action, Effect, Event, Stride};
use crate::trace::Trace;

/// All that a pending task needs to carry: its number.
#[derive(Clone, Copy, Debug, Default)]
pub struct TaskNumber(u32);

impl AsRef<[u64]> for TaskNumber {
    /// It is never an address.
    fn as_ref(&self) -> &[u64] {
        &[]
    }
}

/// What a thread must do before it reads another event.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Next {
    #[default]
    Read,
    /// Finish the event that the limit on instructions interrupted.
    Resume,
    Start(RecordStart),
    /// Start the main thread's next record.
    StartMain,
    /// The reply is the address of this allocation.
    Bind(u32),
    /// The reply is the number of its tile.
    NoteTile,
    /// The reply says whether there is a block at this allocation's address.
    FreeIfLive(u32),
    /// The reply is that of a guard at this address.
    WaitIfUnwritten(u64),
}

/// An event, with its addresses bound.
#[derive(Clone, Copy, Debug)]
struct Request {
    instructions: u64,
    op: Op,
    stride: Option<Stride>,
    then: Next,
}

impl Request {
    fn instant(op: Op) -> Self {
        Self { instructions: 0, op, stride: None, then: Next::Read }
    }
}

/// The fields that every step needs come first.
#[derive(Clone, Debug, Default)]
#[repr(C, align(64))]
struct Thread {
    next: Next,
    /// The digests of the blocks that the step has named.
    blocks_used: u64,
    cursor: Cursor,
    path: Path,
    child: TaskDescriptor<TaskNumber>,
    interrupted: Option<Request>,
    effect: Option<Box<Effect>>,
    /// Just after the step's first repeat.
    mark: Position,
}

impl Thread {
    fn is_at_guard(&self) -> bool {
        matches!(self.next, Next::WaitIfUnwritten(_))
    }
}

/// One run of a [`Trace`].
#[derive(Debug)]
pub struct Replay<'a> {
    trace: &'a Trace,
    threads: Vec<Thread>,
    main_records: std::slice::Iter<'a, RecordStart>,
    cache: ChunkCache<'a>,
    bindings: Bindings,
    code: Code<'a>,
    memory: ReplayMemory,
}

impl<'a> Replay<'a> {
    /// Verification needs `keep_values`, which costs memory for every word that is written.
    pub fn new(trace: &'a Trace, keep_values: bool) -> Self {
        Self {
            trace,
            threads: Vec::new(),
            main_records: trace.index.main.iter(),
            cache: ChunkCache::new(&trace.chunks, CACHE_BYTES),
            bindings: Bindings::new(trace.free_space.clone(), trace.tables.cores),
            code: Code::new(&trace.tables.blocks),
            memory: ReplayMemory::new(keep_values, trace.index.has_guards),
        }
    }

    /// Does what [`Next`] asks. Returns a request if that takes the place of reading an event.
    #[inline(always)]
    fn catch_up(&mut self, id: ThreadId, reply: u64) -> Result<Option<Request>, TraceError> {
        let thread = &mut self.threads[id.index()];
        match thread.next {
            Next::Read => {}
            Next::Resume => return Ok(thread.interrupted.take()),
            Next::Start(RecordStart::MISSING) => {
                return Ok(Some(Request::instant(Op::Finish { flags: 0 })));
            }
            Next::Start(start) => thread.cursor.seek(start, &mut self.cache)?,
            Next::StartMain => match self.main_records.next() {
                Some(&start) => thread.cursor.seek(start, &mut self.cache)?,
                // The task that ended the program has been discarded, by one of the same timestamp.
                None => {
                    let ending = self.trace.index.ending.clone().expect("a checked trace ends");
                    return Ok(Some(self.stop(id, ending)));
                }
            },
            Next::Bind(number) => {
                self.bindings.note_early_uses(id.index(), 0);
                self.bindings.bind(number, reply)
            }
            Next::NoteTile => self.bindings.note_tile(id.core(), reply as usize),
            Next::WaitIfUnwritten(address) => {
                return Ok(self.memory.is_unwritten(address).then(|| Request::instant(Op::Wait)));
            }
            Next::FreeIfLive(number) => {
                let address = self.bindings.block(number).filter(|_| reply != 0).unwrap_or(0);
                return Ok(Some(Request::instant(Op::Free { address })));
            }
        }
        Ok(None)
    }

    #[inline(always)]
    fn request(&mut self, id: ThreadId, reply: u64) -> Result<Request, TraceError> {
        if !matches!(self.threads[id.index()].next, Next::Read)
            && let Some(request) = self.catch_up(id, reply)?
        {
            return Ok(request);
        }
        let thread = &mut self.threads[id.index()];
        let event;
        (event, thread.path.unannounced) = thread.cursor.next(&mut self.cache)?;
        thread.blocks_used |= event.action.allocation().map_or(0, digest);
        Ok(self.bind(id, event))
    }

    #[inline(always)]
    fn bind(&mut self, id: ThreadId, event: Event) -> Request {
        let thread = &mut self.threads[id.index()];
        let (mut stride, mut then) = (None, Next::Read);
        let op = match event.action {
            Action::Compute => Op::Pause,
            Action::Access { kind, size, address, is_guard } => {
                stride = address.stride;
                let address = self.bindings.address(address, id.core());
                if is_guard {
                    then = Next::WaitIfUnwritten(address);
                }
                self.memory.op(kind, address, size)
            }
            Action::Spawn(spawn) => {
                stride = spawn.hint.stride();
                thread.child = TaskDescriptor {
                    function: spawn.function.into(),
                    timestamp: spawn.timestamp,
                    hint: self.bindings.hint(spawn.hint, id.core()),
                    arguments: TaskNumber(thread.cursor.counts().tasks - 1),
                    argument_count: spawn.argument_count,
                    flags: spawn.flags,
                };
                Op::Enqueue
            }
            Action::Finish => Op::Finish { flags: 0 },
            Action::Deepen { max_timestamp } => Op::Deepen { max_timestamp },
            Action::Undeepen => Op::Undeepen,
            Action::Allocate { bytes, alignment } => {
                then = Next::Bind(thread.cursor.counts().allocations - 1);
                Op::Allocate { bytes, alignment }
            }
            // An abort may have undone the allocation. Asking takes no time.
            Action::Free(Some(number)) => {
                then = Next::FreeIfLive(number);
                Op::BlockSize { address: self.bindings.block(number).unwrap_or(0) }
            }
            Action::Free(None) => Op::Free { address: 0 },
            Action::BlockSize => Op::BlockSize { address: 0 },
            Action::Query(Query::TileId) => {
                then = Next::NoteTile;
                Op::Query(Query::TileId)
            }
            Action::Query(query) => Op::Query(query),
            Action::Heartbeat => Op::Heartbeat,
            Action::Run => {
                then = Next::StartMain;
                Op::RunTasks
            }
            Action::Effect(effect) => Op::Effect(thread.effect.insert(effect).kind),
        };
        Request { instructions: event.instructions, op, stride, then }
    }

    #[inline(never)]
    fn step<T: Tracer>(&mut self, id: ThreadId, reply: u64, limit: u32, tracer: &mut T) -> Step {
        // The trace was checked when it was opened, so this fails only if the file has changed since.
        let request = self
            .request(id, reply)
            .unwrap_or_else(|error| self.stop(id, EffectOutcome::Failure(error.to_string())));
        let thread = &mut self.threads[id.index()];
        let running = request.instructions.min(limit.into());
        if T::ENABLED {
            thread.path.follow(
                (running, request.instructions),
                request.op,
                &thread.cursor,
                &self.code,
                tracer,
            );
        }
        if running < request.instructions {
            thread.interrupted =
                Some(Request { instructions: request.instructions - running, ..request });
            thread.next = Next::Resume;
            return Step { instructions: limit, op: Op::Pause };
        }
        match request.stride {
            Some(stride) if stride.cores.get() == 1 => tracer.per_thread_access(stride.bytes),
            Some(stride) => tracer.per_tile_access(stride.bytes),
            None => {}
        }
        thread.next = request.then;
        Step { instructions: running as u32, op: request.op }
    }

    #[cold]
    fn stop(&mut self, id: ThreadId, outcome: EffectOutcome) -> Request {
        let (thread, kind) = (&mut self.threads[id.index()], EffectKind::Serialize);
        thread.effect = Some(Box::new(Effect { kind, claims: Vec::new(), outcome }));
        thread.path = Path::default();
        Request::instant(Op::Effect(kind))
    }
}

impl Workload for Replay<'_> {
    type Arguments = TaskNumber;
    type Memory = ReplayMemory;

    const IGNORES_BAD_FREES: bool = true;

    fn prepare(&mut self, cores: usize) {
        self.threads = vec![Thread::default(); cores + 1];
        self.bindings.prepare(cores + 1);
        self.threads[ThreadId::MAIN.index()].next = Next::StartMain;
    }

    fn layout(&self) -> Layout {
        self.trace.free_space.layout.clone()
    }

    fn timed_region(&self) -> TimedRegion {
        self.trace.tables.region
    }

    #[inline]
    fn memory(&mut self) -> &mut ReplayMemory {
        &mut self.memory
    }

    #[inline(always)]
    fn prefetch(&self, id: ThreadId) {
        if let Some(thread) = self.threads.get(id.index()) {
            swarmsim_machine::prefetch_lines::<3>(thread);
        }
    }

    #[inline]
    fn start_task(&mut self, id: ThreadId, task: &TaskDescriptor<TaskNumber>) {
        let thread = &mut self.threads[id.index()];
        thread.next = Next::Start(self.trace.index.tasks[task.arguments.0 as usize]);
        thread.path = Path::default();
    }

    #[inline]
    fn advance(&mut self, id: ThreadId, reply: u64, limit: u32, tracer: &mut impl Tracer) -> Step {
        self.step(id, reply, limit, tracer)
    }

    #[inline(always)]
    fn advance_repeating(
        &mut self,
        id: ThreadId,
        reply: u64,
        limit: u32,
        tracer: &mut impl Tracer,
        repeats: &mut Repeats,
        op: &mut Op,
    ) -> u32 {
        self.run_through_hits(id, (reply, limit, op), repeats, tracer)
    }

    #[inline(always)]
    fn take_misled(&mut self) -> Option<ThreadId> {
        let index = self.bindings.misled.pop()?;
        Some(index.checked_sub(1).map_or(ThreadId::MAIN, ThreadId::of_core))
    }

    fn rewind(&mut self, id: ThreadId, performed: &[Repeat], left_in_block: usize) {
        self.return_to_repeat(id, performed, left_in_block);
    }

    #[inline]
    fn child(&mut self, id: ThreadId) -> TaskDescriptor<TaskNumber> {
        let child = self.threads[id.index()].child;
        self.cache.prefetch(self.trace.index.tasks[child.arguments.0 as usize]);
        child
    }

    fn perform_effect(&mut self, id: ThreadId, port: &mut dyn EffectPort) -> EffectOutcome {
        let effect = self.threads[id.index()].effect.take().expect("the thread is at an effect");
        for claim in effect.claims {
            let start = self.bindings.address(claim.address, id.core());
            port.claim(&mut self.memory, start..start.saturating_add(claim.bytes), claim.kind);
        }
        effect.outcome
    }

    fn is_guard(&mut self, id: ThreadId, _values: [u64; 2]) -> bool {
        self.threads[id.index()].is_at_guard()
    }

    fn block(&self, id: BlockId) -> &Block {
        self.code.block(id)
    }

    fn function_name(&self, function: u64) -> String {
        self.trace.tables.functions[function as usize].clone()
    }
}
