//! A workload written in Rust: transfers between bank accounts, which must appear to happen in order.
//!
//! ```sh
//! cargo run --release -p swarmsim-machine --example bank
//! ```
//!
//! A thread is a state machine that the simulator steps from one [`Op`] to the next. It shares data
//! only through loads and stores, so the machine can detect conflicts and undo it.

use swarmsim_machine::workload::{
    Block, BlockId, EffectKind, EffectOutcome, EffectPort, Layout, Memory, Op, SparseMemory, Step,
    TaskDescriptor, ThreadId, TimedRegion, Tracer, Workload,
};
use swarmsim_machine::{Config, RunError, RunOptions, Stats, simulate};

const ACCOUNTS: u64 = 997;
const TRANSFERS: u64 = 10_000;
const OPENING_BALANCE: u64 = 1000;

/// Each account has a cache line of its own.
fn address_of(account: u64) -> u64 {
    64 * account
}

/// The payer's address and the payee's.
fn parties(transfer: u64) -> [u64; 2] {
    [transfer * 31, transfer * transfer + 7].map(|account| address_of(account % ACCOUNTS))
}

#[derive(Clone, Copy, Default)]
struct Thread {
    /// How many ops it has asked for.
    ops: u64,
    parties: [u64; 2],
    amount: u64,
}

impl Thread {
    /// The main thread enqueues a task for each transfer, runs them, and exits.
    fn main_op(&self) -> Op {
        match self.ops {
            ..TRANSFERS => Op::Enqueue,
            TRANSFERS => Op::RunTasks,
            _ => Op::Effect(EffectKind::SystemCall),
        }
    }

    /// A task moves half of the payer's balance. `loaded` answers its last op.
    fn task_op(&mut self, loaded: u64) -> Op {
        let [payer, payee] = self.parties;
        match self.ops {
            0 => Op::Load { address: payer, size: 8 },
            1 => {
                self.amount = loaded / 2;
                Op::Store { address: payer, size: 8, value: loaded - self.amount }
            }
            2 => Op::Load { address: payee, size: 8 },
            3 => Op::Store { address: payee, size: 8, value: loaded + self.amount },
            _ => Op::Finish { flags: 0 },
        }
    }
}

#[derive(Default)]
struct Bank {
    threads: Vec<Thread>,
    memory: SparseMemory,
}

impl Workload for Bank {
    type Arguments = [u64; 2];
    type Memory = SparseMemory;

    fn prepare(&mut self, cores: usize) {
        self.threads = vec![Thread::default(); cores + 1];
        for account in 0..ACCOUNTS {
            self.memory.swap(address_of(account), 8, OPENING_BALANCE);
        }
    }

    fn layout(&self) -> Layout {
        Layout::default()
    }

    fn timed_region(&self) -> TimedRegion {
        TimedRegion::Tasks
    }

    fn memory(&mut self) -> &mut SparseMemory {
        &mut self.memory
    }

    fn start_task(&mut self, id: ThreadId, task: &TaskDescriptor<[u64; 2]>) {
        self.threads[id.index()] = Thread { parties: task.arguments, ..Thread::default() };
    }

    /// Every step is one instruction, so none passes the limit.
    fn advance(&mut self, id: ThreadId, reply: u64, _limit: u32, _: &mut impl Tracer) -> Step {
        let thread = &mut self.threads[id.index()];
        let op = if id == ThreadId::MAIN { thread.main_op() } else { thread.task_op(reply) };
        thread.ops += 1;
        Step { instructions: 1, op }
    }

    fn child(&mut self, id: ThreadId) -> TaskDescriptor<[u64; 2]> {
        let timestamp = self.threads[id.index()].ops - 1;
        let arguments @ [payer, _] = parties(timestamp);
        let hint = payer / 64;
        TaskDescriptor { timestamp, hint, arguments, argument_count: 2, ..Default::default() }
    }

    fn perform_effect(&mut self, _: ThreadId, _: &mut dyn EffectPort) -> EffectOutcome {
        EffectOutcome::Exit(0)
    }

    fn block(&self, _: BlockId) -> &Block {
        unreachable!("`advance` announces no blocks")
    }

    fn function_name(&self, _: u64) -> String {
        "transfer".to_owned()
    }
}

/// The statistics, and the closing balances.
fn run(cores: usize) -> Result<(Stats, Vec<Option<u64>>), RunError> {
    let (mut bank, config) = (Bank::default(), Config { cores, ..Config::default() });
    let options = RunOptions { verify: true, ..RunOptions::default() };
    let stats = simulate(&config, &options, &mut bank)?.stats;
    Ok((stats, (0..ACCOUNTS).map(|account| bank.memory.load(address_of(account), 8)).collect()))
}

fn main() -> Result<(), RunError> {
    for cores in [1, 4, 16, 64] {
        let (Stats { cycles, tasks, .. }, _) = run(cores)?;
        println!("{cores:2} cores: {cycles:6} cycles, {:5} aborts", tasks.aborted);
    }
    Ok(())
}

#[test]
fn speculation_gives_the_serial_balances() {
    let mut expected = [OPENING_BALANCE; ACCOUNTS as usize];
    for transfer in 0..TRANSFERS {
        let [payer, payee] = parties(transfer).map(|address| address as usize / 64);
        let amount = expected[payer] / 2;
        expected[payer] -= amount;
        expected[payee] += amount;
    }
    let (stats, balances) = run(64).unwrap();
    assert_eq!(balances, expected.map(Some));
    assert!(stats.tasks.committed == TRANSFERS && stats.tasks.aborted > 0);
}
