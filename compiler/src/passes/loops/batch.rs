//! Lets one worker spawn the scattered stores of several iterations.
//!
//! A task comes before its children, so it may not read what they write. If it provably reads
//! nothing of the kind, it can go on to the next iteration instead of leaving that to another task.

use swarmsim_abi::MAX_CHILDREN;

use super::Job;
use crate::analysis::carried::Carried;
use crate::analysis::cfg::Cfg;
use crate::analysis::effects::{UNDISTURBED, is_ordered, is_plain_load};
use crate::analysis::isolation::is_scattered;
use crate::analysis::objects::undisturbed_loads;
use crate::llvm::{Builder, Function, Opcode::*, Value};
use crate::options::{Options, Technique};
use crate::passes::Program;

/// The analysis takes time for each pair of a load and a store.
const LONGEST_LOOP: usize = 400;

/// This must precede outlining, which hides where pointers come from.
pub fn mark_undisturbed_loads(function: Function) {
    for of in Cfg::new(function).loops.iter().filter(|of| of.children.is_empty()) {
        let scatters = |at: Value| at.is(LLVMStore) && is_scattered(at, of, 6);
        if of.instructions().count() <= LONGEST_LOOP && of.instructions().any(scatters) {
            undisturbed_loads(of).into_iter().for_each(|load| load.mark(UNDISTURBED));
        }
    }
}

fn may_follow_spawn(instruction: Value) -> bool {
    let is_marked =
        [UNDISTURBED, "invariant.load"].iter().any(|it| instruction.metadata(it).is_some());
    !instruction.is(LLVMAlloca)
        && (!is_ordered(instruction) || is_plain_load(instruction) && is_marked)
}

/// How many iterations a worker should get, if their spawns can probably be batched.
pub(super) fn size(job: &Job, options: &Options) -> Option<u64> {
    let (stretches, mut is_inside) = (&job.plan.stretches, false);
    let is_outside = |at: &Value| {
        is_inside &= stretches.iter().all(|stretch| stretch.next != *at);
        is_inside |= stretches.iter().any(|stretch| stretch.first == *at);
        !is_inside
    };
    let is_fit = options.uses(Technique::Batch)
        && (1..=MAX_CHILDREN).contains(&stretches.len())
        && job.of.children.is_empty()
        && !job.exits.are_read
        && job.plan.carried.iter().all(|(_, kind)| matches!(kind, Carried::Induction(_)))
        && job.of.instructions().filter(is_outside).all(may_follow_spawn);
    is_fit.then(|| 1 << (MAX_CHILDREN / stretches.len()).ilog2())
}

/// Makes the body of iteration `number` spawn its sites into a subdomain that its worker has opened.
/// Returns false, and changes nothing, if that would not be right.
pub(super) fn spawn_sites(
    program: &mut Program,
    body: Function,
    number: Value,
    chunk: u64,
) -> bool {
    let cfg = Cfg::new(body);
    let instructions = cfg.order.iter().flat_map(|block| block.instructions());
    let (sites, others): (Vec<_>, Vec<_>) =
        instructions.partition(|&at| program.target_of(at).is_some());
    let is_right = cfg.loops.is_empty()
        && sites.len() * chunk as usize <= MAX_CHILDREN
        && others.into_iter().all(may_follow_spawn)
        && sites
            .iter()
            .all(|&site| program.target_of(site).is_some_and(|it| !it.takes_result(site)));
    if !is_right {
        return false;
    }
    let count = program.module.word(sites.len() as u64);
    for (site, position) in sites.into_iter().zip(0..) {
        let (builder, target) =
            (Builder::before(site), program.target_of(site).expect("it is a site"));
        let timestamp = builder.add(builder.mul(number, count), builder.word(position));
        program.spawn(&builder, target, timestamp, &site.arguments());
        site.erase();
    }
    true
}
