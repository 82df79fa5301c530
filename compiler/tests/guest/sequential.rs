//! The sequential workloads are right on their training inputs, and gain from many cores.

use std::fs;

use toml::{Table, Value};

use crate::harness::project_file;
use crate::oracle::Sources;

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(values) => values.iter().flat_map(strings).collect(),
        _ => vec![value.as_str().unwrap()],
    }
}

/// Floors on the speedup at 64 cores, well below what the small inputs reach.
fn least_speedup(name: &str) -> f64 {
    match name {
        "lbm" | "libquantum" | "milc" | "heat" => 10.0,
        "soplex" | "astar" | "mis" | "chase" | "align" | "nonce" | "mergesort" => 2.0,
        _ => 1.0,
    }
}

#[test]
fn workloads_are_right_and_faster() {
    let configs = project_file("configs");
    let manifest: Table =
        fs::read_to_string(configs.join("sequential.toml")).unwrap().parse().unwrap();
    let workloads = manifest["workload"].as_array().unwrap();
    assert!(workloads.len() >= 10);
    for workload in workloads {
        let name = workload["name"].as_str().unwrap();
        let sources = Sources {
            files: strings(&workload["source"]).iter().map(|file| configs.join(file)).collect(),
            flags: strings(&workload["cflags"]).into_iter().map(String::from).collect(),
        };
        let (reference, arguments) = (sources.reference("-O3"), strings(&workload["train_args"]));
        let expected = reference.run(&arguments, "");
        assert!(expected.status == 0 && expected.output.contains("checksum: "), "{name}");
        let [serial, parallel] =
            [&["-fno-t4"][..], &[]].map(|flags| expected.check(&sources.build(flags), 64, name));
        assert_eq!((serial.regions, parallel.regions), (1, 1));
        let speedup = serial.cycles as f64 / parallel.cycles as f64;
        assert!(speedup >= least_speedup(name), "{name}: {speedup}");
    }
}
