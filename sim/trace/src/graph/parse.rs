//! JSON to a draft. Lists of tasks and of ops are streamed, so the text is never held in memory.

use std::fmt;
use std::io::{BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use swarmsim_abi::MAX_TASK_ARGUMENTS;
use swarmsim_machine::workload::EnqueueFlags;

use super::draft::{Draft, Ops};
use super::op::at_most;
use super::values::{Location, Name, Number, Timed, flags_named};
use crate::error::{Limit, TraceError};
use crate::event::{Hint, IGNORES_HINT, MOST_CORES, Spawn};

/// The function of a task that has no `name`.
const DEFAULT_NAME: &str = "task";

pub fn parse(json: impl Read) -> Result<Draft, TraceError> {
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(json);
    let mut input = serde_json::Deserializer::from_reader(BufReader::new(text));
    let mut draft = Draft::default();
    let Err(error) = Streamed(Graph(&mut draft)).deserialize(&mut input).and_then(|()| input.end())
    else {
        return Ok(draft);
    };
    Err(match draft.current_id {
        _ if error.is_io() => TraceError::Io(error.into()),
        _ if error.is_eof() => TraceError::Graph(format!("the file is cut short: {error}")),
        Some(Name(id)) => TraceError::Graph(format!("task {id:?}: {error}")),
        None => TraceError::Graph(error.to_string()),
    })
}

/// Lets a visitor with state read a value.
struct Streamed<V>(V);

impl<'de, V: Visitor<'de>> DeserializeSeed<'de> for Streamed<V> {
    type Value = V::Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<V::Value, D::Error> {
        input.deserialize_any(self.0)
    }
}

fn set_once<T, E: Error>(slot: &mut Option<T>, key: &'static str, value: T) -> Result<(), E> {
    slot.replace(value).map_or(Ok(()), |_| Err(E::duplicate_field(key)))
}

struct Graph<'a>(&'a mut Draft);

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
enum GraphKey {
    Tasks,
    Main,
    Timed,
    Cores,
}

impl<'de> Visitor<'de> for Graph<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object with a list of `tasks`")
    }

    fn visit_map<Map: MapAccess<'de>>(self, mut map: Map) -> Result<(), Map::Error> {
        let (Self(draft), mut tasks) = (self, None);
        while let Some(key) = map.next_key()? {
            match key {
                GraphKey::Tasks => {
                    set_once(&mut tasks, "tasks", map.next_value_seed(Streamed(TaskList(draft)))?)?
                }
                GraphKey::Main => {
                    let ops = map.next_value_seed(Streamed(OpList(draft)))?;
                    set_once(&mut draft.main, "main", ops)?;
                }
                GraphKey::Timed => {
                    set_once(&mut draft.region, "timed", map.next_value::<Timed>()?.0)?
                }
                GraphKey::Cores => match map.next_value()? {
                    Number(cores @ 1..=MOST_CORES) => {
                        set_once(&mut draft.cores, "cores", cores as usize)?
                    }
                    _ => return Err(Error::custom(format!("`cores` is from 1 to {MOST_CORES}"))),
                },
            }
        }
        tasks.ok_or_else(|| Error::missing_field("tasks"))
    }
}

struct TaskList<'a>(&'a mut Draft);

impl<'de> Visitor<'de> for TaskList<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list of tasks")
    }

    fn visit_seq<List: SeqAccess<'de>>(self, mut list: List) -> Result<(), List::Error> {
        while list.next_element_seed(Streamed(Task(self.0)))?.is_some() {
            Limit::TASKS.check(self.0.tasks.count().into()).map_err(Error::custom)?;
        }
        Ok(())
    }
}

struct OpList<'a>(&'a mut Draft);

impl<'de> Visitor<'de> for OpList<'_> {
    type Value = Ops;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list of ops")
    }

    fn visit_seq<List: SeqAccess<'de>>(self, mut list: List) -> Result<Ops, List::Error> {
        let mut ops = Ops::default();
        while let Some(op) = list.next_element()? {
            ops.add(op, self.0).map_err(Error::custom)?;
        }
        Ok(ops)
    }
}

struct Task<'a>(&'a mut Draft);

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "snake_case")]
enum TaskKey {
    Id,
    Ts,
    Hint,
    Name,
    Flags,
    Arguments,
    Ops,
}

impl<'de> Visitor<'de> for Task<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a task: an object with `id`, `ts` and `ops`")
    }

    fn visit_map<Map: MapAccess<'de>>(self, mut map: Map) -> Result<(), Map::Error> {
        let Self(draft) = self;
        let (mut description, mut ops) = (Description::default(), None);
        while let Some(key) = map.next_key()? {
            match key {
                TaskKey::Id => set_once(&mut draft.current_id, "id", map.next_value()?)?,
                TaskKey::Ts => set_once(&mut description.timestamp, "ts", map.next_value()?)?,
                TaskKey::Hint => set_once(&mut description.hint, "hint", map.next_value()?)?,
                TaskKey::Name => set_once(&mut description.name, "name", map.next_value()?)?,
                TaskKey::Flags => set_once(&mut description.flags, "flags", map.next_value()?)?,
                TaskKey::Arguments => {
                    set_once(&mut description.arguments, "arguments", map.next_value()?)?
                }
                TaskKey::Ops => {
                    set_once(&mut ops, "ops", map.next_value_seed(Streamed(OpList(draft)))?)?
                }
            }
        }
        let spawn = description.spawn(draft).map_err(Error::custom)?;
        draft.define(&spawn, ops.unwrap_or_default()).map_err(Error::custom)
    }
}

/// `null` for a hint or a name is as good as leaving the key out.
#[derive(Default)]
struct Description {
    timestamp: Option<Number>,
    hint: Option<Option<Location>>,
    name: Option<Option<String>>,
    flags: Option<Vec<String>>,
    arguments: Option<Number>,
}

impl Description {
    fn spawn(self, draft: &mut Draft) -> Result<Spawn, String> {
        let timestamp = at_most(self.timestamp.ok_or("missing field `ts`")?, u64::MAX - 1, "`ts`")?;
        let mut flags = flags_named(&self.flags.unwrap_or_default())?;
        let hint = match (self.hint.flatten(), flags.intersects(IGNORES_HINT)) {
            (Some(_), true) => return Err("NOHINT and SAMEHINT leave no use for `hint`".to_owned()),
            (Some(hint), false) => hint.hint(&mut |Name(block)| draft.blocks.number(&block))?,
            (None, true) => Hint::Value(0),
            (None, false) => {
                flags |= EnqueueFlags::NOHINT;
                Hint::Value(0)
            }
        };
        let arguments = self.arguments.unwrap_or(Number(0));
        Ok(Spawn {
            function: draft
                .functions
                .number(self.name.flatten().as_deref().unwrap_or(DEFAULT_NAME)),
            timestamp,
            hint,
            flags,
            argument_count: at_most(arguments, MAX_TASK_ARGUMENTS as u64, "`arguments`")? as u8,
        })
    }
}
