//! Configs as text: presets, files, single keys, and the explained listing.

use toml::{Table, Value};
use toml_edit::{Document, DocumentMut};

use super::Config;

/// The first is the default. It sets and explains every key, and the others override it.
const PRESETS: [(&str, &str); 5] = [
    ("t4-inorder", include_str!("../../presets/t4-inorder.toml")),
    ("t4", include_str!("../../presets/t4.toml")),
    ("swarm", include_str!("../../presets/swarm.toml")),
    ("hints", include_str!("../../presets/hints.toml")),
    ("tls", include_str!("../../presets/tls.toml")),
];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ConfigError {
    #[error("{0}")]
    Syntax(String),
    #[error("there is no preset `{0}`; the presets are {names}", names = Config::preset_names().collect::<Vec<_>>().join(", "))]
    UnknownPreset(String),
    #[error("unknown key `{key}`; did you mean `{nearest}`? (`swarmsim config` lists every key)")]
    UnknownKey { key: String, nearest: String },
    #[error("bad value for `{key}`: {problem}")]
    BadValue { key: String, problem: String },
    #[error("line {0}: {1}")]
    OnLine(usize, Box<ConfigError>),
}

impl ConfigError {
    fn on_line_of(self, key: &str, text: &str) -> Self {
        let start = Document::parse(text).ok().and_then(|document| {
            let item =
                key.split('.').try_fold(document.as_item(), |table, name| table.get(name))?;
            Some(item.span()?.start)
        });
        match start {
            Some(start) => Self::OnLine(text[..start].matches('\n').count() + 1, Box::new(self)),
            None => self,
        }
    }
}

impl Default for Config {
    fn default() -> Self {
        toml::from_str(PRESETS[0].1).expect("the default preset sets every key")
    }
}

impl Config {
    pub fn preset_names() -> impl Iterator<Item = &'static str> {
        PRESETS.into_iter().map(|(name, _)| name)
    }

    pub fn preset(name: &str) -> Result<Self, ConfigError> {
        match PRESETS.iter().position(|(preset, _)| *preset == name) {
            Some(0) => Ok(Self::default()),
            Some(index) => Self::from_toml(PRESETS[index].1),
            None => Err(ConfigError::UnknownPreset(name.to_owned())),
        }
    }

    /// Reads a config file: an optional `preset`, and keys that override it.
    pub fn from_toml(text: &str) -> Result<Self, ConfigError> {
        let mut table: Table = text
            .parse()
            .map_err(|error: toml::de::Error| ConfigError::Syntax(error.to_string()))?;
        let preset = match table.remove("preset") {
            Some(Value::String(name)) => Self::preset(&name),
            Some(other) => Err(ConfigError::UnknownPreset(other.to_string())),
            None => Ok(Self::default()),
        };
        let mut config = preset.map_err(|error| error.on_line_of("preset", text))?;
        for (key, value) in by_dotted_key(table) {
            config.set_value(&key, value).map_err(|error| error.on_line_of(&key, text))?;
        }
        Ok(config)
    }

    /// Sets a dotted key from text as typed on a command line, where strings need no quotes.
    /// Keys constrain each other, so call [`validate`](Self::validate) after the last.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), ConfigError> {
        let value = value.trim();
        self.set_value(key.trim(), value.parse().unwrap_or_else(|_| Value::from(value)))
    }

    /// Sets a dotted key.
    pub fn set_value(&mut self, key: &str, value: Value) -> Result<(), ConfigError> {
        let mut root = Value::Table(self.to_table());
        let slot = key.split('.').try_fold(&mut root, |table, name| table.get_mut(name));
        *slot.filter(|slot| !slot.is_table()).ok_or_else(|| self.unknown_key(key))? = value;
        *self = root.try_into().map_err(|error: toml::de::Error| {
            let problem =
                error.message().replace("usize", "a whole number").replace("u64", "a whole number");
            ConfigError::BadValue { key: key.to_owned(), problem }
        })?;
        Ok(())
    }

    /// The config as a file that reproduces it, with every key explained.
    pub fn to_explained_toml(&self) -> String {
        let mut document: DocumentMut =
            PRESETS[0].1.parse().expect("the default preset is valid TOML");
        for (key, value) in by_dotted_key(self.to_table()) {
            let item = key.split('.').fold(document.as_item_mut(), |table, name| &mut table[name]);
            *item = value.to_string().parse().expect("a value prints as TOML");
        }
        document.to_string()
    }

    fn to_table(&self) -> Table {
        Table::try_from(self).expect("every value that was read from TOML can be written to it")
    }

    fn unknown_key(&self, key: &str) -> ConfigError {
        let last_name = |key: &str| key.rsplit('.').next().unwrap_or(key).to_lowercase();
        // Comparing last names as well finds a key that was put in the wrong section, or in none.
        let likeness = |known: &String| {
            strsim::jaro_winkler(known, &key.to_lowercase())
                + strsim::sorensen_dice(&last_name(known), &last_name(key))
        };
        let known =
            by_dotted_key(self.to_table()).into_iter().map(|(key, _)| key).collect::<Vec<_>>();
        let nearest = known.into_iter().chain(["preset".to_owned()]).filter(|known| known != key);
        let nearest = nearest
            .max_by(|left, right| likeness(left).total_cmp(&likeness(right)))
            .unwrap_or_default();
        ConfigError::UnknownKey { key: key.to_owned(), nearest }
    }
}

/// The values of `table` by dotted key, since TOML reads `l2.ways = 8` as a table in a table.
pub fn by_dotted_key(table: Table) -> Vec<(String, Value)> {
    let flatten = |(name, value)| match value {
        Value::Table(inner) => {
            let inner = by_dotted_key(inner).into_iter();
            inner.map(|(key, value)| (format!("{name}.{key}"), value)).collect()
        }
        value => vec![(name, value)],
    };
    table.into_iter().flat_map(flatten).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{ByteSize, PlacementPolicy};

    #[test]
    fn every_preset_is_valid_and_its_listing_reproduces_it() {
        for name in Config::preset_names() {
            let config = Config::preset(name).unwrap();
            for cores in 1..=1024 {
                Config { cores, ..config.clone() }.validate().unwrap();
            }
            let listing = config.to_explained_toml();
            assert_eq!(Config::from_toml(&listing).unwrap(), config);
            let lines: Vec<&str> = listing.lines().collect();
            for pair in
                lines.windows(2).filter(|pair| !pair[1].starts_with('#') && pair[1].contains('='))
            {
                assert!(pair[0].starts_with('#'), "`{}` is not explained", pair[1]);
            }
        }
    }

    #[test]
    fn a_file_as_people_save_it_overrides_its_preset() {
        let config = Config::from_toml(
            "\u{feff}preset = \"swarm\"\r\n\r\nl1.ways\t= 4\r\n[l2]\r\nsize_per_core = 131072",
        )
        .unwrap();
        assert_eq!(
            (config.l1.ways, config.l2.size_per_core, config.l2.latency),
            (4, ByteSize(128 << 10), 7)
        );
    }

    #[test]
    fn command_line_values_need_no_quotes() {
        let mut config = Config::default();
        config.set("dispatch.placement", "random").unwrap();
        assert_eq!(config.dispatch.placement, PlacementPolicy::Random);
        for size in ["524288", "512KB", "512 KiB", "512k", "0.5MB", "\"512KB\""] {
            config.l2.size_per_core = ByteSize(0);
            config.set("l2.size_per_core", size).unwrap();
            assert_eq!(config.l2.size_per_core, ByteSize(512 << 10), "{size}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        let message = |key, value| Config::default().set(key, value).unwrap_err().to_string();
        assert!(message("l2.latancy", "3").contains("did you mean `l2.latency`"));
        assert!(message("gvt_period", "3").contains("did you mean `speculation.gvt_period`"));
        assert!(message("l1.size", "3").contains("did you mean `l1.size_per_core`"));
        assert!(message("l1.ways", "-1").contains("expected a whole number"));
        assert!(message("l1.size_per_core", "big").contains("32KB"));
        assert!(message("dispatch.placement", "near").contains("`hint`, `random`, `balanced`"));
        assert!(Config::preset("t5").unwrap_err().to_string().contains("t4-inorder, t4, swarm"));
        assert!(Config::from_toml("cores = \n").unwrap_err().to_string().contains("line 1"));
    }
}
