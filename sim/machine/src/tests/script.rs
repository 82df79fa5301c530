//! A workload whose tasks are `async` closures, so that a test reads like the program it runs.

use std::cell::RefCell;
use std::ops::Range;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use super::script_code::{Path, Unheard, plain_block};
use crate::workload::*;

type Body = Pin<Box<dyn Future<Output = ()>>>;
type Function = Rc<dyn Fn(Thread) -> Body>;

/// Accesses below this address fail, like those through a null pointer.
const FIRST_VALID_ADDRESS: u64 = 0x1000;

/// What a thread and the workload pass to each other.
#[derive(Default)]
struct Mailbox {
    step: Option<Step>,
    instructions: u32,
    path: Path,
    reply: u64,
    /// To rewind, the task runs again on these.
    task: TaskDescriptor<[u64; 1]>,
    replies: Vec<u64>,
    replies_before_repeats: usize,
    child: TaskDescriptor<[u64; 1]>,
    child_function: Option<Function>,
    outcome: Option<EffectOutcome>,
    /// For a system call to fill with ones.
    buffer: Range<u64>,
}

#[derive(Clone)]
pub struct Thread {
    pub timestamp: u64,
    pub argument: u64,
    pub stack_top: u64,
    mailbox: Rc<RefCell<Mailbox>>,
}

/// Where and how to enqueue a task.
#[derive(Clone, Copy)]
pub struct At {
    pub timestamp: u64,
    pub hint: u64,
    pub flags: EnqueueFlags,
    pub argument: u64,
}

pub fn at(timestamp: u64) -> At {
    At { timestamp, hint: 0, flags: EnqueueFlags::NOHINT, argument: 0 }
}

impl At {
    pub fn on_tile(self, tile: u64) -> Self {
        Self { hint: tile, flags: EnqueueFlags::NOHASH | EnqueueFlags::NONSERIALHINT, ..self }
    }

    pub fn hinted(self, hint: u64) -> Self {
        Self { hint, flags: EnqueueFlags::empty(), ..self }
    }

    pub fn with(self, flags: EnqueueFlags) -> Self {
        Self { flags: self.flags | flags, ..self }
    }

    pub fn passing(self, argument: u64) -> Self {
        Self { argument, ..self }
    }
}

impl Thread {
    pub fn compute(&self, instructions: u32) {
        self.mailbox.borrow_mut().instructions += instructions;
    }

    /// Says what the next instructions are.
    pub fn describe(&self, address: u64, instructions: Vec<Instruction>) {
        let mailbox = &mut *self.mailbox.borrow_mut();
        let position = mailbox.path.run + u64::from(mailbox.instructions);
        mailbox.path.described.push_back((position, Block { address, instructions }));
    }

    /// One instruction.
    pub async fn ask(&self, op: Op) -> u64 {
        let instructions = std::mem::take(&mut self.mailbox.borrow_mut().instructions) + 1;
        let mut step = Some(Step { instructions, op });
        std::future::poll_fn(|_| {
            let mut mailbox = self.mailbox.borrow_mut();
            mailbox.step = step.take();
            if mailbox.step.is_some() { Poll::Pending } else { Poll::Ready(mailbox.reply) }
        })
        .await
    }

    pub async fn load(&self, address: u64) -> u64 {
        self.ask(Op::Load { address, size: 8 }).await
    }

    pub async fn store(&self, address: u64, value: u64) {
        self.ask(Op::Store { address, size: 8, value }).await;
    }

    pub async fn add(&self, address: u64, amount: u64) {
        let old = self.load(address).await;
        self.store(address, old.wrapping_add(amount)).await;
    }

    pub async fn allocate(&self, bytes: u64) -> u64 {
        self.ask(Op::Allocate { bytes, alignment: 0 }).await
    }

    pub async fn free(&self, address: u64) {
        self.ask(Op::Free { address }).await;
    }

    pub async fn deepen(&self) {
        self.ask(Op::Deepen { max_timestamp: u64::MAX }).await;
    }

    pub async fn spin(&self) {
        loop {
            self.compute(40);
            self.ask(Op::Pause).await;
        }
    }

    pub async fn effect(&self, outcome: EffectOutcome) {
        self.mailbox.borrow_mut().outcome = Some(outcome);
        self.ask(Op::Effect(EffectKind::SystemCall)).await;
    }

    /// A system call that writes ones to whole words.
    pub async fn read_ones(&self, buffer: Range<u64>) {
        self.mailbox.borrow_mut().buffer = buffer;
        self.effect(EffectOutcome::Continue).await;
    }

    pub async fn spawn(&self, at: At, task: impl AsyncFn(Thread) + Copy + 'static) {
        self.mailbox.borrow_mut().child_function =
            Some(Rc::new(move |thread| Box::pin(async move { task(thread).await })));
        self.enqueue(at).await;
    }

    /// Enqueues the running task's function again.
    pub async fn respawn(&self, at: At) {
        self.mailbox.borrow_mut().child_function = None;
        self.enqueue(at.with(EnqueueFlags::SAMETASK)).await;
    }

    async fn enqueue(&self, At { timestamp, hint, flags, argument }: At) {
        self.mailbox.borrow_mut().child = TaskDescriptor {
            function: 0,
            timestamp,
            hint,
            arguments: [argument],
            argument_count: 1,
            flags,
        };
        self.ask(Op::Enqueue).await;
    }

    pub async fn run_tasks(&self) {
        self.ask(Op::RunTasks).await;
    }
}

#[derive(Default)]
pub struct GuardedMemory(SparseMemory);

impl Memory for GuardedMemory {
    fn load(&self, address: u64, size: u8) -> Option<u64> {
        self.0.load(address, size).filter(|_| address >= FIRST_VALID_ADDRESS)
    }

    fn can_store(&self, address: u64, size: u8) -> bool {
        address >= FIRST_VALID_ADDRESS && self.0.can_store(address, size)
    }

    fn swap(&mut self, address: u64, size: u8, value: u64) -> Option<u64> {
        self.can_store(address, size).then(|| self.0.swap(address, size, value)).flatten()
    }

    fn zero(&mut self, bytes: Range<u64>) {
        self.0.zero(bytes);
    }
}

pub struct Script {
    region: TimedRegion,
    memory: GuardedMemory,
    functions: Vec<Function>,
    threads: Vec<Option<(Body, Rc<RefCell<Mailbox>>)>>,
    blocks: Vec<Block>,
    /// How many effects were carried out.
    pub effects: u64,
}

impl Script {
    /// `main` enqueues tasks, which then run, timed.
    pub fn tasks(main: impl AsyncFn(Thread) + Copy + 'static) -> Self {
        Self::new(TimedRegion::Tasks, async move |thread: Thread| {
            main(thread.clone()).await;
            thread.run_tasks().await;
        })
    }

    pub fn new(region: TimedRegion, main: impl AsyncFn(Thread) + Copy + 'static) -> Self {
        let main: Function = Rc::new(move |thread| Box::pin(async move { main(thread).await }));
        Self {
            region,
            memory: GuardedMemory::default(),
            functions: vec![main],
            threads: Vec::new(),
            blocks: vec![plain_block()],
            effects: 0,
        }
    }

    pub fn word(&self, address: u64) -> u64 {
        self.memory.load(address, 8).unwrap()
    }

    fn mailbox(&self, thread: ThreadId) -> std::cell::RefMut<'_, Mailbox> {
        self.threads[thread.index()].as_ref().unwrap().1.borrow_mut()
    }
}

impl Workload for Script {
    type Arguments = [u64; 1];
    type Memory = GuardedMemory;

    fn prepare(&mut self, cores: usize) {
        self.threads.resize_with(cores + 1, || None);
        self.start_task(ThreadId::MAIN, &TaskDescriptor::default());
    }

    fn layout(&self) -> Layout {
        Layout::default()
    }

    fn timed_region(&self) -> TimedRegion {
        self.region
    }

    fn memory(&mut self) -> &mut GuardedMemory {
        &mut self.memory
    }

    fn start_task(&mut self, id: ThreadId, task: &TaskDescriptor<[u64; 1]>) {
        let mailbox = Rc::new(RefCell::new(Mailbox { task: *task, ..Mailbox::default() }));
        let stack_top = self.layout().stack(id.core()).end;
        let thread = Thread {
            timestamp: task.timestamp,
            argument: task.arguments[0],
            stack_top,
            mailbox: mailbox.clone(),
        };
        let function = self.functions[task.function as usize].clone();
        self.threads[id.index()] = Some((function(thread), mailbox));
    }

    fn advance(&mut self, id: ThreadId, reply: u64, limit: u32, tracer: &mut impl Tracer) -> Step {
        let (body, mailbox) = self.threads[id.index()].as_mut().unwrap();
        if mailbox.borrow().step.is_none() {
            mailbox.borrow_mut().reply = reply;
            mailbox.borrow_mut().replies.push(reply);
            if body.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready() {
                let mut mailbox = mailbox.borrow_mut();
                mailbox.outcome = Some(EffectOutcome::Exit(0));
                let op = if id == ThreadId::MAIN {
                    Op::Effect(EffectKind::SystemCall)
                } else {
                    Op::Finish { flags: 0 }
                };
                mailbox.step = Some(Step { instructions: mailbox.instructions, op });
            }
        }
        let Mailbox { step: pending, path, .. } = &mut *mailbox.borrow_mut();
        let step = pending.take_if(|step| step.instructions <= limit).unwrap_or_else(|| {
            pending.as_mut().unwrap().instructions -= limit;
            Step { instructions: limit, op: Op::Pause }
        });
        path.follow(step.instructions, &mut self.blocks, tracer);
        step
    }

    fn child(&mut self, thread: ThreadId) -> TaskDescriptor<[u64; 1]> {
        let Some(function) = self.mailbox(thread).child_function.take() else {
            return self.mailbox(thread).child;
        };
        self.functions.push(function);
        TaskDescriptor { function: self.functions.len() as u64 - 1, ..self.mailbox(thread).child }
    }

    fn advance_repeating(
        &mut self,
        id: ThreadId,
        reply: u64,
        limit: u32,
        tracer: &mut impl Tracer,
        repeats: &mut Repeats,
        op: &mut Op,
    ) -> u32 {
        let mut step = self.advance(id, reply, limit, tracer);
        let mailbox = self.threads[id.index()].as_ref().unwrap().1.clone();
        let remember = || {
            let mailbox = &mut *mailbox.borrow_mut();
            mailbox.replies_before_repeats = mailbox.replies.len();
        };
        while let Some(reply) = repeats.perform(step, &mut self.memory, remember) {
            step = step.then(self.advance(id, reply, limit, tracer));
        }
        *op = step.op;
        step.instructions
    }

    fn rewind(&mut self, id: ThreadId, performed: &[Repeat], _left_in_block: usize) {
        let Mailbox { task, replies, replies_before_repeats, .. } =
            std::mem::take(&mut *self.mailbox(id));
        self.start_task(id, &task);
        for &reply in &replies[..replies_before_repeats + performed.len()] {
            self.advance(id, reply, u32::MAX, &mut Unheard);
        }
        let mut mailbox = self.mailbox(id);
        (mailbox.replies_before_repeats, mailbox.buffer) = (replies_before_repeats, 0..0);
    }

    fn perform_effect(&mut self, thread: ThreadId, port: &mut dyn EffectPort) -> EffectOutcome {
        self.effects += 1;
        let buffer = std::mem::take(&mut self.mailbox(thread).buffer);
        port.claim(&mut self.memory, buffer.clone(), AccessKind::Store);
        for address in buffer.step_by(8) {
            self.memory.swap(address, 8, 1);
        }
        self.mailbox(thread).outcome.take().unwrap()
    }

    fn block(&self, id: BlockId) -> &Block {
        &self.blocks[id.0 as usize]
    }

    fn function_name(&self, function: u64) -> String {
        format!("f{function}")
    }
}
