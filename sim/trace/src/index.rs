//! One pass over a trace, which checks it and finds where each record starts.
//!
//! A task's record must come after the one spawn that creates it. So the tasks form a tree, whatever
//! the file says, and replay ends.

use swarmsim_machine::workload::EffectOutcome;

use crate::cursor::{Chunks, RecordStart, Walk};
use crate::error::TraceError;
use crate::event::{Action, Counts, Owner, Tables};
use crate::footprint::Footprint;

#[derive(Debug)]
pub struct Index {
    /// The main thread's records: one more for each `Run`.
    pub main: Vec<RecordStart>,
    pub tasks: Vec<RecordStart>,
    pub footprint: Footprint,
    pub has_guards: bool,
    /// The exit or fault with which the program ended, once it is known.
    pub ending: Option<EffectOutcome>,
}

fn require(condition: bool, problem: &'static str) -> Result<(), TraceError> {
    if condition { Ok(()) } else { Err(TraceError::Corrupt(problem)) }
}

impl Index {
    pub fn build(chunks: &Chunks, tables: &Tables, declared: Counts) -> Result<Self, TraceError> {
        let mut index = Self {
            main: Vec::new(),
            tasks: Vec::new(),
            footprint: Footprint::default(),
            has_guards: false,
            ending: None,
        };
        let mut walk = Walk::new(chunks);
        while let Some((owner, start)) = walk.next_record()? {
            match owner {
                Owner::Main => push(&mut index.main, start)?,
                Owner::Task(number) => match index.tasks.get_mut(number as usize) {
                    Some(slot) if *slot == RecordStart::MISSING => *slot = start,
                    _ => {
                        return Err(TraceError::Corrupt(
                            "a task runs twice, or before it is spawned",
                        ));
                    }
                },
            }
            index.read_record(&mut walk, owner, tables, declared)?;
        }
        require(walk.cursor.counts() == declared, "it holds less than it declares")?;
        require(index.ending.is_some(), "the program never ends")?;
        Ok(index)
    }

    fn read_record(
        &mut self,
        walk: &mut Walk<'_>,
        owner: Owner,
        tables: &Tables,
        declared: Counts,
    ) -> Result<(), TraceError> {
        loop {
            let (event, path) = walk.next_event()?;
            let mut path = walk.cursor.path(path);
            while !path.is_done() {
                require(path.number()? < tables.blocks.len() as u64, "a block of code is missing")?;
            }
            let counts = walk.cursor.counts();
            require(
                counts.tasks <= declared.tasks && counts.allocations <= declared.allocations,
                "it holds more than it declares",
            )?;
            match &event.action {
                Action::Access { address, size, is_guard, .. } => {
                    self.has_guards |= is_guard;
                    self.footprint.add(*address, (*size).into(), tables.cores)
                }
                Action::Spawn(spawn) => {
                    require(
                        (spawn.function as usize) < tables.functions.len(),
                        "a function is missing",
                    )?;
                    push(&mut self.tasks, RecordStart::MISSING)?;
                }
                Action::Finish => require(owner != Owner::Main, "the main thread ends as a task")?,
                Action::Run => require(owner == Owner::Main, "a task calls run")?,
                Action::Effect(effect) => {
                    for claim in &effect.claims {
                        self.footprint.add(claim.address, claim.bytes, tables.cores);
                    }
                    if event.action.ends_program() {
                        self.ending = Some(effect.outcome.clone());
                    }
                }
                _ => {}
            }
            if event.action.ends_record() {
                return Ok(());
            }
        }
    }
}

fn push(records: &mut Vec<RecordStart>, start: RecordStart) -> Result<(), TraceError> {
    crate::error::Limit::TASKS.check(records.len() as u64 + 1)?;
    records.try_reserve(1).map_err(std::io::Error::from)?;
    records.push(start);
    Ok(())
}
