use serde_json::json;
use swarmsim_machine::stats::AbortCause;
use swarmsim_trace::{Format, Trace};

use crate::{graph, recorded, replay, saved};

/// A slow task stores at `stored`. Another reads address 64, and then works for long.
fn pair(stored: u64, reader_timestamp: u64, is_guard: bool) -> Trace {
    let writer = json!([{"compute": 5000}, {"store": stored}]);
    let reader = json!([{"load": 64, "guard": is_guard}, {"compute": 2000}]);
    let tasks = json!([
        {"id": "writer", "ts": 1, "ops": writer},
        {"id": "reader", "ts": reader_timestamp, "ops": reader}]);
    graph(&json!({"tasks": tasks}).to_string())
}

#[test]
fn a_task_stops_at_a_guard_until_the_store_aborts_it() {
    for (is_guard, wasted) in [(true, 1), (false, 2001)] {
        let stats = replay(&pair(64, 2, is_guard), 4).stats;
        assert_eq!((stats.instructions.committed, stats.instructions.aborted), (7002, wasted));
        assert_eq!((stats.tasks.aborted, stats.aborts[AbortCause::ReadAfterWrite]), (1, 1));
    }
}

#[test]
fn a_task_whose_store_never_comes_still_does_all_its_work() {
    for cores in [1, 4] {
        let stats = replay(&pair(4096, 2, true), cores).stats;
        assert_eq!((stats.tasks.committed, stats.instructions.committed), (2, 7002));
    }
}

#[test]
fn a_guard_is_recorded_only_if_its_store_must_come_first() {
    for (stored, timestamp, is_kept) in [(64, 2, true), (64, 1, false), (72, 2, false)] {
        let json = saved(&recorded(&pair(stored, timestamp, true)), Format::Json);
        assert_eq!(String::from_utf8(json).unwrap().contains("guard"), is_kept);
    }
}
