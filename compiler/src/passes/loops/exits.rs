//! How control and values leave a loop. The iteration that leaves writes them to the environment,
//! along with the number of its exit, which also tells any later iteration to do nothing.

use hashbrown::HashMap;
use indexmap::IndexSet;
use swarmsim_abi::instruction::Service;

use super::Job;
use super::environment::{Environment, exit_number};
use super::reductions::Reductions;
use crate::analysis::carried::Reduction;
use crate::analysis::cfg::Loop;
use crate::analysis::induction::exit_of;
use crate::analysis::plan::{Form, Plan};
use crate::isa;
use crate::llvm::{Block, Builder, Predicate, Value};
use crate::passes::versions::JOINS_LOOPS;

#[derive(Debug)]
pub struct Exits {
    /// The blocks that the loop leaves for. Each one's number is its index plus one.
    pub blocks: IndexSet<Block>,
    /// The edge by which it leaves when its spawners know that no iterations remain.
    pub foreseen: Option<(Block, Block)>,
    /// Where each phi of those blocks gets its value, unless it is invariant or a reduction's.
    pub outputs: HashMap<Value, i64>,
    /// Whether iterations may be spawned that must not run.
    pub may_overshoot: bool,
    /// Whether the continuation depends on the loop at all.
    pub are_read: bool,
    /// Whether it has to wait. If not, it speculates that the loop leaves as foreseen.
    pub are_awaited: bool,
}

impl Exits {
    pub fn new(
        of: &Loop,
        plan: &Plan,
        reductions: &Reductions,
        environment: &mut Environment,
    ) -> Self {
        let mut blocks = of.exits();
        blocks.retain(|exit| !plan.dead_ends.contains(exit));
        let foreseen = match plan.form {
            Form::Tree(count) => Some((count.exiting, count.exit)),
            Form::SpawnerChain { tests_exit: true, .. } => {
                exit_of(of.latch(), of).map(|(exit, _)| (of.latch(), exit))
            }
            _ => None,
        };
        let is_unforeseen = |&exit: &Block| {
            exit.predecessors().into_iter().any(|from| Some((from, exit)) != foreseen)
        };

        let module = of.header.function().module();
        let is_invariant =
            |phi: &Value| phi.operands().iter().all(|&it| it == phi.operand(0) && !of.defines(it));
        let phis = blocks.iter().flat_map(|exit| exit.phis());
        let outputs: HashMap<Value, i64> = phis
            .filter(|phi| !is_invariant(phi) && reductions.yielding(*phi).is_none())
            .map(|phi| (phi, environment.reserve_output(module, phi.ty())))
            .collect();

        let is_joined = of.header.function().tag(JOINS_LOOPS).is_some();
        let are_read = is_joined || blocks.len() > 1 || !outputs.is_empty() || reductions.len() > 0;
        let has_output = |exit: Block| exit.phis().iter().any(|phi| outputs.contains_key(phi));
        let are_awaited = are_read
            && (is_joined
                || reductions.len() > 0
                || foreseen.is_none_or(|(_, exit)| has_output(exit)));
        let may_overshoot = blocks.iter().any(is_unforeseen);
        Self { blocks, foreseen, outputs, may_overshoot, are_read, are_awaited }
    }

    /// Whether a counted loop's exit has nothing to say but that its sums are complete. The last
    /// worker can then say so, and the iterations need not test for it.
    pub(super) fn only_end_sums(&self, job: &Job) -> bool {
        let latch = job.of.latch();
        let ends_with_iteration = |&(phi, reduction): &(Value, &Reduction)| {
            reduction.results.values().all(|it| it.operands() == [phi.incoming_from(latch)])
        };
        self.are_awaited
            && self.foreseen.is_some_and(|edge| edge.0 == latch)
            && !self.may_overshoot
            && self.outputs.is_empty()
            && job.reductions.all.iter().all(ends_with_iteration)
    }

    /// Writes the loop's continuation, which goes on to the exit that the loop took.
    pub(super) fn rejoin(&self, builder: &Builder, job: &Job, environment: Value) {
        let Some(usual) = self.foreseen.map(|edge| edge.1).or(self.blocks.last().copied()) else {
            return builder.unreachable();
        };
        // A cell that has tasks of its own changes all the time. Whatever started from one of its
        // passing values would be aborted, and would get in the loop's way until then.
        if self.are_awaited && !job.cells.is_empty() && job.plan.has_chosen_tasks {
            isa::request(builder, Service::Serialize, builder.word(0));
        }
        let number = self.are_read.then(|| exit_number(builder, environment));
        number.filter(|_| self.are_awaited).into_iter().for_each(|it| isa::wait_for(builder, it));
        let totals = job.reductions.add_up(builder, &job.starts);

        let leave_for = |exit: Block| {
            for phi in exit.phis() {
                let value = match (self.outputs.get(&phi), job.reductions.yielding(phi)) {
                    (Some(&at), _) => {
                        builder.load(phi.ty(), builder.offset(environment, at as u64))
                    }
                    (_, Some(index)) => totals[index],
                    _ => phi.operand(0),
                };
                phi.add_incoming(value, builder.block());
            }
            if self.are_read {
                isa::free(builder, job.environment.block(builder, environment));
            }
            builder.jump(exit);
        };
        for (index, &exit) in self.blocks.iter().enumerate().filter(|&(_, &exit)| exit != usual) {
            let (taken, this) =
                (number.expect("there are several"), builder.word(index as u64 + 1));
            builder
                .leave_if(builder.compare(Predicate::LLVMIntEQ, taken, this), || leave_for(exit));
        }
        leave_for(usual);
    }
}
