//! Events to bytes.

use swarmsim_machine::workload::{AccessKind, EffectOutcome};

use super::bytes::Put;
use super::{ACCESS_KINDS, Context, EFFECT_KINDS, QUERIES, hint, mode, outcome, tag};
use crate::event::{Action, Address, Counts, Effect, Event, Hint, Place, Spawn};

/// An address this close to a register is taken to belong to the same array or object.
const NEARBY_BYTES: u64 = 4096;

/// Encodes the events of one record.
#[derive(Debug, Default)]
pub struct Encoder {
    context: Context,
    /// Registers are reused in turn.
    next_register: usize,
}

impl Encoder {
    pub fn new(counts: Counts) -> Self {
        Self { context: Context::new(counts), next_register: 0 }
    }

    pub fn counts(&self) -> Counts {
        self.context.counts
    }

    /// `path` holds the numbers of the blocks that the event enters, already encoded.
    pub fn event(&mut self, out: &mut Vec<u8>, event: &Event, path: &[u8]) {
        let tag_offset = out.len();
        out.push(if path.is_empty() { 0 } else { tag::HAS_PATH });
        out.put_number(event.instructions);
        if !path.is_empty() {
            out.put_bytes(path);
        }
        let tag = self.operands(out, &event.action);
        out[tag_offset] += tag;
    }

    /// Returns the action's tag.
    fn operands(&mut self, out: &mut Vec<u8>, action: &Action) -> u8 {
        match *action {
            Action::Compute => tag::COMPUTE,
            Action::Access { kind, size, address, is_guard } => {
                self.address(out, address);
                let first = match kind {
                    AccessKind::Load if is_guard => tag::GUARD,
                    AccessKind::Load => tag::LOAD,
                    AccessKind::Store => tag::STORE,
                };
                first + size - 1
            }
            Action::Spawn(ref spawn) => {
                self.spawn(out, spawn);
                tag::SPAWN
            }
            Action::Finish => tag::FINISH,
            Action::Deepen { max_timestamp } => {
                out.put_number(max_timestamp.wrapping_add(1));
                tag::DEEPEN
            }
            Action::Undeepen => tag::UNDEEPEN,
            Action::Allocate { bytes, alignment } => {
                out.put_number(bytes);
                out.put_number(alignment);
                self.context.counts.allocations += 1;
                tag::ALLOCATE
            }
            Action::Free(Some(number)) => {
                self.allocation(out, number);
                tag::FREE
            }
            Action::Free(None) => tag::FREE_OTHER,
            Action::BlockSize => tag::BLOCK_SIZE,
            Action::Query(query) => {
                out.put_choice(query, &QUERIES);
                tag::QUERY
            }
            Action::Heartbeat => tag::HEARTBEAT,
            Action::Run => tag::RUN,
            Action::Effect(ref effect) => {
                self.effect(out, effect);
                tag::EFFECT
            }
        }
    }

    fn address(&mut self, out: &mut Vec<u8>, Address { place, stride }: Address) {
        let per_thread = match stride.map(|stride| stride.cores.get()) {
            None => 0,
            Some(1) => mode::PER_THREAD,
            Some(_) => mode::PER_THREAD + mode::SHARED_SLOTS,
        };
        match place {
            Place::Absolute(address) => {
                let register = self.register_for(address);
                out.push(register as u8 + per_thread);
                let last = std::mem::replace(&mut self.context.addresses[register], address);
                out.put_difference(address, last);
            }
            Place::Stack(depth) => {
                out.push(mode::STACK + per_thread);
                out.put_number(depth);
            }
            Place::Allocation { number, offset } => {
                out.push(mode::ALLOCATION + per_thread);
                self.allocation(out, number);
                out.put_number(offset);
            }
        }
        if let Some(stride) = stride {
            out.put_difference(stride.bytes as u64, 0);
            out.extend(Some(stride.cores.get()).filter(|&cores| cores > 1));
        }
    }

    fn register_for(&mut self, address: u64) -> usize {
        let registers = &self.context.addresses;
        registers.iter().position(|last| last.abs_diff(address) < NEARBY_BYTES).unwrap_or_else(
            || {
                let following = (self.next_register + 1) % registers.len();
                std::mem::replace(&mut self.next_register, following)
            },
        )
    }

    fn allocation(&self, out: &mut Vec<u8>, number: u32) {
        out.put_difference(number.into(), self.context.counts.allocations.into());
    }

    pub fn spawn(&mut self, out: &mut Vec<u8>, spawn: &Spawn) {
        out.put_number(spawn.function.into());
        out.put_number(spawn.flags.bits().into());
        out.push(spawn.argument_count);
        match spawn.hint {
            Hint::Value(value) => {
                out.push(hint::VALUE);
                out.put_difference(value, std::mem::replace(&mut self.context.hint, value));
            }
            Hint::Address(address) => {
                out.push(hint::ADDRESS);
                self.address(out, address);
            }
            Hint::Line(address) => {
                out.push(hint::LINE);
                self.address(out, address);
            }
        }
        out.put_difference(spawn.timestamp, self.context.timestamp);
        self.context.timestamp = spawn.timestamp;
        self.context.counts.tasks += 1;
    }

    fn effect(&mut self, out: &mut Vec<u8>, effect: &Effect) {
        out.put_choice(effect.kind, &EFFECT_KINDS);
        out.put_number(effect.claims.len() as u64);
        for claim in &effect.claims {
            out.put_choice(claim.kind, &ACCESS_KINDS);
            self.address(out, claim.address);
            out.put_number(claim.bytes);
        }
        match &effect.outcome {
            EffectOutcome::Continue => out.push(outcome::CONTINUE),
            EffectOutcome::BeginRegion => out.push(outcome::BEGIN_REGION),
            EffectOutcome::EndRegion => out.push(outcome::END_REGION),
            EffectOutcome::RestartLaterTasks => out.push(outcome::RESTART_LATER_TASKS),
            EffectOutcome::DiscardLaterTasks => out.push(outcome::DISCARD_LATER_TASKS),
            EffectOutcome::Exit(status) => out.extend([outcome::EXIT, *status]),
            EffectOutcome::Fault(fault) => {
                out.extend([outcome::FAULT, fault.signal]);
                out.put_bytes(fault.cause.as_bytes());
            }
            EffectOutcome::Failure(_) => unreachable!("a failure ends the recording"),
        }
    }
}
