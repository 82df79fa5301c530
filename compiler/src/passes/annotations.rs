//! Acts on `T4_TASK` and `T4_SERIAL` from `<t4.h>`, while the code is still as it was written.

use indexmap::IndexSet;

use crate::analysis::cfg::Cfg;
use crate::analysis::effects::{is_lifetime_marker, is_plain_load};
use crate::analysis::plan::needs_its_frame;
use crate::analysis::summary::{CHOSEN_TASK, SERIAL};
use crate::edit::{self, Copy};
use crate::llvm::{Block, Builder, Function, Module, Opcode::*, Value};
use crate::options::{Options, Technique};

/// `T4_TASK` is `if (this_function()) {} else`. Each file has its own, so the name may get a suffix.
const TASK_MARKER: &str = "__t4_task_follows";

pub fn apply(module: Module, options: &Options, will_parallelise: bool) {
    let is_on = will_parallelise && options.uses(Technique::Annotations);
    let keep_serial = |function: Function| {
        function.set_tag(SERIAL, "");
        function.remove("alwaysinline");
        function.add("noinline");
    };
    if let Some(table) = module.global("llvm.global.annotations") {
        for entry in table.initializer().map(Value::operands).unwrap_or_default() {
            let text = entry.operand(1).initializer().and_then(Value::as_string);
            if is_on && text.is_some_and(|text| text.trim_end_matches('\0') == SERIAL) {
                entry.operand(0).as_function().into_iter().for_each(keep_serial);
            }
        }
        // It would keep every annotated function alive.
        module.erase_global(table);
    }

    for function in module.definitions() {
        let has_loop = || !Cfg::new(function).loops.is_empty();
        if will_parallelise && Options::were_serial_for(function) && has_loop() {
            keep_serial(function);
        }
        let is_marker =
            |call: &Value| call.callee().is_some_and(|it| it.name().contains(TASK_MARKER));
        let markers: Vec<Value> = function.instructions().filter(is_marker).collect();
        // Last first, so that a block has lost the blocks inside it by the time that it moves.
        for marker in markers.into_iter().rev() {
            let branch = marker.parent().terminator();
            if is_on && branch.condition().is_some() {
                outline(marker.parent().successors()[1], marker);
            }
            edit::replace_call(marker, marker.ty().zero());
        }
    }
}

/// Whether a variable is only ever loaded and stored, whole.
fn is_scalar(variable: Value) -> bool {
    let is_direct = |user: &Value| {
        is_lifetime_marker(*user)
            || is_plain_load(*user) && user.ty() == variable.allocated_type()
            || user.is(LLVMStore) && user.operand(0) != variable
    };
    variable.is(LLVMAlloca) && variable.users().iter().all(is_direct)
}

/// The blocks of the statement that begins at `first`, if it can be made a function. Its cleanups
/// for exceptions stay behind, so it cannot if it has any.
fn statement_at(first: Block) -> Option<IndexSet<Block>> {
    let cfg = Cfg::new(first.function());
    let is_inside = |block: &Block| cfg.dominates(first, *block);
    let all = cfg.reaches(first).then(|| cfg.order.iter().copied().filter(is_inside))?;
    let blocks: IndexSet<Block> = all.collect();
    let can_move = |at: Value| {
        let is_control = matches!(at.opcode(), Some(LLVMRet | LLVMIndirectBr | LLVMCallBr));
        let unwinds_outside = at.is(LLVMInvoke) && !blocks.contains(&at.parent().successors()[1]);
        let stays_inside = at.users().iter().all(|user| blocks.contains(&user.parent()));
        !is_control && !unwinds_outside && !needs_its_frame(at) && stays_inside
    };
    let is_plain = |block: &Block| {
        block.instructions().into_iter().all(can_move)
            && block
                .value()
                .users()
                .iter()
                .all(|user| user.block().is_some_and(|it| cfg.reaches(it)))
            && block.successors().iter().all(|to| blocks.contains(to) || to.phis().is_empty())
    };
    let has_one_way_in = first.predecessors().len() == 1;
    (has_one_way_in && blocks.iter().all(is_plain)).then_some(blocks)
}

/// Moves a statement to a function of its own, which returns the number of the way that it left.
fn outline(first: Block, marker: Value) {
    let Some(blocks) = statement_at(first) else { return };
    let (function, module) = (first.function(), first.function().module());
    let is_inside = |user: &Value| blocks.contains(&user.parent());
    let is_local = |&variable: &Value| {
        let users = variable.users();
        variable.is(LLVMAlloca)
            && users.iter().all(is_inside)
            && users.iter().any(|&user| is_lifetime_marker(user))
    };
    // A variable that is only read travels by value, or else it could never leave memory.
    let is_by_value = |input: Value| {
        is_scalar(input) && input.users().into_iter().filter(is_inside).all(is_plain_load)
    };
    let (locals, inputs): (Vec<Value>, Vec<Value>) =
        edit::inputs(&blocks).into_iter().partition(is_local);

    let caller = Builder::at_end(function.add_block());
    let pass = |&input: &Value| match is_by_value(input) {
        true => caller.freeze(caller.load(input.allocated_type(), input)),
        false => input,
    };
    let arguments: Vec<Value> = inputs.iter().map(pass).collect();
    let task = function.sibling("task", module.integer(64).function(&edit::types(&arguments)));
    task.set_tag(CHOSEN_TASK, "");
    task.add("noinline");
    // Until it has been optimised; or LLVM would move its loads to the caller.
    task.set_internal(false);
    function.personality().into_iter().for_each(|it| task.set_personality(it));

    let builder = Builder::at_end(task.add_block());
    let mut copy = Copy::with(locals.iter().map(|&local| (local, builder.copy(local))));
    for (&input, mut value) in inputs.iter().zip(task.parameters()) {
        if is_by_value(input) {
            let variable = builder.copy(input);
            builder.store(value, variable);
            value = variable;
        }
        copy.values.insert(input, value);
    }
    let ordered: Vec<Block> = blocks.iter().copied().collect();
    copy.add_blocks(&ordered, task, &edit::nothing);
    builder.jump(copy.blocks[&first]);

    let targets = blocks.iter().flat_map(|block| block.successors());
    let exits: IndexSet<Block> = targets.filter(|to| !blocks.contains(to)).collect();
    edit::redirect(marker.parent(), first, caller.block());
    let way_out = caller.call(task, &arguments);
    way_out.copy_place(marker);
    for (number, &exit) in exits.iter().enumerate() {
        let number = module.word(number as u64);
        builder.move_to(task.add_block());
        builder.ret(number);
        for block in &blocks {
            edit::redirect(copy.blocks[block], exit, builder.block());
        }
        if Some(&exit) == exits.last() {
            caller.jump(exit);
        } else {
            caller.leave_if(caller.is_zero(caller.sub(way_out, number)), || caller.jump(exit));
        }
    }
    if exits.is_empty() {
        caller.unreachable();
    }
    edit::erase_blocks(&ordered);
}
