//! Read and write sets of speculative tasks, as Bloom filters or exactly.
//!
//! Two partitions of each filter are stored by column, one word per filter bit for 64 commit-queue
//! entries, so a check of a whole tile is two loads and an AND. That rules out nearly every task.
//! For the rest, the full filter is built from the task's exact set, so the answers are the
//! hardware's, false positives included.

use hashbrown::HashSet;
use index_vec::{IndexVec, index_vec};
use rand::Rng;
use smallvec::SmallVec;

use crate::config::{SignatureKind, SpeculationConfig};
use crate::h3::H3;
use crate::ids::{EntryId, Line, TileId, set_bits};
use crate::workload::AccessKind;

/// Up to this many lines, a linear search beats a hash table.
const SHORT_SET: usize = 32;

/// A line with its two columns, so that it is hashed once however many tiles are checked.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    pub line: Line,
    columns: [u16; 2],
}

/// A task whose signatures hold a line.
#[derive(Clone, Copy, Debug)]
pub struct Accessor {
    pub entry: EntryId,
    pub wrote: bool,
}

/// One line of the host's cache holds a short one whole.
#[derive(Debug, Default)]
#[repr(align(64))]
struct LineSet {
    keys: SmallVec<[Key; 6]>,
    /// Built only when first needed.
    lookups: Option<Box<Lookups>>,
}

/// Views of a set, each covering a prefix of its lines.
#[derive(Debug, Default)]
struct Lookups {
    index: HashSet<Line>,
    filter: Vec<u64>,
    filtered: usize,
}

impl LineSet {
    #[inline]
    fn contains(&mut self, line: Line) -> bool {
        if self.keys.len() <= SHORT_SET {
            return self.keys.iter().any(|key| key.line == line);
        }
        self.index_contains(line)
    }

    fn index_contains(&mut self, line: Line) -> bool {
        let index = &mut self.lookups.get_or_insert_default().index;
        index.extend(self.keys[index.len()..].iter().map(|key| key.line));
        index.contains(&line)
    }

    #[inline(never)]
    fn filter_contains(&mut self, line: Line, bloom: &Bloom) -> bool {
        let Lookups { filter, filtered, .. } = &mut **self.lookups.get_or_insert_default();
        filter.resize(bloom.bits / 64, 0);
        for bit in self.keys[*filtered..].iter().flat_map(|key| bloom.bits_of(key.line)) {
            filter[bit / 64] |= 1 << (bit % 64);
        }
        *filtered = self.keys.len();
        bloom.bits_of(line).all(|bit| filter[bit / 64] >> (bit % 64) & 1 == 1)
    }

    #[inline]
    fn clear(&mut self) {
        if self.keys.len() > 64 * SHORT_SET {
            *self = Self::default();
        }
        self.keys.clear();
        if let Some(lookups) =
            self.lookups.as_mut().filter(|lookups| lookups.filtered + lookups.index.len() > 0)
        {
            lookups.index.clear();
            lookups.filter.clear();
            lookups.filtered = 0;
        }
    }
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

#[derive(Debug)]
pub struct Signatures {
    kind: SignatureKind,
    bloom: Bloom,
    /// The first two ways of `bloom`, or its only way twice.
    column_hash: H3<u32, 4>,
    second_partition: u16,
    columns_per_group: usize,
    /// The groups of 64 entries that each tile has. Its nth is number n × tiles + tile.
    group_counts: IndexVec<TileId, usize>,
    /// Indexed by group, column and [`AccessKind`].
    columns: Vec<[u64; 2]>,
    sets: IndexVec<EntryId, [LineSet; 2]>,
}

impl Signatures {
    pub fn new(config: &SpeculationConfig, tiles: usize, rng: &mut impl Rng) -> Self {
        let bloom = Bloom {
            bits: config.bloom_bits,
            ways: config.bloom_ways,
            hash: H3::new(|| rng.random()),
        };
        let partition = bloom.bits / bloom.ways;
        let second_way = usize::from(bloom.ways > 1);
        let way = |hash: u128, way: usize| (hash >> (16 * way)) as u32 & (partition as u32 - 1);
        let columns_per_group = partition * (1 + second_way);
        Self {
            kind: config.signatures,
            column_hash: bloom.hash.project(|hash| way(hash, 0) | way(hash, second_way) << 16),
            bloom,
            second_partition: (partition * second_way) as u16,
            columns_per_group,
            group_counts: index_vec![0; tiles],
            columns: Vec::new(),
            sets: IndexVec::new(),
        }
    }

    /// Gives the tile 64 more entries, and returns the first.
    pub fn add_group(&mut self, tile: TileId) -> EntryId {
        let tiles = self.group_counts.len();
        self.group_counts[tile] += 1;
        let groups = (self.group_counts[tile] * tiles).max(self.sets.len() / 64);
        self.columns.resize(groups * self.columns_per_group, [0; 2]);
        self.sets.raw.resize_with(groups * 64, Default::default);
        EntryId::new(((self.group_counts[tile] - 1) * tiles + tile.index()) * 64)
    }

    /// How many entries have a number, whether or not a tile has them yet.
    pub fn entry_count(&self) -> usize {
        self.sets.len()
    }

    #[inline(always)]
    pub fn key(&self, line: Line) -> Key {
        let hash = self.column_hash.hash(line.0.to_le_bytes());
        Key { line, columns: [hash as u16, (hash >> 16) as u16 + self.second_partition] }
    }

    #[inline(always)]
    pub fn insert(&mut self, entry: EntryId, key: Key, kind: AccessKind) {
        let (base, bit) = (entry.index() / 64 * self.columns_per_group, 1 << (entry.index() % 64));
        let columns = &mut *self.columns;
        let mut was_set = bit;
        for column in key.columns {
            let word = &mut columns[base + usize::from(column)][kind as usize];
            was_set &= *word;
            *word |= bit;
        }
        let set = &mut self.sets[entry][kind as usize];
        if was_set == 0 || !set.contains(key.line) {
            set.keys.push(key);
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, entry: EntryId) {
        crate::prefetch_lines::<2>(&self.sets[entry]);
    }

    /// Empties the entry's read set (`Load`) or write set (`Store`).
    #[inline(always)]
    pub fn clear(&mut self, entry: EntryId, kind: AccessKind) {
        let set = &mut self.sets[entry][kind as usize];
        if set.keys.is_empty() {
            return;
        }
        let columns = &mut self.columns[entry.index() / 64 * self.columns_per_group..];
        for key in &set.keys {
            for column in key.columns {
                columns[usize::from(column)][kind as usize] &= !(1 << (entry.index() % 64));
            }
        }
        set.clear();
    }

    /// The lines that the entry's task really read (`Load`) or wrote (`Store`).
    #[inline]
    pub fn keys(&self, entry: EntryId, kind: AccessKind) -> &[Key] {
        &self.sets[entry][kind as usize].keys
    }

    /// Whether the entry's task really made an access that conflicts with one of `kind` to `line`.
    pub fn truly_conflicts(&mut self, entry: EntryId, line: Line, kind: AccessKind) -> bool {
        let [reads, writes] = &mut self.sets[entry];
        writes.contains(line) || kind == AccessKind::Store && reads.contains(line)
    }

    /// Appends the tile's tasks that seem to conflict with an access of `kind`: the line's writers
    /// for a load, and its readers too for a store.
    #[inline(always)]
    pub fn find(&mut self, tile: TileId, key: Key, kind: AccessKind, found: &mut Vec<Accessor>) {
        for group in self.groups(tile) {
            let [readers, writers] = self.candidates(group, key);
            let readers = if kind == AccessKind::Store { readers } else { 0 };
            for bit in set_bits(readers | writers) {
                let entry = EntryId::new(group * 64 + bit);
                let wrote =
                    writers >> bit & 1 == 1 && self.holds(entry, key.line, AccessKind::Store);
                if wrote || readers >> bit & 1 == 1 && self.holds(entry, key.line, AccessKind::Load)
                {
                    found.push(Accessor { entry, wrote });
                }
            }
        }
    }

    /// Whether any of the tile's tasks seems to have read the line, and whether any wrote it.
    #[inline(always)]
    pub fn tile_accessed(&mut self, tile: TileId, line: Line) -> [bool; 2] {
        let key = self.key(line);
        let mut accessed = [false; 2];
        for group in self.groups(tile) {
            let candidates = self.candidates(group, key);
            for kind in [AccessKind::Load, AccessKind::Store] {
                let mut entries =
                    set_bits(candidates[kind as usize]).map(|bit| EntryId::new(group * 64 + bit));
                accessed[kind as usize] |= entries.any(|entry| self.holds(entry, line, kind));
            }
        }
        accessed
    }

    #[inline]
    fn groups(&self, tile: TileId) -> impl Iterator<Item = usize> + use<> {
        let tiles = self.group_counts.len();
        (0..self.group_counts[tile]).map(move |nth| nth * tiles + tile.index())
    }

    #[inline(always)]
    fn candidates(&self, group: usize, key: Key) -> [u64; 2] {
        let columns = &*self.columns;
        let [first, second] =
            key.columns.map(|column| columns[group * self.columns_per_group + usize::from(column)]);
        [first[0] & second[0], first[1] & second[1]]
    }

    #[inline]
    fn holds(&mut self, entry: EntryId, line: Line, kind: AccessKind) -> bool {
        let set = &mut self.sets[entry][kind as usize];
        set.contains(line)
            || self.kind == SignatureKind::Bloom && set.filter_contains(line, &self.bloom)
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
        let mut random_key = |signatures: &Signatures| signatures.key(Line(rng.random()));
        let keys: Vec<Key> = (0..inserted).map(|_| random_key(&signatures)).collect();
        let mut found = Vec::new();
        for &key in &keys {
            signatures.insert(entry, key, AccessKind::Load);
            signatures.find(tile, key, AccessKind::Load, &mut found);
            assert!(found.is_empty(), "loads do not conflict with loads");
            signatures.find(tile, key, AccessKind::Store, &mut found);
            assert_eq!(found.pop().map(|accessor| accessor.entry), Some(entry));
        }
        for _ in 0..20_000 {
            signatures.find(tile, random_key(&signatures), AccessKind::Store, &mut found);
        }
        signatures.clear(entry, AccessKind::Load);
        assert!(signatures.columns.iter().all(|&column| column == [0, 0]));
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
