//! Noticing that the machine has stopped making progress, and saying who waits for what.

use super::Machine;
use super::core::Activity;
use super::entry::Status;
use crate::ids::{CoreId, Cycle, TileId};
use crate::observer::Observer;
use crate::run::RunError;
use crate::task::TaskId;
use crate::workload::Workload;

/// How many of each queue's earliest entries the dump lists.
const LISTED: usize = 4;

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    /// Far more cycles than the earliest task can need to get a core and become irrevocable.
    pub(super) fn patience(&self) -> Cycle {
        let config = &self.config;
        let trip =
            (config.mesh.hop_cycles + config.mesh.turn_cycles) * 2 * self.geometry.width as Cycle;
        let miss = config.l1.latency
            + config.l2.latency
            + config.l3.latency
            + config.memory.latency
            + self.caches.longest_memory_wait()
            + 4 * trip;
        let spill = config.spill.batch as Cycle * (config.spill.instructions_per_task + miss);
        let restart =
            config.core.dequeue_cycles + config.core.flush_cycles + config.speculation.check_cycles;
        // It may lie under every spilled batch, each of which must be restored and spilled again.
        1_000_000
            + 1000 * (config.speculation.gvt_period + restart)
            + (1000 + 4 * self.batches.len() as Cycle) * spill
    }

    #[cold]
    pub(super) fn report_stuck(&mut self, workload: &mut W) {
        let mut lines = vec![format!(
            "At cycle {}, nothing has committed since cycle {}. GVT is {}.",
            self.now(),
            self.last_progress,
            self.gvt
        )];
        if let Some(task) = self.backlog.earliest() {
            lines.push(format!(
                "{} tasks, from {}, wait in memory for tile 0's send buffer.",
                self.backlog.iter().len(),
                task.time()
            ));
        }
        let finished = |tile: TileId| {
            self.tiles[tile].commit_queue.first().map(|&entry| &self.entries[entry].time)
        };
        let earliest = |tile: TileId| self.local_virtual_time(tile).or_else(|| finished(tile));
        let mut tiles: Vec<_> =
            self.geometry.tiles().filter_map(|tile| Some((earliest(tile)?, tile))).collect();
        tiles.sort();
        for (_, tile) in tiles {
            self.describe_tile(tile, workload, &mut lines);
        }
        self.end(Err(RunError::Stuck(lines.join("\n"))), workload);
    }

    fn describe_tile(&self, id: TileId, workload: &W, lines: &mut Vec<String>) {
        let tile = &self.tiles[id];
        let (limits, buffered) = (tile.limits, tile.send_buffer.entries());
        lines.push(format!(
            "Tile {id:?}: task queue {}/{} ({} tied), commit queue {}/{}, send buffer {}/{}",
            tile.occupancy(),
            limits.task_queue,
            tile.tied,
            tile.commit_queue.len(),
            limits.commit_queue,
            buffered.len(),
            self.config.queues.send_buffer,
        ));
        lines.extend(
            self.geometry
                .cores_of(id)
                .map(|core| format!("  core {core:?} {}", self.describe_core(core))),
        );
        for entry in tile.commit_queue.iter().take(LISTED).map(|&entry| &self.entries[entry]) {
            let state = match entry.status {
                Status::Running(core) => format!("is running on core {core:?}"),
                Status::Finished => "waits for GVT to commit".to_owned(),
                Status::Waiting => "waits for an earlier task's store".to_owned(),
                Status::Parked => "waits for GVT to rerun irrevocably".to_owned(),
                Status::Aborting { awaited, .. } => {
                    format!("is aborting, and waits for {awaited} acknowledgements")
                }
            };
            lines.push(format!("  {} {state}", self.describe_task(entry.task, workload)));
        }
        lines.extend(tile.idle.iter().take(LISTED).map(|task| {
            format!("  {} waits to be dispatched", self.describe_task(task, workload))
        }));
        let mut buffered: Vec<_> = buffered.iter().collect();
        buffered.sort_by_key(|entry| &entry.time);
        for entry in buffered.into_iter().take(LISTED) {
            let need = if entry.in_flight { "an answer from" } else { "room in" };
            lines.push(format!(
                "  a new task at {} waits for {need} tile {:?}",
                entry.time, entry.destination
            ));
        }
    }

    fn describe_core(&self, core: CoreId) -> String {
        let core = &self.cores[core];
        match core.activity {
            _ if core.stalled_since.is_some() => {
                format!("waits for the send buffer, at {}", core.frame.time)
            }
            Activity::Free => self.tiles[core.tile]
                .stall()
                .map_or("waits for a task".to_owned(), |stall| format!("is stalled: {stall:?}")),
            Activity::Main => "runs the main thread".to_owned(),
            Activity::Speculative(_) => format!("speculates at {}", core.frame.time),
            Activity::Irrevocable => format!("runs irrevocably at {}", core.frame.time),
            Activity::Flushing => "flushes an aborted task".to_owned(),
            Activity::Spiller { .. } => format!("spills, holding {}", core.held_time),
            Activity::Requeuer { .. } => format!("refills, holding {}", core.held_time),
        }
    }

    fn describe_task(&self, task: TaskId, workload: &W) -> String {
        let task = &self.tasks[task];
        let name = if task.is_requeuer() {
            "a requeuer".to_owned()
        } else {
            workload.function_name(task.descriptor.function)
        };
        format!("{name} at {}{}", task.time, if task.is_tied() { " (tied)" } else { "" })
    }
}
