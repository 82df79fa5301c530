//! A trace to JSON, with a line for each task and for each op of the main thread.

use std::io::{self, BufWriter, Write};

use hashbrown::HashMap;
use serde::Serialize;
use swarmsim_machine::workload::{AccessKind, EffectKind, EffectOutcome, EnqueueFlags, Fault};

use super::op::{JsonOp, Then, default_size};
use super::values::{
    Cause, Location, Name, Number, Parts, Question, Timed, Whole, Yes, names_of_flags,
};
use crate::cursor::{ChunkCache, Cursor, Walk};
use crate::error::TraceError;
use crate::event::{
    Action, Address, Counts, Effect, Event, Hint, IGNORES_HINT, Owner, Place, Spawn,
};
use crate::trace::Trace;

pub fn save(trace: &Trace, out: impl Write) -> Result<(), TraceError> {
    let mut saver =
        Saver { trace, out: BufWriter::new(out), list_is_empty: true, spawned: HashMap::new() };
    write!(saver.out, "{{\"cores\":{},", trace.tables.cores)?;
    saver.field("timed", Timed(trace.tables.region))?;
    saver.out.write_all(b"\n\"main\":[")?;
    saver.main()?;
    saver.out.write_all(b"],\n\"tasks\":[")?;
    saver.tasks()?;
    saver.out.write_all(b"]}\n")?;
    Ok(saver.out.flush()?)
}

struct Saver<'a, Out: Write> {
    trace: &'a Trace,
    out: BufWriter<Out>,
    /// Of the list of ops being written.
    list_is_empty: bool,
    /// The tasks that have been spawned and not yet written.
    spawned: HashMap<u32, Spawn>,
}

impl<Out: Write> Saver<'_, Out> {
    fn main(&mut self) -> Result<(), TraceError> {
        let (mut cursor, mut cache) = (Cursor::default(), ChunkCache::new(&self.trace.chunks, 0));
        for &start in &self.trace.index.main {
            cursor.seek(start, &mut cache)?;
            while self.event(cursor.next(&mut cache)?.0, cursor.counts(), "\n")? {}
        }
        Ok(())
    }

    fn tasks(&mut self) -> Result<(), TraceError> {
        let (mut walk, mut separator) = (Walk::new(&self.trace.chunks), "\n");
        while let Some((owner, _)) = walk.next_record()? {
            match owner {
                Owner::Main => while self.note(&walk.next_event()?.0, walk.cursor.counts()) {},
                Owner::Task(number) => {
                    self.begin_task(number, std::mem::replace(&mut separator, ",\n"))?;
                    loop {
                        let (event, counts) = (walk.next_event()?.0, walk.cursor.counts());
                        self.note(&event, counts);
                        if !self.event(event, counts, "")? {
                            break;
                        }
                    }
                    self.out.write_all(b"]}")?;
                }
            }
        }
        let mut never_ran: Vec<u32> = self.spawned.keys().copied().collect();
        never_ran.sort_unstable();
        for number in never_ran {
            self.begin_task(number, std::mem::replace(&mut separator, ",\n"))?;
            self.out.write_all(b"]}")?;
        }
        Ok(())
    }

    /// Remembers a spawn. Returns whether the record goes on.
    fn note(&mut self, event: &Event, after: Counts) -> bool {
        if let Action::Spawn(spawn) = event.action {
            self.spawned.insert(after.tasks - 1, spawn);
        }
        !event.action.ends_record()
    }

    fn begin_task(&mut self, number: u32, separator: &str) -> Result<(), TraceError> {
        let spawn = self
            .spawned
            .remove(&number)
            .ok_or(TraceError::Corrupt("it changed while it was open"))?;
        write!(self.out, "{separator}{{")?;
        self.field("id", task_name(number))?;
        self.field("name", &self.trace.tables.functions[spawn.function as usize])?;
        self.field("ts", Number(spawn.timestamp))?;
        let mut flags = spawn.flags;
        if !flags.intersects(IGNORES_HINT) {
            self.field("hint", hint(spawn.hint))?;
        } else if !flags.contains(EnqueueFlags::SAMEHINT) {
            flags.remove(EnqueueFlags::NOHINT);
        }
        if !flags.is_empty() {
            self.field("flags", names_of_flags(flags))?;
        }
        if spawn.argument_count > 0 {
            self.field("arguments", spawn.argument_count)?;
        }
        self.list_is_empty = true;
        Ok(self.out.write_all(b"\"ops\":[")?)
    }

    /// Writes a key, its value and a comma.
    fn field(&mut self, key: &str, value: impl Serialize) -> io::Result<()> {
        write!(self.out, "\"{key}\":")?;
        serde_json::to_writer(&mut self.out, &value)?;
        self.out.write_all(b",")
    }

    /// Writes the event's ops, each after `space`. Returns whether the record goes on.
    fn event(&mut self, event: Event, after: Counts, space: &str) -> io::Result<bool> {
        let goes_on = !event.action.ends_record();
        let fused = (event.instructions == 0).then_some(true);
        let op = op(event.action, after).map(|op| JsonOp { fused, ..op });
        let before = event.instructions.saturating_sub(op.is_some().into());
        let compute =
            (before > 0).then(|| JsonOp { compute: Some(Number(before)), ..JsonOp::default() });
        for op in compute.iter().chain(&op) {
            let comma = if std::mem::take(&mut self.list_is_empty) { "" } else { "," };
            write!(self.out, "{comma}{space}")?;
            serde_json::to_writer(&mut self.out, op)?;
        }
        Ok(goes_on)
    }
}

fn task_name(number: u32) -> Name {
    Name(format!("t{number}"))
}

fn block_name(number: u32) -> Name {
    Name(format!("b{number}"))
}

fn op(action: Action, after: Counts) -> Option<JsonOp> {
    let mut op = JsonOp::default();
    match action {
        Action::Compute | Action::Finish => return None,
        Action::Access { kind, size, address, is_guard } => {
            op.guard = is_guard.then_some(true);
            *(if kind == AccessKind::Load { &mut op.load } else { &mut op.store }) =
                Some(location(address));
            op.size = (size != default_size(address)).then_some(Number(size.into()));
        }
        Action::Spawn(_) => op.spawn = Some(task_name(after.tasks - 1)),
        Action::Deepen { max_timestamp } => {
            (op.deepen, op.max_ts) =
                (Some(Yes), (max_timestamp != u64::MAX).then_some(Number(max_timestamp)))
        }
        Action::Undeepen => op.undeepen = Some(Yes),
        Action::Allocate { bytes, alignment } => {
            (op.allocate, op.bytes) =
                (Some(block_name(after.allocations - 1)), Some(Number(bytes)));
            op.alignment = (alignment != 0).then_some(Number(alignment));
        }
        Action::Free(block) => op.free = Some(block.map(block_name)),
        Action::BlockSize => op.block_size = Some(Yes),
        Action::Query(query) => op.query = Some(Question(query)),
        Action::Heartbeat => op.heartbeat = Some(Yes),
        Action::Run => op.run = Some(Yes),
        Action::Effect(effect) => return Some(serialize(*effect)),
    }
    Some(op)
}

fn serialize(Effect { kind, claims, outcome }: Effect) -> JsonOp {
    let ranges = |kind| {
        let claims = claims.iter().filter(|claim| claim.kind == kind);
        let ranges: Vec<_> =
            claims.map(|claim| (location(claim.address), Number(claim.bytes))).collect();
        (!ranges.is_empty()).then_some(ranges)
    };
    let then = match outcome {
        EffectOutcome::Continue | EffectOutcome::Failure(_) => None,
        EffectOutcome::BeginRegion => Some(Then::BeginRegion),
        EffectOutcome::EndRegion => Some(Then::EndRegion),
        EffectOutcome::RestartLaterTasks => Some(Then::RestartLaterTasks),
        EffectOutcome::DiscardLaterTasks => Some(Then::DiscardLaterTasks),
        EffectOutcome::Exit(status) => Some(Then::Exit(Whole(status))),
        EffectOutcome::Fault(Fault { signal, cause }) => {
            Some(Then::Fault { signal: Whole(signal), cause })
        }
    };
    JsonOp {
        serialize: Some(Yes),
        cause: (kind != EffectKind::Serialize).then_some(Cause(kind)),
        reads: ranges(AccessKind::Load),
        writes: ranges(AccessKind::Store),
        then,
        ..JsonOp::default()
    }
}

fn location(Address { place, stride }: Address) -> Location {
    let mut parts = Parts {
        per_thread: stride.map(|stride| Whole(stride.bytes)),
        cores_per_slot: stride
            .map(|stride| stride.cores.get())
            .filter(|&cores| cores > 1)
            .map(Whole),
        ..Parts::default()
    };
    match place {
        Place::Absolute(address) if stride.is_none() => return Location::Number(Number(address)),
        Place::Absolute(address) => parts.address = Some(Number(address)),
        Place::Stack(depth) => parts.stack = Some(Number(depth)),
        Place::Allocation { number, offset } => {
            (parts.block, parts.offset) =
                (Some(block_name(number)), (offset != 0).then_some(Number(offset)))
        }
    }
    Location::Parts(Box::new(parts))
}

fn hint(hint: Hint) -> Location {
    match hint {
        Hint::Value(value) => Location::Number(Number(value)),
        Hint::Address(address) => location(address),
        Hint::Line(address) => Location::Parts(Box::new(Parts {
            line_of: Some(location(address)),
            ..Parts::default()
        })),
    }
}
