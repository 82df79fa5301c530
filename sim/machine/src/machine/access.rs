//! Loads and stores: eager versioning, and eager conflict detection filtered through the caches.
//!
//! A load aborts every later writer of its line, and a store every later reader and writer. Stores
//! write in place, so a later task simply sees an earlier one's uncommitted data.

use swarmsim_abi::LINE_BYTES;

use super::entry::{LOG_ENTRIES_PER_LINE, Undo};
use super::execute::Reply;
use super::{FIRST_CORE, Machine};
use crate::caches::{Buffer, CheckResult, Lookup, Request};
use crate::ids::{CoreId, Cycle, EntryId, Line, TileId};
use crate::observer::{Access, Culprit, Detail, Observation, Observer};
use crate::signatures::Key;
use crate::stats::{AbortCause, Exception};
use crate::virtual_time::VirtualTime;
use crate::workload::{AccessKind, Fault, Memory, Workload};

/// Line `index` of one of the chip's `logs`. Their first lines, which are all that most tasks use,
/// lie side by side; the rest follow a page at a time.
fn log_line(log: u64, logs: u64, index: u64) -> Line {
    let in_pages = |index: u64| logs + (index / 64 * logs + log) * 64 + (index + log) % 64;
    Buffer::UndoLogs.line(index.checked_sub(1).map_or(log, in_pages))
}

/// What an access touches, and how.
#[derive(Clone, Copy, Debug)]
struct Span {
    kind: AccessKind,
    address: u64,
    size: u8,
}

impl Span {
    #[inline]
    fn last(self) -> u64 {
        self.address + (u64::from(self.size) - 1)
    }

    /// The address of its second line, if it has two.
    #[inline]
    fn second_line(self) -> Option<u64> {
        (self.address % LINE_BYTES + u64::from(self.size) > LINE_BYTES).then(|| self.last())
    }
}

/// Whose memory a task's access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Space {
    Shared,
    /// Neither checked nor logged.
    OwnStack,
}

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    #[inline(always)]
    pub(super) fn access_from_main(
        &mut self,
        kind: AccessKind,
        address: u64,
        size: u8,
        value: u64,
        workload: &mut W,
    ) -> Option<Reply> {
        let span = Span { kind, address, size };
        let memory = workload.memory();
        let value = match kind {
            AccessKind::Load => memory.load(address, size),
            AccessKind::Store => memory.can_store(address, size).then_some(value),
        };
        let Some(value) = value else {
            return self.fault(FIRST_CORE, Fault::bad_access(kind, address), workload);
        };
        self.observe_access(FIRST_CORE, span, value, memory);
        if kind == AccessKind::Store && memory.swap(address, size, value).is_none() {
            return self.fault(FIRST_CORE, Fault::bad_access(kind, address), workload);
        }
        Some(Reply { value, done: self.time_unchecked(FIRST_CORE, span) })
    }

    #[inline(always)]
    pub(super) fn load(
        &mut self,
        core: CoreId,
        address: u64,
        size: u8,
        workload: &mut W,
    ) -> Option<Reply> {
        let span = Span { kind: AccessKind::Load, address, size };
        let Some(mut value) = workload.memory().load(address, size) else {
            return self.refuse(core, span, workload);
        };
        let done = match self.space(core, span) {
            Some(Space::OwnStack) => self.time_unchecked(core, span),
            Some(Space::Shared) => {
                let aborts = self.ledger.stats.tasks.aborted;
                let done = self.track(core, span, workload.memory());
                if self.rewind_disturbed(workload) || self.ledger.stats.tasks.aborted != aborts {
                    value = workload
                        .memory()
                        .load(address, size)
                        .expect("a rollback changes no mapping");
                }
                done
            }
            None => return self.refuse(core, span, workload),
        };
        self.observe_access(core, span, value, workload.memory());
        Some(Reply { value, done })
    }

    #[inline(always)]
    pub(super) fn store(
        &mut self,
        core: CoreId,
        address: u64,
        size: u8,
        value: u64,
        workload: &mut W,
    ) -> Option<Reply> {
        let span = Span { kind: AccessKind::Store, address, size };
        let space =
            workload.memory().can_store(address, size).then(|| self.space(core, span)).flatten();
        let Some(space) = space else { return self.refuse(core, span, workload) };
        let logger = self.cores[core].entry().filter(|_| space == Space::Shared);
        if let Some(entry) = logger
            && self.log_is_full(entry)
        {
            return self.raise(entry, Exception::LogFull, workload);
        }
        let done = match space {
            Space::OwnStack => self.time_unchecked(core, span),
            Space::Shared => self.track(core, span, workload.memory()),
        };
        self.rewind_disturbed(workload);
        self.observe_access(core, span, value, workload.memory());
        let Some(old_value) = workload.memory().swap(address, size, value) else {
            return self.refuse(core, span, workload);
        };
        if let Some(entry) = logger {
            self.log(core, entry, Undo { address, old_value, size });
        }
        Some(Reply { value: 0, done })
    }

    /// The log is written through the L1, where it takes up space but stalls nothing.
    #[inline(never)]
    fn log(&mut self, core: CoreId, entry: EntryId, undo: Undo) {
        let logs = self.entries.len() as u64;
        let log = &mut self.entries[entry];
        log.undo_log.push(undo);
        let lines_before = log.logged_words.div_ceil(LOG_ENTRIES_PER_LINE);
        log.logged_words += (undo.address % 8 + u64::from(undo.size)).div_ceil(8);
        if log.logged_words.div_ceil(LOG_ENTRIES_PER_LINE) > lines_before {
            let line = log_line(entry.index() as u64, logs, lines_before);
            self.caches.access_unchecked(core, line, AccessKind::Store, self.wheel.now());
        }
        let left_in_line = self.entries[entry].logged_words.wrapping_neg() % LOG_ENTRIES_PER_LINE;
        self.caches.repeats[core].free_stores =
            left_in_line.min(self.unexamined_log_entries(entry) as u64) as u32;
    }

    /// `None` if the access touches another core's stack.
    #[inline(always)]
    fn space(&self, core: CoreId, span: Span) -> Option<Space> {
        let owner = self.layout.stack_owner(span.address);
        if span.second_line().is_some_and(|last| self.layout.stack_owner(last) != owner) {
            return None;
        }
        owner
            .map_or(Some(Space::Shared), |owner| (owner == core.index()).then_some(Space::OwnStack))
    }

    #[cold]
    fn refuse(&mut self, core: CoreId, span: Span, workload: &mut W) -> Option<Reply> {
        let mut fault = Fault::bad_access(span.kind, span.address);
        if self.layout.stack_owner(span.address).is_some_and(|owner| owner != core.index()) {
            fault.cause += ", on another core's stack (the task overflowed its own, or was given a pointer to a local variable)";
        }
        self.fault(core, fault, workload)
    }

    #[inline]
    fn observe_access(
        &mut self,
        core: CoreId,
        Span { kind, address, size }: Span,
        value: u64,
        memory: &W::Memory,
    ) {
        self.observe(Observation::Accessed {
            access: Access { core: core.index(), kind, address, size, value },
            memory,
        });
    }

    #[inline(always)]
    fn time_unchecked(&mut self, core: CoreId, span: Span) -> Cycle {
        let done = self.caches.access_unchecked(
            core,
            self.lines.line(span.address),
            span.kind,
            self.wheel.now(),
        );
        span.second_line()
            .map_or(done, |address| self.time_second_line(core, address, span.kind, done))
    }

    #[cold]
    fn time_second_line(
        &mut self,
        core: CoreId,
        address: u64,
        kind: AccessKind,
        start: Cycle,
    ) -> Cycle {
        self.caches.access_unchecked(core, self.lines.line(address), kind, start)
    }

    /// Resolves the access's conflicts, records it, and returns when it is done.
    #[inline(always)]
    fn track(&mut self, core: CoreId, span: Span, memory: &mut W::Memory) -> Cycle {
        let line = self.lines.line(span.address);
        let done = self.track_line(core, line, span.kind, self.now(), memory);
        let Some(address) = span.second_line() else { return done };
        std::hint::cold_path();
        let line = self.lines.line(address);
        self.track_line(core, line, span.kind, done, memory)
    }

    #[inline(never)]
    fn track_line(
        &mut self,
        core: CoreId,
        line: Line,
        kind: AccessKind,
        start: Cycle,
        memory: &mut W::Memory,
    ) -> Cycle {
        let done = if self.caches.hit(core, line, kind, true) {
            self.ledger.stats.checks.filtered += 1;
            start
        } else {
            self.check_and_fetch(core, line, kind, [start, start])
                .unwrap_or_else(|| self.abort_and_fetch(core, line, kind, start, memory))
        };
        let permits = &mut self.caches.repeats[core].permits;
        let is_recorded = permits.standing(kind, line).was_made;
        permits.grant(kind, line, true, None);
        // An irrevocable task records nothing: no earlier task is left to conflict with it.
        if !is_recorded && let Some(entry) = self.cores[core].entry() {
            self.caches.signatures.insert(entry, line, kind);
        }
        done
    }

    #[inline(always)]
    fn request(&self, core: CoreId, line: Line, kind: AccessKind, start: Cycle) -> Request {
        let core = &self.cores[core];
        Request { tile: core.tile, line, kind, speculative: core.entry().is_some(), start }
    }

    /// Does nothing if a later task conflicts. Otherwise the access takes the longer of its check and its
    /// fetch. `checked` is `start`, or when the rollbacks that its check has caused are done.
    #[inline(always)]
    fn check_and_fetch(
        &mut self,
        core: CoreId,
        line: Line,
        kind: AccessKind,
        [start, checked]: [Cycle; 2],
    ) -> Option<Cycle> {
        let request = self.request(core, line, kind, start);
        let lookup = self.caches.look_up(&request, &self.cores[core].frame.time, &self.gvt);
        if lookup.global {
            self.check_globally_and_fetch(core, request, lookup, checked)
        } else {
            self.check_within_reach_and_fetch(core, request, lookup, checked)
        }
    }

    /// A copy of its own keeps the commoner, local case short.
    #[inline(never)]
    fn check_globally_and_fetch(
        &mut self,
        core: CoreId,
        request: Request,
        lookup: Lookup,
        checked: Cycle,
    ) -> Option<Cycle> {
        self.check_within_reach_and_fetch(core, request, Lookup { global: true, ..lookup }, checked)
    }

    #[inline(always)]
    fn check_within_reach_and_fetch(
        &mut self,
        core: CoreId,
        request: Request,
        lookup: Lookup,
        mut checked: Cycle,
    ) -> Option<Cycle> {
        let (Request { line, kind, start, .. }, time) = (request, &self.cores[core].frame.time);
        let (mut accessors, mut conflicts, mut canary) = (0, false, None::<&VirtualTime>);
        let entries = &self.entries;
        self.caches.find_accessors(
            (request.tile, lookup.global),
            self.caches.signatures.key(line),
            kind,
            #[inline(always)]
            |accessor| {
                let accessor = &entries[accessor.entry];
                accessors += 1;
                conflicts = conflicts || accessor.time > *time;
                if lookup.global
                    && accessor.tile != request.tile
                    && canary.is_none_or(|it| *it < accessor.time)
                {
                    canary = Some(&accessor.time);
                }
            },
        );
        #[cfg(test)]
        let conflicts = conflicts && !self.sabotage.drops_check();
        if conflicts {
            return None;
        }

        let checks = &mut self.ledger.stats.checks;
        *if lookup.global { &mut checks.global } else { &mut checks.tile } += 1;
        let quiet = (accessors == 0) & (lookup.global | !lookup.has_canary);
        if checked == start {
            checked += self.caches.latency.check + self.caches.latency.comparison * accessors;
        }
        let fetched =
            self.caches.fill_checked(core, &request, lookup, CheckResult { canary, quiet });
        Some(fetched.max(checked))
    }

    /// A rollback goes through the caches, so the lookup must then be made again.
    #[inline(never)]
    fn abort_and_fetch(
        &mut self,
        core: CoreId,
        line: Line,
        kind: AccessKind,
        start: Cycle,
        memory: &mut W::Memory,
    ) -> Cycle {
        let (request, mut checked) = (self.request(core, line, kind, start), start);
        loop {
            let time = self.cores[core].frame.time.clone();
            let global = self.caches.look_up(&request, &time, &self.gvt).global;
            self.find_accessors(request.tile, self.caches.signatures.key(line), kind, global);
            self.note(|machine| {
                let line = machine.lines.address(line);
                Detail::Blaming(Culprit::Access { core: core.index(), line })
            });
            self.condemn_later_accessors(time, &request, checked, None);
            checked = self.roll_back(memory);
            if let Some(done) = self.check_and_fetch(core, line, kind, [start, checked]) {
                return done;
            }
        }
    }

    /// Fills `accessors` with the tasks whose signatures conflict, tile by tile.
    #[inline(never)]
    pub(super) fn find_accessors(
        &mut self,
        tile: TileId,
        key: Key,
        kind: AccessKind,
        global: bool,
    ) {
        self.accessors.clear();
        self.caches.find_accessors((tile, global), key, kind, |found| self.accessors.push(found));
    }

    /// What the conflict between an access of `kind` and a later task's earlier access is called.
    pub(super) fn conflict_cause(kind: AccessKind, victim_wrote: bool) -> AbortCause {
        match (kind, victim_wrote) {
            (AccessKind::Load, _) => AbortCause::WriteAfterRead,
            (AccessKind::Store, true) => AbortCause::WriteAfterWrite,
            (AccessKind::Store, false) => AbortCause::ReadAfterWrite,
        }
    }
}
