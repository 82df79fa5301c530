//! Made-up objectives, whose optima and evaluation counts are worked out by hand.

use super::*;

const ES: Algorithm = exhaustive::search;
const BE: Algorithm = batch_elimination::search;
const IE: Algorithm = iterative_elimination::search;
const CE: Algorithm = combined_elimination::search;
const OSE: Algorithm = exploration::search;
const SS: Algorithm = statistical_selection::search;
const RANDOM: Algorithm = random::search;
const ALL: [Algorithm; 7] = [ES, BE, IE, CE, OSE, SS, RANDOM];
const RULES: Rules = Rules { budget: Some(1000), least_gain: 0.0, seed: 0 };

fn choices(levels: &[usize]) -> Vec<Dimension> {
    levels
        .iter()
        .map(|&levels| Dimension { levels, probes: (1..levels).collect(), needs: None })
        .collect()
}

/// The best setting, and how many the objective was asked for.
fn tune(
    algorithm: Algorithm,
    space: &[Dimension],
    rules: Rules,
    cost: impl Fn(&Setting) -> f64,
) -> (Setting, usize) {
    let mut asked = Vec::new();
    let mut objective = |settings: &[Setting]| {
        asked.extend_from_slice(settings);
        Ok(settings.iter().map(&cost).collect())
    };
    let mut search = Search::new(space, &mut objective, rules);
    search.run(algorithm).unwrap();
    let (best, counted) = (search.best().0, search.history.len());
    assert!(asked.iter().all_unique() && asked.len() == counted);
    (best, counted)
}

/// Three switches help and two hurt, each whatever the others do.
fn independent(setting: &Setting) -> f64 {
    let factors = [0.5, 1.3, 0.8, 1.1, 0.95];
    setting.iter().zip(factors).map(|(level, factor)| f64::powi(factor, *level as i32)).product()
}

#[test]
fn independent_gains_are_found_in_the_expected_counts() {
    let expected = [
        (ES, 32),
        // The baseline, five variants, and the three changes together.
        (BE, 1 + 5 + 1),
        (IE, 1 + 5 + 4 + 3 + 2),
        // The second and third changes are measured again, and then the two options that are left.
        (CE, 1 + 5 + 2 + 2),
        (RANDOM, 32),
    ];
    for (algorithm, count) in expected {
        assert_eq!(
            tune(algorithm, &choices(&[2; 5]), RULES, independent),
            (vec![1, 0, 1, 0, 1], count)
        );
    }
}

#[test]
fn exploration_and_selection_take_the_steps_of_their_papers() {
    let cost = |setting: &Setting| independent(&vec![setting[0], setting[1], setting[2]]);
    // The baseline, three variants, three pairs; and as a pair gained, all three changes.
    assert_eq!(tune(OSE, &choices(&[2; 3]), RULES, cost), (vec![1, 0, 1], 1 + 3 + 3 + 1));
    // Four rows fix the first option. Two of the next four are new, and they fix both the others.
    assert_eq!(tune(SS, &choices(&[2; 3]), RULES, cost), (vec![1, 0, 1], 4 + 2));
}

#[test]
fn batch_elimination_alone_is_misled_by_an_interaction() {
    // Either of the first two helps, but together they hurt. The third always helps.
    let cost = |setting: &Setting| {
        [[100.0, 90.0], [80.0, 150.0]][setting[0]][setting[1]] - 5.0 * setting[2] as f64
    };
    let space = choices(&[2; 3]);
    assert_eq!(tune(BE, &space, RULES, cost), (vec![1, 0, 0], 1 + 3 + 1));
    assert_eq!(tune(IE, &space, RULES, cost), (vec![1, 0, 1], 1 + 3 + 2 + 1));
    assert_eq!(tune(CE, &space, RULES, cost), (vec![1, 0, 1], 1 + 3 + 2 + 1));
    assert_eq!(tune(ES, &space, RULES, cost), (vec![1, 0, 1], 8));
}

#[test]
fn combined_elimination_is_linear_where_iterative_is_quadratic() {
    let cost = |setting: &Setting| 0.9_f64.powi(setting.iter().sum::<usize>() as i32);
    assert_eq!(tune(IE, &choices(&[2; 30]), RULES, cost), (vec![1; 30], 1 + 30 * 31 / 2));
    assert_eq!(tune(CE, &choices(&[2; 30]), RULES, cost), (vec![1; 30], 1 + 30 + 29));
}

#[test]
fn every_algorithm_finds_a_choice_and_a_level_of_a_range_that_is_no_probe() {
    let mut space = choices(&[3]);
    space.push(Dimension { levels: 62, probes: vec![1, 16, 31, 46, 61], needs: None });
    for optimum in [2, 23, 37, 60] {
        let cost = |it: &Setting| [9.0, 11.0, 7.0][it[0]] * (50 + it[1].abs_diff(optimum)) as f64;
        for algorithm in ALL {
            assert_eq!(tune(algorithm, &space, RULES, cost).0, [2, optimum]);
        }
        assert!(tune(CE, &space, RULES, cost).1 <= 1 + 7 + 6 + 8);
    }
}

#[test]
fn an_option_is_tried_only_with_the_switch_that_it_needs() {
    let mut space = choices(&[2, 2]);
    space[1].needs = Some(0);
    for algorithm in ALL {
        // The switch alone helps, or it hurts.
        for alone in [6.0, 10.0] {
            let cost = |setting: &Setting| [9.0, f64::NAN, alone, 5.0][2 * setting[0] + setting[1]];
            assert_eq!(tune(algorithm, &space, RULES, cost), (vec![1, 1], 3));
        }
    }
}

#[test]
fn failures_lose_and_the_budget_holds() {
    let cost =
        |setting: &Setting| if setting[2] == 1 { f64::INFINITY } else { independent(setting) };
    for algorithm in ALL {
        assert_eq!(tune(algorithm, &choices(&[2; 5]), RULES, cost).0, [1, 0, 0, 0, 1]);
        for budget in [1, 4] {
            let rules = Rules { budget: Some(budget), ..RULES };
            assert_eq!(tune(algorithm, &choices(&[2; 5]), rules, cost).1, budget);
        }
    }
}

#[test]
fn random_search_ends_without_a_budget() {
    assert_eq!(
        tune(RANDOM, &choices(&[2; 5]), Rules { budget: None, ..RULES }, independent).1,
        4 * 5
    );
}

#[test]
fn a_gain_too_small_is_not_built_on() {
    let rules = Rules { least_gain: 30.0, ..RULES };
    assert_eq!(tune(IE, &choices(&[2; 5]), rules, independent).1, 1 + 5 + 4);
}

#[test]
fn rips_are_those_of_the_baseline() {
    let space = choices(&[2; 5]);
    for algorithm in [CE, RANDOM] {
        let mut objective = |settings: &[Setting]| Ok(settings.iter().map(independent).collect());
        let mut search = Search::new(&space, &mut objective, RULES);
        assert!(search.run(algorithm).unwrap() && search.run(Search::complete_rips).unwrap());
        let rips = search.rips.values().map(|rip| rip.round());
        assert_eq!(rips.collect_vec(), [-50.0, 30.0, -20.0, 10.0, -5.0]);
    }
}
