//! Accesses that have taken effect but whose data has not yet moved.
//!
//! The caches change state at once, so without these a second load of a missing line would hit, and a
//! load would not wait for the store whose value it reads.

use swarmsim_abi::LINE_BYTES;

use crate::ids::Cycle;

/// Stores are remembered in a table indexed by word, where a later one displaces an earlier.
const STORED_WORDS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct InFlight {
    /// Lines that have missed, each with the cycle at which it arrives.
    misses: Vec<(u64, Cycle)>,
    last_arrival: Cycle,
    /// Words, each with the cycle from which a load can have its new value.
    stores: [(u64, Cycle); STORED_WORDS],
}

impl InFlight {
    /// When the line of an access arrives, or some cycle up to `executes` if it is there.
    #[inline(always)]
    pub fn line_arrives_at(&self, address: u64, executes: Cycle) -> Cycle {
        if self.last_arrival <= executes {
            return 0;
        }
        let of_line = self.misses.iter().filter(|&&(line, _)| line == address / LINE_BYTES);
        of_line.map(|&(_, arrival)| arrival).max().unwrap_or(0)
    }

    /// No access that is yet to come executes before `horizon`.
    #[inline]
    pub fn miss(&mut self, address: u64, arrival: Cycle, horizon: Cycle) {
        self.misses.retain(|&(_, arrival)| arrival > horizon);
        self.misses.push((address / LINE_BYTES, arrival));
        self.last_arrival = self.last_arrival.max(arrival);
    }

    #[inline(always)]
    pub fn store(&mut self, address: u64, ready: Cycle) {
        self.stores[(address / 8) as usize % STORED_WORDS] = (address / 8, ready);
    }

    /// When the value of the last store to this word is ready, or 0.
    #[inline(always)]
    pub fn stored_at(&self, address: u64) -> Cycle {
        let (word, ready) = self.stores[(address / 8) as usize % STORED_WORDS];
        if word == address / 8 { ready } else { 0 }
    }

    pub fn clear(&mut self) {
        self.misses.clear();
        self.last_arrival = 0;
        self.stores.fill((0, 0));
    }
}
