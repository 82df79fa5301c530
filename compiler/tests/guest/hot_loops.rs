//! What cannot be split leaves the loops beneath it parallel.

use crate::oracle::Sources;

#[test]
fn they_speed_up_in_every_setting() {
    let sources = Sources::named("programs", "hot_loop.cpp");
    let sources = Sources { flags: Vec::new(), ..sources };
    let reference = sources.reference("-O2");
    let (serial, parallel) = (sources.build(&["-O2", "-fno-t4"]), sources.build(&["-O2"]));
    for setting in
        ["main", "try", "setjmp", "vector", "vectors", "array", "variadic", "virtual", "exit"]
    {
        let arguments = [setting];
        let expected = reference.run(&arguments, "");
        assert_eq!(expected.status, 0);
        let cycles = |guest| expected.check(guest, 16, "-O2").cycles as f64;
        let speedup = cycles(&serial) / cycles(&parallel);
        assert!(speedup > 6.0, "{setting}: {speedup:.1} on 16 cores");
    }
}
