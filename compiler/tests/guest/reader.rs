//! The workloads' graph reader, through the host's build of `sssp`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::harness::{assert_contains, build_native, fails, succeeds};

pub static NATIVE_SSSP: LazyLock<PathBuf> =
    LazyLock::new(|| build_native("workloads/sssp/serial.cpp"));

/// One graph: the cycle 1-2-3-4, with weights 5, 10, 20 and 2.
const CYCLES: [&str; 7] = [
    "c roads\np sp 4 8\na 1 2 5\na 2 1 5\na 2 3 10\na 3 2 10\na 3 4 20\na 4 3 20\na 4 1 2\na 1 4 2\n",
    "# Undirected graph\n1 2 5\n2 3 10\n3 4 20\n4 1 2\n",
    "% sym weighted\n4,1,2\n2,1,5.0\n\n2,3,1e1\n# more\n4,3,20\n",
    "% mesh\n4 4 1\n2 5 4 2\n1 5 3 10\n% aside\n2 10 4 20\n1 2 3 20\n",
    "4 4 011 2\n9 9 2 5 4 2\n9 9 1 5 3 10\n9 9 2 10 4 20\n9 9 1 2 3 20\n",
    "%%MatrixMarket matrix coordinate integer symmetric\n% c\n4 4 4\n2 1 5\n3 2 10\n4 3 20\n4 1 2\n",
    "%%MatrixMarket Matrix Coordinate Real Symmetric\n4 4 4\n2 1 5.\n3 2 1.0e+01\n4 3 20\n4 1 2\n",
];

fn with_file<T>(content: impl AsRef<[u8]>, action: impl FnOnce(&mut Command) -> T) -> T {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("input"), content).unwrap();
    action(Command::new(&*NATIVE_SSSP).current_dir(&folder).arg("input"))
}

/// Nodes reached, the largest distance, and their sum.
#[track_caller]
fn answer(content: &str, options: &[&str]) -> [u64; 3] {
    let output = with_file(content, |sssp| succeeds(sssp.args(options)));
    let numbers: Vec<u64> = output.split_whitespace().flat_map(str::parse).collect();
    numbers.try_into().unwrap()
}

#[test]
fn every_format_gives_the_same_graph_however_it_is_saved() {
    for clean in CYCLES {
        for content in [
            clean.to_owned(),
            clean.replace('\n', "\r\n"),
            clean.replace('\n', " \t\n"),
            clean.trim_end().to_owned(),
            format!("\u{feff}\n{clean}\n\n"),
        ] {
            assert_eq!(answer(&content, &[]), [4, 15, 22], "{content:?}");
        }
    }
}

#[test]
fn seeded_weights_depend_only_on_the_edge_and_the_seed() {
    let drawn = answer(CYCLES[0], &["--weights", "1000"]);
    for content in CYCLES {
        assert_eq!(answer(content, &["--weights=1000"]), drawn);
    }
    assert_ne!(answer(CYCLES[0], &["--weights", "1000", "--seed", "2"]), drawn);
    assert_eq!(answer(CYCLES[0], &["--weights", "1"]), [4, 2, 4]);

    let star: String = (2..2002).map(|leaf| format!("1 {leaf}\n")).collect();
    let [_, largest, sum] = answer(&star, &["--directed", "--weights", "9"]);
    assert!(largest == 9 && sum.abs_diff(2000 * 5) < 400, "{largest} {sum}");
    let pair = |source| answer("p edge 2 1\ne 1 2\n", &["--weights", "999999", "--source", source]);
    assert_eq!(pair("1"), pair("2"));
}

#[test]
fn direction_comes_from_the_file_or_the_options() {
    let directed = "# Directed graph (each unordered pair once)\n0 7\n900000000000 7\n";
    assert_eq!(answer(directed, &[]), [2, 1, 1]);
    assert_eq!(answer(directed, &["--undirected"]), [3, 2, 3]);
    assert_eq!(answer(directed, &["--source", "900000000000"]), [2, 1, 1]);
    assert_eq!(answer(CYCLES[1], &["--directed"]), [4, 35, 55]);
    let general = "%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n3 1\n";
    assert_eq!(answer(general, &[]), [2, 1, 1]);
    let unstated = with_file("1 2\n", |sssp| fails(sssp, 0));
    assert_contains(&unstated, "give --directed or --undirected");
}

#[test]
fn a_blank_metis_line_is_a_node() {
    assert_eq!(answer("4 2\n3\n\n1 4\n3\n", &[]), [3, 2, 3]);
    assert_eq!(answer("3 3\n2 3\n1 3\n1 2\n", &["--format", "metis"]), [3, 1, 2]);
}

#[test]
fn errors_name_the_place_and_the_cause() {
    let matrix = |rest| format!("%%MatrixMarket matrix {rest}");
    for (content, message) in [
        ("", "input is empty"),
        ("p sp 2 1\na 1 3 4\n", "input:2: expected a node from 1 to 2, found `3`"),
        ("p sp 2 1\n\na 1 2\n", "input:3: expected a whole weight"),
        ("p sp 2 1\na 1 2 -4\n", "input:2: expected a whole weight"),
        ("p sp 2 1\na 1 2 4294967296\n", "input:2: expected a whole weight"),
        ("p sp 2 2\na 1 2 4\n", "promises 2 entries, but the file has 1"),
        ("p sp 99999999999 0\n", "input:1: expected a node count"),
        ("c only\n", "expected the line `p sp NODES ARCS`, found the end of the file"),
        ("#\n1 2\n2 3 4\n", "input:3: too many fields"),
        ("#\n1 2\n2 3x\n", "input:3: expected a node"),
        ("#\n1 18446744073709551617\n", "input:2: expected a node"),
        ("#\n1 2 0.5\n", "give --weights"),
        ("from,to\n1,2\n", "input:1: expected an edge"),
        ("1 2\r2 3\r", "bare carriage returns"),
        ("3 3\n2 3\n1 3\n1 2\n", "could be METIS or an edge list"),
        (&matrix("array real general\n"), "a dense matrix is not a graph"),
        (&matrix("coordinate pattern general\n2 3 0\n"), "input:2: the matrix is not square"),
    ] {
        assert_contains(&with_file(content, |sssp| fails(sssp, 2)), message);
    }
    assert_contains(&with_file(b"\xfd7zXZ\0", |sssp| fails(sssp, 2)), "through `xzcat`");
}

#[test]
fn bad_options_are_refused() {
    for (arguments, message) in [
        (&[][..], "Usage:"),
        (&["missing.gr"], "missing.gr: No such file"),
        (&["grid:0"], "side must be a whole number from 1"),
        (&["kronecker:30:9"], "edges a node must be"),
        (&["grid:3", "--source", "10"], "no node 10; its ids run from 1 to 9"),
        (&["grid:3", "--weights"], "--weights must be a whole number"),
        (&["grid:3", "--wieghts", "5"], "unexpected argument `--wieghts`"),
    ] {
        assert_contains(&fails(Command::new(&*NATIVE_SSSP).args(arguments), 2), message);
    }
}
