//! From a draft to a binary trace: checks that the tasks form a tree in time, and numbers them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use swarmsim_machine::workload::{EffectKind, EffectOutcome, EnqueueFlags, TimedRegion};

use super::draft::{Draft, Events, Ops};
use crate::binary::Writer;
use crate::binary::bytes::Reader;
use crate::error::TraceError;
use crate::event::{Action, Effect, MOST_CORES, Owner, Place, Spawn, Tables};

pub fn link(mut draft: Draft) -> Result<Vec<u8>, TraceError> {
    let main = draft.main.take().unwrap_or_else(|| run_roots(&draft));
    let main =
        main.end_with(Effect::action(EffectKind::SystemCall, Vec::new(), EffectOutcome::Exit(0)));
    let mut linker = Linker {
        draft: &draft,
        main: &main,
        order: Vec::new(),
        task_numbers: Numbers::new(draft.tasks.count()),
        block_numbers: Numbers::new(draft.blocks.count()),
        freed: vec![false; draft.blocks.count() as usize],
        ready: BinaryHeap::new(),
        domains: Vec::new(),
    };
    linker.check().map_err(TraceError::Graph)?;
    linker.write()
}

/// The tasks that spawn others, with each child that they spawn, whether or not it exists.
fn spawns(draft: &Draft) -> impl Iterator<Item = (u32, u32)> {
    let defined = (0..draft.tasks.count()).filter(|&task| draft.position(task).is_some());
    defined.flat_map(|task| {
        let children =
            draft.task(task).1.filter(|(event, _)| matches!(event.action, Action::Spawn(_)));
        children.map(move |(_, child)| (task, child))
    })
}

fn parents(draft: &Draft) -> Vec<Option<u32>> {
    let mut parents = vec![None; draft.tasks.count() as usize];
    for (parent, child) in spawns(draft) {
        parents[child as usize] = Some(parent);
    }
    parents
}

/// The main thread of a graph that has none.
fn run_roots(draft: &Draft) -> Ops {
    let parents = parents(draft);
    let mut roots: Vec<u32> =
        (0..draft.tasks.count()).filter(|&task| parents[task as usize].is_none()).collect();
    roots.sort_by_key(|&root| draft.position(root));
    let mut main = Ops::default();
    roots.into_iter().for_each(|root| main.spawn(root, 1));
    main.push(Action::Run, 1);
    main
}

/// The trace's number for each name, given in the order of creation.
struct Numbers {
    by_name: Vec<u32>,
    next: u32,
}

impl Numbers {
    const NONE: u32 = u32::MAX;

    fn new(names: u32) -> Self {
        Self { by_name: vec![Self::NONE; names as usize], next: 0 }
    }

    /// Returns false if the name has one already.
    fn assign(&mut self, name: u32) -> bool {
        self.next += 1;
        std::mem::replace(&mut self.by_name[name as usize], self.next - 1) == Self::NONE
    }

    fn first_unassigned(&self) -> Option<u32> {
        self.by_name.iter().position(|&number| number == Self::NONE).map(|name| name as u32)
    }
}

/// Where children go, and the earliest timestamp that they may have there.
#[derive(Clone, Copy, Default)]
struct Target {
    /// `None` is the root domain.
    domain: Option<u32>,
    floor: u64,
}

struct Domain {
    creator: Target,
    max_timestamp: u64,
}

struct Linker<'a> {
    draft: &'a Draft,
    main: &'a [u8],
    /// The tasks as the file lists them, except that each comes after its parent.
    order: Vec<u32>,
    task_numbers: Numbers,
    block_numbers: Numbers,
    freed: Vec<bool>,
    /// The position, name and domain of each task that has been spawned and not yet checked.
    ready: BinaryHeap<Reverse<(usize, u32, Option<u32>)>>,
    domains: Vec<Domain>,
}

impl<'a> Linker<'a> {
    fn events(&self, task: Option<u32>) -> Events<'a> {
        task.map_or_else(|| Events::new(Reader::new(self.main, 0)), |task| self.draft.task(task).1)
    }

    fn task_name(&self, task: u32) -> String {
        format!("task {:?}", self.draft.tasks.name(task))
    }

    fn block_name(&self, block: u32) -> String {
        format!("block {:?}", self.draft.blocks.name(block))
    }

    fn check(&mut self) -> Result<(), String> {
        self.check_ops(None, Target::default()).map_err(|problem| format!("`main` {problem}"))?;
        while let Some(Reverse((_, task, domain))) = self.ready.pop() {
            self.order.push(task);
            let own = Target { domain, floor: self.draft.task(task).0.timestamp };
            self.check_ops(Some(task), own)
                .map_err(|problem| format!("{} {problem}", self.task_name(task)))?;
        }
        if let Some(task) = self.task_numbers.first_unassigned() {
            return Err(self.why_unreached(task));
        }
        match self.block_numbers.first_unassigned() {
            Some(block) => {
                Err(format!("{} is used, but no op allocates it", self.block_name(block)))
            }
            None => Ok(()),
        }
    }

    fn check_ops(&mut self, task: Option<u32>, own: Target) -> Result<(), String> {
        let (mut target, mut has_deepened, mut awaits_run) = (own, false, false);
        for (event, name) in self.events(task) {
            match event.action {
                Action::Spawn(_) => {
                    awaits_run = task.is_none();
                    self.check_spawn(name, target, task.is_some())
                        .map_err(|problem| format!("spawns {}, {problem}", self.task_name(name)))?
                }
                Action::Deepen { .. } if task.is_none() => {
                    return Err("deepens, which only a task can".to_owned());
                }
                Action::Deepen { .. } if has_deepened => return Err("deepens twice".to_owned()),
                Action::Deepen { max_timestamp } => {
                    (target, has_deepened) =
                        (Target { domain: Some(self.domains.len() as u32), floor: 0 }, true);
                    self.domains.push(Domain { creator: own, max_timestamp });
                }
                Action::Undeepen => target = own,
                Action::Run if task.is_some() => {
                    return Err("has a `run`, which only `main` can".to_owned());
                }
                Action::Run => awaits_run = false,
                Action::Allocate { .. } if !self.block_numbers.assign(name) => {
                    return Err(format!(
                        "allocates {}, which is allocated twice",
                        self.block_name(name)
                    ));
                }
                Action::Free(Some(block))
                    if std::mem::replace(&mut self.freed[block as usize], true) =>
                {
                    return Err(format!("frees {}, which is freed twice", self.block_name(block)));
                }
                // The exit that ends `main` by default is the only one without an instruction.
                Action::Effect(_)
                    if awaits_run && event.instructions == 0 && event.action.ends_program() =>
                {
                    return Err(
                        "spawns tasks and never runs them; end it with {\"run\": true}".to_owned()
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_spawn(&mut self, child: u32, mut target: Target, in_task: bool) -> Result<(), String> {
        let position = self.draft.position(child).ok_or("but no task has that id")?;
        if !self.task_numbers.assign(child) {
            return Err("which is spawned twice, or is in a spawn cycle".to_owned());
        }
        let Spawn { timestamp, flags, .. } = self.draft.task(child).0;
        if flags.contains(EnqueueFlags::SAMETASK) && !in_task {
            return Err("which has SAMETASK but no parent task".to_owned());
        }
        let domain_of = |target: Target| target.domain.map(|domain| &self.domains[domain as usize]);
        if flags.contains(EnqueueFlags::PARENTDOMAIN) {
            target =
                domain_of(target).ok_or("which has PARENTDOMAIN, from the root domain")?.creator;
        }
        while let Some(domain) = domain_of(target).filter(|domain| timestamp > domain.max_timestamp)
        {
            target = domain.creator;
        }
        if timestamp < target.floor {
            return Err(format!(
                "whose ts, {timestamp}, is earlier than its parent's, {}",
                target.floor
            ));
        }
        self.ready.push(Reverse((position, child, target.domain)));
        Ok(())
    }

    /// Its ancestors end either in a cycle, or at a root that `main` leaves out.
    fn why_unreached(&self, mut task: u32) -> String {
        let parents = parents(self.draft);
        for _ in 0..parents.len() {
            let Some(parent) = parents[task as usize] else {
                return format!("neither `main` nor any task spawns {}", self.task_name(task));
            };
            task = parent;
        }
        let parent = self.task_name(parents[task as usize].unwrap_or(task));
        format!(
            "there is a spawn cycle: {parent} spawns {}, from which it descends",
            self.task_name(task)
        )
    }

    fn write(&self) -> Result<Vec<u8>, TraceError> {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes)?;
        let renumber = |block: &mut u32| *block = self.block_numbers.by_name[*block as usize];
        for task in std::iter::once(None).chain(self.order.iter().copied().map(Some)) {
            let owner = task
                .map_or(Owner::Main, |task| Owner::Task(self.task_numbers.by_name[task as usize]));
            for (mut event, name) in self.events(task) {
                match &mut event.action {
                    Action::Spawn(spawn) => *spawn = self.draft.task(name).0,
                    Action::Free(Some(block)) => renumber(block),
                    _ => {}
                }
                event.action.visit_addresses(|address| {
                    if let Place::Allocation { number, .. } = &mut address.place {
                        renumber(number);
                    }
                });
                writer.write(owner, &event, &[])?;
            }
        }
        let functions = &self.draft.functions;
        writer.finish(&Tables {
            cores: self.draft.cores.unwrap_or(MOST_CORES as usize),
            region: self.draft.region.unwrap_or(TimedRegion::Tasks),
            functions: (0..functions.count())
                .map(|number| functions.name(number).to_owned())
                .collect(),
            blocks: Vec::new(),
        })?;
        Ok(bytes)
    }
}
