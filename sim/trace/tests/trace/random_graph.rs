//! Seeded task graphs that use every kind of address.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

/// Any task may use or free any block, even before it is allocated.
pub fn random_graph(seed: u64, task_count: usize) -> String {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut tasks: Vec<(u64, Vec<Value>, bool)> = Vec::new();
    for id in 0..task_count {
        let mut ops = vec![json!({"allocate": id, "bytes": rng.random_range(64..300)})];
        ops.extend((0..rng.random_range(0..6)).map(|_| op(rng, task_count)));
        ops.push(json!({"free": id ^ 1}));
        let mut timestamp = rng.random_range(0..20);
        if id > 3 {
            let parent = rng.random_range(0..id);
            let (floor, parent_ops, has_children) = &mut tasks[parent];
            if !std::mem::replace(has_children, true) && rng.random_bool(0.3) {
                parent_ops.push(json!({"deepen": true, "max_ts": *floor + 10}));
            }
            parent_ops.push(json!({"spawn": id}));
            timestamp += *floor;
        }
        tasks.push((timestamp, ops, false));
    }
    let task = |(id, (timestamp, ops, _))| {
        let hint = [Value::Null, json!(id % 7), json!({"line_of": {"block": id / 2}})];
        json!({"id": id, "ts": timestamp, "ops": ops, "hint": hint[id % 3], "arguments": id % 6, "name": format!("f{}", id % 4)})
    };
    json!({"cores": 4, "tasks": tasks.into_iter().enumerate().rev().map(task).collect::<Vec<_>>()})
        .to_string()
}

fn op(rng: &mut ChaCha8Rng, blocks: usize) -> Value {
    let address = match rng.random_range(0..5) {
        0 => json!({"stack": rng.random_range(8..200)}),
        1 => json!({"address": 1 << 20, "per_thread": 64, "cores_per_slot": 1 + blocks % 2}),
        2 => json!({"block": rng.random_range(0..blocks), "offset": rng.random_range(0..56)}),
        3 => json!(format!("{:#x}", rng.random::<u64>() >> rng.random_range(1..40))),
        _ => json!(rng.random_range(0..2000)),
    };
    match rng.random_range(0..40) {
        0 => json!({"serialize": true, "cause": "system_call", "writes": [[address, 8]]}),
        1 => json!({"heartbeat": true}),
        2 => json!({"query": "thread_id"}),
        3..10 => json!({"compute": rng.random_range(0..600)}),
        10..25 => json!({"load": address, "guard": rng.random_bool(0.1)}),
        _ => {
            json!({"store": address, "size": rng.random_range(1..=8), "fused": rng.random_bool(0.1)})
        }
    }
}
