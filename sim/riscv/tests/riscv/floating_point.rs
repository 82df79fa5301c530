//! Every floating-point operation agrees with qemu on operands chosen to be hard to round.

use crate::driver::{Driver, Mode};
use crate::seeds;
use crate::toolchain::{CLANG, assemble, build};

#[test]
fn results_and_flags_agree_with_qemu_in_every_rounding_mode() {
    let executable = build(CLANG, "floating_point.c");
    for seed in seeds(1) {
        let arguments = [&seed.to_string(), "2000"];
        let (status, expected) = executable.run_in_qemu(&arguments, b"");
        let mut driver = Driver::new(&executable.bytes, Mode::Untimed, &arguments);
        assert_eq!((driver.status(), status), (0, 0));
        let output = driver.output_bytes();
        assert_eq!((output.len(), expected.len()), (2000 * 60 * 5 * 48, output.len()));
        for (ours, theirs) in output.chunks(48).zip(expected.chunks(48)) {
            let words = |record: &[u8]| -> Vec<_> {
                record.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect()
            };
            assert!(ours == theirs, "seed {seed}: {:x?}, not {:x?}", words(ours), words(theirs));
        }
    }
}

/// The bits of `f0` and the flags, after `text`.
fn result_of(text: &str) -> (u64, u8) {
    let executable = assemble(&format!(
        "{text}
        fsd f0, (sp); li a0, 1; mv a1, sp; li a2, 8; li a7, 64; ecall
        frflags a0; li a7, 93; ecall"
    ));
    let mut driver = Driver::new(&executable.bytes, Mode::RunAhead, &[]);
    let flags = driver.status();
    (u64::from_le_bytes(driver.output_bytes().try_into().unwrap()), flags)
}

#[test]
fn flags_accumulate() {
    let text = "li t0, 1; fcvt.d.w f1, t0; li t0, 3; fcvt.d.w f3, t0
        fdiv.d f0, f1, f3; fdiv.d f0, f1, f2; fadd.d f0, f1, f1";
    assert_eq!(result_of(text), (2f64.to_bits(), 0b01001));
}

#[test]
fn a_badly_boxed_single_is_a_quiet_nan() {
    let text = "li t0, 0x3f800000; fmv.d.x f1, t0; fadd.s f0, f1, f1";
    assert_eq!(result_of(text), (0xffff_ffff_7fc0_0000, 0));
}

#[test]
fn nan_payloads_and_the_hosts_sign_do_not_leak() {
    const CANONICAL: u64 = 0x7ff8 << 48;
    assert_eq!(result_of("li t0, -5; fmv.d.x f1, t0; fmul.d f0, f1, f1"), (CANONICAL, 0));
    assert_eq!(result_of("fdiv.d f0, f1, f1"), (CANONICAL, 0b10000));
}
