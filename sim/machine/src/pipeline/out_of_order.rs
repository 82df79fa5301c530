//! An out-of-order core: instructions enter and retire in order, and execute when their operands and
//! a port are ready. Loads and stores also wait for the addresses of older stores.

use super::ring::{Ring, Stage};
use super::window::Window;
use super::{Issue, Model, Operands, Unit};
use crate::config::OutOfOrderConfig;
use crate::ids::Cycle;

#[derive(Clone, Debug)]
pub struct OutOfOrder {
    enter: Stage,
    retire: Stage,
    reorder_buffer: Ring,
    load_store_queue: Ring,
    issue_cycles: Cycle,
    store_addresses_known: Cycle,
    /// When every instruction so far has its result.
    all_ready: Cycle,
    /// An instruction leaves it `issue_cycles` before it executes.
    window: Window,
}

impl OutOfOrder {
    pub fn new(config: &OutOfOrderConfig) -> Self {
        Self {
            enter: Stage::new(config.width),
            retire: Stage::new(config.width),
            reorder_buffer: Ring::new(config.reorder_buffer),
            load_store_queue: Ring::new(config.load_store_queue),
            issue_cycles: config.issue_cycles,
            window: Window::new(
                config.window,
                [config.arithmetic_ports, config.load_ports, config.store_ports, 1],
            ),
            store_addresses_known: 0,
            all_ready: 0,
        }
    }
}

impl Model for OutOfOrder {
    #[inline(always)]
    fn issue(&mut self, unit: Unit, operands: Operands) -> Issue {
        let (queue_has_room, may_execute) = match unit {
            Unit::Arithmetic => (0, 0),
            Unit::Load | Unit::Store => {
                (self.load_store_queue.has_room_at(), self.store_addresses_known)
            }
            Unit::System => (0, self.all_ready),
        };
        let mut enters = self.enter.pass(self.reorder_buffer.has_room_at().max(queue_has_room));
        if self.window.may_be_full() {
            enters = self.window.has_room_at(enters + self.issue_cycles) - self.issue_cycles;
            self.enter.delay_last(enters);
        }
        let soonest = enters + self.issue_cycles;
        let executes = self.window.book(unit, soonest, soonest.max(operands.all).max(may_execute));
        if unit == Unit::Store {
            self.store_addresses_known = may_execute.max(soonest).max(operands.first);
        }
        Issue { enters, executes }
    }

    #[inline(always)]
    fn complete(&mut self, unit: Unit, ready: Cycle, released: Cycle) {
        self.all_ready = self.all_ready.max(ready);
        let retires = self.retire.pass(ready);
        self.reorder_buffer.take_until(retires);
        if matches!(unit, Unit::Load | Unit::Store) {
            self.load_store_queue.take_until(retires.max(released));
        }
    }

    #[inline(always)]
    fn hold_until(&mut self, cycle: Cycle) {
        self.enter.hold_until(cycle);
    }

    fn drained_at(&self) -> Cycle {
        self.retire.last_passed_at()
    }

    fn clear(&mut self) {
        self.enter.clear();
        self.retire.clear();
        self.reorder_buffer.clear();
        self.load_store_queue.clear();
        self.window.clear();
        (self.store_addresses_known, self.all_ready) = (0, 0);
    }
}
