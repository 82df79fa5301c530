//! Adds up, for each task function, its own work and that of the tasks in its subdomains. This is
//! what `t4cc -fprofile-use` judges a loop or a call by.

use std::cmp::Reverse;
use std::rc::Rc;

use hashbrown::HashMap;
use swarmsim_machine::Cycle;
use swarmsim_machine::observer::{Culprit, Observation, TaskSerial};
use swarmsim_machine::workload::Workload;

use crate::names::Names;
use crate::profile::Family;

/// Domains below this depth count as one, which bounds the time that a commit takes.
const DEEPEST: u64 = 24;

/// A task, as the member of a domain.
#[derive(Debug)]
struct Member {
    /// An index into `totals`.
    function: usize,
    timestamp: u64,
    depth: u64,
    /// The task that opened the domain.
    creator: Option<Rc<Member>>,
}

impl Member {
    /// Itself, and then the creator of each domain around it.
    fn lineage(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> + Clone {
        std::iter::successors(Some(self), |member| member.creator.as_ref())
    }
}

#[derive(Debug, Default)]
struct Total {
    address: u64,
    family: Family,
    timestamps: f64,
    elapsed: f64,
    /// The part of `family.cycles` that has committed in this round.
    in_round: Cycle,
}

#[derive(Debug, Default)]
pub struct Families {
    totals: Vec<Total>,
    positions: HashMap<u64, usize>,
    /// For each task that may yet start, the creator of its domain.
    creators: HashMap<TaskSerial, Rc<Member>>,
    /// Executions that have no fate yet, and their children.
    executions: HashMap<TaskSerial, (Rc<Member>, Vec<TaskSerial>)>,
    /// By core, the task that it last started, until the main thread takes over.
    running: HashMap<usize, TaskSerial>,
    /// For each abort in progress, the function whose conflict began it.
    aborting: HashMap<TaskSerial, usize>,
    round: Round,
}

#[derive(Debug, Default)]
struct Round {
    start: Cycle,
    cycles: Cycle,
    functions: Vec<usize>,
}

impl Families {
    #[inline]
    pub fn observe(&mut self, now: Cycle, observation: &Observation<'_>) {
        match *observation {
            Observation::Started { core, task, time, function: address, .. } => {
                let function = *self.positions.entry(address).or_insert_with(|| {
                    self.totals.push(Total { address, ..Total::default() });
                    self.totals.len() - 1
                });
                let (depth, creator) =
                    (time.depth().min(DEEPEST), self.creators.get(&task).cloned());
                let member = Member { function, timestamp: time.timestamp, depth, creator };
                self.executions.insert(task, (Rc::new(member), Vec::new()));
                self.running.insert(core, task);
            }
            Observation::Spawned { core, child, time } => {
                let parent = self.running.get(&core).and_then(|task| self.executions.get_mut(task));
                let Some((parent, children)) = parent else { return };
                let depth = time.depth().min(DEEPEST);
                if let Some(creator) = parent.lineage().find(|member| member.depth < depth) {
                    self.creators.insert(child, creator.clone());
                    children.push(child);
                }
            }
            Observation::Committed { task, cycles } => self.commit(task, cycles),
            Observation::CommitRoundEnded { .. } => self.end_round(now),
            Observation::RegionEnded { .. } | Observation::Discarded => self.creators.clear(),
            _ => {}
        }
    }

    /// The task on `core` has run to its end irrevocably.
    pub fn finish_irrevocable(&mut self, core: usize, cycles: Cycle) {
        if let Some(task) = self.running.remove(&core) {
            self.commit(task, cycles);
        }
    }

    /// The main thread has run for `cycles`, up to `now`.
    pub fn skip_main_thread(&mut self, cycles: Cycle, now: Cycle) {
        self.end_round(now - cycles);
        self.round.start = now;
    }

    fn commit(&mut self, task: TaskSerial, cycles: Cycle) {
        self.creators.remove(&task);
        let Some((member, _)) = self.executions.remove(&task) else { return };
        let own = &mut self.totals[member.function];
        own.family.own_tasks += 1;
        own.timestamps += member.timestamp as f64;
        self.round.cycles += cycles;
        for (position, ancestor) in member.lineage().enumerate() {
            // A recursion counts once.
            if member.lineage().take(position).all(|it| it.function != ancestor.function) {
                let total = &mut self.totals[ancestor.function];
                total.family.tasks += 1;
                total.family.cycles += cycles;
                self.round.functions.extend((total.in_round == 0).then_some(ancestor.function));
                total.in_round += cycles;
            }
        }
    }

    /// The time since anything last committed was spent waiting for what has committed now.
    fn end_round(&mut self, now: Cycle) {
        if self.round.cycles == 0 {
            return;
        }
        let share = now.saturating_sub(self.round.start) as f64 / self.round.cycles as f64;
        for function in self.round.functions.drain(..) {
            let total = &mut self.totals[function];
            total.elapsed += share * std::mem::take(&mut total.in_round) as f64;
        }
        (self.round.start, self.round.cycles) = (now, 0);
    }

    pub fn abort(&mut self, task: TaskSerial, cycles: Cycle, culprit: Option<Culprit>) {
        let Some((victim, children)) = self.executions.remove(&task) else { return };
        children.iter().for_each(|child| _ = self.creators.remove(child));
        let function = match culprit {
            Some(Culprit::Rollback(other) | Culprit::Parent(other)) => {
                self.aborting.get(&other).copied()
            }
            Some(Culprit::Access { core, .. }) => {
                let aborter = self.running.get(&core).and_then(|task| self.executions.get(task));
                aborter.map(|(aborter, _)| parting(&victim, aborter))
            }
            _ => None,
        };
        if let Some(function) = function {
            self.totals[function].family.conflict_cycles += cycles;
            self.aborting.insert(task, function);
        }
    }

    pub fn end_abort(&mut self, task: TaskSerial) {
        self.aborting.remove(&task);
    }

    pub fn finish(mut self, end: Cycle, names: &mut Names<'_, impl Workload>) -> Vec<Family> {
        self.end_round(end);
        let family = |Total { address, family, timestamps, elapsed, .. }| Family {
            task: names.task(Some(address)),
            mean_timestamp: (timestamps / family.own_tasks.max(1) as f64) as u64,
            elapsed: elapsed.round() as Cycle,
            ..family
        };
        let mut families: Vec<Family> = self.totals.into_iter().map(family).collect();
        families.sort_by_key(|family| Reverse(family.cycles));
        families
    }
}

/// The function of the victim's ancestor in the innermost domain that also holds the aborter.
fn parting(victim: &Rc<Member>, aborter: &Rc<Member>) -> usize {
    let is_apart = |member: &&Rc<Member>| !aborter.lineage().any(|it| Rc::ptr_eq(it, member));
    victim.lineage().take_while(is_apart).last().unwrap_or(victim).function
}
