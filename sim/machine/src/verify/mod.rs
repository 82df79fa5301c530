//! An independent check that a run was serialisable.
//!
//! Why it is right: a task's behaviour depends only on its arguments and on the values that it loads
//! (allocator, thread-id and system-call results count as inputs). The verifier replays each committed
//! task's accesses, in virtual-time order, on memory of its own. If every load there finds the value
//! that the task was given, then by induction a serial machine would have run the same tasks and made
//! the same stores. Comparing the two memories at the end shows that nothing else was left behind.
//! It uses none of the machine's signatures, logs or queues: only what observers are told.

mod shadow;
mod stack;

use hashbrown::{HashMap, HashSet};

use self::shadow::Shadow;
use self::stack::StackUse;
use crate::ids::Cycle;
use crate::observer::{Access, Observation, Observer, TaskSerial};
use crate::virtual_time::VirtualTime;
use crate::workload::{AccessKind, Layout, Memory};

#[derive(Debug, Default)]
struct Execution {
    task: Option<TaskSerial>,
    time: VirtualTime,
    /// Once it is irrevocable, or if it is the main thread, its accesses are checked as they come.
    speculative: bool,
    accesses: Vec<Access>,
    children: Vec<TaskSerial>,
    stack: StackUse,
    /// Wrong only if it commits: a misspeculating task may do anything.
    misconduct: Option<String>,
}

#[derive(Debug)]
pub struct Verifier {
    layout: Layout,
    shadow: Shadow,
    running: Vec<Execution>,
    finished: HashMap<TaskSerial, Execution>,
    committing: Vec<Execution>,
    spare: Vec<Execution>,
    /// Spawned by something that has committed, and not yet committed itself.
    owed: HashSet<TaskSerial>,
    last_committed: Option<VirtualTime>,
    violation: Option<String>,
}

impl Verifier {
    pub fn new(layout: Layout, cores: usize) -> Self {
        Self {
            layout,
            shadow: Shadow::default(),
            running: std::iter::repeat_with(Execution::default).take(cores).collect(),
            finished: HashMap::new(),
            committing: Vec::new(),
            spare: Vec::new(),
            owed: HashSet::new(),
            last_committed: None,
            violation: None,
        }
    }

    fn check(&mut self, observation: Observation<'_>) -> Result<(), String> {
        match observation {
            Observation::Inherited { task } => drop(self.owed.insert(task)),
            Observation::Started { core, task, time, arguments, .. } => {
                let execution = &mut self.running[core];
                execution.reset();
                (execution.task, execution.time, execution.speculative) =
                    (Some(task), time.clone(), true);
                arguments
                    .iter()
                    .for_each(|&argument| execution.stack.receive(argument, &self.layout));
            }
            Observation::Spawned { core, child, time } => {
                let parent = &mut self.running[core];
                if parent.task.is_some() && *time <= parent.time {
                    parent.misconduct =
                        Some(format!("spawned a task at {time}, which is not later"));
                }
                if parent.speculative {
                    parent.children.push(child);
                } else {
                    self.owed.insert(child);
                }
            }
            Observation::Accessed { access, memory } => self.access(access, memory)?,
            Observation::Promoted { core, memory } => {
                let mut execution = std::mem::take(&mut self.running[core]);
                execution.speculative = false;
                let result = self.commit(&mut execution, memory);
                self.running[core] = execution;
                result?;
            }
            Observation::Finished { core } => {
                match self.running[core].task.filter(|_| self.running[core].speculative) {
                    Some(task) => drop(self.finished.insert(
                        task,
                        std::mem::replace(
                            &mut self.running[core],
                            self.spare.pop().unwrap_or_default(),
                        ),
                    )),
                    None => self.settle(core)?,
                }
            }
            Observation::Aborted { task, .. } => match self.finished.remove(&task) {
                Some(execution) => self.recycle(execution),
                None => self
                    .running
                    .iter_mut()
                    .filter(|execution| execution.task == Some(task))
                    .for_each(Execution::reset),
            },
            Observation::Committed { task, .. } => {
                self.committing.push(
                    self.finished
                        .remove(&task)
                        .ok_or("a task committed without having finished")?,
                );
            }
            Observation::CommitRoundEnded { memory } => {
                self.committing.sort_by(|left, right| right.time.cmp(&left.time));
                while let Some(mut execution) = self.committing.pop() {
                    self.commit(&mut execution, memory)?;
                    self.recycle(execution);
                }
            }
            Observation::Claimed { bytes, kind, memory } => {
                let is_written = kind == AccessKind::Store;
                if let Some(execution) =
                    self.layout.stack_owner(bytes.start).and_then(|core| self.running.get_mut(core))
                    && is_written
                {
                    execution.stack.write(
                        bytes.start..bytes.end.min(bytes.start + Layout::STACK_BYTES),
                        &self.layout,
                    );
                }
                self.shadow.compare(bytes.clone(), memory, is_written)?;
            }
            Observation::Discarded => self.owed.clear(),
            Observation::HandedBack { task } => {
                if !self.owed.remove(&task) {
                    return Err("a task is pending that no committed task spawned, or that has already committed".to_owned());
                }
            }
            Observation::Drained => self.nothing_is_owed()?,
            Observation::RegionEnded { memory } => {
                (0..self.running.len()).try_for_each(|core| self.settle(core))?;
                self.nothing_is_owed()?;
                self.shadow.compare(0..u64::MAX, memory, true)?;
            }
        }
        Ok(())
    }

    fn access(&mut self, access: Access, memory: &dyn Memory) -> Result<(), String> {
        let execution = &mut self.running[access.core];
        if execution.task.is_some()
            && let Err(misconduct) = execution.stack.access(&access, &self.layout)
        {
            execution.misconduct.get_or_insert(misconduct);
        }
        if self.layout.stack_owner(access.address).is_some() {
            return Ok(());
        }
        if access.kind == AccessKind::Store {
            self.shadow.preserve(&access, memory);
        }
        if execution.speculative {
            // A task that spins on stale data repeats its loads, which need checking only once.
            let mut recent_loads = execution
                .accesses
                .iter()
                .rev()
                .take(4)
                .take_while(|recent| recent.kind == AccessKind::Load);
            if !recent_loads.any(|recent| *recent == access) {
                execution.accesses.push(access);
            }
            return Ok(());
        }
        self.shadow.replay(&access, memory).map_err(|problem| execution.blame(&problem))
    }

    /// Makes the execution the next of the serial order.
    fn commit(&mut self, execution: &mut Execution, memory: &dyn Memory) -> Result<(), String> {
        if let Some(last) = self
            .last_committed
            .replace(execution.time.clone())
            .filter(|last| *last >= execution.time)
        {
            return Err(execution.blame(&format!("committed after the task at {last}")));
        }
        if !execution.task.is_some_and(|task| self.owed.remove(&task)) {
            return Err(execution.blame("committed twice, or without its parent"));
        }
        if let Some(misconduct) = &execution.misconduct {
            return Err(execution.blame(misconduct));
        }
        execution
            .accesses
            .iter()
            .try_for_each(|access| self.shadow.replay(access, memory))
            .map_err(|problem| execution.blame(&problem))?;
        execution.accesses.clear();
        self.owed.extend(execution.children.drain(..));
        Ok(())
    }

    /// The irrevocable task on `core`, or the main thread, is done.
    fn settle(&mut self, core: usize) -> Result<(), String> {
        let execution = &mut self.running[core];
        if execution.speculative {
            return Err(execution.blame("was left speculative"));
        }
        let result = execution
            .misconduct
            .as_ref()
            .map_or(Ok(()), |misconduct| Err(execution.blame(misconduct)));
        execution.reset();
        result
    }

    fn nothing_is_owed(&mut self) -> Result<(), String> {
        self.last_committed = None;
        match self.owed.len() + self.finished.len() {
            0 => Ok(()),
            lost => Err(format!("{lost} tasks that committed tasks spawned were lost")),
        }
    }

    fn recycle(&mut self, mut execution: Execution) {
        execution.reset();
        self.spare.push(execution);
    }
}

impl Execution {
    fn reset(&mut self) {
        self.accesses.clear();
        self.children.clear();
        self.stack.clear();
        (self.task, self.speculative, self.misconduct) = (None, false, None);
    }

    fn blame(&self, problem: &str) -> String {
        match self.task {
            Some(_) => format!("the task at {} {problem}", self.time),
            None => format!("the main thread {problem}"),
        }
    }
}

impl Observer for Verifier {
    const ALLOWS_REPEATS: bool = true;

    #[inline]
    fn observe(&mut self, now: Cycle, observation: Observation<'_>) {
        if self.violation.is_none()
            && let Err(problem) = self.check(observation)
        {
            self.violation = Some(format!("{problem} (found at cycle {now})"));
        }
    }

    fn violation(&mut self) -> Option<String> {
        self.violation.clone()
    }
}
