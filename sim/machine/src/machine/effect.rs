//! What a task does beyond its own loads and stores: system calls, allocation and freeing.

use std::ops::Range;

use swarmsim_abi::LINE_BYTES;

use super::Machine;
use super::entry::Fate;
use super::execute::Reply;
use crate::ids::{CoreId, EntryId};
use crate::observer::{Observation, Observer};
use crate::run::{Ending, RunError};
use crate::stats::{AbortCause, Exception};
use crate::workload::{
    AccessKind, EffectKind, EffectOutcome, EffectPort, Fault, Memory, TimedRegion, Workload,
};

/// For a longer claim it is quicker to look through every task's sets than to look up each line.
const LONGEST_CLAIM_BY_LINE: u64 = 256 * LINE_BYTES;

fn bad_free(address: u64) -> Fault {
    Fault {
        signal: Fault::ABORT,
        cause: format!(
            "free of {address:#x}, which is not an allocated block (a double or invalid free)"
        ),
    }
}

impl<W: Workload, O: Observer> EffectPort for Machine<'_, W, O> {
    /// Claims are checked against exact sets and cost nothing, so they add no false conflicts.
    fn claim(&mut self, memory: &mut dyn Memory, bytes: Range<u64>, kind: AccessKind) {
        if bytes.is_empty() || !self.is_timed() {
            return;
        }
        let lines = bytes.start / LINE_BYTES..=(bytes.end - 1) / LINE_BYTES;
        let mut users: Vec<EntryId> = Vec::new();
        if bytes.end - bytes.start <= LONGEST_CLAIM_BY_LINE {
            for line in lines {
                let line = self.lines.line(line * LINE_BYTES);
                self.find_accessors(
                    super::FIRST_TILE,
                    self.caches.signatures.key(line),
                    kind,
                    true,
                );
                self.caches.disturb_loads_of(line, super::FIRST_TILE);
                let found = self.accessors.iter().map(|accessor| accessor.entry);
                users
                    .extend(found.filter(|&entry| {
                        self.caches.signatures.truly_conflicts(entry, line, kind)
                    }));
            }
        } else {
            let is_claimed = |line| lines.contains(&(self.lines.address(line) / LINE_BYTES));
            for tile in self.geometry.tiles() {
                self.caches.update_read_sets(tile);
                self.caches.disturb_early_loads(tile, is_claimed);
            }
            let made = |entry, kind| {
                let signatures = &self.caches.signatures;
                (0..signatures.count(entry, kind))
                    .any(|nth| is_claimed(signatures.nth(entry, kind, nth).line))
            };
            users.extend(self.speculative_entries().filter(|&entry| {
                made(entry, AccessKind::Store)
                    || kind == AccessKind::Store && made(entry, AccessKind::Load)
            }));
        }
        // Stacks are in no task's sets.
        let stacks = self.layout.stack_owners(bytes.clone());
        let owners = self.cores.iter().take(stacks.end).skip(stacks.start);
        users.extend(owners.filter_map(|core| core.entry()));
        self.abort_for_effect(users, memory);
        self.observe(Observation::Claimed { bytes: &bytes, kind, memory });
    }

    fn cycles(&self) -> u64 {
        self.now() + self.ledger.stats.instructions.untimed
    }
}

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    pub(super) fn speculative_entries(&self) -> impl Iterator<Item = EntryId> {
        self.tiles.iter().flat_map(|tile| tile.commit_queue.iter().copied())
    }

    fn abort_for_effect(&mut self, entries: Vec<EntryId>, memory: &mut dyn Memory) {
        for entry in entries {
            self.condemn_now(entry, AbortCause::Effect, Fate::Requeue);
        }
        self.roll_back(memory);
    }

    pub(super) fn perform_effect(
        &mut self,
        core: CoreId,
        kind: EffectKind,
        workload: &mut W,
    ) -> Option<Reply> {
        if let Some(entry) = self.cores[core].entry() {
            return self.raise(entry, kind.into(), workload);
        }
        let marked = self.region == Some(TimedRegion::Marked);
        match workload.perform_effect(self.cores[core].thread, self) {
            EffectOutcome::BeginRegion if marked && !self.is_timed() => {
                self.begin_region(Some(core), workload)
            }
            EffectOutcome::EndRegion if marked && self.is_timed() => {
                self.end_region(workload);
                self.untimed_core = core;
            }
            EffectOutcome::Exit(status) => self.end(Ok(Ending::Exited(status)), workload),
            EffectOutcome::Failure(message) => self.end(Err(RunError::Workload(message)), workload),
            EffectOutcome::Fault(fault) => return self.fault(core, fault, workload),
            outcome => {
                match outcome {
                    EffectOutcome::RestartLaterTasks => self
                        .abort_for_effect(self.speculative_entries().collect(), workload.memory()),
                    EffectOutcome::DiscardLaterTasks => self.discard_later_tasks(core, workload),
                    _ => {}
                }
                return Some(Reply { value: 0, done: self.now() });
            }
        }
        None
    }

    /// A task's blocks are whole lines, so that allocations never conflict with their neighbours.
    pub(super) fn allocate(
        &mut self,
        core: CoreId,
        bytes: u64,
        alignment: u64,
        workload: &mut W,
    ) -> Option<Reply> {
        let in_task = self.cores[core].runs_task();
        let Some(entry) = self.cores[core].entry() else {
            let address = self.heap.allocate(core, bytes, alignment, in_task);
            return Some(self.allocator_reply(address.unwrap_or(0)));
        };
        if self.log_is_full(entry) {
            return self.raise(entry, Exception::LogFull, workload);
        }
        let is_modest = self.reserve_allocation(entry, bytes.max(alignment));
        let Some(address) =
            is_modest.then(|| self.heap.allocate(core, bytes, alignment, in_task)).flatten()
        else {
            return self.raise(entry, Exception::LargeAllocation, workload);
        };
        self.entries[entry].allocations.push(address);
        Some(self.allocator_reply(address))
    }

    pub(super) fn free(&mut self, core: CoreId, address: u64, workload: &mut W) -> Option<Reply> {
        match self.cores[core].entry() {
            _ if address == 0 => {}
            Some(entry) if self.log_is_full(entry) => {
                return self.raise(entry, Exception::LogFull, workload);
            }
            Some(entry) => self.entries[entry].frees.push(address),
            None if self.release(address, self.cores[core].runs_task(), workload.memory()) => {}
            None => return self.fault(core, bad_free(address), workload),
        }
        Some(self.allocator_reply(0))
    }

    fn allocator_reply(&self, value: u64) -> Reply {
        Reply { value, done: self.now() + self.config.core.allocator_cycles - 1 }
    }

    /// The task's writes have been undone, so its blocks are zero again.
    pub(super) fn undo_allocations(&mut self, entry: EntryId) {
        for address in self.entries[entry].allocations.drain(..).rev() {
            if let Some(block) = self.heap.retire(address) {
                self.heap.recycle(block);
            }
        }
    }

    /// Returns false if one of them was bad, which has ended the program.
    #[inline]
    pub(super) fn release_committed_frees(&mut self, workload: &mut W) -> bool {
        while let Some((address, function)) = self.committed_frees.pop() {
            if !self.release(address, true, workload.memory()) {
                let place = format!("in task {}", workload.function_name(function));
                self.end(Ok(Ending::Faulted { fault: bad_free(address), place }), workload);
                return false;
            }
        }
        true
    }

    /// Returns false if no block is at `address`.
    fn release(&mut self, address: u64, by_task: bool, memory: &mut W::Memory) -> bool {
        let Some(block) = self.heap.retire(address) else { return W::IGNORES_BAD_FREES };
        if by_task && self.is_timed() && !(block.start | block.end).is_multiple_of(LINE_BYTES) {
            self.packed_frees.push(block);
        } else {
            self.zero_and_recycle(block, memory);
        }
        true
    }

    pub(super) fn release_packed_frees(&mut self, memory: &mut W::Memory) {
        while let Some(block) = self.packed_frees.pop() {
            self.zero_and_recycle(block, memory);
        }
    }

    fn zero_and_recycle(&mut self, block: Range<u64>, memory: &mut W::Memory) {
        self.claim(memory, block.clone(), AccessKind::Store);
        memory.zero(block.clone());
        self.heap.recycle(block);
    }
}
