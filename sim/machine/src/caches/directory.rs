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

    /// Whether any other tile holds the line or is sticky for it.
    #[inline(always)]
    pub fn known_elsewhere(&self, entry: Entry, tile: TileId) -> bool {
        let known = |group: TileGroup| group.to_probe(AccessKind::Store);
        self.tiles(entry, Some(tile)).next(self, known).is_some()
    }

    /// Starts a walk through the line's tiles, other than `except`.
    #[inline(always)]
    pub fn tiles(&self, entry: Entry, except: Option<TileId>) -> Walk {
        let except = except.map_or(usize::MAX, TileId::index);
        Walk { entry, except, groups_read: 0, left: 0 }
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
}

/// A walk through some of a line's tiles. It borrows nothing, so that each can be probed on the way.
#[derive(Debug)]
pub struct Walk {
    entry: Entry,
    except: usize,
    groups_read: usize,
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
            if self.groups_read == directory.groups_per_line {
                return None;
            }
            let group = directory.groups[self.entry.0 + self.groups_read];
            if bytemuck::cast::<_, u64>(group) != 0 {
                let excepted =
                    u32::from(self.except / 16 == self.groups_read) << (self.except % 16);
                self.left = u32::from(select(group)) & !excepted;
            }
            self.groups_read += 1;
        }
        let bit = self.left.trailing_zeros() as usize;
        self.left &= self.left - 1;
        Some(TileId::new((self.groups_read - 1) * 16 + bit))
    }
}
