//! Read and write sets of speculative tasks, as Bloom filters or exactly.
//!
//! Two partitions of each filter are stored by column, one word per filter bit for 64 commit-queue
//! entries, so a check of a whole tile is two loads and an AND. That rules out nearly every task.
//! For the rest, the full filter is built from the task's exact set, so the answers are the
//! hardware's, false positives included.

mod line_set;

use index_vec::{IndexVec, index_vec};
use rand::Rng;

use self::line_set::LineSet;
use crate::config::{SignatureKind, SpeculationConfig};
use crate::h3::H3;
use crate::ids::{EntryId, Line, TileId, set_bits};
use crate::workload::AccessKind;

/// A line with its two columns, so that it is hashed once however many tiles are checked.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
pub struct Key {
    pub line: Line,
    columns: [u8; 2],
}

/// A task whose signatures hold a line.
#[derive(Clone, Copy, Debug)]
pub struct Accessor {
    pub entry: EntryId,
    pub wrote: bool,
}

/// The hash functions that all filters share.
#[derive(Debug)]
struct Bloom {
    bits: usize,
    ways: usize,
    /// Gives each way 16 bits.
    hash: H3<u128, 4>,
}

impl Bloom {
    fn bits_of(&self, line: Line) -> impl Iterator<Item = usize> + use<> {
        let (hash, partition) = (self.hash.hash(line.0.to_le_bytes()), self.bits / self.ways);
        (0..self.ways)
            .map(move |way| way * partition + ((hash >> (16 * way)) as usize & (partition - 1)))
    }
}

/// The signatures of 64 entries. The last index of each field is an [`AccessKind`].
#[derive(Debug)]
struct Group {
    /// A partition of more than 256 bits is folded.
    columns: [[[u64; 2]; 256]; 2],
    sets: [[LineSet; 2]; 64],
}

impl Group {
    /// The entries that may have read the line, and those that may have written it.
    #[inline(always)]
    fn candidates(&self, key: Key) -> [u64; 2] {
        let [first, second] = [0, 1].map(|way| self.columns[way][usize::from(key.columns[way])]);
        [first[0] & second[0], first[1] & second[1]]
    }
}

#[derive(Debug)]
pub struct Signatures {
    is_bloom: bool,
    bloom: Bloom,
    /// The first two ways of `bloom`, or its only way twice.
    column_hash: H3<u16, 4>,
    /// How many groups each tile has. Its nth is number n × tiles + tile.
    group_counts: IndexVec<TileId, u32>,
    groups: Vec<Group>,
}

impl Signatures {
    pub fn new(config: &SpeculationConfig, tiles: usize, rng: &mut impl Rng) -> Self {
        let bloom = Bloom {
            bits: config.bloom_bits,
            ways: config.bloom_ways,
            hash: H3::new(|| rng.random()),
        };
        let (mask, ways) = ((bloom.bits / bloom.ways - 1) as u8, [0, usize::from(bloom.ways > 1)]);
        let columns = |hash: u128| ways.map(|way| (hash >> (16 * way)) as u8 & mask);
        Self {
            is_bloom: config.signatures == SignatureKind::Bloom,
            column_hash: bloom.hash.project(|hash| u16::from_le_bytes(columns(hash))),
            bloom,
            group_counts: index_vec![0; tiles],
            groups: Vec::new(),
        }
    }

    /// Gives the tile 64 more entries, and returns the first.
    pub fn add_group(&mut self, tile: TileId) -> EntryId {
        let (tiles, nth) = (self.group_counts.len(), self.group_counts[tile] as usize);
        self.group_counts[tile] += 1;
        let empty = || Group {
            columns: [[[0; 2]; 256]; 2],
            sets: std::array::from_fn(|_| Default::default()),
        };
        self.groups.resize_with(((nth + 1) * tiles).max(self.groups.len()), empty);
        EntryId::new((nth * tiles + tile.index()) * 64)
    }

    /// How many entries have a number, whether or not a tile has them yet.
    pub fn entry_count(&self) -> usize {
        self.groups.len() * 64
    }

    #[inline(always)]
    pub fn key(&self, line: Line) -> Key {
        Key { line, columns: self.column_hash.hash(line.0.to_le_bytes()).to_le_bytes() }
    }

    #[inline(never)]
    pub fn insert(&mut self, entry: EntryId, line: Line, kind: AccessKind) {
        let (key, group) = (self.key(line), &mut self.groups[entry.index() / 64]);
        let bit = 1 << (entry.index() % 64);
        let mut was_set = bit;
        for (partition, column) in group.columns.iter_mut().zip(key.columns) {
            let word = &mut partition[usize::from(column)][kind as usize];
            was_set &= *word;
            *word |= bit;
        }
        let set = &mut group.sets[entry.index() % 64][kind as usize];
        if was_set == 0 || !set.contains(line) {
            set.push(key);
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, entry: EntryId) {
        crate::prefetch_lines::<2>(self.sets(entry));
    }

    /// Empties the entry's read set (`Load`) or write set (`Store`).
    #[inline(always)]
    pub fn clear(&mut self, entry: EntryId, kind: AccessKind) {
        let Group { columns: partitions, sets } = &mut self.groups[entry.index() / 64];
        let others = !(1 << (entry.index() % 64));
        sets[entry.index() % 64][kind as usize].clear(move |columns| {
            for (partition, column) in partitions.iter_mut().zip(columns) {
                partition[usize::from(column)][kind as usize] &= others;
            }
        });
    }

    /// How many lines the entry's task really read (`Load`) or wrote (`Store`).
    #[inline]
    pub fn count(&self, entry: EntryId, kind: AccessKind) -> usize {
        self.sets(entry)[kind as usize].len()
    }

    /// One of those lines, in the order of first access.
    #[inline]
    pub fn nth(&self, entry: EntryId, kind: AccessKind, index: usize) -> Key {
        self.sets(entry)[kind as usize].key(index)
    }

    /// Whether the entry's task really made an access that conflicts with one of `kind` to `line`.
    pub fn truly_conflicts(&mut self, entry: EntryId, line: Line, kind: AccessKind) -> bool {
        let [reads, writes] = &mut self.groups[entry.index() / 64].sets[entry.index() % 64];
        writes.contains(line) || kind == AccessKind::Store && reads.contains(line)
    }

    /// Shows `visit` the tile's tasks that seem to conflict with an access of `kind`: the line's writers
    /// for a load, and its readers too for a store.
    #[inline(always)]
    pub fn find(
        &mut self,
        tile: TileId,
        key: Key,
        kind: AccessKind,
        mut visit: impl FnMut(Accessor),
    ) {
        let (mut number, bloom) = (tile.index(), Some(&self.bloom).filter(|_| self.is_bloom));
        while let Some(group) = self.groups.get_mut(number) {
            let [readers, writers] = group.candidates(key);
            let readers = if kind == AccessKind::Store { readers } else { 0 };
            for bit in set_bits(readers | writers) {
                let [reads, writes] = &mut group.sets[bit % 64];
                let wrote = writers >> bit & 1 == 1 && writes.seems_to_hold(key.line, bloom);
                if wrote || readers >> bit & 1 == 1 && reads.seems_to_hold(key.line, bloom) {
                    visit(Accessor { entry: EntryId::new(number * 64 + bit), wrote });
                }
            }
            number += self.group_counts.len();
        }
    }

    /// Whether any of the tile's tasks seems to have read the line, and whether any wrote it.
    #[inline(always)]
    pub fn tile_accessed(&mut self, tile: TileId, line: Line) -> [bool; 2] {
        let (key, mut accessed) = (self.key(line), [false; 2]);
        let (mut number, bloom) = (tile.index(), Some(&self.bloom).filter(|_| self.is_bloom));
        while let Some(group) = self.groups.get_mut(number) {
            for (kind, candidates) in group.candidates(key).into_iter().enumerate() {
                accessed[kind] |= set_bits(candidates)
                    .any(|bit| group.sets[bit % 64][kind].seems_to_hold(line, bloom));
            }
            number += self.group_counts.len();
        }
        accessed
    }

    #[inline(always)]
    fn sets(&self, entry: EntryId) -> &[LineSet; 2] {
        &self.groups[entry.index() / 64].sets[entry.index() % 64]
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::Config;

    /// The share of absent lines that a store seems to conflict on, after `inserted` loads.
    fn false_positive_rate(config: &SpeculationConfig, inserted: usize) -> f64 {
        let mut rng = ChaCha8Rng::seed_from_u64(3);
        let (mut signatures, tile) = (Signatures::new(config, 2, &mut rng), TileId::new(1));
        let [_, entry] = [(); 2].map(|()| signatures.add_group(tile) + 8);
        let mut random_key =
            |signatures: &Signatures| signatures.key(Line(rng.random::<u32>() / 2));
        let keys: Vec<Key> = (0..inserted).map(|_| random_key(&signatures)).collect();
        let mut found = Vec::new();
        for &key in &keys {
            signatures.insert(entry, key.line, AccessKind::Load);
            signatures.find(tile, key, AccessKind::Load, |accessor| found.push(accessor));
            assert!(found.is_empty(), "loads do not conflict with loads");
            signatures.find(tile, key, AccessKind::Store, |accessor| found.push(accessor));
            assert_eq!(found.pop().map(|accessor| accessor.entry), Some(entry));
        }
        for _ in 0..20_000 {
            signatures.find(tile, random_key(&signatures), AccessKind::Store, |accessor| {
                found.push(accessor)
            });
        }
        signatures.clear(entry, AccessKind::Load);
        assert!(signatures.groups.iter().all(|group| group.columns == [[[0; 2]; 256]; 2]));
        found.len() as f64 / 20_000.0
    }

    #[test]
    fn false_positives_follow_the_formula_for_partitioned_filters() {
        for (bloom_bits, bloom_ways, inserted) in [(2048, 8, 400), (1024, 4, 200), (512, 1, 100)] {
            let config =
                SpeculationConfig { bloom_bits, bloom_ways, ..Config::default().speculation };
            let bit_is_set =
                1.0 - (1.0 - bloom_ways as f64 / bloom_bits as f64).powi(inserted as i32);
            let ratio = false_positive_rate(&config, inserted) / bit_is_set.powi(bloom_ways as i32);
            assert!((0.75..1.3).contains(&ratio), "{bloom_bits} bits: {ratio}");
        }
    }

    #[test]
    fn exact_sets_have_no_false_positives() {
        let config =
            SpeculationConfig { signatures: SignatureKind::Exact, ..Config::default().speculation };
        assert_eq!(false_positive_rate(&config, 3000), 0.0);
    }
}
