//! The machine's parameters. `configs/presets/t4-inorder.toml` holds every key's default and its
//! explanation; nothing here repeats them.

mod byte_size;
mod text;
mod validate;

use serde::{Deserialize, Serialize};

pub use byte_size::ByteSize;
pub use text::{ConfigError, by_dotted_key};

use crate::ids::Cycle;
pub use crate::machine::AbortPolicy;
pub use crate::pipeline::CoreModel;
pub use crate::placement::PlacementPolicy;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub cores: usize,
    pub cores_per_tile: usize,
    pub core: CoreConfig,
    pub pipeline: PipelineConfig,
    pub scoreboard: ScoreboardConfig,
    pub out_of_order: OutOfOrderConfig,
    pub l1: CacheConfig,
    pub l2: CacheConfig,
    pub l3: CacheConfig,
    pub memory: MemoryConfig,
    pub mesh: MeshConfig,
    pub queues: QueueConfig,
    pub dispatch: DispatchConfig,
    pub balancer: BalancerConfig,
    pub spill: SpillConfig,
    pub speculation: SpeculationConfig,
    pub ideal: IdealConfig,
}

/// The latencies of the memory system, once idealised.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Latencies {
    pub l1: Cycle,
    pub l2: Cycle,
    pub l3: Cycle,
    pub memory: Cycle,
    pub memory_line: Cycle,
    pub check: Cycle,
    /// What each match adds to a check.
    pub comparison: Cycle,
}

impl Config {
    pub(crate) fn latencies(&self) -> Latencies {
        if self.ideal.memory {
            return Latencies::default();
        }
        Latencies {
            l1: self.l1.latency,
            l2: self.l2.latency,
            l3: self.l3.latency,
            memory: self.memory.latency,
            memory_line: self.memory.cycles_per_line,
            check: self.speculation.check_cycles,
            comparison: 1,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CoreConfig {
    pub model: CoreModel,
    pub enqueue_cycles: Cycle,
    pub dequeue_cycles: Cycle,
    pub finish_cycles: Cycle,
    pub flush_cycles: Cycle,
    pub allocator_cycles: Cycle,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PipelineConfig {
    pub mispredict_cycles: Cycle,
    pub multiply_cycles: Cycle,
    pub divide_32_cycles: Cycle,
    pub divide_64_cycles: Cycle,
    pub float_add_cycles: Cycle,
    pub float_multiply_cycles: Cycle,
    pub float_divide_cycles: Cycle,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScoreboardConfig {
    pub width: usize,
    pub load_buffers: usize,
    pub store_buffers: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OutOfOrderConfig {
    pub width: usize,
    pub reorder_buffer: usize,
    pub window: usize,
    pub load_store_queue: usize,
    pub issue_cycles: Cycle,
    pub arithmetic_ports: usize,
    pub load_ports: usize,
    pub store_ports: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CacheConfig {
    pub size_per_core: ByteSize,
    pub ways: usize,
    pub latency: Cycle,
}

impl CacheConfig {
    pub(crate) fn sets_per_core(&self) -> usize {
        (self.size_per_core.0 / swarmsim_abi::LINE_BYTES) as usize / self.ways
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MemoryConfig {
    pub latency: Cycle,
    pub cycles_per_line: Cycle,
    pub cores_per_controller: usize,
    pub max_controllers: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MeshConfig {
    pub count: usize,
    pub flit_bytes: usize,
    pub hop_cycles: Cycle,
    pub turn_cycles: Cycle,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct QueueConfig {
    pub task_queue_per_core: usize,
    pub spill_threshold_per_core: usize,
    pub tied_limit_per_core: usize,
    pub commit_queue_per_core: usize,
    pub send_buffer: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DispatchConfig {
    pub placement: PlacementPolicy,
    pub serialize_hints: bool,
    pub throttle: bool,
    pub commit_queue_admits: Admission,
    pub clear_tiebreaker_on_abort: bool,
    pub speculate_on_one_core: bool,
}

/// The entry of a full commit queue that a task must precede to claim a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Admission {
    Latest,
    Median,
    Earliest,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BalancerConfig {
    pub buckets_per_tile: usize,
    pub period: Cycle,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpillConfig {
    pub batch: usize,
    pub requeue_batch: usize,
    pub instructions_per_task: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SpeculationConfig {
    pub aborts: AbortPolicy,
    pub signatures: SignatureKind,
    pub bloom_bits: usize,
    pub bloom_ways: usize,
    pub check_cycles: Cycle,
    pub lines_per_canary: usize,
    pub max_children: usize,
    pub max_log_entries: usize,
    pub gvt_period: Cycle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SignatureKind {
    Bloom,
    Exact,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IdealConfig {
    pub queues: bool,
    pub memory: bool,
    pub network: bool,
    pub aborts: bool,
}
