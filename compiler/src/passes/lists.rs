//! Privatises a list that a loop only appends to. Its one counter would order all the iterations, so
//! each few get a bucket of their own, and the buckets are joined in order after the loop
//! (`runtime/lists.c`). The result is still serial code, in which later passes make the calls sites.

use swarmsim_abi::LINE_BYTES;

use super::loops::trip_count;
use super::sites::{Placement, Target};
use super::{Home, Program};
use crate::analysis::cfg::{Cfg, Loop};
use crate::analysis::effects::{ALL_MEMORY, APPEND, BUCKET, GATHER, appends, calls};
use crate::analysis::induction::{Count, Induction};
use crate::analysis::isolation::is_scattered;
use crate::analysis::list::List;
use crate::edit::{self, Copy};
use crate::isa;
use crate::llvm::{Builder, Function, Opcode::*, Predicate, Type, Value};
use crate::options::Options;

/// Later iterations share the last bucket.
const MOST_BUCKETS: u64 = 1 << 20;

/// How many iterations share a bucket. Those of a plain loop are one worker's; but appends that come
/// from many small tasks arrive out of order, and abort one another if they share much.
fn iterations_per_bucket(of: &Loop, list: &List) -> u64 {
    let scatters =
        |at: Value| at.is(LLVMStore) && !list.stores.contains(&at) && is_scattered(at, of, 6);
    match (of.children.is_empty(), of.instructions().any(scatters)) {
        (false, _) => 1,
        (true, true) => 8,
        (true, false) => 64,
    }
}

/// Rewrites the outermost loop that a profile finds wanting and that has such a list, if any does.
pub fn privatise_one(function: Function, options: &Options) -> bool {
    let cfg = Cfg::new(function);
    let find = |(index, of): (usize, &Loop)| {
        let is_fit =
            cfg.irreducible.is_empty() && of.is_simplified() && options.advice(of).needs_relief;
        let count = is_fit.then(|| Count::of(index, &cfg))??;
        let mut others = of.header.phis();
        others.retain(|&phi| Induction::of(phi, of).is_none());
        let [cursor] = others[..] else { return None };
        // A loop that can leave early might use few of the buckets that its count calls for.
        let list = List::of(cursor, of).filter(|list| list.exit.predecessors().len() == 1)?;
        Some((index, count, list))
    };
    let Some((index, count, list)) = cfg.loops.iter().enumerate().rev().find_map(find) else {
        return false;
    };
    privatise(&cfg.loops[index], &count, &list);
    edit::remove_dead_code(function);
    true
}

fn call_runtime(builder: &Builder, name: &str, result: Type, arguments: &[Value]) -> Value {
    let call = builder.call_named(name, result, arguments);
    let callee = call.callee().expect("it was named");
    ["nounwind", "willreturn"].into_iter().for_each(|attribute| callee.add(attribute));
    callee.set_attribute("memory", ALL_MEMORY);
    call
}

fn privatise(of: &Loop, count: &Count, list: &List) {
    let (preheader, sharers) = (of.preheader(), iterations_per_bucket(of, list));
    let before = Builder::before(preheader.terminator());
    let module = before.module;
    let least = |builder: &Builder, left, right| {
        builder.select(builder.compare(Predicate::LLVMIntULT, left, right), left, right)
    };
    let bucket_of = |builder: &Builder, number, most| {
        least(builder, builder.binary(LLVMUDiv, number, module.word(sharers)), most)
    };
    // A count that is not exact only makes the last bucket crowded, or some empty.
    let repeats =
        trip_count::compute(&before, count, count.induction.phi.incoming_from(preheader)).0;
    let last = bucket_of(&before, repeats, module.word(MOST_BUCKETS - 1));
    let bytes = before.mul(before.add(last, module.word(1)), module.word(LINE_BYTES));
    let buckets = isa::allocate(&before, bytes, 0);

    let start = list.cursor.incoming_from(preheader);
    let mut known = Copy::with(list.cursors.iter().map(|&cursor| (cursor, start)));
    let destination =
        before.freeze(address_at_start(&before, &mut known, list.stores[0].operand(1), of));

    let top = Builder::before(of.header.start());
    let number = top.phi(last.ty(), &[(module.word(0), preheader)]);
    number.add_incoming(top.add(number, module.word(1)), of.latch());
    let bucket =
        top.advance(buckets, top.mul(bucket_of(&top, number, last), module.word(LINE_BYTES)));
    for &store in &list.stores {
        let (builder, name) = (Builder::before(store), format!("{APPEND}{}", list.item_bytes));
        let item = builder.pack(builder.freeze(store.operand(0)));
        let call = call_runtime(&builder, &name, module.void(), &[bucket, item]);
        call.set_tag(BUCKET, &sharers.to_string());
        store.erase();
    }

    let after = Builder::before(list.exit.start());
    let bytes = call_runtime(&after, GATHER, last.ty(), &[buckets, last, destination]);
    let end = match start.ty().is_pointer() {
        true => after.advance(start, bytes),
        false => {
            let items = after.binary(LLVMUDiv, bytes, module.word(list.item_bytes));
            after.add(start, after.resize(items, start.ty(), false))
        }
    };
    list.results.iter().for_each(|result| result.replace_with(end));
    list.results.iter().chain(&list.cursors).for_each(|cursor| cursor.erase());
}

/// The first item's place. If there is none, that may lie outside the array.
fn address_at_start(builder: &Builder, known: &mut Copy, value: Value, of: &Loop) -> Value {
    let import = |known: &mut Copy, value| address_at_start(builder, known, value, of);
    known.get(value, &|known, value| match of.defines(value) {
        true => known.recompute(builder, value, &import),
        false => value,
    })
}

/// Makes sites of a function's appends and gatherings. An append is not worth a parallel region.
pub fn add_sites(program: &mut Program, function: Function, home: Home) {
    if program.module.function(GATHER).is_none() {
        return;
    }
    let (module, cfg) = (program.module, Cfg::new(function));
    for call in cfg.order.iter().flat_map(|block| block.instructions()) {
        let is_acyclic = cfg.loop_of(call.parent()).is_none();
        if calls(call, GATHER) && (is_acyclic || home == Home::MainThread) {
            let parameters = [edit::types(&call.arguments()), vec![module.pointer()]].concat();
            let tasks = module.declare("__t4_gather_in_tasks", module.void().function(&parameters));
            program.tag_site(call, Target::plain(tasks));
        } else if appends(call) && is_acyclic && home == Home::Tasks {
            let append = call.callee().expect("it is known by its name");
            let placement = Placement::Address(append.parameter(0), append);
            program.tag_site(call, Target { placement, ..Target::plain(append) });
        }
    }
}
