//! A running task's view of virtual time: where its children go, and which are valid.

use rand::RngCore;

use crate::observer::TaskSerial;
use crate::virtual_time::{Domain, DomainRef, VirtualTime};
use crate::workload::{EnqueueFlags, Fault, TaskDescriptor};

#[derive(Debug)]
pub struct Frame {
    pub time: VirtualTime,
    pub serial: TaskSerial,
    pub function: u64,
    pub hint: u64,
    pub flags: EnqueueFlags,
    in_task: bool,
    /// The domain that this execution created, if any.
    subdomain: DomainRef,
    deepened: bool,
}

#[cold]
fn misuse(cause: impl Into<String>) -> Fault {
    Fault { signal: Fault::ILLEGAL_INSTRUCTION, cause: cause.into() }
}

impl Frame {
    pub fn outside_tasks() -> Self {
        Self {
            time: VirtualTime::default(),
            serial: TaskSerial(0),
            function: 0,
            hint: 0,
            flags: EnqueueFlags::empty(),
            in_task: false,
            subdomain: None,
            deepened: false,
        }
    }

    #[inline(always)]
    pub fn enter<Arguments>(
        &mut self,
        time: &VirtualTime,
        serial: TaskSerial,
        task: &TaskDescriptor<Arguments>,
    ) {
        self.time.clone_from(time);
        (self.serial, self.function, self.hint) = (serial, task.function, task.hint);
        (self.flags, self.in_task, self.deepened) = (task.flags, true, false);
        self.subdomain = None;
    }

    pub fn deepen(&mut self, serial: u64, max_timestamp: u64) -> Result<(), Fault> {
        if !self.in_task {
            return Err(misuse("deepen was called outside a task"));
        }
        if self.subdomain.is_some() {
            return Err(misuse("a task called deepen twice"));
        }
        self.subdomain = Some(Domain::new(&self.time, serial, max_timestamp));
        self.deepened = true;
        Ok(())
    }

    pub fn undeepen(&mut self) {
        self.deepened = false;
    }

    /// The domain that enqueues go to.
    #[inline]
    fn target(&self) -> &DomainRef {
        if self.deepened { &self.subdomain } else { &self.time.domain }
    }

    /// The earliest timestamp that a child in the target domain may have.
    #[inline]
    fn floor(&self) -> u64 {
        if self.deepened { 0 } else { self.time.timestamp }
    }

    pub fn timestamp(&self) -> u64 {
        if self.in_task { self.floor() } else { u64::MAX }
    }

    pub fn super_timestamp(&self) -> u64 {
        self.target().as_ref().map_or(u64::MAX, |domain| domain.creator().timestamp)
    }

    /// Finds the child's domain, and fills in what it inherits.
    #[inline(always)]
    pub fn adopt<Arguments>(
        &self,
        child: &mut TaskDescriptor<Arguments>,
        rng: &mut impl RngCore,
    ) -> Result<DomainRef, Fault> {
        let (flags, timestamp) = (child.flags, child.timestamp);
        if flags.intersects(EnqueueFlags::UNSUPPORTED) {
            return Err(misuse("the enqueue flags NOTIMESTAMP and RUNONABORT are not supported"));
        }
        if timestamp == u64::MAX {
            return Err(misuse("a task was enqueued with the reserved timestamp 2^64 - 1"));
        }

        let (mut domain, mut floor) = (self.target(), self.floor());
        let mut must_climb = flags.contains(EnqueueFlags::PARENTDOMAIN);
        while must_climb || domain.as_ref().is_some_and(|domain| timestamp > domain.max_timestamp())
        {
            let Some(inner) = domain else {
                return Err(misuse("a task was enqueued with PARENTDOMAIN from the root domain"));
            };
            (domain, floor, must_climb) =
                (&inner.creator().domain, inner.creator().timestamp, false);
        }
        if timestamp < floor {
            return Err(misuse(format!(
                "a child's timestamp, {timestamp}, is earlier than its parent's, {floor}"
            )));
        }

        if flags.contains(EnqueueFlags::SAMETASK) {
            if !self.in_task {
                return Err(misuse("a task was enqueued with SAMETASK outside a task"));
            }
            child.function = self.function;
        }
        if flags.contains(EnqueueFlags::SAMEHINT) && self.in_task {
            child.hint = self.hint;
            child.flags.set(EnqueueFlags::NOHASH, self.flags.contains(EnqueueFlags::NOHASH));
        } else if flags.intersects(EnqueueFlags::NOHINT | EnqueueFlags::SAMEHINT) {
            child.hint = rng.next_u64();
        }
        Ok(domain.clone())
    }
}
