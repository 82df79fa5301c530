use serde_json::json;

use crate::Folder;

#[test]
fn streams_arguments_environment_and_status_pass_through() {
    let folder = Folder::with_program("serial");
    let run = folder.run_with_input("--env GREETING=a=b serial -- 7 --last", b"input");
    assert_eq!((run.status, run.output.as_str()), (7, "a=b --last input"));
    assert!(run.error.starts_with("to standard error\n\nswarmsim: "), "{}", run.error);
    assert_eq!(folder.expect("serial", 0, "cycles on 64 cores").output, "unset program ");
    folder.expect("serial -- fault", 139, "invalid load from address 0x8");
}

#[test]
fn statistics_keep_their_contract_and_are_deterministic() {
    let folder = Folder::with_program("shapes");
    let arguments = "--cores 13 --seed 5 --config swarm --set mesh.hop_cycles=3 shapes -- nest 300";
    let stats = folder.stats(arguments);
    assert_eq!(stats, folder.stats(arguments));
    assert_ne!(
        stats["core_cycles"],
        folder.stats(&arguments.replace("seed 5", "seed 6"))["core_cycles"]
    );

    let core_cycles = stats["core_cycles"].as_object().unwrap();
    let parts = ["committed", "aborted", "spill", "stall", "idle"]
        .map(|key| core_cycles[key].as_u64().unwrap());
    assert_eq!(
        (core_cycles.len(), parts.iter().sum()),
        (5, 13 * stats["cycles"].as_u64().unwrap())
    );
    for counts in [&stats["tasks"], &stats["instructions"]] {
        assert!(counts["committed"].as_u64() > Some(1500) && counts["aborted"].is_u64());
    }
    assert_eq!(
        [&stats["cores"], &stats["seed"], &stats["config"]["mesh"]["hop_cycles"]],
        [13, 5, 3]
    );
    assert_eq!(stats["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn the_summary_names_tasks_and_has_no_control_characters() {
    let folder = Folder::new();
    let name = "lone\u{1b}[2J";
    folder.write(
        "odd.json",
        json!({"tasks": [{"id": 0, "ts": 0, "name": name, "ops": [{"serialize": true}]}]})
            .to_string(),
    );
    let run = folder.expect("--verify odd.json", 0, "lone?[2J");
    for part in [
        "Core cycles",
        "Waits for irrevocability",
        "commit queue",
        "Traffic",
        "Verified",
        "a second",
    ] {
        assert!(run.error.contains(part), "{part}: {}", run.error);
    }
    assert!(run.output.is_empty() && !run.error.contains(['\u{1b}', '\r']));
}

#[test]
fn a_truncated_run_is_marked() {
    let folder = Folder::new();
    folder.expect("--max-cycles 1000 graph.json", 0, "TRUNCATED");
    assert_eq!(folder.stats("--max-cycles 1000 graph.json")["truncated"], true);
    assert_eq!(folder.stats("--max-cycles 9000 graph.json")["truncated"], false);
}

#[test]
fn a_printed_config_reproduces_the_machine() {
    let folder = Folder::new();
    let printed = folder.expect("config swarm --cores 8 --set l2.ways=4", 0, "").output;
    folder.write("saved.toml", format!("\u{feff}{}", printed.replace('\n', "\r\n")));
    let direct = folder.stats("--config swarm --cores 8 --set l2.ways=4 graph.json");
    assert_eq!(folder.stats("--config saved.toml graph.json"), direct);
}

#[test]
fn closed_pipes_do_no_harm() {
    let folder = Folder::new();
    for arguments in ["config", "--help", "--stats stats.json graph.json"] {
        let (_, closed) = std::io::pipe().unwrap();
        let status =
            folder.command(arguments).stdout(closed.try_clone().unwrap()).stderr(closed).status();
        assert!(status.unwrap().success(), "{arguments}");
    }
    assert!(folder.path("stats.json").exists());
}
