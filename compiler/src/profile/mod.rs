//! What `-fprofile-use` makes of a profile: advice on each loop, call and variable.
//!
//! Advice only chooses among transformations that are right for any input. So a profile that is
//! stale, or of some other input, can cost speed and nothing else.

mod file;
pub mod names;

use std::path::Path;

use hashbrown::{HashMap, HashSet};
use indexmap::IndexSet;
use swarmsim_abi::LINE_BYTES;

use crate::Error;
use crate::analysis::address::{Stream, root, streams};
use crate::analysis::cfg::Loop;
use crate::analysis::effects::{is_lifetime_marker, may_write};
use crate::analysis::isolation::is_scattered;
use crate::llvm::{Function, Opcode, Value};
use crate::options::{Limit, Options, Technique};
use file::{Data, Family, File, Location, Party};
use names::Line;

/// What serial code would not spend: on each task, and to start a tree and notice its end.
const TASK_CYCLES: f64 = 25.0;
const LAUNCH_CYCLES: f64 = 250.0;

/// A loop is worth the risk of a new form if it takes this part of the run's time.
const HOT_SHARE: f64 = 0.05;

/// A conflict matters from this part of the cycles in which cores were busy.
const NOTABLE_SHARE: f64 = 0.01;

/// A loop's iterations conflict seldom, often or constantly if that wastes this much, in
/// proportion to the work that they commit.
const SELDOM: f64 = 0.1;
const OFTEN: f64 = 0.25;
const CONSTANTLY: f64 = 1.0;

/// So many iterations for each core balance the load with no help from the loops inside them.
const ENOUGH_PER_CORE: f64 = 2.0;

/// A longer task would lose too much in an abort.
const LONGEST_FLAT_ITERATION: f64 = 200_000.0;

/// The tasks of a loop or of a function's calls, in all their copies.
#[derive(Clone, Debug, Default)]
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
    /// The labels of the loops around it, in its own function.
    around: Vec<String>,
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
    /// Neighbouring iterations falsely share lines, so a worker should write whole ones at any price.
    pub needs_whole_lines: bool,
    /// Its iterations, typically this many, seldom conflict, so its workers may be longer.
    pub calm_iterations: Option<u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Profile {
    cores: f64,
    cycles: f64,
    /// By [label](names::loop_label).
    loops: HashMap<String, Site>,
    /// By callee.
    calls: HashMap<String, Site>,
    /// The part of the run's time that each line took, if it ran alone.
    heat: HashMap<Line, f64>,
    /// The lines whose stores began many aborts, or suffered them.
    contended_lines: HashSet<Line>,
    /// Those of them whose bytes were not the other task's.
    falsely_shared_lines: HashSet<Line>,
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

/// Whether each iteration writes only local variables and its own elements of arrays. Any other
/// might share a line with its neighbour, and would lose more by that if it were left whole.
fn writes_own_lines(of: &Loop) -> bool {
    let streams = streams(of);
    let is_own = |at: Value| {
        let is_local = at.is(Opcode::LLVMStore) && root(at.operand(1)).is(Opcode::LLVMAlloca);
        is_local || is_lifetime_marker(at) || streams.iter().any(|stream| stream.access == at)
    };
    of.instructions().filter(|&at| may_write(at)).all(is_own)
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
        let mut profile =
            Self { cores: file.cores as f64, cycles: file.cycles.max(1) as f64, ..Self::default() };
        file.families.iter().for_each(|family| profile.add_family(family));

        for spot in &file.hot_spots {
            if let Some(line) = line_of(&spot.location) {
                *profile.heat.entry(line).or_default() += spot.cycles as f64 / profile.cycles;
            }
        }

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
        let around = words.windows(2).filter(|pair| pair[1] == "iteration").map(|pair| pair[0]);
        let chunk_of = |role: &str| role.strip_prefix("worker")?.parse::<u32>().ok();
        match words[..] {
            ["tasks"] => self.calls.entry_ref(function).or_default().add(family),
            [.., "task"] => {
                around.for_each(|it| self.loops.entry_ref(it).or_default().has_statements = true)
            }
            [.., label, "chain"] => self.loops.entry_ref(label).or_default().add(family),
            [.., label, role] if let Some(chunk) = chunk_of(role) => {
                let site = self.loops.entry_ref(label).or_default();
                site.add_workers(family, chunk.max(1).into());
                site.around.extend(around.map(String::from));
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
            let store = line_of(&party.location).filter(|_| access.writes);
            self.falsely_shared_lines.extend(store.clone().filter(|_| is_false_sharing));
            self.contended_lines.extend(store);
        }
    }

    fn is_hot(&self, of: &Loop) -> bool {
        let lines: IndexSet<Line> = of.instructions().flat_map(lines_of).collect();
        lines.iter().filter_map(|line| self.heat.get(line)).sum::<f64>() >= HOT_SHARE
    }

    pub fn advice(&self, of: &Loop, options: &Options) -> Advice {
        let site = self.loops.get(&names::loop_label(&of.place())).filter(|site| site.tasks > 0.0);
        let Some(site) = site else {
            return Advice { needs_relief: self.is_hot(of), ..Advice::default() };
        };

        let (is_tree, waste) = (site.workers > 0.0, site.conflict_cycles / site.cycles.max(1.0));
        let (length, cost) = (site.iterations / site.launches, site.cycles / site.iterations);
        let is_long = is_tree && length >= ENOUGH_PER_CORE * self.cores;
        let may_coarsen =
            options.uses(Technique::ProfileCoarsen) && is_tree && !site.has_statements;
        let chunk = (site.iterations / site.workers) as u64 % LINE_BYTES;
        let shares_lines = |stream: &Stream| {
            stream.is_store
                && !(stream.stride.unsigned_abs() * chunk).is_multiple_of(LINE_BYTES)
                && lines_of(stream.access).any(|it| self.falsely_shared_lines.contains(&it))
        };
        let needs_whole_lines =
            may_coarsen && is_long && waste >= OFTEN && streams(of).iter().any(shares_lines);
        let is_wasteful = site.cycles < self.cores / 2.0 * site.elapsed
            || TASK_CYCLES * site.tasks > SELDOM * site.cycles;
        let is_flat = options.uses(Technique::ProfileFlatten)
            && is_long
            && (needs_whole_lines || waste < CONSTANTLY && (is_wasteful || writes_own_lines(of)))
            && !site.has_statements
            && cost <= LONGEST_FLAT_ITERATION;
        // Longer workers would meet more often at scattered places. All that a loop without stores
        // can lose is the iterations past its exit.
        let scatters =
            of.instructions().any(|at| at.is(Opcode::LLVMStore) && is_scattered(at, of, 6));
        let is_calm = may_coarsen
            && (waste < if scatters { SELDOM / 10.0 } else { SELDOM }
                || !of.instructions().any(may_write));
        // Small tasks keep the iterations of a tree around them from conflicting.
        let helps = |label: &String| {
            self.loops.get(label).is_some_and(|it| it.workers > 0.0 && it.gains(options))
        };
        let gains = site.gains(options)
            || is_flat
            || needs_whole_lines
            || site.has_statements && site.around.iter().any(helps);
        Advice {
            stays_serial: options.uses(Technique::ProfileSerialize) && !gains,
            needs_relief: (waste >= OFTEN || !gains)
                && (is_long || !is_tree)
                && !needs_whole_lines
                && !is_flat
                && site.elapsed >= HOT_SHARE * self.cycles,
            flat_cost: is_flat.then_some(cost as u64),
            needs_whole_lines,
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
