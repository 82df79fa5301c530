//! Signals that the program sends itself. They arrive as a system call returns.

use swarmsim_machine::workload::{EffectOutcome, Fault};

use super::error::{CallResult, EINVAL, ESRCH, require};
use super::{Guest, PROCESS_ID, signal_frame};
use crate::hart::Hart;
use crate::isa::Register::Sp;

pub const SIGTRAP: u8 = 5;
pub const SIGBUS: u8 = 7;
pub const SIGPIPE: u8 = 13;
const SIGKILL: u8 = 9;
const SIGSTOP: u8 = 19;
const SIGNALS: usize = 64;

const SIG_DFL: u64 = 0;
const SIG_IGN: u64 = 1;
const SA_ONSTACK: u64 = 0x0800_0000;
const SA_NODEFER: u64 = 0x4000_0000;
const SA_RESETHAND: u64 = 0x8000_0000;
const SS_DISABLE: u64 = 2;

const UNSTOPPABLE: u64 = bit(SIGKILL) | bit(SIGSTOP);

const fn bit(signal: u8) -> u64 {
    1 << (signal - 1)
}

fn checked(signal: u64) -> CallResult<u8> {
    require((1..=SIGNALS as u32).contains(&(signal as u32)), EINVAL).and(Ok(signal as u8))
}

#[derive(Debug)]
pub struct Signals {
    /// Each is a `struct sigaction`: handler, flags and mask.
    actions: [[u64; 3]; SIGNALS],
    blocked: u64,
    pending: u64,
    /// A `stack_t`: address, flags and size.
    alternate_stack: [u64; 3],
}

impl Signals {
    pub fn new() -> Self {
        let actions = [[SIG_DFL, 0, 0]; SIGNALS];
        Self { actions, blocked: 0, pending: 0, alternate_stack: [0, SS_DISABLE, 0] }
    }

    pub fn raise(&mut self, signal: u8) {
        self.pending |= bit(signal);
    }

    pub fn block(&mut self, mask: u64) {
        self.blocked = mask & !UNSTOPPABLE;
    }

    pub fn send(&mut self, process: u64, signal: u64) -> CallResult {
        // 0 and the negated id both name the process's own group.
        require([0, PROCESS_ID].contains(&(process as i32).unsigned_abs().into()), ESRCH)?;
        if signal as u32 != 0 {
            self.raise(checked(signal)?);
        }
        Ok(0)
    }

    pub fn set_action(&mut self, guest: &mut Guest, signal: u64, new: u64, old: u64) -> CallResult {
        let signal = checked(signal)?;
        let action = &mut self.actions[usize::from(signal) - 1];
        let previous = *action;
        if new != 0 {
            require(bit(signal) & UNSTOPPABLE == 0, EINVAL)?;
            *action = guest.read_words(new)?;
            if action[0] == SIG_IGN {
                self.pending &= !bit(signal);
            }
        }
        guest.offer_words(old, &previous).and(Ok(0))
    }

    pub fn set_mask(&mut self, guest: &mut Guest, how: u64, new: u64, old: u64) -> CallResult {
        let previous = self.blocked;
        if new != 0 {
            let [set] = guest.read_words(new)?;
            // SIG_BLOCK, SIG_UNBLOCK and SIG_SETMASK.
            let masks = [previous | set, previous & !set, set];
            self.block(*masks.get(how as u32 as usize).ok_or(EINVAL)?);
        }
        guest.offer_words(old, &[previous]).and(Ok(0))
    }

    pub fn report_pending(&self, guest: &mut Guest, address: u64) -> CallResult {
        guest.write_words(address, &[self.pending]).and(Ok(0))
    }

    pub fn alternate_stack(&mut self, guest: &mut Guest, new: u64, old: u64) -> CallResult {
        let previous = self.alternate_stack;
        if new != 0 {
            self.alternate_stack = guest.read_words(new)?;
        }
        guest.offer_words(old, &previous).and(Ok(0))
    }

    pub fn would_handle(&self, signal: u8) -> bool {
        self.blocked & bit(signal) == 0 && self.actions[usize::from(signal) - 1][0] > SIG_IGN
    }

    /// Acts on every pending signal that is not blocked. `hart.target` is where it would go on.
    pub fn deliver(&mut self, hart: &mut Hart, guest: &mut Guest) -> EffectOutcome {
        while self.pending & !self.blocked != 0 {
            let signal = (self.pending & !self.blocked).trailing_zeros() as u8 + 1;
            self.pending &= !bit(signal);
            let [handler, flags, mask] = self.actions[usize::from(signal) - 1];
            match handler {
                SIG_IGN => continue,
                // SIGCHLD to SIGURG, and SIGWINCH, are ignored or else are for job control.
                SIG_DFL if matches!(signal, 17..=23 | 28) => continue,
                SIG_DFL => return EffectOutcome::Fault(death(signal)),
                _ => {}
            }
            let stack = self.stack_for(flags, hart[Sp]);
            if signal_frame::push(hart, guest, stack, signal, self.blocked).is_err() {
                let cause = format!("no room on the stack to handle signal {signal}");
                return EffectOutcome::Fault(Fault { signal: Fault::SEGMENTATION, cause });
            }
            hart.jump(handler);
            self.block(self.blocked | mask | if flags & SA_NODEFER == 0 { bit(signal) } else { 0 });
            if flags & SA_RESETHAND != 0 {
                self.actions[usize::from(signal) - 1][0] = SIG_DFL;
            }
        }
        EffectOutcome::Continue
    }

    fn stack_for(&self, action_flags: u64, stack_pointer: u64) -> u64 {
        let [bottom, flags, size] = self.alternate_stack;
        let is_wanted = action_flags & SA_ONSTACK != 0 && flags & SS_DISABLE == 0;
        let is_in_use = stack_pointer.wrapping_sub(bottom) < size;
        if is_wanted && !is_in_use { bottom.wrapping_add(size) } else { stack_pointer }
    }
}

fn death(signal: u8) -> Fault {
    let cause = match signal {
        Fault::ABORT => "the program aborted".into(),
        SIGPIPE => "the program wrote to a closed pipe".into(),
        _ => format!("the program raised signal {signal}"),
    };
    Fault { signal, cause }
}
