//! Acts on `T4_TASK` and `T4_SERIAL` from `<t4.h>`, while the code is still as it was written.
//!
//! A task's statement stays where it is, between two markers, so that it is optimised along with the
//! code around it. Much later, [`chosen_tasks`](super::chosen_tasks) splits it off.

use indexmap::IndexSet;

use crate::analysis::cfg::Cfg;
use crate::analysis::effects::{NO_PROGRAM_MEMORY, TASK_BEGIN, TASK_END};
use crate::analysis::summary::SERIAL;
use crate::edit;
use crate::llvm::{Block, Builder, Function, Module, Opcode, Value};
use crate::options::{Options, Technique};

/// `T4_TASK` is `if (this_function()) {} else`. Each file has its own, so its name may gain a suffix.
const TASK_FOLLOWS: &str = "__t4_task_follows";

fn keep_serial(function: Function) {
    function.set_tag(SERIAL, "");
    function.remove("alwaysinline");
    function.add("noinline");
}

pub fn apply(module: Module, options: &Options, will_parallelise: bool) {
    let is_on = will_parallelise && options.uses(Technique::Annotations);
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

    let mut tasks = 0;
    for function in module.definitions() {
        let has_loop = || !Cfg::new(function).loops.is_empty();
        if will_parallelise && Options::were_serial_for(function) && has_loop() {
            keep_serial(function);
        }
        let is_test =
            |call: &Value| call.callee().is_some_and(|it| it.name().contains(TASK_FOLLOWS));
        for test in function.instructions().filter(is_test).collect::<Vec<_>>() {
            if is_on && test.parent().terminator().condition().is_some() {
                tasks += 1;
                mark_statement(test.parent().successors()[1], tasks, test);
            }
            edit::replace_call(test, test.ty().zero());
        }
    }
}

pub fn write_marker(builder: &Builder, name: &str, task: u64) -> Value {
    let marker = builder.call_named(name, builder.module.void(), &[builder.word(task)]);
    let callee = marker.callee().expect("it was named");
    // Being convergent keeps it from being duplicated on to several paths.
    ["nounwind", "willreturn", "convergent", "nomerge"].into_iter().for_each(|it| callee.add(it));
    callee.set_attribute("memory", NO_PROGRAM_MEMORY);
    marker
}

/// Marks the statement that begins at `first`, and makes all the ways out of it pass one place.
fn mark_statement(first: Block, task: u64, place: Value) {
    let cfg = Cfg::new(first.function());
    if !cfg.reaches(first) {
        return;
    }
    let inside = cfg.order.iter().filter(|&&block| cfg.dominates(first, block));
    let edges = inside.flat_map(|&from| from.successors().into_iter().map(move |to| (from, to)));
    let is_way_out = |&(from, to): &(Block, Block)| {
        !cfg.dominates(first, to) && from.terminator().is(Opcode::LLVMBr) && to.phis().is_empty()
    };
    let ways_out: IndexSet<(Block, Block)> = edges.filter(is_way_out).collect();
    let Some(&(_, usual)) = ways_out.last() else { return };

    write_marker(&Builder::before(first.start()), TASK_BEGIN, task).copy_place(place);
    let end = Builder::at_end(first.function().add_block());
    let way = end.phi(end.module.integer(64), &[]);
    write_marker(&end, TASK_END, task).copy_place(place);
    let mut targets = IndexSet::from([usual]);
    for (from, to) in ways_out {
        let edge = Builder::at_end(end.new_block());
        edit::redirect(from, to, edge.block());
        edge.jump(way.parent());
        way.add_incoming(end.word(targets.insert_full(to).0 as u64), edge.block());
    }
    for (number, &to) in targets.iter().enumerate().skip(1) {
        end.leave_if(end.is_zero(end.sub(way, end.word(number as u64))), || end.jump(to));
    }
    end.jump(usual);
}

/// Removes the markers that are left in code which has stayed serial.
pub fn remove_markers(module: Module) {
    let markers = [TASK_BEGIN, TASK_END].into_iter().filter_map(|name| module.function(name));
    markers.flat_map(|marker| marker.value().users()).for_each(Value::erase);
}
