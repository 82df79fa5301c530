//! The state of one hardware thread.

use std::ops::{Index, IndexMut};

use swarmsim_machine::prefetch_lines;

use crate::code::RESOLVE;
use crate::float::{self, Flags};
use crate::isa::Register;

/// No aligned access has this address.
const NO_RESERVATION: u64 = u64::MAX;

/// How a value that is narrower than a register fills it.
#[derive(Clone, Copy, Debug)]
pub struct Widening {
    unused_bits: u8,
    nan_boxed: bool,
}

impl Widening {
    pub const ZERO: Self = Self { unused_bits: 0, nan_boxed: false };
    pub const NAN_BOX: Self = Self { unused_bits: 0, nan_boxed: true };

    #[inline]
    pub const fn sign(bytes: u8) -> Self {
        Self { unused_bits: 64 - 8 * bytes, nan_boxed: false }
    }

    /// It has no branch, as the host could not predict one when threads take turns.
    #[inline]
    pub fn apply(self, value: u64) -> u64 {
        let extended = ((value << self.unused_bits) as i64 >> self.unused_bits) as u64;
        extended | (u64::from(self.nan_boxed) * float::NAN_BOX)
    }
}

/// All that instructions other than requests can change.
#[derive(Clone, Debug)]
#[repr(C)]
struct Mark {
    next: u32,
    float_control: u8,
    used_float: bool,
    reservation: u64,
    registers: [u64; Register::COUNT],
}

/// The fields that every step needs come first, in the same host cache line.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub struct Hart {
    /// The index in the code cache of the next step.
    pub next: u32,
    reply_register: Register,
    reply_widening: Widening,
    pub float_flags: Flags,
    /// The `frm` register.
    pub rounding_mode: u8,
    /// What `frm` must be for the task to end without telling the others.
    pub committed_rounding_mode: u8,
    /// Whether a floating-point register may have been written since the task began.
    pub used_float: bool,
    /// The address at which to continue, when `next` is [`RESOLVE`].
    pub target: u64,
    reservation: u64,
    registers: [u64; Register::COUNT],
    mark: Mark,
}

const FIRST_FLOAT: usize = Register::F0 as usize;

impl Hart {
    pub fn new(entry: u64) -> Self {
        Self {
            next: RESOLVE,
            reply_register: Register::Sink,
            reply_widening: Widening::ZERO,
            float_flags: Flags::empty(),
            rounding_mode: 0,
            committed_rounding_mode: 0,
            used_float: false,
            target: entry,
            reservation: NO_RESERVATION,
            registers: [0; Register::COUNT],
            mark: Mark {
                next: RESOLVE,
                float_control: 0,
                used_float: false,
                reservation: NO_RESERVATION,
                registers: [0; Register::COUNT],
            },
        }
    }

    /// Remembers the hart as it is before the step at `next`.
    #[inline(always)]
    pub fn mark(&mut self, next: u32) {
        (self.mark.next, self.mark.float_control) = (next, self.float_control());
        (self.mark.used_float, self.mark.reservation) = (self.used_float, self.reservation);
        // In halves, the copy needs no call.
        let (integers, kept) =
            (self.registers.as_chunks::<16>().0, self.mark.registers.as_chunks_mut().0);
        kept[0] = integers[0];
        kept[1] = integers[1];
        if self.used_float {
            self.mark.registers[FIRST_FLOAT..].copy_from_slice(&self.registers[FIRST_FLOAT..]);
        }
    }

    pub fn return_to_mark(&mut self) {
        (self.next, self.reservation) = (self.mark.next, self.mark.reservation);
        self.set_float_control(self.mark.float_control);
        (self.registers, self.reply_register) = (self.mark.registers, Register::Sink);
        if !self.mark.used_float {
            self.registers[FIRST_FLOAT..].fill(0);
        }
    }

    /// Leaves nothing of the last task, so that how far it had run ahead cannot show.
    #[inline]
    pub fn reset(&mut self, rounding_mode: u8) {
        self.registers[..FIRST_FLOAT].fill(0);
        if std::mem::take(&mut self.used_float) {
            self.registers[FIRST_FLOAT..].fill(0);
        }
        self.reply_register = Register::Sink;
        self.float_flags = Flags::empty();
        self.rounding_mode = rounding_mode;
        self.committed_rounding_mode = rounding_mode;
        self.reservation = NO_RESERVATION;
    }

    /// Its state, and its integer registers.
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch_lines::<5>(self);
    }

    pub fn jump(&mut self, address: u64) {
        self.next = RESOLVE;
        self.target = address;
    }

    /// Says where the machine's reply to the coming request belongs.
    #[inline]
    pub fn expect_reply(&mut self, register: Register, widening: Widening) {
        self.reply_register = register;
        self.reply_widening = widening;
    }

    #[inline]
    pub fn accept_reply(&mut self, reply: u64) {
        let register = std::mem::replace(&mut self.reply_register, Register::Sink);
        self[register] = self.reply_widening.apply(reply);
    }

    #[inline]
    pub fn reserve(&mut self, address: u64) {
        self.reservation = address;
    }

    /// Gives up the reservation, and returns its address.
    #[inline]
    pub fn release(&mut self) -> u64 {
        std::mem::replace(&mut self.reservation, NO_RESERVATION)
    }

    /// The `fcsr` register.
    #[inline]
    pub fn float_control(&self) -> u8 {
        self.rounding_mode << 5 | self.float_flags.bits()
    }

    pub fn set_float_control(&mut self, value: u8) {
        self.rounding_mode = value >> 5;
        self.float_flags = Flags::from_bits_truncate(value);
    }
}

impl Index<Register> for Hart {
    type Output = u64;

    #[inline(always)]
    fn index(&self, register: Register) -> &u64 {
        &self.registers[register as usize]
    }
}

impl IndexMut<Register> for Hart {
    #[inline(always)]
    fn index_mut(&mut self, register: Register) -> &mut u64 {
        &mut self.registers[register as usize]
    }
}
