//! The tunable options. Parsing, suggestions and `--print-tuning-options` all read these tables.

use serde::Serialize;

/// What a switch controls, where the passes have to ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Technique {
    Calls,
    IndirectCalls,
    RecursionCutoff,
    Loops,
    Trees,
    Progressive,
    Privatize,
    Coarsen,
    Reductions,
    Cells,
    Scatter,
    Batch,
    Dissolve,
    Environments,
    RegisterArguments,
    MemoryTrees,
    Hints,
    Annotations,
    ProfileSerialize,
    ProfileFlatten,
    ProfileCoarsen,
    ProfileIsolate,
    ProfilePrivatize,
    ProfilePad,
}

/// What `-ft4-NAME=N` sets. *Work* is in estimated instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Limit {
    /// What coarsening aims to give each worker.
    TaskWork,
    /// The least in a whole loop for it to be split.
    LoopWork,
    /// The least in a callee without tasks of its own for it to be spawned.
    CallWork,
    /// The least in an iteration for a spawner chain to be worth its steps.
    ChainWork,
    /// About how many tasks a recursive call may become.
    RecursionTasks,
    MemoryTreeBytes,
    /// The speedup, in percent, that a site must show in a profile to stay split.
    ProfileGain,
    /// How many times longer a profile may make a worker.
    ProfileGrowth,
    /// LLVM's threshold for inlining, before the program is split.
    Inline,
}

/// Where LLVM works on a program that is parallelised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    BeforeTasks,
    AfterTasks,
    CodeGeneration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Technique(Technique),
    /// Clang takes one of these flags for on, and the other for off. Either may be empty.
    Clang {
        stage: Stage,
        on: &'static str,
        off: &'static str,
    },
    /// These passes run if it is on, in the table's order.
    Passes(Stage, &'static str),
}

/// `-ft4-NAME` turns it on, and `-fno-t4-NAME` off.
#[derive(Clone, Copy, Debug)]
pub struct Switch {
    pub name: &'static str,
    pub is_on: bool,
    pub effect: Effect,
}

/// `-ft4-NAME=N`.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub name: &'static str,
    pub limit: Limit,
    pub usual: u64,
    /// Its value under `-ft4-split-all`.
    pub eager: u64,
    /// Rising, from the least that is worth trying to the most. Any other is accepted too.
    pub trials: &'static [u64],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Group {
    T4,
    Profile,
    Llvm,
}

impl Group {
    pub fn of(name: &str) -> Self {
        match name.split('-').next() {
            Some("profile") => Self::Profile,
            Some("llvm") => Self::Llvm,
            _ => Self::T4,
        }
    }
}

/// The one choice, `-ft4-loops=FORM`. The first is the default.
pub const LOOP_FORMS: [&str; 2] = ["tree", "chain"];

const fn technique(name: &'static str, technique: Technique) -> Switch {
    Switch { name, is_on: true, effect: Effect::Technique(technique) }
}

const fn clang(name: &'static str, is_on: bool, stage: Stage, flags: [&'static str; 2]) -> Switch {
    Switch { name, is_on, effect: Effect::Clang { stage, on: flags[0], off: flags[1] } }
}

const fn passes(name: &'static str, is_on: bool, stage: Stage, passes: &'static str) -> Switch {
    Switch { name, is_on, effect: Effect::Passes(stage, passes) }
}

pub const SWITCHES: &[Switch] = {
    use Stage::{AfterTasks as After, BeforeTasks as Before, CodeGeneration as Code};
    &[
        technique("calls", Technique::Calls),
        technique("indirect-calls", Technique::IndirectCalls),
        technique("recursion-cutoff", Technique::RecursionCutoff),
        technique("loops", Technique::Loops),
        technique("trees", Technique::Trees),
        technique("progressive", Technique::Progressive),
        technique("privatize", Technique::Privatize),
        technique("coarsen", Technique::Coarsen),
        technique("reductions", Technique::Reductions),
        technique("cells", Technique::Cells),
        technique("scatter", Technique::Scatter),
        technique("batch", Technique::Batch),
        technique("dissolve", Technique::Dissolve),
        technique("environments", Technique::Environments),
        technique("register-arguments", Technique::RegisterArguments),
        technique("memory-trees", Technique::MemoryTrees),
        technique("hints", Technique::Hints),
        technique("annotations", Technique::Annotations),
        technique("profile-serialize", Technique::ProfileSerialize),
        technique("profile-flatten", Technique::ProfileFlatten),
        technique("profile-coarsen", Technique::ProfileCoarsen),
        technique("profile-isolate", Technique::ProfileIsolate),
        technique("profile-privatize", Technique::ProfilePrivatize),
        technique("profile-pad", Technique::ProfilePad),
        clang("llvm-unroll", true, Before, ["", "-fno-unroll-loops"]),
        clang("llvm-unswitch", true, Before, ["", "-mllvm=-unswitch-threshold=0"]),
        clang("llvm-promote", true, Before, ["", "-mllvm=-disable-licm-promotion"]),
        clang("llvm-idioms", true, Before, ["", "-mllvm=-disable-loop-idiom-all"]),
        // Forwarding a load from one iteration to the next chains the iterations together.
        clang("llvm-load-pre", false, Before, ["", "-mllvm=-enable-load-pre=0"]),
        clang("llvm-hoist", false, Before, ["-mllvm=-enable-gvn-hoist", ""]),
        clang("llvm-interchange", false, Before, ["-mllvm=-enable-loopinterchange", ""]),
        clang("llvm-distribute", false, Before, ["-mllvm=-enable-loop-distribute", ""]),
        passes("llvm-fuse", false, Before, "function(loop-simplify,loop-fusion,simplifycfg)"),
        passes("llvm-late-constants", false, After, "ipsccp"),
        passes("llvm-late-licm", true, After, "function(loop-mssa(licm))"),
        passes("llvm-late-gvn", true, After, "function(gvn)"),
        passes("llvm-late-unswitch", false, After, LATE_UNSWITCH),
        passes("llvm-late-unroll", false, After, "function(loop-unroll<O3;runtime;partial>)"),
        clang("llvm-strength-reduce", true, Code, ["", "-mllvm=-disable-lsr"]),
        clang("llvm-machine-licm", true, Code, ["", "-mllvm=-disable-machine-licm"]),
    ]
};

const LATE_UNSWITCH: &str = "function(loop-mssa(simple-loop-unswitch<nontrivial>))";

const fn range(name: &'static str, limit: Limit, both: [u64; 2], trials: &'static [u64]) -> Range {
    Range { name, limit, usual: both[0], eager: both[1], trials }
}

pub const RANGES: &[Range] = &[
    range("task-work", Limit::TaskWork, [128, 1], &[32, 64, 128, 256, 512]),
    range("loop-work", Limit::LoopWork, [1000, 0], &[250, 1000, 4000, 16000]),
    range("call-work", Limit::CallWork, [400, 0], &[100, 400, 1600, 6400]),
    range("chain-work", Limit::ChainWork, [40, 0], &[10, 40, 160]),
    range("recursion-tasks", Limit::RecursionTasks, [1024, u32::MAX as u64], &[64, 1024, 16384]),
    range("memory-tree-bytes", Limit::MemoryTreeBytes, [2048, 256], &[512, 2048, 16384]),
    range("profile-gain", Limit::ProfileGain, [130, 0], &[100, 130, 200, 400]),
    range("profile-growth", Limit::ProfileGrowth, [16, 16], &[2, 4, 16, 64]),
    range("llvm-inline", Limit::Inline, [250, 250], &[0, 75, 250, 1000]),
];
