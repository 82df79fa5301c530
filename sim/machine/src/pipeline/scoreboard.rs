//! An in-order core that stalls on use: an instruction issues once its operands are ready.
//! Misses overlap, as far as the load and store buffers go.

use super::ring::{Ring, Stage};
use super::{Issue, Model, Operands, Unit};
use crate::config::ScoreboardConfig;
use crate::ids::Cycle;

#[derive(Clone, Debug)]
pub struct Scoreboard {
    issue: Stage,
    loads: Ring,
    stores: Ring,
    /// When every instruction so far has its result.
    all_ready: Cycle,
}

impl Scoreboard {
    pub fn new(config: &ScoreboardConfig) -> Self {
        Self {
            issue: Stage::new(config.width),
            loads: Ring::new(config.load_buffers),
            stores: Ring::new(config.store_buffers),
            all_ready: 0,
        }
    }
}

impl Model for Scoreboard {
    #[inline(always)]
    fn issue(&mut self, unit: Unit, operands: Operands) -> Issue {
        let has_room = match unit {
            Unit::Arithmetic => 0,
            Unit::Load => self.loads.has_room_at(),
            Unit::Store => self.stores.has_room_at(),
            Unit::System => self.all_ready,
        };
        let cycle = self.issue.pass(operands.all.max(has_room));
        Issue { enters: cycle, executes: cycle }
    }

    #[inline(always)]
    fn complete(&mut self, unit: Unit, ready: Cycle, released: Cycle) {
        self.all_ready = self.all_ready.max(ready);
        match unit {
            Unit::Arithmetic => {}
            Unit::Load => self.loads.take_until(released),
            Unit::Store => self.stores.take_until(released),
            Unit::System => self.issue.hold_until(ready),
        }
    }

    #[inline(always)]
    fn hold_until(&mut self, cycle: Cycle) {
        self.issue.hold_until(cycle);
    }

    fn drained_at(&self) -> Cycle {
        self.all_ready
    }

    fn clear(&mut self) {
        self.issue.clear();
        self.loads.clear();
        self.stores.clear();
        self.all_ready = 0;
    }
}
