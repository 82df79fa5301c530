//! Programs are built with the cross compilers, and where possible compared with `qemu-riscv64`.

mod driver;
mod floating_point;
mod loading;
mod process;
mod sequences;
mod speculation;
mod tasks;
mod toolchain;
mod whole_programs;
mod wild_programs;

/// The seeds of a random test. `SWARMSIM_CAMPAIGN=N` makes it N times as long.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..usual * std::env::var("SWARMSIM_CAMPAIGN").map_or(1, |factor| factor.parse().unwrap())
}
