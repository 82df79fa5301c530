//! Random valid machines, biased towards the tiny queues and caches that expose corner cases.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::Config;
use crate::config::{AbortPolicy, Admission, ByteSize, CoreModel, PlacementPolicy, SignatureKind};

fn pick<T: Copy>(rng: &mut ChaCha8Rng, choices: &[T]) -> T {
    *choices.choose(rng).unwrap()
}

pub fn random_machine(seed: u64) -> Config {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let mut config = plain_machine(rng);
    add_variants(&mut config, rng);
    if seed % 10 == 9 {
        config.dispatch.placement = PlacementPolicy::Striped;
    }
    config
}

fn plain_machine(rng: &mut ChaCha8Rng) -> Config {
    let mut config = Config::default();
    loop {
        config.cores = pick(rng, &[1, 1, 2, 3, 4, 5, 7, 8, 12, 16, 19, 36, 64, 70]);
        config.cores_per_tile = pick(rng, &[1, 1, 2, 4, 4, 8]);
        let queues = &mut config.queues;
        queues.commit_queue_per_core = pick(rng, &[1, 2, 2, 3, 16, 40]);
        queues.tied_limit_per_core = queues.commit_queue_per_core + pick(rng, &[1, 1, 4, 26]);
        queues.spill_threshold_per_core = queues.tied_limit_per_core + pick(rng, &[1, 1, 3, 13]);
        queues.task_queue_per_core = queues.spill_threshold_per_core + pick(rng, &[1, 2, 2, 9]);
        queues.send_buffer = config.cores_per_tile.min(config.cores) + pick(rng, &[2, 2, 3, 8, 92]);
        if config.validate().is_ok() {
            break;
        }
    }

    for (cache, most_sets) in [(&mut config.l1, 4), (&mut config.l2, 8), (&mut config.l3, 16)] {
        if rng.random_bool(0.7) {
            cache.ways = pick(rng, &[1, 2, 3, 4, 8, 12]);
            cache.size_per_core =
                ByteSize(64 * cache.ways as u64 * rng.random_range(1..=most_sets));
            cache.latency = pick(rng, &[0, 2, 9]);
        }
    }
    config.memory.latency = pick(rng, &[0, 30, 120, 700]);
    (config.mesh.count, config.mesh.flit_bytes) = (pick(rng, &[1, 4]), pick(rng, &[4, 24]));
    (config.mesh.hop_cycles, config.mesh.turn_cycles) =
        (pick(rng, &[0, 1, 3, 20]), pick(rng, &[0, 1]));
    let core = &mut config.core;
    [core.enqueue_cycles, core.dequeue_cycles] = [(); 2].map(|()| pick(rng, &[1, 5]));
    [core.finish_cycles, core.flush_cycles] = [(); 2].map(|()| pick(rng, &[0, 5]));

    let dispatch = &mut config.dispatch;
    dispatch.placement = pick(rng, &[PlacementPolicy::Hint, PlacementPolicy::Random]);
    dispatch.commit_queue_admits =
        pick(rng, &[Admission::Latest, Admission::Median, Admission::Earliest]);
    [
        dispatch.serialize_hints,
        dispatch.throttle,
        dispatch.clear_tiebreaker_on_abort,
        dispatch.speculate_on_one_core,
    ] = rng.random();
    (config.spill.batch, config.spill.requeue_batch) = (pick(rng, &[2, 3, 15]), pick(rng, &[1, 8]));
    config.spill.instructions_per_task = pick(rng, &[1, 15]);

    let speculation = &mut config.speculation;
    speculation.signatures = pick(rng, &[SignatureKind::Bloom, SignatureKind::Exact]);
    (speculation.bloom_bits, speculation.bloom_ways) =
        (pick(rng, &[64, 256, 2048]), pick(rng, &[1, 2, 8]));
    (speculation.check_cycles, speculation.lines_per_canary) =
        (pick(rng, &[0, 5]), pick(rng, &[1, 8, 64]));
    (speculation.max_children, speculation.max_log_entries) =
        (pick(rng, &[1, 8, 40]), pick(rng, &[6, 1000, 1000]));
    speculation.gvt_period = pick(rng, &[3, 20, 100, 100, 200, 900]);
    // Reports that saturate their links are valid, but make a run very long.
    speculation.gvt_period = speculation.gvt_period.max(2 * 24 / config.mesh.flit_bytes as u64);
    config
}

/// The mechanisms that the default machine leaves off.
fn add_variants(config: &mut Config, rng: &mut ChaCha8Rng) {
    use CoreModel::*;
    config.core.model = pick(rng, &[Simple, Simple, Scoreboard, OutOfOrder]);
    let (in_order, out_of_order) = (&mut config.scoreboard, &mut config.out_of_order);
    [in_order.width, out_of_order.width, out_of_order.arithmetic_ports] =
        [(); 3].map(|()| pick(rng, &[1, 2, 4]));
    [
        in_order.load_buffers,
        in_order.store_buffers,
        out_of_order.reorder_buffer,
        out_of_order.window,
        out_of_order.load_store_queue,
    ] = [(); 5].map(|()| pick(rng, &[1, 4, 32, 72]));
    out_of_order.issue_cycles = pick(rng, &[0, 3]);
    config.memory.cycles_per_line = pick(rng, &[0, 0, 3, 20]);
    if rng.random_bool(0.25) {
        config.dispatch.placement = PlacementPolicy::Balanced;
        config.balancer.period = pick(rng, &[1, 500, 5000]);
        config.balancer.buckets_per_tile = pick(rng, &[3, 16]);
    }
    if rng.random_bool(0.2) {
        config.speculation.aborts = AbortPolicy::AllLater;
    }
    let ideal = &mut config.ideal;
    [ideal.queues, ideal.memory, ideal.network, ideal.aborts] =
        [(); 4].map(|()| rng.random_bool(0.15));
}
