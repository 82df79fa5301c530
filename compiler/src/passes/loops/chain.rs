//! Loops in which each iteration needs values from the one before.
//!
//! In an *iteration chain* the body itself ends by spawning the next. In a *spawner chain* a short
//! step computes only those values and spawns each body, so that the bodies overlap.

use swarmsim_abi::EnqueueFlags;

use super::Job;
use super::body::{Sums, Writer};
use super::environment::exit_number;
use crate::analysis::induction::exit_of;
use crate::analysis::plan::{Form, passed_on};
use crate::analysis::slice::Slice;
use crate::edit::{Copy, types};
use crate::isa::{self, Hint};
use crate::llvm::{Builder, Function, Predicate, Value};
use crate::passes::sites::{Target, task_signature};
use crate::passes::{Home, Program, split};
use crate::report::Remark;

/// Adds a function of a state, the environment, and what stands for `values`.
fn add_function<'a>(job: &'a Job, name: &str, values: &[Value]) -> (Writer<'a>, Copy) {
    let parameters = [vec![job.parent.module().pointer()], types(values)].concat();
    let function = job.add_function(name, task_signature(job.parent, &parameters));
    let (given, environment) = (function.parameters(), function.parameter(1));
    let copy = Copy::with(values.iter().copied().zip(given[2..].iter().copied()));
    (Writer::new(job, function, environment, environment), copy)
}

fn as_next_step(function: Function) -> Target {
    Target { is_next_step: true, ..Target::split(function) }
}

/// Writes the steps of a spawner chain, and returns the first.
fn write_steps(
    program: &mut Program,
    job: &Job,
    body: Function,
    slice: &Slice,
    tests_exit: bool,
) -> Function {
    let (of, phis) = (job.of, passed_on(&job.plan.carried));
    let known: Vec<Value> = phis.iter().chain(&slice.early).copied().collect();
    let (first, first_copy) = add_function(job, "first", &phis);
    let (step, mut copy) = add_function(job, "step", &known);

    // A step finishes the previous iteration, whose body comes before it.
    let builder = &step.builder;
    let stop = || builder.ret(builder.module.truth(true));
    if job.exits.may_overshoot {
        let number = exit_number(builder, step.function.parameter(1));
        builder.leave_if(builder.compare(Predicate::LLVMIntNE, number, builder.word(0)), stop);
    }
    if let Some((_, leaves_on_true)) = exit_of(of.latch(), of).filter(|_| tests_exit) {
        let test = step.evaluate(&mut copy, of.latch().terminator().operand(0));
        builder.leave_if(if leaves_on_true { test } else { builder.is_zero(test) }, stop);
    }
    let next = |&phi: &Value| (phi, step.evaluate(&mut copy, phi.incoming_from(of.latch())));
    let next_copy = Copy::with(phis.iter().map(next));

    for (writer, mut copy) in [(&first, first_copy), (&step, next_copy)] {
        let values = known.iter().map(|&value| writer.evaluate(&mut copy, value));
        let values: Vec<Value> = [writer.function.parameter(1)].into_iter().chain(values).collect();
        program.write_site(&writer.builder, Target::split(body), &values[..=phis.len()]);
        program.write_site(&writer.builder, as_next_step(step.function), &values);
        writer.builder.ret(program.module.truth(false));
    }
    split::into_tasks(program, first.function);
    split::into_tasks(program, step.function);
    first.function
}

/// Starts the loop, and returns its environment.
pub(super) fn launch(
    program: &mut Program,
    job: &Job,
    builder: &Builder,
    remark: &mut Remark,
) -> Value {
    let (module, phis) = (program.module, passed_on(&job.plan.carried));
    let (writer, copy) = add_function(job, "iteration", &phis);
    let body = writer.function;
    let next = matches!(job.plan.form, Form::IterationChain).then(|| as_next_step(body));
    writer.write_iteration(program, copy, Sums::Spawned, next);
    program.parallelise(body, Home::Tasks);
    let first;
    (first, remark.form) = match &job.plan.form {
        Form::SpawnerChain { slice, tests_exit } => {
            (write_steps(program, job, body, slice, *tests_exit), "spawner chain")
        }
        _ => (body, "iteration chain"),
    };

    let environment = job.write_environment(builder, None);
    let arguments: Vec<Value> =
        [environment].into_iter().chain(phis.iter().map(|phi| job.starts[phi])).collect();
    let start = job.add_function("chain", module.void().function(&types(&arguments)));
    let inside = Builder::at_end(start.add_block());
    isa::deepen(&inside);
    let placement = (Hint::Anywhere, EnqueueFlags::empty());
    program.enqueue(&inside, Target::split(first), inside.word(0), placement, &start.parameters());
    if !job.exits.are_read {
        inside.call_named("__t4_free_after_loop", module.void(), &[start.parameter(0)]);
    }
    inside.ret_void();
    program.write_site(builder, Target::plain(start), &arguments);
    environment
}
