//! Replaces the call stack. What must outlive a task goes in one heap block, the *frame*: the
//! variables that are alive across a site, and the results of sites.
//!
//! A continuation is spawned beside its call, and waits for the result only where it needs it. So
//! `sum(left) + sum(right)` runs both calls at once.

use hashbrown::HashSet;
use swarmsim_abi::LINE_BYTES;

use super::Program;
use super::merges::{self, join};
use crate::analysis::cfg::Cfg;
use crate::analysis::effects::{is_lifetime_marker, is_pure};
use crate::analysis::lifetime::Lifetime;
use crate::edit;
use crate::isa;
use crate::llvm::{Block, Builder, Function, Module, Opcode::*, Predicate, Type, Value};

/// A task may run several iterations of a chain, one inside another, so large variables stay off
/// its stack.
const LARGEST_ON_STACK: u64 = 256 << 10;

/// The place for a result: a flag that says it has arrived, then the value.
pub fn result_type(module: Module, value: Type) -> Type {
    let fields = [module.integer(64), value];
    module.structure(&fields[..if value.is_void() { 1 } else { 2 }])
}

pub fn result_address(builder: &Builder, place: Value, value: Type) -> Value {
    builder.offset(place, builder.module.field_offset(result_type(builder.module, value), 1))
}

/// Hands a function's result to its caller, unless the caller gave no place for it.
pub fn deliver(builder: &Builder, value: Option<Value>, place: Value) {
    builder.only_if(builder.compare(Predicate::LLVMIntNE, place, place.ty().zero()), || {
        value
            .into_iter()
            .for_each(|it| _ = builder.store(it, result_address(builder, place, it.ty())));
        builder.store(builder.word(1), place);
    });
}

/// Makes a variable live as long as its function, for tasks that share it may run in any order.
pub fn prolong(variable: Value) {
    let users = if variable.is_local() { variable.users() } else { Vec::new() };
    users.into_iter().filter(|&user| is_lifetime_marker(user)).for_each(Value::erase);
}

/// The last place outside loops at which `value` can be made ready for all its users.
fn latest_place(value: Value, cfg: &Cfg) -> Option<Block> {
    let places = value.users().into_iter().flat_map(|user| match user.is_phi() {
        true => user.incoming().into_iter().filter(|it| it.0 == value).map(|it| it.1).collect(),
        false => vec![user.parent()],
    });
    cfg.last_acyclic_dominator(places)
}

/// Puts off arithmetic on results, so that it does not hold up the sites that follow it.
fn postpone_uses(sites: &[Value], cfg: &Cfg) {
    let mut late: HashSet<Value> = sites.iter().copied().collect();
    let acyclic = cfg.order.iter().filter(|&&block| cfg.loop_of(block).is_none());
    let mut dependent: Vec<Value> = acyclic.flat_map(|block| block.instructions()).collect();
    dependent.retain(|&at| {
        is_pure(at) && at.operands().iter().any(|it| late.contains(it)) && late.insert(at)
    });
    for instruction in dependent.into_iter().rev() {
        if let Some(place) = latest_place(instruction, cfg).filter(|&it| it != instruction.parent())
        {
            Builder::before(place.start()).take(instruction);
        }
    }
}

/// Gives each thing its own lines, so that tasks which use different ones do not conflict.
#[derive(Default)]
struct Layout {
    bytes: u64,
    alignment: u64,
}

impl Layout {
    fn add(&mut self, bytes: u64, alignment: u64) -> u64 {
        self.alignment = self.alignment.max(alignment).max(LINE_BYTES);
        let offset = self.bytes.next_multiple_of(alignment.max(LINE_BYTES));
        self.bytes = offset + bytes.max(1);
        offset
    }
}

/// Frees `frame` wherever control leaves the blocks that `home` dominates.
fn free_on_leaving(program: &Program, frame: Value, home: Block, cfg: &Cfg) {
    for &block in cfg.order.iter().filter(|&&block| cfg.dominates(home, block)) {
        let terminator = block.terminator();
        if terminator.is(LLVMRet) {
            let is_next_step =
                |at: &Value| program.target_of(*at).is_some_and(|it| it.is_next_step);
            let end = terminator.previous().filter(is_next_step).unwrap_or(terminator);
            isa::free(&Builder::before(end), frame);
        }
        let mut outside: Vec<Block> = block.successors();
        outside.retain(|&to| !cfg.dominates(home, to));
        for to in outside.into_iter().collect::<indexmap::IndexSet<_>>() {
            isa::free(&Builder::before(edit::split_edge(block, to).terminator()), frame);
        }
    }
}

/// Builds the frame of a function, each of whose `sites` is the last thing in its block. Returns the
/// place for each site's result, which is null if nothing uses it.
pub fn build(program: &Program, function: Function, sites: &[Value]) -> Vec<Value> {
    let (module, cfg) = (program.module, Cfg::new(function));
    postpone_uses(sites, &cfg);
    let spawning: HashSet<Block> = sites.iter().map(|site| site.parent()).collect();
    let size = |variable: Value| {
        let count = variable.operand(0).as_integer().expect("the others are on the heap already");
        module.size_of(variable.allocated_type()) * count as u64
    };

    let mut layout = Layout::default();
    let mut variables = Vec::new();
    for variable in function.instructions().filter(|at| at.is(LLVMAlloca)).collect::<Vec<_>>() {
        let (markers, uses): (Vec<_>, Vec<_>) =
            variable.users().into_iter().partition(|&user| is_lifetime_marker(user));
        let fits = |life: Lifetime| life.fits_one_task(|block| spawning.contains(&block));
        let stays = sites.is_empty() || Lifetime::only(variable).is_some_and(fits);
        if uses.is_empty() || !stays || size(variable) > LARGEST_ON_STACK {
            markers.into_iter().for_each(Value::erase);
            match uses.is_empty() {
                true => variable.erase(),
                false => {
                    variables.push((variable, layout.add(size(variable), variable.alignment())))
                }
            }
        }
    }
    let is_awaited = |site: &Value| site.is_used() || join(program, *site).is_some();
    let mut add_result = |site: &Value| {
        let place = is_awaited(site).then(|| result_type(module, site.ty()))?;
        Some(layout.add(module.size_of(place), module.alignment_of(place)))
    };
    let results: Vec<Option<u64>> = sites.iter().map(&mut add_result).collect();

    // With results alone, only the paths that spawn pay for a frame.
    let producers = sites.iter().filter(|site| is_awaited(site)).map(|site| site.parent());
    let owners = producers.chain(variables.first().map(|_| function.entry()));
    let Some(home) = cfg.last_acyclic_dominator(owners) else {
        return vec![module.pointer().zero(); sites.len()];
    };
    let builder = Builder::before(home.start());
    let frame = isa::allocate(&builder, module.word(layout.bytes), layout.alignment);
    let address =
        |offset: Option<u64>| offset.map_or(frame.ty().zero(), |it| builder.offset(frame, it));
    let places: Vec<Value> = results.into_iter().map(address).collect();
    variables.iter().for_each(|&(variable, offset)| variable.replace_with(address(Some(offset))));
    variables.into_iter().for_each(|(variable, _)| variable.erase());
    free_on_leaving(program, frame, home, &cfg);
    let joins: Vec<Option<Value>> = sites.iter().map(|&site| join(program, site)).collect();

    let cfg = Cfg::new(function);
    let pairs = sites.windows(2).map(|pair| [pair[0], pair[1]]).zip(&places);
    let pairs: Vec<_> = pairs.filter(|([a, b], _)| cfg.dominates(a.parent(), b.parent())).collect();
    let waits = sites.iter().zip(&places);
    let waits =
        waits.filter_map(|(&site, &place)| Some((site, place, latest_place(site, &cfg)?.start())));
    for (site, place, before) in waits.collect::<Vec<_>>() {
        site.replace_with(edit::insert_before(before, |builder| {
            isa::wait_for(builder, builder.load(module.integer(64), place));
            builder.load(site.ty(), result_address(builder, place, site.ty()))
        }));
    }
    for (before, &place) in
        joins.into_iter().zip(&places).filter_map(|(at, place)| Some((at?, place)))
    {
        edit::insert_before(before, |builder| {
            isa::wait_for(builder, builder.load(module.integer(64), place))
        });
    }
    pairs.into_iter().for_each(|(pair, &place)| merges::take_turns(program, pair, place));
    places
}
