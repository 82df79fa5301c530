//! Turns events into nodes, and gives each its place in the ideal schedule.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io;

use hashbrown::HashMap;
use swarmsim_machine::workload::{AccessKind, EffectOutcome, Workload};

use super::critical_path::NodeLog;
use super::distribution::Histogram;
use super::dot::{Drawing, DrawnNode};
use super::memory::{Dataflow, words};
use super::schedule::{Edge, Moment, Schedule, WINDOWS, Wait};
use super::{FunctionShape, Inspection, Parallelism};
use crate::error::{Limit, TraceError};
use crate::event::{Action, Counts, Effect, Event, Owner, Place};
use crate::record::{Origin, Sink};

/// Every later task waits for an effect that writes more than this, as if it read some of it.
const LONGEST_TRACKED_CLAIM: u64 = 64 << 10;

#[derive(Clone, Copy, Debug)]
struct Pending {
    function: u32,
    timestamp: u64,
    spawned: Option<Moment>,
}

/// The node that is running.
#[derive(Debug)]
struct Node {
    /// `None` for the main thread.
    task: Option<Pending>,
    instructions: u64,
    wait: Option<Wait>,
    /// Present if it is drawn.
    edges: Option<BTreeSet<(u64, Edge)>>,
    /// Whether every later node waits for it.
    is_barrier: bool,
}

impl Node {
    fn wait_for(&mut self, wait: Wait) {
        self.wait = Some(self.wait.map_or(wait, |known| known.and(wait)));
        // The edges from a barrier are drawn only where they matter.
        if let Some(edges) = self.edges.as_mut().filter(|_| wait.edge != Edge::Serial) {
            edges.insert((wait.until.node, wait.edge));
        }
    }
}

#[derive(Debug)]
pub struct Analysis {
    counts: Counts,
    pending: HashMap<u32, Pending>,
    node: Option<Node>,
    /// The running node's, each with the instructions up to its spawn.
    children: Vec<(u32, u64)>,
    nodes: u64,
    barrier: Option<Moment>,
    schedule: Schedule,
    dataflow: Dataflow,
    log: NodeLog,
    most_drawn: usize,
    drawn: Vec<DrawnNode>,
    main_instructions: u64,
    /// Of instructions, words read and written, and lines read and written.
    histograms: [Histogram; 5],
    functions: Vec<FunctionShape>,
}

impl Sink for Analysis {
    fn keeps_guards(&self) -> bool {
        false
    }

    fn counts(&self) -> Counts {
        self.counts
    }

    fn write(&mut self, event: &Event, origin: Origin<'_>) -> Result<(), TraceError> {
        if origin.is_timed {
            self.run(event, origin);
        }
        match &event.action {
            Action::Spawn(spawn) => {
                Limit::TASKS.check(u64::from(self.counts.tasks) + 1)?;
                let (function, timestamp) = (spawn.function, spawn.timestamp);
                let child = Pending { function, timestamp, spawned: None };
                self.pending.insert(self.counts.tasks, child);
                self.counts.tasks += 1;
            }
            Action::Allocate { .. } => {
                Limit::ALLOCATIONS.check(u64::from(self.counts.allocations) + 1)?;
                self.counts.allocations += 1;
            }
            Action::Finish => {
                self.end_node()?;
                if let Owner::Task(number) = origin.owner {
                    self.pending.remove(&number);
                }
            }
            Action::Run => {
                self.end_node()?;
                self.barrier = self.schedule.end;
            }
            Action::Effect(effect) => match effect.outcome {
                EffectOutcome::EndRegion => self.end_node()?,
                EffectOutcome::DiscardLaterTasks => {
                    self.pending.retain(|&number, _| origin.owner == Owner::Task(number))
                }
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }
}

impl Analysis {
    pub fn new(most_drawn: usize) -> io::Result<Self> {
        Ok(Self {
            counts: Counts::default(),
            pending: HashMap::new(),
            node: None,
            children: Vec::new(),
            nodes: 0,
            barrier: None,
            schedule: Schedule::default(),
            dataflow: Dataflow::default(),
            log: NodeLog::new()?,
            most_drawn,
            drawn: Vec::new(),
            main_instructions: 0,
            histograms: Default::default(),
            functions: Vec::new(),
        })
    }

    fn start_node(&self, owner: Owner) -> Node {
        let (task, serial) = match owner {
            Owner::Task(number) => (Some(self.pending[&number]), self.barrier),
            Owner::Main => (None, self.schedule.end),
        };
        let edges = (self.drawn.len() < self.most_drawn).then(BTreeSet::new);
        let mut node = Node { task, instructions: 0, wait: None, edges, is_barrier: false };
        for (edge, until) in
            [(Edge::Spawn, task.and_then(|task| task.spawned)), (Edge::Serial, serial)]
        {
            if let Some(until) = until {
                node.wait_for(Wait::new(edge, until));
            }
        }
        node
    }

    /// Adds a timed event to the running node.
    fn run(&mut self, event: &Event, origin: Origin<'_>) {
        let node = match &mut self.node {
            Some(node) => node,
            None => self.node.insert(self.start_node(origin.owner)),
        };
        node.instructions += event.instructions;
        match &event.action {
            Action::Spawn(_) => self.children.push((self.counts.tasks, node.instructions)),
            &Action::Free(Some(block)) => self.dataflow.free(block),
            // No task runs beside the main thread, so what it touches changes nothing.
            _ if node.task.is_none() => {}
            &Action::Access { kind: AccessKind::Store, size, address, .. } => {
                for (word, bytes) in words(address, size.into()) {
                    self.dataflow.write(word, bytes, node.instructions);
                }
            }
            &Action::Access { kind: AccessKind::Load, size, address, .. } => {
                let absolute =
                    if let Place::Absolute(at) = address.place { Some(at) } else { None };
                for (word, bytes) in words(address, size.into()) {
                    for until in self.dataflow.read(word, bytes) {
                        let instruction = origin.instruction;
                        node.wait_for(Wait {
                            until,
                            edge: Edge::Data,
                            instruction,
                            address: absolute,
                        });
                    }
                }
            }
            Action::Effect(effect) => {
                serialise(node, effect, self.schedule.end, &mut self.dataflow)
            }
            _ => {}
        }
    }

    fn end_node(&mut self) -> io::Result<()> {
        let Some(Node { task, instructions, wait, edges, is_barrier }) = self.node.take() else {
            return Ok(());
        };
        let function = task.map(|task| task.function);
        let start = self.schedule.place(self.nodes, wait, instructions);
        self.nodes += 1;
        self.log.push(function, start, wait)?;
        for (child, instructions) in self.children.drain(..) {
            self.pending
                .entry(child)
                .and_modify(|child| child.spawned = Some(start.after(instructions)));
        }
        match function {
            Some(function) => self.measure(function as usize, instructions),
            None => self.main_instructions += instructions,
        }
        self.dataflow.end_task(start);
        if is_barrier {
            self.barrier = self.schedule.end;
        }
        if let Some(mut edges) = edges {
            let latest_edge = wait.map(|wait| (wait.until.node, wait.edge));
            edges.extend(latest_edge);
            let timestamp = task.map_or(0, |task| task.timestamp);
            let is_critical = false;
            let node =
                DrawnNode { function, timestamp, instructions, edges, latest_edge, is_critical };
            self.drawn.push(node);
        }
        Ok(())
    }

    fn measure(&mut self, function: usize, instructions: u64) {
        let [read, written] = self.dataflow.set_sizes();
        let values = [instructions, read.words, written.words, read.lines, written.lines];
        self.histograms.iter_mut().zip(values).for_each(|(histogram, value)| histogram.add(value));
        if self.functions.len() <= function {
            self.functions.resize(function + 1, FunctionShape::default());
        }
        let shape = &mut self.functions[function];
        shape.tasks += 1;
        shape.instructions += instructions;
        shape.lines_read += read.lines;
        shape.lines_written += written.lines;
    }

    pub fn finish(
        mut self,
        names: Vec<String>,
        workload: &impl Workload,
    ) -> io::Result<(Inspection, Drawing)> {
        self.end_node()?;
        let mark = |number: u64| {
            if let Some(node) = self.drawn.get_mut(number as usize) {
                node.is_critical = true;
            }
        };
        let critical_path = match self.schedule.end {
            Some(end) => self.log.path(end, &names, workload, mark)?,
            None => Vec::new(),
        };
        let named = |(shape, name): (_, &String)| FunctionShape { name: name.clone(), ..shape };
        let mut functions: Vec<_> = self.functions.into_iter().zip(&names).map(named).collect();
        functions.retain(|shape| shape.tasks > 0);
        functions.sort_by_key(|shape| Reverse(shape.instructions));

        let in_tasks: u64 = functions.iter().map(|shape| shape.instructions).sum();
        let instructions = in_tasks + self.main_instructions;
        let parallelism = std::array::from_fn(|index| {
            let span = self.schedule.end.map_or(0, |end| end.times[index]);
            let parallelism = if span == 0 { 1.0 } else { instructions as f64 / span as f64 };
            Parallelism { window: WINDOWS[index], span, parallelism }
        });
        let [task_instructions, words_read, words_written, lines_read, lines_written] =
            self.histograms.map(Histogram::finish);
        let inspection = Inspection {
            tasks: functions.iter().map(|shape| shape.tasks).sum(),
            instructions,
            main_instructions: self.main_instructions,
            task_instructions,
            words_read,
            words_written,
            lines_read,
            lines_written,
            functions,
            parallelism,
            critical_path,
        };
        let omitted = self.nodes - self.drawn.len() as u64;
        Ok((inspection, Drawing { nodes: self.drawn, names, omitted }))
    }
}

/// A task with an effect waits for every earlier one, all of which are done at `end`.
fn serialise(node: &mut Node, effect: &Effect, end: Option<Moment>, dataflow: &mut Dataflow) {
    if let Some(end) = end {
        node.wait_for(Wait::new(Edge::Serial, end));
    }
    node.is_barrier |= effect.outcome != EffectOutcome::Continue;
    for claim in effect.claims.iter().filter(|claim| claim.kind == AccessKind::Store) {
        if claim.bytes > LONGEST_TRACKED_CLAIM {
            node.is_barrier = true;
        } else {
            words(claim.address, claim.bytes)
                .for_each(|(word, bytes)| dataflow.write(word, bytes, node.instructions));
        }
    }
}
