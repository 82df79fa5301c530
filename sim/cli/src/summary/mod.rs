//! A run's statistics, for a person to read. Rows that would be zero are left out.

mod inspection;
mod profile;
mod source;
mod table;
pub mod tuning;

use std::cmp::Reverse;
use std::fmt;

use indicatif::HumanCount;
use serde::Serialize;
use swarmsim_explain::label;
use swarmsim_machine::Stats;
use swarmsim_machine::stats::{BranchCounts, FunctionStats, Work};

pub use inspection::InspectionSummary;
pub use profile::ProfileSummary;
use table::Table;

const MOST_FUNCTIONS: usize = 10;
const MOST_MESSAGE_KINDS: usize = 5;
const LONGEST_NAME: usize = 40;

#[derive(Debug)]
pub struct Summary<'a> {
    pub stats: &'a Stats,
    pub verified: bool,
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stats = self.stats;
        let (cycles, cores) = (plural(stats.cycles, "cycle"), plural(stats.cores as u64, "core"));
        writeln!(out, "\nswarmsim: {cycles} on {cores}")?;
        if stats.truncated {
            writeln!(out, "TRUNCATED by --max-cycles: these figures cover only part of the run.")?;
        }
        if stats.regions == 0 {
            return write!(out, "Nothing was timed: the program never reached its timed region.");
        }
        write!(out, "{}{}", work(stats), core_cycles(stats))?;
        write!(out, "{}", causes("Aborts", stats.aborts))?;
        write!(out, "{}", causes("Waits for irrevocability", stats.irrevocability_waits))?;
        if stats.tasks.committed + stats.tasks.aborted > 0 {
            let counts = &stats.queues;
            write!(out, "{}", queues(stats))?;
            let (spilled, refused) = (counts.spilled + counts.overflowed, count(counts.nacks));
            writeln!(
                out,
                "  {} moved to memory, {refused} refused on arrival",
                plural(spilled, "task")
            )?;
        }
        if let BranchCounts { conditional: branches @ 1.., mispredicted } = stats.branches {
            let wrong = percent(mispredicted, branches);
            write!(out, "\n{} conditional branches, {wrong} mispredicted\n", count(branches))?;
        }
        writeln!(out, "{}{}{}", caches(stats), traffic(stats), functions(stats))?;
        if self.verified {
            writeln!(out, "Verified against a serial machine.")?;
        }
        let seconds = stats.host.seconds;
        let instructions = (stats.instructions.committed + stats.instructions.aborted) as f64;
        let rate = instructions / 1e6 / seconds.max(1e-9);
        write!(out, "Simulated in {seconds:.2} s, at {rate:.1} M instructions a second.")
    }
}

fn work(stats: &Stats) -> Table<3> {
    let rows = [
        ("tasks", stats.tasks.committed, stats.tasks.aborted),
        ("instructions", stats.instructions.committed, stats.instructions.aborted),
    ];
    let row = |(name, committed, aborted)| [String::from(name), count(committed), count(aborted)];
    Table::new(["Work", "committed", "aborted"], rows.map(row))
}

fn core_cycles(stats: &Stats) -> Table<3> {
    let cycles = &stats.core_cycles;
    let total = stats.cycles * stats.cores as u64;
    let stalls = stats
        .stall_cycles
        .into_iter()
        .map(|(cause, stalled)| (format!("stall: {}", label(cause)), stalled));
    let named = |(name, cycles)| (String::from(name), cycles);
    let busy =
        [("committed", cycles.committed), ("aborted", cycles.aborted), ("spill", cycles.spill)];
    let rows = busy.map(named).into_iter().chain(stalls).chain([named(("idle", cycles.idle))]);
    Table::new(["Core cycles", "", "share"], shares(rows, total))
}

fn causes(title: &str, counts: impl IntoIterator<Item = (impl Serialize, u64)>) -> Table<3> {
    let mut rows: Vec<_> = counts.into_iter().map(|(cause, count)| (label(cause), count)).collect();
    rows.sort_by_key(|&(_, count)| Reverse(count));
    let total = rows.iter().map(|(_, count)| count).sum();
    Table::new([title, "", "share"], shares(rows, total))
}

fn queues(stats: &Stats) -> Table<4> {
    let queues = &stats.queues;
    let rows = [
        ("task queue", &queues.task_queue),
        ("commit queue", &queues.commit_queue),
        ("send buffer", &queues.send_buffer),
    ];
    let rows = rows.map(|(name, queue)| {
        let (max, capacity) = (count(queue.max as u64), count(queue.capacity as u64));
        [name.to_owned(), format!("{:.1}", queue.mean), max, capacity]
    });
    Table::new(["Entries a tile", "mean", "max", "capacity"], rows)
}

fn caches(stats: &Stats) -> Table<3> {
    let levels = [("L1", &stats.caches.l1), ("L2", &stats.caches.l2), ("L3", &stats.caches.l3)];
    let rows = levels.into_iter().filter_map(|(name, level)| {
        let accesses = level.hits + level.misses;
        (accesses > 0).then(|| [name.to_owned(), count(accesses), percent(level.misses, accesses)])
    });
    Table::new(["Caches", "accesses", "missed"], rows)
}

fn traffic(stats: &Stats) -> Table<3> {
    let mut rows: Vec<_> =
        stats.traffic.into_iter().map(|(kind, traffic)| (label(kind), traffic.flits)).collect();
    rows.sort_by_key(|&(_, flits)| Reverse(flits));
    let total = rows.iter().map(|(_, flits)| flits).sum();
    let others = rows.drain(MOST_MESSAGE_KINDS..).map(|(_, flits)| flits).sum();
    rows.push(("others".to_owned(), others));
    Table::new(["Traffic", "flits", "share"], shares(rows, total))
}

fn functions(stats: &Stats) -> Table<5> {
    let (shown, rest) = stats.functions.split_at(stats.functions.len().min(MOST_FUNCTIONS));
    let mut others = FunctionStats { name: format!("{} more", rest.len()), ..Default::default() };
    for function in rest {
        others.committed += function.committed;
        others.aborted += function.aborted;
    }
    let cycles = |function: &FunctionStats| function.committed.cycles + function.aborted.cycles;
    let busy = stats.core_cycles.committed + stats.core_cycles.aborted;
    let rows = shown.iter().chain((!rest.is_empty()).then_some(&others)).map(|function| {
        let Work { tasks, instructions, .. } = function.committed;
        [
            printable(&function.name),
            count(tasks),
            count(function.aborted.tasks),
            (instructions + tasks / 2).checked_div(tasks).map_or("-".to_owned(), count),
            percent(cycles(function), busy),
        ]
    });
    Table::new(["Task functions", "committed", "aborted", "instr./task", "busy cycles"], rows)
}

fn shares(
    rows: impl IntoIterator<Item = (String, u64)>,
    total: u64,
) -> impl Iterator<Item = [String; 3]> {
    let nonzero = rows.into_iter().filter(|&(_, part)| part > 0);
    nonzero.map(move |(name, part)| [name, count(part), percent(part, total)])
}

/// Names come from files, and must not steer the terminal.
pub fn without_controls(text: &str) -> String {
    text.replace(char::is_control, "?")
}

fn printable(name: &str) -> String {
    let mut shown: String = without_controls(name).chars().take(LONGEST_NAME).collect();
    if name.chars().count() > LONGEST_NAME {
        shown.pop();
        shown.push('…');
    }
    shown
}

fn count(number: u64) -> String {
    HumanCount(number).to_string()
}

fn plural(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

fn percent(part: u64, total: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / total.max(1) as f64)
}
