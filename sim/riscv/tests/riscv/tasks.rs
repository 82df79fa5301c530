//! What the machine sees: steps, tasks, blocks and per-thread slots.

use swarmsim_abi::instruction::Service;
use swarmsim_machine::workload::{
    EffectKind, EffectOutcome, EnqueueFlags, InstructionClass, Layout, NoTracer, Op, Step,
    TaskDescriptor, ThreadId, Workload,
};

use crate::driver::{Driver, MODES, Mode, TASK_CORE};
use crate::toolchain::{CLANG, assemble, build};

const EXIT: &str = "li a7, 93; ecall";

fn service(service: Service, rd: &str, rs1: &str, rs2: &str) -> String {
    format!(".insn r 0x0b, 7, {}, {rd}, {rs1}, {rs2}", service as u8)
}

fn bare(request: Service) -> String {
    service(request, "x0", "x0", "x0")
}

/// Runs `before`, then each of `tasks`, then `after`, which leaves the exit status in `a0`.
fn with_tasks(mode: Mode, before: &str, tasks: &[&str], after: &str) -> (u8, Driver) {
    let mut text = format!("{before}\n");
    for index in 0..tasks.len() {
        text += &format!("lla t0, task{index}; .insn s 0x0b, 5, x0, 0(t0)\n");
    }
    text += &format!("{}\n{after}\n{EXIT}\n", bare(Service::Run));
    for (index, task) in tasks.iter().enumerate() {
        text += &format!(".type task{index}, @function\ntask{index}: {task}\nret\n");
    }
    let mut driver = Driver::new(&assemble(&text).bytes, mode, &[]);
    driver.keeps_requests = true;
    (driver.status(), driver)
}

fn stored_values(driver: &Driver) -> Vec<u64> {
    let value =
        |(_, op): &(u64, Op)| if let Op::Store { value, .. } = *op { Some(value) } else { None };
    driver.log.requests.iter().filter_map(value).collect()
}

#[test]
fn each_request_comes_with_its_exact_instruction_count() {
    let text = format!(
        "li s0, 1; slli s0, s0, 35; li t0, 100
        1: addi t0, t0, -1; bnez t0, 1b
        li t1, 5; amoadd.w t2, t1, (s0); lr.d a0, (s0); sc.d t2, t1, (s0); sc.d t2, t1, (s0); {EXIT}"
    );
    let (executable, address) = (assemble(&text), 1 << 35);
    for mode in [Mode::RunAhead, Mode::SingleStep, Mode::Traced] {
        let mut driver = Driver::new(&executable.bytes, mode, &[]);
        driver.keeps_requests = true;
        assert_eq!(driver.status(), 5);
        let expected = [
            (205, Op::Load { address, size: 4 }),
            (205, Op::Store { address, size: 4, value: 5 }),
            (206, Op::Load { address, size: 8 }),
            (207, Op::Store { address, size: 8, value: 5 }),
            (210, Op::Effect(EffectKind::SystemCall)),
        ];
        assert_eq!(driver.log.requests, expected);
    }
}

#[test]
fn run_ahead_changes_no_request_and_blocks_cover_every_instruction() {
    let executable = build(CLANG, "signals.c");
    let [ahead, single, traced] = [Mode::RunAhead, Mode::SingleStep, Mode::Traced].map(|mode| {
        let mut driver = Driver::new(&executable.bytes, mode, &[]);
        driver.keeps_requests = true;
        driver.run();
        driver
    });
    assert!(ahead.log.requests == single.log.requests && ahead.log.requests == traced.log.requests);
    let lengths = traced.log.blocks.iter().map(|&id| traced.program.block(id).instructions.len());
    assert_eq!(lengths.sum::<usize>() as u64, traced.log.instructions);
}

#[test]
fn blocks_give_classes_and_registers() {
    let text =
        format!("1: fmadd.d f1, f2, f3, f4; sd a1, 8(sp); divw x0, a2, x0; bnez a3, 1b; {EXIT}");
    let mut driver = Driver::new(&assemble(&text).bytes, Mode::Traced, &[]);
    driver.run();
    let [first, second] = [0, 1].map(|index| driver.program.block(driver.log.blocks[index]));
    let number = |register: Option<std::num::NonZeroU8>| register.map_or(0, |number| number.get());
    let described: Vec<_> = (first.instructions.iter())
        .map(|i| (i.bytes, i.class, number(i.destination), i.sources.map(number)))
        .collect();
    let expected = [
        (4, InstructionClass::FloatMultiply, 33, [34, 35, 36]),
        (2, InstructionClass::Store, 0, [2, 11, 0]),
        (4, InstructionClass::Divide32, 0, [12, 0, 0]),
        (2, InstructionClass::Branch, 0, [13, 0, 0]),
    ];
    assert_eq!((&described[..], second.address), (&expected[..], first.address + 12));
}

#[test]
fn an_enqueue_describes_its_child() {
    let text = format!(
        "li a0, 9; li a1, 1; li a2, 2; li a3, 3; li a6, 0x1008; li t0, 64; li t1, 7
        .insn s 0x0b, 2, t1, -2047(t0); .insn s 0x0b, 0, t1, 1024(t0); {EXIT}"
    );
    let mut driver = Driver::new(&assemble(&text).bytes, Mode::RunAhead, &[]);
    driver.run();
    let child = |arguments, argument_count, flags| TaskDescriptor {
        function: 64,
        timestamp: 9,
        hint: 7,
        arguments,
        argument_count,
        flags,
    };
    let expected = [
        child([1, 2, 0, 0, 0], 2, EnqueueFlags::NOHINT | EnqueueFlags::SUBDOMAIN),
        child([0; 5], 0, EnqueueFlags::PRODUCER | EnqueueFlags::SUPERDOMAIN),
    ];
    assert_eq!(driver.log.children, expected);
}

#[test]
fn a_task_starts_with_its_arguments_and_nothing_of_the_last_task() {
    let before = "li gp, 11; li tp, 12; li a0, 13; li a5, 14; li s1, 99; fsrmi 3; fsflagsi 4";
    let untidy = "li s1, 15; fcvt.d.w f9, s1; fsflagsi 1; li gp, 0; addi t0, sp, -8; lr.d t1, (t0)";
    let show = "addi t0, sp, -8; sc.d t1, x0, (t0); frcsr t2
        .irp r, gp, tp, a0, a5, s1, t1, t2, sp; sd \\r, (t0); .endr; fsd f9, (t0)";
    let (flags, driver) = with_tasks(Mode::RunAhead, before, &[untidy, show], "frflags a0");
    let top = Layout::default().stack(TASK_CORE).end;
    assert_eq!(stored_values(&driver), [11, 12, 13, 14, 0, 1, 3 << 5, top, 0]);
    assert_eq!(flags, 5);
    assert_eq!(driver.program.function_name(driver.log.children[1].function), "task1");
}

#[test]
fn a_task_ends_in_the_step_of_its_last_instruction() {
    let executable = assemble("lla t0, 1f; .insn s 0x0b, 0, x0, 0(t0); 1: nop; ret");
    for (limit, expected) in [(1, &[1, 1][..]), (2, &[2])] {
        let mut program = Driver::new(&executable.bytes, Mode::RunAhead, &[]).program;
        assert_eq!(program.advance_untimed(ThreadId::MAIN, 0).op, Op::Enqueue);
        let (task, thread) = (program.child(ThreadId::MAIN), ThreadId::of_core(0));
        program.start_task(thread, &task);
        let steps: Vec<Step> =
            expected.iter().map(|_| program.advance(thread, 0, limit, &mut NoTracer)).collect();
        assert_eq!(steps.iter().map(|step| step.instructions).collect::<Vec<_>>(), expected);
        assert_eq!(steps.last().unwrap().op, Op::Finish { flags: 0 });
    }
}

#[test]
fn only_a_lasting_change_of_rounding_mode_restarts_later_tasks() {
    let finish_early = format!("fsrmi 2; {}; unimp", bare(Service::Finish));
    let tasks = ["fsrmi 1; fsrmi 0", &finish_early, "frrm t0; sd t0, -8(sp)"];
    let (mode, driver) = with_tasks(Mode::RunAhead, "", &tasks, "frrm a0");
    assert_eq!((mode, stored_values(&driver)), (2, vec![2]));
    assert_eq!(driver.log.outcomes, [EffectOutcome::RestartLaterTasks]);
}

#[test]
fn a_task_can_take_the_committed_flags() {
    let take = format!("{}; frflags t0; sd t0, -8(sp); fsflags x0", bare(Service::TakeFloatFlags));
    let (flags, driver) =
        with_tasks(Mode::RunAhead, "fsflagsi 1", &["fsflagsi 2", &take], "frflags a0");
    assert_eq!((flags, stored_values(&driver)), (0, vec![3]));
}

#[test]
fn the_main_thread_survives_a_task_that_empties_the_code_cache() {
    for mode in MODES {
        let (status, driver) = with_tasks(mode, "li s1, 6", &["fence.i; nop"], "addi a0, s1, 1");
        assert_eq!((status, driver.log.outcomes), (7, vec![EffectOutcome::RestartLaterTasks]));
    }
}

#[test]
fn printing_waits_for_the_next_advance_and_is_bounded() {
    let print = service(Service::Print, "x0", "t0", "t1");
    let text = format!("li t0, 1 << 35; li t1, -1; {print}; li t0, 0; {print}; {EXIT}");
    let mut driver = Driver::new(&assemble(&text).bytes, Mode::RunAhead, &[]);
    assert_eq!(driver.program.advance(ThreadId::MAIN, 0, 100, &mut NoTracer).op, Op::Pause);
    assert_eq!(driver.output(), "");
    assert_eq!((driver.status(), driver.output().len()), (0, 4096));
}

#[test]
fn per_thread_slots_are_found_through_arithmetic_and_spills() {
    let task = format!(
        "li s0, 1 << 35; {}
        slli t1, t0, 32; srli t1, t1, 29; add t1, t1, s0; ld t2, 8(t1)
        sw t0, -4(sp); lwu t3, -4(sp); li t4, 24; mul t3, t4, t3; sub t3, s0, t3; sd x0, (t3)
        andi t1, t0, 255; slli t1, t1, 6; ori t1, t1, 8; add t1, s0, t1; amoadd.d x0, t4, (t1)
        sc.d x0, x0, (t1); ld t2, (s0)
        andi t1, t0, 1; add t1, t1, s0; lb t2, (t1)
        sw x0, -4(sp); lw t3, -4(sp); add t3, t3, s0; lb t2, (t3)",
        service(Service::ThreadId, "t0", "x0", "x0")
    );
    let later = "li s0, 1 << 35; add t0, t0, s0; lb t2, (t0)";
    let (_, driver) = with_tasks(Mode::Traced, "", &[&task, later], "");
    assert_eq!(driver.log.strides, [8, -24, 64, 64]);
}
