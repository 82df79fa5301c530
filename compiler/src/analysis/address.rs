//! Addresses as sums of terms, and which of them a task should be placed by.

use super::cfg::{Cfg, Loop};
use super::effects::is_pure;
use super::induction::Induction;
use crate::llvm::{Block, Function, Opcode::*, Value};

/// What a `getelementptr` adds to its base.
#[derive(Debug, Default)]
pub struct Offset {
    pub bytes: i64,
    /// Variable indices, each with its element's size.
    pub terms: Vec<(Value, i64)>,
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
        inside = inside.element(0);
        let size = module.size_of(inside) as i64;
        match index.as_integer() {
            Some(index) => offset.bytes = offset.bytes.wrapping_add(index.wrapping_mul(size)),
            None => offset.terms.push((index, size)),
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

/// How far `value` moves in each iteration. It ignores overflow, so it may guide only placement.
fn stride(value: Value, of: &Loop, depth: u32) -> Option<i64> {
    if !of.defines(value) {
        return Some(0);
    }
    let inner = |value| stride(value, of, depth.checked_sub(1)?);
    let operand = |index| inner(value.operand(index));
    match value.opcode()? {
        LLVMPHI if value.parent() == of.header => Induction::of(value, of)?.constant_step(),
        LLVMAdd => operand(0)?.checked_add(operand(1)?),
        LLVMOr if value.is_disjoint_or() => operand(0)?.checked_add(operand(1)?),
        LLVMSub => operand(0)?.checked_sub(operand(1)?),
        LLVMMul => operand(0)?.checked_mul(value.operand(1).as_integer()?),
        LLVMShl => operand(0)?.checked_mul(1 << (value.operand(1).as_integer()? & 31)),
        LLVMSExt | LLVMZExt | LLVMTrunc => operand(0),
        LLVMGetElementPtr => {
            offset(value)?.terms.iter().try_fold(operand(0)?, |total, &(index, size)| {
                total.checked_add(inner(index)?.checked_mul(size)?)
            })
        }
        _ => None,
    }
}

/// An access that moves a fixed number of bytes in each iteration.
#[derive(Clone, Copy, Debug)]
pub struct Stream {
    pub address: Value,
    pub stride: i64,
    pub is_store: bool,
}

/// A loop's strided stores, or its strided loads if it has none; the lowest of a structure first.
pub fn streams(of: &Loop) -> Vec<Stream> {
    let stream = |access: Value| {
        let is_store = access.is(LLVMStore);
        let address = (is_store || access.is(LLVMLoad)).then(|| access.operand(is_store.into()))?;
        let stride = stride(address, of, DEPTH)?;
        (stride != 0 && stride.unsigned_abs() < 1 << 32).then_some(Stream {
            address,
            stride,
            is_store,
        })
    };
    let mut streams: Vec<Stream> = of.instructions().filter_map(stream).collect();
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
/// by a store that it seldom makes would only crowd one tile, unless the user chose the task.
pub fn always_stored_address(function: Function, cfg: &Cfg, is_chosen: bool) -> Option<Value> {
    let returns: Vec<_> = cfg.order.iter().filter(|block| block.terminator().is(LLVMRet)).collect();
    let is_certain = |&block: &Block| returns.iter().all(|&&end| cfg.dominates(block, end));
    let blocks = cfg.order.iter().copied().filter(|block| is_chosen || is_certain(block));
    let parameters = function.parameters();
    stored_address(blocks, |value| parameters.contains(&value))
}
