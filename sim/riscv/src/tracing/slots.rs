//! Finds accesses to per-thread or per-tile slots, such as `counts[tid()]`.
//!
//! Each value has a slope: how much larger it would be if the thread's or tile's number were one higher.
//! Slopes follow the arithmetic that compilers use for indexing; anything else has none.

use hashbrown::HashMap;
use swarmsim_abi::instruction::Service;
use swarmsim_machine::workload::Layout;

use crate::hart::Hart;
use crate::isa::{Decoded, Kind, Register};

#[derive(Debug)]
pub struct Slots {
    /// The one that gives the number.
    service: Service,
    registers: [i64; Register::COUNT],
    /// The nonzero slopes of values on the task's stack, by address.
    spilled: HashMap<u64, i64>,
    /// That of the last instruction's address if it is an access, or of its hint if it is an enqueue.
    pub slope: i64,
}

impl Slots {
    pub fn new(service: Service) -> Self {
        Self { service, registers: [0; Register::COUNT], spilled: HashMap::new(), slope: 0 }
    }

    /// Follows an instruction that `hart` is about to run.
    pub fn follow(&mut self, step: &Decoded, hart: &Hart) {
        use Kind::*;

        let (a, b) = (hart[step.rs1], hart[step.rs2]);
        let (slope_a, slope_b) =
            (self.registers[step.rs1 as usize], self.registers[step.rs2 as usize]);
        let immediate = step.immediate as u64;
        let address = a.wrapping_add(immediate);
        self.slope = if step.kind == Enqueue { slope_b } else { slope_a };

        self.registers[step.rd as usize] = match step.kind {
            Service if step.service() == self.service => 1,
            Addi | Addiw => slope_a,
            Add | Addw => slope_a.wrapping_add(slope_b),
            Sub | Subw => slope_a.wrapping_sub(slope_b),
            Slli | Slliw => slope_a << immediate,
            Srli | Srai | Srliw | Sraiw => shifted_right(slope_a, immediate),
            Sll if slope_b == 0 => slope_a << (b % 64),
            Sllw if slope_b == 0 => slope_a << (b % 32),
            Mul | Mulw if slope_b == 0 => slope_a.wrapping_mul(b as i64),
            Mul | Mulw if slope_a == 0 => slope_b.wrapping_mul(a as i64),
            Andi => masked(slope_a, immediate),
            And if slope_b == 0 => masked(slope_a, b),
            And if slope_a == 0 => masked(slope_b, a),
            Ori => with_low_bits(slope_a, immediate),
            Or if slope_b == 0 => with_low_bits(slope_a, b),
            Or if slope_a == 0 => with_low_bits(slope_b, a),
            Lb | Lh | Lw | Ld | Lbu | Lhu | Lwu | Flw | Fld => {
                self.spilled.get(&address).copied().unwrap_or(0)
            }
            Sb | Sh | Sw | Sd => {
                if slope_b != 0 && Layout::default().stack_owner(address).is_some() {
                    self.spilled.insert(address, slope_b);
                } else {
                    self.spilled.remove(&address);
                }
                0
            }
            _ => 0,
        };
    }
}

/// A right shift is linear only if it undoes a left shift.
fn shifted_right(slope: i64, bits: u64) -> i64 {
    if u64::from(slope.trailing_zeros()) >= bits { slope >> bits } else { 0 }
}

/// A mask is a zero extension if it keeps at least a byte of the thread's number.
fn masked(slope: i64, mask: u64) -> i64 {
    let lowest_byte = 0xff_u64.unbounded_shl(slope.trailing_zeros());
    if mask & lowest_byte == lowest_byte { slope } else { 0 }
}

/// Setting bits below those that vary is an addition.
fn with_low_bits(slope: i64, bits: u64) -> i64 {
    if bits.unbounded_shr(slope.trailing_zeros()) == 0 { slope } else { 0 }
}
