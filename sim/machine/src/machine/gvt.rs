//! Global virtual time: the earliest unfinished task anywhere.
//!
//! All tiles sample at once. Their reports reduce up a spanning tree to the centre of the mesh, and
//! the result then applies everywhere; the broadcast back down adds only traffic.

use std::collections::VecDeque;

use super::core::Activity;
use super::entry::Status;
use super::{Event, Machine};
use crate::geometry::Geometry;
use crate::ids::{Cycle, TileId};
use crate::mesh::Mesh;
use crate::observer::{Detail, Observer};
use crate::stats::Message;
use crate::virtual_time::VirtualTime;
use crate::workload::Workload;

const LVT_BYTES: usize = 24;
const GVT_BYTES: usize = 16;

#[derive(Debug)]
pub struct Arbiter {
    /// Each router but the centre, with its parent; farthest from the centre first.
    edges: Vec<(TileId, TileId)>,
    centre: TileId,
    /// Scratch space: when each router has heard from all its children.
    ready: Vec<Cycle>,
    /// Results on their way, oldest first. `None` means that no task is left.
    pub rounds: VecDeque<Option<VirtualTime>>,
    last_result_at: Cycle,
}

impl Arbiter {
    pub fn new(geometry: &Geometry) -> Self {
        let (width, routers) = (geometry.width, geometry.width * geometry.height);
        let (centre_x, centre_y) = (width / 2, geometry.height / 2);
        let toward = |from: usize, to: usize| if from < to { from + 1 } else { from - 1 };
        let mut outer: Vec<(usize, usize)> =
            (0..routers).map(|router| (router % width, router / width)).collect();
        outer.retain(|&position| position != (centre_x, centre_y));
        outer.sort_by_key(|(x, y)| std::cmp::Reverse(x.abs_diff(centre_x) + y.abs_diff(centre_y)));
        let edge = |(x, y): (usize, usize)| {
            let parent = if x != centre_x {
                y * width + toward(x, centre_x)
            } else {
                toward(y, centre_y) * width + x
            };
            (TileId::new(y * width + x), TileId::new(parent))
        };
        Self {
            edges: outer.into_iter().map(edge).collect(),
            centre: TileId::new(centre_y * width + centre_x),
            ready: vec![0; routers],
            rounds: VecDeque::new(),
            last_result_at: 0,
        }
    }

    /// Sends the reports sampled at `now`, and returns when the result is known. Each arbiter takes a
    /// cycle, and rounds finish in order.
    fn reduce(&mut self, mesh: &mut Mesh, now: Cycle) -> Cycle {
        self.ready.fill(now);
        for &(child, parent) in &self.edges {
            let arrival = mesh.send_next_door(
                Message::Lvt,
                LVT_BYTES,
                child,
                parent,
                self.ready[child.index()] + 1,
            );
            self.ready[parent.index()] = arrival.max(self.ready[parent.index()]);
        }
        self.last_result_at = self.last_result_at.max(self.ready[self.centre.index()] + 1);
        self.last_result_at
    }

    pub fn broadcast(&mut self, mesh: &mut Mesh, now: Cycle) {
        self.ready[self.centre.index()] = now;
        for &(child, parent) in self.edges.iter().rev() {
            self.ready[child.index()] = mesh.send_next_door(
                Message::Gvt,
                GVT_BYTES,
                parent,
                child,
                self.ready[parent.index()],
            );
        }
    }
}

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
        let mut started = tile.commit_queue.iter().map(|&entry| &self.entries[entry]);
        if let Some(entry) =
            started.find(|entry| !matches!(entry.status, Status::Finished | Status::Waiting))
        {
            consider(&entry.time);
        }
        for core in &self.cores.raw[self.geometry.core_range(id)] {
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
    fn earliest_waiting(&self) -> Option<&VirtualTime> {
        let first_in = |id: TileId| {
            let mut started = self.tiles[id].commit_queue.iter().map(|&entry| &self.entries[entry]);
            started.find(|entry| entry.status == Status::Waiting).map(|entry| &entry.time)
        };
        self.geometry.tiles().filter_map(first_in).min()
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
        for tile in self.tiles.iter().filter(|tile| !tile.is_empty()) {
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

        let busy_tiles = self.geometry.tiles().filter(|&tile| !self.tiles[tile].is_empty());
        let unfinished = busy_tiles.filter_map(|tile| self.local_virtual_time(tile));
        let waiting = if W::MAY_WAIT { self.earliest_waiting() } else { None };
        let on_chip = unfinished.chain(waiting).min().cloned();
        let mut earliest =
            on_chip.into_iter().chain(self.backlog.earliest().map(|task| task.time())).min();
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
