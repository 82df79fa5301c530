//! The L3's contents. It evicts the least recently used line of a set.
//!
//! Most runs never fill a set, and tags that are hashed all over a large table are slow on the host. So
//! until one is full, each line's directory entry says when it was last used, and sets are only counted.

use rand::RngCore;

use super::directory::{Directory, Entry};
use super::tags::{Slot, Tags};
use crate::config::Config;
use crate::h3::H3;
use crate::ids::{Line, scale};

/// In a line's state, and in the lowest bit of its last use.
const DIRTY: u16 = 1;

/// Where a line would be.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub line: Line,
    pub hash: u32,
    pub entry: Entry,
}

#[derive(Clone, Copy, Debug)]
pub enum Outcome {
    Hit,
    /// The line has taken an empty way.
    Filled,
    /// The line must [displace](L3Cache::displace) the one in this slot.
    Full(Slot, Line),
}

#[derive(Debug)]
pub struct L3Cache {
    hash: H3<u32, 4>,
    ways: u8,
    /// By set, until `tags` are in use.
    counts: Vec<u8>,
    /// Even, and zero once `tags` are in use.
    next_use: u32,
    tags: Tags,
}

impl L3Cache {
    pub fn new(config: &Config, rng: &mut impl RngCore) -> std::io::Result<Self> {
        let sets = config.cores * config.l3.sets_per_core();
        Ok(Self {
            hash: H3::new(|| rng.next_u32()),
            ways: config.l3.ways as u8,
            counts: vec![0; sets],
            next_use: 2,
            tags: Tags::new(sets, config.l3.ways)?,
        })
    }

    /// Picks the line's set, and so its bank.
    #[inline(always)]
    pub fn hash(&self, line: Line) -> u32 {
        self.hash.hash(line.0.to_le_bytes())
    }

    #[inline(always)]
    pub fn access(&mut self, address: Address, directory: &mut Directory) -> Outcome {
        if self.next_use == 0 {
            return self.access_tags(address);
        }
        let (set, last_use) = (self.set(address.hash), directory.last_use(address.entry));
        let outcome = if *last_use == 0 { Outcome::Filled } else { Outcome::Hit };
        if self.next_use == u32::MAX - 1 || *last_use == 0 && self.counts[set] == self.ways {
            self.fill_tags(directory);
            return self.access_tags(address);
        }
        if *last_use == 0 {
            self.counts[set] += 1;
        }
        *last_use = self.next_use | *last_use & u32::from(DIRTY);
        self.next_use += 2;
        outcome
    }

    #[inline(never)]
    fn access_tags(&mut self, Address { line, hash, .. }: Address) -> Outcome {
        let set = self.set(hash);
        if let Some(slot) = self.tags.find(set, line) {
            self.tags.touch(slot);
            return Outcome::Hit;
        }
        let slot = self.tags.victim(set);
        self.tags.line(slot).map(|victim| Outcome::Full(slot, victim)).unwrap_or_else(|| {
            self.displace(slot, line, hash);
            Outcome::Filled
        })
    }

    /// Returns whether the line that leaves is dirty.
    #[inline]
    pub fn displace(&mut self, slot: Slot, line: Line, hash: u32) -> bool {
        let was_dirty = self.tags.state(slot) == DIRTY;
        self.tags.fill(self.set(hash), slot, line, 0);
        self.tags.touch(slot);
        was_dirty
    }

    #[inline(always)]
    pub fn mark_dirty(&mut self, line: Line, entry: Entry, directory: &mut Directory) {
        if self.next_use != 0 {
            return *directory.last_use(entry) |= u32::from(DIRTY);
        }
        let slot = self.tags.find(self.set(self.hash(line)), line).expect("the L3 is inclusive");
        *self.tags.state_mut(slot) = DIRTY;
    }

    /// Must precede the clearing of the directory.
    pub fn clear(&mut self, directory: &Directory) {
        for (_, line) in directory.last_uses() {
            let set = self.set(self.hash(line));
            self.counts[set] = 0;
        }
        self.tags.clear();
        self.next_use = 2;
    }

    #[cold]
    fn fill_tags(&mut self, directory: &Directory) {
        let mut lines: Vec<_> = directory.last_uses().collect();
        lines.sort_unstable_by_key(|&(last_use, _)| last_use);
        for (last_use, line) in lines {
            self.tags.install(self.set(self.hash(line)), line, last_use as u16 & DIRTY);
        }
        self.next_use = 0;
    }

    #[inline(always)]
    fn set(&self, hash: u32) -> usize {
        scale(hash, self.counts.len())
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn it_evicts_the_least_recently_used_however_it_comes_to_use_its_tags() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(4);
        let mut config = Config { cores: 1, ..Config::default() };
        config.set("l3.size_per_core", "4KB").unwrap();
        let (mut l3, mut directory) =
            (L3Cache::new(&config, &mut rng).unwrap(), Directory::new(1).unwrap());
        for first_use in [2, u32::MAX - 41, 2] {
            l3.next_use = first_use;
            let mut sets = vec![Vec::<(Line, bool)>::new(); l3.counts.len()];
            for _ in 0..2000 {
                let line = Line(rng.random_range(0..100));
                let (hash, entry) = (l3.hash(line), directory.entry(line));
                let oldest_first = &mut sets[l3.set(hash)];
                let held = oldest_first.iter().position(|&(held, _)| held == line);
                let mut is_dirty = held.is_some_and(|position| oldest_first.remove(position).1);
                match l3.access(Address { line, hash, entry }, &mut directory) {
                    Outcome::Hit => assert!(held.is_some()),
                    Outcome::Filled => assert!(held.is_none() && oldest_first.len() < 16),
                    Outcome::Full(slot, victim) => {
                        assert_eq!((held, oldest_first.len()), (None, 16));
                        assert_eq!((victim, l3.displace(slot, line, hash)), oldest_first.remove(0));
                    }
                }
                if rng.random_bool(0.2) {
                    l3.mark_dirty(line, entry, &mut directory);
                    is_dirty = true;
                }
                oldest_first.push((line, is_dirty));
            }
            l3.clear(&directory);
            directory.clear();
        }
    }
}
