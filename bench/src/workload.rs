//! The workloads, their inputs, and the three builds of each.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::toolchain::{Compiler, Language};
use crate::{Tools, process, project};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Kernel {
    Bfs,
    Sssp,
    Mis,
}

#[derive(Debug)]
pub struct Workload {
    pub name: &'static str,
    pub arguments: Vec<String>,
    t4cc: Compiler,
    scratch: PathBuf,
}

impl Workload {
    pub fn new(kernel: Kernel, graph: Option<&str>, more: &[String], tools: &Tools) -> Self {
        // The kinds of graph that the Swarm papers use: a mesh, roads, and R-MAT.
        let (name, default_graph) = match kernel {
            Kernel::Bfs => ("bfs", "grid:700"),
            Kernel::Sssp => ("sssp", "grid:700"),
            Kernel::Mis => ("mis", "kronecker:18:4"),
        };
        let arguments = [&[graph.unwrap_or(default_graph).to_owned()], more].concat();
        Self { name, arguments, t4cc: tools.t4cc.clone(), scratch: tools.scratch.path().to_owned() }
    }

    /// The command line, as a table cell.
    pub fn label(&self) -> String {
        format!("`{} {}`", self.name, self.arguments.join(" "))
    }

    pub fn build_tasks(&self) -> Result<PathBuf> {
        self.build_for_simulator("tasks")
    }

    pub fn build_serial(&self) -> Result<PathBuf> {
        self.build_for_simulator("serial")
    }

    /// The serial version for the host, by the same compiler.
    pub fn build_native(&self) -> Result<PathBuf> {
        let program = self.scratch.join(format!("{}-native", self.name));
        process::run(Command::new("clang++-19").args(self.compiler_arguments("serial", &program)))?;
        Ok(program)
    }

    fn build_for_simulator(&self, version: &str) -> Result<PathBuf> {
        let program = self.scratch.join(format!("{}-{version}", self.name));
        let arguments = self.compiler_arguments(version, &program);
        process::run(self.t4cc.command(Language::Cxx).args(arguments).arg("-fno-t4"))?;
        Ok(program)
    }

    fn compiler_arguments(&self, version: &str, program: &Path) -> Vec<OsString> {
        let source = project().join(format!("workloads/{}/{version}.cpp", self.name));
        vec!["-O3".into(), source.into(), "-o".into(), program.into()]
    }
}
