//! Chooses among the settings that a method has evaluated. The fastest on one input and one chip may
//! owe its lead to chance, and be the worst anywhere else.

use anyhow::Result;
use itertools::Itertools;

use super::Subject;
use super::search::{Setting, count_changes};
use crate::engine::Record;

/// Up to this much of the untuned build's work is free. Past that, each percent more must save half
/// a percent of the cycles.
const FREE_WORK: f64 = 1.05;
const PRICE_OF_WORK: f64 = 0.5;

/// On so many cores, a build should take no more than this many times the cycles of serial code.
const SMALL_CHIP: usize = 4;
const MOST_OVER_SERIAL: f64 = 1.05;

/// To meet that, no more than this factor of speed is given up, and no more builds are tried.
const NARROW_LEAD: f64 = 1.5;
const MOST_TRIED: usize = 8;

#[derive(Clone, Debug)]
pub struct Candidate {
    /// `None` is serial code.
    pub setting: Option<Setting>,
    /// On the training input.
    pub cycles: u64,
    work: u64,
}

impl Candidate {
    fn new(setting: Option<Setting>, record: &Record) -> Self {
        Self { setting, cycles: record.stats.cycles, work: record.stats.core_cycles.committed }
    }
}

/// Each different program that is no slower than the untuned one, the fastest first; of equals, the
/// nearest to the baseline.
fn candidates(subject: &Subject, history: &[Setting]) -> Vec<Candidate> {
    let runs = history.iter().sorted_by_key(|it| count_changes(it)).filter_map(|setting| {
        let evaluation = &subject.evaluations[setting];
        Some((setting, evaluation.record.as_ref().filter(|_| evaluation.flag.is_none())?))
    });
    let serial = subject.training.serial.iter().filter(|_| subject.can_be_serial());
    runs.unique_by(|(_, record)| &record.folder)
        .map(|(setting, record)| Candidate::new(Some(setting.clone()), record))
        .chain([Candidate::new(Some(subject.space.baseline()), &subject.training.untuned)])
        .chain(serial.map(|record| Candidate::new(None, record)))
        .filter(|candidate| candidate.cycles <= subject.training.untuned.stats.cycles)
        .sorted_by_key(|candidate| candidate.cycles)
        .collect()
}

/// The first of `ranked` that is `fit`, among those that the very first leads narrowly; or else that.
fn first_fit(
    ranked: &[Candidate],
    mut is_fit: impl FnMut(&Candidate) -> Result<bool>,
) -> Result<&Candidate> {
    let is_close = |it: &&Candidate| it.cycles as f64 <= NARROW_LEAD * ranked[0].cycles as f64;
    let (serial, parallel): (Vec<_>, Vec<_>) = ranked
        .iter()
        .enumerate()
        .filter(|it| is_close(&it.1))
        .partition(|it| it.1.setting.is_none());
    let tried = parallel.into_iter().take(MOST_TRIED).merge_by(serial, |a, b| a.0 < b.0);
    for (_, candidate) in tried {
        if is_fit(candidate)? {
            return Ok(candidate);
        }
    }
    Ok(&ranked[0])
}

fn rank_with_work(candidates: &mut [Candidate], untuned_work: u64) {
    let price = |it: &Candidate| {
        let excess = it.work as f64 / (FREE_WORK * untuned_work as f64);
        it.cycles as f64 * excess.max(1.0).powf(PRICE_OF_WORK)
    };
    candidates.sort_by(|left, right| price(left).total_cmp(&price(right)));
}

/// The choice is never slower than the untuned build, on the training input.
pub fn recommend(subject: &Subject, history: &[Setting], is_wary: bool) -> Result<Candidate> {
    let (mut ranked, untuned) = (candidates(subject, history), &subject.training.untuned);
    if !is_wary || !subject.can_be_serial() {
        return Ok(ranked.swap_remove(0));
    }
    rank_with_work(&mut ranked, untuned.stats.core_cycles.committed);
    let is_fit = |candidate: &Candidate| match &candidate.setting {
        Some(setting) if untuned.stats.cores > SMALL_CHIP => {
            let ratio = subject.over_serial_on(SMALL_CHIP, setting)?;
            Ok(ratio.is_some_and(|ratio| ratio <= MOST_OVER_SERIAL))
        }
        _ => Ok(true),
    };
    first_fit(&ranked, is_fit).cloned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parallel(cycles: u64, work: u64) -> Candidate {
        Candidate { setting: Some(Vec::new()), cycles, work }
    }

    #[test]
    fn more_work_must_earn_its_place() {
        let best = |cycles, work| {
            let mut ranked = [parallel(cycles, work), parallel(100, 1000)];
            rank_with_work(&mut ranked, 1000);
            ranked[0].cycles
        };
        assert_eq!([best(99, 1040), best(95, 1400), best(50, 2500)], [99, 100, 50]);
    }

    #[test]
    fn only_a_narrow_lead_is_given_up_for_a_small_chip() {
        let chosen = |ranked: &[Candidate]| {
            first_fit(ranked, |it| Ok(it.setting.is_none() || it.work == 1)).unwrap().cycles
        };
        assert_eq!(chosen(&[parallel(100, 2), parallel(110, 2), parallel(120, 1)]), 120);
        assert_eq!(chosen(&[parallel(100, 2), parallel(200, 1)]), 100);
        let serial = Candidate { setting: None, cycles: 140, work: 140 };
        let crowd = (100..120).map(|cycles| parallel(cycles, 2));
        assert_eq!(chosen(&crowd.chain([serial]).collect_vec()), 140);
    }
}
