//! `swarmsim tune`.

use serde_json::{Value, json};

use super::GRAPH_WORKLOAD;
use crate::Folder;

const TUNE: &str = "tune sweep.toml -o out --cores 4";
const KNOBS: &str = "[[workload]]\nname = 'knobs'\nsource = 'knobs.c'\ncflags = ['-O1']\nargs = [30]\ntrain_args = [10]\n";
const LATENCY: &str = "[[option]]\nkey = 'memory.latency'\nvalues = [2, 120, 300]\n";

fn with_space(sweep: &str, space: &str) -> Folder {
    let folder = Folder::with_sweep(sweep);
    folder.write("knobs.c", include_str!("../programs/knobs.c"));
    folder.write("space.toml", space);
    folder
}

/// The cycles of a build, made in another folder, with `cflags` and then the flags of `best`.
fn reproduce(folder: &Folder, source: &str, cflags: &str, best: &Value, arguments: &str) -> Value {
    let elsewhere = Folder::new();
    elsewhere.write(source, folder.read(source));
    let flags = best["flags"].as_array().unwrap().iter().map(|flag| flag.as_str().unwrap());
    let flags = Vec::from_iter([cflags].into_iter().chain(flags)).join(" ");
    elsewhere.compile(t4cc::Language::C, &format!("{flags} -o tuned {source}"));
    elsewhere.stats(&format!("--cores 4 tuned -- {arguments}"))["cycles"].clone()
}

#[test]
fn the_known_best_is_found_and_bad_settings_lose() {
    let folder = with_space(
        KNOBS,
        "[[option]]\nflag = '-DSIZE='\nmin = 9\nmax = 15\n[[option]]\nflag = '-DSTYLE='\nvalues = [1, 50]\n\
         [[option]]\nname = 'bad'\nvalues = ['-DBROKEN', '-DCHEAT']",
    );
    let command = format!("{TUNE} --space space.toml --algorithm be");
    let run = folder.expect(&command, 0, "Wrote");
    let best = &folder.json("out/best.json")[0];
    assert_eq!(
        (&best["workload"], &best["flags"]),
        (&json!("knobs"), &json!(["-DSIZE=13", "-DSTYLE=1"]))
    );
    assert_eq!(reproduce(&folder, "knobs.c", "-O1", best, "30"), best["best_cycles"]);
    assert_eq!(reproduce(&folder, "knobs.c", "-O1", best, "10"), best["training"]["best_cycles"]);
    assert_eq!(
        reproduce(&folder, "knobs.c", "-O1", &json!({"flags": []}), "30"),
        best["baseline_cycles"]
    );
    for said in [
        "Flags: -DSIZE=13 -DSTYLE=1\n",
        "RIP",
        "1 setting ran past",
        "it is broken",
        "bad=-DCHEAT: output differs",
    ] {
        assert!(run.output.contains(said), "{said}: {}", run.output);
    }
    assert_eq!(folder.text("out/evaluations.csv").lines().count() - 1, best["evaluations"]);
    assert!(folder.text("out/convergence.svg").contains("knobs"));

    let stored =
        || ["builds", "runs"].map(|shelf| super::entries(&folder.path("out/store").join(shelf)));
    let before = stored();
    assert_eq!(folder.expect(&command, 0, "Wrote").output, run.output);
    assert_eq!(stored(), before);
}

#[test]
fn a_setting_that_fails_on_the_reference_input_is_not_recommended() {
    let folder = with_space(KNOBS, "[[option]]\nflag = '-DOVERFIT'");
    folder.expect(&format!("{TUNE} --space space.toml --train"), 1, "left untuned: output differs");
    assert_eq!(folder.json("out/model.json")["programs"][0]["best"], json!({}));
    let best = &folder.json("out/best.json")[0];
    assert!(best["flags"] == json!([]) && best["best_cycles"] == best["baseline_cycles"]);
}

#[test]
fn the_compilers_options_are_tuned_within_a_budget_and_reproduce() {
    let folder = with_space("[[workload]]\nname = 'a'\nsource = 'shapes.c'\ncflags = ['-O2']", "");
    folder.write(
        "shapes.c",
        "#include <stdio.h>\nlong a[4000];\nint main(int argc, char** argv) { (void)argv;\n\
         for (int i = 0; i < 4000; i++) a[i] = i * 7 / (argc + 2);\nprintf(\"%ld\\n\", a[argc * 999]); }",
    );
    let run = folder.expect(&format!("{TUNE} --budget 3"), 0, "Wrote");
    assert!(
        run.output.contains("ce, out of budget") && run.output.contains("Not measured"),
        "{run:?}"
    );
    assert_eq!(folder.json("out/best.json")[0]["evaluations"], 3);
    folder.expect(&format!("{TUNE} --algorithm es"), 2, "`es` cannot finish");
    folder.expect(&format!("{TUNE} --algorithm nearest,per-option"), 0, "Wrote");

    folder.write("space.toml", "compiler = ['task-w*']");
    folder.expect(&format!("{TUNE} --space space.toml --algorithm es --sweep"), 0, "Wrote");
    let best = &folder.json("out/best.json")[0];
    assert!(best["best_cycles"].as_u64() < best["baseline_cycles"].as_u64());
    assert_eq!(best["training"]["best_cycles"], best["best_cycles"]);
    assert_eq!(reproduce(&folder, "shapes.c", "-O2", best, ""), best["best_cycles"]);
}

#[test]
fn a_profile_is_made_and_serves_from_any_folder() {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/../../workloads/sequential/align/align.c");
    let workload = format!(
        "[[workload]]\nname = 'a/b'\nsource = '{source}'\ncflags = ['-O2']\nargs = [150, 24]"
    );
    let folder = with_space(&workload, "compiler = ['profile']");
    folder.expect("tune sweep.toml -o out --cores 16 --space space.toml", 0, "Wrote");
    let best = &folder.json("out/best.json")[0];
    assert!(best["flags"][0].as_str().unwrap().starts_with("-fprofile-use=/"), "{best}");
    assert!(best["best_cycles"].as_u64() < best["baseline_cycles"].as_u64());
    // A predictor starts with the profile, whatever its model says.
    folder.write(
        "model.json",
        r#"{"programs": [{"name": "x", "features": {}, "best": {}, "rips": {}, "borrowing": {}}]}"#,
    );
    let predict = "--algorithm nearest --model model.json";
    folder.expect(
        &format!("tune sweep.toml -o out --cores 16 --space space.toml {predict}"),
        0,
        "Wrote",
    );
    assert_eq!(folder.json("out/best.json")[0]["flags"], best["flags"]);
    std::fs::remove_dir_all(folder.path("out/store")).unwrap();
    let elsewhere = Folder::new();
    let flag = best["flags"][0].as_str().unwrap();
    elsewhere.compile(t4cc::Language::C, &format!("-O2 {flag} -o tuned {source}"));
    assert_eq!(elsewhere.stats("--cores 16 tuned -- 150 24")["cycles"], best["best_cycles"]);
}

#[test]
fn a_machine_is_tuned_for_a_trace_and_predicted_for_another() {
    let workloads =
        ["a", "b", "c"].map(|name| GRAPH_WORKLOAD.replace("graph", name).replace("wide", "loads"));
    let folder = with_space(&workloads.concat(), LATENCY);
    folder.write(
        "loads.json",
        r#"{"tasks": [{"id": "a", "ts": 0, "ops": [{"load": 64}, {"load": 640}]}]}"#,
    );
    let tune = format!("{TUNE} --space space.toml");
    folder.expect(
        &format!("{tune} --algorithm es,ce --workload a --workload b --train"),
        0,
        "model.json",
    );
    let best = &folder.json("out/best.json")[0];
    assert_eq!(best["set"], json!({"memory.latency": 2}));
    assert_eq!(
        folder.stats("--cores 4 --set memory.latency=2 loads.json")["cycles"],
        best["best_cycles"]
    );
    assert_eq!(folder.text("out/algorithms.csv").lines().count(), 3);

    for predictor in ["nearest", "per-option"] {
        folder.expect(
            &format!("{tune} --algorithm {predictor} --workload c --model out/model.json"),
            0,
            "Wrote",
        );
        let predicted = &folder.json("out/best.json")[0];
        assert!(predicted["set"] == best["set"] && predicted["evaluations"] == 2);
    }
    folder.expect(
        &format!("{tune} --workload c --train --extend --model out/model.json"),
        0,
        "model.json",
    );
    assert_eq!(folder.json("out/model.json")["programs"].as_array().unwrap().len(), 3);
}

#[test]
fn mistakes_are_named_before_anything_runs() {
    let folder = with_space(KNOBS, "");
    for (space, message) in [
        ("", "neither `compiler` nor"),
        ("compiler = ['lops']", "no option `lops`"),
        ("[[option]]\nkey = 'memory.latancy'\nvalues = [1]", "did you mean `memory.latency`"),
        ("[[option]]\nkey = 'memory.latency'", "give `values`"),
        ("[[option]]\nflag = '-D'\nmin = 1", "`min` and `max`"),
        ("[[option]]\nflag = '-D'\nmin = 2\nmax = 1", "no values"),
        ("[[option]]\nflag = '-D'\nmin = 0\nmax = 9000000000000", "give a `step`"),
        ("[[option]]\nvalues = ['-O1']", "needs a `name`"),
        ("[[option]]\nflags = '-O1'", "unknown field `flags`"),
        (&LATENCY.repeat(2), "two options are called"),
    ] {
        folder.write("space.toml", space);
        folder.expect(&format!("{TUNE} --space space.toml"), 2, message);
    }
    folder.expect(&format!("{TUNE} --cutoff 1"), 2, "more than 1");
    folder.expect(&format!("{TUNE} --model knobs.c"), 2, "not a model");
    folder.write("sweep.toml", GRAPH_WORKLOAD);
    folder.expect(TUNE, 2, "--space of machine keys");
    assert!(!folder.path("out").exists());
}
