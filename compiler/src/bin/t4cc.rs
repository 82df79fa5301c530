//! The C compiler.

fn main() -> std::process::ExitCode {
    t4cc::main(t4cc::Language::C)
}
