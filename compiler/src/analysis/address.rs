//! Addresses as sums of terms, and which of them a task should be placed by.

use super::cfg::{Cfg, Loop};
use super::effects::{is_lifetime_marker, is_pure, may_write};
use super::induction::Induction;
use crate::llvm::{Block, Function, Opcode::*, Value};

/// What a `getelementptr` adds to its base.
#[derive(Debug, Default)]
pub struct Offset {
    pub bytes: i64,
    /// Variable indices, each with its element's size.
    pub terms: Vec<(Value, i64)>,
    /// The size of the array that the last of them indexes, if its type says.
    pub array_bytes: Option<u64>,
}

pub fn offset(address: Value) -> Option<Offset> {
    if !address.is(LLVMGetElementPtr) || !address.ty().is_pointer() {
        return None;
    }
    let module = address.parent().function().module();
    let (mut offset, mut inside) = (Offset::default(), address.indexed_type().array(0));
    for &index in &address.operands()[1..] {
        if inside.is_structure() {
            let field = index.as_integer()? as u32;
            offset.bytes = offset.bytes.wrapping_add(module.field_offset(inside, field) as i64);
            inside = inside.element(field);
            continue;
        }
        let array = inside;
        inside = inside.element(0);
        let size = module.size_of(inside) as i64;
        match index.as_integer() {
            Some(index) => offset.bytes = offset.bytes.wrapping_add(index.wrapping_mul(size)),
            None => {
                offset.terms.push((index, size));
                // Arrays of no or one element end structures that are allocated longer.
                offset.array_bytes = Some(module.size_of(array)).filter(|&it| it > size as u64);
            }
        }
    }
    Some(offset)
}

pub fn constant_offset(address: Value) -> Option<i64> {
    offset(address).filter(|offset| offset.terms.is_empty()).map(|offset| offset.bytes)
}

/// Splits an address into a base and a constant number of bytes.
pub fn base_and_offset(mut address: Value) -> (Value, i64) {
    let mut total = 0i64;
    while let Some(bytes) = constant_offset(address) {
        (address, total) = (address.operand(0), total.wrapping_add(bytes));
    }
    (address, total)
}

/// The pointer that an address is indexed from.
pub fn root(mut address: Value) -> Value {
    while address.is(LLVMGetElementPtr) {
        address = address.operand(0);
    }
    address
}

/// Expressions are followed no deeper than this.
const DEPTH: u32 = 8;

/// What a phi of a loop inside `of` holds when that loop is entered.
pub fn entry_value(phi: Value, of: &Loop) -> Option<Value> {
    let position = |block| of.blocks.get_index_of(&block);
    let mut incoming = <[_; 2]>::try_from(phi.incoming()).ok()?;
    incoming.sort_by_key(|entry| position(entry.1));
    let [first, second] = incoming.map(|entry| position(entry.1) < position(phi.parent()));
    (first && !second && phi.parent() != of.header).then_some(incoming[0].0)
}

/// A value as a sum of multiples of a loop's header phis and invariants, when its inner loops are
/// at their starts. It ignores overflow, so it may guide only choices that cannot be wrong.
#[derive(Debug, Default)]
pub struct Linear {
    pub terms: Vec<(Value, i64)>,
    pub constant: i64,
}

impl Linear {
    pub fn of(value: Value, of: &Loop) -> Option<Self> {
        let mut sum = Self::default();
        sum.add(value, 1, of, DEPTH).map(|()| sum)
    }

    fn add(&mut self, value: Value, times: i64, of: &Loop, depth: u32) -> Option<()> {
        if let Some(constant) = value.as_integer() {
            self.constant = self.constant.wrapping_add(constant.wrapping_mul(times));
            return Some(());
        } else if !of.defines(value) || value.is_phi() && value.parent() == of.header {
            // LLVM hoists the constant part of `p[i + 3]` out of the loop.
            let (base, bytes) = base_and_offset(value);
            self.constant = self.constant.wrapping_add(bytes.wrapping_mul(times));
            self.terms.push((base, times));
            return Some(());
        }
        let number = |index| value.operand(index).as_integer();
        let parts = match value.opcode()? {
            LLVMPHI => vec![(entry_value(value, of)?, 1)],
            LLVMAdd => vec![(value.operand(0), 1), (value.operand(1), 1)],
            LLVMOr if value.is_disjoint_or() => vec![(value.operand(0), 1), (value.operand(1), 1)],
            LLVMSub => vec![(value.operand(0), 1), (value.operand(1), -1)],
            LLVMMul => vec![(value.operand(0), number(1)?)],
            LLVMShl => vec![(value.operand(0), 1 << (number(1)? & 31))],
            LLVMSExt | LLVMZExt | LLVMTrunc => vec![(value.operand(0), 1)],
            LLVMGetElementPtr => {
                let Offset { bytes, terms, .. } = offset(value)?;
                self.constant = self.constant.wrapping_add(bytes.wrapping_mul(times));
                [vec![(value.operand(0), 1)], terms].concat()
            }
            _ => return None,
        };
        let depth = depth.checked_sub(1)?;
        parts
            .into_iter()
            .try_for_each(|(part, by)| self.add(part, times.checked_mul(by)?, of, depth))
    }

    /// For comparing sums. The order differs from run to run, so nothing else may depend on it.
    pub fn sorted_terms(&self) -> Vec<(Value, i64)> {
        let mut terms = self.terms.clone();
        terms.sort_unstable();
        terms
    }

    /// How far it moves in each iteration.
    pub fn stride(&self, of: &Loop) -> Option<i64> {
        let mut moving = self.terms.iter().filter(|term| of.defines(term.0));
        moving.try_fold(0i64, |total, &(phi, times)| {
            total.checked_add(Induction::of(phi, of)?.constant_step()?.checked_mul(times)?)
        })
    }
}

/// An access that moves a fixed number of bytes in each iteration.
#[derive(Clone, Copy, Debug)]
pub struct Stream {
    pub access: Value,
    pub address: Value,
    pub stride: i64,
    pub is_store: bool,
}

/// The addresses that an instruction uses or hands to a callee, and whether it may store to each.
pub fn accesses(instruction: Value) -> Vec<(Value, bool)> {
    if let Some(callee) = instruction.callee().filter(|_| !is_lifetime_marker(instruction)) {
        let arguments = instruction.arguments().into_iter().enumerate();
        let stores = |index| may_write(instruction) && !callee.parameter_has(index, "readonly");
        let pointers = arguments.filter(|(_, argument)| argument.ty().is_pointer());
        return pointers.map(|(index, pointer)| (pointer, stores(index))).collect();
    }
    match instruction.opcode() {
        Some(LLVMLoad) => vec![(instruction.operand(0), false)],
        Some(LLVMStore) => vec![(instruction.operand(1), true)],
        _ => Vec::new(),
    }
}

/// A loop's strided stores, or its strided loads if it has none; the lowest of a structure first.
pub fn streams(of: &Loop) -> Vec<Stream> {
    let stream = |access: Value, (address, is_store): (Value, bool)| {
        let stride = Linear::of(address, of)?
            .stride(of)
            .filter(|&it| it != 0 && it.unsigned_abs() < 1 << 32)?;
        Some(Stream { access, address, stride, is_store })
    };
    let streams_of = |at| accesses(at).into_iter().filter_map(move |it| stream(at, it));
    let mut streams: Vec<Stream> = of.instructions().flat_map(streams_of).collect();
    if streams.iter().any(|stream| stream.is_store) {
        streams.retain(|stream| stream.is_store);
    }
    if let Some(first) = streams.first() {
        let base = base_and_offset(first.address).0;
        streams.sort_by_key(|stream| match base_and_offset(stream.address) {
            (from, bytes) if from == base => bytes,
            _ => i64::MAX,
        });
    }
    streams
}

/// Whether arithmetic alone yields `value` from values that are `known`.
pub fn is_computable(value: Value, known: &impl Fn(Value) -> bool, depth: u32) -> bool {
    let from = |operand| is_computable(operand, known, depth - 1);
    !value.is_local()
        || known(value)
        || depth > 0 && is_pure(value) && value.operands().into_iter().all(from)
}

/// The address that `blocks` store to, if those that are `known` in advance are all of one object.
pub fn stored_address(
    blocks: impl Iterator<Item = Block>,
    known: impl Fn(Value) -> bool,
) -> Option<Value> {
    let stores = blocks.flat_map(Block::instructions).filter(|store| store.is(LLVMStore));
    let addresses: Vec<Value> = stores
        .map(|store| store.operand(1))
        .filter(|&address| !root(address).is(LLVMAlloca) && is_computable(address, &known, 4))
        .collect();
    let lowest = *addresses.iter().min_by_key(|&&address| base_and_offset(address).1)?;
    let base = base_and_offset(lowest).0;
    addresses.iter().all(|&address| base_and_offset(address).0 == base).then_some(lowest)
}

/// The address that every call of `function` stores to, in terms of its parameters. Placing a task
/// by a store that it seldom makes would only crowd one tile.
pub fn always_stored_address(function: Function, cfg: &Cfg) -> Option<Value> {
    let returns: Vec<_> = cfg.order.iter().filter(|block| block.terminator().is(LLVMRet)).collect();
    let is_certain = |&block: &Block| returns.iter().all(|&&end| cfg.dominates(block, end));
    let blocks = cfg.order.iter().copied().filter(is_certain);
    let parameters = function.parameters();
    stored_address(blocks, |value| parameters.contains(&value))
}
