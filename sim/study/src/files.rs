//! Reading what people wrote, and writing files that appear whole or not at all.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use swarmsim_machine::Config;

/// Refuses more than `most_megabytes`, so that a wrong path is not read without end.
pub fn read_text(path: &Path, most_megabytes: u64) -> Result<String> {
    let limit = most_megabytes << 20;
    let text = File::open(path)
        .map(encoding_rs_io::DecodeReaderBytes::new)
        .and_then(|decoder| io::read_to_string(decoder.take(limit + 1)))
        .with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(text.len() as u64 <= limit, "{} is over {most_megabytes} MB long", path.display());
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// A preset, or a config file relative to `folder`.
pub fn read_config(name: &Path, folder: &Path) -> Result<Config> {
    let path = folder.join(name);
    match Config::preset(&name.to_string_lossy()) {
        Ok(preset) => Ok(preset),
        Err(no_preset) if !path.exists() => {
            bail!("{}: no such file, and {no_preset}", path.display())
        }
        Err(_) => {
            Config::from_toml(&read_text(&path, 1)?).with_context(|| path.display().to_string())
        }
    }
}

pub fn write_whole(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    replace_file(path, contents.as_ref())
        .with_context(|| format!("cannot write {}", path.display()))
}

/// The file keeps its permissions, and is never seen half written.
pub fn replace_file(path: &Path, mut contents: impl Read) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    // Made and written this way, the draft has a new file's usual permissions, and no error names it.
    let mut draft = tempfile::Builder::new()
        .prefix(".swarmsim-")
        .make_in(path.parent().unwrap_or(&path), |name| File::create_new(name))?;
    if let Ok(replaced) = path.metadata() {
        draft.as_file().set_permissions(replaced.permissions())?;
    }
    io::copy(&mut contents, draft.as_file_mut())?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}
