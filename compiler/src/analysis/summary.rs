//! What is known of each function from the whole call graph: its cost, and how it can be run.

use hashbrown::HashMap;
use indexmap::IndexMap;
use petgraph::graph::{DiGraph, NodeIndex};

use super::address::{always_stored_address, constant_offset};
use super::cfg::Cfg;
use super::conflicts::{anchor, find_sweep, is_update};
use super::effects::{GATHER, TASK_BEGIN, calls, is_copy_or_fill, is_lifetime_marker};
use super::judge::judge_loops;
use super::plan::{Setting, Verdict, direct_cost, setting};
use super::timing::is_marker;
use crate::llvm::{Function, Module, Opcode::*, Type, Value};
use crate::options::{Limit, Options, Technique};
use crate::report::Obstacle;

/// Tags a function that the user wants in one task.
pub const SERIAL: &str = "t4.serial";

/// The instructions that a call into a library is taken to run.
const LIBRARY_CALL_COST: u64 = 40;

/// The calls that one call of a recursive function is taken to lead to.
const GUESSED_RECURSIVE_CALLS: u64 = 16;

/// An indirect call tests for at most this many targets.
const MOST_TARGETS: usize = 12;

/// Why a call might be made a task.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    #[default]
    Nothing,
    /// The callee is long enough to run beside its continuation.
    Large,
    /// The callee has tasks of its own.
    Parallel,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub cost: u64,
    pub worth: Worth,
    /// Why its body cannot be copied, and so runs as it is.
    pub fixed: Option<Obstacle>,
    /// Why its body cannot be cut into tasks, though it can open parallel regions.
    pub framed: Option<Obstacle>,
    /// Whether it is better called from the main thread, for its own sake or a callee's.
    pub prefers_main_thread: bool,
    /// Whether it, or a callee, has a serial loop around parallel work. It too is better called from
    /// the main thread, but not at the price of a parallel loop around it.
    pub is_driver: bool,
    /// Whether a profile shows that its tasks gained nothing.
    pub is_unprofitable: bool,
    /// The cycle of calls that it is on, if any.
    pub recursion: Option<usize>,
    /// About how many calls on that cycle each call makes.
    pub branching: u64,
    /// Whether it writes memory, and has a loop after those calls: probably over what they wrote.
    pub merges: bool,
    /// The address, in terms of its parameters, that its task is placed by.
    pub hint: Option<Value>,
    /// See [`find_sweep`].
    pub sweep: Option<(usize, u64)>,
    writes_shared_state: bool,
    /// A bit for each parameter that leads to a place which it keeps writing.
    rewritten: u64,
}

#[derive(Debug, Default)]
pub struct Summaries {
    functions: HashMap<Function, Summary>,
    /// The functions whose addresses are taken, by signature.
    targets: HashMap<Type, Vec<Function>>,
    /// Functions that do the same as a call of another.
    stand_ins: HashMap<Function, Function>,
    /// The length from which a copy or fill becomes a tree, if any does.
    memory_tree_bytes: Option<u64>,
}

fn is_indirect(call: Value) -> bool {
    call.is_call() && call.called().is_local()
}

fn why_fixed(function: Function) -> Option<Obstacle> {
    let inspects_frames = |name: String| {
        ["returnaddress", "frameaddress", "addressofreturn", "eh.unwind.init"]
            .iter()
            .any(|it| name.starts_with(it))
    };
    let is_exotic = |at: Value| {
        matches!(at.opcode(), Some(LLVMIndirectBr | LLVMCallBr))
            || at.is_must_tail()
            || at.intrinsic().is_some_and(inspects_frames)
            || at.is(LLVMInvoke) && at.called().as_assembly().is_some()
    };
    if function.tag(SERIAL).is_some() {
        Some(Obstacle::Annotated)
    } else if function.has("naked")
        || (0..function.parameters().len()).any(|index| function.parameter_has(index, "byval"))
        || function.value().users().iter().any(|user| user.is_block_address())
        || function.instructions().any(is_exotic)
    {
        Some(Obstacle::Exotic)
    } else {
        None
    }
}

fn why_framed(function: Function, cfg: &Cfg) -> Option<Obstacle> {
    if function.signature().is_variadic() {
        Some(Obstacle::Variadic)
    } else if function.instructions().any(|at| at.is_call() && at.call_has("returns_twice")) {
        Some(Obstacle::NeedsFrame)
    } else if !cfg.irreducible.is_empty() {
        Some(Obstacle::Irreducible)
    } else {
        None
    }
}

impl Summaries {
    pub fn new(module: Module, options: &Options) -> Self {
        let functions = module.definitions();
        let mut summaries = Self {
            memory_tree_bytes: options
                .uses(Technique::MemoryTrees)
                .then(|| options.limit(Limit::MemoryTreeBytes)),
            ..Self::default()
        };
        let mut calls = DiGraph::<Function, ()>::new();
        let nodes: HashMap<_, _> = functions.iter().map(|&it| (it, calls.add_node(it))).collect();
        for &function in &functions {
            let callees = function.instructions().filter_map(|call| nodes.get(&call.callee()?));
            for &callee in callees {
                calls.add_edge(nodes[&function], callee, ());
            }
            let escapes = |user: &Value| {
                user.callee() != Some(function) || user.arguments().contains(&function.value())
            };
            if options.uses(Technique::IndirectCalls)
                && function.value().users().iter().any(escapes)
            {
                summaries.targets.entry(function.signature()).or_default().push(function);
            }
        }

        // Callees come before their callers.
        for (cycle, nodes) in petgraph::algo::kosaraju_scc(&calls).into_iter().enumerate() {
            let calls_itself = |node: NodeIndex| calls.contains_edge(node, node);
            let recursion = (nodes.len() > 1 || calls_itself(nodes[0])).then_some(cycle);
            for &node in &nodes {
                summaries
                    .functions
                    .insert(calls[node], Summary { recursion, ..Summary::default() });
            }
            for &node in &nodes {
                let summary = summaries.summarise(calls[node], recursion, options);
                summaries.functions.insert(calls[node], summary);
            }
        }
        summaries.spread_to_callers(&functions, options);
        summaries
    }

    fn summarise(
        &self,
        function: Function,
        recursion: Option<usize>,
        options: &Options,
    ) -> Summary {
        let cfg = Cfg::new(function);
        let verdicts = judge_loops(&cfg, self, options);
        let outermost = cfg.outermost_loops().into_iter().map(|index| &verdicts[index]);
        let own_cost = direct_cost(&cfg.order, None, &cfg, self);
        let cost = outermost.clone().map(Verdict::cost).fold(own_cost, u64::saturating_add);

        let instructions = || cfg.order.iter().flat_map(|block| block.instructions());
        let recurs = |call: &Value| {
            recursion.is_some() && self.of_callee(*call).is_some_and(|it| it.recursion == recursion)
        };
        let times = |call: Value| if cfg.loop_of(call.parent()).is_some() { 3 } else { 1 };
        let branching = instructions().filter(recurs).map(times).sum();
        let cost =
            if recursion.is_some() { cost.saturating_mul(GUESSED_RECURSIVE_CALLS) } else { cost };
        let last_call = instructions().rfind(recurs).map(|call| cfg.position(call.parent()));
        let merges = branching > 1
            && instructions().any(|at| at.is(LLVMStore))
            && cfg.loops.iter().any(|of| Some(cfg.position(of.header)) > last_call);
        let large_calls = instructions().filter(|&call| self.worth(call) == Worth::Large).count();

        let fixed = why_fixed(function);
        let has_tasks = outermost.clone().any(|verdict| verdict.has_tasks)
            || instructions().any(|call| self.worth(call) == Worth::Parallel)
            || options.uses(Technique::Calls) && (branching > 1 || large_calls > 1)
            || options.split_all;
        // A recursion has no other way to run in parallel. Anything else can leave that to its loops.
        let is_unprofitable =
            options.profile.as_ref().is_some_and(|it| it.keeps_serial(function, options))
                && !instructions().any(|at| calls(at, GATHER));
        let worth = if is_unprofitable && (branching > 1 || !has_tasks) {
            Worth::Nothing
        } else if has_tasks && fixed.is_none() {
            Worth::Parallel
        } else if options.uses(Technique::Calls) && cost >= options.limit(Limit::CallWork) {
            Worth::Large
        } else {
            Worth::Nothing
        };

        let is_driver = worth == Worth::Parallel
            && branching <= 1
            && (is_unprofitable
                || cfg.order.iter().any(|&block| match setting(block, &cfg, &verdicts) {
                    Setting::Plain => block.instructions().into_iter().any(|at| self.is_driver(at)),
                    setting => setting == Setting::Driver,
                }));
        let (writes_shared_state, rewritten) = self.find_state(function, &cfg);
        Summary {
            cost,
            worth,
            fixed,
            framed: why_framed(function, &cfg),
            prefers_main_thread: false,
            is_driver,
            is_unprofitable,
            recursion,
            branching,
            merges,
            hint: always_stored_address(function, &cfg),
            sweep: find_sweep(function, &cfg),
            writes_shared_state,
            rewritten,
        }
    }

    /// Whether every call of a function writes a global, and through which parameters it writes.
    fn find_state(&self, function: Function, cfg: &Cfg) -> (bool, u64) {
        let returns: Vec<_> = cfg.order.iter().filter(|it| it.terminator().is(LLVMRet)).collect();
        let (parameters, mut is_global, mut rewritten) = (function.parameters(), false, 0);
        for &block in &cfg.order {
            let is_certain = returns.iter().all(|&&end| cfg.dominates(block, end));
            for at in block.instructions() {
                let mut places: Vec<Value> = Vec::new();
                if at.is(LLVMStore) && (is_certain || is_update(at) && cfg.loop_of(block).is_some())
                {
                    places.push(at.operand(1));
                } else if is_certain {
                    is_global |= self.writes_shared_state(at);
                    places.extend(self.rewritten_arguments(at));
                }
                for anchor in places.into_iter().map(|place| anchor(place, |_| false)) {
                    is_global |= !anchor.is_local();
                    let position = parameters.iter().take(64).position(|&it| it == anchor);
                    rewritten |= position.map_or(0, |position| 1 << position);
                }
            }
        }
        (is_global, rewritten)
    }

    /// Passes on, through cycles and function pointers, what makes a caller like its callee.
    fn spread_to_callers(&mut self, functions: &[Function], options: &Options) {
        let mut direct: HashMap<Function, Vec<Function>> = HashMap::new();
        let mut indirect: IndexMap<Type, Vec<Function>> = IndexMap::new();
        for &caller in functions {
            for call in caller.instructions() {
                if let Some(callee) = call.callee() {
                    direct.entry(callee).or_default().push(caller);
                } else if is_indirect(call) {
                    indirect.entry(call.called_type()).or_default().push(caller);
                }
            }
        }
        let spread = |summaries: &mut Self, seed: &dyn Fn(Function, &Summary) -> bool| {
            let is_seed = |&&it: &&Function| seed(it, &summaries.functions[&it]);
            let mut pending: Vec<Function> = functions.iter().filter(is_seed).copied().collect();
            let (mut reached, mut indirect) = (hashbrown::HashSet::new(), indirect.clone());
            while let Some(function) = pending.pop() {
                if summaries.functions[&function].fixed.is_none() && reached.insert(function) {
                    pending.extend(direct.get(&function).into_iter().flatten());
                    let signature = function.signature();
                    if summaries.targets.get(&signature).is_some_and(|it| it.contains(&function)) {
                        pending.extend(indirect.swap_remove(&signature).into_iter().flatten());
                    }
                }
            }
            reached
        };

        for function in spread(self, &|_, summary| summary.worth == Worth::Parallel) {
            self.functions.entry(function).or_default().worth = Worth::Parallel;
        }
        // Without tasks for calls, the only way down to a loop is on the main thread.
        let needs_frame = |summary: &Summary| {
            summary.worth == Worth::Parallel
                && (summary.framed.is_some() || !options.uses(Technique::Calls))
        };
        let seed = |function: Function, summary: &Summary| {
            needs_frame(summary) || function.instructions().any(is_marker)
        };
        for function in spread(self, &seed) {
            self.functions.entry(function).or_default().prefers_main_thread = true;
        }

        for targets in self.targets.values_mut() {
            let rank = |target: &Function| {
                let summary = &self.functions[target];
                (summary.prefers_main_thread, summary.worth, summary.cost)
            };
            targets.retain(|target| rank(target).0 || rank(target).1 == Worth::Parallel);
            targets.sort_by_key(|target| std::cmp::Reverse(rank(target)));
            targets.truncate(MOST_TARGETS);
        }
    }

    pub fn of(&self, function: Function) -> Option<&Summary> {
        self.functions.get(&function)
    }

    /// The function that a call is in effect a call of.
    pub fn original_callee(&self, call: Value) -> Option<Function> {
        call.callee().map(|callee| *self.stand_ins.get(&callee).unwrap_or(&callee))
    }

    pub fn of_callee(&self, call: Value) -> Option<&Summary> {
        self.of(self.original_callee(call)?)
    }

    pub fn add_stand_in(&mut self, stand_in: Function, original: Function) {
        self.stand_ins.insert(stand_in, original);
    }

    /// The functions with tasks that an indirect call might reach.
    pub fn targets(&self, call: Value) -> &[Function] {
        let targets = is_indirect(call).then(|| self.targets.get(&call.called_type()));
        targets.flatten().map_or(&[], Vec::as_slice)
    }

    /// Why `instruction`, if it is a call, might be made a task.
    pub fn worth(&self, instruction: Value) -> Worth {
        if let Some(summary) = self.of_callee(instruction) {
            let is_excused = instruction.call_has("cold") || instruction.call_has("returns_twice");
            return if is_excused { Worth::Nothing } else { summary.worth };
        }
        let is_long = |least| {
            is_copy_or_fill(instruction)
                && instruction.operand(2).as_integer().is_some_and(|bytes| bytes as u64 >= least)
        };
        if calls(instruction, TASK_BEGIN)
            || calls(instruction, GATHER)
            || self.memory_tree_bytes.is_some_and(is_long)
        {
            Worth::Parallel
        } else {
            Worth::Nothing
        }
    }

    /// The instructions that the machine is likely to run for `instruction`.
    pub fn cost(&self, instruction: Value) -> u64 {
        if instruction.is_phi()
            || is_lifetime_marker(instruction)
            || constant_offset(instruction).is_some()
        {
            0
        } else if is_copy_or_fill(instruction) {
            instruction.operand(2).as_integer().map_or(LIBRARY_CALL_COST, |bytes| bytes as u64 / 4)
        } else if !instruction.is_call() || instruction.intrinsic().is_some() {
            1
        } else {
            self.of_callee(instruction).map_or(LIBRARY_CALL_COST, |it| it.cost.saturating_add(4))
        }
    }

    pub fn is_driver(&self, call: Value) -> bool {
        self.of_callee(call).is_some_and(|summary| summary.is_driver)
    }

    /// The arguments of a call that lead to places which it keeps writing.
    pub fn rewritten_arguments(&self, call: Value) -> impl Iterator<Item = Value> {
        let bits = self.of_callee(call).map_or(0, |summary| summary.rewritten);
        let arguments = if bits == 0 { Vec::new() } else { call.arguments() };
        (0..64).zip(arguments).filter(move |(bit, _)| bits >> bit & 1 != 0).map(|it| it.1)
    }

    /// Whether a call always writes a global, or hidden state such as a stream's or `rand`'s.
    pub fn writes_shared_state(&self, call: Value) -> bool {
        let Some(callee) = self.original_callee(call) else { return false };
        let is_allocator = || ["_Zn", "_Zd"].iter().any(|name| callee.name().starts_with(name));
        match self.of(callee) {
            Some(summary) => summary.writes_shared_state,
            None => !callee.is_defined() && !callee.has("memory") && !is_allocator(),
        }
    }
}
