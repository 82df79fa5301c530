//! One element of an `ops` list, and its meaning.

use std::num::NonZeroU8;

use serde::{Deserialize, Serialize};
use swarmsim_machine::workload::{AccessKind, EffectKind, EffectOutcome, Fault, Layout};

use super::values::{Cause, Location, Name, Number, Parts, Question, Whole, Yes};
use crate::event::{
    Action, Address, Claim, Effect, Hint, LONGEST_SPAN, MOST_INSTRUCTIONS, Place, Stride,
};

/// One of the keys down to `run`, and those of the rest that go with it.
#[serde_with::skip_serializing_none]
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an op, such as {\"compute\": 100}")]
pub struct JsonOp {
    pub compute: Option<Number>,
    pub load: Option<Location>,
    pub store: Option<Location>,
    pub spawn: Option<Name>,
    pub deepen: Option<Yes>,
    pub undeepen: Option<Yes>,
    pub allocate: Option<Name>,
    #[serde(default, with = "serde_with::rust::double_option")]
    pub free: Option<Option<Name>>,
    pub serialize: Option<Yes>,
    pub block_size: Option<Yes>,
    pub query: Option<Question>,
    pub heartbeat: Option<Yes>,
    pub run: Option<Yes>,

    pub size: Option<Number>,
    pub guard: Option<bool>,
    pub max_ts: Option<Number>,
    pub bytes: Option<Number>,
    pub alignment: Option<Number>,
    pub cause: Option<Cause>,
    pub reads: Option<Vec<(Location, Number)>>,
    pub writes: Option<Vec<(Location, Number)>>,
    pub then: Option<Then>,
    /// The op is a second request of the instruction before it.
    pub fused: Option<bool>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Then {
    BeginRegion,
    EndRegion,
    RestartLaterTasks,
    DiscardLaterTasks,
    Exit(Whole<u8>),
    Fault { signal: Whole<u8>, cause: String },
}

/// Gives each name of a block a number.
pub type NumberBlock<'a> = &'a mut dyn FnMut(Name) -> u32;

#[derive(Debug)]
pub enum Meaning {
    Compute(u64),
    Spawn(Name),
    /// With the number of the block's name.
    Allocate(Action, u32),
    Other(Action),
}

impl JsonOp {
    /// Also returns how many instructions the op itself takes.
    pub fn meaning(mut self, number_block: NumberBlock<'_>) -> Result<(Meaning, u64), String> {
        let instructions = u64::from(self.fused.take() != Some(true));
        let meaning = self.take_meaning(number_block)?;
        if self != Self::default() {
            let rest = serde_json::to_string(&self).unwrap_or_default();
            return Err(format!("an op does one thing, so {rest} does not belong in this one"));
        }
        Ok((meaning, instructions))
    }

    fn take_meaning(&mut self, number_block: NumberBlock<'_>) -> Result<Meaning, String> {
        if let Some(instructions) = self.compute.take() {
            return at_most(instructions, MOST_INSTRUCTIONS, "compute").map(Meaning::Compute);
        }
        if let Some(child) = self.spawn.take() {
            return Ok(Meaning::Spawn(child));
        }
        if let Some(block) = self.allocate.take() {
            let Number(bytes) = self.bytes.take().ok_or("`allocate` needs `bytes`")?;
            let alignment = self.alignment.take().map_or(0, |alignment| alignment.0);
            return Ok(Meaning::Allocate(
                Action::Allocate { bytes, alignment },
                number_block(block),
            ));
        }
        Ok(Meaning::Other(if let Some(location) = self.load.take() {
            let is_guard = self.guard.take() == Some(true);
            self.take_access(AccessKind::Load, location.address(number_block)?, is_guard)?
        } else if let Some(location) = self.store.take() {
            self.take_access(AccessKind::Store, location.address(number_block)?, false)?
        } else if self.deepen.take().is_some() {
            Action::Deepen { max_timestamp: self.max_ts.take().map_or(u64::MAX, |max| max.0) }
        } else if self.undeepen.take().is_some() {
            Action::Undeepen
        } else if let Some(block) = self.free.take() {
            Action::Free(block.map(number_block))
        } else if self.serialize.take().is_some() {
            self.take_effect(number_block)?
        } else if self.block_size.take().is_some() {
            Action::BlockSize
        } else if let Some(Question(query)) = self.query.take() {
            Action::Query(query)
        } else if self.heartbeat.take().is_some() {
            Action::Heartbeat
        } else if self.run.take().is_some() {
            Action::Run
        } else {
            return Err(
                "an op needs a key such as `compute`, `load`, `store` or `spawn`".to_owned()
            );
        }))
    }

    fn take_access(
        &mut self,
        kind: AccessKind,
        address: Address,
        is_guard: bool,
    ) -> Result<Action, String> {
        let size = match self.size.take() {
            None => default_size(address),
            Some(Number(size @ 1..=8)) => size as u8,
            Some(Number(size)) => {
                return Err(format!("`size` is {size}, but an access is of 1 to 8 bytes"));
            }
        };
        Ok(Action::Access { kind, size, address, is_guard })
    }

    fn take_effect(&mut self, number_block: NumberBlock<'_>) -> Result<Action, String> {
        let mut claims = Vec::new();
        for (kind, ranges) in
            [(AccessKind::Load, self.reads.take()), (AccessKind::Store, self.writes.take())]
        {
            for (location, bytes) in ranges.into_iter().flatten() {
                let bytes = at_most(bytes, LONGEST_SPAN, "a range's length")?;
                claims.push(Claim { kind, address: location.address(number_block)?, bytes });
            }
        }
        let outcome = match self.then.take() {
            None => EffectOutcome::Continue,
            Some(Then::BeginRegion) => EffectOutcome::BeginRegion,
            Some(Then::EndRegion) => EffectOutcome::EndRegion,
            Some(Then::RestartLaterTasks) => EffectOutcome::RestartLaterTasks,
            Some(Then::DiscardLaterTasks) => EffectOutcome::DiscardLaterTasks,
            Some(Then::Exit(Whole(status))) => EffectOutcome::Exit(status),
            Some(Then::Fault { signal: Whole(signal), cause }) => {
                EffectOutcome::Fault(Fault { signal, cause })
            }
        };
        let kind = self.cause.take().map_or(EffectKind::Serialize, |cause| cause.0);
        Ok(Effect::action(kind, claims, outcome))
    }
}

pub fn at_most(Number(number): Number, most: u64, what: &str) -> Result<u64, String> {
    if number <= most {
        Ok(number)
    } else {
        Err(format!("{what} is {number}, but can be at most {most}"))
    }
}

/// Up to the end of the aligned word, so that an access with no size touches one cache line.
pub fn default_size(address: Address) -> u8 {
    let low_bits = match address.place {
        Place::Absolute(offset) | Place::Allocation { offset, .. } => offset,
        Place::Stack(depth) => depth.wrapping_neg(),
    };
    8 - (low_bits % 8) as u8
}

impl Location {
    fn address(self, number_block: NumberBlock<'_>) -> Result<Address, String> {
        let parts = match self {
            Self::Number(Number(address)) => return Ok(Place::Absolute(address).into()),
            Self::Parts(parts) => *parts,
        };
        let place = match (parts.address, parts.stack, parts.block, parts.offset, parts.line_of) {
            (Some(Number(address)), None, None, None, None) => Place::Absolute(address),
            (None, Some(Number(depth)), None, None, None) => Place::Stack(depth),
            (None, None, Some(block), offset, None) => Place::Allocation {
                number: number_block(block),
                offset: offset.map_or(0, |offset| offset.0),
            },
            _ => {
                return Err(
                    "an address has `address`, or `stack`, or `block` and its `offset`".to_owned()
                );
            }
        };
        if !place.is_valid() {
            let stack = Layout::STACK_BYTES;
            return Err(format!(
                "`stack` is from 1 to {stack}, and `offset` at most {LONGEST_SPAN}"
            ));
        }
        if parts.cores_per_slot.is_some() && parts.per_thread.is_none() {
            return Err("`cores_per_slot` needs `per_thread`".to_owned());
        }
        let cores = NonZeroU8::new(parts.cores_per_slot.map_or(1, |cores| cores.0))
            .ok_or("`cores_per_slot` is from 1 to 255")?;
        Ok(Address {
            place,
            stride: Stride::new(parts.per_thread.map_or(0, |bytes| bytes.0), cores),
        })
    }

    pub fn hint(self, number_block: NumberBlock<'_>) -> Result<Hint, String> {
        match self {
            Self::Number(Number(value)) => Ok(Hint::Value(value)),
            Self::Parts(mut parts) => match parts.line_of.take() {
                None => Self::Parts(parts).address(number_block).map(Hint::Address),
                Some(of) if *parts == Parts::default() => of.address(number_block).map(Hint::Line),
                Some(_) => Err("`line_of` takes no other key beside it".to_owned()),
            },
        }
    }
}
