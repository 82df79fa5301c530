//! `swarmsim config`.

use std::path::PathBuf;

use crate::exit;
use crate::machine_options::Overrides;

const EXAMPLES: &str = "\
Examples:
  swarmsim config                     the default machine
  swarmsim config swarm > mine.toml   a file to edit, and to give to --config
  swarmsim config mine.toml --cores 256";

/// Print the resolved machine as TOML, with every key explained
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A preset or a config file [default: t4-inorder]
    #[arg(value_name = "PRESET|FILE.toml")]
    config: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(options: Options) -> anyhow::Result<u8> {
    let config = options.overrides.resolve(options.config.as_deref())?;
    exit::print(config.to_explained_toml()).and(Ok(0))
}
