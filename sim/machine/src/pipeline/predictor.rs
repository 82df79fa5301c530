//! A two-level branch predictor: each branch's own history of outcomes selects a two-bit counter.

const HISTORIES: usize = 1024;
const HISTORY_BITS: u32 = 10;
const COUNTERS: usize = 1 << HISTORY_BITS;

#[derive(Debug)]
pub struct Predictor {
    histories: [u16; HISTORIES],
    /// From 2 up they predict taken.
    counters: [u8; COUNTERS],
}

/// What one branch changed.
#[derive(Clone, Copy, Debug)]
pub struct Update {
    slot: u16,
    history: u16,
    counter: u8,
    pub mispredicted: bool,
}

impl Predictor {
    pub fn new() -> Self {
        Self { histories: [0; HISTORIES], counters: [1; COUNTERS] }
    }

    /// Predicts the branch at `address`, and learns its outcome.
    #[inline(always)]
    pub fn resolve(&mut self, address: u64, taken: bool) -> Update {
        let slot = (address / 2) as usize % HISTORIES;
        let history = self.histories[slot] % COUNTERS as u16;
        let counter = self.counters[usize::from(history)];
        self.histories[slot] = history << 1 | u16::from(taken);
        self.counters[usize::from(history)] = (counter + 2 * u8::from(taken)).clamp(1, 4) - 1;
        Update { slot: slot as u16, history, counter, mispredicted: (counter >= 2) != taken }
    }

    /// Updates must be undone newest first.
    pub fn undo(&mut self, update: Update) {
        self.histories[usize::from(update.slot)] = update.history;
        self.counters[usize::from(update.history)] = update.counter;
    }
}
