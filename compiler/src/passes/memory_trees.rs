//! Makes long copies and fills into trees of tasks (`runtime/memory.c`).

use super::sites::Target;
use super::{Home, Program};
use crate::analysis::cfg::Cfg;
use crate::analysis::effects::is_copy_or_fill;
use crate::analysis::timing::UNTIMED;
use crate::edit;
use crate::llvm::{Builder, Function, Predicate};
use crate::options::{Limit, Technique};

pub fn add_sites(program: &mut Program, function: Function, home: Home) {
    if !program.options.uses(Technique::MemoryTrees) {
        return;
    }
    let (module, cfg) = (program.module, Cfg::new(function));
    // A region has to be long enough to repay its opening and closing.
    let least = program.options.limit(Limit::MemoryTreeBytes) << u8::from(home == Home::MainThread);
    let acyclic = cfg.order.iter().filter(|&&block| cfg.loop_of(block).is_none());
    let calls = acyclic
        .flat_map(|block| block.instructions())
        .filter(|&at| is_copy_or_fill(at) && at.metadata(UNTIMED).is_none());
    for call in calls.collect::<Vec<_>>() {
        let [to, from, bytes] = [0, 1, 2].map(|index| call.operand(index));
        let is_long =
            Builder::before(call).compare(Predicate::LLVMIntUGE, bytes, module.word(least));
        let long = match is_long.as_integer() {
            Some(0) => continue,
            Some(_) => call,
            None => edit::duplicate_call_if(call, is_long),
        };
        let name = if from.ty().is_pointer() { "__t4_copy" } else { "__t4_fill" };
        let builder = Builder::before(long);
        let arguments = [builder.pack(to), builder.pack(from), bytes];
        let tree = module.declare(name, module.void().function(&edit::types(&arguments)));
        program.write_site(&builder, Target::plain(tree), &arguments);
        program.remark_on_call(long, call.callee().expect("it is an intrinsic"), "memory tree");
        long.erase();
    }
}
