//! What is to become of a loop. [`judge`](super::judge) decides.

use indexmap::IndexSet;

use super::carried::Carried;
use super::cfg::{Cfg, Loop};
use super::induction::Count;
use super::isolation::Stretch;
use super::slice::Slice;
use super::summary::Summaries;
use crate::llvm::{Block, Opcode::LLVMAlloca, Value};
use crate::options::{Options, Technique};
use crate::profile::Advice;
use crate::report::Obstacle;

/// The pragma that `T4_SERIAL_LOOP` borrows, which means nothing else on this target.
const SERIAL_LOOP_PROPERTY: &str = "llvm.loop.pipeline.disable";

/// The number of iterations that a loop is taken to have when nothing says.
const GUESSED_ITERATIONS: u64 = 8;

/// Tags a call that must be made from the main thread.
pub const STAYS_ON_MAIN_THREAD: &str = "t4.main-thread";

/// Tags a function that the main thread calls from a serial loop, and so perhaps very often. It
/// opens parallel regions only for loops whose iterations are independent, and then only long ones.
pub const CAUTIOUS: &str = "t4.cautious";

#[derive(Debug)]
pub enum Form {
    Tree(Count),
    Progressive,
    /// The slice includes the latch's exit test if `tests_exit`.
    SpawnerChain {
        slice: Slice,
        tests_exit: bool,
    },
    IterationChain,
}

#[derive(Debug)]
pub struct Plan {
    pub form: Form,
    pub carried: Vec<(Value, Carried)>,
    /// Local variables of which each iteration gets its own.
    pub private: Vec<Value>,
    /// Blocks outside that can only end the program, and so run as part of the iteration.
    pub dead_ends: IndexSet<Block>,
    /// Whether an iteration has parallel work of its own.
    pub is_nested: bool,
    /// Whether it holds a `T4_TASK`.
    pub has_chosen_tasks: bool,
    /// The parts of an iteration that become tasks of their own, and whether a profile chose them.
    pub stretches: Vec<Stretch>,
    pub is_isolated: bool,
    /// Whether a profile says to leave the parallel work in an iteration unsplit.
    pub is_flat: bool,
    pub advice: Advice,
}

#[derive(Debug)]
pub struct Verdict {
    /// Estimated instructions in one iteration.
    pub iteration_cost: u64,
    pub iterations: Option<u64>,
    pub plan: Result<Plan, Obstacle>,
    /// Whether it, or something in it, is worth spawning.
    pub has_tasks: bool,
}

impl Verdict {
    /// Whether it stays serial for its own sake, though it holds parallel work. Only the main thread
    /// can run such a loop and spawn that work.
    pub fn is_driver(&self) -> bool {
        use Obstacle::{Carried, Profiled, RealSum, SharedWrite};
        self.has_tasks && matches!(self.plan, Err(Carried | Profiled | RealSum | SharedWrite))
    }

    pub fn cost(&self) -> u64 {
        self.iteration_cost.saturating_mul(self.iterations.unwrap_or(GUESSED_ITERATIONS))
    }
}

/// The estimated instructions in those of `blocks` that are directly in the loop `inside`.
pub fn direct_cost<'a>(
    blocks: impl IntoIterator<Item = &'a Block>,
    inside: Option<usize>,
    cfg: &Cfg,
    summaries: &Summaries,
) -> u64 {
    let direct = blocks.into_iter().filter(|&&block| cfg.loop_of(block) == inside);
    let instructions = direct.flat_map(|block| block.instructions());
    instructions.map(|instruction| summaries.cost(instruction)).fold(0, u64::saturating_add)
}

pub fn is_annotated_serial(of: &Loop, options: &Options) -> bool {
    options.uses(Technique::Annotations)
        && of.properties().any(|property| property.label() == SERIAL_LOOP_PROPERTY)
}

/// What the loops around a block make of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setting {
    Plain,
    /// It is part of an iteration that becomes a task.
    Tasks,
    /// It is in a serial loop that [drives](Verdict::is_driver) parallel work.
    Driver,
}

pub fn setting(block: Block, cfg: &Cfg, verdicts: &[Verdict]) -> Setting {
    let around = std::iter::successors(cfg.loop_of(block), |&index| cfg.loops[index].parent);
    let mut around = around.map(|index| &verdicts[index]);
    if around.clone().any(|verdict| verdict.plan.is_ok()) {
        Setting::Tasks
    } else if around.any(Verdict::is_driver) {
        Setting::Driver
    } else {
        Setting::Plain
    }
}

/// Whether an instruction only works in the frame of the function that it is in.
pub fn needs_its_frame(instruction: Value) -> bool {
    let is_about_stack = |name: String| name.starts_with("stack") || name.starts_with("va_start");
    instruction.is(LLVMAlloca)
        || instruction.intrinsic().is_some_and(is_about_stack)
        || instruction.is_call() && instruction.call_has("returns_twice")
        || instruction.tag(STAYS_ON_MAIN_THREAD).is_some()
}

/// The phis that the tasks of a chain take as arguments.
pub fn passed_on(carried: &[(Value, Carried)]) -> Vec<Value> {
    let is_passed = |kind: &Carried| {
        matches!(kind, Carried::Induction(_) | Carried::Repeatable | Carried::Chained)
    };
    carried.iter().filter(|(_, kind)| is_passed(kind)).map(|&(phi, _)| phi).collect()
}
