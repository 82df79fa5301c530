//! What `--explain` prints.

use std::cmp::Reverse;
use std::fmt;

use swarmsim_explain::profile::{Access, Blame, Cause, Data, Load, Party, Profile, Waste};

use super::source::{place, place_in_task};
use super::table::Table;
use super::{count, label, percent, plural, printable};

const MOST_REASONS: usize = 6;
const MOST_HOT_SPOTS: usize = 10;
const MOST_TILES: usize = 16;
const MOST_BARS: usize = 50;

#[derive(Debug)]
pub struct ProfileSummary<'a>(pub &'a Profile);

impl fmt::Display for ProfileSummary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let profile = self.0;
        if profile.cycles == 0 {
            return write!(out, "There is nothing to explain, as no cycle was timed.");
        }
        over_time(profile, out)?;
        write!(out, "{}{}", tiles(profile), hot_spots(profile))?;
        blame(profile, out)?;
        let mut locations = profile.hot_spots.iter().filter_map(|spot| spot.location.as_ref());
        if locations.clone().next().is_some() && locations.all(|known| known.file.is_none()) {
            writeln!(out, "\nBuild the program with -g to see files and lines.")?;
        }
        Ok(())
    }
}

fn over_time(profile: &Profile, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let per_bar = profile.intervals.len().div_ceil(MOST_BARS);
    let bars = || profile.intervals.chunks(per_bar);
    // `amount` is given an interval's load and length, and each bar shows the amount a cycle.
    let rates = |amount: &dyn Fn(&Load, f64) -> f64| -> Vec<f64> {
        let rate = |bar: &[swarmsim_explain::profile::Interval]| {
            let amounts = bar.iter().map(|part| amount(&part.load, (part.end - part.start) as f64));
            amounts.sum::<f64>() / (bar[bar.len() - 1].end - bar[0].start) as f64
        };
        bars().map(rate).collect()
    };
    let cores = Some(profile.cores as f64);
    let rows = [
        ("cores: committed", rates(&|load, _| load.core_cycles.committed as f64), cores),
        ("cores: aborted", rates(&|load, _| load.core_cycles.aborted as f64), cores),
        ("cores: spill", rates(&|load, _| load.core_cycles.spill as f64), cores),
        ("cores: stall", rates(&|load, _| load.core_cycles.stall as f64), cores),
        ("cores: idle", rates(&|load, _| load.core_cycles.idle as f64), cores),
        ("commits a 1,000 cycles", rates(&|load, _| load.commits as f64 * 1000.0), None),
        ("task queue a tile", rates(&|load, cycles| load.task_queue * cycles), None),
        ("commit queue a tile", rates(&|load, cycles| load.commit_queue * cycles), None),
    ];
    let bar_cycles = plural(profile.intervals[per_bar - 1].end, "cycle");
    writeln!(out, "\nOver time ({bar_cycles} a bar)")?;
    for (name, values, full) in rows {
        let peak = values.iter().copied().fold(0.0, f64::max);
        let bar = |value: &f64| {
            let eighths = (value / full.unwrap_or(peak) * 8.0).round() as usize;
            " ▁▂▃▄▅▆▇".chars().nth(eighths).unwrap_or('█')
        };
        if peak > 0.0 {
            let bars: String = values.iter().map(bar).collect();
            writeln!(out, "  {name:24}|{bars}| peak {peak:.1}")?;
        }
    }
    Ok(())
}

fn tiles(profile: &Profile) -> Table<6> {
    let mut tiles: Vec<_> = profile.tiles.iter().enumerate().collect();
    let mut title = "Tiles";
    if tiles.len() > MOST_TILES {
        tiles.sort_by_key(|(_, load)| load.core_cycles.idle);
        tiles.drain(MOST_TILES / 2..tiles.len() - MOST_TILES / 2);
        title = "Busiest and idlest tiles";
    }
    let rows = tiles.into_iter().map(|(tile, load)| {
        let cycles = &load.core_cycles;
        let total = cycles.committed + cycles.aborted + cycles.spill + cycles.idle;
        [
            format!("tile {tile}"),
            count(load.commits),
            percent(cycles.committed, total),
            percent(cycles.aborted, total),
            format!("{:.1}", load.task_queue),
            format!("{:.1}", load.commit_queue),
        ]
    });
    Table::new([title, "commits", "committed", "aborted", "task queue", "commit queue"], rows)
}

fn hot_spots(profile: &Profile) -> String {
    let total = profile.hot_spots.iter().map(|spot| spot.cycles).sum();
    let rows = profile.hot_spots.iter().take(MOST_HOT_SPOTS).map(|spot| {
        let (share, waiting) = (percent(spot.cycles, total), percent(spot.waiting, spot.cycles));
        let place = place_in_task(spot.location.as_ref(), &spot.task);
        format!("  {share:>6}  {waiting:>6} waiting  {place}\n")
    });
    format!(
        "\nHot spots, of {} in the program's code\n{}",
        plural(total, "cycle"),
        String::from_iter(rows)
    )
}

fn cause_name(cause: Cause) -> String {
    match cause {
        Cause::BloomFalsePositive => "Bloom false positive".to_owned(),
        Cause::Exception(exception) => format!("exception: {}", label(exception)),
        cause => label(cause),
    }
}

fn blame(profile: &Profile, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut causes = Vec::<(Cause, Waste)>::new();
    for blame in &profile.blame {
        match causes.iter_mut().find(|(cause, _)| *cause == blame.cause) {
            Some((_, waste)) => *waste += blame.wasted,
            None => causes.push((blame.cause, blame.wasted)),
        }
    }
    if causes.is_empty() {
        return writeln!(out, "\nNo task aborted.");
    }
    causes.sort_by_key(|(_, waste)| Reverse(waste.cycles));
    let total = causes.iter().map(|(_, waste)| waste.cycles).sum();
    let rows = causes.into_iter().map(|(cause, Waste { aborts, cycles })| {
        [cause_name(cause), count(aborts), count(cycles), percent(cycles, total)]
    });
    write!(out, "{}", Table::new(["Aborts, by what began them", "", "cycles", "share"], rows))?;

    writeln!(out, "\nBlame, of {}", plural(total, "aborted cycle"))?;
    let (shown, rest) = profile.blame.split_at(profile.blame.len().min(MOST_REASONS));
    for Blame { cause, aborter, victim, wasted, knock_on } in shown {
        let (share, aborts) = (percent(wasted.cycles, total), plural(wasted.aborts, "abort"));
        write!(out, "  {share:>6}  {}: {aborts}", cause_name(*cause))?;
        if knock_on.aborts > 0 {
            write!(out, ", {} of them knock-on", count(knock_on.aborts))?;
        }
        writeln!(out)?;
        if let Some(aborter) = aborter {
            writeln!(out, "{:10}{}", "", party(aborter))?;
        }
        if let Some(victim) = victim {
            writeln!(out, "{:10}aborted {}", "", party(victim))?;
        }
    }
    if !rest.is_empty() {
        let share = percent(rest.iter().map(|blame| blame.wasted.cycles).sum(), total);
        let others = plural(rest.len() as u64, "other");
        writeln!(out, "  {share:>6}  {others}, which --profile lists")?;
    }
    Ok(())
}

fn party(Party { task, location, access }: &Party) -> String {
    let whereabouts = place_in_task(location.as_ref(), task);
    let Some(Access { writes, data, example }) = access else {
        return format!("a task {whereabouts}");
    };
    let offset = example.offset;
    let data = match data {
        Data::Unknown => format!("{:#x}", example.address),
        Data::Variable(name) => format!("{}+{offset}", printable(name)),
        Data::Block { location, caller, task } => {
            let site = location.as_ref().map(place).or(task.as_deref().map(printable));
            let caller = caller.as_ref().map(|caller| format!(" for {}", place(caller)));
            let site = site.as_deref().unwrap_or("unknown code");
            format!("(block from {site}{})+{offset}", caller.unwrap_or_default())
        }
    };
    format!("a {} of {data} {whereabouts}", if *writes { "write" } else { "read" })
}
