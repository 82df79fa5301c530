//! A core's steps from op to op. The simple core runs one instruction a cycle, and stalls for every op
//! until it is done; the others leave the timing to their [`Pipeline`](crate::pipeline::Pipeline).

use super::core::{Activity, Core};
use super::entry::Status;
use super::{FIRST_CORE, Machine};
use crate::caches::LineMap;
use crate::ids::{CoreId, Cycle};
use crate::observer::{Detail, Duty, Observation, Observer};
use crate::placement::Load;
use crate::stats::{Exception, Stall, Work};
use crate::workload::{
    AccessKind, Fault, Memory, NoTracer, Op, Query, Repeats, Step, ThreadId, Tracer, Workload,
};

/// The result of an op. Without one, the thread does not go on, or not yet.
#[derive(Clone, Copy, Debug)]
pub struct Reply {
    pub value: u64,
    /// When the next instruction can start.
    pub done: Cycle,
}

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    /// The hottest path. Only a task's loads and stores are inlined into the event loop.
    #[inline(always)]
    pub(super) fn step_core(&mut self, core: CoreId, workload: &mut W) {
        if !self.cores[core].runs_task() {
            return self.step_outside_tasks(core, workload);
        }
        self.settle_repeats(core, workload.memory());
        let reply = match self.cores[core].op {
            Op::Load { address, size } => self.load(core, address, size, workload),
            Op::Store { address, size, value } => self.store(core, address, size, value, workload),
            Op::Enqueue => self.enqueue_from_task(core, workload),
            Op::Finish { flags } => return self.finish(core, Status::Finished, flags, workload),
            op => self.serve(core, op, workload),
        };
        if let Some(reply) = reply {
            self.resume(core, reply, workload);
        }
    }

    #[inline(never)]
    fn step_outside_tasks(&mut self, core: CoreId, workload: &mut W) {
        match self.cores[core].activity {
            Activity::Main => self.run_main(workload),
            Activity::Flushing => {
                self.charge_activity(core);
                self.free_core(core, workload);
            }
            Activity::Spiller { batch } => self.step_spiller(core, batch, workload),
            Activity::Requeuer { task, restored } => {
                self.step_requeuer(core, task, restored, workload)
            }
            Activity::Free | Activity::Speculative(_) | Activity::Irrevocable => {
                unreachable!("the core is scheduled, and runs no task")
            }
        }
    }

    /// Nothing else is scheduled while the main thread runs, so it need not pass through the wheel.
    fn run_main(&mut self, workload: &mut W) {
        loop {
            self.settle_repeats(FIRST_CORE, workload.memory());
            let reply = match self.cores[FIRST_CORE].op {
                Op::Load { address, size } => {
                    self.access_from_main(AccessKind::Load, address, size, 0, workload)
                }
                Op::Store { address, size, value } => {
                    self.access_from_main(AccessKind::Store, address, size, value, workload)
                }
                Op::RunTasks => {
                    self.caches.repeats[FIRST_CORE].permits.revoke_all();
                    self.charge_activity(FIRST_CORE);
                    self.release_core(FIRST_CORE);
                    return self.start_tasks();
                }
                op => self.serve(FIRST_CORE, op, workload),
            };
            let Some(reply) = reply else { return };
            let due = self.run_ahead(FIRST_CORE, reply, workload);
            if due > self.next_checkpoint {
                return self.wheel.wake(FIRST_CORE, due);
            }
            self.move_to(due);
        }
    }

    /// Gives the core's thread its reply, and schedules its next op.
    #[inline(never)]
    pub(super) fn resume(&mut self, id: CoreId, reply: Reply, workload: &mut W) {
        let due = self.run_ahead(id, reply, workload);
        self.wheel.wake(id, due);
    }

    /// Returns the cycle at which the thread's next op takes effect.
    #[inline(always)]
    fn run_ahead(&mut self, id: CoreId, reply: Reply, workload: &mut W) -> Cycle {
        let (core, limit) = (&mut self.cores[id], self.options.run_ahead);
        let thread = core.thread;
        let first = if O::WANTS_DETAILS { workload.next_instruction(thread) } else { None };
        let repeats =
            if O::ALLOWS_REPEATS { &mut self.caches.repeats[id] } else { &mut self.never_hit };
        let mut due = if core.pipeline.is_some() {
            run_pipeline_ahead(core, repeats, (reply, self.wheel.now(), limit), workload)
        } else {
            let instructions = take_step(
                (thread, reply.value, limit),
                repeats,
                &mut core.op,
                &mut NoTracer,
                workload,
            );
            core.instructions += u64::from(core.step_instructions);
            (core.step_start, core.step_instructions) = (reply.done, instructions);
            reply.done + Cycle::from(instructions)
        };
        let start = reply.done.min(due);
        let early_load = repeats.unrecorded_loads().next().map(|load| load.delay);
        if let Some((delay, entry)) = early_load.zip(core.entry()) {
            let cycles = [core.step_start, core.step_start + Cycle::from(delay)];
            self.caches.watch_loads(id, (core.tile, core.position_in_tile), entry, cycles);
        }
        match core.op {
            Op::Load { address, .. } | Op::Store { address, .. } => {
                workload.memory().prefetch(address);
                self.caches.prefetch(id, core.tile, LineMap::guess(address));
            }
            Op::Finish { .. } => due += self.config.core.finish_cycles,
            _ => {}
        }
        self.note(|machine| {
            let (last, op) = (workload.requesting_instruction(thread), machine.cores[id].op);
            Detail::Stepping { core: id.index(), start, first, last, op }
        });
        due
    }

    /// The ops that mean the same whether or not the clock is running.
    #[inline(never)]
    pub(super) fn serve(&mut self, core: CoreId, op: Op, workload: &mut W) -> Option<Reply> {
        let mut value = 0;
        match (op, self.cores[core].entry()) {
            (Op::Allocate { .. } | Op::Free { .. } | Op::Heartbeat, Some(entry)) => {
                self.entries[entry].has_extras = true;
                self.caches.repeats[core].free_stores = 0;
            }
            // These change memory behind the caches.
            (Op::Free { .. } | Op::Effect(_), None) => {
                self.caches.repeats[core].permits.revoke_all()
            }
            _ => {}
        }
        match op {
            Op::Wait if self.cores[core].entry().is_some() => {
                self.waiting_tiles.insert(self.cores[core].tile);
                self.finish(core, Status::Waiting, 0, workload);
                return None;
            }
            Op::Pause | Op::Wait => {}
            Op::Enqueue => return self.enqueue_to_backlog(core, workload),
            Op::Allocate { bytes, alignment } => {
                let reply = self.allocate(core, bytes, alignment, workload)?;
                self.note(|machine| {
                    let core = &machine.cores[core];
                    let function = core.runs_task().then_some(core.frame.function);
                    let site = workload.call_site(core.thread);
                    Detail::Allocated { address: reply.value, bytes, site, function }
                });
                return Some(reply);
            }
            Op::Free { address } => return self.free(core, address, workload),
            Op::Effect(kind) => return self.perform_effect(core, kind, workload),
            Op::BlockSize { address } => {
                value = self.heap.block(address).map_or(0, |block| block.end - block.start)
            }
            Op::Query(query) => value = self.answer(core, query),
            Op::Deepen { max_timestamp } => {
                let serial = self.fresh_tiebreaker();
                if let Err(fault) = self.cores[core].frame.deepen(serial, max_timestamp) {
                    return self.fault(core, fault, workload);
                }
            }
            Op::Undeepen => self.cores[core].frame.undeepen(),
            Op::Heartbeat => return self.heartbeat(core, workload),
            Op::RunTasks | Op::Finish { .. } => {
                let cause = if op == Op::RunTasks {
                    "run was called inside a task"
                } else {
                    "the main thread tried to finish a task"
                };
                return self.fault(
                    core,
                    Fault { signal: Fault::ILLEGAL_INSTRUCTION, cause: cause.to_owned() },
                    workload,
                );
            }
            Op::Load { .. } | Op::Store { .. } => {
                unreachable!("each mode performs its own accesses")
            }
        }
        Some(Reply { value, done: self.now() })
    }

    fn answer(&self, core: CoreId, query: Query) -> u64 {
        match query {
            Query::Timestamp => self.cores[core].frame.timestamp(),
            Query::SuperTimestamp => self.cores[core].frame.super_timestamp(),
            Query::ThreadId => core.index() as u64,
            Query::ThreadCount => self.geometry.core_count() as u64,
            Query::TileId => self.cores[core].tile.index() as u64,
            Query::TileCount => self.geometry.tile_count() as u64,
            Query::Timed => self.is_timed().into(),
        }
    }

    #[inline(never)]
    fn finish(&mut self, core: CoreId, status: Status, flags: u8, workload: &mut W) {
        let now = self.now();
        if let Some(entry) = self.cores[core].entry() {
            let entry = &mut self.entries[entry];
            (entry.status, entry.work, entry.flags) =
                (status, self.cores[core].take_work(now), flags);
        } else {
            self.charge_activity(core);
            self.last_progress = now;
            if flags != 0 {
                workload.commit_flags(flags);
            }
        }
        self.observe(Observation::Finished { core: core.index() });
        self.free_core(core, workload);
    }

    /// Parks a speculative task, whose fault may come from stale data. Any other's ends the program.
    #[cold]
    pub(super) fn fault(&mut self, core: CoreId, fault: Fault, workload: &mut W) -> Option<Reply> {
        if let Some(entry) = self.cores[core].entry() {
            return self.raise(entry, Exception::Fault, workload);
        }
        let core = &self.cores[core];
        let task = core.runs_task().then(|| {
            format!(
                "in task {} at {}",
                workload.function_name(core.frame.function),
                core.frame.time
            )
        });
        let place = [workload.position(core.thread), task]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(", ");
        self.end(Ok(crate::Ending::Faulted { fault, place }), workload);
        None
    }

    /// Charges the core's cycles so far, unless they are a speculative task's, whose fate is open.
    pub(super) fn charge_activity(&mut self, core: CoreId) {
        self.end_stall(core);
        let (id, core) = (core.index(), &mut self.cores[core]);
        let work = core.take_work(self.wheel.now());
        let (activity, overflow_cycles) = (core.activity, core.overflow_cycles);
        match activity {
            Activity::Main => self.ledger.commit(None, work),
            Activity::Irrevocable => {
                let spilling = std::mem::take(&mut core.overflow_cycles).min(work.cycles);
                let tasks = u64::from(!self.ledger.stats.truncated);
                self.ledger.stats.core_cycles.spill += spilling;
                self.ledger.stats.tasks.irrevocable += tasks;
                self.placement.charge(
                    Load::of(core.frame.hint, core.frame.flags),
                    core.tile,
                    work.cycles,
                );
                self.ledger.commit(
                    Some(core.frame.function),
                    Work { tasks, cycles: work.cycles - spilling, ..work },
                );
            }
            Activity::Flushing => self.ledger.waste(core.frame.function, work),
            Activity::Spiller { .. } | Activity::Requeuer { .. } => {
                self.ledger.stats.core_cycles.spill += work.cycles;
                self.placement.charge(Load::Spilling, core.tile, work.cycles);
            }
            Activity::Free | Activity::Speculative(_) => {
                unreachable!("tiles and commit-queue entries account for these")
            }
        }
        self.note(|machine| {
            let duty = match activity {
                Activity::Main => Duty::Main,
                Activity::Flushing => Duty::Flush,
                Activity::Spiller { .. } => Duty::Spill,
                Activity::Requeuer { .. } => Duty::Requeue,
                _ => Duty::Irrevocable {
                    spilling: overflow_cycles.min(work.cycles),
                    truncated: machine.ledger.stats.truncated,
                },
            };
            Detail::Charged { core: id, duty, cycles: work.cycles }
        });
    }

    /// Charges the time that the core has waited for the send buffer, if it has.
    #[inline]
    pub(super) fn end_stall(&mut self, core: CoreId) {
        let core = &mut self.cores[core];
        if let Some(since) = core.stalled_since.take() {
            core.since += self.wheel.now() - since;
            self.ledger.wait(Some(Stall::SendBufferFull), self.wheel.now() - since);
        }
    }
}

/// Returns the step's instructions, and leaves its op in `op`.
#[inline(always)]
fn take_step(
    (thread, reply, limit): (ThreadId, u64, u32),
    repeats: &mut Repeats,
    op: &mut Op,
    tracer: &mut impl Tracer,
    workload: &mut impl Workload,
) -> u32 {
    if limit > 1 {
        return workload.advance_repeating(thread, reply, limit, tracer, repeats, op);
    }
    std::hint::cold_path();
    let step = workload.advance(thread, reply, 1, tracer);
    *op = step.op;
    step.instructions
}

#[inline(never)]
fn run_pipeline_ahead(
    core: &mut Core,
    repeats: &mut Repeats,
    (reply, now, limit): (Reply, Cycle, u32),
    workload: &mut impl Workload,
) -> Cycle {
    let pipeline = core.pipeline.as_mut().expect("the caller has looked");
    let (thread, tracer) = ((core.thread, reply.value, limit), pipeline.begin_step(now));
    let instructions = take_step(thread, repeats, &mut core.op, tracer, workload);
    core.step_start = now;
    let step = Step { instructions, op: core.op };
    pipeline.time([now, reply.done], repeats.performed_mut(), step, workload)
}
