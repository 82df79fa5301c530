//! `swarmsim inspect`, on graphs whose answers are known.

use serde_json::{Value, json};

use crate::Folder;
use crate::blame::random_graph;

fn inspect(graph: Value) -> Value {
    let folder = Folder::new();
    folder.write("g.json", graph.to_string());
    folder.expect("inspect --json i.json g.json", 0, "");
    folder.json("i.json")
}

/// Task `n` has timestamp `n`. They are listed backwards, as only timestamps give the order.
fn series(count: u64, ops: impl Fn(u64) -> Value) -> Value {
    let tasks = (0..count).rev().map(|id| json!({"id": id, "ts": id, "ops": ops(id)}));
    inspect(json!({"tasks": tasks.collect::<Vec<_>>()}))
}

fn column(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

fn spans(inspection: &Value) -> Value {
    column(&inspection["parallelism"], "span")
}

#[test]
fn independent_tasks_fill_each_window() {
    let inspection = series(2048, |_| json!([{"compute": 10}]));
    assert_eq!(column(&inspection["parallelism"], "window"), json!([null, 1024, 64]));
    assert_eq!(column(&inspection["parallelism"], "parallelism"), json!([2048.0, 1024.0, 64.0]));
    // The window cannot pass the long first task, and then the last 36 run together.
    let inspection = series(100, |id| json!([{"compute": if id == 0 { 500 } else { 10 }}]));
    assert_eq!(spans(&inspection), json!([500, 500, 510]));
}

#[test]
fn only_true_dependences_count() {
    let span = |ops: &dyn Fn(u64) -> Value| spans(&series(8, ops))[0].clone();
    let update = |address: Value| json!([{"load": address, "size": 1}, {"compute": 8}, {"store": address, "size": 1}]);
    assert_eq!(span(&|_| update(json!(64))), 80);
    assert_eq!(span(&|id| update(json!(64 + id % 2))), 40);
    assert_eq!(span(&|id| update(json!(64 + id))), 10);
    assert_eq!(span(&|_| update(json!({"stack": 8}))), 10);
    assert_eq!(span(&|_| update(json!({"address": 64, "per_thread": 64}))), 10);
    assert_eq!(span(&|_| json!([{"store": 64}, {"compute": 8}, {"load": 64}])), 10);
    // Each waits only for the store, two instructions into the one before.
    assert_eq!(span(&|_| json!([{"load": 64}, {"store": 64}, {"compute": 8}])), 7 * 2 + 10);
    assert_eq!(span(&|_| json!([{"compute": 9}, {"serialize": true}])), 80);
    let reusing = |id| {
        let block = json!({"block": id});
        json!([{"allocate": id, "bytes": 8}, {"load": block}, {"store": block}, {"free": id}])
    };
    assert_eq!(span(&reusing), 4);
}

#[test]
fn set_sizes_count_distinct_words_and_lines() {
    let loads =
        |id| (0..=id).flat_map(|word: u64| [json!({"load": word * 8}), json!({"load": word * 8})]);
    let straddle = json!({"store": 4094, "size": 4});
    let inspection = series(100, |id| loads(id).chain([straddle.clone()]).collect());
    let words = json!({"mean": 50.5, "min": 1, "median": 50, "p90": 90, "p99": 99, "max": 100});
    assert_eq!(inspection["words_read"], words);
    assert_eq!([&inspection["lines_read"]["max"], &inspection["lines_written"]["min"]], [13, 2]);
    assert_eq!(inspection["task_instructions"]["max"], 201);
}

#[test]
fn the_critical_path_is_named_and_drawn() {
    let odd = r#"<"a"> &lt; \N"#;
    let graph = json!({"timed": "whole",
        "main": [{"compute": 3}, {"spawn": "root"}, {"run": true}, {"compute": 6}],
        "tasks": [
            {"id": "root", "name": "root", "ts": 0, "ops": [{"compute": 19}, {"spawn": "writer"}, {"spawn": "reader"}, {"compute": 30}]},
            {"id": "writer", "name": odd, "ts": 1, "ops": [{"compute": 99}, {"store": 64}, {"compute": 10}]},
            {"id": "reader", "name": "reader", "ts": 2, "ops": [{"load": 64}, {"compute": 199}]}]});
    let folder = Folder::new();
    folder.write("g.json", graph.to_string());
    let run = folder.expect("inspect --json i.json --dot g.dot g.json", 0, "");
    assert!(run.output.contains(&format!("1 × reader, reading 0x40 from {odd}")), "{run:#?}");
    let inspection = folder.json("i.json");
    let (path, main) = (&inspection["critical_path"], &inspection["main_instructions"]);
    assert_eq!(
        column(path, "function"),
        json!(["reader", odd, "root", "(main thread)", "(main thread)"])
    );
    assert_eq!(column(path, "instructions").as_array().unwrap()[..3], [200, 100, 20]);
    assert_eq!(spans(&inspection)[0], 320 + main.as_u64().unwrap());

    let dot = String::from_utf8(folder.read("g.dot")).unwrap();
    let lines = [
        r#"t2 [label="<\"a\"> &amp;lt; \\N\nts 1, 110 instr.", color"#,
        "t1 -> t2 [style=solid, color",
        "t1 -> t3 [style=solid];",
        "t2 -> t3 [style=dashed, color",
    ];
    assert!(lines.iter().all(|line| dot.contains(line)), "{dot}");
    folder.expect("inspect --dot g.dot --dot-tasks 2 g.json", 0, "3 tasks are not drawn");
}

#[test]
fn a_long_critical_path_adds_up() {
    let chain = series(1000, |_| json!([{"load": 64}, {"store": 64}]));
    assert_eq!(column(&chain["critical_path"], "tasks"), json!([999, 1]));
    let inspection = inspect(random_graph(1));
    let parts = column(&inspection["critical_path"], "instructions");
    let sum: u64 = parts.as_array().unwrap().iter().map(|part| part.as_u64().unwrap()).sum();
    assert_eq!(spans(&inspection)[0], sum);
}
