//! A memory controller, which moves one line at a time.
//!
//! Requests are booked out of order, some far ahead, so it keeps a bitmap of the turns that are taken.

use std::collections::VecDeque;

use crate::ids::{Cycle, TileId};

#[derive(Debug)]
pub struct Controller {
    pub router: TileId,
    /// The length of a turn, or 0 for unlimited bandwidth.
    cycles_per_line: Cycle,
    /// A bit for each turn from 64 × `first_word` on.
    taken: VecDeque<u64>,
    first_word: u64,
    pub longest_wait: Cycle,
}

impl Controller {
    pub fn new(router: TileId, cycles_per_line: Cycle) -> Self {
        Self { router, cycles_per_line, taken: VecDeque::new(), first_word: 0, longest_wait: 0 }
    }

    /// When a request that arrives at `arrival` is served. None will arrive before `now`.
    #[inline]
    pub fn serve(&mut self, arrival: Cycle, now: Cycle) -> Cycle {
        if self.cycles_per_line == 0 { arrival } else { self.take_turn(arrival, now) }
    }

    fn take_turn(&mut self, arrival: Cycle, now: Cycle) -> Cycle {
        let past = now / self.cycles_per_line / 64 - self.first_word;
        self.taken.drain(..self.taken.len().min(past as usize));
        self.first_word += past;

        let mut turn = arrival / self.cycles_per_line;
        loop {
            let index = (turn / 64 - self.first_word) as usize;
            self.taken.resize(self.taken.len().max(index + 1), 0);
            turn += u64::from((self.taken[index] >> (turn % 64)).trailing_ones());
            if turn / 64 == self.first_word + index as u64 {
                self.taken[index] |= 1 << (turn % 64);
                let served = arrival.max(turn * self.cycles_per_line);
                self.longest_wait = self.longest_wait.max(served - arrival);
                return served;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_queue_but_not_behind_later_ones() {
        let mut controller = Controller::new(TileId::new(0), 20);
        assert_eq!(controller.serve(50_000, 0), 50_000);
        for request in 0..200 {
            assert_eq!(controller.serve(100, 0), 100 + 20 * request);
        }
        assert_eq!(controller.serve(50_003, 49_000), 50_020);
    }
}
