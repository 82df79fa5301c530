//! Every construct of the languages gives the serial result, however the program is split.

use std::process::Command;

use serde_json::Value;

use crate::harness::{Guest, succeeds, t4cc};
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
    files: "main.c ordering.c loops.c coarsening.c calls.c lists.c library.c case.c",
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

/// The flag that changes each of t4cc's switches and choices in a `group` from its default.
fn changes(group: &str) -> Vec<String> {
    let list = succeeds(Command::new(t4cc()).arg("--print-tuning-options"));
    let mut options: Vec<Value> = serde_json::from_str(&list).unwrap();
    assert!(options.len() >= 30);
    options.retain(|option| option["group"] == group && option["kind"] != "range");
    let change = |option: &Value| {
        let mut settings = option["settings"].as_array().unwrap().iter();
        let other = settings.find(|setting| setting["value"] != option["default"]).unwrap();
        other["flags"][0].as_str().unwrap().to_owned()
    };
    options.iter().map(change).collect()
}

#[test]
fn each_technique_can_be_turned_off() {
    let sources = Sources::named("programs", "techniques.c");
    let reference = sources.reference("-O2");
    let expected = reference.run(&[], "");
    let run = |flag: &str| {
        let stats = expected.check(&sources.build(&["-O2", flag]), 16, flag);
        (stats.tasks, stats.instructions)
    };
    let all_on = run("-O2");
    for flag in changes("t4") {
        assert_ne!(run(&flag), all_on, "{flag} did nothing");
    }
    assert_eq!(run("-fno-t4").0.committed, 0);
}

#[test]
fn the_constructs_are_right_without_each_technique() {
    let sources = RETURNING.sources();
    let reference = sources.reference("-O1");
    let expected = reference.run(&[], INPUT);
    // A build takes seconds, so each turns off several. Without loops the rest would hardly matter.
    const BUILDS: usize = 5;
    let changes = changes("t4");
    let (alone, others): (Vec<&str>, Vec<&str>) =
        changes.iter().map(String::as_str).partition(|&flag| flag == "-fno-t4-loops");
    let group = |first| others.iter().copied().skip(first).step_by(BUILDS).collect();
    for flags in (0..BUILDS).map(group).chain([alone]) {
        let guest = sources.build(&[&["-O1", "-ft4-split-all"], &flags[..]].concat());
        expected.check(&guest, 16, &flags.join(" "));
    }
}

#[test]
fn each_option_on_llvm_changes_the_code_but_not_the_baseline() {
    let sources = Sources::named("programs", "classical.c");
    let reference = sources.reference("-O3");
    let expected = reference.run(&[], "");
    let run = |flags: &[&str]| {
        let guest = sources.build(&[&["-O3"], flags].concat());
        expected.check(&guest, 4, &flags.join(" "));
        guest
    };
    let (usual, mut flags) = (run(&[]), changes("llvm"));
    flags.push("-ft4-llvm-inline=0".into());
    let flags: Vec<&str> = flags.iter().map(String::as_str).collect();
    let idle: Vec<_> = flags.iter().filter(|&&flag| run(&[flag]) == usual).collect();
    assert!(idle.is_empty(), "{idle:?} did nothing");
    assert!(run(&[&flags[..], &["-fno-t4"]].concat()) == run(&["-fno-t4"]));
}
