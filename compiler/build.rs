//! Gives the C++ driver its name. Cargo cannot call a binary `t4c++`, so it builds `t4cxx`, and
//! this script puts a link beside it.

use std::io::ErrorKind;
use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=include");
    println!("cargo::rerun-if-changed=runtime");

    // OUT_DIR is BINARIES/build/PACKAGE/out.
    let out_dir = PathBuf::from(std::env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let link = out_dir.join("../../../t4c++");
    if let Err(error) = std::os::unix::fs::symlink("t4cxx", &link)
        && error.kind() != ErrorKind::AlreadyExists
    {
        println!("cargo::warning=cannot link {} to t4cxx: {error}", link.display());
    }
}
