//! Bytes to events.

use std::num::NonZeroU8;
use std::ops::Range;

use swarmsim_abi::MAX_TASK_ARGUMENTS;
use swarmsim_machine::workload::{AccessKind, EffectOutcome, EnqueueFlags, Fault};

use super::bytes::{Reader, add_difference, leading_number};
use super::{ACCESS_KINDS, Context, EFFECT_KINDS, QUERIES, hint, mode, outcome, tag};
use crate::error::Corrupt;
use crate::event::{
    Action, Address, Claim, Effect, Event, Hint, LONGEST_SPAN, MOST_INSTRUCTIONS, Place, Spawn,
    Stride,
};

/// An event's tag, its instructions, and where the numbers of its blocks lie.
#[inline(always)]
fn head(input: &mut Reader<'_>) -> Result<(u8, u64, Range<usize>), Corrupt> {
    let first = input.byte()?;
    let instructions = input.number_up_to(MOST_INSTRUCTIONS)?;
    let path_bytes = if first & tag::HAS_PATH == 0 { 0 } else { input.bytes()?.len() };
    Ok((first & !tag::HAS_PATH, instructions, input.offset - path_bytes..input.offset))
}

#[inline(always)]
fn kind_and_size(tag: u8) -> (AccessKind, u8) {
    (if tag < tag::STORE { AccessKind::Load } else { AccessKind::Store }, tag % 8 + 1)
}

/// Its instructions, kind, size and place, and where the numbers of its blocks lie.
pub type PlainAccess = (u32, AccessKind, u8, Place, Range<usize>);

impl Context {
    /// A shortcut through [`event`](Self::event) for the commonest kind: a short access, after at most
    /// `limit` instructions, that is not to a per-thread slot. For any other it changes nothing.
    #[inline(always)]
    pub fn plain_access(&mut self, input: &mut Reader<'_>, limit: u32) -> Option<PlainAccess> {
        let (bytes, start) = (input.peek::<64>()?, input.offset);
        let (first, instructions) = (bytes[0] & !tag::HAS_PATH, u32::from(bytes[1]));
        let has_path = usize::from(bytes[0] / tag::HAS_PATH);
        let mode_at = 2 + has_path * (1 + usize::from(bytes[2]));
        if first >= tag::COMPUTE || instructions > limit.min(0x7f) || mode_at >= 40 {
            return None;
        }
        let (number, length) = leading_number(bytes[mode_at + 1..].first_chunk()?)?;
        let mut end = mode_at + 1 + length;
        let place = match bytes[mode_at] {
            register @ ..mode::STACK => {
                let last = &mut self.addresses[usize::from(register)];
                *last = add_difference(*last, number);
                Place::Absolute(*last)
            }
            mode::STACK => Place::Stack(number),
            mode::ALLOCATION => {
                let (offset, length) = leading_number(bytes[end..].first_chunk()?)?;
                end += length;
                let number = add_difference(self.counts.allocations.into(), number);
                Place::Allocation { number: number.try_into().ok()?, offset }
            }
            _ => return None,
        };
        let (kind, size) = kind_and_size(first);
        place.is_valid().then(|| {
            input.offset += end;
            (instructions, kind, size, place, start + 2 + has_path..start + mode_at)
        })
    }

    /// The same for the end of a task. Returns its instructions, and where the numbers of its blocks lie.
    #[inline(always)]
    pub fn finish(input: &mut Reader<'_>, limit: u32) -> Option<(u32, Range<usize>)> {
        input.peek::<1>().filter(|[first]| first & !tag::HAS_PATH == tag::FINISH)?;
        let (_, instructions, path) = head(input).ok()?;
        (instructions <= limit.into()).then_some((instructions as u32, path))
    }

    /// The next event, and where the numbers of the blocks that it enters lie.
    #[inline(always)]
    pub fn event(&mut self, input: &mut Reader<'_>) -> Result<(Event, Range<usize>), Corrupt> {
        let (first, instructions, path) = head(input)?;
        let action = match first {
            ..tag::COMPUTE | tag::GUARD..=tag::LAST_GUARD => {
                let (kind, size) = kind_and_size(first % tag::GUARD);
                let is_guard = first >= tag::GUARD;
                Action::Access { kind, size, address: self.address(input)?, is_guard }
            }
            tag::COMPUTE => Action::Compute,
            tag::SPAWN => Action::Spawn(self.spawn(input)?),
            tag::FINISH => Action::Finish,
            tag::DEEPEN => Action::Deepen { max_timestamp: input.number()?.wrapping_sub(1) },
            tag::UNDEEPEN => Action::Undeepen,
            tag::ALLOCATE => {
                self.counts.allocations += 1;
                Action::Allocate { bytes: input.number()?, alignment: input.number()? }
            }
            tag::FREE => Action::Free(Some(self.allocation(input)?)),
            tag::FREE_OTHER => Action::Free(None),
            tag::BLOCK_SIZE => Action::BlockSize,
            tag::QUERY => Action::Query(input.choice(&QUERIES)?),
            tag::HEARTBEAT => Action::Heartbeat,
            tag::RUN => Action::Run,
            tag::EFFECT => self.effect(input)?,
            _ => return Err(Corrupt("an event is of an unknown kind")),
        };
        Ok((Event { instructions, action }, path))
    }

    #[inline(always)]
    fn address(&mut self, input: &mut Reader<'_>) -> Result<Address, Corrupt> {
        let first = input.byte()?;
        let place = match first & !(mode::PER_THREAD | mode::SHARED_SLOTS) {
            register @ ..mode::STACK => {
                let last = &mut self.addresses[usize::from(register)];
                *last = input.difference(*last)?;
                Place::Absolute(*last)
            }
            mode::STACK => Place::Stack(input.long_number()?),
            mode::ALLOCATION => {
                Place::Allocation { number: self.allocation(input)?, offset: input.long_number()? }
            }
            _ => return Err(Corrupt("an address is of an unknown kind")),
        };
        if !place.is_valid() {
            return Err(Corrupt("an offset is out of range"));
        }
        let mut stride = None;
        if first & (mode::PER_THREAD | mode::SHARED_SLOTS) == mode::SHARED_SLOTS {
            return Err(Corrupt("an address is of an unknown kind"));
        } else if first & mode::PER_THREAD != 0 {
            let bytes = input.difference(0)? as i64;
            let cores = if first & mode::SHARED_SLOTS == 0 { 1 } else { input.byte()? };
            stride =
                Stride::new(bytes, NonZeroU8::new(cores).ok_or(Corrupt("a slot has no cores"))?);
        }
        Ok(Address { place, stride })
    }

    #[inline]
    fn allocation(&self, input: &mut Reader<'_>) -> Result<u32, Corrupt> {
        let number = input.difference(self.counts.allocations.into())?;
        number.try_into().map_err(|_| Corrupt("an allocation's number is out of range"))
    }

    #[inline(always)]
    pub fn spawn(&mut self, input: &mut Reader<'_>) -> Result<Spawn, Corrupt> {
        let function = input.number_up_to(u32::MAX.into())? as u32;
        let flags = EnqueueFlags::from_bits(input.number_up_to(u16::MAX.into())? as u16)
            .ok_or(Corrupt("a task has an unknown flag"))?;
        let argument_count = input.number_up_to(MAX_TASK_ARGUMENTS as u64)? as u8;
        let hint = match input.byte()? {
            hint::VALUE => {
                self.hint = input.difference(self.hint)?;
                Hint::Value(self.hint)
            }
            hint::ADDRESS => Hint::Address(self.address(input)?),
            hint::LINE => Hint::Line(self.address(input)?),
            _ => return Err(Corrupt("a hint is of an unknown kind")),
        };
        self.timestamp = input.difference(self.timestamp)?;
        self.counts.tasks += 1;
        Ok(Spawn { function, timestamp: self.timestamp, hint, flags, argument_count })
    }

    #[cold]
    fn effect(&mut self, input: &mut Reader<'_>) -> Result<Action, Corrupt> {
        let kind = input.choice(&EFFECT_KINDS)?;
        let mut claims = Vec::new();
        for _ in 0..input.number()? {
            let (kind, address) = (input.choice(&ACCESS_KINDS)?, self.address(input)?);
            claims.push(Claim { kind, address, bytes: input.number_up_to(LONGEST_SPAN)? });
        }
        let outcome = match input.byte()? {
            outcome::CONTINUE => EffectOutcome::Continue,
            outcome::BEGIN_REGION => EffectOutcome::BeginRegion,
            outcome::END_REGION => EffectOutcome::EndRegion,
            outcome::RESTART_LATER_TASKS => EffectOutcome::RestartLaterTasks,
            outcome::DISCARD_LATER_TASKS => EffectOutcome::DiscardLaterTasks,
            outcome::EXIT => EffectOutcome::Exit(input.byte()?),
            outcome::FAULT => {
                EffectOutcome::Fault(Fault { signal: input.byte()?, cause: input.text()? })
            }
            _ => return Err(Corrupt("an effect has an unknown outcome")),
        };
        Ok(Effect::action(kind, claims, outcome))
    }
}
