//! Random instruction words and system-call arguments never make the simulator panic.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use swarmsim_machine::workload::{
    EffectOutcome, Memory, NoTracer, Op, TaskDescriptor, ThreadId, Workload,
};
use swarmsim_riscv::ProgramOptions;
use tempfile::TempDir;

use crate::driver::{Driver, Log, Mode};
use crate::seeds;
use crate::toolchain::assemble_with;

/// Tasks start all over random code, as misspeculated ones might, and no effect is performed.
#[test]
fn random_words_run_alike_at_any_run_ahead() {
    const CODE: u64 = 0x20_0000;
    const WORDS: u64 = 20_000;
    for seed in seeds(2) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let text: String =
            (0..WORDS).map(|_| format!(".4byte {}\n", random.random::<u32>())).collect();
        let executable = assemble_with(&text, &["-static", &format!("-Wl,-Ttext={CODE:#x}")]);
        let mut programs =
            [0; 3].map(|_| Driver::new(&executable.bytes, Mode::RunAhead, &[]).program);
        let (thread, mut log) = (ThreadId::of_core(0), Log::default());
        for function in CODE - 2..CODE + 4 * WORDS + 2 {
            let task =
                TaskDescriptor { function, arguments: random.random(), ..Default::default() };
            let reply = random.random();
            let mut limits = [(1, false), (100, false), (100, true)].into_iter();
            let [single, ahead, traced] = programs.each_mut().map(|program| {
                let (limit, is_traced) = limits.next().unwrap();
                program.start_task(thread, &task);
                let (mut count, mut requests) = (0, Vec::new());
                loop {
                    let step = match is_traced {
                        true => program.advance(thread, reply, limit, &mut log),
                        false => program.advance(thread, reply, limit, &mut NoTracer),
                    };
                    count += step.instructions;
                    match step.op {
                        _ if count > 60 => return requests,
                        Op::Pause => continue,
                        Op::Load { address, size } => _ = program.memory().load(address, size),
                        Op::Enqueue => _ = program.child(thread),
                        _ => {}
                    }
                    requests.push((count, step.op));
                    if matches!(step.op, Op::Effect(_) | Op::Finish { .. }) {
                        return requests;
                    }
                }
            });
            assert!(single == ahead && single == traced, "seed {seed}, {function:#x}");
        }
    }
}

/// Makes the calls in standard input, each a number and six arguments.
const CALLER: &str = "
    1: li a0, 100; lla a1, call; li a2, 56; li a7, 63; ecall
    blez a0, 2f
    ld a7, (a1); ld a0, 8(a1); ld a2, 24(a1); ld a3, 32(a1); ld a4, 40(a1); ld a5, 48(a1); ld a1, 16(a1)
    ecall
    j 1b
    2: li a0, 0; li a7, 93; ecall
    .bss
    call: .skip 56";

/// Relative names, which are the only strings that calls on paths can reach.
const NAMES: u64 = 0x30_0000;
const SCRATCH: u64 = 0x40_0000;

/// The calls that take paths, with the positions of those arguments.
const PATH_CALLS: [(u64, &[usize]); 14] = [
    (34, &[1]),
    (35, &[1]),
    (36, &[0, 2]),
    (37, &[1, 3]),
    (45, &[0]),
    (48, &[1]),
    (49, &[0]),
    (53, &[1]),
    (56, &[1]),
    (78, &[1]),
    (79, &[1]),
    (276, &[1, 3]),
    (291, &[1]),
    (439, &[1]),
];

/// The calls that change the address space, and so could change the names.
const MAPPING_CALLS: [u64; 6] = [214, 215, 216, 222, 226, 233];

fn wild_argument(random: &mut ChaCha8Rng) -> u64 {
    let (small, any) = (random.random_range(0..8), random.random());
    let page = 4096 * random.random_range(0..8);
    let choices = [
        0,
        1,
        3,
        small,
        small,
        small,
        0o102,
        0x22,
        0x32,
        -100_i64 as u64,
        u64::MAX - small,
        any,
        1 << 63,
        i64::MAX as u64,
        page,
        SCRATCH + page,
        SCRATCH + page,
        SCRATCH + small,
        (24 << 30) - page,
        (1 << 36) - small,
        page.wrapping_neg(),
    ];
    *choices.choose(random).unwrap()
}

fn wild_call(random: &mut ChaCha8Rng, with_paths: bool) -> [u64; 7] {
    let mut call = [0; 7].map(|_| wild_argument(random));
    let (path_call, positions) = *PATH_CALLS.choose(random).unwrap();
    call[0] = loop {
        let number = match random.random_range(0..3) {
            0 if with_paths => break path_call,
            0 => *MAPPING_CALLS.choose(random).unwrap(),
            1 => random.random_range(23..84),
            _ => random.random_range(0..450),
        };
        let takes_paths = PATH_CALLS.iter().any(|&(other, _)| other == number);
        if !(takes_paths || with_paths && MAPPING_CALLS.contains(&number)) {
            break number;
        }
    };
    if call[0] == path_call {
        for position in positions {
            call[1 + position] =
                *[NAMES, NAMES + 1, NAMES + 2, NAMES + 4, NAMES + 6, 8].choose(random).unwrap();
        }
    }
    // Reads, writes and files of many gigabytes are valid, but slow.
    let sizes: &[usize] = match call[0] {
        45 | 46 | 62 | 278 => &[2],
        63..=70 => &[3, 4],
        _ => &[],
    };
    for &position in sizes {
        if call[position] as i64 > 0 || call[0] == 278 {
            call[position] %= 100_000;
        }
    }
    call
}

#[test]
fn wild_system_calls_end_in_an_orderly_way() {
    // The program moves its input out of the way, and enters the folder that its argument names.
    let text = format!(
        "li a0, 0; li a1, 100; li a2, 0; li a7, 24; ecall; li a0, 0; li a7, 57; ecall
        ld a0, 16(sp); li a7, 49; ecall; beqz a0, 1f; unimp
        {CALLER}
        .section .names, \"a\"; .asciz \"a\", \"b\", \".\", \"a/b\"
        .section .scratch, \"aw\"; .skip 32768"
    );
    let sections =
        format!("-Wl,--section-start=.names={NAMES:#x},--section-start=.scratch={SCRATCH:#x}");
    let executable = assemble_with(&text, &["-static", &sections]);
    let mut completed = 0;
    for seed in seeds(300) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let calls = (0..100).flat_map(|_| wild_call(&mut random, seed % 2 == 0));
        let input: Vec<u8> = calls.flat_map(u64::to_le_bytes).collect();
        let folder = TempDir::new().unwrap();
        let options = ProgramOptions {
            arguments: vec![folder.path().into()],
            memory_limit: 16 << 20,
            ..Default::default()
        };
        let mut driver = Driver::with(&executable.bytes, Mode::RunAhead, options, &input);
        driver.patience = 100_000;
        completed += u64::from(driver.run() == EffectOutcome::Exit(0));
    }
    assert!(completed * 4 > seeds(300).end, "only {completed} runs made all their calls");
}
