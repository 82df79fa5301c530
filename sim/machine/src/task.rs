//! Tasks, from their enqueue until they commit or become irrevocable.

use std::cmp::Ordering;
use std::ops::{Index, IndexMut};

use crate::ids::{EntryId, TileId};
use crate::observer::TaskSerial;
use crate::virtual_time::{DomainRef, VirtualTime, same_domain};
use crate::workload::{EnqueueFlags, TaskDescriptor};

/// A task that has not started, in the compact form in which millions may wait in memory.
#[derive(Clone, Debug)]
pub struct NewTask<Arguments> {
    pub domain: DomainRef,
    pub descriptor: TaskDescriptor<Arguments>,
    pub serial: TaskSerial,
}

/// The serial of every requeuer. Its descriptor's `function` is the number of its batch, and its
/// `hint` is its [`Class::Requeuer`] height.
pub const REQUEUER: TaskSerial = TaskSerial(0);

/// Orders tasks whose virtual times are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Plain,
    Producer,
    /// Requeuers can be spilled too. The height is how many must run, counting this one, to bring
    /// back a program's task. Lowest goes first, or spillers could wrap them as fast as they unwrap.
    Requeuer {
        height: u64,
    },
}

impl Class {
    #[inline]
    fn of<Arguments>(serial: TaskSerial, descriptor: &TaskDescriptor<Arguments>) -> Self {
        match serial {
            REQUEUER => Self::Requeuer { height: descriptor.hint },
            _ if descriptor.flags.contains(EnqueueFlags::PRODUCER) => Self::Producer,
            _ => Self::Plain,
        }
    }
}

impl<Arguments> NewTask<Arguments> {
    #[inline]
    pub fn time(&self) -> VirtualTime {
        VirtualTime::unassigned(self.domain.clone(), self.descriptor.timestamp)
    }

    #[inline]
    pub fn class(&self) -> Class {
        Class::of(self.serial, &self.descriptor)
    }

    /// By time, and then class.
    #[inline(always)]
    pub fn compare(&self, other: &Self) -> Ordering {
        let by_time = if same_domain(&self.domain, &other.domain) {
            self.descriptor.timestamp.cmp(&other.descriptor.timestamp)
        } else {
            self.time().cmp(&other.time())
        };
        by_time.then_with(|| self.class().cmp(&other.class()))
    }
}

/// Whether a task still depends on its parent's fate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    Tied,
    /// The parent can no longer abort, but the message that says so has not arrived.
    Untying,
    Untied,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In a send buffer or the network.
    Buffered,
    Idle,
    CommitQueue(EntryId),
    /// A requeuer that is on a core.
    Requeuing,
}

#[derive(Debug)]
#[repr(align(64))]
pub struct Task<Arguments> {
    pub time: VirtualTime,
    pub descriptor: TaskDescriptor<Arguments>,
    pub serial: TaskSerial,
    /// Where it is, or is going.
    pub tile: TileId,
    pub place: Place,
    pub tie: Tie,
    pub aborts: u8,
    generation: u32,
}

impl<Arguments> Task<Arguments> {
    #[inline]
    pub fn class(&self) -> Class {
        Class::of(self.serial, &self.descriptor)
    }

    /// In dispatch order.
    #[inline(never)]
    pub fn goes_before(&self, other: &Self) -> bool {
        self.time.cmp(&other.time).then_with(|| self.class().cmp(&other.class())).is_lt()
    }

    #[inline]
    pub fn is_requeuer(&self) -> bool {
        self.serial == REQUEUER
    }

    #[inline]
    pub fn cannot_speculate(&self) -> bool {
        self.descriptor.flags.contains(EnqueueFlags::CANTSPEC)
    }

    /// As its tile sees it.
    #[inline]
    pub fn is_tied(&self) -> bool {
        self.tie != Tie::Untied
    }
}

/// Messages can outlive their task, so an id carries its slot's generation, which is odd while in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TaskId {
    slot: u32,
    generation: u32,
}

/// The tasks on the chip.
#[derive(Debug, Default)]
pub struct Tasks<Arguments> {
    slots: Vec<Task<Arguments>>,
    free: Vec<u32>,
}

impl<Arguments: Copy + Default> Tasks<Arguments> {
    /// An untied task in the root domain, whose descriptor and timestamp the caller fills in.
    #[inline(always)]
    pub fn add(&mut self, serial: TaskSerial, tile: TileId) -> (TaskId, &mut Task<Arguments>) {
        let slot = self.free.pop().unwrap_or_else(|| self.add_slot());
        let task = &mut self.slots[slot as usize];
        task.generation += 1;
        (task.time.tiebreaker, task.serial, task.tile) = (VirtualTime::UNASSIGNED, serial, tile);
        (task.place, task.tie, task.aborts) = (Place::Buffered, Tie::Untied, 0);
        (TaskId { slot, generation: task.generation }, task)
    }

    #[cold]
    fn add_slot(&mut self) -> u32 {
        self.slots.push(Task {
            time: VirtualTime::default(),
            descriptor: TaskDescriptor::default(),
            serial: REQUEUER,
            tile: TileId::new(0),
            place: Place::Buffered,
            tie: Tie::Untied,
            aborts: 0,
            generation: 0,
        });
        self.slots.len() as u32 - 1
    }

    #[inline(always)]
    pub fn insert(&mut self, new: NewTask<Arguments>, tile: TileId) -> TaskId {
        let (id, task) = self.add(new.serial, tile);
        (task.time.domain, task.time.timestamp) = (new.domain, new.descriptor.timestamp);
        task.descriptor = new.descriptor;
        id
    }

    #[inline(always)]
    pub fn remove(&mut self, id: TaskId) -> NewTask<Arguments> {
        self.free.push(id.slot);
        let task = &mut self[id];
        task.generation = task.generation.wrapping_add(1);
        NewTask {
            domain: task.time.domain.take(),
            descriptor: task.descriptor,
            serial: task.serial,
        }
    }

    #[inline]
    pub fn get(&self, id: TaskId) -> Option<&Task<Arguments>> {
        Some(&self.slots[id.slot as usize]).filter(|task| task.generation == id.generation)
    }

    #[inline(always)]
    pub fn prefetch(&self, id: TaskId) {
        if let Some(task) = self.slots.get(id.slot as usize) {
            crate::prefetch_lines::<2>(task);
        }
    }

    /// Removes every task, and returns those whose parents can no longer abort.
    pub fn drain_survivors(&mut self) -> impl Iterator<Item = NewTask<Arguments>> {
        self.free.clear();
        let survivors =
            self.slots.drain(..).filter(|task| task.generation % 2 == 1 && task.tie != Tie::Tied);
        survivors.map(|task| NewTask {
            domain: task.time.domain,
            descriptor: task.descriptor,
            serial: task.serial,
        })
    }
}

impl<Arguments> Index<TaskId> for Tasks<Arguments> {
    type Output = Task<Arguments>;

    #[inline]
    fn index(&self, id: TaskId) -> &Task<Arguments> {
        debug_assert_eq!(self.slots[id.slot as usize].generation, id.generation);
        &self.slots[id.slot as usize]
    }
}

impl<Arguments> IndexMut<TaskId> for Tasks<Arguments> {
    #[inline]
    fn index_mut(&mut self, id: TaskId) -> &mut Task<Arguments> {
        debug_assert_eq!(self.slots[id.slot as usize].generation, id.generation);
        &mut self.slots[id.slot as usize]
    }
}
