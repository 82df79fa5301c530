//! A graph as it was read: encoded events, in which tasks and blocks go by the numbers of their names.

use string_interner::backend::StringBackend;
use string_interner::{DefaultSymbol, StringInterner, Symbol};
use swarmsim_machine::workload::{EnqueueFlags, TimedRegion};

use super::op::{JsonOp, Meaning};
use super::values::Name;
use crate::binary::Context;
use crate::binary::bytes::{Put, Reader};
use crate::binary::encode::Encoder;
use crate::event::{Action, Event, Hint, MOST_INSTRUCTIONS, Spawn};

/// Stands for a child's description, which its own entry gives.
const UNDESCRIBED: Spawn = Spawn {
    function: 0,
    timestamp: 0,
    hint: Hint::Value(0),
    flags: EnqueueFlags::empty(),
    argument_count: 0,
};

const INTACT: &str = "a draft decodes as it was encoded";

/// Numbers names in the order of their first use.
#[derive(Debug, Default)]
pub struct Names(StringInterner<StringBackend>);

impl Names {
    pub fn number(&mut self, name: &str) -> u32 {
        self.0.get_or_intern(name).to_usize() as u32
    }

    pub fn name(&self, number: u32) -> &str {
        let symbol = DefaultSymbol::try_from_usize(number as usize);
        symbol.and_then(|symbol| self.0.resolve(symbol)).expect("the number is a name's")
    }

    pub fn count(&self) -> u32 {
        self.0.len() as u32
    }
}

#[derive(Debug, Default)]
pub struct Draft {
    pub tasks: Names,
    pub blocks: Names,
    pub functions: Names,
    /// For each task, in the order of the file, its description and then its events.
    bytes: Vec<u8>,
    /// By task, one more than where it starts in `bytes`; or 0.
    starts: Vec<usize>,
    /// The id of the task being read, once it is known.
    pub current_id: Option<Name>,
    pub main: Option<Ops>,
    pub cores: Option<usize>,
    pub region: Option<TimedRegion>,
}

impl Draft {
    /// Ends the task being read.
    pub fn define(&mut self, spawn: &Spawn, ops: Ops) -> Result<(), String> {
        let Name(id) = self.current_id.as_ref().ok_or("a task has no `id`")?;
        let task = self.tasks.number(id) as usize;
        self.starts.resize(self.tasks.count() as usize, 0);
        if self.starts[task] != 0 {
            return Err("an earlier task has the same id".to_owned());
        }
        self.starts[task] = self.bytes.len() + 1;
        Encoder::default().spawn(&mut self.bytes, spawn);
        self.bytes.extend(ops.end_with(Action::Finish));
        self.current_id = None;
        Ok(())
    }

    /// Orders tasks as the file does. `None` if no task has the id.
    pub fn position(&self, task: u32) -> Option<usize> {
        self.starts.get(task as usize)?.checked_sub(1)
    }

    /// The description and events of a task that has a [`position`](Self::position).
    pub fn task(&self, task: u32) -> (Spawn, Events<'_>) {
        let mut input = Reader::new(&self.bytes, self.starts[task as usize] - 1);
        let spawn = Context::default().spawn(&mut input).expect(INTACT);
        (spawn, Events::new(input))
    }
}

/// One `ops` list. Each `compute` joins the event after it.
#[derive(Debug, Default)]
pub struct Ops {
    bytes: Vec<u8>,
    encoder: Encoder,
    instructions: u64,
    program_ended: bool,
}

impl Ops {
    pub fn add(&mut self, op: JsonOp, draft: &mut Draft) -> Result<(), String> {
        if self.program_ended {
            return Err("an op follows the end of the program".to_owned());
        }
        match op.meaning(&mut |Name(block)| draft.blocks.number(&block))? {
            (Meaning::Compute(instructions), _) => self.compute(instructions),
            (Meaning::Spawn(Name(child)), own) => self.spawn(draft.tasks.number(&child), own),
            (Meaning::Allocate(action, block), own) => {
                self.push(action, own);
                self.bytes.put_number(block.into());
            }
            (Meaning::Other(action), own) => self.push(action, own),
        }
        Ok(())
    }

    fn compute(&mut self, instructions: u64) {
        if self.instructions + instructions > MOST_INSTRUCTIONS {
            self.push(Action::Compute, 0);
        }
        self.instructions += instructions;
    }

    pub fn spawn(&mut self, child: u32, own_instructions: u64) {
        self.push(Action::Spawn(UNDESCRIBED), own_instructions);
        self.bytes.put_number(child.into());
    }

    pub fn push(&mut self, action: Action, own_instructions: u64) {
        self.compute(own_instructions);
        self.program_ended = action.ends_program();
        let event = Event { instructions: std::mem::take(&mut self.instructions), action };
        self.encoder.event(&mut self.bytes, &event, &[]);
    }

    /// The encoded events, for [`Events::new`].
    pub fn end_with(mut self, action: Action) -> Vec<u8> {
        if !self.program_ended {
            // A task's last instruction finishes it, but the main thread's is not a system call.
            if action != Action::Finish && self.instructions > 0 {
                self.push(Action::Compute, 0);
            }
            self.push(action, 0);
        }
        self.bytes
    }
}

/// Gives each event, with the number of the name of the task that it spawns or the block that it
/// allocates.
#[derive(Debug)]
pub struct Events<'a> {
    input: Option<Reader<'a>>,
    context: Context,
}

impl<'a> Events<'a> {
    pub fn new(input: Reader<'a>) -> Self {
        Self { input: Some(input), context: Context::default() }
    }
}

impl Iterator for Events<'_> {
    type Item = (Event, u32);

    fn next(&mut self) -> Option<(Event, u32)> {
        let input = self.input.as_mut()?;
        let (event, _) = self.context.event(input).expect(INTACT);
        let creates = matches!(event.action, Action::Spawn(_) | Action::Allocate { .. });
        let name = if creates { input.number().expect(INTACT) as u32 } else { 0 };
        if event.action == Action::Finish || event.action.ends_program() {
            self.input = None;
        }
        Some((event, name))
    }
}
