//! Global virtual time: the earliest unfinished task anywhere. All tiles sample at once.

use super::core::Activity;
use super::entry::Status;
use super::{Event, Machine};
use crate::ids::{EntryId, TileId};
use crate::observer::{Detail, Observer};
use crate::virtual_time::VirtualTime;
use crate::workload::Workload;

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    /// The earliest task that the tile is responsible for and that has not finished.
    pub(super) fn local_virtual_time(&self, id: TileId) -> Option<&VirtualTime> {
        let tile = &self.tiles[id];
        let mut earliest = tile.idle.head().map(|head| &self.tasks[head].time);
        let mut consider = |time| {
            if earliest.is_none_or(|earliest| time < earliest) {
                earliest = Some(time);
            }
        };
        let is_finished = |entry: EntryId| {
            matches!(self.entries[entry].status, Status::Finished | Status::Waiting)
        };
        if let Some(entry) = tile.commit_queue.first_unfinished(is_finished) {
            consider(&self.entries[entry].time);
        }
        for core in tile.busy_cores().map(|core| &self.cores[core]) {
            match core.activity {
                Activity::Irrevocable => consider(&core.frame.time),
                Activity::Spiller { .. } | Activity::Requeuer { .. } => consider(&core.held_time),
                _ => {}
            }
        }
        tile.send_buffer.entries().iter().for_each(|entry| consider(&entry.time));
        earliest
    }

    /// Such a task holds back GVT, but nothing else.
    fn earliest_waiting(&mut self) -> Option<VirtualTime> {
        let tiles = self.waiting_tiles.tiles();
        let first_in = |id: TileId| {
            let mut started = self.tiles[id].commit_queue.iter().map(|&entry| &self.entries[entry]);
            let first = started.find(|entry| entry.status == Status::Waiting);
            if first.is_none() {
                self.waiting_tiles.remove(id);
            }
            first.map(|entry| &entry.time)
        };
        tiles.filter_map(first_in).min().cloned()
    }

    #[inline(never)]
    pub(super) fn sample_gvt(&mut self, workload: &mut W) {
        let now = self.now();
        if now > self.last_progress + self.patience() {
            if !self
                .cores
                .iter()
                .any(|core| core.activity == Activity::Irrevocable && core.stalled_since.is_none())
            {
                return self.report_stuck(workload);
            }
            self.last_progress = now;
        }
        let mut empty_tiles = self.tiles.len() as u64;
        for id in self.active_tiles.tiles() {
            let tile = &self.tiles[id];
            if tile.is_empty() {
                self.active_tiles.remove(id);
                continue;
            }
            let entries =
                [tile.occupancy(), tile.commit_queue.len(), tile.send_buffer.entries().len()];
            self.ledger.sample_queues(entries, 1);
            empty_tiles -= 1;
        }
        self.ledger.sample_queues([0; 3], empty_tiles);
        for id in self.geometry.tiles() {
            self.note(|machine| Detail::Queues {
                tile: id.index(),
                task_queue: machine.tiles[id].occupancy(),
                commit_queue: machine.tiles[id].commit_queue.len(),
                send_buffer: machine.tiles[id].send_buffer.entries().len(),
            });
        }
        self.note(|machine| Detail::Sampled {
            gvt: machine.gvt.root_timestamp(),
            stall_cycles: machine.ledger.stats.core_cycles.stall,
        });

        self.ledger.stats.buckets_moved += self.placement.adapt(now, &self.geometry);

        let on_chip = self
            .active_tiles
            .tiles()
            .filter_map(|tile| self.local_virtual_time(tile))
            .min()
            .cloned();
        let mut earliest =
            [on_chip, self.earliest_waiting(), self.backlog.earliest().map(|task| task.time())]
                .into_iter()
                .flatten()
                .min();
        if let Some(time) =
            earliest.as_mut().filter(|time| time.tiebreaker == VirtualTime::UNASSIGNED)
        {
            // It will be dispatched after every task of its timestamp that has been so far.
            time.tiebreaker = self.fresh_tiebreaker();
        }
        self.arbiter.rounds.push_back(earliest);
        let known = self.arbiter.reduce(&mut self.caches.mesh, now);
        self.wheel.schedule(known, Event::ApplyGvt);
        self.wheel.schedule(now + self.config.speculation.gvt_period, Event::SampleGvt);
    }
}
