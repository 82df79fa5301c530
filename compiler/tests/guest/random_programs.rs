//! A few of Csmith's programs, split as finely as possible. The benchmark's `csmith` runs many.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::harness::succeeds;
use crate::oracle::Sources;

#[test]
fn csmith() {
    for (seed, level) in [("1", "-O0"), ("2", "-O1"), ("4", "-O2"), ("6", "-O3")] {
        let folder = TempDir::new().unwrap();
        let source = folder.path().join("random.c");
        let options = ["--seed", seed, "--max-funcs", "6", "--max-expr-complexity", "3"];
        let text = succeeds(Command::new("csmith").current_dir(&folder).args(options));
        fs::write(&source, text).unwrap();
        let flags = vec!["-w".into(), "-I/usr/include/csmith".into()];
        let sources = Sources { files: vec![source], flags };
        let reference = sources.reference("-O0");
        // With this argument it prints a running checksum after each variable.
        let expected = reference.run(&["1"], "");
        assert_eq!(expected.status, 0);
        let guest = sources.build(&[level, "-ft4-split-all"]);
        for cores in [1, 64] {
            let stats = expected.check(&guest, cores, &format!("seed {seed} {level}"));
            assert!(stats.tasks.committed > 100, "seed {seed}: {:?}", stats.tasks);
        }
    }
}
