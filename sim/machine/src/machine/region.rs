//! Starting and stopping the clock, and handing tasks to the chip and back.

use std::time::Instant;

use super::core::{Activity, Core};
use super::entry::Status;
use super::execute::Reply;
use super::{Event, FIRST_CORE, Machine};
use crate::ids::CoreId;
use crate::observer::{Observation, Observer};
use crate::run::{Ending, RunError};
use crate::stats::AbortCause;
use crate::task::REQUEUER;
use crate::virtual_time::VirtualTime;
use crate::workload::{TimedRegion, Workload};

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    /// Starts the clock, with cold caches. `running` carries on; without it, the tasks start.
    pub(super) fn begin_region(&mut self, running: Option<CoreId>, workload: &mut W) {
        self.timed_since = Some(Instant::now());
        self.ledger.stats.regions += 1;
        self.caches.clear();
        let now = self.now();
        for core in self.cores.indices() {
            self.cores[core].since = now;
            if Some(core) == running {
                self.tiles[self.cores[core].tile].set_free(core, false);
            } else {
                self.release_core(core);
            }
        }
        for task in self.backlog.iter() {
            self.observer.observe(now, Observation::Inherited { task: task.serial });
        }

        let Some(core) = running else { return self.start_tasks() };
        self.caches.repeats[core].start_main();
        if self.cores[core].runs_task() {
            self.caches.repeats[core].start_task(
                self.layout.stack(core.index()).start,
                false,
                true,
            );
            let Core { tile, position_in_tile, ref frame, .. } = self.cores[core];
            self.tiles[tile].note_hint(position_in_tile, frame.hint);
            self.observe(Observation::Inherited { task: frame.serial });
            self.observe_start(core, &[], workload);
            self.start_tasks();
        }
        self.resume(core, Reply { value: 0, done: now }, workload);
    }

    /// Stops the clock. An irrevocable task, or the main thread, keeps its core and can go on untimed.
    pub(super) fn end_region(&mut self, workload: &mut W) {
        self.withdraw_tasks(workload);
        for core in self.cores.indices() {
            if self.cores[core].activity != Activity::Free {
                self.charge_activity(core);
            }
        }
        for task in self.backlog.iter() {
            self.observer.observe(self.wheel.now(), Observation::HandedBack { task: task.serial });
        }
        self.observe(Observation::RegionEnded { memory: workload.memory() });
        if let Some(since) = self.timed_since.take() {
            self.ledger.stats.host.seconds += since.elapsed().as_secs_f64();
        }
    }

    /// Ends the run.
    pub(super) fn end(&mut self, ending: Result<Ending, RunError>, workload: &mut W) {
        if self.is_timed() {
            self.end_region(workload);
        }
        self.ending = Some(ending);
    }

    /// Lets the chip run the backlog.
    pub(super) fn start_tasks(&mut self) {
        self.gvt = VirtualTime::default();
        // A task may be running anywhere.
        self.geometry.tiles().for_each(|tile| self.active_tiles.insert(tile));
        self.caches.expire_canaries(self.last_tiebreaker + 1);
        self.last_progress = self.now();
        self.wheel.schedule(self.now() + self.config.speculation.gvt_period, Event::SampleGvt);
        self.start_feeding_backlog();
    }

    /// GVT has reached infinity, so the main thread goes on.
    pub(super) fn tasks_drained(&mut self, workload: &mut W) {
        self.observe(Observation::Drained);
        if self.region == Some(TimedRegion::Tasks) {
            self.end_region(workload);
        } else {
            self.withdraw_tasks(workload);
            self.tiles[self.cores[FIRST_CORE].tile].set_free(FIRST_CORE, false);
        }
        self.untimed_core = FIRST_CORE;
        self.cores[FIRST_CORE].start_main(self.wheel.now());
        self.caches.repeats[FIRST_CORE].start_main();
        if self.is_timed() {
            self.resume(FIRST_CORE, Reply { value: 0, done: self.now() }, workload);
        }
    }

    pub(super) fn discard_later_tasks(&mut self, core: CoreId, workload: &mut W) {
        if self.is_timed() {
            self.withdraw_tasks(workload);
            self.observe(Observation::Discarded);
        }
        self.backlog.clear();
        if self.is_timed() && self.cores[core].runs_task() {
            self.start_tasks();
        }
    }

    /// Empties the chip, at no cost. Speculative work is undone, and every task that does not depend
    /// on any goes to the backlog.
    fn withdraw_tasks(&mut self, workload: &mut W) {
        let now = self.now();
        for core in self.cores.indices() {
            self.catch_up_with_repeats(core, workload);
            match self.cores[core].activity {
                Activity::Free | Activity::Main | Activity::Irrevocable => continue,
                Activity::Speculative(entry) => {
                    self.end_stall(core);
                    self.entries[entry].work = self.cores[core].take_work(now);
                }
                Activity::Flushing | Activity::Spiller { .. } | Activity::Requeuer { .. } => {
                    self.charge_activity(core)
                }
            }
            self.release_core(core);
        }

        let mut entries: Vec<_> = self.speculative_entries().collect();
        entries.sort_by(|&left, &right| self.entries[right].time.cmp(&self.entries[left].time));
        for entry in entries {
            if matches!(
                self.entries[entry].status,
                Status::Running(_) | Status::Finished | Status::Waiting
            ) {
                let task = &self.tasks[self.entries[entry].task];
                self.ledger.abort(
                    task.descriptor.function,
                    AbortCause::Discarded,
                    self.entries[entry].work,
                );
                self.observe(Observation::Aborted {
                    task: task.serial,
                    cause: AbortCause::Discarded,
                    cycles: self.entries[entry].work.cycles,
                });
            }
            self.restore_memory(entry, workload.memory());
            self.undo_allocations(entry);
            self.recycle_entry(entry);
        }

        let spilled = self.batches.drain().flat_map(|batch| batch.tasks);
        for task in
            self.tasks.drain_survivors().chain(spilled).filter(|task| task.serial != REQUEUER)
        {
            self.backlog.push(task);
        }
        for tile in &mut self.tiles {
            tile.settle(now, &mut self.ledger);
            tile.clear();
        }
        self.wheel.clear();
        self.arbiter.rounds.clear();
        self.backlog_is_feeding = false;
        self.release_packed_frees(workload.memory());
    }
}
