//! Checks for LLVM, and gives the C++ driver its name. Cargo cannot call a binary `t4c++`, so it
//! builds `t4cxx`, and this script puts a link beside it.

use std::io::ErrorKind;
use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=include");
    println!("cargo::rerun-if-changed=runtime");

    // llvm-sys sets this if it has found LLVM. Its own complaint names no package.
    if std::env::var_os("DEP_LLVM_19_CONFIG_PATH").is_none() {
        println!(
            "cargo::error=cannot find LLVM 19; on Debian, run scripts/install-toolchain, or: \
             sudo apt-get install clang-19 lld-19 llvm-19-dev libpolly-19-dev"
        );
    }

    // OUT_DIR is BINARIES/build/PACKAGE/out.
    let out_dir = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let link = out_dir.join("../../../t4c++");
    if let Err(error) = std::os::unix::fs::symlink("t4cxx", &link)
        && error.kind() != ErrorKind::AlreadyExists
    {
        println!("cargo::warning=cannot link {} to t4cxx: {error}", link.display());
    }
}
