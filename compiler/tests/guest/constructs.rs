//! Every construct of the languages gives the serial result, however the program is split.

use crate::harness::Guest;
use crate::oracle::Sources;

const INPUT: &str = include_str!("constructs/input.txt");

/// A program of cases, its exit status, and the statuses of its other ways to end.
struct Suite {
    files: &'static str,
    status: i32,
    endings: &'static [(&'static str, i32)],
}

const ABORTED: i32 = 128 + 6;
const FAULTED: i32 = 128 + 11;

const RETURNING: Suite = Suite {
    files: "main.c ordering.c loops.c coarsening.c calls.c library.c case.c",
    status: 7,
    endings: &[],
};
const JUMPS: Suite = Suite {
    files: "jumps.c case.c",
    status: 3,
    endings: &[("_exit", 4), ("fault", FAULTED), ("assert", ABORTED)],
};
const CLASSES: Suite = Suite {
    files: "classes.cpp case.c",
    status: 9,
    endings: &[("uncaught", ABORTED), ("noexcept", ABORTED)],
};

impl Suite {
    fn sources(&self) -> Sources {
        Sources::named("constructs", self.files)
    }

    fn check(&self, level: &str) {
        let reference = self.sources().reference(level);
        let expected = reference.run(&[], INPUT);
        assert_eq!(expected.status, self.status);
        for flags in [&[level][..], &[level, "-ft4-split-all"]] {
            let (guest, build) = (self.sources().build(flags), flags.join(" "));
            for cores in [1, 64] {
                expected.check(&guest, cores, &build);
            }
            for &(ending, status) in self.endings {
                let arguments = ["no case", ending];
                let expected = reference.run(&arguments, "");
                assert_eq!(expected.status, status);
                expected.check(&guest, 64, &build);
            }
        }
    }

    /// The cases that make hardly any tasks, although everything is to be split.
    fn unsplit_cases(&self) -> Vec<String> {
        let guest = self.sources().build(&["-O2", "-ft4-split-all"]);
        let tasks = |guest: &Guest, case: &str| guest.run(4, &[case], INPUT).stats.tasks.committed;
        let without_a_case = tasks(&guest, "no case");
        let output = guest.run(1, &[], INPUT).output;
        let cases: Vec<_> =
            output.lines().filter_map(|line| Some(line.split_once(": ")?.0)).collect();
        assert!(cases.len() >= 9, "{output}");
        let cases = cases.into_iter().filter(|case| !case.contains(' '));
        cases.filter(|case| tasks(&guest, case) < without_a_case + 5).map(String::from).collect()
    }
}

fn check_all(level: &str) {
    for suite in [RETURNING, JUMPS, CLASSES] {
        suite.check(level);
    }
}

#[test]
fn at_o0() {
    check_all("-O0");
}

#[test]
fn at_o1() {
    check_all("-O1");
}

#[test]
fn at_o2() {
    check_all("-O2");
}

#[test]
fn at_o3() {
    check_all("-O3");
}

#[test]
fn the_cases_are_really_split() {
    let unsplit = [RETURNING, JUMPS, CLASSES].map(|suite| suite.unsplit_cases()).concat();
    // The first is a single call, and the last does its work inside `qsort`.
    let excused = ["load_after_call", "computed_goto", "jump_through_the_library"];
    assert!(unsplit.iter().all(|case| excused.contains(&case.as_str())), "{unsplit:?}");
}

#[test]
fn each_technique_can_be_turned_off() {
    let sources = RETURNING.sources();
    let reference = sources.reference("-O1");
    let expected = reference.run(&[], INPUT);
    let run = |flag: &str| {
        let guest = sources.build(&["-O1", "-ft4-split-all", flag]);
        let stats = expected.check(&guest, 16, flag);
        (stats.tasks, stats.instructions)
    };
    let all_on = run("-O1");
    for technique in [
        "calls",
        "loops",
        "trees",
        "progressive",
        "privatize",
        "coarsen",
        "reductions",
        "environments",
        "register-arguments",
        "memory-trees",
        "hints",
        "annotations",
    ] {
        assert_ne!(run(&format!("-fno-t4-{technique}")), all_on, "{technique} did nothing");
    }
    assert_ne!(run("-ft4-loops=chain"), all_on);
    assert_eq!(run("-fno-t4").0.committed, 0);
}
