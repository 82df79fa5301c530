//! Numbers every cache line in 31 bits, which keeps tags small and the directory flat.

use hashbrown::HashMap;
use swarmsim_abi::LINE_BYTES;

use crate::ids::Line;
use crate::workload::Layout;

const PAGE_LINES: u64 = 64;

/// Near addresses come first, then far ones, then the machine's own buffers.
const FAR_BASE: u64 = Layout::NEAR_LIMIT / LINE_BYTES;
const FAR_LINES: u64 = FAR_BASE / 2;
const BUFFER_LINES: u64 = FAR_BASE / 4;

/// Every line is below this.
pub const LINE_LIMIT: usize = (FAR_BASE + FAR_LINES + 2 * BUFFER_LINES) as usize;

/// Memory that the machine uses for itself. It has no values, and no program can address it.
#[derive(Clone, Copy, Debug)]
pub enum Buffer {
    UndoLogs,
    SpilledTasks,
}

impl Buffer {
    #[inline]
    pub fn line(self, index: u64) -> Line {
        Line((FAR_BASE + FAR_LINES + self as u64 * BUFFER_LINES + index % BUFFER_LINES) as u32)
    }
}

/// Near addresses keep their line numbers. Far pages get numbers as they are first touched, much as
/// an operating system gives out frames; past 32 GB of them numbers repeat, which only adds conflicts.
#[derive(Debug, Default)]
pub struct LineMap {
    far_pages: Vec<u64>,
    far_numbers: HashMap<u64, u64>,
}

impl LineMap {
    /// The line of a near address, or some line for any other.
    #[inline(always)]
    pub fn guess(address: u64) -> Line {
        Line((address / LINE_BYTES) as u32)
    }

    #[inline(always)]
    pub fn line(&mut self, address: u64) -> Line {
        let line = address / LINE_BYTES;
        Line(if line < FAR_BASE { line } else { self.far_line(line) } as u32)
    }

    /// The first address of a line that [`line`](Self::line) gave.
    pub fn address(&self, line: Line) -> u64 {
        let far = |offset: u64| {
            self.far_pages[(offset / PAGE_LINES) as usize] * PAGE_LINES + offset % PAGE_LINES
        };
        u64::from(line.0).checked_sub(FAR_BASE).map_or(line.0.into(), far) * LINE_BYTES
    }

    #[cold]
    fn far_line(&mut self, line: u64) -> u64 {
        let page = *self.far_numbers.entry(line / PAGE_LINES).or_insert_with(|| {
            self.far_pages.push(line / PAGE_LINES);
            self.far_pages.len() as u64 - 1
        });
        FAR_BASE + (page * PAGE_LINES + line % PAGE_LINES) % FAR_LINES
    }
}
