use super::*;

fn changes(names: &[&str]) -> Changes {
    names.iter().map(|name| (name.to_string(), "off".to_owned())).collect()
}

fn features(kind: f64, noise: f64) -> Features {
    [("kind".to_owned(), kind), ("noise".to_owned(), noise)].into()
}

/// Programs of a low `kind` want `a` off, and the others `b`. The two in the middle share their
/// `noise`, which misleads.
fn two_kinds() -> Model {
    let example = |index: usize| {
        let others = (0..8).filter(|other| *other != index);
        let ratio = |other| if other / 4 == index / 4 { 0.5 } else { 2.0 };
        Example {
            name: index.to_string(),
            features: features((index + index / 4) as f64, f64::from(index == 3 || index == 4)),
            best: changes(&[["a", "b"][index / 4]]),
            rips: BTreeMap::new(),
            borrowing: others.map(|other| (other.to_string(), ratio(other))).collect(),
        }
    };
    Model { programs: (0..8).map(example).collect() }
}

#[test]
fn misleading_features_are_dropped() {
    let model = two_kinds();
    let nearest_of_others = |distance: &Distance, program: &Example| {
        let to = |other: &&Example| distance.between(&program.features, &other.features);
        let others = model.programs.iter().filter(|other| other.name != program.name);
        others.min_by(|left, right| to(left).total_cmp(&to(right))).unwrap().best.clone()
    };
    let mut unmeasured = model.clone();
    unmeasured.programs.iter_mut().for_each(|program| program.borrowing.clear());
    let [learnt, naive] = [&model, &unmeasured].map(|it| Distance::learn(&it.programs));
    let misled = |distance: &Distance| {
        model.programs.iter().filter(|it| nearest_of_others(distance, it) != it.best).count()
    };
    assert_eq!((misled(&naive), misled(&learnt)), (2, 0));
}

#[test]
fn a_feature_counts_by_its_spread_and_not_its_units() {
    let example = |name: &str, kind, noise| Example {
        name: name.to_owned(),
        features: features(kind, noise),
        best: changes(&[name]),
        ..Example::default()
    };
    let model = Model { programs: vec![example("a", 0.0, 0.0), example("b", 1.0, 1000.0)] };
    assert_eq!(model.nearest(&features(0.0, 600.0)), changes(&["a"]));
}

#[test]
fn options_are_predicted_apart() {
    let example = |kind, best: &[&str], rips: [f64; 3]| Example {
        features: features(kind, 0.0),
        best: changes(best),
        rips: ["a=off", "b=off", "c=off"].map(String::from).into_iter().zip(rips).collect(),
        ..Example::default()
    };
    let programs = vec![
        example(0.0, &["a", "c"], [-20.0, 0.0, -2.0]),
        example(1.0, &["b"], [1.0, -30.0, 90.0]),
    ];
    assert_eq!(Model { programs }.per_option(&features(0.1, 0.0)), changes(&["a", "b"]));
}

#[test]
fn a_program_that_is_left_out_leaves_no_trace() {
    let (model, mut altered) = (two_kinds(), two_kinds());
    altered.programs[3] = Example { name: "3".to_owned(), ..Example::default() };
    altered.programs[0].borrowing.insert("3".to_owned(), 0.01);
    assert_eq!(model.without("3"), altered.without("3"));
}
