//! Compiling a single source file for a single run, outside any sweep.

use std::path::Path;

use anyhow::Result;

use super::Build;
use super::build::Builder;
use super::store::Store;

/// The program that t4cc, found beside `simulator` or on `PATH`, makes of `source`.
pub fn compile_once(source: &Path, simulator: &Path) -> Result<Vec<u8>> {
    let scratch = tempfile::tempdir()?;
    let store = Store::at(scratch.path())?;
    store.prepare()?;
    let build = Build {
        folder: std::env::current_dir()?,
        sources: vec![std::path::absolute(source)?],
        flags: ["-O3", "-g", "-lm"].map(String::from).into(),
        link_flags: None,
    };
    Ok(std::fs::read(Builder::beside(simulator).build(&store, &build)?)?)
}
