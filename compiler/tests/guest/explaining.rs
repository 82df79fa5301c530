//! The optimisation report, the static task graph, and heartbeats.

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::harness::assert_contains;
use crate::oracle::Sources;

fn program() -> Sources {
    Sources::named("programs", "explained.c")
}

/// The `report` must say of each line what the comment at its end does.
fn check_comments(sources: &Sources, report: &str, count: usize) {
    let source = fs::read_to_string(&sources.files[0]).unwrap();
    let due: Vec<_> = (1..)
        .zip(source.lines())
        .filter_map(|(n, line)| Some((n, line.split_once(" // ")?.1)))
        .collect();
    assert_eq!(due.len(), count);
    for (line, part) in due {
        let place = format!(".c:{line}:");
        let remark = report.lines().find(|remark| remark.contains(&place));
        assert_contains(remark.unwrap_or_else(|| panic!("no {place} in:\n{report}")), part);
    }
}

#[test]
fn dependent_loops_stay_serial_and_those_beneath_them_do_not() {
    let (sources, folder) = (Sources::named("programs", "dependent.c"), TempDir::new().unwrap());
    let report = folder.path().join("report");
    let guest = sources.build(&["-O2", &format!("-ft4-report={}", report.display())]);
    check_comments(&sources, &fs::read_to_string(report).unwrap(), 8);
    let reference = sources.reference("-O2");
    let expected = reference.run(&[], "");
    let serial = expected.check(&sources.build(&["-O2", "-fno-t4"]), 16, "serial");
    assert!(expected.check(&guest, 16, "-O2").cycles < serial.cycles);
}

#[test]
fn the_reports_and_the_graph_say_what_was_done() {
    let folder = TempDir::new().unwrap();
    let [text, json, dot] = ["a.txt", "a.json", "a.dot"].map(|name| folder.path().join(name));
    let guest = program().build(&[
        "-O2",
        &format!("-ft4-report={}", text.display()),
        &format!("-ft4-report={}", json.display()),
        &format!("-ft4-dot={}", dot.display()),
    ]);
    let [text, json, dot] = [text, json, dot].map(|path| fs::read_to_string(path).unwrap());
    let explained = program().reference("-O2").run(&[], "").check(&guest, 4, "with reports");
    let unexplained = program().build(&["-O2"]).passes(4, &[]).stats;
    assert_eq!(explained.tasks.committed, unexplained.tasks.committed);

    check_comments(&program(), &text, 8);

    let json: Value = serde_json::from_str(&json).unwrap();
    let remarks = json["remarks"].as_array().unwrap();
    assert_eq!(remarks.len(), text.lines().count());
    for (remark, line) in remarks.iter().zip(text.lines()) {
        let word = |key: &str| remark[key].as_str().unwrap();
        assert_contains(line, &format!("{}:{}:", word("file"), remark["line"]));
        assert_contains(line, word("form"));
        assert_eq!(word("form") == "serial", remark["reason"].is_string(), "{remark}");
    }

    assert!(dot.starts_with("digraph {") && dot.ends_with("}\n"), "{dot}");
    for part in ["\"main\"", "\"fill.", "\"walk.", "-> ", "spawns", "balanced tree"] {
        assert_contains(&dot, part);
    }
}

#[test]
fn heartbeats_are_the_same_however_the_program_is_split() {
    // It leaves loops by longjmp and exit, so later tasks beat and must not count.
    for sources in [program(), Sources::named("constructs", "jumps.c case.c")] {
        let reference = sources.reference("-O2");
        let expected = reference.run(&[], "");
        let beats = |flags: &[&str]| {
            let guest = sources.build(&[&["-O2"], flags].concat());
            expected.check(&guest, 16, &flags.join(" ")).heartbeats
        };
        let serial = beats(&["-ft4-heartbeats", "-fno-t4"]);
        assert!(serial > 500, "{serial}");
        assert_eq!(beats(&["-ft4-heartbeats"]), serial);
        assert_eq!(beats(&["-ft4-heartbeats", "-ft4-split-all"]), serial);
        assert_eq!(beats(&[]), 0);
    }
}
