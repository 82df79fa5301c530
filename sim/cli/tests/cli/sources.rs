//! Compiling and running in one step, and timing a sample of the result.

use super::Folder;

const SQUARES: &str = r#"
#include <stdio.h>
#include <stdlib.h>
static long squares[100000];
int main(int argc, char** argv) {
    long count = atol(argv[argc - 1]);
    for (long i = 0; i < count; i++)
        squares[i] = i * i % 1009;
    printf("%ld\n", squares[count - 1]);
    return 3;
}
"#;

#[test]
fn a_source_file_is_compiled_into_tasks_and_run() {
    let folder = Folder::new();
    folder.write("squares.c", SQUARES);
    let run = folder.expect("--verify --stats stats.json squares.c -- 100000", 3, "cycles on 64");
    assert_eq!(run.output, format!("{}\n", 99_999u64.pow(2) % 1009));
    assert!(folder.json("stats.json")["tasks"]["committed"].as_u64().unwrap() > 100);

    folder.write("broken.c", "int main(void) { return missing; }");
    folder.expect("broken.c", 125, "undeclared identifier 'missing'");
}

#[test]
fn a_sample_times_its_heartbeats_or_says_that_there_are_too_few() {
    let folder = Folder::new();
    let beats = [r#"{"compute": 9}, {"heartbeat": true}"#; 100].join(", ");
    folder.write("beats.json", format!(r#"{{"timed": "whole", "main": [{beats}], "tasks": []}}"#));
    let stats = folder.stats("--skip 10 --measure 30 beats.json");
    assert_eq!([&stats["heartbeats"], &stats["cycles"]], [30, 300]);
    folder.expect("--skip 90 --measure 30 beats.json", 2, "ended after 100 heartbeats");
    folder.expect("--skip 101 beats.json", 2, "ended before heartbeat 101");
    folder.expect("--skip 1 graph.json", 2, "only its timed region");
}
