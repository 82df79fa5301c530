//! Random task programs. Each task's next step depends on every value that it has loaded, so a
//! misspeculating task touches other addresses and spawns other children than the real one will.

use super::script::{At, Script, Thread, at};
use super::script_code::instruction;
use crate::workload::{
    EffectOutcome, EnqueueFlags, InstructionClass, Layout, Op, Query, TimedRegion,
};

/// Two words, on different lines, that every task leaves equal.
const TWINS: [u64; 2] = [0x2000, 0x3000];
/// Words that each hold null or a block of their own.
const BLOCK_SLOTS: u64 = 0x4000;
const FAR_AWAY: u64 = 0x7fff_ffff_0000;

/// The traits of one program.
#[derive(Clone, Copy)]
struct Shape {
    base: u64,
    lines: u64,
    store_percent: u64,
    timestamp_spread: u64,
    /// How often, in a thousand steps, a task does something rarer than an access or a spawn.
    oddities: u64,
}

struct Dice(u64);

impl Dice {
    fn absorb(&mut self, value: u64) {
        self.0 = (self.0 ^ value)
            .wrapping_add(0x632b_e59b_d9b4_e019)
            .wrapping_mul(0xd134_2543_de82_ef95);
        self.0 ^= self.0 >> 29;
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.absorb(0);
        (self.0 >> 16) % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }
}

pub fn random_program(seed: u64) -> Script {
    random_program_of(240, seed)
}

/// It runs about this many `tasks`, once or three times.
pub fn random_program_of(tasks: u64, seed: u64) -> Script {
    let mut dice = Dice(seed);
    let shape = Shape {
        base: dice.pick(&[0x10_0000, 0x10_0000, FAR_AWAY]),
        lines: dice.pick(&[2, 8, 40, 300, 5000]),
        store_percent: dice.pick(&[3, 20, 50]),
        timestamp_spread: dice.pick(&[1, 2, 10, 1000]),
        oddities: dice.pick(&[0, 30, 200]),
    };
    let region = dice.pick(&[TimedRegion::Tasks, TimedRegion::Whole, TimedRegion::Marked]);
    Script::new(region, async move |main: Thread| {
        let mut dice = Dice(!seed);
        main.store(BLOCK_SLOTS, main.allocate(24).await).await;
        main.effect(EffectOutcome::BeginRegion).await;
        for _ in 0..dice.pick(&[1, 1, 3]) {
            let roots = dice.pick(&[1, 5, tasks / 3]);
            for _ in 0..roots {
                let place = placed(&mut dice, 0, shape, tasks / roots);
                main.spawn(place, async move |thread| task(thread, shape).await).await;
            }
            access(&main, &mut dice, shape).await;
            main.run_tasks().await;
            access(&main, &mut dice, shape).await;
        }
    })
}

/// A task's argument holds its seed, and how many descendants it may have.
fn placed(dice: &mut Dice, floor: u64, shape: Shape, descendants: u64) -> At {
    let place = at(floor + dice.below(shape.timestamp_spread))
        .passing(1 << 63 | dice.below(1 << 40) << 16 | descendants);
    let place = match dice.below(4) {
        0 => place,
        1 => place.hinted(dice.below(5)),
        2 => place.on_tile(dice.below(3)),
        _ => place.hinted(0).with(EnqueueFlags::SAMEHINT),
    };
    place.with(match dice.below(5) {
        0 => EnqueueFlags::PRODUCER,
        1 if dice.below(1000) < shape.oddities => EnqueueFlags::CANTSPEC,
        _ => EnqueueFlags::empty(),
    })
}

async fn task(thread: Thread, shape: Shape) {
    let (mut dice, mut descendants) = (Dice(thread.argument), thread.argument & 0xffff);
    let (mut floor, mut has_deepened) = (thread.timestamp, false);
    let mut steps = dice.below(9);
    while steps > 0 || descendants > 0 {
        steps = steps.saturating_sub(1);
        let longest = dice.pick(&[1, 8, 8, 8, 8, 8, 60, 700]);
        thread.compute(dice.below(longest) as u32);
        run_random_block(&thread, Dice(dice.0));
        if longest == 60 {
            thread.ask(Op::Heartbeat).await;
        }
        if dice.below(1000) < shape.oddities {
            oddity(&thread, &mut dice, shape).await;
        } else if descendants == 0 || dice.below(2) == 0 {
            access(&thread, &mut dice, shape).await;
        } else if !has_deepened && dice.below(8) == 0 {
            thread.deepen().await;
            (floor, has_deepened) = (0, true);
        } else {
            if dice.below(6) == 0 {
                thread.ask(Op::Undeepen).await;
                floor = thread.timestamp;
            }
            let share = dice.below(descendants) / dice.pick(&[1, 1, 8]);
            descendants -= share + 1;
            let outer = thread.ask(Op::Query(Query::SuperTimestamp)).await;
            let goes_up = outer != u64::MAX && dice.below(5) == 0;
            let place = placed(&mut dice, if goes_up { outer } else { floor }, shape, share);
            thread
                .respawn(place.with(if goes_up {
                    EnqueueFlags::PARENTDOMAIN
                } else {
                    EnqueueFlags::empty()
                }))
                .await;
        }
    }
}

/// For the pipelined cores: a few dependent instructions, and a branch.
fn run_random_block(thread: &Thread, mut dice: Dice) {
    use InstructionClass::*;
    let mut classes = vec![dice.pick(&[Alu, Multiply, Divide32, FloatAdd]); dice.below(4) as usize];
    classes.push(Branch);
    let count = classes.len() as u32;
    let mut register = || dice.below(4) as u8;
    let described = |class| instruction(class, register(), [register(), register()]);
    let instructions = classes.into_iter().map(described).collect();
    // The plain block that follows is at address 0, so the branch falls through if this block ends there.
    thread.describe((4 * u64::from(count)).wrapping_neg() << dice.below(2), instructions);
    thread.compute(count);
}

async fn access(thread: &Thread, dice: &mut Dice, shape: Shape) {
    let mut address = shape.base + dice.below(shape.lines * 64);
    // A burst of aligned accesses stays within two lines, so that most of them are repeats.
    for _ in 0..dice.pick(&[1, 1, 1, 1, 1, 1, 2, 8]) {
        let size = dice.pick(&[1, 2, 4, 8]);
        if dice.below(100) < shape.store_percent {
            thread.ask(Op::Store { address, size, value: dice.0 }).await;
        } else {
            dice.absorb(thread.ask(Op::Load { address, size }).await);
        }
        thread.compute(dice.pick(&[0, 0, 0, 1, 1, 12]));
        address = address / 128 * 128 + 8 * dice.below(16);
    }
}

async fn oddity(thread: &Thread, dice: &mut Dice, shape: Shape) {
    match dice.below(40) {
        0..8 => {
            thread.add(TWINS[0], 1).await;
            thread.compute(dice.below(200) as u32);
            thread.add(TWINS[1], 1).await;
        }
        8..18 if thread.load(TWINS[0]).await != thread.load(TWINS[1]).await => {
            misbehave(thread, dice).await
        }
        8..18 => {}
        18..28 => replace_block(thread, dice).await,
        28..32 => {
            let local = thread.stack_top - 8 * (1 + dice.below(100));
            thread.store(local, dice.below(1000)).await;
            dice.absorb(thread.load(local).await);
        }
        32..35 => {
            let start = shape.base + dice.below(shape.lines) * 64;
            thread.read_ones(start..start + dice.pick(&[8, 200, 20_000])).await;
        }
        35 => thread.effect(EffectOutcome::RestartLaterTasks).await,
        36 | 37 => thread.effect(EffectOutcome::BeginRegion).await,
        38 => thread.effect(EffectOutcome::EndRegion).await,
        _ if dice.below(8) == 0 => thread.effect(EffectOutcome::DiscardLaterTasks).await,
        _ => {
            thread
                .spawn(at(u64::MAX - 1).with(EnqueueFlags::CANTSPEC), async |late| late.compute(5))
                .await
        }
    }
}

async fn replace_block(thread: &Thread, dice: &mut Dice) {
    let slot = BLOCK_SLOTS + 64 * dice.below(3);
    let (old, new) = (thread.load(slot).await, thread.allocate(dice.pick(&[16, 100, 5000])).await);
    if thread.load(new + 8).await != 0 {
        misbehave(thread, dice).await;
    }
    let count = if old == 0 { 0 } else { thread.load(old.wrapping_add(8)).await };
    thread.store(new + 8, count.wrapping_add(1)).await;
    thread.store(slot, new).await;
    thread.free(old).await;
}

/// Only a task that has seen impossible data gets here. If it were to commit, the run would fail.
async fn misbehave(thread: &Thread, dice: &mut Dice) {
    match dice.below(9) {
        0 => thread.store(0, 1).await,
        1 => thread.store(u64::MAX - 3, 1).await,
        2 => thread.store(Layout::default().stack(1000).start, 1).await,
        3 => thread.respawn(at(u64::MAX)).await,
        4 => thread.effect(EffectOutcome::Exit(1)).await,
        5 => thread.free(thread.allocate(1 << 40).await).await,
        6 => thread.spin().await,
        7 => {
            for word in 0..100 {
                thread.store(Layout::default().heap.start + 72 * word, !0).await;
            }
        }
        _ => {}
    }
    thread.free(0x1234).await;
}
