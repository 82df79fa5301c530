//! `swarmsim completions SHELL`.

use clap::Command;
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

pub fn run(options: Options, command: Command) -> anyhow::Result<u8> {
    let mut command = without_hidden(&command).version(env!("CARGO_PKG_VERSION"));
    let mut script = Vec::new();
    clap_complete::generate(options.shell, &mut command, env!("CARGO_BIN_NAME"), &mut script);
    exit::print(String::from_utf8(script)?).and(Ok(0))
}

/// The generators offer even what `--help` hides, and clap cannot take it out of a command.
fn without_hidden(command: &Command) -> Command {
    let subcommands = command.get_subcommands().filter(|it| !it.is_hide_set());
    Command::new(&*command.get_name().to_owned().leak())
        .about(command.get_about().cloned().unwrap_or_default())
        .args(command.get_arguments().filter(|it| !it.is_hide_set()))
        .subcommands(subcommands.map(without_hidden))
}
