//! What each instruction does.

use swarmsim_abi::instruction::Service;
use swarmsim_machine::workload::{AccessKind, EffectKind, Op, Query};

use super::mode::Mode;
use crate::code::{Code, FINISH};
use crate::float;
use crate::hart::{Hart, Widening};
use crate::isa::{AtomicOperation, Csr, Decoded, Kind, Register};

/// What follows a step.
pub enum Flow {
    Next,
    /// Go to the step's own target.
    Taken,
    /// Go to this index.
    Jump(u32),
    /// Go to the hart's target address.
    Resolve,
    Print,
    /// Take the step as one of this more general kind.
    Instead(Kind),
    /// The mode has declined the access at this address, of this size.
    Declined(AccessKind, u64, u8),
    Request(Op),
}

const FAULT: Flow = Flow::Request(Op::Effect(EffectKind::Fault));

/// Carries out `step`, which is at `index`. Its `kind` is a constant in each caller.
#[inline(always)]
pub fn execute(
    kind: Kind,
    step: &Decoded,
    (index, fuel): (impl Fn() -> usize, impl Fn() -> isize),
    hart: &mut Hart,
    code: &Code,
    mode: &mut impl Mode,
) -> Flow {
    use Kind::*;

    // Closures, so that each instruction reads only the operands that it has.
    let a = || hart[step.rs1];
    let b = || hart[step.rs2];
    let immediate = || step.immediate as u64;
    let site = || &code.sites[index()];
    let branch = |taken| if taken { Flow::Taken } else { Flow::Next };

    hart[step.rd] = match kind {
        Lui => immediate(),
        Auipc => site().address.wrapping_add(immediate()),

        Addi => a().wrapping_add(immediate()),
        Slti => ((a() as i64) < immediate() as i64).into(),
        Sltiu => (a() < immediate()).into(),
        Xori => a() ^ immediate(),
        Ori => a() | immediate(),
        Andi => a() & immediate(),
        Slli => a() << immediate(),
        Srli => a() >> immediate(),
        Srai => (a() as i64 >> immediate()) as u64,

        Add => a().wrapping_add(b()),
        Sub => a().wrapping_sub(b()),
        Sll => a() << (b() % 64),
        Slt => ((a() as i64) < b() as i64).into(),
        Sltu => (a() < b()).into(),
        Xor => a() ^ b(),
        Srl => a() >> (b() % 64),
        Sra => (a() as i64 >> (b() % 64)) as u64,
        Or => a() | b(),
        And => a() & b(),

        Addiw => word(a().wrapping_add(immediate())),
        Slliw => word(a() << immediate()),
        Srliw => word(low(a()) >> immediate()),
        Sraiw => (a() as i32 >> immediate()) as u64,
        Addw => word(a().wrapping_add(b())),
        Subw => word(a().wrapping_sub(b())),
        Sllw => word(a() << (b() % 32)),
        Srlw => word(low(a()) >> (b() % 32)),
        Sraw => (a() as i32 >> (b() % 32)) as u64,

        Mul => a().wrapping_mul(b()),
        Mulh => ((i128::from(a() as i64) * i128::from(b() as i64)) >> 64) as u64,
        Mulhsu => ((i128::from(a() as i64) * i128::from(b())) >> 64) as u64,
        Mulhu => ((u128::from(a()) * u128::from(b())) >> 64) as u64,
        Div => quotient(a(), b()),
        Divu => a().checked_div(b()).unwrap_or(u64::MAX),
        Rem => remainder(a(), b()),
        Remu => a().checked_rem(b()).unwrap_or(a()),
        Mulw => word(a().wrapping_mul(b())),
        Divw => word(quotient(word(a()), word(b()))),
        Divuw => word(low(a()).checked_div(low(b())).unwrap_or(u64::MAX)),
        Remw => word(remainder(word(a()), word(b()))),
        Remuw => word(low(a()).checked_rem(low(b())).unwrap_or(a())),

        Lb | Lbu => return load::<1>(kind, step, fuel, hart, mode),
        Lh | Lhu => return load::<2>(kind, step, fuel, hart, mode),
        Lw | Lwu | Flw => return load::<4>(kind, step, fuel, hart, mode),
        Ld | Fld => return load::<8>(kind, step, fuel, hart, mode),
        Sb => return store::<1>(step, fuel, hart, mode),
        Sh => return store::<2>(step, fuel, hart, mode),
        Sw => return store::<4>(step, fuel, hart, mode),
        Sd => return store::<8>(step, fuel, hart, mode),

        Beq => return branch(a() == b()),
        Bne => return branch(a() != b()),
        Blt => return branch((a() as i64) < b() as i64),
        Bge => return branch(a() as i64 >= b() as i64),
        Bltu => return branch(a() < b()),
        Bgeu => return branch(a() >= b()),
        Jal => {
            hart[step.rd] = site().next_address();
            return Flow::Taken;
        }
        Jalr => {
            hart.target = a().wrapping_add(immediate()) & !1;
            hart[step.rd] = site().next_address();
            return Flow::Jump(code.recent_index(hart.target));
        }

        Single => return if float::execute::<f32>(step, hart) { Flow::Next } else { FAULT },
        Double => return if float::execute::<f64>(step, hart) { Flow::Next } else { FAULT },
        AddDouble => return common_float(step, hart, |[a, b, _]| a + b),
        SubtractDouble => return common_float(step, hart, |[a, b, _]| a - b),
        MultiplyDouble => return common_float(step, hart, |[a, b, _]| a * b),
        MultiplyAddDouble => return common_float(step, hart, |[a, b, c]| a.mul_add(b, c)),
        NegatedMultiplySubtractDouble => {
            return common_float(step, hart, |[a, b, c]| (-a).mul_add(b, c));
        }

        LoadReserved | StoreConditional | AtomicLoad => return begin_atomic(step, hart),
        AtomicStore => return end_atomic(step, hart),

        Csrrw | Csrrs | Csrrc => match access_csr(step, hart) {
            Some(old) => old.into(),
            None => return Flow::Request(Op::Effect(EffectKind::SystemCall)),
        },
        Ecall | FenceI => return Flow::Request(Op::Effect(EffectKind::SystemCall)),
        Ebreak | Illegal => return FAULT,

        Enqueue => return Flow::Request(Op::Enqueue),
        Service => return service(step, hart),
        Print => return Flow::Print,
        Goto => return Flow::Taken,
        Resolve => return Flow::Resolve,
        Finish => {
            return Flow::Request(if hart.rounding_mode == hart.committed_rounding_mode {
                Op::Finish { flags: hart.float_flags.bits() }
            } else {
                Op::Effect(EffectKind::FloatEnvironment)
            });
        }
    };
    Flow::Next
}

/// The low 32 bits, sign-extended.
#[inline(always)]
fn word(value: u64) -> u64 {
    value as i32 as u64
}

/// The low 32 bits, zero-extended.
#[inline(always)]
fn low(value: u64) -> u64 {
    (value as u32).into()
}

#[inline(always)]
fn quotient(a: u64, b: u64) -> u64 {
    if b == 0 { u64::MAX } else { (a as i64).wrapping_div(b as i64) as u64 }
}

#[inline(always)]
fn remainder(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { (a as i64).wrapping_rem(b as i64) as u64 }
}

#[inline(always)]
fn widening(load: Kind) -> Widening {
    // A table spares a branch where the kind is not a constant.
    const FROM_LB: [Widening; 9] = {
        let (zero, boxed) = (Widening::ZERO, Widening::NAN_BOX);
        [
            Widening::sign(1),
            Widening::sign(2),
            Widening::sign(4),
            zero,
            zero,
            zero,
            zero,
            boxed,
            zero,
        ]
    };
    FROM_LB[load as usize - Kind::Lb as usize]
}

#[inline(always)]
fn load<const SIZE: usize>(
    kind: Kind,
    step: &Decoded,
    fuel: impl Fn() -> isize,
    hart: &mut Hart,
    mode: &mut impl Mode,
) -> Flow {
    if matches!(kind, Kind::Flw | Kind::Fld) {
        hart.used_float = true;
    }
    let address = hart[step.rs1].wrapping_add(step.immediate as u64);
    let Some(value) = mode.load::<SIZE>(address, fuel) else {
        return Flow::Declined(AccessKind::Load, address, SIZE as u8);
    };
    hart[step.rd] = widening(kind).apply(value);
    Flow::Next
}

#[inline(always)]
fn store<const SIZE: usize>(
    step: &Decoded,
    fuel: impl Fn() -> isize,
    hart: &mut Hart,
    mode: &mut impl Mode,
) -> Flow {
    let address = hart[step.rs1].wrapping_add(step.immediate as u64);
    match mode.store::<SIZE>(address, hart[step.rs2], fuel) {
        Some(()) => Flow::Next,
        None => Flow::Declined(AccessKind::Store, address, SIZE as u8),
    }
}

/// The op with which `step` asks the machine for its access.
#[inline(always)]
pub fn ask_for(
    step: &Decoded,
    (kind, address, size): (AccessKind, u64, u8),
    hart: &mut Hart,
) -> Op {
    if kind == AccessKind::Store {
        return Op::Store { address, size, value: hart[step.rs2] };
    }
    hart.expect_reply(step.rd, widening(step.kind));
    Op::Load { address, size }
}

#[inline(always)]
fn common_float(step: &Decoded, hart: &mut Hart, operate: impl FnOnce([f64; 3]) -> f64) -> Flow {
    if float::try_plainly(step, hart, operate) { Flow::Next } else { Flow::Instead(Kind::Double) }
}

/// Tasks are atomic as a whole, so an atomic instruction is only its plain accesses.
#[inline(always)]
fn begin_atomic(step: &Decoded, hart: &mut Hart) -> Flow {
    let (address, value, size) = (hart[step.rs1], hart[step.rs2], step.atomic_size());
    if address & (u64::from(size) - 1) != 0 {
        return FAULT;
    }
    let destination = match step.kind {
        Kind::StoreConditional => {
            let fails = hart.release() != address;
            hart[step.rd] = fails.into();
            return if fails {
                Flow::Next
            } else {
                Flow::Request(Op::Store { address, size, value })
            };
        }
        Kind::LoadReserved => {
            hart.reserve(address);
            step.rd
        }
        _ => Register::Loaded,
    };
    hart.expect_reply(destination, Widening::sign(size));
    Flow::Request(Op::Load { address, size })
}

#[inline(always)]
fn end_atomic(step: &Decoded, hart: &mut Hart) -> Flow {
    let (address, old, size) = (hart[step.rs1], hart[Register::Loaded], step.atomic_size());
    let value = combine(step, old, Widening::sign(size).apply(hart[step.rs2]));
    hart[step.rd] = old;
    Flow::Request(Op::Store { address, size, value })
}

/// Sign extension keeps both the signed and the unsigned order of 32-bit operands.
#[inline(never)]
fn combine(step: &Decoded, old: u64, operand: u64) -> u64 {
    match step.atomic_operation() {
        AtomicOperation::Swap => operand,
        AtomicOperation::Add => old.wrapping_add(operand),
        AtomicOperation::Xor => old ^ operand,
        AtomicOperation::And => old & operand,
        AtomicOperation::Or => old | operand,
        AtomicOperation::Min => (old as i64).min(operand as i64) as u64,
        AtomicOperation::Max => (old as i64).max(operand as i64) as u64,
        AtomicOperation::MinUnsigned => old.min(operand),
        AtomicOperation::MaxUnsigned => old.max(operand),
    }
}

/// Updates a field of `fcsr` and returns its old value. The counters need an effect instead.
#[inline(never)]
fn access_csr(step: &Decoded, hart: &mut Hart) -> Option<u8> {
    let (shift, mask) = match step.csr()? {
        Csr::FloatFlags => (0, 0x1f),
        Csr::RoundingMode => (5, 0xe0),
        Csr::FloatControl => (0, 0xff),
        Csr::Counter => return None,
    };
    let old = hart.float_control();
    let operand = (hart[step.rs1] as u8 | step.small_operand()) << shift & mask;
    hart.set_float_control(match step.kind {
        Kind::Csrrs => old | operand,
        Kind::Csrrc => old & !operand,
        _ => old & !mask | operand,
    });
    Some((old & mask) >> shift)
}

#[inline(always)]
fn service(step: &Decoded, hart: &mut Hart) -> Flow {
    let (a, b) = (hart[step.rs1], hart[step.rs2]);
    hart.expect_reply(step.rd, Widening::ZERO);
    Flow::Request(match step.service() {
        Service::Finish => return Flow::Jump(FINISH),
        Service::Run => Op::RunTasks,
        Service::Deepen => Op::Deepen { max_timestamp: a },
        Service::Undeepen => Op::Undeepen,
        Service::Serialize
        | Service::DiscardLaterTasks
        | Service::RegionBegin
        | Service::RegionEnd => Op::Effect(EffectKind::Serialize),
        Service::TakeFloatFlags => Op::Effect(EffectKind::FloatEnvironment),
        Service::Heartbeat => Op::Heartbeat,
        Service::Allocate => Op::Allocate { bytes: a, alignment: b },
        Service::Free => Op::Free { address: a },
        Service::BlockSize => Op::BlockSize { address: a },
        Service::Timestamp => Op::Query(Query::Timestamp),
        Service::SuperTimestamp => Op::Query(Query::SuperTimestamp),
        Service::ThreadId => Op::Query(Query::ThreadId),
        Service::ThreadCount => Op::Query(Query::ThreadCount),
        Service::TileId => Op::Query(Query::TileId),
        Service::TileCount => Op::Query(Query::TileCount),
        Service::Timed => Op::Query(Query::Timed),
        // It prints once simulated time has caught up, if the task has not aborted by then.
        Service::Print => Op::Pause,
    })
}
