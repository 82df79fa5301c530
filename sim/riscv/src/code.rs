//! The cache of decoded code: one array, in which a thread's position is an index and branches are
//! linked to their targets' indices when first taken.
//!
//! No address is decoded twice, so wild jumps cannot make the cache outgrow the executable pages.

use std::ops::Range;

use hashbrown::HashMap;
use swarmsim_machine::workload::{BlockId, Memory};

use crate::address_map::TASK_RETURN;
use crate::isa::{self, Decoded, FloatOperation, Kind};
use crate::memory::{GuestMemory, Protection};

/// The index of the step that looks up the thread's `target`, and the target of unlinked branches.
pub const RESOLVE: u32 = 0;

/// The index of the step that ends a task.
pub const FINISH: u32 = 1;

/// How far to decode past the instruction that is needed.
const LONGEST_RUN: usize = 128;

const RECENT_TARGETS: usize = 1024;

/// Where a step came from. Only calls, linking, tracing and messages need it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Site {
    pub address: u64,
    pub word: u32,
    /// The basic block that starts here, once a tracer has entered it.
    pub block: Option<BlockId>,
}

impl Site {
    #[inline]
    pub fn next_address(&self) -> u64 {
        self.address + isa::length(self.word)
    }
}

#[derive(Debug)]
pub struct Code {
    pub steps: Vec<Decoded>,
    /// One for each step.
    pub sites: Vec<Site>,
    indices: HashMap<u64, u32>,
    /// A direct-mapped cache of `indices`, for indirect jumps and task dispatch.
    recent: Box<[(u64, u32); RECENT_TARGETS]>,
}

impl Code {
    pub fn new() -> Self {
        Self {
            steps: vec![Decoded::bare(Kind::Resolve), Decoded::bare(Kind::Finish)],
            sites: vec![Site::default(); 2],
            indices: HashMap::from([(TASK_RETURN, FINISH)]),
            recent: Box::new([(0, RESOLVE); RECENT_TARGETS]),
        }
    }

    /// The index of `address` if it was a recent target, or else [`RESOLVE`].
    #[inline]
    pub fn recent_index(&self, address: u64) -> u32 {
        let (cached, index) = self.recent[recent_slot(address)];
        if cached == address { index } else { RESOLVE }
    }

    /// The index of `address`, decoding it if need be. A writable page may hold speculative data,
    /// so it is decoded only within `settled`, which the caller has claimed.
    #[cold]
    pub fn index(
        &mut self,
        memory: &GuestMemory,
        address: u64,
        settled: Range<u64>,
    ) -> Option<u32> {
        let index = match self.indices.get(&address) {
            Some(&index) => index,
            None => self.decode_run(memory, address, &settled)?,
        };
        self.recent[recent_slot(address)] = (address, index);
        Some(index)
    }

    /// Links the branch, jump or `Goto` at `index` if it can. Returns its target's address and index.
    #[cold]
    pub fn link(&mut self, memory: &GuestMemory, index: usize) -> (u64, u32) {
        let Site { address, word, .. } = self.sites[index];
        let is_goto = self.steps[index].kind == Kind::Goto;
        let offset = if is_goto { 0 } else { isa::decode(word).immediate };
        let address = address.wrapping_add_signed(offset.into());
        let target = self.index(memory, address, 0..0).unwrap_or(RESOLVE);
        self.steps[index].immediate = target as i32;
        (address, target)
    }

    /// Decodes straight on from `start`, past branches, to a jump or to code that is already here.
    fn decode_run(
        &mut self,
        memory: &GuestMemory,
        start: u64,
        settled: &Range<u64>,
    ) -> Option<u32> {
        let first = self.steps.len();
        let mut address = start;
        while self.steps.len() - first < LONGEST_RUN && !self.indices.contains_key(&address) {
            let Some(word) = fetch(memory, address, settled) else { break };
            let site = Site { address, word, block: None };
            let decoded = placed(isa::decode(word), address);
            self.indices.insert(address, self.steps.len() as u32);
            self.push(decoded, site);
            if let Some(second_half) = decoded.second_half() {
                self.push(second_half, site);
            }
            address = site.next_address();
            if !decoded.kind.may_fall_through() {
                return Some(first as u32);
            }
            if decoded.kind == Kind::Illegal {
                break;
            }
        }
        (address != start).then(|| {
            self.push(Decoded::bare(Kind::Goto), Site { address, ..Site::default() });
            first as u32
        })
    }

    fn push(&mut self, step: Decoded, site: Site) {
        self.steps.push(step);
        self.sites.push(site);
    }
}

#[inline]
fn recent_slot(address: u64) -> usize {
    (address / 2) as usize % RECENT_TARGETS
}

/// Adapts an instruction to its place in the cache.
fn placed(decoded: Decoded, address: u64) -> Decoded {
    match decoded.kind {
        Kind::Auipc => match i32::try_from(address as i64 + i64::from(decoded.immediate)) {
            Ok(immediate) => Decoded { kind: Kind::Lui, immediate, ..decoded },
            Err(_) => decoded,
        },
        Kind::Double => {
            let kind = match decoded.float_operation() {
                FloatOperation::Add => Kind::AddDouble,
                FloatOperation::Subtract => Kind::SubtractDouble,
                FloatOperation::Multiply => Kind::MultiplyDouble,
                FloatOperation::MultiplyAdd => Kind::MultiplyAddDouble,
                FloatOperation::NegatedMultiplySubtract => Kind::NegatedMultiplySubtractDouble,
                _ => Kind::Double,
            };
            Decoded { kind, ..decoded }
        }
        kind if kind == Kind::Jal || kind.is_branch() => {
            Decoded { immediate: RESOLVE as i32, ..decoded }
        }
        _ => decoded,
    }
}

/// The instruction at `address`, if it is executable and either read-only or within `settled`.
pub fn fetch(memory: &GuestMemory, address: u64, settled: &Range<u64>) -> Option<u32> {
    let half = |address: u64| {
        let protection = memory.protection(address)?;
        let stable = !protection.contains(Protection::WRITE) || settled.contains(&address);
        let usable =
            address.is_multiple_of(2) && protection.contains(Protection::EXECUTE) && stable;
        memory.load(address, 2).filter(|_| usable).map(|half| half as u32)
    };
    let low = half(address)?;
    Some(if isa::length(low) == 2 { low } else { half(address + 2)? << 16 | low })
}
