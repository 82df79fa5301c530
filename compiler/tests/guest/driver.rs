//! The binaries, as build systems use them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::harness::{Guest, assert_contains, fails, succeeds, t4cc, t4cxx};

/// A library in C, and a program in C++ that uses it.
fn project() -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in [
        ("answer.c", "#include <swarm.h>\nint answer(void) { return 40 + swarm_num_threads(); }\n"),
        (
            "main.cpp",
            "#include <cstdio>\nextern \"C\" int answer();\n\
             int main() { try { throw answer(); } catch (int n) { std::printf(\"%d\", n); } }\n",
        ),
        (
            "Makefile",
            "CFLAGS = -Werror -MD -fno-t4\nmain: main.o libanswer.a\n\
             \t$(CXX) -Werror main.o -L. -lanswer -o $@\n\
             libanswer.a: answer.o\n\tar rcs $@ $^\n-include answer.d\n",
        ),
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.16)\nproject(example C CXX)\n\
             add_library(answer answer.c)\nadd_executable(main main.cpp)\n\
             target_link_libraries(main answer)\n",
        ),
    ] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn command(program: impl AsRef<Path>, folder: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(folder).args(arguments.split(' ')).env("CC", t4cc()).env("CXX", t4cxx());
    command.env_remove("MAKEFLAGS");
    command
}

fn answer(folder: &TempDir, program: &str) -> String {
    Guest::load(&folder.path().join(program)).passes(2, &[]).output
}

#[test]
fn works_with_make_and_archives() {
    let folder = project();
    succeeds(&mut command("make", &folder, "main"));
    assert_eq!(answer(&folder, "main"), "42");
    assert_contains(&fs::read_to_string(folder.path().join("answer.d")).unwrap(), "/swarm.h");
    // Every header in the dependency file still exists, and is no newer.
    succeeds(&mut command("make", &folder, "--question main"));
}

#[test]
fn works_with_cmake() {
    let folder = project();
    succeeds(&mut command("cmake", &folder, "-B build"));
    succeeds(&mut command("cmake", &folder, "--build build"));
    assert_eq!(answer(&folder, "build/main"), "42");
}

#[test]
fn links_only_when_clang_would() {
    let folder = project();
    let driver = |arguments| succeeds(&mut command(t4cc(), &folder, arguments));
    assert_contains(&driver("--version"), "riscv64");
    assert_contains(&driver("--help"), "Examples:");
    assert_contains(&driver("-Werror -E -dM answer.c"), "SWARM_NOHINT");
    assert_contains(&driver("-Werror -S answer.c -o -"), "answer:");
    assert_eq!(driver("-Werror -MM answer.c"), "answer.o: answer.c\n");
    driver("-Werror -fsyntax-only answer.c");
    driver("-Werror -r answer.c -o partial.o");
    succeeds(&mut command(t4cxx(), &folder, "-Werror partial.o -x c++ main.cpp -Xlinker -S"));
    assert_eq!(answer(&folder, "a.out"), "42");
    assert_contains(&fails(&mut command(t4cc(), &folder, "-O2"), 1), "no input files");
}

#[test]
fn first_uses_may_race() {
    let folder = project();
    let cache = folder.path().join("a cache, with spaces");
    let installed = folder.path().join("t4cc");
    succeeds(Command::new("cp").arg(t4cc()).arg(&installed));
    fs::write(folder.path().join("empty.c"), "int main(void) {}\n").unwrap();
    std::thread::scope(|scope| {
        for racer in 0..4 {
            let mut compile = command(&installed, &folder, &format!("empty.c -o empty{racer}"));
            compile.env("XDG_CACHE_HOME", &cache);
            scope.spawn(move || succeeds(&mut compile));
        }
    });
    assert_eq!(fs::read_dir(cache.join("t4cc")).unwrap().count(), 1);
}

#[test]
fn toolchain_errors_give_the_remedy() {
    let folder = project();
    let compile = || command(t4cc(), &folder, "-c answer.c");
    assert_contains(&fails(compile().env("PATH", folder.path()), 1), "apt-get install clang-19");
    let not_a_folder = folder.path().join("answer.c");
    assert_contains(&fails(compile().env("XDG_CACHE_HOME", not_a_folder), 1), "set XDG_CACHE_HOME");
}

#[test]
fn each_missing_part_of_the_toolchain_is_named_with_its_package() {
    let folder = project();
    succeeds(&mut command(t4cc(), &folder, "-c answer.c"));
    // This clang looks for its libraries and its linker only in the folder.
    let (root, clang) = (folder.path(), folder.path().join("clang-19"));
    let real = succeeds(Command::new("sh").args(["-c", "command -v clang-19"]));
    let options = format!("--sysroot='{0}' -ccc-install-dir '{0}'", root.display());
    fs::write(root.join("script"), format!("#!/bin/sh\nexec {} {options} \"$@\"", real.trim()))
        .unwrap();
    fs::set_permissions(root.join("script"), fs::Permissions::from_mode(0o755)).unwrap();
    // A file that this process has had open for writing may be too busy to run.
    succeeds(Command::new("cp").arg(root.join("script")).arg(clang));

    let libraries = root.join("usr/lib/gcc-cross/riscv64-linux-gnu/12");
    fs::create_dir_all(&libraries).unwrap();
    for (package, files) in [
        ("libgcc-12-dev-riscv64-cross", &["crtbegin.o", "libgcc.a"][..]),
        ("libc6-dev-riscv64-cross", &["libc.a"]),
        ("libstdc++-12-dev-riscv64-cross", &["libstdc++.a"]),
        ("lld-19", &[]),
    ] {
        let errors = fails(command(t4cxx(), &folder, "main.cpp").env("PATH", root), 1);
        assert_contains(&errors, &format!("apt-get install {package}"));
        files.iter().for_each(|file| fs::write(libraries.join(file), "").unwrap());
    }
}

#[test]
fn an_enqueue_wastes_no_instructions() {
    let folder = project();
    let source = "#include <swarm/api.h>\nvoid task(swarm::Timestamp ts, int* a, long b) {\n\
                  swarm::enqueue(task, ts, SAMETASK | SAMEHINT, a, b); }\n";
    fs::write(folder.path().join("task.cpp"), source).unwrap();
    let assembly = succeeds(&mut command(t4cxx(), &folder, "-O2 -S task.cpp -o -"));
    let instructions: Vec<_> = assembly
        .lines()
        .filter_map(|line| line.strip_prefix('\t')?.split_whitespace().next())
        .filter(|word| *word == ".insn" || word.starts_with(char::is_alphabetic))
        .collect();
    assert_eq!(instructions, [".insn", "ret"]);
}

#[test]
fn misuse_is_a_compile_time_error() {
    let folder = project();
    let source = "#include <swarm/api.h>\nvoid f(uint64_t, long);\nvoid g() {\n\
                  swarm::setGvt(0);\nswarm::enqueue(f, 0, NOTIMESTAMP, 1);\n\
                  swarm::enqueue(f, 0, RUNONABORT, 1);\nsim_priv_call();\n\
                  swarm::enqueue(f, 0, 0);\nswarm_enqueue(f, 0, 0, 0, 1.5);\n\
                  swarm_enqueue(f, 0, 0, 0, 1, 2, 3, 4, 5, 6); }\n#include <swarm/cps.h>\n";
    fs::write(folder.path().join("bad.cpp"), source).unwrap();
    let errors = fails(&mut command(t4cxx(), &folder, "-fsyntax-only bad.cpp"), 1);
    for name in ["setGvt", "NOTIMESTAMP", "RUNONABORT", "sim_priv_call"] {
        assert_contains(&errors, &format!("'{name}' is unavailable: swarmsim does not model it"));
    }
    assert_contains(&errors, "one argument for each of the task's parameters");
    assert_contains(&errors, "only integers and pointers");
    assert_contains(&errors, "at_most_five_arguments");
    assert_contains(&errors, "does not provide <swarm/cps.h>");
}

#[test]
fn an_installed_driver_gives_the_cxx_one_its_name() {
    let folder = project();
    succeeds(Command::new("cp").arg(t4cc()).arg(t4cc().with_file_name("t4cxx")).arg(folder.path()));
    succeeds(&mut command(folder.path().join("t4cc"), &folder, "-c answer.c"));
    succeeds(&mut command(folder.path().join("t4c++"), &folder, "main.cpp answer.o"));
    assert_eq!(answer(&folder, "a.out"), "42");
}

#[test]
fn a_native_object_that_runs_tasks_keeps_the_program_as_it_is() {
    let folder = project();
    let native = "#include <swarm.h>\nstatic void add(uint64_t ts, long* sum) { *sum += ts; }\n\
                  void run(long* sum) { swarm_enqueue(add, 5, 0, 0, sum); swarm_run(); }\n";
    let main = "#include <stdio.h>\nvoid run(long*);\nlong a[5000];\nint main(void) {\n\
                for (int i = 0; i < 5000; i++) a[i] = i;\n\
                for (int i = 0; i < 3; i++) RUN(&a[i]);\nprintf(\"%ld\", a[2] + a[35]); }\n";
    fs::write(folder.path().join("native.c"), native).unwrap();
    fs::write(folder.path().join("main.c"), main).unwrap();
    succeeds(&mut command(t4cc(), &folder, "-fno-lto -c native.c"));
    succeeds(&mut command("ar", &folder, "rcs libnative.a native.o"));
    let build = |call: &str| {
        let arguments = format!("-O2 -DRUN={call} -ft4-report=report main.c -L. -lnative");
        succeeds(&mut command(t4cc(), &folder, &arguments));
        fs::read_to_string(folder.path().join("report")).unwrap()
    };
    assert_eq!(build("run"), "nothing is parallelised: the program runs tasks of its own\n");
    assert_eq!(answer(&folder, "a.out"), "42");
    // A member that the link leaves out does not count.
    assert_contains(&build("(void)"), "balanced tree");
}
