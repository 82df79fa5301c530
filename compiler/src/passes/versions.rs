//! Copies the functions that are worth parallelising, starting from `main`, and tags their sites.

use hashbrown::HashMap;
use indexmap::IndexMap;

use super::exceptions::{self, Exceptions, KEPT_SERIAL, SETTING};
use super::sites::{self, Placement, Target, task_signature};
use super::{Home, Program, dynamic_stack, frame, iteration_variables, merges};
use crate::analysis::cfg::Cfg;
use crate::analysis::effects::is_pure;
use crate::analysis::judge::judge_loops;
use crate::analysis::plan::{
    CAUTIOUS, STAYS_ON_MAIN_THREAD, Setting, is_annotated_serial, setting,
};
use crate::analysis::summary::{Summaries, Summary, Worth};
use crate::analysis::timing::{UNTIMED, untimed_instructions};
use crate::edit::{self, Copy};
use crate::llvm::{Builder, Function, Module, Opcode::*, Predicate, Type, Value};
use crate::options::{Limit, Technique};
use crate::report::Remark;

/// Tags a function whose caller waits for it, and which must therefore wait for its loops.
pub const JOINS_LOOPS: &str = "t4.joins-loops";

const IN_DRIVER: &str = "driver";

/// This much work after a call is worth running beside it.
const LOOKAHEAD: usize = 64;

/// A recursion that is left fewer tasks is in a loop with enough iterations to fill the machine.
const LEAST_BUDGET: u64 = 8;

/// LLVM would turn one call of a divide-and-conquer function into a loop, and unbalance its tree.
pub fn keep_recursion(module: Module, keep: bool) {
    const OURS: &str = "t4.recursion";
    for function in module.definitions() {
        let calls = || function.instructions().filter(|at| at.callee() == Some(function));
        if keep && calls().count() > 1 || function.tag(OURS).is_some() {
            function.set_tag(OURS, "");
            function.set_tag("disable-tail-calls", &keep.to_string());
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Version {
    original: Function,
    home: Home,
    /// Whether a caller might catch its exceptions.
    is_guarded: bool,
    /// See [`CAUTIOUS`].
    is_cautious: bool,
}

struct Versions<'a, 'b> {
    program: &'a mut Program<'b>,
    copies: IndexMap<Version, Function>,
    exceptions: Exceptions,
    main: Function,
    untimed: Vec<Value>,
    /// By callee (or its type, if that is unknown), parameters, and whether it catches.
    stand_ins: HashMap<(Option<Function>, Type, Vec<Type>, bool), Function>,
}

/// The function whose calls are being rewritten.
#[derive(Clone, Copy)]
struct Caller {
    version: Version,
    summary: Summary,
    /// How many more tasks its recursion may make.
    budget: Option<Value>,
    /// Of the call in hand.
    setting: Setting,
}

/// Writes a call, and returns what it does.
fn forward(builder: &Builder, callee: Function, arguments: &[Value]) -> Value {
    let call = builder.call(callee, arguments);
    builder.ret(call);
    call
}

/// Whether a call's result is needed before anything else could be spawned.
fn is_needed_at_once(call: Value, summaries: &Summaries) -> bool {
    let (mut late, end) = (vec![call], call.parent().terminator());
    let rest = std::iter::successors(Some(call.next()), |&at| (at != end).then(|| at.next()));
    for instruction in rest.take(LOOKAHEAD) {
        if !instruction.operands().iter().any(|operand| late.contains(operand)) {
            if summaries.worth(instruction) > Worth::Nothing {
                break;
            }
        } else if is_pure(instruction) {
            late.push(instruction);
        } else {
            return true;
        }
    }
    false
}

fn is_below(builder: &Builder, budget: Value, least: u64) -> Value {
    builder.compare(Predicate::LLVMIntULT, budget, builder.word(least))
}

/// Replaces `main`, and returns the copies that are now to be parallelised.
pub fn create(program: &mut Program) -> Vec<(Function, Home)> {
    let original = program.module.function("main").expect("a program without it is left alone");
    let summary = *program.summaries.of(original).expect("it has a body");
    if summary.worth < Worth::Parallel {
        return Vec::new();
    }
    // Heartbeats can time any part of the program.
    let is_all_wanted =
        program.options.split_all || program.options.heartbeats || summary.recursion.is_some();
    let untimed = if is_all_wanted { Vec::new() } else { untimed_instructions(original) };
    let main = original.sibling("", original.signature());
    original.rename("main.body");
    original.set_internal(true);
    main.rename("main");
    main.set_internal(false);
    let call = forward(&Builder::at_end(main.add_block()), original, &main.parameters());

    let (copies, exceptions, stand_ins) = Default::default();
    let mut versions = Versions { program, copies, exceptions, main: original, untimed, stand_ins };
    let version =
        Version { original, home: Home::MainThread, is_guarded: false, is_cautious: false };
    let caller = Caller { version, summary, budget: None, setting: Setting::Plain };
    versions.redirect(caller, call, false);
    let mut all = vec![(main, Home::MainThread)];
    while let Some((&version, &copy)) = versions.copies.get_index(all.len() - 1) {
        versions.fill(version, copy);
        all.push((copy, version.home));
    }
    all
}

impl Versions<'_, '_> {
    fn summary(&self, original: Function) -> Summary {
        *self.program.summaries.of(original).expect("it has a body")
    }

    fn takes_budget(&self, summary: &Summary) -> bool {
        summary.recursion.is_some() && self.program.options.uses(Technique::RecursionCutoff)
    }

    /// A copy for tasks takes a state, the arguments, perhaps a budget, and a place for any result.
    fn copy_of(&mut self, version: Version) -> Function {
        let (original, module) = (version.original, self.program.module);
        let summary = self.summary(original);
        let takes_budget = self.takes_budget(&summary);
        *self.copies.entry(version).or_insert_with(|| {
            if version.home == Home::MainThread {
                return original.sibling("regions", original.signature());
            }
            let mut parameters = edit::types(&original.parameters());
            parameters.extend(takes_budget.then_some(module.integer(64)));
            parameters.extend(
                (!original.signature().result().is_void() || summary.merges)
                    .then_some(module.pointer()),
            );
            original.sibling("tasks", task_signature(original, &parameters))
        })
    }

    fn fill(&mut self, version: Version, function: Function) {
        let (Version { original, home, is_guarded, is_cautious }, summary) =
            (version, self.summary(version.original));
        let (result, in_tasks) = (original.signature().result(), home == Home::Tasks);
        let (old, new) = (original.parameters(), function.parameters());
        let (arguments, extra) = new[in_tasks.into()..].split_at(old.len());
        let mut budget = (in_tasks && self.takes_budget(&summary)).then(|| extra[0]);

        let is_leaf = in_tasks
            && (summary.worth < Worth::Parallel || summary.fixed.or(summary.framed).is_some());
        if summary.merges {
            function.set_tag(JOINS_LOOPS, "");
        }
        if is_cautious {
            function.set_tag(CAUTIOUS, "");
        }
        let mut serial = Vec::new();
        if is_leaf {
            serial.push(forward(&Builder::at_end(function.add_block()), original, arguments));
        } else {
            let cfg = Cfg::new(original);
            let mut copy = Copy::with(old.into_iter().zip(arguments.iter().copied()));
            copy.add_blocks(&cfg.order, function, &edit::nothing);
            dynamic_stack::gather_variables(function);
            if original == self.main {
                for &instruction in self.untimed.iter().filter_map(|at| copy.values.get(at)) {
                    instruction.mark(UNTIMED);
                    serial.push(instruction);
                }
            }
            if !in_tasks {
                self.tag_settings(function);
            }
            if let Some(budget) = &mut budget {
                edit::insert_before(edit::after_variables(function), |builder| {
                    if summary.merges {
                        *budget = merges::limit(builder, original, arguments, *budget);
                    }
                    let is_spent = is_below(builder, *budget, 2);
                    builder
                        .leave_if(is_spent, || serial.push(forward(builder, original, arguments)));
                });
            }
            let annotated =
                cfg.loops.iter().filter(|of| is_annotated_serial(of, self.program.options));
            serial.extend(annotated.flat_map(|of| of.instructions()).map(|at| copy.values[&at]));
        }
        for &call in serial.iter().filter(|at| at.is_call()) {
            call.set_tag(KEPT_SERIAL, "");
        }

        for (call, is_guarded) in self.exceptions.lower(function, result, is_guarded) {
            let setting = match call.tag(SETTING).as_deref() {
                Some(IN_DRIVER) => Setting::Driver,
                Some(_) => Setting::Plain,
                None => Setting::Tasks,
            };
            self.rewrite_call(Caller { version, summary, budget, setting }, call, is_guarded);
        }
        edit::remove_dead_code(function);
        if self.program.options.uses(Technique::Privatize) {
            iteration_variables::move_to_heap(function);
        }
        if in_tasks {
            dynamic_stack::move_to_heap(function);
            for ret in
                function.blocks().into_iter().map(|it| it.terminator()).filter(|it| it.is(LLVMRet))
            {
                let value = ret.operands().pop();
                if value.is_some() || summary.merges {
                    edit::insert_before(ret, |builder| {
                        frame::deliver(builder, value, new[new.len() - 1])
                    });
                }
                edit::reopen(ret.parent()).ret_zero();
            }
        }
    }

    /// Also explains the drivers, which will look different once they call copies.
    fn tag_settings(&mut self, function: Function) {
        let cfg = Cfg::new(function);
        let verdicts = judge_loops(&cfg, &self.program.summaries, self.program.options);
        for (of, verdict) in cfg.loops.iter().zip(&verdicts).filter(|it| it.1.is_driver()) {
            if let (Err(obstacle), Setting::Driver) =
                (&verdict.plan, setting(of.header, &cfg, &verdicts))
            {
                self.program.report.add(Remark::on_loop(of).with_obstacle(*obstacle));
            }
        }
        for call in cfg.order.iter().flat_map(|it| it.instructions()).filter(|at| at.is_call()) {
            match setting(call.parent(), &cfg, &verdicts) {
                Setting::Plain => call.set_tag(SETTING, "plain"),
                Setting::Driver => call.set_tag(SETTING, IN_DRIVER),
                Setting::Tasks => {}
            }
        }
    }

    fn rewrite_call(&mut self, caller: Caller, call: Value, is_guarded: bool) {
        if call.tag(KEPT_SERIAL).is_some() {
            return self.keep_serial(call, is_guarded);
        }
        // An indirect call tests for each function that it would rather spawn.
        for target in self.program.summaries.targets(call).to_vec() {
            let test =
                Builder::before(call).compare(Predicate::LLVMIntEQ, call.called(), target.value());
            let direct = edit::duplicate_call_if(call, test);
            direct.set_called(target);
            self.redirect(caller, direct, is_guarded);
        }
        self.redirect(caller, call, is_guarded);
    }

    fn keep_serial(&mut self, call: Value, is_guarded: bool) {
        if is_guarded {
            self.call_stand_in(call, true, None);
        }
    }

    fn redirect(&mut self, caller: Caller, call: Value, is_guarded: bool) {
        let (summaries, options) = (&self.program.summaries, self.program.options);
        let (Some(original), Some(&summary)) = (call.callee(), summaries.of_callee(call)) else {
            return self.keep_serial(call, is_guarded);
        };
        let on_main_thread = caller.version.home == Home::MainThread;
        let is_cautious = caller.version.is_cautious || caller.setting == Setting::Driver;
        // A region for each call would cost more than a callee with short loops could gain.
        let is_better_here = caller.setting != Setting::Tasks
            && summaries.worth(call) == Worth::Parallel
            && (summary.is_driver || is_cautious && summary.branching <= 1)
            && !original.signature().is_variadic();
        if on_main_thread && (summary.prefers_main_thread || is_better_here) {
            let home = Home::MainThread;
            let copy = self.copy_of(Version { original, home, is_guarded, is_cautious });
            let new = Builder::before(call).call(copy, &call.arguments());
            new.set_tag(STAYS_ON_MAIN_THREAD, "");
            self.program.remark_on_call(new, original, "main thread");
            return edit::replace_call(call, new);
        }
        // A task that nothing can run beside gains nothing.
        let is_alone = on_main_thread || is_needed_at_once(call, summaries);
        let least = if is_alone { Worth::Parallel } else { Worth::Large };
        let is_allowed = options.uses(Technique::Calls);
        if summaries.worth(call) < least || !is_allowed || original.signature().is_variadic() {
            return self.keep_serial(call, is_guarded);
        }

        let (mut site, builder) = (call, Builder::before(call));
        let budget = self.takes_budget(&summary).then(|| match caller.budget {
            Some(whole) if caller.summary.recursion == summary.recursion => {
                builder.binary(LLVMUDiv, whole, builder.word(caller.summary.branching.max(1)))
            }
            _ => sites::new_budget(call.parent().function(), options.limit(Limit::RecursionTasks)),
        });
        // A call within the recursion leaves the test to its callee, so its result is not merged.
        if let Some(budget) = budget.filter(|_| caller.summary.recursion != summary.recursion) {
            let is_enough = builder.is_zero(is_below(&builder, budget, LEAST_BUDGET));
            site = edit::duplicate_call_if(call, is_enough);
            self.keep_serial(call, is_guarded);
        }
        if is_guarded || budget.is_some() {
            site = self.call_stand_in(site, is_guarded, budget);
        }
        let copy =
            self.copy_of(Version { original, home: Home::Tasks, is_guarded, is_cautious: false });
        let placement =
            summary.hint.map_or(Placement::Anywhere, |it| Placement::Address(it, original));
        let is_joined = caller.summary.merges
            && summary.merges
            && caller.summary.recursion == summary.recursion;
        self.program.tag_site(site, Target { placement, is_joined, ..Target::split(copy) });
    }

    /// Replaces a call with one of a function that makes it, ignoring an `extra` argument, and that
    /// leaves any exception pending if it `catches`.
    fn call_stand_in(&mut self, call: Value, catches: bool, extra: Option<Value>) -> Value {
        let (known, count) = (call.called().as_function(), call.arguments().len());
        let mut arguments = call.arguments();
        arguments.extend(known.is_none().then(|| call.called()).into_iter().chain(extra));
        let parameters = edit::types(&arguments);
        let key = (known, call.called_type(), parameters.clone(), catches);
        let stand_in = *self.stand_ins.entry(key).or_insert_with(|| {
            let stand_in =
                call.parent().function().sibling("call", call.ty().function(&parameters));
            stand_in.add("alwaysinline");
            let (builder, given) = (Builder::at_end(stand_in.add_block()), stand_in.parameters());
            let callee = (call.called_type(), known.map_or_else(|| given[count], Function::value));
            let inner = match catches {
                true => exceptions::call_and_catch(&builder, callee, &given[..count]),
                false => builder.call_value(callee.0, callee.1, &given[..count]),
            };
            inner.copy_convention(call);
            builder.ret(inner);
            stand_in
        });
        if let Some(original) = call.callee() {
            self.program.summaries.add_stand_in(stand_in, original);
        }
        let new = Builder::before(call).call(stand_in, &arguments);
        edit::replace_call(call, new);
        new
    }
}
