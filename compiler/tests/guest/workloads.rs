//! The task versions agree with the serial ones, and with answers worked out by hand.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex, OnceLock};

use hashbrown::HashMap;
use swarmsim_machine::stats::Exception;
use tempfile::{NamedTempFile, TempDir};

use crate::harness::{Guest, build_native, fails, project_file, succeeds};

const GRAPH: &str = "# undirected\n1 2 7\n1 3 2\n3 2 1\n2 4 0\n4 4 5\n8 9 1\n";
const GRAPHS: [&str; 4] = ["grid:1", "grid:30", "uniform:500:3", "kronecker:8"];

/// Two ways from 1 to 4: through 2, which is nearly straight but slow, and through 3.
pub const MAP: &str = "p sp 5 4\na 1 2 3\na 2 4 4\na 1 3 2\na 3 4 3\n";
pub const PLACES: &str =
    "c places\np aux sp co 5\nv 1 -20 0\nv 2 0 1\nv 3 0 -9\nv 4 20 0\nv 5 179000000 -5\n";

/// The cut below node 2 passes 2 + 3, and the arc from 1 to 4 another 1.
pub const NETWORK: &str =
    "p max 4 6\nn 1 s\nn 4 t\na 1 2 9\na 2 3 2\na 2 4 1\na 2 4 2\na 3 4 8\na 1 4 1\n";

/// A rising `a` reaches the AND 16 after the start, and again, inverted, 11 later: a glitch.
pub const CIRCUIT: &str = "INPUT(a)\nOUTPUT(pulse)\npulse = AND(a, b)\nb = NOT(a)\n";

pub const POINTS: &str = "0 0\n0 2\n9 9\n2 0\n9 13\n2 2\n";

pub const TRANSACTIONS: &str = "payment 1 1 500 1 1 7\npayment 1 2 250 1 1 name 6\n\
    new-order 1 1 7 3 1 5 4 2 1\nnew-order 1 1 7 3 1 5 9999 1 1\n";
pub const SMALL_DATABASE: &str = "--warehouses 2 --items 300 --customers 30";

/// A workload's serial version, built once for the host.
pub fn serial(name: &'static str) -> Command {
    static BUILDS: LazyLock<Mutex<HashMap<&str, &OnceLock<PathBuf>>>> =
        LazyLock::new(Mutex::default);
    let build = *BUILDS.lock().unwrap().entry(name).or_insert_with(|| Box::leak(Box::default()));
    Command::new(build.get_or_init(|| build_native(&format!("workloads/{name}/serial.cpp"))))
}

/// Runs `action` on `command`, in a folder that holds `files`.
pub fn among_files<T>(
    files: &[(&str, &[u8])],
    mut command: Command,
    action: impl FnOnce(&mut Command) -> T,
) -> T {
    let folder = TempDir::new().unwrap();
    for (name, content) in files {
        fs::write(folder.path().join(name), content).unwrap();
    }
    action(command.current_dir(&folder))
}

fn words(text: &str) -> Vec<&str> {
    text.split_whitespace().collect()
}

fn file_holding(content: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, content).unwrap();
    file
}

struct Workload {
    name: &'static str,
    tasks: Guest,
    forms: &'static [&'static str],
}

impl Workload {
    fn build(name: &'static str, forms: &'static [&'static str]) -> Self {
        let source = project_file(&format!("workloads/{name}/tasks.cpp"));
        Self { name, tasks: Guest::build(&source, &["-O1"]), forms }
    }

    /// Runs every version, each of which checks itself, and gives the output that they all agree on.
    fn output(&self, arguments: &[&str]) -> String {
        let arguments = [arguments, &["--repeat", "2"]].concat();
        let output = succeeds(serial(self.name).args(&arguments));
        for form in self.forms {
            for cores in [1, 64] {
                let run = self.tasks.passes(cores, &[&arguments, &["--tasks", form][..]].concat());
                assert_eq!(run.output, output, "{arguments:?}, {form} on {cores} cores");
                assert_eq!(run.stats.regions, 2);
                assert_eq!(run.stats.irrevocability_waits[Exception::TooManyChildren], 0);
            }
        }
        output
    }

    /// The last word of each line of the output for a file.
    fn answer(&self, content: &str, options: &[&str]) -> Vec<String> {
        let file = file_holding(content);
        let output = self.output(&[&[text(file.path())], options].concat());
        output.lines().map(|line| line.rsplit(' ').next().unwrap().to_owned()).collect()
    }

    fn agrees_on(&self, inputs: &[&str]) {
        for input in inputs {
            self.output(&words(&format!("{input} --seed 5")));
        }
    }
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

#[test]
fn bfs() {
    let bfs = Workload::build("bfs", &["fine", "coarse"]);
    let answer = "nodes reached: 4\nlargest distance: 2\nsum of distances: 4\n";
    assert_eq!(bfs.tasks.run(64, &["-", "--in-order"], GRAPH).output, answer);
    bfs.agrees_on(&GRAPHS);
    bfs.agrees_on(&["roads:5"]);
}

#[test]
fn sssp() {
    let sssp = Workload::build("sssp", &["fine", "coarse"]);
    assert_eq!(sssp.answer(GRAPH, &[]), ["4", "3", "8"]);
    sssp.agrees_on(&GRAPHS);
}

#[test]
fn mis() {
    let mis = Workload::build("mis", &["fine", "coarse", "nested"]);
    assert_eq!(mis.answer(GRAPH, &["--in-order"]), ["3", "13"]);
    mis.agrees_on(&GRAPHS);
}

#[test]
fn astar() {
    let astar = Workload::build("astar", &["fine", "coarse"]);
    let places = file_holding(PLACES);
    let to =
        |target| astar.answer(MAP, &["--coordinates", text(places.path()), "--target", target]);
    assert_eq!([to("4"), to("1"), to("5")], [["5"], ["0"], ["route"]]);
    astar.agrees_on(&["roads:1", "roads:25", "roads:12 --weights 9 --source 70 --target 3"]);

    // The estimate keeps the search near the straight line.
    let visits = astar.tasks.passes(1, &words("roads:60 --source 1801 --target 1860")).stats.tasks;
    assert!(visits.committed < 60 * 60, "{visits:?}");
}

#[test]
fn msf() {
    let msf = Workload::build("msf", &["fine"]);
    assert_eq!(msf.answer(GRAPH, &[]), ["4", "4"]);
    msf.agrees_on(&GRAPHS);
    msf.agrees_on(&["uniform:500:3 --weights 2"]);
}

#[test]
fn color() {
    let color = Workload::build("color", &["fine", "coarse", "nested"]);
    // Nodes 2, 1, 3, 4, 8 and 9 take colours 1, 2, 3, 2, 1 and 2.
    assert_eq!(color.answer(GRAPH, &["--in-order"]), ["3", "47"]);
    color.agrees_on(&["grid:1", "uniform:300:3", "kronecker:7:4"]);

    // More colours than a word has bits.
    let clique = (1..=66).flat_map(|a| (1..a).map(move |b| format!("{a} {b}\n")));
    assert_eq!(color.answer(&clique.collect::<String>(), &[])[0], "66");
}

#[test]
fn maxflow() {
    let maxflow = Workload::build("maxflow", &["nested", "flat"]);
    assert_eq!(maxflow.answer(NETWORK, &[]), ["6", "2"]);
    assert_eq!(maxflow.answer(GRAPH, &["--target", "2"]), ["8", "1"]);
    assert_eq!(maxflow.answer(GRAPH, &[]), ["0", "2"]);
    maxflow.agrees_on(&["rmf:1:2", "rmf:5", "kronecker:6 --directed", "uniform:100"]);
}

#[test]
fn des() {
    let des = Workload::build("des", &["fine"]);
    let rise = file_holding("1\n");
    // `a` changes at 16, `b` at 27, and `pulse`, 18 after each, at 34 and 45.
    assert_eq!(des.answer(CIRCUIT, &["--stimulus", text(rise.path())]), ["4", "122", "0"]);
    des.agrees_on(&["adders:1:1", "adders:3:9 --vectors 5", "adders:1:8 --period 7"]);

    let (a, b) = (0b10_1101_0111, 0b11_0010_1101);
    let bit = |number: u32, place: u32| (number >> place & 1).to_string();
    let inputs: String = (0..10).map(|place| bit(a, place) + &bit(b, place)).collect();
    let sum: String = (0..11).map(|place| bit(a + b + 1, place)).collect();
    let stimulus = file_holding(&format!("1 {inputs}"));
    let output = des.output(&["adders:1:10", "--stimulus", text(stimulus.path())]);
    assert!(output.ends_with(&format!("last outputs: {sum}\n")), "{output}");
}

#[test]
fn kmeans() {
    let kmeans = Workload::build("kmeans", &["fine"]);
    // Four corners, each 2 from their centre when squared, and two points that are 4 from theirs.
    assert_eq!(kmeans.answer(POINTS, &["--clusters", "2"])[1], "16");
    kmeans.agrees_on(&[
        "clouds:1:1 --clusters 1",
        "clouds:120:3 --clusters 9",
        "clouds:60:17 --iterations 2",
    ]);
}

#[test]
fn silo() {
    let silo = Workload::build("silo", &["fine"]);
    // Customer 7 has name 6, and starts 1,000 cents in debt.
    let answer = silo.answer(TRANSACTIONS, &words(SMALL_DATABASE));
    assert_eq!([&answer[0], &answer[1], &answer[2], &answer[5]], ["1", "1", "2", "-3250"]);
    silo.agrees_on(&[
        &format!("tpcc:200 {SMALL_DATABASE}"),
        "tpcc:30 --warehouses 1 --items 1 --customers 1100",
    ]);
}

#[test]
fn serial_code_is_timed_without_tasks() {
    let guest = Guest::build(&project_file("workloads/sssp/serial.cpp"), &["-fno-t4"]);
    let run = guest.passes(64, &["grid:20"]);
    assert_eq!(run.output, succeeds(serial("sssp").arg("grid:20")));
    assert_eq!((run.stats.regions, run.stats.tasks.committed), (1, 0));
}

#[test]
fn the_checks_catch_wrong_answers() {
    let program = build_native("compiler/tests/guest/programs/wrong_answers.cpp");
    let payment = TRANSACTIONS.lines().next().unwrap();
    let files = [
        ("graph", GRAPH),
        ("map", MAP),
        ("places", PLACES),
        ("network", NETWORK),
        ("circuit", "INPUT(a)\nb = NOT(a)\n"),
        ("rise", "1"),
        ("points", "0\n1\n9\n"),
        ("payment", payment),
    ]
    .map(|(name, content)| (name, content.as_bytes()));
    let check = |arguments: &str, right: &str, wrong: &[(&str, &str)]| {
        for &(answer, mistake) in [(right, "")].iter().chain(wrong) {
            let errors = among_files(&files, Command::new(&program), |command| {
                fails(command.args(words(arguments)).arg(answer), i32::from(answer != right))
            });
            assert_eq!(errors.trim().trim_start_matches("error: wrong "), mistake, "{answer}");
        }
    };

    let (second, eighth) = ("distance to node 2", "distance to node 8");
    // In the second, nodes 2 and 4 vouch for each other, across an edge of weight 0.
    check("graph paths", "0323--", &[("0727--", second), ("0222--", second), ("032312", eighth)]);
    // The first is maximal and independent, but not the greedy set.
    let sets = [("122121", "choice for node 8"), ("122212", "choice for node 4")];
    check("graph --in-order set", "122112", &sets);
    let colourings = [("211212", "colour for node 3"), ("213221", "colour for node 8")];
    check("graph --in-order colours", "213212", &colourings);
    let routes = [
        ("-001-7", "length of the route"),
        ("-001-5", "route: it is not the shortest"),
        ("-000-5", "step to node 4"),
    ];
    check("map --coordinates places --target 4 route", "-002-5", &routes);
    let not_minimum = "forest: it is not a minimum spanning one";
    let forests =
        [("101101", not_minimum), ("011100", not_minimum), ("111101", "forest: it has a cycle")];
    check("graph forest", "011101", &forests);
    let flows = [
        ("9102308000", "flow: more can leave node 1"),
        ("4050026134", "flow at node 3"),
        ("6030026132", "flow at node 2"),
    ];
    check("network flow", "4050026132", &flows);
    let circuits = [("--", "waveform at gate `a`"), ("02", "waveform at gate `b`")];
    check("circuit --stimulus rise circuit", "01", &circuits);
    let clusterings = [("0102", "cluster for point 2"), ("0009", "number of iterations")];
    check("points --clusters 1 clusters", "0002", &clusterings);
    let outcome = "outcome of transaction 1";
    let payments = [
        ("0111", "row of warehouses"),
        ("1211", "row of districts"),
        ("1121", outcome),
        ("1110", outcome),
        ("1112", "number of new rows"),
    ];
    check(&format!("payment {SMALL_DATABASE} database"), "1111", &payments);
}
