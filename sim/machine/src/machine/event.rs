//! Everything that happens at a set cycle, but for a core's next step.

use super::Machine;
use crate::ids::{EntryId, TileId};
use crate::observer::Observer;
use crate::task::TaskId;
use crate::workload::Workload;

/// A task's source and destination. As one word, it is written and read in one piece.
#[derive(Clone, Copy, Debug)]
pub struct Trip(u32);

impl Trip {
    #[inline(always)]
    pub fn new(source: TileId, destination: TileId) -> Self {
        Self(u32::from(source.raw()) | u32::from(destination.raw()) << 16)
    }

    #[inline(always)]
    pub fn ends(self) -> [TileId; 2] {
        [self.0 as u16, (self.0 >> 16) as u16].map(TileId::from_raw)
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(u32)]
pub enum Event {
    Arrive(Trip, TaskId),
    Acknowledge(Trip, TaskId),
    Refuse(Trip, TaskId),
    Retry(Trip),
    FeedBacklog,
    Untie(TaskId),
    AbortChild {
        parent: EntryId,
        child: TaskId,
    },
    /// An aborting task's own rollback is done, or a child has acknowledged.
    AbortProgress(EntryId),
    SampleGvt,
    ApplyGvt,
}

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    #[inline(always)]
    pub(super) fn handle(&mut self, event: Event, workload: &mut W) {
        match event {
            Event::Arrive(trip, task) => self.arrive(task, trip, workload),
            Event::Acknowledge(trip, task) => self.acknowledged(task, trip, workload),
            Event::Refuse(trip, task) => self.refused(task, trip),
            Event::Retry(trip) => self.retry(trip),
            Event::FeedBacklog => self.feed_backlog(),
            Event::Untie(task) => self.untie(task, workload),
            Event::AbortChild { parent, child } => self.abort_child(child, parent, workload),
            Event::AbortProgress(entry) => self.continue_abort(entry, workload),
            Event::SampleGvt => self.sample_gvt(workload),
            Event::ApplyGvt => self.apply_gvt(workload),
        }
    }
}
