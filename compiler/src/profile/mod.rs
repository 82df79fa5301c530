//! What `-fprofile-use` makes of a profile: advice on each loop, call and variable.
//!
//! Advice only chooses among transformations that are right for any input. So a profile that is
//! stale, or of some other input, can cost speed and nothing else.

mod file;
pub mod names;

use std::path::Path;

use hashbrown::{HashMap, HashSet};

use crate::Error;
use crate::analysis::cfg::Loop;
use crate::llvm::{Function, Value};
use crate::options::{Limit, Options, Technique};
use file::{Data, Family, File, Location, Party};
use names::Line;

/// What serial code would not spend: on each task, and to start a tree and notice its end.
const TASK_CYCLES: f64 = 25.0;
const LAUNCH_CYCLES: f64 = 250.0;

/// Lines and conflicts matter from this part of the run's cycles.
const NOTABLE_SHARE: f64 = 0.01;

/// A loop's iterations seldom or often conflict if that wastes less or more than this, in
/// proportion to the work that they commit.
const SELDOM: f64 = 0.1;
const OFTEN: f64 = 0.25;

/// So many iterations for each core balance the load with no help from the loops inside them.
const ENOUGH_PER_CORE: f64 = 2.0;

/// A longer task would lose too much in an abort.
const LONGEST_FLAT_ITERATION: f64 = 200_000.0;

/// The tasks of a loop or of a function's calls, in all their copies.
#[derive(Clone, Copy, Debug, Default)]
struct Site {
    tasks: f64,
    cycles: f64,
    elapsed: f64,
    conflict_cycles: f64,
    /// The rest is known only for trees.
    workers: f64,
    iterations: f64,
    launches: f64,
    /// Whether its iterations had tasks for single statements.
    has_statements: bool,
}

impl Site {
    fn add(&mut self, family: &Family) {
        self.tasks += family.tasks as f64;
        self.cycles += family.cycles as f64;
        self.elapsed += family.elapsed as f64;
    }

    fn add_workers(&mut self, family: &Family, chunk: f64) {
        let iterations = family.own_tasks as f64 * chunk;
        self.add(family);
        self.conflict_cycles += family.conflict_cycles as f64;
        self.workers += family.own_tasks as f64;
        self.iterations += iterations;
        self.launches += iterations / (2.0 * family.mean_timestamp as f64 + chunk);
    }

    /// Whether it was faster than serial code would have been, by the margin that is asked for.
    fn gains(&self, options: &Options) -> bool {
        let serial = self.cycles - TASK_CYCLES * self.tasks;
        let parallel = self.elapsed + LAUNCH_CYCLES * self.launches;
        100.0 * serial >= options.limit(Limit::ProfileGain) as f64 * parallel
    }
}

/// What to do with a loop. The default is to judge it as if there were no profile.
#[derive(Clone, Copy, Debug, Default)]
pub struct Advice {
    /// Its tasks gained nothing.
    pub stays_serial: bool,
    /// It is hot and either serial or full of conflicts, so what is contended should be set apart.
    pub needs_relief: bool,
    /// It fills the machine by itself, so its iterations, which take this long, are best left whole.
    pub flat_cost: Option<u64>,
    /// Its iterations, typically this many, seldom conflict, so its workers may be longer.
    pub calm_iterations: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Profile {
    cores: f64,
    /// By [label](names::loop_label).
    loops: HashMap<String, Site>,
    /// By callee.
    calls: HashMap<String, Site>,
    hot_lines: HashSet<Line>,
    /// The lines whose stores began many aborts, or suffered them.
    contended_lines: HashSet<Line>,
    falsely_shared_variables: HashSet<String>,
    /// For heap blocks, the line that allocates them, and perhaps the one that calls it.
    falsely_shared_blocks: Vec<Vec<Line>>,
}

fn line_of(location: &Option<Location>) -> Option<Line> {
    let location = location.as_ref()?;
    Some(names::line(location.file.as_ref()?, location.line?))
}

/// An instruction's line, and those of the calls that it was inlined through.
fn lines_of(instruction: Value) -> impl Iterator<Item = Line> {
    instruction.places().map(|place| names::line(&place.file, place.line))
}

impl Profile {
    /// Reads the profile of the program with this `fingerprint`, or else says why it is of no use.
    pub fn read(path: &Path, fingerprint: &str) -> Result<Result<Self, &'static str>, Error> {
        let file = File::read(path)?;
        Ok(match file.source.as_deref().map(|source| source.strip_prefix(fingerprint)) {
            None => Err("it is not of a program that this version of t4cc parallelised"),
            Some(Some(names::GUIDED)) => Err("it is of a build that already used a profile"),
            Some(Some("")) if file.cores < 2 => Err("one core shows nothing of parallelism"),
            Some(Some("")) => Ok(Self::new(&file)),
            Some(_) => Err("it is stale: the program's code or its flags for clang have changed"),
        })
    }

    fn new(file: &File) -> Self {
        let mut profile = Self { cores: file.cores as f64, ..Self::default() };
        file.families.iter().for_each(|family| profile.add_family(family));

        let mut heat = HashMap::<Line, f64>::new();
        for spot in &file.hot_spots {
            line_of(&spot.location)
                .into_iter()
                .for_each(|it| *heat.entry(it).or_default() += spot.cycles as f64);
        }
        let notable = NOTABLE_SHARE * file.cycles as f64;
        profile.hot_lines = heat.into_iter().filter(|it| it.1 >= notable).map(|it| it.0).collect();

        // Cores that would have been idle lose nothing by an abort, so waste is set against work.
        let busy: f64 = file.hot_spots.iter().map(|spot| spot.cycles as f64).sum();
        for blame in file.blame.iter().filter(|it| it.wasted.cycles as f64 >= NOTABLE_SHARE * busy)
        {
            if let (Some(aborter), Some(victim)) = (&blame.aborter, &blame.victim) {
                profile.add_conflict([aborter, victim], blame.cause == "false_sharing");
            }
        }
        profile
    }

    fn add_family(&mut self, family: &Family) {
        let (function, words) = names::parse_task(&family.task);
        match words[..] {
            ["tasks"] => self.calls.entry_ref(function).or_default().add(family),
            [.., label, "chain"] => self.loops.entry_ref(label).or_default().add(family),
            [.., "task"] => {
                let labels = words.windows(2).filter(|pair| pair[1] == "iteration");
                labels.for_each(|pair| {
                    self.loops.entry_ref(pair[0]).or_default().has_statements = true
                });
            }
            [.., label, role] => {
                if let Some(chunk) =
                    role.strip_prefix("worker").and_then(|it| it.parse::<u32>().ok())
                {
                    self.loops
                        .entry_ref(label)
                        .or_default()
                        .add_workers(family, chunk.max(1).into());
                }
            }
            _ => {}
        }
    }

    fn add_conflict(&mut self, parties: [&Party; 2], is_false_sharing: bool) {
        let [Some(first), Some(second)] = parties.map(|party| party.access.as_ref()) else {
            return;
        };
        let start =
            |access: &file::Access| access.example.address.wrapping_sub(access.example.offset);
        // Padding can part two objects, but not the pieces of one.
        let can_be_padded = is_false_sharing && start(first) != start(second);
        for (party, access) in parties.into_iter().zip([first, second]) {
            match &access.data {
                Data::Variable(name) if can_be_padded => {
                    self.falsely_shared_variables.insert(names::parse_task(name).0.to_owned());
                }
                Data::Block { location, caller } if can_be_padded => {
                    let lines = line_of(location).map(|it| [Some(it), line_of(caller)]);
                    self.falsely_shared_blocks
                        .extend(lines.map(|it| it.into_iter().flatten().collect()));
                }
                _ => {}
            }
            self.contended_lines.extend(line_of(&party.location).filter(|_| access.writes));
        }
    }

    pub fn advice(&self, of: &Loop, options: &Options) -> Advice {
        let is_hot = || of.instructions().flat_map(lines_of).any(|it| self.hot_lines.contains(&it));
        let site = self.loops.get(&names::loop_label(&of.place())).filter(|site| site.tasks > 0.0);
        let Some(site) = site else {
            return Advice { needs_relief: is_hot(), ..Advice::default() };
        };

        let (is_tree, waste) = (site.workers > 0.0, site.conflict_cycles / site.cycles.max(1.0));
        let (length, cost) = (site.iterations / site.launches, site.cycles / site.iterations);
        let is_flat = options.uses(Technique::ProfileFlatten)
            && is_tree
            && waste < OFTEN
            && !site.has_statements
            && length >= ENOUGH_PER_CORE * self.cores
            && cost <= LONGEST_FLAT_ITERATION;
        let is_calm = options.uses(Technique::ProfileCoarsen) && is_tree && waste < SELDOM;
        let gains = site.gains(options);
        Advice {
            stays_serial: options.uses(Technique::ProfileSerialize) && !gains && !is_flat,
            needs_relief: (waste >= OFTEN || !gains && !is_flat) && is_hot(),
            flat_cost: is_flat.then_some(cost as u64),
            calm_iterations: is_calm.then_some(length as u64),
        }
    }

    /// Whether making tasks of a function's calls gained nothing.
    pub fn keeps_serial(&self, callee: Function, options: &Options) -> bool {
        let site = names::spellings(&callee.name()).into_iter().find_map(|it| self.calls.get(&it));
        options.uses(Technique::ProfileSerialize) && site.is_some_and(|site| !site.gains(options))
    }

    pub fn is_contended(&self, store: Value) -> bool {
        lines_of(store).any(|line| self.contended_lines.contains(&line))
    }

    pub fn is_falsely_shared(&self, symbol: &str) -> bool {
        names::spellings(symbol).iter().any(|name| self.falsely_shared_variables.contains(name))
    }

    /// Whether a call allocates blocks that shared lines with others.
    pub fn allocates_falsely_shared(&self, call: Value) -> bool {
        let own: Vec<Line> = lines_of(call).collect();
        // The caller is among them only if the allocation has been inlined.
        let matches = |lines: &Vec<Line>| {
            let position = own.iter().position(|it| *it == lines[0]);
            position.is_some_and(|at| lines.get(1).zip(own.get(at + 1)).is_none_or(|(a, b)| a == b))
        };
        self.falsely_shared_blocks.iter().any(matches)
    }
}
