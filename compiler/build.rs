//! Links LLVM, and gives the C++ driver its name.

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

/// llvm-sys's name for the folder that LLVM is installed in.
const PREFIX: &str = "LLVM_SYS_191_PREFIX";

fn main() {
    println!("cargo::rerun-if-changed=include");
    println!("cargo::rerun-if-changed=runtime");
    println!("cargo::rerun-if-env-changed={PREFIX}");

    // llvm-sys could link it, but its complaint names no package, and outlasts the installation.
    let tools = match env::var_os(PREFIX) {
        Some(prefix) => vec![Path::new(&prefix).join("bin/llvm-config")],
        None => vec!["llvm-config-19".into(), "llvm-config".into()],
    };
    match tools.iter().find_map(|tool| link_flags(tool)) {
        Some(flags) => println!("cargo::rustc-flags={flags}"),
        None => println!(
            "cargo::error=cannot find LLVM 19's shared library; on Debian, run \
             scripts/install-toolchain, or: sudo apt-get install llvm-19-dev. Elsewhere, put its \
             llvm-config on PATH, or set {PREFIX}"
        ),
    }
    name_cxx_driver();
}

fn link_flags(llvm_config: &Path) -> Option<String> {
    let ask = |options: &[&str]| {
        let answer = Command::new(llvm_config).args(options).output().ok()?;
        answer.status.success().then(|| String::from_utf8_lossy(&answer.stdout).trim().to_owned())
    };
    ask(&["--version"]).filter(|version| version.starts_with("19."))?;
    Some(format!("-L native={} {}", ask(&["--libdir"])?, ask(&["--link-shared", "--libs"])?))
}

/// Cargo cannot call a binary `t4c++`, so it builds `t4cxx`, and this puts a link beside it.
fn name_cxx_driver() {
    // OUT_DIR is BINARIES/build/PACKAGE/out.
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let link = out_dir.join("../../../t4c++");
    if let Err(error) = std::os::unix::fs::symlink("t4cxx", &link)
        && error.kind() != ErrorKind::AlreadyExists
    {
        println!("cargo::warning=cannot link {} to t4cxx: {error}", link.display());
    }
}
