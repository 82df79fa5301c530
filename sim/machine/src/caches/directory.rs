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

/// Precedes a line's groups.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Header {
    /// A bit for each of the first 32 groups that has any bit set.
    used_groups: u32,
    /// The L3's note of the line, or zero.
    last_use: u32,
}

/// A line's place in the directory.
#[derive(Clone, Copy, Debug)]
pub struct Entry(usize);

#[derive(Debug)]
pub struct Directory {
    /// A header, and the groups.
    words_per_line: usize,
    /// A bit for each group that headers have no bit for.
    unlisted_groups: u64,
    /// For each chunk of lines, 0 or one more than its position in `chunks`.
    positions: ZeroedArray<u32>,
    chunks: Vec<u32>,
    words: Vec<TileGroup>,
}

impl Directory {
    pub fn new(tiles: usize) -> std::io::Result<Self> {
        let positions = ZeroedArray::new(LINE_LIMIT / CHUNK_LINES)?;
        Ok(Self {
            words_per_line: 1 + tiles.div_ceil(16),
            unlisted_groups: (32..tiles.div_ceil(16)).map(|group| 1 << group).sum(),
            positions,
            chunks: Vec::new(),
            words: Vec::new(),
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
        Some(Entry((position * CHUNK_LINES + line.0 as usize % CHUNK_LINES) * self.words_per_line))
    }

    #[cold]
    fn add_chunk(&mut self, line: Line) -> Entry {
        self.chunks.push(line.0 / CHUNK_LINES as u32);
        self.positions[line.0 as usize / CHUNK_LINES] = self.chunks.len() as u32;
        let len = self.chunks.len() * CHUNK_LINES * self.words_per_line;
        if len > self.words.capacity() {
            // Doubling would waste half of a limited address space.
            self.words.reserve_exact(len - self.words.len() + len / 8);
        }
        self.words.resize(len, TileGroup::default());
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
        let header: Header = bytemuck::cast(self.words[entry.0]);
        let groups = u64::from(header.used_groups) | self.unlisted_groups;
        Walk { entry, except: except.map_or(usize::MAX, TileId::index), groups, group: 0, left: 0 }
    }

    /// The group that holds the tile's bits, and its bit there.
    #[inline(always)]
    pub fn bits_of(&self, entry: Entry, tile: TileId) -> (TileGroup, u16) {
        (self.words[entry.0 + 1 + tile.index() / 16], 1 << (tile.index() % 16))
    }

    /// Lets `change` see that group and bit.
    #[inline(always)]
    pub fn update(&mut self, entry: Entry, tile: TileId, change: impl FnOnce(&mut TileGroup, u16)) {
        let (number, group) = (tile.index() / 16, &mut self.words[entry.0 + 1 + tile.index() / 16]);
        change(group, 1 << (tile.index() % 16));
        let (bit, is_used) = ((1u64 << number) as u32, bytemuck::cast::<_, u64>(*group) != 0);
        let used_groups = &mut self.header(entry).used_groups;
        *used_groups = *used_groups & !bit | if is_used { bit } else { 0 };
    }

    #[inline(always)]
    pub fn last_use(&mut self, entry: Entry) -> &mut u32 {
        &mut self.header(entry).last_use
    }

    /// Every line that has one.
    pub fn last_uses(&self) -> impl Iterator<Item = (u32, Line)> {
        let lines = |&chunk: &u32| {
            (0..CHUNK_LINES as u32).map(move |line| Line(chunk * CHUNK_LINES as u32 + line))
        };
        let headers = self.words.iter().step_by(self.words_per_line);
        let uses = headers.map(|&word| bytemuck::cast::<_, Header>(word).last_use);
        uses.zip(self.chunks.iter().flat_map(lines)).filter(|&(last_use, _)| last_use != 0)
    }

    #[inline(always)]
    fn header(&mut self, entry: Entry) -> &mut Header {
        bytemuck::cast_mut(&mut self.words[entry.0])
    }

    pub fn clear(&mut self) {
        for chunk in self.chunks.drain(..) {
            self.positions[chunk as usize] = 0;
        }
        self.words.clear();
    }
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
            self.left =
                u32::from(select(directory.words[self.entry.0 + 1 + self.group])) & !excepted;
        }
        let bit = self.left.trailing_zeros() as usize;
        self.left &= self.left - 1;
        Some(TileId::new(self.group * 16 + bit))
    }
}
