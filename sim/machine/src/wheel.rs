//! The timing wheel. Nothing ticks: time jumps to the next cycle in which something happens.
//!
//! Within a cycle, events come first, in the order scheduled, and then cores, in index order. So
//! the order does not depend on when a core was scheduled, and run-ahead cannot change it.

use std::collections::BTreeMap;
use std::hint::select_unpredictable;

use crate::ids::{CoreId, Cycle, MAX_CORES, set_bits};

const SLOTS: usize = 512;
const NONE: u32 = u32::MAX;
const NEVER: Cycle = Cycle::MAX;

/// A point within a cycle.
#[derive(Clone, Copy, Debug, Default)]
pub struct Turn {
    pub cycle: Cycle,
    /// The cores numbered below this have had their turn.
    pub cores_passed: usize,
}

impl Turn {
    /// The first cycle in which the core has yet to have its turn.
    #[inline]
    pub fn next_of(self, core: CoreId) -> Cycle {
        self.cycle + Cycle::from(core.index() < self.cores_passed)
    }
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    first_event: u32,
    last_event: u32,
    /// Which of this slot's words of `cores` are nonzero.
    core_words: u64,
}

impl Slot {
    const EMPTY: Self = Self { first_event: NONE, last_event: NONE, core_words: 0 };
}

#[derive(Debug)]
enum Distant<Event> {
    Event(Event),
    Core(CoreId),
}

#[derive(Debug)]
pub struct Wheel<Event> {
    now: Cycle,
    slots: [Slot; SLOTS],
    occupied: [u64; SLOTS / 64],
    /// A bitmap of waking cores for each slot.
    cores: Box<[[u64; SLOTS]; MAX_CORES / 64]>,
    wakes_at: [Cycle; MAX_CORES],
    /// Events, each with the index of the next in its slot or in the free list.
    events: Vec<(Event, u32)>,
    first_free: u32,
    /// What lies more than a turn of the wheel ahead, by cycle and then by age.
    distant: BTreeMap<(Cycle, u64), Distant<Event>>,
    distant_serial: u64,
    first_distant: Cycle,
}

impl<Event: Copy> Wheel<Event> {
    pub fn new() -> Self {
        Self {
            now: 0,
            slots: [Slot::EMPTY; SLOTS],
            occupied: [0; SLOTS / 64],
            cores: bytemuck::zeroed_box(),
            wakes_at: [NEVER; MAX_CORES],
            events: Vec::new(),
            first_free: NONE,
            distant: BTreeMap::new(),
            distant_serial: 0,
            first_distant: NEVER,
        }
    }

    #[inline]
    pub fn now(&self) -> Cycle {
        self.now
    }

    /// Moves time on, no further than the next thing scheduled.
    #[inline]
    pub fn move_to(&mut self, cycle: Cycle) {
        self.now = cycle;
        if self.first_distant < cycle + SLOTS as Cycle {
            self.bring_near();
        }
    }

    #[inline(always)]
    pub fn schedule(&mut self, cycle: Cycle, event: Event) {
        if cycle - self.now >= SLOTS as Cycle {
            return self.defer(cycle, Distant::Event(event));
        }
        let node = self.first_free;
        let node = if let Some(free) = self.events.get_mut(node as usize) {
            self.first_free = std::mem::replace(free, (event, NONE)).1;
            node
        } else {
            self.events.push((event, NONE));
            self.events.len() as u32 - 1
        };
        let slot = self.occupy(cycle);
        let slot = &mut self.slots[slot];
        // An empty slot's new event is linked to nothing once more, which spares the host a branch.
        let is_empty = slot.first_event == NONE;
        let (last, next) = select_unpredictable(is_empty, (node, NONE), (slot.last_event, node));
        self.events[last as usize].1 = next;
        slot.first_event = select_unpredictable(is_empty, node, slot.first_event);
        slot.last_event = node;
    }

    /// Schedules a core that is not already scheduled.
    #[inline(always)]
    pub fn wake(&mut self, core: CoreId, cycle: Cycle) {
        // The remainder only spares the bounds checks.
        let index = core.index() % MAX_CORES;
        self.wakes_at[index] = cycle;
        if cycle - self.now >= SLOTS as Cycle {
            return self.defer(cycle, Distant::Core(core));
        }
        let slot = self.occupy(cycle);
        self.slots[slot].core_words |= 1 << (index / 64);
        self.cores[index / 64][slot] |= 1 << (index % 64);
    }

    /// Forgets the core's wake-up, if it has one.
    pub fn cancel(&mut self, core: CoreId) {
        let cycle = std::mem::replace(&mut self.wakes_at[core.index()], NEVER);
        let (word, slot) = (core.index() / 64, cycle as usize % SLOTS);
        self.cores[word][slot] &= !(1 << (core.index() % 64));
        if self.cores[word][slot] == 0 {
            self.slots[slot].core_words &= !(1 << word);
        }
    }

    /// The next cycle that may have something to do. That can be this one.
    #[inline(always)]
    pub fn next_cycle(&mut self) -> Option<Cycle> {
        let slot = self.now as usize % SLOTS;
        if self.slots[slot].first_event != NONE || self.slots[slot].core_words != 0 {
            return Some(self.now);
        }
        self.occupied[slot / 64] &= !(1 << (slot % 64));
        let mut distance = 0;
        while distance < SLOTS {
            let position = (slot + distance) % SLOTS;
            let ahead = self.occupied[position / 64] >> (position % 64);
            if ahead != 0 {
                return Some(self.now + (distance as Cycle + Cycle::from(ahead.trailing_zeros())));
            }
            distance += 64 - position % 64;
        }
        (self.first_distant != NEVER).then_some(self.first_distant)
    }

    #[inline(always)]
    pub fn pop_event(&mut self) -> Option<Event> {
        let slot = &mut self.slots[self.now as usize % SLOTS];
        let node = slot.first_event;
        let (event, next) = self.events.get_mut(node as usize)?;
        slot.first_event = std::mem::replace(next, self.first_free);
        self.first_free = node;
        Some(*event)
    }

    #[inline(always)]
    pub fn pop_core(&mut self) -> Option<CoreId> {
        let slot = self.now as usize % SLOTS;
        let words = &mut self.slots[slot].core_words;
        if *words == 0 {
            return None;
        }
        let word = words.trailing_zeros() as usize % self.cores.len();
        let cores = &mut self.cores[word][slot];
        let core = word * 64 + cores.trailing_zeros() as usize % 64;
        *cores &= *cores - 1;
        *words &= *words - u64::from(*cores == 0);
        Some(CoreId::new(core))
    }

    /// The event that is next in this cycle.
    #[inline(always)]
    pub fn peek_event(&self) -> Option<&Event> {
        let node = self.slots[self.now as usize % SLOTS].first_event;
        self.events.get(node as usize).map(|(event, _)| event)
    }

    /// The number of a core that wakes soon after `core`, if one does; or else some number.
    #[inline(always)]
    pub fn guess_next_core(&self, core: CoreId) -> usize {
        let (word, slot) = (core.index() % MAX_CORES / 64, self.now as usize % SLOTS);
        let next_word = (self.slots[slot].core_words & !(1 << word)).trailing_zeros() as usize % 64;
        let here = self.cores[word][slot];
        let next_slot = if next_word == 0 { (slot + 1) % SLOTS } else { slot };
        let later = self.cores[next_word % self.cores.len()][next_slot];
        let (word, cores) = select_unpredictable(here != 0, (word, here), (next_word, later));
        word * 64 + cores.trailing_zeros() as usize % 64
    }

    /// Forgets everything that is scheduled.
    pub fn clear(&mut self) {
        for (word, occupied) in self.occupied.iter_mut().enumerate() {
            for slot in set_bits(std::mem::take(occupied)).map(|bit| word * 64 + bit) {
                self.slots[slot] = Slot::EMPTY;
                self.cores.iter_mut().for_each(|cores| cores[slot] = 0);
            }
        }
        self.events.clear();
        self.first_free = NONE;
        self.distant.clear();
        self.first_distant = NEVER;
    }

    #[inline]
    fn occupy(&mut self, cycle: Cycle) -> usize {
        let slot = cycle as usize % SLOTS;
        self.occupied[slot / 64] |= 1 << (slot % 64);
        slot
    }

    #[cold]
    fn defer(&mut self, cycle: Cycle, item: Distant<Event>) {
        self.distant_serial += 1;
        self.distant.insert((cycle, self.distant_serial), item);
        self.first_distant = self.first_distant.min(cycle);
    }

    #[cold]
    fn bring_near(&mut self) {
        while self.first_distant < self.now + SLOTS as Cycle {
            match self.distant.pop_first() {
                Some(((cycle, _), Distant::Event(event))) => self.schedule(cycle, event),
                Some(((cycle, _), Distant::Core(core))) if self.wakes_at[core.index()] == cycle => {
                    self.wake(core, cycle)
                }
                _ => {}
            }
            self.first_distant =
                self.distant.first_key_value().map_or(NEVER, |((cycle, _), _)| *cycle);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_come_in_order_and_then_cores_by_index() {
        let mut wheel = Wheel::new();
        wheel.wake(CoreId::new(130), 5000);
        wheel.schedule(5000, "distant");
        wheel.wake(CoreId::new(3), 5000);
        wheel.wake(CoreId::new(4), 5000);
        wheel.cancel(CoreId::new(4));
        wheel.wake(CoreId::new(9), 511);
        wheel.cancel(CoreId::new(9));
        wheel.schedule(4900, "first");
        let mut log = Vec::new();
        while let Some(cycle) = wheel.next_cycle() {
            wheel.move_to(cycle);
            while let Some(event) = wheel.pop_event() {
                log.push(format!("{cycle} {event}"));
                if event == "first" {
                    wheel.schedule(5000, "near");
                }
            }
            log.extend(
                std::iter::from_fn(|| wheel.pop_core())
                    .map(|core| format!("{cycle} core {core:?}")),
            );
        }
        assert_eq!(
            log,
            ["4900 first", "5000 distant", "5000 near", "5000 core 3", "5000 core 130"]
        );
    }
}
