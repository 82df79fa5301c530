//! The first tasks and their dependences, for Graphviz.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};

use super::name_of;
use super::schedule::Edge;

const LONGEST_NAME: usize = 60;

#[derive(Debug)]
pub struct DrawnNode {
    pub function: Option<u32>,
    pub timestamp: u64,
    pub instructions: u64,
    /// From earlier nodes.
    pub edges: BTreeSet<(u64, Edge)>,
    pub latest_edge: Option<(u64, Edge)>,
    pub is_critical: bool,
}

#[derive(Debug)]
pub struct Drawing {
    pub(super) nodes: Vec<DrawnNode>,
    pub(super) names: Vec<String>,
    /// How many later tasks, and stretches of the main thread, are not drawn.
    pub omitted: u64,
}

impl Drawing {
    pub fn write_dot(&self, out: impl Write) -> io::Result<()> {
        const CRITICAL: &str = r##", color="#d55e00", penwidth=2"##;
        let mut out = BufWriter::new(out);
        writeln!(out, "digraph tasks {{\n  node [shape=box];")?;
        if self.omitted > 0 {
            writeln!(out, r#"  label="{} later tasks are not drawn";"#, self.omitted)?;
        }
        for (number, node) in self.nodes.iter().enumerate() {
            let name = escape(name_of(node.function, &self.names));
            let timestamp =
                node.function.map_or(String::new(), |_| format!("ts {}, ", node.timestamp));
            let label = format!(r"{name}\n{timestamp}{} instr.", node.instructions);
            let emphasis = if node.is_critical { CRITICAL } else { "" };
            writeln!(out, r#"  t{number} [label="{label}"{emphasis}];"#)?;
            for &(from, edge) in &node.edges {
                let style = match edge {
                    Edge::Spawn => "solid",
                    Edge::Data => "dashed",
                    Edge::Serial => "dotted",
                };
                let emphasis = if node.latest_edge == Some((from, edge)) { emphasis } else { "" };
                writeln!(out, "  t{from} -> t{number} [style={style}{emphasis}];")?;
            }
        }
        writeln!(out, "}}")?;
        out.flush()
    }
}

/// Within quotes, Graphviz gives a meaning to backslashes and to HTML's entities.
fn escape(name: &str) -> String {
    let name: String = name.chars().take(LONGEST_NAME).collect();
    name.replace(char::is_control, "?")
        .replace('\\', r"\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}
