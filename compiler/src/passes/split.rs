//! Cuts a function into tasks at its sites.
//!
//! A task comes before its children, so once it has spawned a site it may only compute and spawn
//! more. The first block that does anything else starts a new *part*, the continuation. Each part
//! becomes a function of the values that are alive there. A task that has spawned nothing on its
//! way to another part just calls it, and so no block is ever duplicated.
//!
//! The first spawn opens a subdomain for the whole call, in which timestamps follow the order of
//! the blocks. Loops that remain are serial, and hold no sites.

use hashbrown::HashMap;
use indexmap::IndexSet;
use swarmsim_abi::instruction::Service;
use swarmsim_abi::{EnqueueFlags, MAX_CHILDREN};

use super::sites::{self, Target, task_signature};
use super::{Program, frame};
use crate::analysis::address::{constant_offset, stored_address};
use crate::analysis::cfg::Cfg;
use crate::analysis::effects::is_ordered;
use crate::edit::{self, Copy};
use crate::isa::{self, Hint};
use crate::llvm::{Block, Builder, Function, Opcode::*, Predicate, Value};
use crate::options::Technique;

/// Marks a load whose memory outlives every part, and never changes.
pub const REPEATABLE: &str = "t4.repeatable";

/// Leaves room for a continuation, and for the rest of a worker's iterations.
const MOST_SITES: usize = MAX_CHILDREN - 2;

/// Empty blocks may form a cycle, so no more than this many are followed.
const LONGEST_EMPTY_PATH: usize = 16;

/// This many steps of a chain share a tile. More would fill its commit queue.
const STEPS_PER_TILE: u64 = 8;

/// A part that is both called and spawned is copied into its callers only if it is a few
/// instructions long. They reach it by a jump, so copies save little, and take time to compile.
const PART_INLINING: &str = "40";

/// Functions through which a program could tell when its floating-point arithmetic is done.
const FLOAT_ENVIRONMENT: [&str; 6] = [
    "fesetround",
    "__swarm_fetestexcept",
    "__swarm_fegetexceptflag",
    "__swarm_fegetenv",
    "__swarm_fesetenv",
    "__swarm_feholdexcept",
];

#[derive(Debug)]
struct Part {
    /// In order; the first is the only way in.
    blocks: IndexSet<Block>,
    /// What it takes besides the state and a value for each of the first block's phis.
    inputs: IndexSet<Value>,
}

#[derive(Clone, Copy, Debug)]
struct Owner {
    part: usize,
    /// The most sites that its task can have spawned by the end of the block.
    spawned: usize,
}

struct Splitter<'a, 'b> {
    program: &'a mut Program<'b>,
    cfg: Cfg,
    /// Each spawning block's site, and the place for its result.
    sites: HashMap<Block, (Value, Value)>,
    owners: HashMap<Block, Owner>,
    parts: Vec<Part>,
    functions: Vec<Function>,
}

/// Whether a part computes `value` afresh instead of taking it as an argument.
pub fn is_recomputed(value: Value) -> bool {
    value.is(LLVMAlloca) || value.metadata(REPEATABLE).is_some() || constant_offset(value).is_some()
}

/// The end of the function, if `block` does nothing but get there. Each part has its own.
fn bare_end(block: Block) -> Option<Value> {
    let onward = |block: &Block| <[_; 1]>::try_from(block.successors()).ok().map(|[next]| next);
    let path = std::iter::successors(Some(block), onward).take(LONGEST_EMPTY_PATH);
    let end = path.take_while(|block| block.terminator().previous().is_none()).last()?.terminator();
    (end.is(LLVMUnreachable) || end.is(LLVMRet) && !end.operand(0).is_local()).then_some(end)
}

pub fn into_tasks(program: &mut Program, function: Function) {
    let cfg = Cfg::new(function);
    let mut sites = Vec::new();
    for &block in &cfg.order {
        for instruction in block.instructions() {
            let is_site = |it: Target| !it.is_next_step && cfg.loop_of(block).is_none();
            if program.target_of(instruction).is_some_and(is_site) {
                sites.push(instruction);
            } else if instruction.calls_intrinsic("assume") {
                instruction.erase();
            }
        }
    }
    sites.iter().for_each(|site| edit::split_before(site.next()));
    let places = frame::build(program, function, &sites);

    let sites = sites.into_iter().zip(places).map(|site| (site.0.parent(), site)).collect();
    let (old_blocks, cfg) = (function.blocks(), Cfg::new(function));
    let (owners, parts, functions) = Default::default();
    let mut splitter = Splitter { program, cfg, sites, owners, parts, functions };
    splitter.assign_blocks();
    (1..splitter.parts.len()).rev().for_each(|part| splitter.find_inputs(part));
    splitter.declare_parts(function);
    (0..splitter.parts.len()).for_each(|part| splitter.write_part(part));
    edit::erase_blocks(&old_blocks);
}

impl Splitter<'_, '_> {
    fn assign_blocks(&mut self) {
        let module = self.program.module;
        let orders_arithmetic =
            FLOAT_ENVIRONMENT.iter().any(|name| module.function(name).is_some());
        for (position, &block) in self.cfg.order.iter().enumerate() {
            if position > 0 && bare_end(block).is_some() {
                continue;
            }
            // Only back edges come from blocks without an owner yet.
            let sources = block.predecessors().into_iter();
            let sources: Vec<Owner> =
                sources.filter_map(|it| self.owners.get(&it).copied()).collect();
            let spawned = sources.iter().map(|source| source.spawned).max().unwrap_or(0);
            let agree =
                |it: &Owner| it.part == sources[0].part && (it.spawned > 0) == (spawned > 0);
            let must_wait = |at: Value| {
                self.program.target_of(at).is_none() && (is_ordered(at) || orders_arithmetic)
            };
            let spawns = usize::from(self.sites.contains_key(&block));
            let cannot_follow_spawn = || {
                spawned + spawns > MOST_SITES
                    || self.cfg.loop_of(block).is_some()
                    || block.instructions().into_iter().any(must_wait)
            };
            let owner = if position == 0
                || !sources.iter().all(agree)
                || spawned > 0 && cannot_follow_spawn()
            {
                self.parts.push(Part { blocks: IndexSet::new(), inputs: IndexSet::new() });
                Owner { part: self.parts.len() - 1, spawned: spawns }
            } else {
                Owner { part: sources[0].part, spawned: spawned + spawns }
            };
            self.parts[owner.part].blocks.insert(block);
            self.owners.insert(block, owner);
        }
    }

    /// The edges that leave a part.
    fn exits(&self, part: usize) -> IndexSet<(Block, Block)> {
        let blocks = &self.parts[part].blocks;
        let edges =
            blocks.iter().flat_map(|&from| from.successors().into_iter().map(move |to| (from, to)));
        edges.filter(|(_, to)| !blocks.contains(to)).collect()
    }

    /// What the part that begins at `to` is passed when it is reached from `from`.
    fn arguments(&self, from: Block, to: Block) -> Vec<Value> {
        let inputs = self.parts[self.owners[&to].part].inputs.iter().copied();
        inputs.chain(to.phis().into_iter().map(|phi| phi.incoming_from(from))).collect()
    }

    /// The parts after this one must have their inputs already.
    fn find_inputs(&mut self, part: usize) {
        let blocks = &self.parts[part].blocks;
        let mut needed = edit::inputs(blocks);
        needed.extend(blocks.iter().filter_map(|block| self.sites.get(block)).map(|site| site.1));
        for (from, to) in self.exits(part).into_iter().filter(|&(_, to)| bare_end(to).is_none()) {
            needed.extend(self.arguments(from, to));
        }
        let is_outside =
            |it: Value| it.is_local() && it.block().is_none_or(|at| !blocks.contains(&at));
        let (mut inputs, mut next) = (IndexSet::new(), 0);
        while let Some(&value) = needed.get_index(next) {
            next += 1;
            if is_outside(value) && is_recomputed(value) {
                needed.extend(value.operands());
            } else if is_outside(value) {
                inputs.insert(value);
            }
        }
        self.parts[part].inputs = inputs;
    }

    fn declare_parts(&mut self, function: Function) {
        self.parts[0].inputs = function.parameters().into_iter().skip(1).collect();
        self.functions.push(function);
        for (number, Part { blocks, inputs }) in self.parts.iter().enumerate().skip(1) {
            let values: Vec<Value> = inputs.iter().copied().chain(blocks[0].phis()).collect();
            let signature = task_signature(function, &edit::types(&values));
            let part = function.sibling(&format!("then{number}"), signature);
            part.set_tag("function-inline-threshold", PART_INLINING);
            self.functions.push(part);
        }
    }

    fn write_part(&mut self, part: usize) {
        let (function, Part { blocks, inputs }) = (self.functions[part], &self.parts[part]);
        let blocks: Vec<Block> = blocks.iter().copied().collect();
        let parameters = function.parameters();
        let (state, given) = (parameters[0], &parameters[1..]);
        let mut copy = Copy::with(inputs.iter().copied().zip(given.iter().copied()));
        let phi_values = &given[inputs.len()..];

        let (entry, enter) = (function.add_block(), function.add_block());
        Builder::at_end(entry).jump(enter);
        let prologue = Builder::before(entry.terminator());
        let import = |copy: &mut Copy, value| sites::compute_again(&prologue, copy, value);
        // Variables belong in the entry block, even in the first part.
        for variable in
            blocks.iter().flat_map(|it| it.instructions()).filter(|at| at.is(LLVMAlloca))
        {
            copy.get(variable, &import);
        }
        copy.add_blocks(&blocks, function, &import);
        for (phi, &value) in blocks[0].phis().into_iter().zip(phi_values) {
            copy.values[&phi].add_incoming(value, enter);
        }
        Builder::at_end(enter).jump(copy.blocks[&blocks[0]]);

        for (from, to) in self.exits(part) {
            let builder = Builder::at_end(function.add_block());
            edit::redirect(copy.blocks[&from], to, builder.block());
            let has_spawned = self.owners[&from].spawned > 0;
            if let Some(end) = bare_end(to) {
                let stops = has_spawned || end.operands().iter().all(|it| *it != it.ty().zero());
                builder.ret(builder.module.truth(stops));
                continue;
            }
            let arguments = self.arguments(from, to).into_iter().map(|it| copy.get(it, &import));
            let arguments: Vec<Value> = arguments.collect();
            self.write_continuation(&builder, to, (!has_spawned).then_some(state), &arguments);
        }
        for &block in &blocks {
            let (end, spawned) = (copy.blocks[&block].terminator(), self.owners[&block].spawned);
            if let Some(&(site, place)) = self.sites.get(&block) {
                let place = copy.get(place, &import);
                self.write_site(copy.values[&site], block, place, (spawned == 1).then_some(state));
            } else if let Some(step) = end.previous().filter(|&at| self.is_next_step(at)) {
                self.write_next_step(step, (spawned == 0).then_some(state));
            } else if end.is(LLVMUnreachable) || end.is(LLVMRet) && spawned > 0 {
                // What follows a site that never returns is reached, for the site has yet to run.
                edit::reopen(end.parent()).ret(self.program.module.truth(true));
            }
        }
    }

    fn is_next_step(&self, instruction: Value) -> bool {
        self.program.target_of(instruction).is_some_and(|target| target.is_next_step)
    }

    fn timestamp(&self, block: Block, is_site: bool) -> Value {
        self.program.module.word(2 * self.cfg.position(block) as u64 + u64::from(is_site))
    }

    /// `state` is given if the task has spawned nothing.
    fn write_continuation(
        &mut self,
        builder: &Builder,
        to: Block,
        state: Option<Value>,
        values: &[Value],
    ) {
        let part = self.owners[&to].part;
        let function = self.functions[part];
        if let Some(state) = state {
            self.program.report.add_call(builder.block().function(), function);
            return builder.ret(builder.call(function, &[&[state], values].concat()));
        }
        let inputs = &self.parts[part].inputs;
        let address = stored_address([to].into_iter(), |value| inputs.contains(&value));
        let hint = address.filter(|_| self.program.options.uses(Technique::Hints)).map(|address| {
            let mut known = Copy::with(inputs.iter().copied().zip(values.iter().copied()));
            Hint::line_of(builder, sites::compute(builder, address, &mut known))
        });
        let target = Target { state: Some(0), ..Target::plain(function) };
        let placement = (hint.unwrap_or(Hint::Anywhere), EnqueueFlags::empty());
        self.program.enqueue(builder, target, self.timestamp(to, false), placement, values);
        builder.ret(builder.module.truth(true));
    }

    fn write_site(&mut self, site: Value, block: Block, place: Value, state: Option<Value>) {
        let target = self.program.target_of(site).expect("it is a copy of a site");
        self.program.remark_on_site(site, target, "task");
        let mut values = site.arguments();
        values.extend(target.takes_result(site).then_some(place));
        let timestamp = self.timestamp(block, true);
        edit::insert_before(site, |builder| {
            deepen_once(builder, state);
            self.program.spawn(builder, target, timestamp, &values);
        });
        site.erase();
    }

    /// The next step of a chain follows this iteration's subdomain. If the task has spawned nothing
    /// it runs the step itself, so a chain that finds nothing to spawn is nearly a serial loop.
    fn write_next_step(&mut self, step: Value, state: Option<Value>) {
        let target = self.program.target_of(step).expect("it is a copy of a site");
        let (block, values) = (step.parent(), step.arguments());
        step.erase();
        let builder = edit::reopen(block);
        if let Some(state) = state {
            builder.leave_if(
                builder.compare(Predicate::LLVMIntUGT, state, builder.word(1)),
                || {
                    let state = builder.sub(state, builder.word(1));
                    builder.ret(builder.call(target.function, &[&[state], &values[..]].concat()));
                },
            );
        }
        deepen_once(&builder, state);
        let timestamp = builder.add(isa::query(&builder, Service::SuperTimestamp), builder.word(1));
        // The first argument is the loop's environment, which tells it from other chains.
        let group = builder.binary(LLVMUDiv, timestamp, builder.word(STEPS_PER_TILE));
        let hint = match self.program.options.uses(Technique::Hints) {
            true => Hint::Number(builder.add(builder.pack(values[0]), group)),
            false => Hint::Anywhere,
        };
        self.program.enqueue(
            &builder,
            target,
            timestamp,
            (hint, EnqueueFlags::PARENTDOMAIN),
            &values,
        );
        builder.ret(builder.module.truth(true));
    }
}

/// Opens the subdomain, if a `state` is given and says that it is not open.
fn deepen_once(builder: &Builder, state: Option<Value>) {
    if let Some(state) = state {
        let is_fresh = builder.compare(Predicate::LLVMIntNE, state, builder.word(0));
        builder.only_if(is_fresh, || isa::deepen(builder));
    }
}
