//! Fixed answers about the machine, and about a process that is alone on it.

use super::Guest;
use super::descriptors::MOST_DESCRIPTORS;
use super::error::{CallError, CallResult, EAGAIN, EINVAL, ENOSYS, ETIMEDOUT, require};
use crate::address_map::{MAIN_STACK, PROGRAM_AREA};

pub fn system_name(guest: &mut Guest, address: u64) -> CallResult {
    let fields = ["Linux", "swarmsim", "6.1.0", "#1", "riscv64", "(none)"].map(|text| {
        let mut field = [0; 65];
        field[..text.len()].copy_from_slice(text.as_bytes());
        field
    });
    guest.write(address, fields.as_flattened()).and(Ok(0))
}

/// Limits can be read, and attempts to set them are ignored.
pub fn resource_limit(guest: &mut Guest, resource: u64, address: u64) -> CallResult {
    const RLIMIT_STACK: u32 = 3;
    const RLIMIT_NOFILE: u32 = 7;
    const RLIM_NLIMITS: u32 = 16;
    let limit = match resource as u32 {
        RLIMIT_STACK => MAIN_STACK.end - MAIN_STACK.start,
        RLIMIT_NOFILE => MOST_DESCRIPTORS as u64,
        RLIM_NLIMITS.. => return Err(EINVAL),
        _ => u64::MAX,
    };
    guest.offer_words(address, &[limit, limit]).and(Ok(0))
}

/// Linux's threads get one processor, however many cores the tasks have.
pub fn affinity(guest: &mut Guest, length: u64, address: u64) -> CallResult {
    require(length >= 8, EINVAL)?;
    guest.write_words(address, &[1]).and(Ok(8))
}

pub fn processor(guest: &mut Guest, processor: u64, node: u64) -> CallResult {
    for address in [processor, node].into_iter().filter(|&address| address != 0) {
        guest.write(address, &[0; 4])?;
    }
    Ok(0)
}

pub fn system_information(guest: &mut Guest, address: u64) -> CallResult {
    let mut words = [0; 14];
    let [.., total_ram, free_ram, _, _, _, _, processes, _, _, memory_unit] = &mut words;
    (*total_ram, *free_ram, *processes, *memory_unit) = (PROGRAM_AREA.end, PROGRAM_AREA.end, 1, 1);
    guest.write_words(address, &words).and(Ok(0))
}

pub fn futex(
    guest: &mut Guest,
    address: u64,
    operation: u64,
    value: u64,
    timeout: u64,
) -> CallResult {
    const WAIT: u64 = 0;
    const WAKE: u64 = 1;
    const WAIT_BITSET: u64 = 9;
    const WAKE_BITSET: u64 = 10;
    match operation & 0x7f {
        WAKE | WAKE_BITSET => Ok(0),
        WAIT | WAIT_BITSET => {
            let mut current = [0; 4];
            guest.read(address, &mut current)?;
            require(u32::from_le_bytes(current) == value as u32, EAGAIN)?;
            require(timeout == 0, ETIMEDOUT)?;
            Err(CallError::endless_wait("a lock or a condition"))
        }
        _ => Err(ENOSYS),
    }
}

pub fn refuse_clone(flags: u64) -> CallError {
    const CLONE_THREAD: u64 = 0x10000;
    if flags & CLONE_THREAD != 0 {
        CallError::refusal("start a thread", "only single-threaded programs run, so use tasks")
    } else {
        CallError::refusal("start a process", "only one runs, so remove fork, system and popen")
    }
}
