//! t4cc's own flags. Those given for compiling travel in the object file, to be acted on at the link.

mod table;
pub mod tuning;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};

pub use table::{Limit, Stage, Technique};

use crate::Error;
use crate::analysis::cfg::Loop;
use crate::llvm::{Function, Module};
use crate::profile::{Advice, Profile};
use table::{Effect, LOOP_FORMS, RANGES, SWITCHES, Switch};

/// The attribute, on every function of a file, that lists the file's flags in JSON.
const RECORD: &str = "t4-flags";

/// LLVM's thresholds for inlining, each as the percentage of the first that it is at `-O3`.
const INLINING: [(&str, u64); 3] =
    [("inline", 100), ("inlinehint", 130), ("locally-hot-callsite", 210)];

/// LLVM multiplies them further, in 32 bits.
const MOST_INLINING: u64 = 1 << 24;

const PROFILE: &str = "-fprofile-use";

/// What is recorded for a file that has only the line tables that t4cc asks for.
const OWN_LINES: &str = "-gt4";

const SERIAL: &str = "-fno-t4";

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub is_serial: bool,
    pub split_all: bool,
    pub chains_only: bool,
    pub heartbeats: bool,
    /// Whether any file was compiled without `-g0`, and whether any was with `-g`.
    pub has_line_tables: bool,
    pub wants_debugging: bool,
    pub profile_path: Option<PathBuf>,
    /// What is in that file, if it is of use.
    pub profile: Option<Profile>,
    /// The highest `-O` level of any file, from 0 to 3.
    pub level: u8,
    /// Where reports go; standard error if there is no path.
    pub reports: IndexSet<Option<PathBuf>>,
    pub dot: Option<PathBuf>,
    /// Where to write the parallelised program in LLVM's text form.
    pub ir: Option<PathBuf>,
    /// What followed each `-mllvm`.
    pub llvm_flags: IndexSet<String>,
    switches: IndexMap<&'static str, bool>,
    limits: IndexMap<Limit, u64>,
}

/// The flags on a command line that matter at the link.
#[derive(Debug)]
pub struct Flags(Vec<String>);

impl Flags {
    /// Checks and removes t4cc's flags, and notes those of clang's that steer optimisation.
    pub fn take_from(arguments: &mut Vec<OsString>) -> Result<Self, Error> {
        let (mut flags, mut level, mut previous) = (Vec::new(), None, String::new());
        let mut debugging = Some(OWN_LINES.to_owned());
        arguments.retain(|argument| {
            let text = argument.to_string_lossy().into_owned();
            let owner = std::mem::replace(&mut previous, text.clone());
            let is_value = owner.starts_with("-X") || owner == "-o";
            // Any other kind of profile is LLVM's.
            let profile = text.strip_prefix(PROFILE).and_then(|rest| rest.strip_prefix('='));
            let profile = profile.filter(|path| is_json(path.as_ref()));
            let is_ours = !is_value
                && (text.starts_with("-ft4") || text.starts_with(SERIAL) || profile.is_some());
            if owner == "-mllvm" {
                flags.push(format!("-mllvm={text}"));
            } else if let Some(path) = profile.filter(|_| is_ours) {
                // The link may be in another folder.
                let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
                flags.push(format!("{PROFILE}={}", path.display()));
            } else if is_ours {
                flags.push(text);
            } else if !is_value && text.starts_with("-g") && !text.starts_with("-gno") {
                debugging = (text != "-g0").then(|| "-g".to_owned());
            } else if !is_value && text.starts_with("-O") {
                level = Some(text);
            }
            !is_ours
        });
        flags.extend(level.into_iter().chain(debugging));
        Options::default().apply(&flags)?;
        Ok(Self(flags))
    }

    /// Whether nothing is said of debugging, so that t4cc should ask for the lines that profiles need.
    pub fn need_lines(&self) -> bool {
        self.0.iter().any(|flag| flag == OWN_LINES)
    }

    /// The argument of clang's `-default-function-attr` that puts these in an object file.
    pub fn record(&self) -> String {
        format!("{RECORD}={}", serde_json::Value::from(self.0.as_slice()))
    }
}

pub fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json"))
}

fn recorded(function: Function) -> Vec<String> {
    function.tag(RECORD).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

fn unknown(flag: &str) -> Error {
    let others = "split-all loops=chain loops=tree heartbeats report dot=FILE ir=FILE";
    let mut known = vec![SERIAL.to_owned()];
    known.extend(others.split(' ').map(|name| format!("-ft4-{name}")));
    known.extend(RANGES.iter().map(|range| format!("-ft4-{}=N", range.name)));
    for Switch { name, .. } in SWITCHES {
        known.extend([format!("-fno-t4-{name}"), format!("-ft4-{name}")]);
    }
    let name = |flag: &str| flag.split('=').next().unwrap_or_default().to_owned();
    let distance = |known: &String| {
        (strsim::levenshtein(&name(known), &name(flag)), strsim::levenshtein(known, flag))
    };
    let nearest = known.into_iter().min_by_key(distance).unwrap_or_default();
    Error::UnknownFlag { flag: flag.to_owned(), nearest }
}

impl Options {
    /// The flags of every file in a program, then those of its link.
    pub fn of(module: Module, link: &Flags) -> Result<Self, Error> {
        let mut options = Self::default();
        let files: IndexSet<_> = module.definitions().into_iter().map(recorded).collect();
        files.iter().try_for_each(|flags| options.apply(flags))?;
        // For one file, it means only that file's functions.
        options.is_serial = false;
        options.apply(&link.0)?;
        Ok(options)
    }

    /// Whether a function was compiled with `-fno-t4`.
    pub fn were_serial_for(function: Function) -> bool {
        let mut options = Self::default();
        options.apply(&recorded(function)).is_ok() && options.is_serial
    }

    fn apply(&mut self, flags: &[String]) -> Result<(), Error> {
        flags.iter().try_for_each(|flag| self.apply_one(flag).ok_or_else(|| unknown(flag)))
    }

    fn apply_one(&mut self, flag: &str) -> Option<()> {
        let switch = |name| SWITCHES.iter().map(|it| it.name).find(|&it| it == name);
        let (name, value) = flag.split_once('=').map_or((flag, None), |it| (it.0, Some(it.1)));
        match (name, value) {
            (_, Some("")) => return None,
            ("-ft4" | SERIAL, None) => self.is_serial = name == SERIAL,
            ("-ft4-split-all", None) => self.split_all = true,
            ("-ft4-heartbeats", None) => self.heartbeats = true,
            ("-ft4-loops", Some(form)) => {
                self.chains_only = LOOP_FORMS.iter().position(|&it| it == form)? > 0;
            }
            ("-ft4-report", path) => _ = self.reports.insert(path.map(PathBuf::from)),
            ("-ft4-dot", Some(path)) => self.dot = Some(path.into()),
            ("-ft4-ir", Some(path)) => self.ir = Some(path.into()),
            ("-mllvm", Some(flag)) => _ = self.llvm_flags.insert(flag.to_owned()),
            ("-g", None) => (self.has_line_tables, self.wants_debugging) = (true, true),
            (OWN_LINES, None) => self.has_line_tables = true,
            (PROFILE, Some(path)) => self.profile_path = Some(path.into()),
            ("-O0", None) => {}
            ("-O" | "-O1" | "-Og", None) => self.level = self.level.max(1),
            ("-O2" | "-Os" | "-Oz", None) => self.level = self.level.max(2),
            _ if name.starts_with("-O") => self.level = 3,
            (_, Some(number)) => {
                let range = RANGES.iter().find(|it| Some(it.name) == name.strip_prefix("-ft4-"))?;
                self.limits.insert(range.limit, number.parse::<u32>().ok()?.into());
            }
            (_, None) => match name.strip_prefix("-fno-t4-") {
                Some(name) => _ = self.switches.insert(switch(name)?, false),
                None => _ = self.switches.insert(switch(name.strip_prefix("-ft4-")?)?, true),
            },
        }
        Some(())
    }

    fn is_on(&self, switch: &Switch) -> bool {
        self.switches.get(switch.name).copied().unwrap_or(switch.is_on)
    }

    pub fn uses(&self, technique: Technique) -> bool {
        SWITCHES.iter().any(|it| it.effect == Effect::Technique(technique) && self.is_on(it))
    }

    pub fn limit(&self, limit: Limit) -> u64 {
        let range = RANGES.iter().find(|it| it.limit == limit).expect("all are listed");
        let default = if self.split_all { range.eager } else { range.usual };
        self.limits.get(&limit).copied().unwrap_or(default)
    }

    /// What the options on LLVM's passes add to clang's command line.
    pub fn clang_flags(&self, wanted: Stage) -> Vec<String> {
        let flag = |switch: &Switch| match switch.effect {
            Effect::Clang { stage, on, off } if stage == wanted => {
                Some(if self.is_on(switch) { on } else { off }).filter(|flag| !flag.is_empty())
            }
            _ => None,
        };
        let mut flags: Vec<String> = SWITCHES.iter().filter_map(flag).map(String::from).collect();
        // Merely giving these flags changes LLVM's other thresholds.
        let is_usual = self.limit(Limit::Inline) == Self::default().limit(Limit::Inline);
        if wanted == Stage::BeforeTasks && !is_usual {
            flags.extend(INLINING.map(|(name, percent)| {
                let threshold = (self.limit(Limit::Inline) * percent / 100).min(MOST_INLINING);
                format!("-mllvm=-{name}-threshold={threshold}")
            }));
        }
        // LLVM refuses a flag that is given twice, so the user's own takes its place.
        let name = |flag: &str| flag.trim_start_matches('-').split('=').next().map(String::from);
        let is_given = |flag: &str| self.llvm_flags.iter().any(|given| name(given) == name(flag));
        flags.retain(|flag| !flag.strip_prefix("-mllvm=").is_some_and(is_given));
        flags
    }

    /// The optional passes that are on, named as for `opt -passes`.
    pub fn passes(&self, wanted: Stage) -> impl Iterator<Item = &'static str> {
        SWITCHES.iter().filter_map(move |switch| match switch.effect {
            Effect::Passes(stage, passes) if stage == wanted && self.is_on(switch) => Some(passes),
            _ => None,
        })
    }

    pub fn advice(&self, of: &Loop) -> Advice {
        match &self.profile {
            Some(profile) if !self.split_all => profile.advice(of, self),
            _ => Advice { needs_relief: self.split_all, ..Advice::default() },
        }
    }

    pub fn wants_report(&self) -> bool {
        !self.reports.is_empty()
    }
}
