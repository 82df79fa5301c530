use serde_json::json;
use swarmsim_machine::Ending;
use swarmsim_trace::{Format, Trace};

use crate::random_graph::random_graph;
use crate::{graph, replay, saved};

pub const EXAMPLE: &str = r#"{"tasks": [
  {"id": "a", "ts": 0, "hint": 7, "ops": [{"compute": 100}, {"store": 4096}, {"spawn": "b"}]},
  {"id": "b", "ts": 1, "ops": [{"load": "0x1000"}, {"compute": 20}]}]}"#;

#[test]
fn compute_counts_instructions_and_every_other_op_is_one_more() {
    let outcome = replay(&graph(EXAMPLE), 4);
    assert_eq!(outcome.ending, Ending::Exited(0));
    assert_eq!((outcome.stats.tasks.committed, outcome.stats.instructions.committed), (2, 123));
}

#[test]
fn the_manual_s_graphs_run() {
    let manual = include_str!("../../../../docs/formats.md");
    let graphs = manual.split("```json").skip(1).map(|rest| rest.split("```").next().unwrap());
    let tasks: Vec<_> = graphs.map(|json| replay(&graph(json), 4).stats.tasks.committed).collect();
    assert_eq!(tasks, [2, 3]);
}

#[test]
fn encodings_and_spellings_make_no_difference() {
    let clean = saved(&graph(EXAMPLE), Format::Binary);
    let utf16 = format!("\u{feff}{EXAMPLE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}\r\n\t{}\r\n", EXAMPLE.replace('\n', "\r\n")),
        EXAMPLE.replace("100}", "1e2}").replace("4096", "\"4096\"").replace("0x", "0X"),
        EXAMPLE.replace("\"b\"", "2").replace("\"ts\": 1", "\"ts\": 1, \"hint\": null"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(Format::detect(&bytes), Some(Format::Json));
        assert_eq!(saved(&Trace::from_json(bytes.as_slice()).unwrap(), Format::Binary), clean);
    }
}

#[test]
fn every_number_takes_every_spelling() {
    let spelt = |numbers: [&str; 3]| {
        let [stride, cores, status] = numbers;
        let slot =
            format!(r#"{{"address": 0, "per_thread": {stride}, "cores_per_slot": {cores}}}"#);
        let ops =
            format!(r#"{{"load": {slot}}}, {{"serialize": true, "then": {{"exit": {status}}}}}"#);
        saved(
            &graph(&format!(r#"{{"tasks": [{{"id": 0, "ts": 0, "ops": [{ops}]}}]}}"#)),
            Format::Json,
        )
    };
    for numbers in [["64.0", "2.000", "3e0"], [r#""0x40""#, r#""2""#, r#""3""#]] {
        assert_eq!(spelt(numbers), spelt(["64", "2", "3"]));
    }
}

#[test]
fn mistakes_are_refused_by_name() {
    let task = |id: &str, ts: u64, ops| json!({"id": id, "ts": ts, "ops": ops});
    let spawn = |id: &str| json!([{"spawn": id}]);
    let doing = |ops| vec![task("a", 0, ops)];
    let leaf = || task("b", 1, json!([]));
    let cases = [
        (doing(spawn("x")), r#"task "a" spawns task "x", but no task has that id"#),
        (vec![leaf(), leaf()], r#"task "b": an earlier task has the same id"#),
        (
            vec![task("a", 0, spawn("b")), task("c", 0, spawn("b")), leaf()],
            r#""b", which is spawned twice"#,
        ),
        (doing(spawn("a")), r#"spawn cycle: task "a" spawns task "a""#),
        (vec![task("a", 0, spawn("c")), task("c", 0, spawn("a"))], "spawn cycle"),
        (
            vec![task("a", 2, spawn("b")), leaf()],
            r#""b", whose ts, 1, is earlier than its parent's, 2"#,
        ),
        (
            vec![task("a", 2, json!([{"deepen": true, "max_ts": 0}, {"spawn": "b"}])), leaf()],
            "is earlier",
        ),
        (vec![task("a", u64::MAX, json!([]))], "`ts` is 18446744073709551615"),
        (vec![json!({"id": "a"})], r#"task "a": missing field `ts`"#),
        (vec![json!({"id": "a", "ts": 0, "hnit": 1})], "unknown field `hnit`"),
        (vec![json!({"id": "a", "ts": 0, "flags": ["fast"]})], r#"unknown flag "fast""#),
        (vec![json!({"id": "a", "ts": 0, "flags": ["PARENTDOMAIN"]})], "from the root domain"),
        (doing(json!([{"laod": 1}])), "unknown field `laod`"),
        (doing(json!([{"load": 1, "store": 2}])), r#"{"store":2} does not belong"#),
        (doing(json!([{"store": 1, "guard": true}])), r#"{"guard":true} does not belong"#),
        (doing(json!([{"load": {"per_thread": 8, "cores_per_slot": 256}}])), "256 is out of range"),
        (doing(json!([{"load": -1}])), "expected a whole number"),
        (doing(json!([{"compute": 1.5}])), "expected a whole number"),
        (doing(json!([{"load": 0, "size": 9}])), "1 to 8 bytes"),
        (doing(json!([{"load": {"block": "p"}}])), r#"block "p" is used, but no op allocates it"#),
        (
            doing(json!([{"allocate": "p", "bytes": 1}, {"free": "p"}, {"free": "p"}])),
            "freed twice",
        ),
        (doing(json!([{"deepen": true}, {"deepen": true}])), r#"task "a" deepens twice"#),
        (doing(json!([{"run": true}])), "only `main` can"),
    ];
    let graphs =
        cases.map(|(tasks, message)| (json!({"tasks": tasks}), message)).into_iter().chain([
            (
                json!({"tasks": [leaf()], "main": []}),
                r#"neither `main` nor any task spawns task "b""#,
            ),
            (json!({"tasks": [leaf()], "main": spawn("b")}), "never runs them"),
            (json!([]), "expected an object with a list of `tasks`"),
        ]);
    for (json, message) in graphs {
        let error = Trace::from_json(json.to_string().as_bytes()).unwrap_err().to_string();
        assert!(error.contains(message), "{json}: {error}");
    }
}

#[test]
fn a_long_chain_of_nested_domains_needs_no_recursion() {
    let depth = 20_000;
    let link =
        |id| format!(r#"{{"id":{id},"ts":0,"ops":[{{"deepen":true}},{{"spawn":{}}}]}},"#, id + 1);
    let links: String = (0..depth).map(link).collect();
    let trace = graph(&format!(r#"{{"tasks":[{links}{{"id":{depth},"ts":0}}]}}"#));
    assert_eq!(replay(&trace, 1).stats.tasks.committed, depth + 1);
}

#[test]
fn a_graph_with_no_tasks_runs() {
    assert_eq!(replay(&graph(r#"{"tasks": []}"#), 4).stats.tasks.committed, 0);
}

#[test]
fn saving_and_loading_changes_nothing() {
    for seed in 0..10 {
        let trace = graph(&random_graph(seed, 300));
        let json = saved(&trace, Format::Json);
        let again = Trace::from_json(json.as_slice()).unwrap();
        assert_eq!(saved(&again, Format::Json), json);
        assert_eq!(replay(&again, 16).stats.cycles, replay(&trace, 16).stats.cycles);
    }
}
