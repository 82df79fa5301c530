//! A program built in pieces, by make or CMake, is parallelised as a whole.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::harness::{Guest, project_file, succeeds, t4cc, t4cxx};
use crate::oracle::Sources;

const MAKEFILE: &str = "CFLAGS = -O2 -g -MD -I$(SOURCE)\nVPATH = $(SOURCE)\n\
    adder: adder.o libgates.a\n\t$(CC) adder.o -L. -lgates -lm -o $@\n\
    libgates.a: gates.o\n\tar rcs $@ $^\n";

const CMAKE_LISTS: &str = "cmake_minimum_required(VERSION 3.16)\nproject(adder C)\n\
    add_library(gates $ENV{SOURCE}/gates.c)\nadd_executable(adder $ENV{SOURCE}/adder.c)\n\
    target_link_libraries(adder gates m)\n";

/// All the hot loops of this workload are in the file that goes into the archive.
fn check(file: &str, text: &str, commands: &[&[&str]]) {
    let source = project_file("workloads/sequential/libquantum");
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(file), text).unwrap();
    for words in commands {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(&folder).env_remove("MAKEFLAGS");
        succeeds(command.env("CC", t4cc()).env("CXX", t4cxx()).env("SOURCE", &source));
    }
    let files = vec![source.join("adder.c"), source.join("gates.c")];
    let reference = Sources { files, flags: vec!["-lm".into()] }.reference("-O2");
    let stats =
        reference.run(&["10", "1"], "").check(&Guest::load(&folder.path().join("adder")), 4, file);
    // There are 91 gates.
    assert!(stats.tasks.committed > 91 * 10, "{:?}", stats.tasks);
}

#[test]
fn make() {
    check("Makefile", MAKEFILE, &[&["make"]]);
}

#[test]
fn cmake() {
    let configure = ["cmake", ".", "-DCMAKE_BUILD_TYPE=RelWithDebInfo"];
    check("CMakeLists.txt", CMAKE_LISTS, &[&configure, &["cmake", "--build", "."]]);
}
