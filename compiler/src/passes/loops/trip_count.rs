//! Computes, before a loop, how many times its counted exit is not taken.

use crate::analysis::induction::{Count, Induction, Relation};
use crate::llvm::{Builder, Opcode::*, Predicate::*, Type, Value};

/// An induction's step, as an integer of type `ty`.
pub fn step(builder: &Builder, induction: &Induction, ty: Type) -> Value {
    let scale = builder.resize(builder.word(induction.scale as u64), ty, true);
    let scaled = |factor| builder.mul(builder.resize(builder.freeze(factor), ty, true), scale);
    induction.factor.map_or(scale, scaled)
}

/// Returns that number, one less than the iterations, and whether it is exact. It is not if the counter might wrap or miss its bound.
pub fn compute(builder: &Builder, count: &Count, start: Value) -> (Value, Value) {
    let mut bound = builder.bits(builder.freeze(count.bound));
    let (ty, truth) = (bound.ty(), builder.module.truth(true));
    let (zero, one) = (ty.zero(), ty.constant(1));
    let mut step = step(builder, &count.induction, ty);
    let lead = count.lead.map_or(step, |lead| builder.resize(builder.word(lead as u64), ty, true));
    let mut first =
        builder.add(builder.resize(builder.bits(builder.freeze(start)), ty, true), lead);
    let divide = |opcode, distance, by: Value| {
        builder.binary(opcode, distance, builder.select(builder.is_zero(by), one, by))
    };

    let (last, is_exact) = match count.relation {
        Relation::Differs => {
            let falls = builder.compare(LLVMIntSLT, step, zero);
            let size = builder.select(falls, builder.sub(zero, step), step);
            let distance =
                builder.select(falls, builder.sub(first, bound), builder.sub(bound, first));
            let lands = || {
                let moves = builder.compare(LLVMIntNE, size, zero);
                builder.and(moves, builder.is_zero(divide(LLVMURem, distance, size)))
            };
            (divide(LLVMUDiv, distance, size), if size == one { truth } else { lands() })
        }
        Relation::Ordered { rising, signed, inclusive } => {
            // Flipping bits turns every case into an unsigned counter that rises.
            let sign = i64::MIN >> (64 - ty.integer_bits().expect("it is an integer"));
            let flip = ty.constant(if signed { sign } else { 0 } ^ if rising { 0 } else { -1 });
            [first, bound] = [first, bound].map(|value| builder.binary(LLVMXor, value, flip));
            if !rising {
                step = builder.sub(zero, step);
            }
            let mut is_exact = builder.compare(LLVMIntSGT, step, zero);
            if inclusive || step != one {
                let room = if inclusive { LLVMIntULT } else { LLVMIntULE };
                is_exact =
                    builder.and(is_exact, builder.compare(room, bound, builder.sub(zero, step)));
            }
            if inclusive {
                bound = builder.add(bound, one);
            }
            let steps = divide(LLVMUDiv, builder.sub(builder.sub(bound, first), one), step);
            let goes_on = builder.compare(LLVMIntULT, first, bound);
            (builder.select(goes_on, builder.add(steps, one), zero), is_exact)
        }
    };
    (builder.pack(last), is_exact)
}
