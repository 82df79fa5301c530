//! The static task graph, and its form in Graphviz's DOT.

use indexmap::IndexSet;
use petgraph::dot::Dot;
use petgraph::graphmap::DiGraphMap;

use super::{Report, display_name};
use crate::llvm::Function;

#[derive(Debug, Default)]
pub struct Graph {
    names: IndexSet<String>,
    edges: DiGraphMap<usize, String>,
}

impl Graph {
    fn add(&mut self, from: Function, to: Function, label: String) {
        let [from, to] = [from, to].map(|function| self.names.insert_full(function.name()).0);
        self.edges.add_edge(from, to, label);
    }

    pub fn dot(&self) -> String {
        let graph = self.edges.clone().into_graph::<u32>();
        let named = graph.map(|_, &node| display_name(&self.names[node]), |_, label| label);
        Dot::new(&named).to_string()
    }
}

impl Report {
    /// `parent` enqueues `child`, at a `timestamp` that may be constant.
    pub fn add_spawn(&mut self, parent: Function, child: Function, timestamp: Option<i64>) {
        let label = timestamp.map_or("spawns".into(), |timestamp| format!("spawns at {timestamp}"));
        self.graph.add(parent, child, label);
    }

    /// `parent` runs `child` as part of its own task.
    pub fn add_call(&mut self, parent: Function, child: Function) {
        self.graph.add(parent, child, "runs".into());
    }

    /// The runtime's `spawner` enqueues `worker`.
    pub fn add_worker(&mut self, spawner: Function, worker: Function, form: &str) {
        self.graph.add(spawner, worker, form.into());
    }
}
