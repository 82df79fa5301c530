//! A run sees the host's files as if they were its own, and changes none of them.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::SWEEP;
use crate::Folder;

fn workload(name: &str, steps: &[String]) -> String {
    format!("[[workload]]\nname = '{name}'\ninput = 'files'\nargs = {steps:?}\n")
}

fn furnish(room: &Path) {
    fs::create_dir_all(room.join("d/e")).unwrap();
    for name in ["a", "d/b", "d/e/c"] {
        fs::write(room.join(name), name.repeat(3)).unwrap();
    }
    symlink("d/b", room.join("to-file")).unwrap();
    symlink(room.join("d/e"), room.join("to-folder")).unwrap();
}

/// The oracle is the host's own file system, on which the program runs outside a sweep.
#[test]
fn any_calls_go_as_they_would_on_the_real_files() {
    let folder = Folder::with_program("files");
    let verbs =
        "show show append replace create list stat lstat remove mkdir truncate rename link symlink";
    let names = "a d d/ d/b d/e d/e/c d/new new new/a new/../a to-file to-folder to-folder/c to-folder/../b a/";
    let [verbs, names] = [verbs, names].map(|words| Vec::from_iter(words.split(' ')));
    let (mut random, mut sweep, mut scripts) =
        (ChaCha8Rng::seed_from_u64(1), String::new(), Vec::new());
    for room in (0..24).map(|index| format!("room{index}")) {
        furnish(&folder.path(&room));
        let starts = [String::new(), format!("{}/", folder.path(&room).display())];
        let mut steps = vec![format!("chdir:{room}")];
        for _ in 0..60 {
            let verb = verbs.choose(&mut random).unwrap();
            let [name, other] = [(); 2].map(|()| {
                starts.choose(&mut random).unwrap().clone() + names.choose(&mut random).unwrap()
            });
            steps.push(format!("{verb}:{name}:{other}"));
        }
        sweep += &workload(&room, &steps);
        scripts.push(steps.join(" "));
    }
    folder.write("sweep.toml", sweep + "[axes]\ncores = [1]");
    folder.expect(SWEEP, 0, "24 to do");
    folder.expect(SWEEP, 0, "0 to do");
    for (script, private) in scripts.iter().zip(folder.kept("stdout")) {
        let real = folder.expect(&format!("--cores 1 files -- {script}"), 0, "cycles").output;
        for ((step, real), private) in script.split(' ').zip(real.lines()).zip(private.lines()) {
            assert_eq!(private, real, "at {step}");
        }
    }
}

#[test]
fn absolute_paths_and_mounted_folders_are_private_too() {
    let (folder, elsewhere) = (Folder::with_program("files"), Folder::new());
    elsewhere.write("log", "mine");
    elsewhere.write("named", "mine");
    let (far, log) = (elsewhere.0.path().display(), elsewhere.path("log").display().to_string());
    let steps = [format!("append:{log}"), format!("show:{log}"), "append:${far}/named".to_owned()];
    let workload = workload("a", &steps);
    let outputs = format!("outputs = ['{log}', '${{far}}/named']");
    folder.write(
        "sweep.toml",
        format!("folders.far = '{far}'\n{workload}{outputs}\n[axes]\ncores = [1, 2]"),
    );
    folder.expect(SWEEP, 0, "2 to do");
    assert_eq!(folder.kept("stdout"), ["append: \nshow: mine+\nappend: \n"; 2]);
    assert_eq!(folder.kept("files/far/named"), ["mine+"; 2]);
    assert_eq!([elsewhere.text("log"), elsewhere.text("named")], ["mine"; 2]);
}

#[test]
fn a_run_follows_what_it_learnt_of_each_file_and_no_more() {
    let folder = Folder::with_program("files");
    furnish(&folder.path("room"));
    let steps =
        ["stat:room/a", "list:room/d/e", "stat:room/absent", "stat:room/d", "show:room/to-file"];
    folder.write("sweep.toml", workload("a", &steps.map(String::from)) + "[axes]\ncores = [1]");
    folder.expect(SWEEP, 0, "1 to do");
    for (name, contents, work) in [
        ("room/a", "AAA", "0 to do"),
        ("room/a", "longer", "1 to do"),
        ("room/d/e/c", "other contents", "0 to do"),
        ("room/d/e/new", "", "1 to do"),
        ("room/absent", "", "1 to do"),
        ("room/d/new", "", "0 to do"),
        ("room/d/b", "D/BD/BD/B", "1 to do"),
    ] {
        folder.write(name, contents);
        folder.expect(SWEEP, 0, work);
    }
}
