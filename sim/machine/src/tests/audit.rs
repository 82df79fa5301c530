//! Holds every access against exact, unfiltered sets. A wrong filter in the caches often still gives
//! the right values, but it leaves a later conflicting task alive, and that is seen here.

use std::collections::HashMap;

use crate::observer::{Observation, Observer, TaskSerial};
use crate::workload::{AccessKind, Layout};
use crate::{Cycle, VirtualTime};

#[derive(Default)]
pub struct ConflictAudit {
    /// For each core: its task, and whether that is speculative.
    running: HashMap<usize, (TaskSerial, VirtualTime, bool)>,
    lines_of: HashMap<TaskSerial, Vec<u64>>,
    accessors: HashMap<u64, Vec<(TaskSerial, VirtualTime, AccessKind)>>,
    violation: Option<String>,
}

impl ConflictAudit {
    fn forget(&mut self, task: TaskSerial) {
        for line in self.lines_of.remove(&task).unwrap_or_default() {
            self.accessors.entry(line).or_default().retain(|accessor| accessor.0 != task);
        }
    }

    fn access(&mut self, core: usize, line: u64, kind: AccessKind) {
        let Some((task, time, speculative)) = self.running.get(&core) else { return };
        let accessors = self.accessors.entry(line).or_default();
        let conflicts =
            |other: &AccessKind| kind == AccessKind::Store || *other == AccessKind::Store;
        if let Some((_, later, _)) =
            accessors.iter().find(|(_, other_time, other)| other_time > time && conflicts(other))
        {
            self.violation.get_or_insert(format!(
                "a {kind:?} of line {line:#x} at {time} missed the task at {later}"
            ));
        }
        if *speculative
            && !accessors.iter().any(|(other, _, other_kind)| other == task && *other_kind == kind)
        {
            accessors.push((*task, time.clone(), kind));
            self.lines_of.entry(*task).or_default().push(line);
        }
    }
}

impl Observer for ConflictAudit {
    fn observe(&mut self, _now: Cycle, observation: Observation<'_>) {
        match observation {
            Observation::Started { core, task, time, .. } => {
                drop(self.running.insert(core, (task, time.clone(), true)))
            }
            Observation::Promoted { core, .. } => {
                self.running.get_mut(&core).unwrap().2 = false;
                self.forget(self.running[&core].0);
            }
            Observation::Finished { core } => drop(self.running.remove(&core)),
            Observation::Aborted { task, .. } | Observation::Committed { task, .. } => {
                self.forget(task)
            }
            Observation::Drained | Observation::RegionEnded { .. } => self.running.clear(),
            Observation::Accessed { access, .. }
                if Layout::default().stack_owner(access.address).is_none() =>
            {
                for line in access.address / 64..=(access.address + u64::from(access.size) - 1) / 64
                {
                    self.access(access.core, line, access.kind);
                }
            }
            _ => {}
        }
    }

    fn violation(&mut self) -> Option<String> {
        self.violation.clone()
    }
}
