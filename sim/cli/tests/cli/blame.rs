//! `--explain` and `--profile`.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::Folder;

/// Puts a task on a tile of its own.
pub fn task(name: &str, ts: u64, ops: Value) -> Value {
    json!({"id": name, "name": name, "ts": ts, "hint": ts, "flags": ["NOHASH"], "ops": ops})
}

/// Tasks that conflict, spawn, serialise and crowd the queues.
pub fn random_graph(seed: u64) -> Value {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut tasks: Vec<(u64, Vec<Value>)> = Vec::new();
    for id in 0..600 {
        let op = |rng: &mut ChaCha8Rng| {
            let (address, size) = (rng.random_range(0..6000), rng.random_range(1..=8));
            match rng.random_range(0..200) {
                0 => json!({"serialize": true, "cause": "system_call", "writes": [[address, 200]]}),
                1..60 => json!({"compute": rng.random_range(0..300)}),
                60..160 => json!({"load": address, "size": size}),
                _ => json!({"store": address, "size": size}),
            }
        };
        let mut ops: Vec<_> = (0..rng.random_range(0..8)).map(|_| op(rng)).collect();
        let mut ts = rng.random_range(0..20);
        if id > 100 {
            let (floor, parent_ops) = &mut tasks[rng.random_range(0..id)];
            parent_ops.push(json!({"spawn": id}));
            ts += *floor;
        }
        if id == 300 && seed.is_multiple_of(2) {
            ops.push(json!({"serialize": true, "then": "discard_later_tasks"}));
        }
        tasks.push((ts, ops));
    }
    let task =
        |(id, (ts, ops))| json!({"id": id, "ts": ts, "ops": ops, "name": format!("f{}", id % 3)});
    json!({"tasks": tasks.into_iter().enumerate().map(task).collect::<Vec<_>>()})
}

fn blame_of(tasks: &[Value], settings: &str) -> Vec<Value> {
    let folder = Folder::new();
    folder.write("g.json", json!({ "tasks": tasks }).to_string());
    folder.expect(&format!("--profile p.json {settings} g.json"), 0, "cycles on");
    folder.json("p.json")["blame"].as_array().unwrap().clone()
}

/// The one reason for which `early`, which starts slowly, aborts `late`.
fn conflict(mut early: Vec<Value>, late: Value) -> Value {
    early.insert(0, json!({"compute": 2000}));
    let blame = blame_of(&[task("early", 0, early.into()), task("late", 1, late)], "");
    assert_eq!(blame.len(), 1, "{blame:#?}");
    assert_eq!([&blame[0]["aborter"]["task"], &blame[0]["victim"]["task"]], ["early", "late"]);
    blame[0].clone()
}

fn accesses(blame: &Value) -> Value {
    let access = |party: &str| {
        let access = &blame[party]["access"];
        json!([access["writes"], access["example"]["address"], access["example"]["size"]])
    };
    json!([blame["cause"], access("aborter"), access("victim")])
}

#[test]
fn sharing_is_classed_by_the_bytes_touched() {
    let load = |address: u64, size: u8| json!({"load": address, "size": size});
    let store = |address: u64, size: u8| json!({"store": address, "size": size});
    let cases = [
        (
            vec![store(64, 8)],
            vec![load(72, 8), load(64, 8)],
            json!(["true_sharing", [true, 64, 8], [false, 64, 8]]),
        ),
        (
            vec![store(64, 4)],
            vec![load(68, 4)],
            json!(["false_sharing", [true, 64, 4], [false, 68, 4]]),
        ),
        (
            vec![store(64, 5)],
            vec![load(68, 4)],
            json!(["true_sharing", [true, 64, 5], [false, 68, 4]]),
        ),
        // Reading the same bytes is no conflict.
        (
            vec![load(64, 8)],
            vec![load(64, 8), store(80, 8)],
            json!(["false_sharing", [false, 64, 8], [true, 80, 8]]),
        ),
        // Padding would not have saved it from the second store.
        (
            vec![store(80, 8), store(64, 8)],
            vec![load(64, 8)],
            json!(["true_sharing", [true, 64, 8], [false, 64, 8]]),
        ),
        (
            vec![store(124, 8)],
            vec![load(131, 1)],
            json!(["true_sharing", [true, 128, 4], [false, 131, 1]]),
        ),
    ];
    for (early, late, expected) in cases {
        assert_eq!(accesses(&conflict(early, late.into())), expected);
    }
}

#[test]
fn a_small_bloom_filter_is_blamed_for_lines_never_touched() {
    let lines = |op: &str, first: u64| {
        (first..first + 40).map(|line| json!({op: line * 64})).collect::<Vec<_>>()
    };
    let early = [vec![json!({"compute": 20000})], lines("store", 100)].concat();
    let mut tasks = [task("early", 0, early.into()), task("late", 1, lines("load", 500).into())];
    tasks[1]["hint"] = 0.into();
    let settings = "--set dispatch.serialize_hints=false --set speculation.bloom_bits=64";
    let blame = blame_of(&tasks, settings);
    assert_eq!(blame.len(), 1);
    assert_eq!(blame[0]["cause"], "bloom_false_positive");
    assert_eq!(blame[0]["victim"], json!({"task": "late", "location": null, "access": null}));
}

#[test]
fn children_and_users_of_a_victim_are_charged_to_the_first_conflict() {
    let tasks = [
        task("early", 0, json!([{"compute": 5000}, {"store": 64}])),
        task("victim", 1, json!([{"load": 64}, {"store": 4096}, {"spawn": "child"}])),
        task("child", 2, json!([{"compute": 700}, {"spawn": "grandchild"}])),
        task("grandchild", 3, json!([{"compute": 500}])),
        task("user", 4, json!([{"compute": 1500}, {"load": 4096}])),
    ];
    let blame = blame_of(&tasks, "");
    assert_eq!(blame.len(), 1, "{blame:#?}");
    assert_eq!(blame[0]["victim"]["task"], "victim");
    assert_eq!([&blame[0]["wasted"]["aborts"], &blame[0]["knock_on"]["aborts"]], [4, 3]);
    assert!((2700..3000).contains(&blame[0]["knock_on"]["cycles"].as_u64().unwrap()));
}

fn sum(list: &Value, pointer: &str) -> u64 {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item.pointer(pointer).unwrap().as_u64().unwrap())
        .sum()
}

/// Returns the profile, having held it and the observed run against a plain run.
fn check_against_statistics(folder: &Folder, arguments: &str) -> Value {
    let stats = folder.stats(arguments);
    let observers = "--explain --profile p.json --timeline t.json";
    assert_eq!(folder.stats(&format!("{observers} {arguments}")), stats, "{arguments}");
    let profile = folder.json("p.json");
    assert_eq!(sum(&profile["blame"], "/wasted/cycles"), stats["core_cycles"]["aborted"]);
    assert_eq!(sum(&profile["blame"], "/wasted/aborts"), stats["tasks"]["aborted"]);
    for parts in [&profile["intervals"], &profile["tiles"]] {
        assert_eq!(sum(parts, "/commits"), stats["tasks"]["committed"]);
        assert_eq!(sum(parts, "/aborts"), stats["tasks"]["aborted"]);
        for kind in ["committed", "aborted", "spill"] {
            assert_eq!(sum(parts, &format!("/core_cycles/{kind}")), stats["core_cycles"][kind]);
        }
    }
    let intervals = &profile["intervals"];
    assert_eq!(sum(intervals, "/core_cycles/stall"), stats["core_cycles"]["stall"]);
    assert_eq!(sum(intervals, "/end") - sum(intervals, "/start"), stats["cycles"]);
    assert!(intervals.as_array().unwrap().len() <= 256);
    profile
}

#[test]
fn profiles_add_up_to_the_statistics_and_change_none() {
    let machines = [
        "--cores 16 --verify",
        "--cores 7 --set queues.commit_queue_per_core=2",
        "--cores 4 --set speculation.bloom_bits=64",
        "--cores 64 --config swarm --max-cycles 3000",
        "--cores 1",
    ];
    let (folder, mut causes) = (Folder::new(), String::new());
    for (seed, machine) in (0..10).zip(machines.iter().cycle()) {
        folder.write("g.json", random_graph(seed).to_string());
        let profile = check_against_statistics(&folder, &format!("{machine} g.json"));
        causes.extend(
            profile["blame"].as_array().unwrap().iter().map(|blame| blame["cause"].to_string()),
        );
        folder.expect(&format!("--profile again.json {machine} g.json"), 0, "cycles on");
        assert!(folder.read("again.json") == folder.read("p.json"), "profiles are deterministic");
    }
    let expected = "true_sharing false_sharing bloom_false_positive system_call commit_queue_full cores_full effect discarded";
    for cause in expected.split(' ') {
        assert!(causes.contains(cause), "no run had {cause}");
    }
}

#[test]
fn programs_are_blamed_by_line_variable_and_allocation_site() {
    let (folder, source) = (Folder::new(), include_str!("programs/sharing.cpp"));
    let line = |marker: &str| {
        1 + source.lines().position(|line| line.ends_with(&format!("// {marker}"))).unwrap()
    };
    folder.write("sharing.cpp", source);
    folder.compile(t4cc::Language::Cxx, "-O2 -g -o sharing sharing.cpp");
    let profile = check_against_statistics(&folder, "--cores 16 sharing");
    let blamed = |task: &str| {
        let is_own = |blame: &&Value| {
            let within = |party: &str| {
                blame[party]["task"].as_str().is_some_and(|name| name.starts_with(task))
            };
            within("aborter") && within("victim")
        };
        let blame = profile["blame"].as_array().unwrap().iter().find(is_own).unwrap();
        for party in ["aborter", "victim"] {
            assert_eq!(blame[party]["location"]["line"], line(task), "{blame:#}");
        }
        (blame["cause"].as_str().unwrap(), &blame["aborter"]["access"]["data"])
    };
    assert_eq!(blamed("in_global"), ("true_sharing", &json!({"variable": "total"})));
    for kind in ["malloc", "new", "vector"] {
        let (cause, data) = blamed(&format!("in_{kind}"));
        assert_eq!(cause, "false_sharing");
        assert_eq!(data["block"]["location"]["line"], line(kind), "{kind}: {data:#}");
    }
    let caller = |task| &blamed(task).1["block"]["caller"];
    assert_eq!(caller("in_malloc")["line"], line("wrapper"));
    assert_eq!(*caller("in_new"), Value::Null);
    assert_eq!(profile["hot_spots"][0]["location"]["line"], line("hot"));

    let run = folder.expect("--explain --cores 16 sharing", 0, "Hot spots");
    let expected = format!("of total+0 at sharing.cpp:{} in ", line("in_global"));
    assert!(run.error.contains(&expected) && !run.error.contains("-g"), "{}", run.error);
    let path = folder.run("inspect sharing").output;
    assert!(
        path.contains(&format!("reading total at sharing.cpp:{}", line("in_global"))),
        "{path}"
    );
}

#[test]
fn hot_spots_of_serial_code_hold_every_cycle_and_ask_for_lines() {
    let folder = Folder::new();
    folder.write("main.c", "int main(void) { return 0; }");
    folder.compile(t4cc::Language::C, "-O2 -fno-t4 -o main main.c");
    let profile = check_against_statistics(&folder, "main");
    assert_eq!(sum(&profile["hot_spots"], "/cycles"), profile["cycles"]);
    folder.expect("--explain main", 0, "with -g");
}

#[test]
fn outputs_are_refused_before_the_run() {
    let folder = Folder::new();
    let refusals = [
        ("--profile missing/p.json", 125, "cannot write missing/p.json"),
        ("--timeline missing/t.json", 125, "cannot write missing/t.json"),
        ("--timeline graph.json", 2, "also an input"),
        ("--timeline a.json --stats ./a.json", 2, "two outputs"),
        ("--timeline t.json --window 9..3", 2, "must end after"),
        ("--timeline t.json --window 9", 2, "FROM..TO"),
        ("--timeline t.pdf", 2, ".json, .svg or .png"),
        ("--window 3..9", 2, "--timeline"),
        ("inspect --dot missing/g.dot", 125, "cannot write missing/g.dot"),
    ];
    for (options, status, message) in refusals {
        let run = folder.expect(&format!("{options} graph.json"), status, message);
        assert!(!run.error.contains("cycles on") && run.output.is_empty());
    }
    assert_eq!(std::fs::read_dir(folder.path(".")).unwrap().count(), 1);
}
