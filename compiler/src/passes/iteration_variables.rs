//! Privatises the variables of an iteration that are still needed on a way out of its loop, as by a
//! destructor that runs when something throws. Each iteration allocates its own, and the address
//! leaves the loop like any other value.

use crate::analysis::address::{constant_offset, root};
use crate::analysis::cfg::Cfg;
use crate::analysis::effects::is_lifetime_marker;
use crate::analysis::lifetime::Lifetime;
use crate::edit::Copy;
use crate::isa;
use crate::llvm::{Builder, Function, Opcode::*, Value};

use super::sites;

pub fn move_to_heap(function: Function) {
    let cfg = Cfg::new(function);
    for variable in function.entry().instructions().into_iter().filter(|at| at.is(LLVMAlloca)) {
        let Some(life) = Lifetime::only(variable) else { continue };
        let Some(of) = cfg.loop_of(life.start.parent()).map(|index| &cfg.loops[index]) else {
            continue;
        };
        let is_in_reach =
            |user: &Value| constant_offset(*user).is_some() || life.surely_covers(*user);
        if variable.operand(0).as_integer() == Some(1)
            && life.escapes(of)
            && life.users.iter().all(is_in_reach)
        {
            allocate(variable, &life);
        }
    }
}

fn allocate(variable: Value, life: &Lifetime) {
    let builder = Builder::before(life.start);
    let bytes = builder.word(builder.module.size_of(variable.allocated_type()));
    let block = isa::allocate(&builder, bytes, variable.alignment());
    // Offsets may have been computed before the loop.
    let is_offset = |mut value: Value| {
        while constant_offset(value).is_some() {
            value = value.operand(0);
        }
        value == variable
    };
    let mut known = Copy::with([(variable, block)]);
    for &user in life.users.iter().filter(|&&user| !is_offset(user)) {
        for operand in
            user.operands().into_iter().filter(|&it| root(it) == variable && is_offset(it))
        {
            user.replace_operand(operand, sites::compute(&builder, operand, &mut known));
        }
    }
    drop(builder);
    // Where it might be dead already, the block is left unfreed.
    let ends: Vec<Value> =
        life.ends.iter().copied().filter(|&end| life.surely_covers(end)).collect();
    ends.into_iter().for_each(|end| isa::free(&Builder::before(end), block));
    variable.users().into_iter().filter(|&user| is_lifetime_marker(user)).for_each(Value::erase);
}
