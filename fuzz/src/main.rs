//! Every target in one binary, which `scripts/fuzz` builds and runs.

#![no_main]

use std::sync::LazyLock;

use swarmsim_fuzz::{Target, target};

static TARGET: LazyLock<Target> = LazyLock::new(|| {
    let name = std::env::var("FUZZ_TARGET").ok();
    name.and_then(|name| target(&name)).expect("FUZZ_TARGET names a folder of fuzz/seeds")
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    TARGET(input);
});
