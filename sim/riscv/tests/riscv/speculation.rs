//! On the real machine, what a misspeculated task does leaves no trace.

use swarmsim_machine::{Config, Ending, RunOptions, simulate};
use swarmsim_riscv::{Program, ProgramOptions, Streams};

use crate::toolchain::{CLANG, build};

#[test]
fn misspeculated_faults_calls_and_loops_have_no_effect() {
    let executable = build(CLANG, "speculation.c");
    let (status, expected) = executable.run_in_qemu(&["serial"], b"");
    assert_eq!(status, 0);
    for (preset, cores) in [
        ("t4-inorder", 1),
        ("t4-inorder", 4),
        ("t4-inorder", 64),
        ("t4", 16),
        ("hints", 16),
        ("tls", 16),
    ] {
        let mut config = Config::preset(preset).unwrap();
        config.cores = cores;
        let [ahead, in_step] = [256, 1].map(|run_ahead| {
            let (streams, output, _) = Streams::captured(Vec::new());
            let options = ProgramOptions { streams, ..Default::default() };
            let mut program = Program::load(&executable.bytes, options).unwrap();
            let options = RunOptions {
                verify: true,
                run_ahead,
                max_cycles: Some(50_000_000),
                ..Default::default()
            };
            let mut outcome = simulate(&config, &options, &mut program).unwrap();
            assert_eq!(outcome.ending, Ending::Exited(0), "{preset}, {cores} cores");
            assert_eq!(String::from_utf8(output.contents()), String::from_utf8(expected.clone()));
            outcome.stats.host = Default::default();
            outcome.stats
        });
        assert!(cores == 1 || ahead.tasks.aborted > 100);
        assert_eq!(ahead, in_step, "{preset}, {cores} cores");
    }
}
