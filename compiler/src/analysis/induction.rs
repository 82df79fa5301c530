//! Variables that advance by a fixed step, and the exit tests that count them.

use super::address::{constant_offset, offset};
use super::cfg::{Cfg, Loop};
use crate::llvm::{Block, Opcode::*, Predicate::*, Value};

/// A header phi that gains `factor` times `scale` in each iteration (in bytes, for a pointer).
#[derive(Clone, Copy, Debug)]
pub struct Induction {
    pub phi: Value,
    /// A loop invariant; absent if the step is constant.
    pub factor: Option<Value>,
    pub scale: i64,
}

/// Splits a value into a base and the constant that the loop adds to it.
fn strip_constants(mut value: Value, of: &Loop) -> (Value, i64) {
    let mut total = 0i64;
    while of.defines(value) {
        let is_sum = value.is(LLVMAdd) || value.is_disjoint_or();
        let added = if is_sum { value.operand(1).as_integer() } else { constant_offset(value) };
        let Some(added) = added else { break };
        (value, total) = (value.operand(0), total.wrapping_add(added));
    }
    (value, total)
}

impl Induction {
    pub fn of(phi: Value, of: &Loop) -> Option<Self> {
        let is_scalar = phi.ty().is_pointer() || phi.ty().integer_bits().is_some_and(|n| n <= 64);
        if !phi.is_phi() || phi.parent() != of.header || !is_scalar {
            return None;
        }
        let next = phi.incoming_from(of.latch());
        let (base, scale) = strip_constants(next, of);
        if base == phi {
            return Some(Self { phi, factor: None, scale });
        }
        let (factor, scale) = match (next.opcode()?, &next.operands()[..]) {
            (LLVMAdd, &[left, right]) if left == phi => (right, 1),
            (LLVMAdd, &[left, right]) if right == phi => (left, 1),
            (LLVMSub, &[left, right]) if left == phi => (right, -1),
            (LLVMGetElementPtr, &[base, ..]) if base == phi => {
                let offset = offset(next).filter(|offset| offset.bytes == 0)?;
                <[_; 1]>::try_from(offset.terms).ok()?[0]
            }
            _ => return None,
        };
        let fits = factor.ty().register_bits().is_some();
        (fits && !of.defines(factor)).then_some(Self { phi, factor: Some(factor), scale })
    }

    pub fn constant_step(&self) -> Option<i64> {
        self.factor.is_none().then_some(self.scale)
    }
}

/// The relation between a counter and its bound under which a loop goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Differs,
    Ordered { rising: bool, signed: bool, inclusive: bool },
}

/// An exit test that every iteration makes, of an induction against a loop invariant.
#[derive(Clone, Copy, Debug)]
pub struct Count {
    pub exiting: Block,
    pub exit: Block,
    pub induction: Induction,
    /// What is tested is the phi plus this constant, or else its next value; perhaps truncated.
    pub lead: Option<i64>,
    pub bound: Value,
    pub relation: Relation,
}

/// The block outside that a two-way branch leaves for, and whether it does so on true.
pub fn exit_of(exiting: Block, of: &Loop) -> Option<(Block, bool)> {
    exiting.terminator().condition()?;
    let successors = exiting.successors();
    let leaves_on_true = !of.contains(successors[0]);
    (leaves_on_true == of.contains(successors[1]))
        .then(|| (successors[usize::from(!leaves_on_true)], leaves_on_true))
}

impl Count {
    pub fn of(index: usize, cfg: &Cfg) -> Option<Self> {
        let of = &cfg.loops[index];
        let is_certain = |&&block: &&Block| {
            cfg.loop_of(block) == Some(index) && cfg.dominates(block, of.latch())
        };
        of.blocks.iter().rev().filter(is_certain).find_map(|&block| Self::at(block, of))
    }

    fn at(exiting: Block, of: &Loop) -> Option<Self> {
        let (exit, leaves_on_true) = exit_of(exiting, of)?;
        let test = exiting.terminator().condition().filter(|test| test.is(LLVMICmp))?;
        let is_swapped = of.defines(test.operand(1));
        let bound = test.operand((!is_swapped).into());
        let mut counter = test.operand(is_swapped.into());
        if counter.is(LLVMTrunc) {
            counter = counter.operand(0);
        }
        if of.defines(bound) || bound.ty().register_bits().is_none_or(|bits| bits < 8) {
            return None;
        }
        let (base, lead) = strip_constants(counter, of);
        let (induction, lead) = match Induction::of(base, of) {
            Some(induction) => (induction, Some(lead)),
            None => {
                let is_next = |phi: &Value| phi.incoming_from(of.latch()) == counter;
                (Induction::of(of.header.phis().into_iter().find(is_next)?, of)?, None)
            }
        };

        let ordered = |less: bool, signed, inclusive: bool| Relation::Ordered {
            rising: less ^ is_swapped ^ leaves_on_true,
            signed,
            inclusive: inclusive ^ leaves_on_true,
        };
        let relation = match test.predicate() {
            LLVMIntEQ => leaves_on_true.then_some(Relation::Differs)?,
            LLVMIntNE => (!leaves_on_true).then_some(Relation::Differs)?,
            LLVMIntULT => ordered(true, false, false),
            LLVMIntULE => ordered(true, false, true),
            LLVMIntUGT => ordered(false, false, false),
            LLVMIntUGE => ordered(false, false, true),
            LLVMIntSLT => ordered(true, true, false),
            LLVMIntSLE => ordered(true, true, true),
            LLVMIntSGT => ordered(false, true, false),
            LLVMIntSGE => ordered(false, true, true),
        };
        Some(Self { exiting, exit, induction, lead, bound, relation })
    }

    /// About how many iterations there are, if that is a constant.
    pub fn estimate(&self, of: &Loop) -> Option<u64> {
        let start = self.induction.phi.incoming_from(of.preheader()).as_integer()?;
        let first = start.wrapping_add(self.lead?);
        let distance = self.bound.as_integer()?.abs_diff(first);
        let steps = distance.checked_div(self.induction.constant_step()?.unsigned_abs())?;
        Some(steps.saturating_add(1))
    }
}
