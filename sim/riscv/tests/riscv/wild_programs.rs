//! Random instruction words mean the same however they are run.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use swarmsim_machine::workload::{Memory, NoTracer, Op, TaskDescriptor, ThreadId, Workload};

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
