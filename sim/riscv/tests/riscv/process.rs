//! Determinism, limits, refusals and deaths.

use std::sync::LazyLock;

use swarmsim_machine::workload::{AccessKind, EffectOutcome, ThreadId, Workload};
use swarmsim_riscv::ProgramOptions;
use tempfile::TempDir;

use crate::driver::{Driver, MODES, Mode};
use crate::toolchain::{CLANG, assemble, build};

static SCENARIOS: LazyLock<Vec<u8>> = LazyLock::new(|| build(CLANG, "scenarios.c").bytes);

fn completed(arguments: &[&str]) -> Driver {
    let mut driver = Driver::new(&SCENARIOS, Mode::Untimed, arguments);
    assert_eq!(driver.status(), 0);
    driver
}

fn failure(driver: &mut Driver) -> String {
    match driver.run() {
        EffectOutcome::Failure(message) => message,
        other => panic!("{other:?}"),
    }
}

#[test]
fn start_up_probes_fail_quietly_and_an_unknown_call_warns_once() {
    let driver = completed(&["probes"]);
    assert_eq!(driver.output().matches("Function not implemented").count(), 4);
    assert_eq!(
        driver.error(),
        "swarmsim: warning: system call 9999 is not supported, and returns ENOSYS\n"
    );
}

#[test]
fn a_break_that_shrinks_and_regrows_gives_zeroes() {
    assert_eq!(completed(&["regrow"]).output(), "sum = 100\n");
}

#[test]
fn a_long_loop_of_mmap_and_munmap_does_not_grow() {
    let mut driver = completed(&["churn"]);
    assert_eq!(driver.output(), "stale = 0\n");
    assert!(driver.program.memory().peak_bytes() < 2 << 20);
}

#[test]
fn the_memory_limit_stops_the_run_with_a_message() {
    for mode in MODES {
        let options = ProgramOptions {
            arguments: vec!["hoard".into()],
            memory_limit: 4 << 20,
            ..Default::default()
        };
        let message = failure(&mut Driver::with(&SCENARIOS, mode, options, b""));
        assert!(message.contains("limit of 4 MB"), "{message}");
    }
}

#[test]
fn the_surroundings_depend_only_on_the_options() {
    let lines = |seed, environment| {
        let options = ProgramOptions {
            arguments: vec!["surroundings".into()],
            seed,
            environment,
            ..Default::default()
        };
        let mut driver = Driver::with(&SCENARIOS, Mode::Untimed, options, b"");
        assert_eq!(driver.status(), 0);
        driver.output().lines().skip(1).map(String::from).collect::<Vec<_>>()
    };
    let usual = lines(0, vec![]);
    assert_eq!(usual[0], "program (null) riscv64 0 1577836860 1577836800 1");
    assert_eq!(usual, lines(0, vec![]));
    let other = lines(1, vec!["HOME=/home".into()]);
    assert!(other[0].starts_with("program /home "));
    assert!(usual[2].split(' ').zip(other[2].split(' ')).all(|(a, b)| a != b));
}

#[test]
fn clocks_and_counters_follow_the_cycle_count() {
    let counter = assemble("nop; nop; rdcycle a0; li a7, 93; ecall");
    assert_eq!(Driver::new(&counter.bytes, Mode::Untimed, &[]).status(), 3);
    let clock = assemble(
        ".rept 96; nop; .endr; li a0, 1; mv a1, sp; li a7, 113; ecall; ld a0, 8(sp); li a7, 93; ecall",
    );
    assert_eq!(Driver::new(&clock.bytes, Mode::Untimed, &[]).status(), 50);
}

#[test]
fn only_files_that_were_there_to_read_are_listed() {
    let folder = TempDir::new().unwrap();
    let input = folder.path().canonicalize().unwrap().join("input");
    std::fs::write(&input, "").unwrap();
    assert_eq!(
        completed(&["reads", folder.path().to_str().unwrap()]).program.files_read(),
        [input]
    );
}

#[test]
fn threads_processes_and_sockets_are_refused() {
    for (scenario, words) in
        [("thread", "start a thread"), ("process", "start a process"), ("network", "open a socket")]
    {
        let message = failure(&mut Driver::new(&SCENARIOS, Mode::Untimed, &[scenario]));
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn deaths_have_linuxs_signals() {
    let deaths = [
        ("illegal", 4),
        ("trap", 5),
        ("abort", 6),
        ("misaligned", 7),
        ("wild_jump", 11),
        ("constant", 11),
        ("broken_pipe", 13),
    ];
    for (scenario, signal) in deaths {
        for mode in MODES {
            assert_eq!(
                Driver::new(&SCENARIOS, mode, &[scenario]).status(),
                128 + signal,
                "{scenario}"
            );
        }
    }
}

#[test]
fn a_fault_has_a_function_and_a_source_line() {
    let mut driver = Driver::new(&SCENARIOS, Mode::Untimed, &["constant"]);
    driver.run();
    let source = include_str!("programs/scenarios.c");
    let line = 1 + source.lines().position(|line| line.contains("void constant")).unwrap();
    let position = driver.program.position(ThreadId::MAIN).unwrap();
    assert!(
        position.starts_with("constant+0x") && position.ends_with(&format!("scenarios.c:{line})")),
        "{position}"
    );
}

#[test]
fn calls_claim_the_bytes_that_they_use() {
    let executable = assemble(
        "li s0, 0x40000000
        mv a0, s0; li a1, 8192; li a2, 3; li a3, 0x32; li a7, 222; ecall
        li a0, 0; addi a1, s0, 10; li a2, 100; li a7, 63; ecall
        li a0, 1; addi a1, s0, 11; li a2, 2; li a7, 64; ecall
        mv a0, s0; li a1, 1; li a2, 4; li a7, 233; ecall
        mv a0, s0; li a1, 1; li a2, 1; li a7, 226; ecall
        mv a0, s0; li a1, 8192; li a7, 215; ecall
        li a7, 93; ecall",
    );
    let mut driver = Driver::with(&executable.bytes, Mode::RunAhead, Default::default(), b"abc");
    assert_eq!((driver.status(), driver.output()), (0, "bc".into()));
    let claim = |start: u64, end: u64, kind| (0x4000_0000 + start..0x4000_0000 + end, kind);
    let page = claim(0, 4096, AccessKind::Store);
    let (read, written) = (claim(10, 13, AccessKind::Store), claim(11, 13, AccessKind::Load));
    assert_eq!(
        driver.log.claims,
        [read, written, page.clone(), page, claim(0, 8192, AccessKind::Store)]
    );
}
