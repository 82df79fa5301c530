//! Linux's `rt_sigframe`, which saves a thread's registers while a handler runs.

use swarmsim_machine::workload::{EffectOutcome, Fault};

use super::error::{CallError, CallResult};
use super::{Guest, PROCESS_ID, USER_ID};
use crate::address_map::{PAGE_BYTES, TRAMPOLINE};
use crate::hart::Hart;
use crate::isa::Register::{self, A0, A1, A2, Ra, Sp};
use crate::memory::{GuestMemory, Protection};

// Offsets in words: a `siginfo_t`, then a `ucontext_t`.
const CONTEXT: usize = 16;
const MASK: usize = CONTEXT + 5;
/// The program counter takes the place of `x0`.
const PROGRAM_COUNTER: usize = CONTEXT + 22;
const FLOAT_CONTROL: usize = PROGRAM_COUNTER + 64;
const FRAME_WORDS: usize = PROGRAM_COUNTER + 32 + 66;

/// `li a7, 139; ecall`, the very words by which unwinders know a signal frame.
const RETURN_FROM_HANDLER: [u32; 2] = [0x08b0_0893, 0x0000_0073];

pub fn map_trampoline(memory: &mut GuestMemory) {
    memory.map(TRAMPOLINE..TRAMPOLINE + PAGE_BYTES, Protection::EXECUTE);
    memory.write(TRAMPOLINE, RETURN_FROM_HANDLER.map(u32::to_le_bytes).as_flattened());
}

fn saved_registers() -> impl Iterator<Item = (usize, Register)> {
    let registers = (1..32).map(Register::integer).chain((0..32).map(Register::float));
    registers.map(|register| (PROGRAM_COUNTER + register as usize, register))
}

/// Saves `hart` and `mask` below `stack`, and sets up the arguments of a handler for `signal`.
pub fn push(
    hart: &mut Hart,
    guest: &mut Guest,
    stack: u64,
    signal: u8,
    mask: u64,
) -> CallResult<()> {
    const SI_USER: u64 = 0;
    let mut frame = [0; FRAME_WORDS];
    frame[..3].copy_from_slice(&[signal.into(), SI_USER, USER_ID << 32 | PROCESS_ID]);
    frame[MASK] = mask;
    frame[PROGRAM_COUNTER] = hart.target;
    frame[FLOAT_CONTROL] = hart.float_control().into();
    for (offset, register) in saved_registers() {
        frame[offset] = hart[register];
    }
    let address = stack.wrapping_sub(size_of_val(&frame) as u64) & !15;
    guest.write_words(address, &frame)?;
    hart[Sp] = address;
    hart[Ra] = TRAMPOLINE;
    hart[A0] = signal.into();
    hart[A1] = address;
    hart[A2] = address + 8 * CONTEXT as u64;
    Ok(())
}

/// Restores `hart` from the frame at `address`, and returns the saved mask.
pub fn pop(hart: &mut Hart, guest: &mut Guest, address: u64) -> CallResult {
    let frame: [u64; FRAME_WORDS] = guest.read_words(address).map_err(|_| {
        let cause = "return from a signal handler with no frame on the stack".into();
        CallError::Stop(EffectOutcome::Fault(Fault { signal: Fault::SEGMENTATION, cause }))
    })?;
    for (offset, register) in saved_registers() {
        hart[register] = frame[offset];
    }
    hart.used_float = true;
    hart.set_float_control(frame[FLOAT_CONTROL] as u8);
    hart.jump(frame[PROGRAM_COUNTER]);
    Ok(frame[MASK])
}
