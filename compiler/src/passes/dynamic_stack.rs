//! Moves variable-length arrays and `alloca` to the heap, since they may outlive a task's stack.
//! They form a list there (`runtime/tasks.c`), whose head stands for the stack pointer.

use crate::edit;
use crate::llvm::{Builder, Function, Opcode::*, Value};

fn is_dynamic(instruction: Value) -> bool {
    instruction.is(LLVMAlloca)
        && (instruction.operand(0).as_integer().is_none()
            || instruction.parent() != instruction.parent().function().entry())
}

/// Allocations of constant size may be anywhere in the entry block, and must stay in it.
pub fn gather_variables(function: Function) {
    let entry = function.entry();
    let is_fixed = |&at: &Value| at.is(LLVMAlloca) && !is_dynamic(at);
    let (fixed, others): (Vec<_>, Vec<_>) = entry.instructions().into_iter().partition(is_fixed);
    let builder = Builder::before(others[0]);
    fixed.into_iter().for_each(|variable| builder.take(variable));
}

pub fn move_to_heap(function: Function) {
    let is_involved = |at: Value| is_dynamic(at) || at.calls_intrinsic("stacksave");
    if !function.instructions().any(is_involved) {
        return;
    }
    let (module, pointer) = (function.module(), function.module().pointer());
    let top = edit::add_variable(function, pointer);
    Builder::before(top.next()).store(pointer.zero(), top);
    for instruction in function.instructions().collect::<Vec<_>>() {
        let builder = Builder::before(instruction);
        let pop_to = |mark: Value| {
            builder.call_named("__t4_pop", module.void(), &[builder.load(pointer, top), mark]);
            builder.store(mark, top);
        };
        if is_dynamic(instruction) {
            let count = builder.resize(instruction.operand(0), module.integer(64), false);
            let bytes =
                builder.mul(count, module.word(module.size_of(instruction.allocated_type())));
            let arguments =
                [builder.load(pointer, top), bytes, module.word(instruction.alignment())];
            let array = builder.call_named("__t4_push", pointer, &arguments);
            builder.store(array, top);
            edit::replace_call(instruction, array);
        } else if instruction.calls_intrinsic("stacksave") {
            edit::replace_call(instruction, builder.load(pointer, top));
        } else if instruction.calls_intrinsic("stackrestore") {
            pop_to(instruction.operand(0));
            instruction.erase();
        } else if instruction.is(LLVMRet) {
            pop_to(pointer.zero());
        }
    }
}
