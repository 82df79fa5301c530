//! An out-of-order core: instructions enter and retire in order, and execute when their operands and
//! a port are ready. Loads and stores also wait for the addresses of older stores.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::ring::{Ring, Stage};
use super::{Issue, Model, Operands, Unit};
use crate::config::OutOfOrderConfig;
use crate::ids::Cycle;

/// Ports are booked in a table this many cycles long, in which a booking displaces one a lap away.
const BOOKED_CYCLES: usize = 256;

/// The ports in use in one cycle, by [`Unit`].
#[derive(Clone, Copy, Debug, Default)]
struct Bookings {
    cycle: u32,
    used: [u8; 4],
}

#[derive(Debug)]
pub struct OutOfOrder {
    enter: Stage,
    retire: Stage,
    reorder_buffer: Ring,
    load_store_queue: Ring,
    /// When each instruction that is waiting for an operand or a port leaves the window.
    window: BinaryHeap<Reverse<Cycle>>,
    window_entries: usize,
    issue_cycles: Cycle,
    ports: [u8; 4],
    bookings: [Bookings; BOOKED_CYCLES],
    store_addresses_known: Cycle,
    /// When every instruction so far has its result.
    all_ready: Cycle,
}

impl OutOfOrder {
    pub fn new(config: &OutOfOrderConfig) -> Self {
        Self {
            enter: Stage::new(config.width),
            retire: Stage::new(config.width),
            reorder_buffer: Ring::new(config.reorder_buffer),
            load_store_queue: Ring::new(config.load_store_queue),
            window: BinaryHeap::with_capacity(config.window),
            window_entries: config.window,
            issue_cycles: config.issue_cycles,
            ports: [config.arithmetic_ports, config.load_ports, config.store_ports, 1]
                .map(|ports| ports as u8),
            bookings: [Bookings::default(); BOOKED_CYCLES],
            store_addresses_known: 0,
            all_ready: 0,
        }
    }

    /// Takes the first cycle from `cycle` on in which one of the unit's ports is free.
    #[inline(always)]
    fn book_port(&mut self, unit: Unit, mut cycle: Cycle) -> Cycle {
        loop {
            let slot = &mut self.bookings[cycle as usize % BOOKED_CYCLES];
            let used = if slot.cycle == cycle as u32 { slot.used } else { [0; 4] };
            if used[unit as usize] < self.ports[unit as usize] {
                let one_more = u32::from_le_bytes(used) + (1 << (8 * unit as u32));
                *slot = Bookings { cycle: cycle as u32, used: one_more.to_le_bytes() };
                return cycle;
            }
            cycle += 1;
        }
    }

    #[inline(always)]
    fn window_has_room_at(&self) -> Cycle {
        let first_to_leave =
            self.window.peek().filter(|_| self.window.len() == self.window_entries);
        first_to_leave.map_or(0, |&Reverse(cycle)| cycle)
    }

    /// The entry of an instruction that has left is reused.
    #[inline(always)]
    fn wait_in_window(&mut self, enters: Cycle, leaves: Cycle) {
        if let Some(mut first) = self.window.peek_mut().filter(|first| first.0 <= enters) {
            return first.0 = leaves;
        }
        self.window.push(Reverse(leaves));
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
        let has_room =
            self.reorder_buffer.has_room_at().max(self.window_has_room_at()).max(queue_has_room);
        let enters = self.enter.pass(has_room);
        let soonest = enters + self.issue_cycles;
        let executes = self.book_port(unit, soonest.max(operands.all).max(may_execute));
        if executes > soonest {
            self.wait_in_window(enters, executes - self.issue_cycles);
        }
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
        self.bookings.fill(Bookings::default());
        (self.store_addresses_known, self.all_ready) = (0, 0);
    }
}
