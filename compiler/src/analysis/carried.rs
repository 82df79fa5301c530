//! The values that one iteration hands to the next, and how each can be kept from ordering them.

use hashbrown::HashMap;
use indexmap::IndexSet;

use super::cfg::Loop;
use super::induction::Induction;
use crate::llvm::{Block, Opcode::*, Value};

#[derive(Clone, Debug)]
pub enum Carried {
    /// Each iteration computes it from its own number.
    Induction(Induction),
    /// Iterations contribute to it in any order.
    Reduction(Reduction),
    /// Some iterations leave it alone, so it lives in a line of its own, written only on change.
    Cell,
    /// An iteration can compute it as the one before did, from that one's number and from memory.
    Repeatable,
    /// Each iteration must pass it on.
    Chained,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Multiply,
    And,
    Or,
    Xor,
    Extreme { greatest: bool, signed: bool },
    RealAdd,
    RealMultiply,
    RealExtreme { greatest: bool },
}

#[derive(Clone, Debug)]
pub struct Reduction {
    pub operator: Operator,
    /// The phi and every partial result in the loop.
    pub partials: IndexSet<Value>,
    /// For each exit block, the phi that carries the result out.
    pub results: HashMap<Block, Value>,
}

/// How `user` folds something into the partial result that is its operand number `position`.
fn operator(user: Value, position: usize) -> Option<Operator> {
    let extreme = |greatest, signed| Operator::Extreme { greatest, signed };
    let may_reorder = user.may_reassociate();
    Some(match user.opcode()? {
        LLVMAdd => Operator::Add,
        LLVMSub if position == 0 => Operator::Add,
        LLVMMul => Operator::Multiply,
        LLVMAnd => Operator::And,
        LLVMOr => Operator::Or,
        LLVMXor => Operator::Xor,
        // LLVM's spellings of `||` and `&&`.
        LLVMSelect if user.ty().integer_bits() == Some(1) => {
            match (user.operand(1).as_integer(), user.operand(2).as_integer()) {
                (Some(-1), _) => Operator::Or,
                (_, Some(0)) => Operator::And,
                _ => return None,
            }
        }
        LLVMFAdd if may_reorder => Operator::RealAdd,
        LLVMFSub if may_reorder && position == 0 => Operator::RealAdd,
        LLVMFMul if may_reorder => Operator::RealMultiply,
        _ => match user.intrinsic()?.split('.').next()? {
            "smax" => extreme(true, true),
            "smin" => extreme(false, true),
            "umax" => extreme(true, false),
            "umin" => extreme(false, false),
            "fmuladd" if may_reorder && position == 2 => Operator::RealAdd,
            "maxnum" if may_reorder => Operator::RealExtreme { greatest: true },
            "minnum" if may_reorder => Operator::RealExtreme { greatest: false },
            _ => return None,
        },
    })
}

impl Reduction {
    /// Exits that are `dead_ends` run inside the iteration, where no total exists.
    pub fn of(phi: Value, of: &Loop, dead_ends: &IndexSet<Block>) -> Option<Self> {
        phi.ty().register_bits()?;
        let (mut partials, mut results) = (IndexSet::from([phi]), HashMap::new());
        let mut next = 0;
        while let Some(&partial) = partials.get_index(next) {
            next += 1;
            for user in partial.users() {
                if of.defines(user) {
                    partials.insert(user);
                } else if dead_ends.contains(&user.parent())
                    || *results.entry(user.parent()).or_insert(user) != user
                {
                    return None;
                }
            }
        }

        let is_partial = |value: &Value| partials.contains(value);
        let mut found = None;
        for &member in partials.iter().skip(1).chain(results.values()) {
            let operands = member.operands();
            let used: Vec<_> =
                (0..operands.len()).filter(|&at| is_partial(&operands[at])).collect();
            let is_merge = member.is_phi() && used.len() == operands.len()
                || member.is(LLVMSelect) && used == [1, 2];
            if member.parent() == of.header && member.is_phi() || member.ty() != phi.ty() {
                return None;
            } else if !is_merge {
                let operator = operator(member, used[0]).filter(|_| used.len() == 1)?;
                if *found.get_or_insert(operator) != operator {
                    return None;
                }
            }
        }
        let operator = found.filter(|_| is_partial(&phi.incoming_from(of.latch())))?;
        Some(Self { operator, partials, results })
    }
}

/// Whether it yields the greater or the lesser of two integers.
fn is_extreme(value: Value) -> bool {
    value.is(LLVMCall) && matches!(operator(value, 0), Some(Operator::Extreme { .. }))
}

/// The instructions that can give a phi a new value, if some path leaves it as it was.
pub fn occasional_changes(phi: Value, of: &Loop) -> Option<Vec<Value>> {
    let mut sources = IndexSet::from([phi.incoming_from(of.latch())]);
    let mut next = 0;
    while let Some(&source) = sources.get_index(next) {
        next += 1;
        if source.is_phi() && of.defines(source) && source.parent() != of.header {
            sources.extend(source.operands());
        } else if source.is(LLVMSelect) && of.defines(source) {
            sources.extend([source.operand(1), source.operand(2)]);
        } else if is_extreme(source) && of.defines(source) {
            sources.extend(source.arguments());
        }
    }
    let is_change = |it: &Value| !it.is_phi() && !it.is(LLVMSelect) && !is_extreme(*it);
    // Values that trade places, as two buffers do, change all the time.
    let is_other = |&it: &Value| it != phi && it.is_phi() && it.parent() == of.header;
    let is_traded = sources.iter().any(|it| is_other(it) && Induction::of(*it, of).is_none());
    let may_stay = phi.ty().register_bits().is_some() && sources.contains(&phi) && !is_traded;
    may_stay.then(|| sources.into_iter().filter(is_change).collect())
}
