//! Replaces loops with sites. A loop gets a subdomain in which iteration `i` has timestamp `i`, and
//! its body becomes a function, which is parallelised in its turn.
//!
//! The loop itself often stays, as the version to run when there are too few iterations.

mod batch;
mod body;
mod cells;
mod chain;
mod environment;
mod exits;
mod reductions;
mod tree;
pub mod trip_count;

use indexmap::IndexMap;

pub use batch::mark_undisturbed_loads;

use super::{Home, Program, frame};
use crate::analysis::carried::Carried;
use crate::analysis::cfg::{Cfg, Loop};
use crate::analysis::effects::{GATHER, calls, is_lifetime_marker};
use crate::analysis::judge::judge_loops;
use crate::analysis::plan::{CAUTIOUS, Form, Plan, Verdict};
use crate::edit;
use crate::llvm::{Block, Builder, Function, Predicate, Type, Value};
use crate::options::Limit;
use crate::profile::names::loop_label;
use crate::report::{Change, Obstacle, Remark};
use environment::Environment;
use exits::Exits;
use reductions::Reductions;

/// Setting up and adding up a reduction costs several times what a plain loop's start does.
const REDUCTION_PENALTY: u64 = 6;

/// A region that a serial loop opens again and again moves its data to other caches and back.
const REGION_PENALTY: u64 = 4;

/// One loop on its way to becoming tasks.
struct Job<'a> {
    of: &'a Loop,
    plan: &'a Plan,
    iteration_cost: u64,
    /// The loop's function, for which its tasks are named.
    parent: Function,
    /// The value of each header phi in the first iteration that is a task.
    starts: IndexMap<Value, Value>,
    /// Where in the environment each cell is.
    cells: IndexMap<Value, i64>,
    environment: Environment,
    exits: Exits,
    reductions: Reductions<'a>,
    /// The word for the loop in its tasks' names.
    label: String,
}

pub fn replace_all(program: &mut Program, function: Function, home: Home) {
    let cfg = Cfg::new(function);
    let verdicts = judge_loops(&cfg, &program.summaries, program.options);
    let mut pending = cfg.outermost_loops();
    while let Some(index) = pending.pop() {
        let (of, verdict) = (&cfg.loops[index], &verdicts[index]);
        match verdict.plan {
            Ok(ref plan) => replace(program, of, plan, verdict),
            Err(obstacle) => {
                let remark = Remark::on_loop(of).with_obstacle(obstacle);
                match obstacle {
                    // It may have been a driver, and explained as one.
                    Obstacle::NeedsFrame => program.report.add_if_new(remark),
                    _ => program.report.add(remark),
                }
                if home == Home::MainThread && obstacle != Obstacle::Annotated {
                    pending.extend(&of.children);
                }
            }
        }
    }
}

fn prolong_shared_variables(of: &Loop, plan: &Plan) {
    let blocks = of.blocks.iter().chain(&plan.dead_ends);
    let markers =
        blocks.flat_map(|block| block.instructions()).filter(|&at| is_lifetime_marker(at));
    let variables: indexmap::IndexSet<Value> = markers.map(|marker| marker.operand(1)).collect();
    variables.into_iter().filter(|it| !plan.private.contains(it)).for_each(frame::prolong);
}

fn replace(program: &mut Program, of: &Loop, plan: &Plan, verdict: &Verdict) {
    let (options, parent) = (program.options, of.header.function());
    let (preheader, latch) = (of.preheader(), of.latch());
    prolong_shared_variables(of, plan);

    // Below this many iterations, tasks would cost more than they save.
    let has_reduction = plan.carried.iter().any(|(_, kind)| matches!(kind, Carried::Reduction(_)));
    let work = options.limit(Limit::LoopWork) * if has_reduction { REDUCTION_PENALTY } else { 1 };
    let is_repeated = of.parent.is_some() || parent.tag(CAUTIOUS).is_some();
    let work = work * if is_repeated { REGION_PENALTY } else { 1 };
    // Left in its parent, even a short scatter would conflict with the iterations around that.
    let is_always_split = plan.is_nested || !plan.stretches.is_empty() && program.is_in_tree;
    let fewest = if is_always_split { 0 } else { work / verdict.iteration_cost };
    // Without a count, the only way to know is to run that many first.
    let warms_up = fewest > 1 && !matches!(plan.form, Form::Tree(_));

    let launch = parent.add_block();
    let builder = Builder::at_end(launch);
    // What the serial loop hands over must not be taken for a value of the tasks' own iterations.
    let start = |phi: Value| match warms_up {
        true => builder.freeze(phi.incoming_from(latch)),
        false => phi.incoming_from(preheader),
    };
    let starts = plan.carried.iter().map(|&(phi, _)| (phi, start(phi))).collect();
    let mut environment = Environment::default();
    let reductions = Reductions::new(&builder, plan);
    let exits = Exits::new(of, plan, &reductions, &mut environment);
    let cells = plan.carried.iter().filter(|(_, kind)| matches!(kind, Carried::Cell));
    let cells = cells.map(|&(phi, _)| (phi, environment.reserve_line())).collect();
    let iteration_cost =
        plan.advice.flat_cost.filter(|_| plan.is_flat).unwrap_or(verdict.iteration_cost).max(1);
    let job = Job {
        of,
        plan,
        iteration_cost,
        parent,
        starts,
        cells,
        environment,
        exits,
        reductions,
        label: loop_label(&of.place()),
    };

    let mut remark = Remark::on_loop(of);
    (remark.reductions, remark.cells) = (job.reductions.len(), job.cells.len());
    remark.private_variables = plan.private.len();
    let changes = [
        (plan.is_flat, Change::Flattened),
        (plan.is_isolated, Change::Isolated),
        (job.has_list(), Change::Privatized),
    ];
    remark.profile.extend(changes.into_iter().filter(|it| it.0).map(|it| it.1));
    let mut is_worthwhile = program.module.truth(true);
    let block = match &plan.form {
        Form::Tree(count) => {
            let before = Builder::before(preheader.terminator());
            let (repeats, is_exact) =
                trip_count::compute(&before, count, job.starts[&count.induction.phi]);
            is_worthwhile = is_exact;
            if fewest > 1 {
                let is_long =
                    before.compare(Predicate::LLVMIntUGE, repeats, before.word(fewest - 1));
                is_worthwhile = before.and(is_exact, is_long);
            }
            tree::launch(program, &job, &builder, Some(repeats), &mut remark)
        }
        Form::Progressive => tree::launch(program, &job, &builder, None, &mut remark),
        Form::SpawnerChain { .. } | Form::IterationChain => {
            chain::launch(program, &job, &builder, &mut remark)
        }
    };
    job.exits.rejoin(&builder, &job, block);
    remark.serial_below = (fewest > 1).then_some(fewest);
    program.report.add(remark);

    if warms_up {
        hand_over_after(fewest, of, launch);
    } else {
        let before = edit::reopen(edit::split_edge(preheader, of.header));
        match is_worthwhile.as_integer() {
            Some(-1) => {
                let from = before.block();
                edit::edit_phis(of.header, |incoming| incoming.retain(|entry| entry.1 != from));
                before.jump(launch);
            }
            _ => before.branch(is_worthwhile, launch, of.header),
        }
    }
}

/// Makes the serial loop leave for `launch` once it has run `iterations`.
fn hand_over_after(iterations: u64, of: &Loop, launch: Block) {
    let preheader = of.preheader();
    let back = edit::split_edge(of.latch(), of.header);
    let builder = edit::reopen(back);
    let first = (builder.word(iterations), preheader);
    let left = Builder::before(of.header.start()).phi(first.0.ty(), &[first]);
    let next = builder.sub(left, builder.word(1));
    left.add_incoming(next, back);
    builder.branch(builder.is_zero(next), launch, of.header);
}

impl Job<'_> {
    /// Whether this is the loop for which a list has been privatised.
    fn has_list(&self) -> bool {
        self.exits.blocks.iter().flat_map(|exit| exit.instructions()).any(|at| calls(at, GATHER))
    }

    /// Adds a function that is named for the loop and its `role` there. Profiles go by these names.
    fn add_function(&self, role: &str, signature: Type) -> Function {
        self.parent.sibling(&format!("{}.{role}", self.label), signature)
    }

    /// Allocates and fills the environment, once the tasks have said what they need from it.
    fn write_environment(&self, builder: &Builder, repeats: Option<Value>) -> Value {
        let environment = self.environment.write(builder, !self.exits.are_read, repeats);
        for (phi, &offset) in &self.cells {
            builder.store(self.starts[phi], builder.offset(environment, offset as u64));
        }
        environment
    }
}
