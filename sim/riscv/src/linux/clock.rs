//! Clocks, which all follow the simulated cycle count.

use super::error::{CallResult, EINVAL, require};
use super::{Guest, Process};

pub const TICKS_PER_SECOND: u64 = 100;

/// When every program starts, and every file was last changed: the start of 2020.
pub const EPOCH_SECONDS: u64 = 1_577_836_800;

const CYCLES_PER_NANOSECOND: u64 = 2;
const SECOND: u64 = 1_000_000_000;

fn nanoseconds_run(guest: &Guest) -> u64 {
    guest.port.cycles() / CYCLES_PER_NANOSECOND
}

fn timeval(nanoseconds: u64) -> [u64; 2] {
    [nanoseconds / SECOND, nanoseconds % SECOND / 1000]
}

impl Process {
    fn now(&self, guest: &Guest, clock: u64) -> CallResult {
        let elapsed = nanoseconds_run(guest).saturating_add(self.nanoseconds_slept);
        match clock as i32 {
            // CLOCK_REALTIME, its coarse and alarm forms, and CLOCK_TAI.
            0 | 5 | 8 | 11 => Ok(elapsed.saturating_add(EPOCH_SECONDS * SECOND)),
            // CLOCK_MONOTONIC and CLOCK_BOOTTIME, in all their forms.
            1 | 4 | 6 | 7 | 9 => Ok(elapsed),
            // The processor time of a process or thread.
            ..0 | 2 | 3 => Ok(nanoseconds_run(guest)),
            _ => Err(EINVAL),
        }
    }

    pub(super) fn clock_time(&self, guest: &mut Guest, clock: u64, address: u64) -> CallResult {
        let now = self.now(guest, clock)?;
        guest.write_words(address, &[now / SECOND, now % SECOND]).and(Ok(0))
    }

    pub(super) fn clock_resolution(
        &self,
        guest: &mut Guest,
        clock: u64,
        address: u64,
    ) -> CallResult {
        self.now(guest, clock)?;
        guest.offer_words(address, &[0, 1]).and(Ok(0))
    }

    pub(super) fn time_of_day(&self, guest: &mut Guest, time: u64, zone: u64) -> CallResult {
        guest.offer_words(time, &timeval(self.now(guest, 0)?))?;
        guest.offer_words(zone, &[0]).and(Ok(0))
    }

    pub(super) fn process_times(&self, guest: &mut Guest, address: u64) -> CallResult {
        let ticks = |nanoseconds| nanoseconds / (SECOND / TICKS_PER_SECOND);
        guest.offer_words(address, &[ticks(nanoseconds_run(guest)), 0, 0, 0])?;
        self.now(guest, 1).map(ticks)
    }

    pub(super) fn resource_usage(&self, guest: &mut Guest, address: u64) -> CallResult {
        let mut usage = [0; 18];
        usage[..2].copy_from_slice(&timeval(nanoseconds_run(guest)));
        guest.write_words(address, &usage).and(Ok(0))
    }

    pub(super) fn sleep(
        &mut self,
        guest: &mut Guest,
        clock: u64,
        flags: u64,
        address: u64,
    ) -> CallResult {
        const TIMER_ABSTIME: u64 = 1;
        let [seconds, nanoseconds] = guest.read_words(address)?;
        require(seconds as i64 >= 0 && nanoseconds < SECOND, EINVAL)?;
        let time = seconds.saturating_mul(SECOND).saturating_add(nanoseconds);
        let now = self.now(guest, clock)?;
        let duration = if flags & TIMER_ABSTIME == 0 { time } else { time.saturating_sub(now) };
        self.nanoseconds_slept = self.nanoseconds_slept.saturating_add(duration);
        Ok(0)
    }
}
