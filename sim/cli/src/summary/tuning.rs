//! What `swarmsim tune` prints.

use std::fmt;

use swarmsim_study::geometric_mean;
use swarmsim_study::tune::Tuned;
use swarmsim_study::tune::output::standings;
use swarmsim_study::tune::space::describe;
use swarmsim_study::tune::training::{LeftOut, WAYS};

use super::table::Table;
use super::{count, plural, printable};

const MOST_PROBLEMS: usize = 3;
const PASSED_OVER: &str = "A faster setting did more work than it was worth, or lost to serial code \
                           on four cores; --fastest takes it.";

#[derive(Debug)]
pub struct TuningSummary<'a>(pub &'a Tuned<'a>);

impl fmt::Display for TuningSummary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tuned = self.0;
        let (subject, best) = (&tuned.subject, tuned.best());
        writeln!(out, "== {}", printable(&subject.workload.name))?;
        rips(tuned, out)?;
        problems(tuned, out)?;
        let rows = tuned.trials.iter().map(|trial| {
            let gains = tuned.gains(trial);
            [
                trial.method.name() + if trial.is_finished { "" } else { ", out of budget" },
                count(trial.history.len() as u64),
                count(tuned.simulations(trial) as u64),
                times(gains.training),
                times(gains.reference),
            ]
        });
        let headings = ["Gain over untuned", "evaluations", "simulations", "training", "reference"];
        writeln!(out, "{}", Table::new(headings, rows))?;

        let mut costs = best.history.iter().map(|setting| subject.evaluations[setting].cost);
        if costs.any(|cost| cost < best.training_cycles as f64) && best.flag.is_none() {
            writeln!(out, "{PASSED_OVER}")?;
        }
        let cycles = [subject.reference.untuned.stats.cycles, best.reference_cycles];
        write!(
            out,
            "On the reference input: {} cycles untuned, {} tuned",
            count(cycles[0]),
            count(cycles[1])
        )?;
        if let [Some(before), Some(after)] = cycles.map(|it| tuned.speedup_over_serial(it)) {
            write!(out, "; {} and {} over serial code", times(before), times(after))?;
        }
        writeln!(out)?;
        if cycles[1] > cycles[0] {
            writeln!(out, "That is slower: try `train_args` that are more like `args`.")?;
        }
        let pasted = |words: &[String]| {
            // `shlex` would quote every `=`, which a shell leaves alone in an argument.
            let is_plain = |word: &str| {
                shlex::try_quote(&word.replace('=', "-")).is_ok_and(|it| it.len() == word.len())
            };
            let quoted = words
                .iter()
                .map(|word| if is_plain(word) { Ok(word.into()) } else { shlex::try_quote(word) });
            quoted
                .collect::<Result<Vec<_>, _>>()
                .map(|words| words.join(" "))
                .map_err(|_| fmt::Error)
        };
        let machine = best.choice.machine.iter().flat_map(|(key, value)| {
            [
                "--set".to_owned(),
                format!("{key}={}", value.as_str().map_or(value.to_string(), str::to_owned)),
            ]
        });
        match best.choice.flags.is_empty() {
            true => writeln!(out, "Flags: none to add")?,
            false => writeln!(out, "Flags: {}", pasted(&best.choice.flags)?)?,
        }
        if !best.choice.machine.is_empty() {
            writeln!(out, "Machine: {}", pasted(&Vec::from_iter(machine))?)?;
        }
        writeln!(out)
    }
}

fn times(ratio: f64) -> String {
    format!("{ratio:.3}×")
}

/// Each option's best level, with the greatest improvement first.
fn rips(tuned: &Tuned, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let (mut rows, mut inert, mut unmeasured) = (Vec::new(), Vec::new(), Vec::new());
    let subject = &tuned.subject;
    for (index, option) in subject.space.options.iter().enumerate() {
        let levels = tuned.rips.range((index, 0)..(index + 1, 0));
        match levels.clone().min_by(|left, right| left.1.total_cmp(right.1)) {
            None => unmeasured.push(option.name.as_str()),
            Some(_) if levels.clone().all(|(_, rip)| *rip == 0.0) => {
                inert.push(option.name.as_str())
            }
            Some((&(_, level), &rip)) => {
                rows.push((rip, &option.name, &option.levels[level - 1].label))
            }
        }
    }
    rows.sort_by(|left, right| left.0.total_cmp(&right.0));
    let at_cutoff =
        (subject.cutoff() as f64 / subject.training.untuned.stats.cycles as f64 - 1.0) * 100.0;
    let rows = rows.into_iter().map(|(rip, name, label)| {
        let rip = match rip {
            f64::INFINITY => "fails".to_owned(),
            _ if rip >= at_cutoff - 1e-9 => format!("over {at_cutoff:+.0}%"),
            _ => format!("{rip:+.2}%"),
        };
        [printable(name), printable(label), rip]
    });
    write!(out, "{}", Table::new(["Option (negative is faster)", "set to", "RIP"], rows))?;
    for (what, names) in [("RIP 0", inert), ("Not measured", unmeasured)] {
        if !names.is_empty() && !tuned.rips.is_empty() {
            writeln!(out, "  {what}: {}", names.join(", "))?;
        }
    }
    Ok(())
}

fn problems(tuned: &Tuned, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    let subject = &tuned.subject;
    let flagged = subject
        .evaluations
        .iter()
        .filter_map(|(setting, it)| Some((setting, it.cost, it.flag.as_ref()?)));
    let (slow, failed): (Vec<_>, Vec<_>) = flagged.partition(|it| it.1.is_finite());
    if !slow.is_empty() {
        let settings = plural(slow.len() as u64, "setting");
        writeln!(out, "\n{settings} ran past {} cycles, and lost.", count(subject.cutoff()))?;
    }
    if !failed.is_empty() {
        writeln!(out, "\n{} failed, and lost:", plural(failed.len() as u64, "setting"))?;
    }
    for (setting, _, flag) in failed.into_iter().take(MOST_PROBLEMS) {
        writeln!(
            out,
            "  {}: {}: {}",
            describe(&subject.space.changes(setting)),
            flag.status,
            flag.problem
        )?;
    }
    Ok(())
}

/// The methods' means, if there are several workloads.
#[derive(Debug)]
pub struct Leaderboard<'a>(pub &'a [Tuned<'a>]);

impl fmt::Display for Leaderboard<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.len() < 2 {
            return Ok(());
        }
        let rows = standings(self.0).into_iter().map(|it| {
            [
                it.method.name(),
                format!("{:.0}", it.evaluations),
                times(it.gains.training),
                times(it.gains.reference),
            ]
        });
        writeln!(out, "== Means of {} workloads", self.0.len())?;
        writeln!(
            out,
            "{}",
            Table::new(["Gain over untuned", "evaluations", "training", "reference"], rows)
        )
    }
}

#[derive(Debug)]
pub struct PredictionSummary<'a>(pub &'a [LeftOut]);

impl fmt::Display for PredictionSummary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let means = |way: usize| {
            [
                geometric_mean(self.0.iter().map(|row| row.training[way])),
                geometric_mean(self.0.iter().map(|row| row.reference[way])),
            ]
        };
        let searched = means(WAYS.len() - 1)[1];
        let rows = WAYS.iter().enumerate().map(|(way, name)| {
            let [unchecked, reference] = means(way);
            let share = format!("{:.0}%", (reference - 1.0) / (searched - 1.0) * 100.0);
            let share = if searched > 1.0 { share } else { String::new() };
            [name.replace('_', " "), times(unchecked), times(reference), share]
        });
        let default = ["default".to_owned(), times(1.0), times(1.0), String::new()];
        let headings = ["Gain over untuned", "training, unchecked", "reference", "of searched"];
        writeln!(out, "== Leaving out each of {}", plural(self.0.len() as u64, "workload"))?;
        writeln!(out, "{}", Table::new(headings, [default].into_iter().chain(rows)))
    }
}
