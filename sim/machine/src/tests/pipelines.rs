//! The pipelined cores' cycle counts, held to formulas. A pattern's cost is measured by repeating it
//! more often, which leaves out the time to fill and drain.

use super::script::{Script, Thread};
use super::script_code::instruction;
use super::{machine, run};
use crate::Stats;
use crate::workload::InstructionClass::{self, *};
use crate::workload::TimedRegion;

const A: u64 = 0x10000;
const MISS: u64 = 2 + 9 + 12 + 120;
const SCOREBOARD: &str = "core.model=scoreboard";
const OUT_OF_ORDER: &str = "core.model=out-of-order";

fn repeat(
    changes: &[&str],
    times: u64,
    body: impl AsyncFn(&Thread, u64) + Copy + 'static,
) -> Stats {
    let main = async move |main: Thread| {
        for index in 0..times {
            body(&main, index).await;
        }
    };
    run(&machine(1, changes), &mut Script::new(TimedRegion::Whole, main))
}

/// The cycles that 96 repetitions take in the steady state.
fn cost(changes: &[&str], body: impl AsyncFn(&Thread, u64) + Copy + 'static) -> u64 {
    repeat(changes, 2 * 96, body).cycles - repeat(changes, 96, body).cycles
}

fn execute(thread: &Thread, class: InstructionClass, destination: u8, source: u8) {
    thread.describe(0, vec![instruction(class, destination, [source, 0])]);
    thread.compute(1);
}

async fn load(thread: &Thread, address: u64, destination: u8, base: u8) {
    thread.describe(0, vec![instruction(Load, destination, [base, 0])]);
    thread.load(address).await;
}

async fn store(thread: &Thread, address: u64, base: u8, data: u8) {
    thread.describe(0, vec![instruction(Store, 0, [base, data])]);
    thread.store(address, 1).await;
}

#[test]
fn independent_arithmetic_is_bound_by_width_and_ports() {
    for (changes, per_cycle) in [
        (&[SCOREBOARD][..], 1),
        (&[SCOREBOARD, "scoreboard.width=2"], 2),
        (&[OUT_OF_ORDER], 3),
        (&[OUT_OF_ORDER, "out_of_order.arithmetic_ports=8"], 4),
    ] {
        assert_eq!(cost(changes, async |main, _| execute(main, Multiply, 1, 0)), 96 / per_cycle);
    }
}

#[test]
fn ports_bind_however_large_the_window() {
    let large = [
        OUT_OF_ORDER,
        "out_of_order.window=2048",
        "out_of_order.reorder_buffer=2048",
        "out_of_order.arithmetic_ports=1",
    ];
    assert!(repeat(&large, 5000, async |main, _| execute(main, Alu, 1, 0)).cycles > 5000);
}

#[test]
fn a_chain_pays_each_latency() {
    for model in [SCOREBOARD, OUT_OF_ORDER] {
        for (class, latency) in [
            (Alu, 1),
            (Multiply, 3),
            (Divide32, 23),
            (Divide64, 63),
            (FloatAdd, 3),
            (FloatMultiply, 5),
            (FloatDivide, 7),
        ] {
            assert_eq!(
                cost(&[model], async move |main, _| execute(main, class, 1, 1)),
                96 * latency
            );
        }
        assert_eq!(cost(&[model], async |main, _| load(main, A, 1, 1).await), 96 * 2);
        let chase = async |main: &Thread, index| load(main, A + 64 * index, 1, 1).await;
        assert_eq!(cost(&[model], chase), 96 * MISS);
    }
}

#[test]
fn misses_overlap_as_far_as_the_buffers_go() {
    let loads = async |main: &Thread, index| load(main, A + 64 * index, 1, 0).await;
    let stores = async |main: &Thread, index| store(main, A + 64 * index, 0, 0).await;
    assert_eq!(cost(&[SCOREBOARD], loads), 96 / 16 * MISS);
    assert_eq!(cost(&[SCOREBOARD, "scoreboard.store_buffers=4"], stores), 96 / 4 * MISS);
    assert_eq!(cost(&[OUT_OF_ORDER], loads), 96 / 32 * (3 + MISS));
    assert_eq!(cost(&[OUT_OF_ORDER], stores), 96 / 32 * (3 + MISS));
}

#[test]
fn only_the_out_of_order_core_looks_past_a_use_and_only_so_far() {
    let with_uses = |changes: &[&str], uses: u8| {
        cost(changes, async move |main, index| {
            load(main, A + 64 * index, 1, 0).await;
            (0..uses).for_each(|_| execute(main, Alu, 2, 1));
        })
    };
    assert_eq!(with_uses(&[SCOREBOARD], 1), 96 * (MISS + 1));
    // Three loads fit with their uses, and each round also waits for the last of them to retire.
    let rounds = with_uses(&[OUT_OF_ORDER, "out_of_order.window=72"], 23) / (96 / 3);
    assert!((MISS..MISS + 16).contains(&rounds), "{rounds}");
    // The first load's uses fill the window.
    assert!(with_uses(&[OUT_OF_ORDER, "out_of_order.window=8"], 23) > 96 * (MISS - 3));
}

#[test]
fn a_load_waits_for_its_line_for_a_stored_value_and_for_older_addresses() {
    for model in [SCOREBOARD, OUT_OF_ORDER] {
        let second_word = async |main: &Thread, index| {
            load(main, A + 64 * index, 2, 1).await;
            load(main, A + 64 * index + 8, 1, 0).await;
        };
        assert_eq!(cost(&[model], second_word), 96 * MISS);
    }
    let through_memory = async |main: &Thread, _| {
        load(main, A, 1, 0).await;
        execute(main, Divide32, 1, 1);
        store(main, A, 0, 1).await;
    };
    assert_eq!(cost(&[OUT_OF_ORDER], through_memory), 96 * (2 + 23));
    let behind_an_address = async |main: &Thread, _| {
        load(main, A, 1, 0).await;
        execute(main, Divide32, 1, 1);
        store(main, A + 8, 1, 0).await;
    };
    assert_eq!(cost(&[OUT_OF_ORDER], behind_an_address), 96 * (2 + 23));
}

#[test]
fn patterns_are_learnt_and_each_misprediction_costs_five_cycles() {
    let branching = |taken: fn(u64) -> bool| {
        repeat(&[SCOREBOARD], 2000, async move |main, index| {
            main.describe(0x100, vec![instruction(Branch, 0, [0; 2])]);
            main.compute(1);
            main.describe(if taken(index) { 0 } else { 0x104 }, vec![instruction(Alu, 0, [0; 2])]);
            main.compute(1);
        })
    };
    let periodic = branching(|index| index % 7 != 0);
    let erratic = branching(|index| (index * index * index / 11 + index * index / 5) % 13 < 6);
    assert!(periodic.branches.mispredicted < 30 && erratic.branches.mispredicted > 100);
    for stats in [periodic, erratic] {
        assert_eq!(stats.branches.conditional, 2000);
        assert_eq!(stats.cycles, 2 * 2000 + 5 * stats.branches.mispredicted);
    }
}
