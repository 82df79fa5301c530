//! The limits on a config. Every machine within them makes progress on every program.

use std::fmt::Display;
use std::ops::RangeInclusive;

use swarmsim_abi::LINE_BYTES;

use super::{ByteSize, CacheConfig, Config, ConfigError};
use crate::geometry::Geometry;
use crate::ids::{Cycle, MAX_COMMIT_ENTRIES, MAX_CORES};

const MAX_LATENCY: Cycle = 100_000;

/// Bounds the host memory that one level's tags take.
const MAX_CACHE_SETS: usize = 1 << 24;

fn require(holds: bool, key: &str, problem: impl FnOnce() -> String) -> Result<(), ConfigError> {
    if holds {
        Ok(())
    } else {
        Err(ConfigError::BadValue { key: key.to_owned(), problem: problem() })
    }
}

fn within<T: PartialOrd + Display>(
    key: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<(), ConfigError> {
    require(range.contains(&value), key, || {
        format!("it is {value}, but must be from {} to {}", range.start(), range.end())
    })
}

impl Config {
    /// Checks every key's range, and the rules between keys.
    pub fn validate(&self) -> Result<(), ConfigError> {
        within("cores", self.cores, 1..=MAX_CORES)?;
        within("cores_per_tile", self.cores_per_tile, 1..=8)?;
        for (key, cycles, least) in [
            ("core.enqueue_cycles", self.core.enqueue_cycles, 1),
            ("core.dequeue_cycles", self.core.dequeue_cycles, 1),
            ("core.finish_cycles", self.core.finish_cycles, 0),
            ("core.flush_cycles", self.core.flush_cycles, 0),
            ("core.allocator_cycles", self.core.allocator_cycles, 1),
            ("pipeline.mispredict_cycles", self.pipeline.mispredict_cycles, 0),
            ("pipeline.multiply_cycles", self.pipeline.multiply_cycles, 1),
            ("pipeline.divide_32_cycles", self.pipeline.divide_32_cycles, 1),
            ("pipeline.divide_64_cycles", self.pipeline.divide_64_cycles, 1),
            ("pipeline.float_add_cycles", self.pipeline.float_add_cycles, 1),
            ("pipeline.float_multiply_cycles", self.pipeline.float_multiply_cycles, 1),
            ("pipeline.float_divide_cycles", self.pipeline.float_divide_cycles, 1),
            ("out_of_order.issue_cycles", self.out_of_order.issue_cycles, 0),
            ("memory.cycles_per_line", self.memory.cycles_per_line, 0),
            ("memory.latency", self.memory.latency, 0),
            ("mesh.hop_cycles", self.mesh.hop_cycles, 0),
            ("mesh.turn_cycles", self.mesh.turn_cycles, 0),
            ("spill.instructions_per_task", self.spill.instructions_per_task, 1),
            ("speculation.check_cycles", self.speculation.check_cycles, 0),
            ("speculation.gvt_period", self.speculation.gvt_period, 1),
        ] {
            within(key, cycles, least..=MAX_LATENCY)?;
        }
        for (key, count, range) in [
            ("scoreboard.width", self.scoreboard.width, 1..=64),
            ("scoreboard.load_buffers", self.scoreboard.load_buffers, 1..=4096),
            ("scoreboard.store_buffers", self.scoreboard.store_buffers, 1..=4096),
            ("out_of_order.width", self.out_of_order.width, 1..=64),
            ("out_of_order.reorder_buffer", self.out_of_order.reorder_buffer, 1..=4096),
            ("out_of_order.window", self.out_of_order.window, 1..=4096),
            ("out_of_order.load_store_queue", self.out_of_order.load_store_queue, 1..=4096),
            ("out_of_order.arithmetic_ports", self.out_of_order.arithmetic_ports, 1..=64),
            ("out_of_order.load_ports", self.out_of_order.load_ports, 1..=64),
            ("out_of_order.store_ports", self.out_of_order.store_ports, 1..=64),
            ("balancer.buckets_per_tile", self.balancer.buckets_per_tile, 3..=1024),
            ("memory.cores_per_controller", self.memory.cores_per_controller, 1..=1024),
            ("memory.max_controllers", self.memory.max_controllers, 1..=1024),
            ("mesh.count", self.mesh.count, 1..=16),
            ("mesh.flit_bytes", self.mesh.flit_bytes, 2..=1024),
            ("spill.batch", self.spill.batch, 2..=1024),
            ("spill.requeue_batch", self.spill.requeue_batch, 1..=1024),
            ("speculation.lines_per_canary", self.speculation.lines_per_canary, 1..=1 << 20),
            ("speculation.max_children", self.speculation.max_children, 0..=1 << 20),
            ("speculation.max_log_entries", self.speculation.max_log_entries, 0..=1 << 30),
        ] {
            within(key, count, range)?;
        }
        within("balancer.period", self.balancer.period, 1..=1 << 40)?;
        for (name, cache) in [("l1", &self.l1), ("l2", &self.l2), ("l3", &self.l3)] {
            self.validate_cache(name, cache)?;
        }
        let (bits, ways) = (self.speculation.bloom_bits, self.speculation.bloom_ways);
        within("speculation.bloom_bits", bits, 64..=65536)?;
        require(bits.is_power_of_two(), "speculation.bloom_bits", || {
            format!("{bits} is not a power of two")
        })?;
        require(matches!(ways, 1 | 2 | 4 | 8), "speculation.bloom_ways", || {
            format!("it is {ways}, but must be 1, 2, 4 or 8")
        })?;
        self.validate_queues()
    }

    fn validate_cache(&self, name: &str, cache: &CacheConfig) -> Result<(), ConfigError> {
        within(&format!("{name}.ways"), cache.ways, 1..=16)?;
        within(&format!("{name}.latency"), cache.latency, 0..=MAX_LATENCY)?;
        let (key, size) = (format!("{name}.size_per_core"), cache.size_per_core);
        let set_bytes = cache.ways as u64 * LINE_BYTES;
        require(size.0 > 0 && size.0.is_multiple_of(set_bytes), &key, || {
            format!(
                "it is {size}, but must be a multiple of one set: {} ways of {LINE_BYTES} bytes",
                cache.ways
            )
        })?;
        let largest =
            ByteSize((MAX_CACHE_SETS / self.cores.next_power_of_two()) as u64 * set_bytes);
        require(size.0 <= largest.0, &key, || {
            format!("it is {size}, but with {} cores the limit is {largest}", self.cores)
        })
    }

    fn validate_queues(&self) -> Result<(), ConfigError> {
        let queues = &self.queues;
        let ascending = [
            ("queues.commit_queue_per_core", queues.commit_queue_per_core),
            ("queues.tied_limit_per_core", queues.tied_limit_per_core),
            ("queues.spill_threshold_per_core", queues.spill_threshold_per_core),
            ("queues.task_queue_per_core", queues.task_queue_per_core),
        ];
        within(ascending[0].0, ascending[0].1, 1..=MAX_COMMIT_ENTRIES / self.cores)?;
        within(ascending[3].0, ascending[3].1, 1..=1 << 24)?;
        for [(key, value), (next_key, next)] in ascending.array_windows() {
            require(value < next, key, || {
                format!(
                    "it is {value}, but must be below `{next_key}` ({next}); lower this or raise that"
                )
            })?;
        }

        let geometry = Geometry::new(self);
        for cores in geometry.tiles().map(|tile| geometry.cores_of(tile).len()) {
            within("queues.send_buffer", queues.send_buffer, cores + 2..=1 << 16)?;
            require(queues.commit_queue_per_core * cores >= 2, ascending[0].0, || {
                "a one-core tile needs at least 2".to_owned()
            })?;
            require(
                (queues.task_queue_per_core - queues.spill_threshold_per_core) * cores >= 2,
                ascending[2].0,
                || format!("on a one-core tile it must be at least 2 below `{}`", ascending[3].0),
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_refusal_names_the_key() {
        for (key, value, reason) in [
            ("cores", "0", "from 1 to 1024"),
            ("cores", "1025", "from 1 to 1024"),
            ("l1.ways", "0", "from 1 to 16"),
            ("l1.size_per_core", "1000", "multiple of one set"),
            ("l3.size_per_core", "1024GB", "the limit is 256MB"),
            ("queues.commit_queue_per_core", "42", "below `queues.tied_limit_per_core`"),
            ("queues.send_buffer", "5", "from 6"),
            ("speculation.bloom_bits", "1000", "power of two"),
            ("speculation.gvt_period", "0", "from 1"),
        ] {
            let mut config = Config::default();
            config.set(key, value).unwrap();
            let message = config.validate().unwrap_err().to_string();
            assert!(message.contains(key) && message.contains(reason), "{message}");
        }
    }
}
