//! Inserts heartbeats. This precedes all optimisation, so every build of a program has the same.

use crate::analysis::cfg::Cfg;
use crate::isa;
use crate::llvm::{Builder, Module, Opcode, Value};

/// A function that has a loop beats when it is called, and in each iteration of those outermost
/// loops that call something or hold another loop. Innermost arithmetic is left undisturbed.
pub fn insert(module: Module) {
    for function in module.definitions() {
        let cfg = Cfg::new(function);
        if cfg.loops.is_empty() {
            continue;
        }
        isa::heartbeat(&Builder::before(function.entry().terminator()));
        for of in cfg.outermost_loops().into_iter().map(|index| &cfg.loops[index]) {
            let is_call = |at: Value| at.is_call() && at.intrinsic().is_none();
            let is_busy = !of.children.is_empty() || of.instructions().any(is_call);
            if is_busy && !of.header.start().is(Opcode::LLVMLandingPad) {
                isa::heartbeat(&Builder::before(of.header.start()));
            }
        }
    }
}
