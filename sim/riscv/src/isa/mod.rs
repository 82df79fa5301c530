//! RV64GC and the task instructions, decoded into a form that is quick to interpret.

mod compressed;
mod decode;
mod decode_float;
mod instruction;
mod register;

pub use decode::{decode, length};
pub use instruction::{AtomicOperation, Csr, Decoded, FloatOperation, Kind};
pub use register::Register;

/// The `count` bits of `word` that start at bit `low`.
fn field(word: u32, low: u32, count: u32) -> u32 {
    word >> low & ((1 << count) - 1)
}

/// Gathers an immediate. Each piece is (its lowest bit in `word`, its width, its lowest bit in the
/// immediate).
fn gather(word: u32, pieces: &[(u32, u32, u32)]) -> i32 {
    pieces.iter().map(|&(low, count, place)| field(word, low, count) << place).sum::<u32>() as i32
}

fn sign_extend(value: i32, bits: u32) -> i32 {
    value << (32 - bits) >> (32 - bits)
}
