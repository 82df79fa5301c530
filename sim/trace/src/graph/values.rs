//! The small values of a task graph, as JSON spells them.

use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use swarmsim_machine::workload::{EffectKind, EnqueueFlags, Query, TimedRegion};

/// Readers that use doubles hold whole numbers exactly only below this.
const EXACT_LIMIT: u64 = 1 << 53;

/// A number, or a string of one in decimal or `0x` hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number(pub u64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if self.0 < EXACT_LIMIT {
            out.serialize_u64(self.0)
        } else {
            out.collect_str(&format_args!("{:#x}", self.0))
        }
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match input.deserialize_any(LocationVisitor)? {
            Location::Number(number) => Ok(number),
            Location::Parts(_) => Err(Error::invalid_type(Unexpected::Map, &LocationVisitor)),
        }
    }
}

/// A [`Number`], or a negative integer, that fits a narrower type.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Whole<T>(pub T);

impl<'de, T: TryFrom<i128>> Deserialize<'de> for Whole<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(input)?;
        let number = match value.as_i64().or_else(|| value.as_str()?.parse().ok()) {
            Some(number) => i128::from(number),
            None => Number::deserialize(value).map_err(Error::custom)?.0.into(),
        };
        T::try_from(number)
            .map(Self)
            .map_err(|_| Error::custom(format!("{number} is out of range")))
    }
}

/// An address or a hint.
#[derive(Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Location {
    Number(Number),
    Parts(Box<Parts>),
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parts {
    pub address: Option<Number>,
    pub stack: Option<Number>,
    pub block: Option<Name>,
    pub offset: Option<Number>,
    pub per_thread: Option<Whole<i64>>,
    pub cores_per_slot: Option<Whole<u8>>,
    /// For hints alone.
    pub line_of: Option<Location>,
}

impl<'de> Deserialize<'de> for Location {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(LocationVisitor)
    }
}

struct LocationVisitor;

impl<'de> Visitor<'de> for LocationVisitor {
    type Value = Location;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a whole number from 0 to 2^64 - 1, or a string such as \"0x1000\"")
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Location, E> {
        Ok(Location::Number(Number(number)))
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Location, E> {
        if number.fract() != 0.0 || !(0.0..EXACT_LIMIT as f64).contains(&number) {
            return Err(E::invalid_value(Unexpected::Float(number), &self));
        }
        self.visit_u64(number as u64)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Location, E> {
        let number = match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => text.parse(),
        };
        let number = number.map_err(|_| E::invalid_value(Unexpected::Str(text), &self))?;
        self.visit_u64(number)
    }

    fn visit_map<Map: MapAccess<'de>>(self, map: Map) -> Result<Location, Map::Error> {
        Box::deserialize(MapAccessDeserializer::new(map)).map(Location::Parts)
    }
}

/// The id of a task or a block: a string, or a whole number, which means the same as its digits.
#[derive(Debug, PartialEq, Serialize)]
pub struct Name(pub String);

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match serde_json::Value::deserialize(input)? {
            serde_json::Value::String(text) => Ok(Self(text)),
            serde_json::Value::Number(number) if !number.is_f64() => Ok(Self(number.to_string())),
            _ => Err(Error::custom("an id must be a string or a whole number")),
        }
    }
}

/// The value of an op that has no operand: `true`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "bool", into = "bool")]
pub struct Yes;

impl TryFrom<bool> for Yes {
    type Error = &'static str;

    fn try_from(value: bool) -> Result<Self, Self::Error> {
        value.then_some(Self).ok_or("write `true`, or leave the op out")
    }
}

impl From<Yes> for bool {
    fn from(_: Yes) -> Self {
        true
    }
}

pub fn flags_named(names: &[String]) -> Result<EnqueueFlags, String> {
    let known = EnqueueFlags::all() - EnqueueFlags::UNSUPPORTED;
    let flag = |name: &String| {
        EnqueueFlags::from_name(&name.to_uppercase())
            .filter(|&flag| known.contains(flag))
            .ok_or_else(|| {
                format!("unknown flag {name:?}; the flags are {}", names_of_flags(known).join(", "))
            })
    };
    names.iter().map(flag).collect()
}

pub fn names_of_flags(flags: EnqueueFlags) -> Vec<&'static str> {
    flags.iter_names().map(|(name, _)| name).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timed(#[serde(with = "TimedRegionNames")] pub TimedRegion);

#[derive(Serialize, Deserialize)]
#[serde(remote = "TimedRegion", rename_all = "snake_case")]
enum TimedRegionNames {
    Marked,
    Tasks,
    Whole,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cause(#[serde(with = "EffectKindNames")] pub EffectKind);

#[derive(Serialize, Deserialize)]
#[serde(remote = "EffectKind", rename_all = "snake_case")]
enum EffectKindNames {
    SystemCall,
    Fault,
    Serialize,
    FloatEnvironment,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question(#[serde(with = "QueryNames")] pub Query);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Query", rename_all = "snake_case")]
enum QueryNames {
    Timestamp,
    SuperTimestamp,
    ThreadId,
    ThreadCount,
    TileId,
    TileCount,
    Timed,
}
