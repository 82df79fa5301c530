//! `swarmsim sweep` and `swarmsim plot`. They run the `t4cc` that is beside `swarmsim`, which
//! `cargo test --workspace` builds.

mod interruptions;
mod mistakes;
mod pictures;
mod private_files;
mod slurm;
mod speedups;
mod store;
mod tuning;

use std::path::Path;
use std::time::{Duration, Instant};

use swarmsim_study::table::Table;

use crate::Folder;

const SWEEP: &str = "sweep sweep.toml -o out";
const GRAPH_WORKLOAD: &str = "[[workload]]\nname = 'graph'\ninput = 'wide.json'\n";

impl Folder {
    /// Holds `sweep.toml`, `answer.c`, `shapes.c`, and `wide.json`, a graph of independent tasks.
    fn with_sweep(text: &str) -> Self {
        Self::new().and_sweep(text)
    }

    fn and_sweep(self, text: &str) -> Self {
        let task = |id| format!(r#"{{"id": "{id}", "ts": {id}, "ops": [{{"compute": 2000}}]}}"#);
        self.write(
            "wide.json",
            format!(r#"{{"tasks": [{}]}}"#, (0..64).map(task).collect::<Vec<_>>().join(",")),
        );
        self.write("answer.c", include_str!("../programs/answer.c"));
        self.write("shapes.c", include_str!("../programs/shapes.c"));
        self.write("sweep.toml", text);
        self
    }

    fn table(&self, output: &str) -> Table {
        Table::read(&self.path(output).join("results.csv")).unwrap()
    }

    fn column(&self, name: &str) -> Vec<String> {
        self.table("out").rows().map(|row| row.text(name).to_owned()).collect()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// A file that each run of the table left in the store.
    fn kept(&self, name: &str) -> Vec<String> {
        let records = self.column("record");
        records.iter().map(|record| self.text(&format!("out/store/{record}/{name}"))).collect()
    }
}

fn entries(folder: &Path) -> usize {
    std::fs::read_dir(folder).map_or(0, Iterator::count)
}

/// The limit only turns a hang into a failure.
#[track_caller]
fn wait_until(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !condition() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}
