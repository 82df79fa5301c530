//! Execution with the clock stopped: tasks run one at a time, in virtual-time order.

use super::core::Activity;
use super::{FIRST_CORE, Machine};
use crate::ids::CoreId;
use crate::observer::Observer;
use crate::virtual_time::VirtualTime;
use crate::workload::{AccessKind, Fault, Memory, Op, TimedRegion, Workload};

/// Instructions between progress reports.
const REPORT_INSTRUCTIONS: u64 = 1 << 22;

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    /// Runs until the clock starts or the program ends.
    pub(super) fn run_untimed(&mut self, workload: &mut W) {
        let mut reply = Some(0);
        while let Some(value) = reply {
            let core = self.untimed_core;
            let step = workload.advance_untimed(self.cores[core].thread, value);
            let untimed = &mut self.ledger.stats.instructions.untimed;
            let before = std::mem::replace(untimed, *untimed + u64::from(step.instructions));
            if *untimed / REPORT_INSTRUCTIONS != before / REPORT_INSTRUCTIONS {
                self.report_progress();
            }
            reply = self.perform_untimed(core, step.op, workload);
        }
    }

    fn perform_untimed(&mut self, core: CoreId, op: Op, workload: &mut W) -> Option<u64> {
        let in_task = self.cores[core].runs_task();
        let (value, kind, address) = match op {
            Op::Load { address, size } => {
                (workload.memory().load(address, size), AccessKind::Load, address)
            }
            Op::Store { address, size, value } => (
                workload.memory().swap(address, size, value).map(|_| 0),
                AccessKind::Store,
                address,
            ),
            Op::RunTasks if !in_task && self.region == Some(TimedRegion::Tasks) => {
                self.begin_region(None, workload);
                return None;
            }
            Op::RunTasks if !in_task => {
                self.start_next_untimed(workload);
                return Some(0);
            }
            Op::Finish { flags } if in_task => {
                if flags != 0 {
                    workload.commit_flags(flags);
                }
                self.start_next_untimed(workload);
                return Some(0);
            }
            op => return self.serve(core, op, workload).map(|reply| reply.value),
        };
        value.or_else(|| {
            self.fault(core, Fault::bad_access(kind, address), workload).map(|reply| reply.value)
        })
    }

    /// Moves on to the earliest task, or back to the main thread.
    pub(super) fn start_next_untimed(&mut self, workload: &mut W) {
        self.cores[self.untimed_core].activity = Activity::Free;
        self.untimed_core = FIRST_CORE;
        match self.backlog.pop_earliest() {
            Some(task) => {
                let time = VirtualTime { tiebreaker: self.fresh_tiebreaker(), ..task.time() };
                let core = &mut self.cores[FIRST_CORE];
                core.start_task(FIRST_CORE, None, (&time, task.serial), &task.descriptor);
                workload.start_task(core.thread, &task.descriptor);
                workload.note_depth(time.depth());
            }
            None => self.cores[FIRST_CORE].start_main(self.wheel.now()),
        }
    }
}
