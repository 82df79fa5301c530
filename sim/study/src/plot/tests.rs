//! Layout and arithmetic, on made-up tables.

use itertools::{Itertools, iproduct};

use super::selection::Sample;
use super::*;

/// Speedup is the workload's number times the cores, give or take the seed.
fn table(workloads: usize, name: &str, cores: &[u32], settings: &[&str]) -> Table {
    let parts = CYCLE_PARTS.iter().chain(&TRAFFIC_PARTS).map(|part| part.column).join(",");
    let mut text = format!("workload,cores,setting,seed,cycles,speedup,baseline,status,{parts}\n");
    for (workload, cores, setting, seed) in iproduct!(1..=workloads, cores, settings, [-1.0, 1.0]) {
        let speedup = workload as f64 * f64::from(*cores) + seed / 2.0;
        text += &format!(
            "{name}{workload},{cores},{setting},{seed},9,{speedup},serial,ok,5,4,3,2,1,40000,3,2,1\n"
        );
    }
    Table::from_csv(&text).unwrap()
}

fn labels(table: &Table, request: &Request) -> Vec<String> {
    draw(table, request).unwrap().labels().map(|label| label.0.to_owned()).collect()
}

#[test]
fn labels_never_overlap_or_leave_the_picture() {
    let long = "a very long name that goes on and on, far wider than any column of a paper is";
    let long = &long.replace(',', "");
    let many_cores: Vec<u32> = (1..=40).chain([1024]).collect();
    let settings: [&[&str]; 3] =
        [&["only"], &["", "hint", long], &["1", "2", "4", "8", "16", "32", "1000000"]];
    let cores: [&[u32]; 3] = [&[64], &[1, 4, 16, 64], &many_cores];
    for ((workloads, name), cores, settings) in
        iproduct!([(1, "w"), (2, long.as_str()), (13, "libquantum")], cores, settings)
    {
        let table = table(workloads, name, cores, settings);
        let mut requests = Request::standard(&table).unwrap();
        requests.push((
            "narrow".into(),
            Request { is_linear: true, width_inches: 2.0, ..Request::new(Kind::Speedup) },
        ));
        for (plot, request) in requests {
            let canvas = draw(&table, &request).unwrap();
            let context = format!("{plot} of {workloads} workloads, {cores:?} and {settings:?}");
            let labels: Vec<_> = canvas.labels().filter(|label| !label.0.is_empty()).collect();
            for (text, [start, end]) in &labels {
                let is_inside = start.0 >= 0.0
                    && start.1 >= 0.0
                    && end.0 <= canvas.width
                    && end.1 <= canvas.height;
                assert!(is_inside, "`{text}` leaves {context}");
            }
            for ((one, [start, end]), (other, [from, to])) in labels.iter().tuple_combinations() {
                let are_apart =
                    end.0 <= from.0 || to.0 <= start.0 || end.1 <= from.1 || to.1 <= start.1;
                assert!(are_apart, "`{one}` and `{other}` overlap in {context}");
            }
        }
    }
}

#[test]
fn seeds_are_averaged_and_workloads_take_the_geometric_mean() {
    let table = table(2, "w", &[8], &["only"]);
    let rows: Vec<_> = table.rows().take(2).collect();
    assert_eq!(Sample::of(&rows, "speedup"), Some(Sample { mean: 8.0, low: 7.5, high: 8.5 }));
    let labels = labels(&table, &Request::new(Kind::Speedup));
    assert_eq!(
        labels[1..].iter().filter(|it| !it.is_empty()).take(6).join(" "),
        "w1 8 w2 16 geomean 11.3"
    );
}

#[test]
fn no_mean_hides_a_flagged_run_or_mixes_baselines() {
    let mut table = table(3, "w", &[2, 8], &["a", "b"]);
    for cells in &mut table.cells {
        match (cells[0].as_str(), cells[1].as_str(), cells[2].as_str()) {
            ("w3", ..) => cells[6] = "one core".into(),
            ("w1", "8", "b") => cells[7] = "output differs".into(),
            _ => {}
        }
    }
    let labels = labels(&table, &Request::new(Kind::Heatmap)).join(" ");
    assert!(labels.contains("8 11.3 n/a 2 2.83 2.83"), "{labels}");
    assert!(labels.contains("flagged: 2 runs of w1") && labels.contains("Without w3†"), "{labels}");
}
