//! Which tiles hold each line, and which may have speculative accessors of it (the sticky bits).
//! Sticky bits outlive the line's stay in the L3.

use bytemuck::{Pod, Zeroable};

use super::lines::LINE_LIMIT;
use crate::ids::{Line, TileId};
use crate::workload::AccessKind;
use crate::zeroed::ZeroedArray;

/// Entries are allocated for this many lines at a time.
const CHUNK_LINES: usize = 64;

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

/// A line's place in the directory.
#[derive(Clone, Copy, Debug)]
pub struct Entry(usize);

#[derive(Debug)]
pub struct Directory {
    groups_per_line: usize,
    /// For each chunk of lines, 0 or one more than its position in `chunks`.
    positions: ZeroedArray<u32>,
    chunks: Vec<u32>,
    groups: Vec<TileGroup>,
}

impl Directory {
    pub fn new(tiles: usize) -> std::io::Result<Self> {
        let positions = ZeroedArray::new(LINE_LIMIT / CHUNK_LINES)?;
        Ok(Self {
            groups_per_line: tiles.div_ceil(16),
            positions,
            chunks: Vec::new(),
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
        Some(Entry((position * CHUNK_LINES + line.0 as usize % CHUNK_LINES) * self.groups_per_line))
    }

    #[cold]
    fn add_chunk(&mut self, line: Line) -> Entry {
        self.chunks.push(line.0 / CHUNK_LINES as u32);
        self.positions[line.0 as usize / CHUNK_LINES] = self.chunks.len() as u32;
        let len = self.chunks.len() * CHUNK_LINES * self.groups_per_line;
        if len > self.groups.capacity() {
            // Doubling would waste half of a limited address space.
            self.groups.reserve_exact(len - self.groups.len() + len / 8);
        }
        self.groups.resize(len, TileGroup::default());
        self.entry(line)
    }

    /// Appends the tiles, other than `except`, whose bits `select` picks.
    #[inline(always)]
    pub fn tiles(
        &self,
        entry: Entry,
        except: Option<TileId>,
        select: impl Fn(TileGroup) -> u16,
        tiles: &mut Vec<TileId>,
    ) {
        for (group, bits) in self.selected(entry, except, select) {
            for bit in crate::ids::set_bits(bits.into()) {
                tiles.push(TileId::new(group * 16 + bit));
            }
        }
    }

    /// Whether any other tile holds the line or is sticky for it.
    #[inline(always)]
    pub fn known_elsewhere(&self, entry: Entry, tile: TileId) -> bool {
        let known = |group: TileGroup| group.to_probe(AccessKind::Store);
        self.selected(entry, Some(tile), known).any(|(_, bits)| bits != 0)
    }

    /// The group that holds the tile's bits, and its bit there.
    #[inline]
    pub fn bits_of(&mut self, entry: Entry, tile: TileId) -> (&mut TileGroup, u16) {
        (&mut self.groups[entry.0 + tile.index() / 16], 1 << (tile.index() % 16))
    }

    pub fn clear(&mut self) {
        for chunk in self.chunks.drain(..) {
            self.positions[chunk as usize] = 0;
        }
        self.groups.clear();
    }

    /// The groups that have any bit set, each with the bits that `select` picks.
    #[inline(always)]
    fn selected(
        &self,
        entry: Entry,
        except: Option<TileId>,
        select: impl Fn(TileGroup) -> u16,
    ) -> impl Iterator<Item = (usize, u16)> {
        let groups = self.groups[entry.0..][..self.groups_per_line].iter().enumerate();
        groups.filter(|&(_, &bits)| bytemuck::cast::<_, u64>(bits) != 0).map(
            move |(group, &bits)| {
                let excepted = except
                    .map_or(0, |tile| u16::from(tile.index() / 16 == group) << (tile.index() % 16));
                (group, select(bits) & !excepted)
            },
        )
    }
}
