//! Finds the critical path by walking back from the last node to finish.
//!
//! Any node may turn out to be on it, so each is written to a temporary file rather than kept.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;

use swarmsim_machine::workload::{Variable, Workload};

use super::schedule::{Edge, Moment, Wait};
use super::{Dependence, PathPart, name_of};

const NODES_PER_READ: u64 = 256;
const ABSENT: u64 = u64::MAX;

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Node {
    start: u64,
    predecessor: u64,
    instruction: u64,
    address: u64,
    /// The main thread's is `u32::MAX`.
    function: u32,
    edge: u32,
}

fn present(field: u64) -> Option<u64> {
    (field != ABSENT).then_some(field)
}

#[derive(Debug)]
pub struct NodeLog {
    file: BufWriter<File>,
}

impl NodeLog {
    pub fn new() -> io::Result<Self> {
        Ok(Self { file: BufWriter::new(tempfile::tempfile()?) })
    }

    pub fn push(
        &mut self,
        function: Option<u32>,
        start: Moment,
        wait: Option<Wait>,
    ) -> io::Result<()> {
        self.file.write_all(bytemuck::bytes_of(&Node {
            start: start.times[0],
            predecessor: wait.map_or(ABSENT, |wait| wait.until.node),
            instruction: wait.and_then(|wait| wait.instruction).unwrap_or(ABSENT),
            address: wait.and_then(|wait| wait.address).unwrap_or(ABSENT),
            function: function.unwrap_or(u32::MAX),
            edge: wait.map_or(0, |wait| wait.edge as u32),
        }))
    }

    /// Sums up the path that leads to `end`, and calls `visit` with each node on it.
    pub fn path(
        self,
        end: Moment,
        names: &[String],
        workload: &impl Workload,
        mut visit: impl FnMut(u64),
    ) -> io::Result<Vec<PathPart>> {
        let mut reader = Reader { file: self.file.into_inner()?, first: ABSENT, nodes: Vec::new() };
        let name = |node: Node| {
            name_of(Some(node.function).filter(|&number| number != u32::MAX), names).to_owned()
        };
        let variables = workload.variables();
        let dependence = |node: Node, predecessor: Option<Node>| match predecessor.map(name) {
            None => Dependence::Nothing,
            Some(parent) if node.edge == Edge::Spawn as u32 => Dependence::Spawn { parent },
            Some(after) if node.edge == Edge::Serial as u32 => Dependence::Serial { after },
            Some(writer) => Dependence::Data {
                writer,
                location: present(node.instruction).and_then(|at| workload.source_location(at)),
                variable: Variable::position(&variables, node.address)
                    .map(|index| variables[index].name.clone()),
                address: present(node.address),
            },
        };

        let mut parts = BTreeMap::new();
        let (mut next, mut until) = (Some((end.node, reader.get(end.node)?)), end.times[0]);
        while let Some((number, node)) = next {
            visit(number);
            let read = |number| reader.get(number).map(|node| (number, node));
            next = present(node.predecessor).map(read).transpose()?;
            let predecessor = next.map(|(_, node)| node);
            let key =
                (node.function, node.edge, node.instruction, predecessor.map(|node| node.function));
            let part = parts.entry(key).or_insert_with(|| PathPart {
                function: name(node),
                waits_for: dependence(node, predecessor),
                tasks: 0,
                instructions: 0,
            });
            part.tasks += 1;
            part.instructions += std::mem::replace(&mut until, node.start) - node.start;
        }
        let mut parts: Vec<_> = parts.into_values().collect();
        parts.sort_by_key(|part| Reverse(part.instructions));
        Ok(parts)
    }
}

struct Reader {
    file: File,
    first: u64,
    nodes: Vec<Node>,
}

impl Reader {
    /// Each number must be lower than the last.
    fn get(&mut self, number: u64) -> io::Result<Node> {
        if number < self.first {
            self.first = (number + 1).saturating_sub(NODES_PER_READ);
            self.nodes.resize((number + 1 - self.first) as usize, bytemuck::Zeroable::zeroed());
            let offset = self.first * size_of::<Node>() as u64;
            self.file.read_exact_at(bytemuck::cast_slice_mut(&mut self.nodes), offset)?;
        }
        Ok(self.nodes[(number - self.first) as usize])
    }
}
