//! Turns a whole sequential program into tasks. `docs/compiling.md` describes the result.
//!
//! Every function survives as it was, and calls only such originals, so code that is not split is
//! serial all the way down. The passes work on copies:
//!
//! 1. [`versions`] copies what `main` can usefully reach, and tags the calls to spawn as *sites*.
//! 2. [`loops`] replaces each loop with a site, and moves its body to a function like any other.
//! 3. [`frame`] moves results, and variables that outlive a task, to the heap.
//! 4. [`split`] cuts each function at its sites, into tasks.
//!
//! A copy that must keep its stack frame stays on the main thread instead, and [`regions`] makes
//! each of its sites a parallel region.

mod annotations;
mod arguments;
mod chosen_tasks;
mod dissolve;
mod dynamic_stack;
mod exceptions;
mod frame;
mod heartbeats;
mod iteration_variables;
mod lists;
mod loops;
mod memory_trees;
mod merges;
mod padding;
mod regions;
mod remarks;
mod sites;
mod split;
mod versions;

use hashbrown::{HashMap, HashSet};
use swarmsim_abi::instruction::Service;

use crate::analysis::cfg::Cfg;
use crate::analysis::summary::Summaries;
use crate::edit::remove_dead_code;
use crate::isa;
use crate::llvm::{Function, Module};
use crate::options::{Options, Technique};
use crate::report::{Obstacle, Report};

/// The shape of loops that the analyses rely on.
const LOOP_FORM: &str = "function(mem2reg,loop-simplify,lcssa)";

/// The least that unoptimised code needs before it can be split.
const CLEAN_UP: &str = "function(sroa<modify-cfg>,simplifycfg),globaldce";

/// Functions that keep several stacks or threads, which tasks cannot follow.
const CONCURRENCY: [&str; 7] =
    ["getcontext", "makecontext", "setcontext", "swapcontext", "pthread_create", "clone", "vfork"];

const MANY_LOOPS: usize = 6;

/// The state of the passes.
struct Program<'a> {
    module: Module,
    options: &'a Options,
    summaries: Summaries,
    report: &'a mut Report,
    /// Whether the function being parallelised is part of an iteration of a tree.
    is_in_tree: bool,
    targets: Vec<sites::Target>,
    /// For each function that is enqueued, the task that unpacks its arguments.
    tasks: HashMap<Function, Function>,
}

/// Where a copy of a function runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Home {
    MainThread,
    Tasks,
}

impl Program<'_> {
    fn parallelise(&mut self, function: Function, home: Home) {
        if home == Home::Tasks {
            chosen_tasks::add_sites(self, function);
        }
        loops::replace_all(self, function, home);
        remove_dead_code(function);
        lists::add_sites(self, function, home);
        memory_trees::add_sites(self, function, home);
        match home {
            Home::MainThread => regions::open_at_sites(self, function),
            Home::Tasks => split::into_tasks(self, function),
        }
    }
}

/// Why the program as a whole must stay as it is, if it must.
pub fn obstacle(module: Module, options: &Options) -> Option<Obstacle> {
    let runs_tasks = |function: &Function| {
        let mut services = function.instructions().filter_map(isa::service_of);
        services.any(|service| matches!(service, Service::Run | Service::Deepen))
    };
    let is_called = |name: &&str| module.function(name).is_some_and(|it| it.value().is_used());
    let main = module.function("main").filter(|main| main.is_defined());
    if options.is_serial || main.is_none_or(Options::were_serial_for) {
        Some(Obstacle::TurnedOff)
    } else if module.definitions().iter().any(runs_tasks) {
        Some(Obstacle::RunsTasks)
    } else {
        CONCURRENCY.iter().any(is_called).then_some(Obstacle::Concurrent)
    }
}

/// Acts on the program as it was written, before any optimisation.
pub fn prepare(module: Module, options: &Options, will_parallelise: bool) {
    if options.heartbeats {
        heartbeats::insert(module);
    }
    annotations::apply(module, options, will_parallelise);
    if will_parallelise {
        versions::keep_recursion(module, true);
        module.definitions().into_iter().for_each(keep_apart_if_large);
    }
}

/// LLVM inlines any function that has one caller, and optimises it all over again there. One with
/// many loops gains nothing by that, since it will be a task of its own.
fn keep_apart_if_large(function: Function) {
    if Cfg::new(function).loops.len() >= MANY_LOOPS && !function.has("alwaysinline") {
        function.add("noinline");
    }
}

/// Follows the standard optimisations, in every build.
pub fn simplify(module: Module, options: &Options) {
    if options.level > 1 && options.uses(Technique::Dissolve) {
        dissolve::objects(module);
    }
}

/// Replaces `main` with one that runs the optimised program as tasks.
pub fn parallelise(module: Module, options: &Options, report: &mut Report) {
    versions::keep_recursion(module, false);
    if options.level == 0 {
        module.run_passes(CLEAN_UP);
    }
    module.run_passes(LOOP_FORM);
    if let Some(profile) = options.profile.as_ref().filter(|_| options.uses(Technique::ProfilePad))
    {
        padding::apply(module, profile, report);
    }
    if options.uses(Technique::ProfilePrivatize) && (options.profile.is_some() || options.split_all)
    {
        let mut pending = module.definitions();
        while !pending.is_empty() {
            pending.retain(|&function| lists::privatise_one(function, options));
            module.run_passes(LOOP_FORM);
        }
    }
    if options.uses(Technique::Batch) {
        module.definitions().into_iter().for_each(loops::mark_undisturbed_loads);
    }

    let (originals, summaries) = (module.definitions(), Summaries::new(module, options));
    let mut program = Program {
        module,
        options,
        summaries,
        report,
        is_in_tree: false,
        targets: Vec::new(),
        tasks: HashMap::new(),
    };
    let versions = versions::create(&mut program);
    module.run_passes(LOOP_FORM);
    for (function, home) in versions {
        program.parallelise(function, home);
    }
    if options.wants_report() {
        remarks::explain_the_rest(&mut program, &originals);
    }
    annotations::remove_markers(module);

    let originals: HashSet<Function> = originals.into_iter().collect();
    let mut made = module.definitions();
    made.retain(|function| !originals.contains(function));
    // These notes on loops name places in the originals, and LLVM has acted on the rest of them.
    let ends = made.iter().flat_map(|function| function.blocks()).map(|block| block.terminator());
    ends.for_each(|end| end.remove_metadata("llvm.loop"));
    if options.has_line_tables {
        module.describe(&made);
    }
}
