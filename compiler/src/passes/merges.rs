//! Recursions that merge what their calls have written, as a merge sort does.
//!
//! If two calls' parts of the array meet inside a line, the last stores of one abort the first of the
//! next, and so on through every leaf. Such calls take turns instead; the rest run together.

use swarmsim_abi::LINE_BYTES;

use super::{Program, sites};
use crate::analysis::address::{is_computable, streams};
use crate::analysis::cfg::Cfg;
use crate::analysis::effects::is_ordered;
use crate::edit::{self, Copy};
use crate::isa;
use crate::llvm::{Builder, Function, Predicate, Value};

/// Tasks that take turns need not be many. Too few would be so long as to fill their signatures.
const TASKS_IN_TURN: u64 = 4;

fn is_joined(program: &Program, site: Value) -> bool {
    program.target_of(site).is_some_and(|target| target.is_joined)
}

/// Where to wait for a site that is joined: before the first real work that follows it. To start
/// that early would only be to abort it, over and over.
pub fn join(program: &Program, site: Value) -> Option<Value> {
    let mut at = is_joined(program, site).then(|| site.next())?;
    while is_joined(program, at) || !is_ordered(at) {
        if at != at.parent().terminator() {
            at = at.next();
            continue;
        }
        match at.parent().successors()[..] {
            [next] if next.predecessors().len() == 1 => at = next.start(),
            _ => break,
        }
    }
    Some(at)
}

/// Computes where a call with these `arguments` starts to store what it merges, if that is plain.
fn first_store(builder: &Builder, function: Function, arguments: &[Value]) -> Option<Value> {
    let cfg = Cfg::new(function);
    let mut instructions = cfg.order.iter().flat_map(|block| block.instructions());
    let last_call = cfg.position(instructions.rfind(|at| at.callee() == Some(function))?.parent());
    let later = cfg.loops.iter().filter(|of| cfg.position(of.header) > last_call);
    later.filter(|of| of.is_simplified()).find_map(|of| {
        let first = |phi: Value| phi.incoming_from(of.preheader());
        let mut phis = of.header.phis();
        phis.retain(|&phi| is_computable(first(phi), &Value::is_parameter, 4));
        let is_known = |it: Value| it.is_parameter() || phis.contains(&it);
        let mut stores = streams(of).into_iter().filter(|it| it.is_store && it.stride > 0);
        let address = stores.find(|it| is_computable(it.address, &is_known, 4))?.address;

        let mut known = Copy::with(function.parameters().into_iter().zip(arguments.to_vec()));
        for &phi in &phis {
            let value = sites::compute(builder, first(phi), &mut known);
            known.values.insert(phi, value);
        }
        Some(builder.freeze(sites::compute(builder, address, &mut known)))
    })
}

fn starts_inside_line(builder: &Builder, function: Function, arguments: &[Value]) -> Option<Value> {
    let address = builder.pack(first_store(builder, function, arguments)?);
    let offset = builder.and(address, builder.word(LINE_BYTES - 1));
    Some(builder.compare(Predicate::LLVMIntNE, offset, builder.word(0)))
}

/// The part of its `budget` that a call of `function` should use.
pub fn limit(builder: &Builder, function: Function, arguments: &[Value], budget: Value) -> Value {
    let Some(takes_turns) = starts_inside_line(builder, function, arguments) else { return budget };
    let most = builder.word(TASKS_IN_TURN);
    let is_over = builder.compare(Predicate::LLVMIntUGT, budget, most);
    builder.select(builder.and(takes_turns, is_over), most, budget)
}

/// Makes the second of two sites wait for the first, whose result has this `place`, if it must.
pub fn take_turns(program: &Program, [first, second]: [Value; 2], place: Value) {
    let callee = program.summaries.original_callee(second);
    let Some(callee) = callee.filter(|_| is_joined(program, first) && is_joined(program, second))
    else {
        return;
    };
    edit::insert_before(second, |builder| {
        if let Some(must_wait) = starts_inside_line(builder, callee, &second.arguments()) {
            let flag = || builder.load(program.module.integer(64), place);
            builder.only_if(must_wait, || isa::wait_for(builder, flag()));
        }
    });
}
