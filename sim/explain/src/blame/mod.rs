//! Charges every aborted cycle to the incident that began it.
//!
//! An abort that no other abort caused opens an incident. Its victim's flush, its children and the
//! tasks that used its data join that incident, which is added to the totals once none refers to it.

mod memory_map;
mod totals;
mod touches;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use hashbrown::HashMap;
use swarmsim_machine::Cycle;
use swarmsim_machine::observer::{Access, Culprit, Observation, TaskSerial};
use swarmsim_machine::stats::AbortCause;
use swarmsim_machine::workload::{AccessKind, Layout, Op, Variable, Workload};

use self::memory_map::MemoryMap;
use self::totals::{Incident, Reason, Side, Totals};
use self::touches::{Touch, Touches};
use crate::execution::Execution;
use crate::names::Names;
use crate::profile::{Blame, Bytes, Cause, Waste};

/// Of one execution. Beyond this the oldest stands as false sharing.
const MOST_DOUBTS: usize = 64;

/// An aborted execution's part in an incident.
#[derive(Clone, Debug)]
struct Share {
    incident: Rc<RefCell<Incident>>,
    is_knock_on: bool,
}

impl Share {
    fn charge(&self, waste: Waste) {
        let mut incident = self.incident.borrow_mut();
        incident.wasted += waste;
        if self.is_knock_on {
            incident.knock_on += waste;
        }
    }

    fn release(self, totals: &mut Totals) {
        if let Some(incident) = Rc::into_inner(self.incident) {
            totals.add(incident.into_inner());
        }
    }
}

/// A conflict is found at the aborter's first access to the line. If the aborter goes on to touch
/// the victim's bytes, padding would not have helped, so the sharing was true after all.
#[derive(Debug)]
struct Doubt {
    share: Share,
    functions: [u64; 2],
    victim_touches: Vec<Touch>,
}

#[derive(Debug, Default)]
struct Core {
    /// Its task, while that is speculative.
    task: Option<TaskSerial>,
    touches: Touches,
    /// What it asks for next, and with which instruction.
    op: Option<Op>,
    instruction: Option<u64>,
    doubts: VecDeque<Doubt>,
    flushing: Option<Share>,
}

#[derive(Debug)]
pub struct Blamer {
    layout: Layout,
    pub memory: MemoryMap,
    cores: Vec<Core>,
    finished: HashMap<TaskSerial, Touches>,
    spare: Vec<Touches>,
    aborting: HashMap<TaskSerial, Share>,
    totals: Totals,
}

impl Blamer {
    pub fn new(cores: usize, layout: Layout, variables: Vec<Variable>) -> Self {
        Self {
            layout,
            memory: MemoryMap::new(variables),
            cores: std::iter::repeat_with(Core::default).take(cores).collect(),
            finished: HashMap::new(),
            spare: Vec::new(),
            aborting: HashMap::new(),
            totals: Totals::default(),
        }
    }

    #[inline]
    pub fn step(&mut self, core: usize, instruction: Option<u64>, op: Op) {
        (self.cores[core].instruction, self.cores[core].op) = (instruction, Some(op));
    }

    #[inline]
    pub fn observe(&mut self, observation: &Observation<'_>) {
        match *observation {
            Observation::Started { core, task, .. } => {
                self.settle_doubts(core);
                let core = &mut self.cores[core];
                (core.task, core.instruction) = (Some(task), None);
                core.touches.clear();
            }
            Observation::Promoted { core, .. } => self.cores[core].task = None,
            Observation::Accessed { access, .. } => self.access(access),
            Observation::Finished { core } => {
                self.settle_doubts(core);
                let core = &mut self.cores[core];
                if let Some(task) = core.task.take() {
                    let spare = self.spare.pop().unwrap_or_default();
                    self.finished.insert(task, std::mem::replace(&mut core.touches, spare));
                }
            }
            Observation::Committed { task, .. } => self.spare.extend(self.finished.remove(&task)),
            // The chip has been emptied, aborts in progress included.
            Observation::RegionEnded { .. } | Observation::Discarded => {
                let mut tasks: Vec<_> = self.aborting.keys().copied().collect();
                tasks.sort();
                tasks.into_iter().for_each(|task| self.end_abort(task));
            }
            _ => {}
        }
    }

    fn access(&mut self, Access { core, kind, address, size, .. }: Access) {
        if self.layout.stack_owner(address).is_some() {
            return;
        }
        let core = &mut self.cores[core];
        for touch in Touch::of_access(address, size, kind == AccessKind::Store, core.instruction) {
            if core.task.is_some() {
                core.touches.add(touch);
            }
            for Doubt { share, functions, victim_touches } in &mut core.doubts {
                if victim_touches.iter().any(|other| other.shares_bytes(&touch)) {
                    let mut incident = share.incident.borrow_mut();
                    (incident.reason, incident.bytes) =
                        conflict(*functions, touch, victim_touches, &self.memory);
                    victim_touches.clear();
                }
            }
        }
    }

    /// `aborter` is the execution whose access is the culprit, if one is.
    pub fn abort(
        &mut self,
        victim: &Execution,
        cause: AbortCause,
        cycles: Cycle,
        culprit: Option<Culprit>,
        aborter: Option<&Execution>,
    ) {
        let alone = |cause, instruction| {
            let side = Side { function: victim.function, instruction, access: None };
            open((Reason { cause, sides: [None, Some(side)] }, Default::default()))
        };
        let share = match (culprit, aborter) {
            (Some(Culprit::Rollback(task) | Culprit::Parent(task)), _) => {
                Share { is_knock_on: true, ..self.aborting[&task].clone() }
            }
            (Some(Culprit::Access { line, .. }), Some(aborter)) => {
                self.open_conflict(aborter, victim, line)
            }
            (Some(Culprit::Exception(exception)), _) => {
                alone(Cause::Exception(exception), self.cores[victim.core].instruction)
            }
            _ => alone(Cause::Machine(cause), None),
        };
        share.charge(Waste { aborts: 1, cycles });
        if victim.end.is_none() {
            let core = &mut self.cores[victim.core];
            core.task = None;
            if let Some(last) = core.flushing.replace(share.clone()) {
                last.release(&mut self.totals);
            }
        }
        self.spare.extend(self.finished.remove(&victim.task));
        self.aborting.insert(victim.task, share);
    }

    fn open_conflict(&mut self, aborter: &Execution, victim: &Execution, line: u64) -> Share {
        let victim_touches = (self.finished.get(&victim.task))
            .unwrap_or(&self.cores[victim.core].touches)
            .on_line(line);
        let core = &mut self.cores[aborter.core];
        let (address, size, writes) = match core.op {
            Some(Op::Load { address, size }) => (address, size, false),
            Some(Op::Store { address, size, .. }) => (address, size, true),
            _ => unreachable!("only an access is checked for conflicts"),
        };
        let touch = Touch::of_access(address, size, writes, core.instruction)
            .min_by_key(|touch| touch.line != line)
            .expect("an access has a byte");
        let functions = [aborter.function, victim.function];
        let share = open(conflict(functions, touch, &victim_touches, &self.memory));
        if share.incident.borrow().reason.cause == Cause::FalseSharing {
            core.doubts.push_back(Doubt { share: share.clone(), functions, victim_touches });
            if core.doubts.len() > MOST_DOUBTS
                && let Some(oldest) = core.doubts.pop_front()
            {
                oldest.share.release(&mut self.totals);
            }
        }
        share
    }

    pub fn flush(&mut self, core: usize, cycles: Cycle) {
        let share = self.cores[core].flushing.as_ref().expect("a flush follows an abort");
        share.charge(Waste { aborts: 0, cycles });
    }

    pub fn end_abort(&mut self, task: TaskSerial) {
        if let Some(share) = self.aborting.remove(&task) {
            share.release(&mut self.totals);
        }
    }

    fn settle_doubts(&mut self, core: usize) {
        for doubt in self.cores[core].doubts.drain(..) {
            doubt.share.release(&mut self.totals);
        }
    }

    pub fn finish(mut self, names: &mut Names<'_, impl Workload>) -> Vec<Blame> {
        for core in self.cores {
            let shares = core.doubts.into_iter().map(|doubt| doubt.share).chain(core.flushing);
            shares.for_each(|share| share.release(&mut self.totals));
        }
        self.totals.finish(&self.memory, names)
    }
}

fn open((reason, bytes): (Reason, [Bytes; 2])) -> Share {
    let incident = Incident { reason, bytes, wasted: Waste::default(), knock_on: Waste::default() };
    Share { incident: Rc::new(RefCell::new(incident)), is_knock_on: false }
}

/// Classes the conflict of an aborter's `touch` with what the victim did on that line.
fn conflict(
    [aborter, victim]: [u64; 2],
    touch: Touch,
    victim_touches: &[Touch],
    memory: &MemoryMap,
) -> (Reason, [Bytes; 2]) {
    let first = |conflicts: fn(&Touch, &Touch) -> bool| {
        victim_touches.iter().find(|other| conflicts(other, &touch))
    };
    let (cause, victim_touch) = match (first(Touch::shares_bytes), first(Touch::shares_line)) {
        (Some(other), _) => (Cause::TrueSharing, Some(other)),
        (None, Some(other)) => (Cause::FalseSharing, Some(other)),
        (None, None) => (Cause::BloomFalsePositive, None),
    };
    let side = |function, own: Option<&Touch>| {
        let Some(own) = own else {
            return (Side { function, instruction: None, access: None }, Bytes::default());
        };
        let (address, size) = own.example(&touch);
        let (object, offset) = memory.find(address);
        let access = Some((own.writes, object));
        (Side { function, instruction: own.instruction, access }, Bytes { address, offset, size })
    };
    let sides = [side(aborter, Some(&touch)), side(victim, victim_touch)];
    (Reason { cause, sides: sides.map(|(side, _)| Some(side)) }, sides.map(|(_, bytes)| bytes))
}
