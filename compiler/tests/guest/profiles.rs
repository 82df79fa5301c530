//! `-fprofile-use`: what a profile changes, and what becomes of one that does not fit.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::harness::{Guest, assert_contains, fails, project_file, succeeds, t4cc};
use crate::oracle::Sources;

const CORES: usize = 16;
const TRAINING: &str = "300";
const REFERENCE: &str = "701";

/// The program's object file, in a folder for its builds.
struct Project(TempDir);

fn sources() -> Sources {
    Sources { flags: vec!["-DEXTRA=0".into()], ..Sources::named("programs", "profiled.c") }
}

impl Project {
    fn new() -> Self {
        let project = Self(TempDir::new().unwrap());
        project.compile("-DEXTRA=0");
        project
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn driver(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(t4cc());
        command.current_dir(&self.0).args(arguments);
        command
    }

    fn compile(&self, flag: &str) {
        succeeds(self.driver(&["-O2", "-c", flag]).arg(&sources().files[0]));
    }

    fn linker(&self, flags: &[&str]) -> Command {
        self.driver(&[&["profiled.o", "-ft4-report=report.json"], flags].concat())
    }

    fn link(&self, flags: &[&str]) -> Guest {
        succeeds(&mut self.linker(flags));
        Guest::load(&self.path("a.out"))
    }

    /// The program, and the warning that its link must give.
    fn link_with_warning(&self, flags: &[&str]) -> (Guest, String) {
        let warning = fails(&mut self.linker(flags), 0);
        (Guest::load(&self.path("a.out")), warning)
    }

    fn profile(&self, guest: &Guest, cores: usize, choice: &str) {
        fs::write(self.path("p.json"), guest.profile(cores, &[choice, TRAINING])).unwrap();
    }

    /// What the last link's report says that the profile changed on a line.
    fn changes(&self, line: u64) -> Vec<Value> {
        let report = fs::read(self.path("report.json")).unwrap();
        let report: Value = serde_json::from_slice(&report).unwrap();
        let remarks = report["remarks"].as_array().unwrap().iter().filter(|it| it["line"] == line);
        remarks.flat_map(|remark| remark["profile"].as_array().unwrap().clone()).collect()
    }
}

#[test]
fn each_change_is_right_reported_faster_and_behind_a_switch() {
    let (project, reference) = (Project::new(), sources().reference("-O2"));
    let (plain, source) = (project.link(&[]), fs::read_to_string(&sources().files[0]).unwrap());
    let comments = (1..)
        .zip(source.lines())
        .filter_map(|(line, text)| Some((line, text.split_once(" // ")?.1.split_once(": ")?)));
    assert_eq!(comments.clone().count(), 7);
    for (line, (choice, change)) in comments {
        project.profile(&plain, CORES, choice);
        let guided = project.link(&["-fprofile-use=p.json"]);
        assert!(project.changes(line).contains(&change.into()), "{choice}");

        let arguments = [choice, REFERENCE];
        let expected = reference.run(&arguments, "");
        let [before, after] = [&plain, &guided].map(|it| expected.check(it, CORES, choice).cycles);
        assert!(after < before, "{choice}: {before} cycles became {after}");
        expected.check(&guided, 1, choice);

        let switch = format!("-fno-t4-profile-{}", choice.split('-').next().unwrap());
        project.link(&["-fprofile-use=p.json", &switch]);
        assert!(!project.changes(line).contains(&change.into()), "{switch}");
    }
}

#[test]
fn a_profile_that_does_not_fit_is_ignored_with_a_warning() {
    let project = Project::new();
    let is_ignored = |reason: &str| {
        let (guest, warning) = project.link_with_warning(&["-fprofile-use=p.json"]);
        assert_contains(&warning, reason);
        assert!(guest == project.link(&[]), "{reason}");
    };
    let plain = project.link(&[]);
    project.profile(&plain, 1, "serialize");
    is_ignored("one core");
    project.profile(&project.link(&["-fno-t4"]), CORES, "serialize");
    is_ignored("not of a program");
    project.profile(&plain, CORES, "serialize");
    project.profile(&project.link(&["-fprofile-use=p.json"]), CORES, "serialize");
    is_ignored("already used a profile");

    // Neither t4cc's options nor -g make it stale, and it may be given when compiling.
    project.profile(
        &project.link(&["-ft4-task-work=64", "-fno-t4-llvm-unroll"]),
        CORES,
        "serialize",
    );
    let at_the_link = project.link(&["-fprofile-use=p.json"]);
    assert!(at_the_link != plain);
    fs::copy(project.path("p.json"), project.path("P.JSON")).unwrap();
    assert!(project.link(&["-fprofile-use=P.JSON"]) == at_the_link);
    let arguments = ["-O2", "-DEXTRA=0", "-fprofile-use=p.json", "-o", "whole"];
    succeeds(project.driver(&arguments).arg(&sources().files[0]));
    assert!(Guest::load(&project.path("whole")) == at_the_link);
    succeeds(project.driver(&arguments).arg("-g").arg(&sources().files[0]));

    project.compile("-DEXTRA=1");
    is_ignored("stale");

    fs::write(project.path("p.json"), "{\"cores\": 64}").unwrap();
    let mut linker = project.linker(&["-fprofile-use=p.json"]);
    assert_contains(&fails(&mut linker, 1), "is not a profile from `swarmsim --profile`");
    fs::File::create(project.path("p.json")).unwrap().set_len(1 << 30).unwrap();
    assert_contains(&fails(&mut linker, 1), "is over 256 MB");
    assert_contains(&fails(&mut project.linker(&["-fprofile-use=none.json"]), 1), "none.json");
}

#[test]
fn the_order_and_folders_of_the_files_do_not_make_a_profile_stale() {
    let project = Project(TempDir::new().unwrap());
    let folder = project_file("workloads/sequential/search");
    let mut files = ["main.cpp", "index.cpp", "ranking.cpp"];
    let driver = || project.driver(&["--driver-mode=g++", "-O1"]);
    succeeds(driver().args(files.map(|file| folder.join(file))));
    let profile = Guest::load(&project.path("a.out")).profile(4, &["20", "4"]);
    fs::write(project.path("p.json"), profile).unwrap();

    files.reverse();
    let mut guided = driver();
    guided.current_dir(&folder).args(files).arg("-o").arg(project.path("a.out"));
    guided.arg(format!("-fprofile-use={}", project.path("p.json").display()));
    assert_eq!(fails(&mut guided, 0), "");
}

#[test]
fn families_count_every_task_and_all_the_time() {
    let guest = Project::new().link(&[]);
    let arguments = ["flatten", TRAINING];
    let stats = guest.passes(CORES, &arguments).stats;
    let profile: Value = serde_json::from_str(&guest.profile(CORES, &arguments)).unwrap();
    let families = profile["families"].as_array().unwrap();
    let number = |family: &Value, key: &str| family[key].as_u64().unwrap();
    let tasks: u64 = families.iter().map(|family| number(family, "own_tasks")).sum();
    assert_eq!(tasks, stats.tasks.committed);
    // The first has all the others in its subdomains.
    assert_eq!(number(&families[0], "tasks"), tasks);
    assert!((stats.cycles * 9 / 10..=stats.cycles).contains(&number(&families[0], "elapsed")));
    let outer = families.iter().find(|it| it["task"].as_str().unwrap().ends_with("_5.worker1"));
    assert_eq!(number(outer.unwrap(), "mean_timestamp"), 149);
}
