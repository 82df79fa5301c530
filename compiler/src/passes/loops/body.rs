//! Copies one iteration of a loop into a function. It returns true if it leaves the loop.

use super::environment::exit_address;
use super::{Job, cells};
use crate::analysis::address::root;
use crate::analysis::effects::{TASK_BEGIN, TASK_END};
use crate::edit::{self, Copy, Import};
use crate::llvm::{Block, Builder, Function, Value};
use crate::passes::Program;
use crate::passes::annotations::write_marker;
use crate::passes::sites::Target;

/// No `T4_TASK` has this number.
const STRETCH_NUMBER: u64 = 0;

/// What becomes of an iteration's contributions to reductions.
pub enum Sums<'a> {
    /// They accumulate at these addresses.
    Local(&'a [Value]),
    /// Each iteration spawns a task for them.
    Spawned,
}

/// A function of a loop that is being written.
pub struct Writer<'a> {
    job: &'a Job<'a>,
    pub function: Function,
    environment: Value,
    /// The shared environment, or a private copy of it.
    invariants: Value,
    /// Writes in the entry block.
    prologue: Builder,
    /// Writes after it.
    pub builder: Builder,
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        job: &'a Job,
        function: Function,
        environment: Value,
        invariants: Value,
    ) -> Self {
        let (entry, builder) = (function.add_block(), Builder::at_end(function.add_block()));
        Builder::at_end(entry).jump(builder.block());
        let prologue = Builder::before(entry.terminator());
        Self { job, function, environment, invariants, prologue, builder }
    }

    /// Fetches a value from outside the loop.
    fn import(&self, copy: &mut Copy, value: Value) -> Value {
        if self.job.plan.private.contains(&root(value)) {
            return copy.recompute(&self.prologue, value, &|copy, value| self.import(copy, value));
        }
        let is_shared = self.invariants == self.environment;
        self.job.environment.load(&self.prologue, self.invariants, value, is_shared)
    }

    /// Fetches a value, or computes one of the loop's from the phis and loads that `copy` has.
    pub fn evaluate(&self, copy: &mut Copy, value: Value) -> Value {
        copy.get(value, &|copy, value| match self.job.of.defines(value) {
            true => copy.recompute(&self.builder, value, &|copy, it| self.evaluate(copy, it)),
            false => self.import(copy, value),
        })
    }

    /// Writes the iteration, given a `copy` that has its inductions and chained values. An
    /// iteration that goes on ends by spawning the `next` step, if there is one.
    pub fn write_iteration(
        self,
        program: &mut Program,
        mut copy: Copy,
        sums: Sums,
        next: Option<Target>,
    ) {
        let Self { job, ref builder, function, environment, .. } = self;
        let Job { of, exits, reductions, .. } = job;
        let import: Import = &|copy, value| self.import(copy, value);

        // A cell's value arrives through a phi, and leaves through another.
        let (before, enter) = (builder.block(), function.add_block());
        builder.jump(enter);
        builder.move_to(enter);
        for &phi in job.cells.keys() {
            copy.values.insert(phi, builder.phi(phi.ty(), &[(phi.ty().poison(), before)]));
        }
        for (index, &(phi, _)) in reductions.all.iter().enumerate() {
            let first = match sums {
                Sums::Local(addresses) => builder.load(phi.ty(), addresses[index]),
                Sums::Spawned => reductions.identity(index),
            };
            copy.values.insert(phi, first);
        }
        let blocks: Vec<Block> = of.blocks.iter().chain(&job.plan.dead_ends).copied().collect();
        copy.add_blocks(&blocks, function, import);
        builder.jump(copy.blocks[&of.header]);
        for stretch in &job.plan.stretches {
            for (at, marker) in [(stretch.first, TASK_BEGIN), (stretch.next, TASK_END)] {
                write_marker(&Builder::before(copy.values[&at]), marker, STRETCH_NUMBER);
            }
        }
        for partial in reductions.all.iter().flat_map(|(_, it)| it.partials.iter().skip(1)) {
            copy.values[partial].allow_overflow();
        }

        let (latch, back, onward) =
            (copy.blocks[&of.latch()], function.add_block(), function.add_block());
        edit::redirect(latch, copy.blocks[&of.header], back);
        // Nothing needs to hear of an exit that was foreseen.
        let is_moot =
            !exits.are_awaited || matches!(sums, Sums::Local(_)) && exits.only_end_sums(job);
        let silent = exits.foreseen.filter(|edge| edge.0 == of.latch() && is_moot);
        if silent.is_some() {
            edit::reopen(latch).jump(back);
        }
        let pass = |copy: &mut Copy, phi: Value| {
            edit::pass_into(back, copy.get(phi.incoming_from(of.latch()), import))
        };
        Builder::at_end(back).jump(onward);
        builder.move_to(onward);
        let leaving =
            job.cells.keys().map(|&phi| builder.phi(phi.ty(), &[(pass(&mut copy, phi), back)]));
        let leaving: Vec<Value> = leaving.collect();

        let contributor = (matches!(sums, Sums::Spawned) && reductions.len() > 0)
            .then(|| (reductions.contributor(builder.module), copy.get(reductions.slots, import)));
        let contribute = |program: &mut Program, values: Vec<Option<Value>>| {
            if let Sums::Local(addresses) = sums {
                let known =
                    values.iter().zip(addresses).filter_map(|(value, &at)| Some(((*value)?, at)));
                known.for_each(|(value, address)| _ = builder.store(value, address));
            } else if let Some((target, slots)) = contributor {
                let values =
                    values.iter().enumerate().map(|(at, it)| it.unwrap_or(reductions.identity(at)));
                let values: Vec<Value> = values.collect();
                let arguments = [&[slots], &values[..]].concat();
                let matters = reductions.any_matters(builder, &values);
                builder.only_if(matters, || program.write_site(builder, target, &arguments));
            }
        };
        contribute(
            program,
            reductions.all.iter().map(|&(phi, _)| Some(pass(&mut copy, phi))).collect(),
        );
        if let Some(next) = next {
            let phis = crate::analysis::plan::passed_on(&job.plan.carried).into_iter();
            let values = [environment].into_iter().chain(phis.map(|phi| pass(&mut copy, phi)));
            program.write_site(builder, next, &values.collect::<Vec<_>>());
        }
        builder.ret(builder.module.truth(false));

        for (index, &exit) in exits.blocks.iter().enumerate() {
            builder.move_to(function.add_block());
            let is_taken = |from: Block| silent != Some((from, exit));
            for from in exit.predecessors().into_iter().filter(|&from| of.contains(from)) {
                edit::redirect(copy.blocks[&from], exit, builder.block());
            }
            for phi in exit.phis() {
                let incoming = phi.incoming().into_iter().filter(|entry| is_taken(entry.1));
                let incoming =
                    incoming.map(|(value, from)| (copy.get(value, import), copy.blocks[&from]));
                let merged = builder.phi(phi.ty(), &incoming.collect::<Vec<_>>());
                copy.values.insert(phi, merged);
            }
            for phi in exit.phis() {
                if let Some(&offset) = exits.outputs.get(&phi) {
                    builder.store(copy.values[&phi], builder.offset(environment, offset as u64));
                }
            }
            builder.store(builder.word(index as u64 + 1), exit_address(builder, environment));
            let results =
                reductions.all.iter().map(|(_, it)| Some(copy.values[it.results.get(&exit)?]));
            contribute(program, results.collect());
            builder.ret(builder.module.truth(true));
        }

        for ((phi, &offset), last) in job.cells.iter().zip(leaving) {
            cells::demote(copy.values[phi], last, self.prologue.offset(environment, offset as u64));
        }
        edit::remove_dead_code(function);
    }
}
