//! Which tiles hold each line, and which may have speculative accessors of it (the sticky bits).
//! Sticky bits outlive the line's stay in the L3.

use bytemuck::{Pod, Zeroable};

use super::lines::LINE_LIMIT;
use crate::ids::{Line, MAX_CORES, TileId};
use crate::workload::AccessKind;
use crate::zeroed::ZeroedArray;

/// Entries are allocated for this many lines at a time.
const CHUNK_LINES: usize = 64;

const WIDE: u32 = (MAX_CORES / 16) as u32;

/// A line's bits for 16 tiles.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct TileGroup {
    pub sharers: u16,
    /// The sharer that holds the line Exclusive or Modified, if it is in this group.
    pub owner: u16,
    pub sticky_readers: u16,
    pub sticky_writers: u16,
}

impl TileGroup {
    /// The tiles that a global check of `kind` must ask.
    #[inline]
    pub fn to_probe(self, kind: AccessKind) -> u16 {
        match kind {
            AccessKind::Load => self.owner | self.sticky_writers,
            AccessKind::Store => self.sharers | self.sticky_readers | self.sticky_writers,
        }
    }
}

/// Most lines are known to one group of tiles at a time. Only the others get room for every group.
#[derive(Clone, Copy, Debug, Default)]
struct Record {
    /// The one group; or, for a wide line, a bit for each group that has any bit set.
    word: u64,
    /// The number of that group; or, from [`WIDE`] on, which of the wide lines this is.
    shape: u32,
    /// The L3's note of the line, or zero.
    last_use: u32,
}

/// A line's place in the directory.
#[derive(Clone, Copy, Debug)]
pub struct Entry(usize);

#[derive(Debug)]
pub struct Directory {
    groups_per_line: usize,
    /// For each chunk of lines, 0 or one more than its position in `chunks`.
    positions: ZeroedArray<u32>,
    chunks: Vec<u32>,
    records: Vec<Record>,
    /// The groups of the wide lines.
    groups: Vec<TileGroup>,
}

impl Directory {
    pub fn new(tiles: usize) -> std::io::Result<Self> {
        let positions = ZeroedArray::new(LINE_LIMIT / CHUNK_LINES)?;
        Ok(Self {
            groups_per_line: tiles.div_ceil(16),
            positions,
            chunks: Vec::new(),
            records: Vec::new(),
            groups: Vec::new(),
        })
    }

    #[inline(always)]
    pub fn entry(&mut self, line: Line) -> Entry {
        self.find(line).unwrap_or_else(|| self.add_chunk(line))
    }

    /// The entry, unless no line near this one has been cached.
    #[inline(always)]
    pub fn find(&self, line: Line) -> Option<Entry> {
        let position = self.positions[line.0 as usize / CHUNK_LINES].checked_sub(1)? as usize;
        Some(Entry(position * CHUNK_LINES + line.0 as usize % CHUNK_LINES))
    }

    #[cold]
    fn add_chunk(&mut self, line: Line) -> Entry {
        self.chunks.push(line.0 / CHUNK_LINES as u32);
        self.positions[line.0 as usize / CHUNK_LINES] = self.chunks.len() as u32;
        grow(&mut self.records, CHUNK_LINES);
        self.entry(line)
    }

    /// Whether any other tile holds the line or is sticky for it.
    #[inline(always)]
    pub fn known_elsewhere(&self, entry: Entry, tile: TileId) -> bool {
        let known = |group: TileGroup| group.to_probe(AccessKind::Store);
        self.tiles(entry, Some(tile)).next(self, known).is_some()
    }

    /// Starts a walk through the line's tiles, other than `except`.
    #[inline(always)]
    pub fn tiles(&self, entry: Entry, except: Option<TileId>) -> Walk {
        let Record { word, shape, .. } = self.records[entry.0];
        let groups = if shape < WIDE { 1 << shape } else { word };
        Walk { entry, except: except.map_or(usize::MAX, TileId::index), groups, group: 0, left: 0 }
    }

    /// The group that holds the tile's bits, and its bit there.
    #[inline(always)]
    pub fn bits_of(&self, entry: Entry, tile: TileId) -> (TileGroup, u16) {
        (self.group(entry, tile.index() / 16), 1 << (tile.index() % 16))
    }

    /// Lets `change` see that group and bit.
    #[inline(always)]
    pub fn update(&mut self, entry: Entry, tile: TileId, change: impl FnOnce(&mut TileGroup, u16)) {
        let (number, (mut group, bit)) = (tile.index() / 16, self.bits_of(entry, tile));
        change(&mut group, bit);
        let record = &mut self.records[entry.0];
        if record.shape as usize == number || record.shape < WIDE && record.word == 0 {
            (record.word, record.shape) = (bytemuck::cast(group), number as u32);
        } else {
            self.set_wide(entry, number, group);
        }
    }

    #[inline(always)]
    pub fn last_use(&mut self, entry: Entry) -> &mut u32 {
        &mut self.records[entry.0].last_use
    }

    /// Every line that has one.
    pub fn last_uses(&self) -> impl Iterator<Item = (u32, Line)> {
        let lines = |&chunk: &u32| {
            (0..CHUNK_LINES as u32).map(move |line| Line(chunk * CHUNK_LINES as u32 + line))
        };
        let uses = self.records.iter().map(|record| record.last_use);
        uses.zip(self.chunks.iter().flat_map(lines)).filter(|&(last_use, _)| last_use != 0)
    }

    pub fn clear(&mut self) {
        for chunk in self.chunks.drain(..) {
            self.positions[chunk as usize] = 0;
        }
        self.records.clear();
        self.groups.clear();
    }

    #[inline(always)]
    fn group(&self, entry: Entry, number: usize) -> TileGroup {
        let Record { word, shape, .. } = self.records[entry.0];
        match shape.checked_sub(WIDE) {
            None => bytemuck::cast(if shape as usize == number { word } else { 0 }),
            Some(wide) => self.groups[wide as usize * self.groups_per_line + number],
        }
    }

    #[inline(never)]
    fn set_wide(&mut self, entry: Entry, number: usize, group: TileGroup) {
        let (record, first) = (&mut self.records[entry.0], self.groups.len());
        if record.shape < WIDE {
            grow(&mut self.groups, self.groups_per_line);
            self.groups[first + record.shape as usize] = bytemuck::cast(record.word);
            (record.word, record.shape) =
                (1 << record.shape, WIDE + (first / self.groups_per_line) as u32);
        }
        self.groups[(record.shape - WIDE) as usize * self.groups_per_line + number] = group;
        let is_used = bytemuck::cast::<_, u64>(group) != 0;
        record.word = record.word & !(1 << number) | u64::from(is_used) << number;
    }
}

fn grow<T: Clone + Default>(table: &mut Vec<T>, more: usize) {
    if table.len() + more > table.capacity() {
        // Doubling would waste half of a limited address space.
        table.reserve_exact(more + table.len() / 8);
    }
    table.resize(table.len() + more, T::default());
}

/// A walk through some of a line's tiles. It borrows nothing, so that each can be probed on the way.
#[derive(Debug)]
pub struct Walk {
    entry: Entry,
    except: usize,
    /// A bit for each group that is yet to be read.
    groups: u64,
    group: usize,
    /// The tiles that remain of the last group.
    left: u32,
}

impl Walk {
    /// The next tile whose bit `select` picks.
    #[inline(always)]
    pub fn next(
        &mut self,
        directory: &Directory,
        select: impl Fn(TileGroup) -> u16,
    ) -> Option<TileId> {
        while self.left == 0 {
            if self.groups == 0 {
                return None;
            }
            self.group = self.groups.trailing_zeros() as usize;
            self.groups &= self.groups - 1;
            let excepted = u32::from(self.except / 16 == self.group) << (self.except % 16);
            self.left = u32::from(select(directory.group(self.entry, self.group))) & !excepted;
        }
        let bit = self.left.trailing_zeros() as usize;
        self.left &= self.left - 1;
        Some(TileId::new(self.group * 16 + bit))
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn a_walk_finds_the_sharers_however_they_have_come_and_gone() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(6);
        for tiles in [3, 40, MAX_CORES] {
            let mut directory = Directory::new(tiles).unwrap();
            for line in 0..100 {
                let (entry, mut sharers) = (directory.entry(Line(line)), Vec::new());
                for _ in 0..12 {
                    let joins = sharers.is_empty() || rng.random_bool(0.5);
                    let tile =
                        if joins { TileId::new(rng.random_range(0..tiles)) } else { sharers[0] };
                    directory.update(entry, tile, |group, bit| group.sharers ^= bit);
                    match sharers.binary_search(&tile) {
                        Ok(at) => _ = sharers.remove(at),
                        Err(at) => sharers.insert(at, tile),
                    }
                    let mut walk = directory.tiles(entry, None);
                    assert!(
                        std::iter::from_fn(|| walk.next(&directory, |group| group.sharers))
                            .eq(sharers.clone())
                    );
                }
            }
        }
    }
}
