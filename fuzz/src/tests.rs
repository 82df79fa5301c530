//! The quick run: each seed as it is, and then damaged in the same ways every time.

use std::fs;
use std::path::Path;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn damage(input: &mut Vec<u8>, random: &mut ChaCha8Rng) {
    let [at, from] = [(); 2].map(|()| random.random_range(0..input.len()));
    match random.random_range(0..5) {
        0 => input[at] = random.random(),
        1 => input[at] ^= 1 << random.random_range(0..8),
        2 => input[at] = input[from],
        3 => input.insert(at, input[from]),
        _ => _ = input.remove(at),
    }
}

fn try_seeds(name: &str) {
    const ROUNDS: usize = 600;
    let target = crate::target(name).unwrap();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(name);
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    let (random, mut accepted) = (&mut ChaCha8Rng::seed_from_u64(0), 0);
    for path in &paths {
        let seed = fs::read(path).unwrap();
        let is_bad = path.file_name().unwrap().to_str().unwrap().starts_with("refused");
        assert_eq!(target(&seed).is_none(), is_bad, "{}", path.display());
        for _ in 0..ROUNDS / paths.len() {
            let mut input = seed.clone();
            (0..random.random_range(1..4)).for_each(|_| damage(&mut input, random));
            accepted += usize::from(target(&input).is_some());
        }
    }
    assert!(accepted > 0, "no damaged input got past the reader");
}

#[test]
fn calls() {
    try_seeds("calls");
}

#[test]
fn config() {
    try_seeds("config");
}

#[test]
fn elf() {
    try_seeds("elf");
}

#[test]
fn graph() {
    try_seeds("graph");
}

#[test]
fn instructions() {
    try_seeds("instructions");
}

#[test]
fn profile() {
    try_seeds("profile");
}

#[test]
fn trace() {
    try_seeds("trace");
}
