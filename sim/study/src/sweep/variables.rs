//! `${name}` in a sweep file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

#[derive(Clone, Debug, Default)]
pub struct Variables {
    pub texts: BTreeMap<String, String>,
    /// Absolute. An empty path is a folder that has yet to be given.
    pub folders: BTreeMap<String, PathBuf>,
}

impl Variables {
    /// `path` is relative to `start`.
    pub fn set_folder(&mut self, name: &str, path: &Path, start: &Path) -> Result<()> {
        let is_plain = |letter: char| letter.is_alphanumeric() || letter == '_';
        ensure!(
            !name.is_empty() && name.chars().all(is_plain),
            "a folder's name may hold only letters, digits and `_`, unlike `{name}`"
        );
        ensure!(!self.texts.contains_key(name), "`{name}` is both a variable and a folder");
        let path = if path.as_os_str().is_empty() { PathBuf::new() } else { start.join(path) };
        self.folders.insert(name.to_owned(), path.canonicalize().unwrap_or(path));
        Ok(())
    }

    /// From the command line, so a folder is relative to the current one.
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        if self.folders.contains_key(name) {
            return self.set_folder(name, Path::new(value), &std::env::current_dir()?);
        }
        let unknown = self.unknown(name);
        value.clone_into(self.texts.get_mut(name).context(unknown)?);
        Ok(())
    }

    /// For the compiler and the sweep itself, to which a folder is its path.
    pub fn for_host(&self, text: &str) -> Result<String> {
        self.expand(text, |_, path| path.display().to_string())
    }

    /// For a program, to which a folder is its name: the length of an argument moves the stack,
    /// and so changes the cycles.
    pub fn for_program(&self, text: &str) -> Result<String> {
        self.expand(text, |name, _| name.to_owned())
    }

    fn expand(&self, mut text: &str, folder: impl Fn(&str, &Path) -> String) -> Result<String> {
        let mut expanded = String::new();
        while let Some((before, rest)) = text.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                (expanded, text) = (expanded + before + "${", rest);
                continue;
            }
            let name;
            (name, text) =
                rest.split_once('}').with_context(|| format!("`${{{rest}` lacks its `}}`"))?;
            expanded += before;
            expanded += &match (self.texts.get(name), self.folders.get(name)) {
                (Some(value), _) => value.clone(),
                (_, Some(path)) if path.is_dir() => folder(name, path),
                (_, Some(path)) if path.as_os_str().is_empty() => {
                    bail!("say where the folder `{name}` is with --var {name}=FOLDER")
                }
                (_, Some(path)) => {
                    bail!(
                        "{} is not a folder; give another with --var {name}=FOLDER",
                        path.display()
                    )
                }
                _ => bail!(self.unknown(name)),
            };
        }
        Ok(expanded + text)
    }

    fn unknown(&self, name: &str) -> String {
        let known = self.texts.keys().chain(self.folders.keys()).join(", ");
        let known = if known.is_empty() { "nothing" } else { &known };
        format!("there is no variable `{name}`; [variables] and [folders] declare {known}")
    }
}
