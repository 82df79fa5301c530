//! Loops whose iterations depend only on their numbers. The spawners of `runtime/loops.c` hand out
//! *chunks* of them to a worker: from a balanced tree if their count is known, or else progressively.
//!
//! Numbers start at an offset, chosen so that chunks begin where cache lines do.

use swarmsim_abi::instruction::Service;
use swarmsim_abi::{EnqueueFlags, LINE_BYTES};

use super::body::{Sums, Writer};
use super::environment::{self, Field, exit_address, exit_number};
use super::{Job, batch, trip_count};
use crate::analysis::address::{Stream, entry_value, streams};
use crate::analysis::carried::Carried;
use crate::analysis::effects::BUCKET;
use crate::edit::{Copy, remove_dead_code};
use crate::isa::{self, Hint};
use crate::llvm::{Builder, Function, Opcode::*, Predicate::*, Value};
use crate::options::{Limit, Options, Technique};
use crate::passes::sites::{FRESH, Target, task_signature};
use crate::passes::{Home, Program, chosen_tasks};
use crate::report::{Change, Remark};

/// An iteration with no parallel work of its own is left whole, up to this many instructions.
const LONGEST_LEAF: u64 = 8192;

/// Loops over one array may have chunks of different sizes. If they are short, a hint covers this
/// much, so that each part of the array stays on one tile from loop to loop.
const HINT_BYTES: u64 = 8 * LINE_BYTES;
const LONGEST_SHARING_HINT: u64 = 512;

/// A worker that a profile lengthens runs iterations of up to this many instructions in groups.
const LONGEST_UNROLLED: u64 = 24;
const UNROLLED: u64 = 4;

/// How many iterations a worker runs: enough to repay a task, and to write only whole lines.
fn chunk_size(job: &Job, streams: &[Stream], options: &Options) -> u64 {
    // A chosen task ends its worker, and the rest of a chunk would only wait for that.
    if !options.uses(Technique::Coarsen) || job.plan.has_chosen_tasks {
        return 1;
    } else if !job.plan.stretches.is_empty() {
        return batch::size(job, options).unwrap_or(1);
    } else if let Some(sharers) = bucket_sharers(job) {
        return sharers;
    }
    let (work, cost) = (options.limit(Limit::TaskWork), job.iteration_cost);
    // Longer chunks conflict more if they store; but a reduction's have a second task to repay.
    let is_light = !streams.iter().any(|stream| stream.is_store) || job.reductions.len() > 0;
    let for_cost = ((work << u8::from(is_light)) / cost).max(1).next_power_of_two();
    let for_lines = streams.iter().filter(|stream| stream.is_store).filter_map(|stream| {
        let bytes = stream.stride.unsigned_abs();
        let size = LINE_BYTES >> bytes.trailing_zeros().min(LINE_BYTES.ilog2());
        let is_affordable =
            job.plan.advice.needs_whole_lines || size.saturating_mul(cost) <= LONGEST_LEAF;
        (size * bytes <= 64 * LINE_BYTES && is_affordable).then_some(size)
    });
    // If it costs little, fill the whole of what a hint covers.
    let for_hint = streams
        .first()
        .filter(|stream| stream.is_store)
        .map(|stream| HINT_BYTES / stream.stride.unsigned_abs());
    let for_hint =
        for_hint.filter(|size| size.is_power_of_two() && size.saturating_mul(cost) <= 4 * work);
    for_lines.chain(for_hint).fold(for_cost, u64::max)
}

/// How many iterations share a bucket, if the loop appends to a privatised list.
fn bucket_sharers(job: &Job) -> Option<u64> {
    job.of.instructions().find_map(|at| at.tag(BUCKET)?.parse().ok()).filter(|_| job.has_list())
}

fn is_leaf(job: &Job) -> bool {
    let is_short = !job.plan.is_nested && job.iteration_cost <= LONGEST_LEAF;
    job.plan.is_flat || is_short && job.plan.stretches.is_empty()
}

/// The most iterations that a worker may get, when there are many for each core.
fn longest_chunk(job: &Job, chunk: u64, options: &Options) -> u64 {
    let may_grow = options.uses(Technique::Coarsen)
        && job.plan.advice.calm_iterations.is_some()
        && is_leaf(job);
    let affordable = LONGEST_LEAF / chunk.saturating_mul(job.iteration_cost);
    let growth = if may_grow { affordable.min(options.limit(Limit::ProfileGrowth)) } else { 1 };
    chunk << growth.max(1).ilog2()
}

/// The number to give the iteration that accesses `address`, so that each multiple of `chunk`
/// begins a line (or ends one, going down).
fn aligning_offset(builder: &Builder, address: Value, stride: i64, chunk: u64) -> Value {
    let shift = stride.trailing_zeros();
    let odd = (stride >> shift) as u64;
    // Newton's iteration for the inverse modulo 2^64.
    let inverse = (0..5).fold(odd, |x, _| x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x))));
    let units = builder.binary(LLVMLShr, address, builder.word(shift.into()));
    let units = builder.add(units, builder.word((stride < 0).into()));
    builder.and(builder.mul(units, builder.word(inverse)), builder.word(chunk - 1))
}

/// The value that `value` has in the first iteration.
fn first_value(builder: &Builder, job: &Job, known: &mut Copy, value: Value) -> Value {
    let import = |known: &mut Copy, value| first_value(builder, job, known, value);
    known.get(value, &|known, value| match job.of.defines(value) {
        true if value.is_phi() => import(known, entry_value(value, job.of).expect("it is linear")),
        true => known.recompute(builder, value, &import),
        false => value,
    })
}

/// `start`, an integer or a pointer, plus `times` steps.
fn advance(builder: &Builder, start: Value, step: Value, times: Value) -> Value {
    let distance = builder.mul(builder.resize(times, step.ty(), false), step);
    if start.ty().is_pointer() {
        builder.advance(start, distance)
    } else {
        builder.add(start, distance)
    }
}

/// Starts a loop that `repeats` so many times, if that is known. Returns its environment.
pub(super) fn launch(
    program: &mut Program,
    job: &Job,
    builder: &Builder,
    repeats: Option<Value>,
    remark: &mut Remark,
) -> Value {
    let (module, options) = (program.module, program.options);
    let streams = streams(job.of);
    let chunk = chunk_size(job, &streams, options);
    let longest = longest_chunk(job, chunk, options);
    let lead = streams.first().map(|stream| {
        let mut known = Copy::with(job.starts.iter().map(|(&phi, &start)| (phi, start)));
        let address = first_value(builder, job, &mut known, stream.address);
        (builder.pack(builder.freeze(address)), stream)
    });
    let first = match lead {
        Some((address, stream)) if chunk > 1 && bucket_sharers(job).is_none() => {
            aligning_offset(builder, address, stream.stride, chunk)
        }
        _ => builder.word(0),
    };
    let back_to_zero = builder.sub(builder.word(0), first);

    let last = repeats.map(|repeats| builder.instruction_for(builder.add(first, repeats)));
    let inductions = job.plan.carried.iter().filter_map(|(phi, kind)| {
        let Carried::Induction(induction) = kind else { return None };
        let ty = if phi.ty().is_pointer() { module.integer(64) } else { phi.ty() };
        let step = trip_count::step(builder, induction, ty);
        Some([*phi, advance(builder, job.starts[phi], step, back_to_zero), step])
    });
    let worker = write_worker(
        program,
        job,
        (&inductions.collect::<Vec<_>>(), first),
        [chunk, longest],
        last,
    );

    let environment = job.write_environment(builder, repeats);
    let (mut stride, mut hint_bytes, mut flags) = (0, LINE_BYTES, EnqueueFlags::NOHINT);
    if let Some((address, stream)) = lead.filter(|_| options.uses(Technique::Hints)) {
        stride = stream.stride as u64;
        let base = advance(builder, address, builder.word(stride), back_to_zero);
        environment::set(builder, environment, Field::HintBase, base);
        if chunk.saturating_mul(job.iteration_cost) <= LONGEST_SHARING_HINT
            && chunk.saturating_mul(stream.stride.unsigned_abs()) >= LINE_BYTES
        {
            hint_bytes = HINT_BYTES;
        }
        (flags, remark.hint) = match stream.is_store {
            true => (EnqueueFlags::empty(), Some("the line that it stores to")),
            false => (EnqueueFlags::NONSERIALHINT, Some("the line that it loads")),
        };
    }
    // The fields of `struct shape`.
    let is_shared = options.uses(Technique::Environments);
    let copied_bytes = if is_shared { 0 } else { job.environment.read_only_bytes(module) };
    let numbers = [
        chunk,
        longest,
        job.plan.advice.calm_iterations.unwrap_or(0),
        stride,
        hint_bytes.ilog2().into(),
        flags.bits().into(),
        job.exits.may_overshoot.into(),
        copied_bytes,
    ];
    let shape =
        module.add_constant(&[&[worker.value()], &numbers.map(|it| module.word(it))[..]].concat());
    environment::set(builder, environment, Field::Shape, shape);

    let arguments: Vec<Value> = [environment, first].into_iter().chain(repeats).collect();
    let (name, form) = match repeats {
        Some(_) => ("__t4_balanced_tree", "balanced tree"),
        None => ("__t4_progressive_tree", "progressive tree"),
    };
    let spawner = module.declare(name, module.void().function(&crate::edit::types(&arguments)));
    program.write_site(builder, Target::plain(spawner), &arguments);
    program.report.add_worker(spawner, worker, form);
    (remark.form, remark.iterations_per_task) = (form, Some(chunk));
    remark.profile.extend(job.plan.advice.needs_whole_lines.then_some(Change::Aligned));
    if longest > chunk {
        remark.most_iterations_per_task = Some(longest);
        remark.profile.push(Change::Coarsened);
    }
    environment
}

/// Computes what the previous iteration would have handed to iteration `number`, unless it is `first`.
fn repeat_carried_values(
    writer: &Writer,
    job: &Job,
    copy: &mut Copy,
    inductions: &[[Value; 3]],
    [first, number]: [Value; 2],
) {
    let builder = &writer.builder;
    for &(phi, _) in job.plan.carried.iter().filter(|(_, kind)| matches!(kind, Carried::Repeatable))
    {
        let [first, start] = [first, job.starts[&phi]].map(|value| writer.evaluate(copy, value));
        let mut incoming = vec![(start, builder.block())];
        builder.only_if(builder.compare(LLVMIntNE, number, first), || {
            let mut previous = Copy::default();
            number_inductions(
                writer,
                &mut previous,
                inductions,
                builder.sub(number, builder.word(1)),
            );
            let value = writer.evaluate(&mut previous, phi.incoming_from(job.of.latch()));
            incoming.push((value, builder.block()));
        });
        copy.values.insert(phi, builder.phi(phi.ty(), &incoming));
    }
}

fn number_inductions(writer: &Writer, copy: &mut Copy, inductions: &[[Value; 3]], number: Value) {
    for &[phi, origin, step] in inductions {
        let [origin, step] = [origin, step].map(|value| writer.evaluate(copy, value));
        copy.values.insert(phi, advance(&writer.builder, origin, step, number));
    }
}

/// Writes a function of a state, an iteration's number, the environment, the invariants and, for a
/// leaf, the addresses of the worker's sums. Each induction is a phi, its value at 0 and its step.
/// Also returns whether its spawns are [batched](batch).
fn write_body(
    program: &mut Program,
    job: &Job,
    (inductions, first): (&[[Value; 3]], Value),
    chunk: u64,
) -> (Function, bool) {
    let (module, is_leaf) = (program.module, is_leaf(job));
    let mut parameters = vec![module.pointer(); 3 + if is_leaf { job.reductions.len() } else { 0 }];
    parameters[0] = module.integer(64);
    let function = job.add_function("iteration", task_signature(job.parent, &parameters));
    let given = function.parameters();
    let invariants = given[if program.options.uses(Technique::Environments) { 2 } else { 3 }];

    let (writer, mut copy) = (Writer::new(job, function, given[2], invariants), Copy::default());
    number_inductions(&writer, &mut copy, inductions, given[1]);
    repeat_carried_values(&writer, job, &mut copy, inductions, [first, given[1]]);
    let sums = if is_leaf { Sums::Local(&given[4..]) } else { Sums::Spawned };
    writer.write_iteration(program, copy, sums, None);
    let is_batched = batch::size(job, program.options).is_some() && {
        chosen_tasks::add_sites(program, function);
        remove_dead_code(function);
        batch::spawn_sites(program, function, given[1], chunk)
    };
    if !is_leaf && !is_batched {
        let was_in_tree = std::mem::replace(&mut program.is_in_tree, true);
        program.parallelise(function, Home::Tasks);
        program.is_in_tree = was_in_tree;
    }
    function.add("alwaysinline");
    (function, is_batched)
}

/// Writes a loop over the whole groups of indices below `last`. Returns the first index after them.
fn write_groups(builder: &Builder, last: Value, write: impl Fn(Value)) -> Value {
    let end = builder.and(last, builder.word(UNROLLED.wrapping_neg()));
    builder.only_if(builder.compare(LLVMIntNE, end, builder.word(0)), || {
        let (before, each, after) = (builder.block(), builder.new_block(), builder.new_block());
        builder.jump(each);
        builder.move_to(each);
        let index = builder.phi(last.ty(), &[(builder.word(0), before)]);
        (0..UNROLLED).for_each(|step| write(builder.add(index, builder.word(step))));
        let next = builder.add(index, builder.word(UNROLLED));
        index.add_incoming(next, builder.block());
        builder.branch(builder.compare(LLVMIntNE, next, end), each, after);
        builder.move_to(after);
    });
    end
}

/// Writes the task that runs the iterations from its timestamp up to its first argument.
fn write_worker(
    program: &mut Program,
    job: &Job,
    numbering: (&[[Value; 3]], Value),
    [chunk, longest]: [u64; 2],
    last_number: Option<Value>,
) -> Function {
    let (module, options) = (program.module, program.options);
    let (is_leaf, (body, is_batched)) = (is_leaf(job), write_body(program, job, numbering, chunk));

    let (word, pointer) = (module.integer(64), module.pointer());
    let signature = module.void().function(&[word, word, pointer, pointer]);
    let worker = job.add_function(&format!("worker{chunk}"), signature);
    program.report.add_call(worker, body);
    let [first, end, environment, invariants] = [0, 1, 2, 3].map(|index| worker.parameter(index));
    let builder = Builder::at_end(worker.add_block());
    let mut sums = Vec::new();
    for index in (0..job.reductions.len()).filter(|_| is_leaf) {
        let identity = job.reductions.identity(index);
        sums.push(builder.alloca(identity.ty()));
        builder.store(identity, sums[index]);
    }
    let (each, stopped, done) = (builder.new_block(), builder.new_block(), builder.new_block());
    if job.exits.may_overshoot {
        let is_over =
            builder.compare(LLVMIntNE, exit_number(&builder, environment), builder.word(0));
        builder.leave_if(is_over, || builder.jump(done));
    }
    if is_batched {
        isa::deepen(&builder);
    }
    // The mask changes nothing, but lets LLVM count with an address instead.
    let last = builder.sub(builder.sub(end, first), builder.word(1));
    let last = builder.and(last, builder.word(longest - 1));
    let run = |index: Value| {
        let given = [builder.word(FRESH), builder.add(first, index), environment, invariants];
        builder.call(body, &[&given, &sums[..]].concat())
    };
    let start = if longest > chunk && job.iteration_cost <= LONGEST_UNROLLED {
        write_groups(&builder, last, |index| builder.leave_if(run(index), || builder.jump(done)))
    } else {
        builder.word(0)
    };
    let before = builder.block();
    builder.jump(each);

    builder.move_to(each);
    let done_so_far = builder.phi(word, &[(start, before)]);
    let (stops, next) = (run(done_so_far), builder.add(done_so_far, builder.word(1)));
    // With no loop, LLVM has no reason to keep constants in registers that it must first save.
    let is_more = if longest > 1 {
        builder.compare(LLVMIntNE, done_so_far, last)
    } else {
        module.truth(false)
    };
    builder.leave_if(stops, || builder.jump(stopped));
    done_so_far.add_incoming(next, builder.block());
    builder.branch(is_more, each, done);

    // What an iteration has spawned must come before the rest of the chunk.
    builder.move_to(stopped);
    if !is_leaf && !is_batched && chunk > 1 {
        builder.leave_if(is_more, || {
            isa::request(&builder, Service::Undeepen, builder.word(0));
            let words = [end, environment, invariants].map(|value| builder.pack(value));
            let (hint, flags) = (Hint::Number(builder.word(0)), EnqueueFlags::SAMEHINT);
            isa::enqueue(&builder, worker, builder.add(first, next), hint, flags, &words);
            builder.ret_void();
        });
    }
    builder.jump(done);

    builder.move_to(done);
    if let Some(last) = last_number.filter(|_| is_leaf && job.exits.only_end_sums(job)) {
        let last = job.environment.load(&builder, environment, last, true);
        let is_last = builder.compare(LLVMIntUGT, end, last);
        builder.only_if(is_last, || {
            _ = builder.store(builder.word(1), exit_address(&builder, environment))
        });
    }
    if !sums.is_empty() {
        let values = sums.iter().map(|&sum| builder.load(sum.allocated_type(), sum));
        let values: Vec<Value> = values.collect();
        builder.only_if(job.reductions.any_matters(&builder, &values), || {
            let slots = job.environment.load(&builder, environment, job.reductions.slots, true);
            let contributor = job.reductions.contributor(module);
            program.spawn(&builder, contributor, first, &[&[slots], &values[..]].concat());
        });
    }
    if !options.uses(Technique::Environments) {
        isa::free(&builder, invariants);
    }
    builder.ret_void();
    // So that invariants which only some iterations use are still loaded only once.
    let holder = if options.uses(Technique::Environments) { 2 } else { 3 };
    worker.promise_readable(holder, job.environment.read_only_bytes(module));
    worker
}
