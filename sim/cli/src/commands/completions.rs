//! `swarmsim completions SHELL`.

use clap_complete::Shell;

use crate::exit;

const EXAMPLES: &str = "\
Examples:
  source <(swarmsim completions bash)       in this shell, or from ~/.bashrc
  swarmsim completions zsh > ~/.zfunc/_swarmsim
  swarmsim completions fish > ~/.config/fish/completions/swarmsim.fish";

/// Print a script with which a shell completes swarmsim's commands and options
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    shell: Shell,
}

pub fn run(options: Options, mut command: clap::Command) -> anyhow::Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut command, env!("CARGO_BIN_NAME"), &mut script);
    exit::print(String::from_utf8(script)?).and(Ok(0))
}
