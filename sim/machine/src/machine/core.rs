//! What one core is doing, and how much of it has been done.

use super::frame::Frame;
use crate::config::Config;
use crate::geometry::Geometry;
use crate::ids::{CoreId, Cycle, EntryId, TileId};
use crate::observer::TaskSerial;
use crate::pipeline::Pipeline;
use crate::stats::Work;
use crate::task::TaskId;
use crate::virtual_time::VirtualTime;
use crate::workload::{Op, TaskDescriptor, ThreadId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Free,
    /// The code outside tasks. No task runs meanwhile.
    Main,
    Speculative(EntryId),
    Irrevocable,
    /// Its task has aborted.
    Flushing,
    Spiller {
        batch: u32,
    },
    Requeuer {
        task: TaskId,
        restored: u16,
    },
}

/// The fields that every step needs come first, and then those that every task needs.
#[derive(Debug)]
#[repr(C, align(64))]
pub struct Core {
    /// What the thread will ask for when the core next wakes.
    pub op: Op,
    /// The instructions that lead to `op` run one a cycle from this cycle on.
    pub step_start: Cycle,
    pub step_instructions: u32,
    pub tile: TileId,
    pub position_in_tile: u8,
    /// Before those of the step, and since the activity began.
    pub instructions: u64,
    pub activity: Activity,
    pub thread: ThreadId,
    /// The simple core has none. A pipeline counts instructions itself.
    pub pipeline: Option<Box<Pipeline>>,
    /// The running task's, or the last one's.
    pub frame: Frame,
    /// When the activity began, moved later by any cycles that were charged elsewhere.
    pub since: Cycle,
    /// It is waiting for room in the send buffer.
    pub stalled_since: Option<Cycle>,
    /// Those of an irrevocable task's cycles that went on moving its children to memory.
    pub overflow_cycles: Cycle,
    /// The time that a running spiller or requeuer keeps GVT from passing.
    pub held_time: VirtualTime,
}

impl Core {
    pub fn new(id: CoreId, config: &Config, geometry: &Geometry) -> Self {
        let tile = geometry.tile_of(id);
        Self {
            activity: Activity::Free,
            tile,
            position_in_tile: (id.index() - geometry.first_core(tile).index()) as u8,
            thread: ThreadId::of_core(id.index()),
            pipeline: Pipeline::new(config),
            op: Op::Pause,
            step_start: 0,
            step_instructions: 0,
            instructions: 0,
            since: 0,
            overflow_cycles: 0,
            stalled_since: None,
            frame: Frame::outside_tasks(),
            held_time: VirtualTime::default(),
        }
    }

    pub fn start_main(&mut self, now: Cycle) {
        (self.activity, self.thread, self.since) = (Activity::Main, ThreadId::MAIN, now);
        self.frame = Frame::outside_tasks();
    }

    /// Without an entry, the task is irrevocable.
    #[inline(always)]
    pub fn start_task<Arguments>(
        &mut self,
        id: CoreId,
        entry: Option<EntryId>,
        (time, serial): (&VirtualTime, TaskSerial),
        task: &TaskDescriptor<Arguments>,
    ) {
        self.activity = entry.map_or(Activity::Irrevocable, Activity::Speculative);
        self.thread = ThreadId::of_core(id.index());
        self.frame.enter(time, serial, task);
    }

    #[inline]
    pub fn runs_task(&self) -> bool {
        matches!(self.activity, Activity::Speculative(_) | Activity::Irrevocable)
    }

    #[inline]
    pub fn entry(&self) -> Option<EntryId> {
        match self.activity {
            Activity::Speculative(entry) => Some(entry),
            _ => None,
        }
    }

    /// Hands over the work done up to `now`. Instructions that the thread has only run ahead through
    /// do not count.
    #[inline]
    pub fn take_work(&mut self, now: Cycle) -> Work {
        if let Some(pipeline) = &mut self.pipeline {
            self.instructions = pipeline.stop(now);
        }
        let issued = now
            .saturating_sub(self.step_start)
            .min(std::mem::take(&mut self.step_instructions).into());
        Work {
            tasks: self.runs_task().into(),
            instructions: std::mem::take(&mut self.instructions) + issued,
            cycles: now - std::mem::replace(&mut self.since, now),
        }
    }
}
