//! Adds up incidents by their reason, in memory that does not grow with the length of the run.

use std::cmp::Reverse;

use hashbrown::HashMap;
use swarmsim_machine::Cycle;
use swarmsim_machine::workload::Workload;

use super::memory_map::{MemoryMap, Object};
use crate::names::Names;
use crate::profile::{Access, Blame, Bytes, Cause, Party, Waste};

/// Further reasons are told apart only by their cause.
const MOST_REASONS: usize = 1 << 16;

/// A [`Party`], in numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Side {
    pub function: u64,
    pub instruction: Option<u64>,
    /// Whether it writes, and what.
    pub access: Option<(bool, Object)>,
}

/// The aborter comes first in each pair, and then the victim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reason {
    pub cause: Cause,
    pub sides: [Option<Side>; 2],
}

/// One abort, and all those that it led to.
#[derive(Clone, Copy, Debug)]
pub struct Incident {
    pub reason: Reason,
    pub bytes: [Bytes; 2],
    pub wasted: Waste,
    pub knock_on: Waste,
}

#[derive(Debug)]
struct Total {
    /// Its `bytes` are the leading candidate in a majority vote, weighted by cycles.
    sum: Incident,
    lead: Cycle,
}

#[derive(Debug, Default)]
pub struct Totals {
    /// In order of appearance, which keeps the result deterministic.
    totals: Vec<Total>,
    positions: HashMap<Reason, usize>,
}

impl Totals {
    pub fn add(&mut self, mut incident: Incident) {
        if self.totals.len() >= MOST_REASONS && !self.positions.contains_key(&incident.reason) {
            incident.reason.sides = [None; 2];
        }
        let position = *self.positions.entry(incident.reason).or_insert(self.totals.len());
        let cycles = incident.wasted.cycles;
        let Some(Total { sum, lead }) = self.totals.get_mut(position) else {
            return self.totals.push(Total { sum: incident, lead: cycles });
        };
        sum.wasted += incident.wasted;
        sum.knock_on += incident.knock_on;
        if sum.bytes == incident.bytes {
            *lead += cycles;
        } else {
            if cycles > *lead {
                sum.bytes = incident.bytes;
            }
            *lead = lead.abs_diff(cycles);
        }
    }

    /// Reasons merge if they have the same names, as do the copies of an unrolled loop's body.
    pub fn finish(
        mut self,
        memory: &MemoryMap,
        names: &mut Names<'_, impl Workload>,
    ) -> Vec<Blame> {
        self.totals.sort_by_key(|total| Reverse(total.sum.wasted.cycles));
        let (mut blames, mut positions) = (Vec::<Blame>::new(), HashMap::new());
        for Total { sum: Incident { reason, bytes, wasted, knock_on }, .. } in self.totals {
            let mut parties = |bytes: [Bytes; 2]| {
                [0, 1].map(|side| Some(party(reason.sides[side]?, bytes[side], memory, names)))
            };
            let key = (reason.cause, parties(Default::default()));
            let position = *positions.entry(key).or_insert(blames.len());
            if let Some(blame) = blames.get_mut(position) {
                blame.wasted += wasted;
                blame.knock_on += knock_on;
            } else {
                let [aborter, victim] = parties(bytes);
                blames.push(Blame { cause: reason.cause, aborter, victim, wasted, knock_on });
            }
        }
        blames.sort_by_key(|blame| Reverse(blame.wasted.cycles));
        blames
    }
}

fn party(
    side: Side,
    example: Bytes,
    memory: &MemoryMap,
    names: &mut Names<'_, impl Workload>,
) -> Party {
    Party {
        task: names.task(Some(side.function)),
        location: names.location(side.instruction),
        access: side.access.map(|(writes, object)| Access {
            writes,
            data: memory.describe(object, names),
            example,
        }),
    }
}
