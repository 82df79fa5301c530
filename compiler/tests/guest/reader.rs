//! The workloads' readers, through the host's builds of the serial versions.

use std::process::Command;

use crate::harness::{assert_contains, fails, succeeds};
use crate::workloads::{
    CIRCUIT, MAP, NETWORK, PLACES, POINTS, SMALL_DATABASE, TRANSACTIONS, among_files, serial,
};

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
    among_files(&[("input", content.as_ref())], serial("sssp"), |sssp| action(sssp.arg("input")))
}

/// The ways in which people and their editors save the same text.
fn as_saved(clean: &str) -> [String; 5] {
    [
        clean.to_owned(),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', " \t\n"),
        clean.trim_end().to_owned(),
        format!("\u{feff}\n{clean}\n\n"),
    ]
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
        for content in as_saved(clean) {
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
        ("p sp 2000000000 0\n", "input:1: the header promises 2000000000 nodes, but a file this"),
        ("2000000000 1\n2\n1\n", "input:1: the header promises 2000000000 nodes"),
        ("p sp 2 1\na 1 2 \x0c4\n", "input:2: expected a whole weight"),
        ("c only\n", "expected the line `p sp NODES ARCS`, found the end of the file"),
        ("#\n1 2\n2 3 4\n", "input:3: too many fields"),
        ("#\n1 2\n2 3x\n", "input:3: expected a node"),
        ("#\n1 18446744073709551617\n", "input:2: expected a node"),
        ("#\n1 2 0.5\n", "give --weights"),
        ("#N/A,2\n1,2\n", "input:1: expected an edge"),
        ("1,2\n#REF!,2\n", "input:2: expected a node"),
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
        (&["grid:3", "--tasks", "flat"], "--tasks must be fine or coarse, not `flat`"),
        (&["grid:3", "--target", "2"], "unexpected argument `--target`"),
        (&["grid:3", "--wieghts", "5"], "unexpected argument `--wieghts`"),
    ] {
        assert_contains(&fails(serial("sssp").args(arguments), 2), message);
    }
}

/// A workload, and arguments that make it read the file `input`.
struct Reader(&'static str, String);

impl Reader {
    fn run<T>(&self, content: &str, action: impl FnOnce(&mut Command) -> T) -> T {
        let files = [("input", content.as_bytes()), ("map", MAP.as_bytes())];
        among_files(&files, serial(self.0), |command| action(command.args(self.1.split(' '))))
    }

    /// Each of `spellings`, however it is saved, means what the first does.
    fn reads_alike(&self, spellings: &[&str]) {
        let expected = self.run(spellings[0], succeeds);
        for content in spellings.iter().flat_map(|spelling| as_saved(spelling)) {
            assert_eq!(self.run(&content, succeeds), expected, "{content:?}");
        }
    }

    fn refuses(&self, cases: &[(&str, &str)]) {
        for (content, message) in cases {
            assert_contains(&self.run(content, |command| fails(command, 2)), message);
        }
    }
}

#[test]
fn coordinates() {
    let reader = Reader("astar", "map --coordinates input --target 4".into());
    reader.reads_alike(&[PLACES]);
    reader.refuses(&[
        ("p aux sp co 4\n", "input:1: these are the coordinates of 4 nodes, but the graph has 5"),
        ("p aux sp co 5\nv 1 0 0\n", "promises 5 entries, but the file has 1"),
        ("p aux sp co 5\nv 1 0 0\nv 1 0 0\n", "input:3: this node already has coordinates"),
        ("p aux sp co 5\nv 1 -97.2 49\n", "input:2: expected a longitude, in whole millionths"),
        ("p aux sp co 5\nv 1 0 90000001\n", "input:2: expected a latitude"),
        (MAP, "input:1: expected the line `p aux sp co NODES`"),
    ]);
    assert_contains(&fails(serial("astar").arg("grid:3"), 2), "give --coordinates");
}

#[test]
fn flow_networks() {
    let reader = Reader("maxflow", "input".into());
    let backwards = "p max 4 5\na 4 3 9\na 3 2 2\na 3 1 3\na 2 1 8\na 4 1 1\nn 1 t\nn 4 s\n";
    reader.reads_alike(&[NETWORK, backwards]);
    reader.refuses(&[
        ("p max 2 0\nn 1 x\n", "input:2: expected `s` or `t`"),
        ("p max 2 0\nn 1 s\nn 2 s\n", "input:3: a network has one source and one sink"),
        ("p max 2 0\nn 1 s\nn 1 t\n", "the source is also the sink"),
    ]);
}

#[test]
fn circuits() {
    let reader = Reader("des", "input".into());
    let terse = "# glitch\ninput ( a )\nb=nand(a) # inverts\n\tpulse=And(a,b)\nOutput(pulse)\n";
    let scanned = "a = DFF(pulse)\npulse = AND(a, b)\nb = NOT(a)\n";
    reader.reads_alike(&[CIRCUIT, terse, scanned]);
    reader.refuses(&[
        ("", "input has no line `INPUT(NAME)`"),
        ("INPUT(a)\nb = MUX(a)\n", "input:2: unknown gate `MUX`"),
        ("INPUT(a)\nb = NOT(a, a)\n", "input:2: expected `)`"),
        ("INPUT(a)\nb = AND()\n", "input:2: expected a name"),
        ("INPUT(a)\nb = OR(a) c\n", "input:2: expected the end of the line, found `c`"),
        ("INPUT(a)\na = NOT(a)\n", "input:2: `a` is defined twice"),
        ("INPUT(a)\n\nb = OR(a, c)\n", "input:3: nothing drives `c`"),
        ("INPUT(a)\nb = OR(a, b)\n", "gate `b` depends on a loop"),
        ("module top;\n", "input:1: expected `INPUT(NAME)`"),
    ]);

    // The gates' outputs for the inputs 1, 1 and 0.
    let gates = ["AND", "NAND", "OR", "NOR", "XOR", "XNOR"].map(|gate| format!("{gate}(a, a, b)"));
    let all = gates.iter().map(String::as_str).chain(["BUFF(a)", "NOT(a)", "gnd", "vdd"]);
    let lines = all.enumerate().map(|(wire, gate)| format!("OUTPUT({wire})\n{wire} = {gate}\n"));
    let circuit = format!("INPUT(a)\nINPUT(b)\n{}", lines.collect::<String>());
    let files = [("circuit", circuit.as_bytes()), ("vectors", b"01\n10\n")];
    let arguments = ["circuit", "--stimulus", "vectors"];
    let output = among_files(&files, serial("des"), |des| succeeds(des.args(arguments)));
    assert_contains(&output, "last outputs: 0110011001\n");
}

#[test]
fn stimuli() {
    let reader = Reader("des", "adders:1:1 --stimulus input".into());
    reader.reads_alike(&["101\n011\n", "# c a b\n1,0,1\n0 11\n"]);
    reader.refuses(&[
        ("101\n01\n", "input:2: the circuit has 3 inputs, but this vector has 2"),
        ("1x1\n", "input:1: expected only 0 and 1"),
        ("# none\n", "input has no vectors"),
    ]);
}

#[test]
fn points() {
    let reader = Reader("kmeans", "input --clusters 2".into());
    let shifted = "# x, y\n-1.5, 0\n-1.5, 2e0\n7.5,9\n.5,0\n7.5,13\n+0.5,2,\n";
    reader.reads_alike(&[POINTS, shifted, &POINTS.replace(' ', ";")]);
    let numbered: String =
        POINTS.lines().enumerate().map(|(id, line)| format!("{id} {line}\n")).collect();
    let labelled = Reader("kmeans", "input --clusters 2 --labels 1".into());
    assert_eq!(labelled.run(&numbered, succeeds), reader.run(POINTS, succeeds));
    reader.refuses(&[
        (&numbered, "give --labels 1"),
        ("", "input has no points"),
        ("1 2\n", "only 1 points for 2 clusters"),
        ("1 2\n3\n", "input:2: the first point has 2 coordinates, but this one has 1"),
        ("x,y\n1,2\n", "input:1: expected a number"),
        ("1,2\n#N/A,3\n", "input:2: expected a number"),
        ("1 nan\n", "input:1: expected a number"),
        ("1,5;2,5\n", "write fractions with a point"),
        ("1,,2\n", "one between each two numbers"),
    ]);
}

#[test]
fn transactions() {
    let reader = Reader("silo", format!("input {SMALL_DATABASE}"));
    reader.reads_alike(&[TRANSACTIONS, &TRANSACTIONS.replace(' ', ",")]);
    reader.refuses(&[
        ("# none\n", "input has no transactions"),
        ("delivery 1\n", "input:1: expected `new-order` or `payment`"),
        ("payment 3 1 5 1 1 1\n", "input:1: expected a warehouse (see --warehouses) from 1 to 2"),
        ("payment 1 1 5 1 1 name 30\n", "expected a last name's number from 0 to 29"),
        ("new-order 1 1 1\n", "expected an item"),
        (&format!("new-order 1 1 1{}", " 1 1 1".repeat(16)), "at most 15 lines"),
    ]);
}
