//! `--timeline`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::Folder;
use crate::blame::{random_graph, task};

fn events(folder: &Folder, arguments: &str) -> Vec<Value> {
    folder.expect(&format!("--timeline t.json {arguments}"), 0, "the timeline");
    folder.json("t.json")["traceEvents"].as_array().unwrap().clone()
}

fn of_phase<'a>(events: &'a [Value], phase: &'a str) -> impl Iterator<Item = &'a Value> {
    events.iter().filter(move |event| event["ph"] == phase)
}

fn span(event: &Value) -> (f64, f64) {
    let start = event["ts"].as_f64().unwrap();
    (start, start + event["dur"].as_f64().unwrap_or(0.0))
}

/// Holds the events against the format's rules, and returns each arrow's name and the names of the
/// innermost slices at its ends.
fn check_format(events: &[Value]) -> Vec<[&str; 3]> {
    let track = |event: &Value| ["pid", "tid"].map(|key| event[key].as_u64().unwrap());
    let mut tracks = BTreeMap::<_, Vec<&Value>>::new();
    for slice in of_phase(events, "X") {
        let slices = tracks.entry(track(slice)).or_default();
        let (start, end) = span(slice);
        let last = slices.last().map_or((0.0, 0.0), |last| span(last));
        assert!(start < end && (last.1 <= start || last == (start, end)), "{slice} must nest");
        // Perfetto rounds the start and the length to nanoseconds.
        let nanoseconds = |time: f64| (time * 1000.0).round();
        let last_end = nanoseconds(last.0) + nanoseconds(last.1 - last.0);
        assert!(last_end <= nanoseconds(start) || last == (start, end), "{slice} would be dropped");
        slices.push(slice);
    }
    let named: Vec<_> = of_phase(events, "M").map(track).collect();
    assert!(tracks.keys().all(|track| named.contains(track)));

    let holder = |end: &Value| {
        let (slices, time) = (&tracks[&track(end)], span(end).0);
        let slice = slices[slices.partition_point(|slice| span(slice).0 < time) - 1];
        assert!(time < span(slice).1, "{end} must lie in a slice");
        slice["name"].as_str().unwrap()
    };
    assert_eq!(of_phase(events, "s").count(), of_phase(events, "f").count());
    let arrows = of_phase(events, "s").zip(of_phase(events, "f")).zip(1..);
    let arrows = arrows.map(|((start, finish), id)| {
        assert!(start["id"] == id && finish["bp"] == "e" && span(start).0 < span(finish).0);
        assert!(["id", "cat", "name"].iter().all(|key| start[key] == finish[key]));
        [start["name"].as_str().unwrap(), holder(start), holder(finish)]
    });
    arrows.collect()
}

#[test]
fn arrows_join_parents_to_children_and_aborters_to_victims() {
    let (folder, odd) = (Folder::new(), r#"<b>"late"\"#);
    let tasks = [
        task("early", 0, json!([{"compute": 2000}, {"store": 64}])),
        task(odd, 1, json!([{"load": 64}, {"spawn": "child"}])),
        task("child", 2, json!([{"compute": 50}])),
    ];
    folder.write("g.json", json!({ "tasks": tasks }).to_string());
    let events = events(&folder, "g.json");
    let expected = [
        ["spawn", odd, "child"],
        ["spawn", odd, "child"],
        ["abort", "early", "read after write"],
        ["victim", odd, "read after write"],
        ["abort", odd, "parent"],
        ["victim", "child", "parent"],
    ];
    assert_eq!(check_format(&events), expected);
    for counter in ["GVT", "task queue", "commit queue"] {
        assert!(of_phase(&events, "C").any(|event| event["name"] == counter));
    }
}

#[test]
fn many_aborts_in_one_cycle_stay_apart() {
    let folder = Folder::new();
    for readers in [15, 150] {
        let reader = |index| task(&format!("reader {index}"), 1, json!([{"load": 64}]));
        let mut tasks = vec![task("writer", 0, json!([{"compute": 9000}, {"store": 64}]))];
        tasks.extend((0..readers).map(reader));
        folder.write("g.json", json!({ "tasks": tasks }).to_string());
        let events = events(&folder, "--cores 4 --set queues.commit_queue_per_core=40 g.json");
        assert!(check_format(&events).iter().filter(|arrow| arrow[0] == "abort").count() >= 15);
    }
}

#[test]
fn slices_account_for_the_cycles_and_keep_to_the_window() {
    let folder = Folder::new();
    for seed in 0..2 {
        folder.write("g.json", random_graph(seed).to_string());
        let stats = folder.stats("--cores 8 g.json");
        let whole = events(&folder, "--cores 8 g.json");
        check_format(&whole);
        assert_eq!(stats["stall_cycles"]["send_buffer_full"], 0);
        let cycles = |events: &[Value], fate: &str, (from, to): (f64, f64)| -> f64 {
            let spans = of_phase(events, "X").filter(|slice| slice["name"] == fate).map(span);
            spans.map(|(start, end)| (end.min(to) - start.max(from)).max(0.0)).sum()
        };
        let part = events(&folder, "--cores 8 --window 1,500..4000 g.json");
        check_format(&part);
        for fate in ["committed", "aborted", "spill"] {
            let all = (0.0, f64::INFINITY);
            assert_eq!(stats["core_cycles"][fate], cycles(&whole, fate, all));
            assert_eq!(cycles(&part, fate, all), cycles(&whole, fate, (1500.0, 4000.0)));
        }
    }
    folder.expect("--timeline t.json --window 90000000.. g.json", 0, "the timeline is empty");
    assert!(check_format(folder.json("t.json")["traceEvents"].as_array().unwrap()).is_empty());
}

#[test]
fn a_long_run_is_cut_short_by_default() {
    let folder = Folder::new();
    let tasks = [task("long", 0, json!([{"compute": 6_000_000}]))];
    folder.write("g.json", json!({ "tasks": tasks }).to_string());
    folder.expect("--cores 1 --timeline t.json g.json", 0, "it is full");
    assert!(folder.read("t.json").len() < 30 << 20);
}

#[test]
fn pictures_show_each_fate_and_keep_names_as_text() {
    let folder = Folder::new();
    let tasks = [
        task("early", 0, json!([{"compute": 2000}, {"store": 64}])),
        task("<b>&", 1, json!([{"load": 64}, {"compute": 1000}])),
    ];
    folder.write("g.json", json!({ "tasks": tasks }).to_string());
    let svg = |name| String::from_utf8(folder.read(name)).unwrap();
    let (committed, aborted) = (r##"fill="#0072B2""##, r##"fill="#D55E00""##);
    let draw = |options: &str| {
        let outputs = "--timeline t.svg --profile p.svg";
        folder.expect(&format!("{outputs} {options} g.json"), 0, "the timeline");
        // The legend starts with the patch for committed tasks.
        let svg = svg("t.svg");
        let up_to_legend = svg.split("committed").next().unwrap();
        let patches = |colour| up_to_legend.matches(colour).count();
        [patches(committed).saturating_sub(1), patches(aborted)]
    };
    assert_eq!(draw("--cores 8 --timeline t.png"), [2, 1]);
    assert!(svg("t.svg").contains("&lt;b&gt;&amp;") && !svg("t.svg").contains("<b>"));
    assert!(svg("p.svg").contains("by tile") && folder.read("t.png").starts_with(b"\x89PNG"));
    assert_eq!(draw("--cores 8 --window 1500..1501"), [1, 0]);
    assert_eq!(draw("--window 90000.."), [0, 0]);
    assert_eq!(draw("--max-cycles 0"), [0, 0]);
    assert_eq!(draw("--cores 1"), [1, 0]);
    assert!(draw("--cores 1000")[0] > 0);
}
