//! Chooses each loop's form, or finds what keeps it serial.

use indexmap::IndexSet;

use super::address::Linear;
use super::carried::{Carried, Reduction, occasional_changes};
use super::cfg::{Cfg, Loop};
use super::conflicts::Suspect;
use super::effects::{TASK_BEGIN, appends, calls};
use super::induction::{Count, Induction, exit_of};
use super::isolation::{Stretch, find_scatter, is_scattered, isolate};
use super::lifetime::Lifetime;
use super::likelihood::{Likelihood, USUAL};
use super::plan::{
    CAUTIOUS, Form, Plan, Verdict, direct_cost, is_annotated_serial, needs_its_frame, passed_on,
};
use super::slice::Slice;
use super::summary::{Summaries, Worth};
use super::timing::{UNTIMED, is_marker};
use crate::llvm::{Block, Opcode::*, Value};
use crate::options::{Limit, Options, Technique};
use crate::profile::Advice;
use crate::report::Obstacle;

/// A verdict for each of `cfg.loops`.
pub fn judge_loops(cfg: &Cfg, summaries: &Summaries, options: &Options) -> Vec<Verdict> {
    let mut verdicts: Vec<Verdict> = Vec::new();
    for (index, of) in cfg.loops.iter().enumerate() {
        let inner = || of.children.iter().map(|&child| &verdicts[child]);
        let own_cost = direct_cost(&of.blocks, Some(index), cfg, summaries).max(1);
        let iteration_cost = inner().map(Verdict::cost).fold(own_cost, u64::saturating_add);
        let count = of.is_simplified().then(|| Count::of(index, cfg)).flatten();
        let iterations = count.and_then(|count| count.estimate(of));
        let has_parallel_call = of.instructions().any(|at| summaries.worth(at) == Worth::Parallel);

        let judge = Judge { index, of, cfg, summaries, options, iteration_cost, iterations };
        let is_nested = has_parallel_call || inner().any(|verdict| verdict.has_tasks);
        let plan = match judge.find_obstacle(is_nested) {
            Some(obstacle) => Err(obstacle),
            None => judge.plan(count, &verdicts, is_nested),
        };
        let has_tasks = plan.is_ok() || is_nested && !is_annotated_serial(of, options);
        verdicts.push(Verdict { iteration_cost, iterations, plan, has_tasks });
    }
    verdicts
}

fn dead_ends(of: &Loop, count: Option<Count>) -> IndexSet<Block> {
    let mut found = IndexSet::new();
    let is_usual = |exit: &Block| {
        of.latch().successors().contains(exit) || count.is_some_and(|count| count.exit == *exit)
    };
    for exit in of.exits().into_iter().filter(|exit| !is_usual(exit)) {
        let only_successor = |block: &Block| <[_; 1]>::try_from(block.successors()).ok();
        let path = std::iter::successors(Some(exit), |block| Some(only_successor(block)?[0]));
        let path: Vec<Block> = path.take(3).collect();
        let is_movable = |at: Value| !needs_its_frame(at);
        if path[path.len() - 1].terminator().is(LLVMUnreachable)
            && path.iter().flat_map(|block| block.instructions()).all(is_movable)
        {
            found.extend(path);
        }
    }
    found
}

struct Judge<'a> {
    index: usize,
    of: &'a Loop,
    cfg: &'a Cfg,
    summaries: &'a Summaries,
    options: &'a Options,
    iteration_cost: u64,
    iterations: Option<u64>,
}

impl Judge<'_> {
    fn find_obstacle(&self, is_nested: bool) -> Option<Obstacle> {
        let Self { of, options, iterations, .. } = *self;
        let work = iterations.map(|count| count.saturating_mul(self.iteration_cost));
        if is_annotated_serial(of, options) {
            Some(Obstacle::Annotated)
        } else if of
            .latches
            .iter()
            .chain([&of.header])
            .any(|it| it.start().metadata(UNTIMED).is_some())
            && !of.instructions().any(is_marker)
        {
            Some(Obstacle::Untimed)
        } else if !options.uses(Technique::Loops) {
            Some(Obstacle::TurnedOff)
        } else if !of.is_simplified() || self.cfg.irreducible.iter().any(|&at| of.contains(at)) {
            Some(Obstacle::Irreducible)
        } else if of.instructions().any(needs_its_frame) {
            Some(Obstacle::NeedsFrame)
        } else if !is_nested && work.is_some_and(|work| work < options.limit(Limit::LoopWork)) {
            Some(Obstacle::TooSmall)
        } else {
            None
        }
    }

    /// The variables that are declared in the iteration, if they may be privatised.
    fn declared_variables(&self) -> Vec<Value> {
        let starts = self.of.instructions().filter(|at| at.calls_intrinsic("lifetime.start"));
        let mut variables: IndexSet<Value> = starts.map(|start| start.operand(1)).collect();
        variables.retain(|variable| {
            self.options.uses(Technique::Privatize)
                && variable.is(LLVMAlloca)
                && variable.operand(0).as_integer().is_some()
        });
        variables.into_iter().collect()
    }

    /// Each change aborts the later iterations that have read the cell. Replacing a best value soon
    /// becomes rare; counting does not, and is borne only in one place of a long iteration.
    fn seem_rare(&self, changes: &[Value], phi: Value) -> bool {
        let builds_on_old = |change: &&Value| {
            let operands = if self.of.defines(**change) { change.operands() } else { Vec::new() };
            operands.iter().any(|&it| it == phi || it.is_phi() && it.parent() != self.of.header)
        };
        match changes.iter().filter(builds_on_old).collect::<Vec<_>>()[..] {
            [] => true,
            [change] => {
                self.cfg.loop_of(change.parent()) == self.cfg.loop_of(self.of.header)
                    && self.iteration_cost >= self.options.limit(Limit::ChainWork)
            }
            _ => false,
        }
    }

    fn classify(&self, phi: Value, dead_ends: &IndexSet<Block>, has_sites: bool) -> Carried {
        let Self { of, options, .. } = *self;
        if let Some(induction) = Induction::of(phi, of) {
            Carried::Induction(induction)
        } else if options.uses(Technique::Reductions)
            && let Some(reduction) = Reduction::of(phi, of, dead_ends)
        {
            Carried::Reduction(reduction)
        } else if options.uses(Technique::Cells)
            && let Some(changes) = occasional_changes(phi, of)
            && (has_sites || self.seem_rare(&changes, phi))
        {
            Carried::Cell
        } else {
            Carried::Chained
        }
    }

    /// Whether most iterations spawn something, which would make it worth chaining them.
    fn usually_spawns(&self, suspect: &Suspect, verdicts: &[Verdict]) -> bool {
        let Self { of, cfg, summaries, .. } = *self;
        let is_site = |&call: &Value| match summaries.worth(call) {
            Worth::Nothing => false,
            Worth::Large => !suspect.has_state(call),
            // A window that slides is seldom long, as an array that is swept whole is.
            Worth::Parallel => {
                !summaries.is_driver(call) && suspect.slide_of(call).unwrap_or(0) == 0
            }
        };
        let direct = of.blocks.iter().filter(|&&block| cfg.loop_of(block) == Some(self.index));
        let calls = direct.flat_map(|block| block.instructions()).filter(is_site);
        // A loop of short iterations that may leave at any of them is mostly a search, and soon over.
        let is_long = |child: usize| {
            let Verdict { plan, iteration_cost, .. } = &verdicts[child];
            plan.as_ref().is_ok_and(|plan| {
                matches!(plan.form, Form::Tree(_))
                    && cfg.loops[child].exits().difference(&plan.dead_ends).count() == 1
                    || plan.is_nested
                    || *iteration_cost >= self.options.limit(Limit::ChainWork)
            })
        };
        let loops = of.children.iter().filter(|&&child| is_long(child));
        // Several weighty loops that may each be skipped add up.
        let is_weighty = |&&child: &&usize| {
            verdicts[child].iteration_cost >= self.options.limit(Limit::ChainWork)
        };
        let chance = |&child: &usize| suspect.likelihood.at(cfg.loops[child].header);
        if loops.clone().filter(is_weighty).map(chance).sum::<f32>() >= USUAL {
            return true;
        }
        let mut sites = calls.map(Value::parent).chain(loops.map(|&child| cfg.loops[child].header));
        sites.any(|block| suspect.likelihood.at(block) >= USUAL)
    }

    /// Whether it holds a driver, whose parallel work would be lost inside a task.
    fn holds_driver(&self, verdicts: &[Verdict]) -> bool {
        let is_driven = |at: Value| {
            self.cfg.loop_of(at.parent()) == Some(self.index) && self.summaries.is_driver(at)
        };
        self.of.children.iter().any(|&child| verdicts[child].is_driver())
            || self.of.instructions().any(is_driven)
    }

    /// What a profile says, unless that was of a loop whose list has since been privatised.
    fn advice(&self) -> Advice {
        let advice = self.options.advice(self.of);
        match self.options.profile.is_some() && self.of.instructions().any(appends) {
            true => Advice { needs_relief: advice.needs_relief, ..Advice::default() },
            false => advice,
        }
    }

    /// The contended parts of an iteration, and their instructions, if it would help to isolate them.
    fn find_contended(&self, suspect: &Suspect, is_nested: bool) -> (Vec<Stretch>, Vec<Value>) {
        let Self { of, cfg, options, .. } = *self;
        let is_contended = |store: Value| {
            let stride = Linear::of(store.operand(1), of).and_then(|address| address.stride(of));
            let is_blamed = options.profile.as_ref().is_some_and(|it| it.is_contended(store));
            // The loop had no tasks to be blamed if it was bound to conflict.
            let is_suspect =
                !is_nested && (is_scattered(store, of, 6) || suspect.is_culprit(store));
            stride.is_none_or(|stride| stride == 0) && (is_blamed || is_suspect)
        };
        let (stretches, inside) = isolate(of, cfg, is_contended);
        // Tasks that all want the same few lines take turns, so the rest must be worth overlapping.
        let rest = self.iteration_cost.saturating_sub(inside.len() as u64);
        let take_turns = inside.iter().any(|&at| suspect.is_culprit(at));
        if take_turns && rest < options.limit(Limit::ChainWork) {
            Default::default()
        } else {
            (stretches, inside)
        }
    }

    fn plan(
        &self,
        count: Option<Count>,
        verdicts: &[Verdict],
        is_nested: bool,
    ) -> Result<Plan, Obstacle> {
        let Self { of, cfg, summaries, options, iteration_cost, iterations, .. } = *self;
        let dead_ends = dead_ends(of, count);
        let (declared, likelihood) = (self.declared_variables(), &Likelihood::of(of, cfg));
        let mut private = declared.clone();
        private.retain(|&variable| Lifetime::is_private_to(variable, of, &dead_ends));
        let suspect = Suspect {
            of,
            cfg,
            likelihood,
            summaries,
            private: &declared,
            iteration_cost,
            iterations,
        };
        let has_chosen_tasks = of.instructions().any(|at| calls(at, TASK_BEGIN));
        let is_forced = options.split_all || has_chosen_tasks;
        let has_sites = is_forced || self.usually_spawns(&suspect, verdicts);
        let may_chain = is_forced
            || has_sites
                && !self.holds_driver(verdicts)
                && of.header.function().tag(CAUTIOUS).is_none();
        let advice = if has_chosen_tasks { Advice::default() } else { self.advice() };
        let has_one_exit = of.exits().len() == 1;
        let scatter = (options.uses(Technique::Scatter) && has_one_exit && !is_nested)
            .then(|| find_scatter(of, cfg, &private, iteration_cost))
            .flatten();
        let mut conflicts = !is_forced && suspect.is_likely_to_conflict(&[]);
        let mut stretches = Vec::new();
        if advice.needs_relief
            && options.uses(Technique::ProfileIsolate)
            && (conflicts || scatter.is_none())
        {
            let (contended, inside) = self.find_contended(&suspect, is_nested);
            if is_forced || !suspect.is_likely_to_conflict(&inside) {
                (stretches, conflicts) = (contended, false);
            }
        }
        let is_isolated = !stretches.is_empty();
        if advice.stays_serial && !is_isolated {
            return Err(Obstacle::Profiled);
        }
        if conflicts && !may_chain {
            return Err(Obstacle::SharedWrite);
        }
        let phis = of.header.phis().into_iter();
        let mut carried: Vec<_> =
            phis.map(|phi| (phi, self.classify(phi, &dead_ends, has_sites))).collect();
        find_repeatable(&mut carried, &private, of);
        let is_chained = carried.iter().any(|(_, kind)| matches!(kind, Carried::Chained));
        // Without a counter or a cursor, only what one iteration changes tells the next what to do.
        conflicts |= !is_forced && passed_on(&carried).is_empty();
        let is_real_sum = |(phi, _): &(Value, Carried)| {
            phi.users().iter().any(|user| user.is(LLVMFAdd) || user.calls_intrinsic("fmuladd"))
        };
        let obstacle =
            if carried.iter().any(is_real_sum) { Obstacle::RealSum } else { Obstacle::Carried };
        let may_be_tree = !is_chained && !conflicts && !options.chains_only;

        let form = if may_be_tree
            && options.uses(Technique::Trees)
            && let Some(count) = count
        {
            Form::Tree(count)
        } else if may_be_tree && options.uses(Technique::Progressive) {
            Form::Progressive
        } else if !conflicts && let Some(form) = self.spawner_chain(&carried, &private) {
            let is_busy = self.iteration_cost >= options.limit(Limit::ChainWork);
            // A cell that may change often would abort all the steps that have run ahead.
            let has_cells = carried.iter().any(|(_, kind)| matches!(kind, Carried::Cell));
            if is_chained && !has_sites && (!is_busy || has_cells) {
                return Err(obstacle);
            }
            form
        } else if may_chain {
            for (_, kind) in &mut carried {
                if matches!(kind, Carried::Cell) {
                    *kind = Carried::Chained;
                }
            }
            Form::IterationChain
        } else {
            return Err(obstacle);
        };
        let has_reduction = carried.iter().any(|(_, kind)| matches!(kind, Carried::Reduction(_)));
        stretches.extend(scatter.filter(|_| !is_isolated && !has_reduction));
        let is_flat = is_nested
            && advice.flat_cost.is_some()
            && stretches.is_empty()
            && matches!(form, Form::Tree(_) | Form::Progressive);
        Ok(Plan {
            form,
            carried,
            private,
            dead_ends,
            is_nested,
            has_chosen_tasks,
            stretches,
            is_isolated,
            is_flat,
            advice,
        })
    }

    fn spawner_chain(&self, carried: &[(Value, Carried)], private: &[Value]) -> Option<Form> {
        let (of, latch) = (self.of, self.of.latch());
        let phis = passed_on(carried);
        let mut roots: Vec<Value> = phis.iter().map(|phi| phi.incoming_from(latch)).collect();
        let slice = Slice::of(&roots, &phis, private, of)?;
        roots.extend(exit_of(latch, of).and(latch.terminator().condition()));
        Some(match Slice::of(&roots, &phis, private, of) {
            Some(slice) if roots.len() > phis.len() => {
                Form::SpawnerChain { slice, tests_exit: true }
            }
            _ => Form::SpawnerChain { slice, tests_exit: false },
        })
    }
}

/// As in `while (a[i] != 0) use(a[i++])`, where LLVM hands the next iteration what it has tested.
fn find_repeatable(carried: &mut [(Value, Carried)], private: &[Value], of: &Loop) {
    let inductions = carried.iter().filter(|(_, kind)| matches!(kind, Carried::Induction(_)));
    let inductions: Vec<Value> = inductions.map(|&(phi, _)| phi).collect();
    for (phi, kind) in carried.iter_mut().filter(|(_, kind)| matches!(kind, Carried::Chained)) {
        let slice = Slice::of(&[phi.incoming_from(of.latch())], &inductions, private, of);
        if slice.is_some_and(|slice| !slice.must_start_early) {
            *kind = Carried::Repeatable;
        }
    }
}
