//! Surgery on functions: splitting, copying and deleting blocks.

use hashbrown::HashMap;
use indexmap::IndexSet;

use crate::analysis::cfg::Cfg;
use crate::analysis::effects::{is_plain_load, is_pure};
use crate::llvm::{Block, Builder, Function, Opcode, Type, Value};

pub fn types(values: &[Value]) -> Vec<Type> {
    values.iter().map(|value| value.ty()).collect()
}

/// Moves what precedes `instruction` into a new block, which it returns without a terminator. The
/// old block keeps its successors, so their phis stay right.
pub fn detach_head(instruction: Value) -> Block {
    let tail = instruction.parent();
    let head = tail.add_before();
    tail.predecessors().into_iter().for_each(|from| redirect(from, tail, head));
    let builder = Builder::at_end(head);
    let earlier: Vec<_> =
        std::iter::successors(instruction.previous(), |at| at.previous()).collect();
    earlier.into_iter().rev().for_each(|at| builder.take(at));
    head
}

/// Makes `instruction` the first of its block.
pub fn split_before(instruction: Value) {
    Builder::at_end(detach_head(instruction)).jump(instruction.parent());
}

/// Writes code, which may branch, in front of `instruction`.
pub fn insert_before<T>(instruction: Value, write: impl FnOnce(&Builder) -> T) -> T {
    let builder = Builder::at_end(detach_head(instruction));
    let result = write(&builder);
    builder.jump(instruction.parent());
    result
}

/// Sends the edges from `from` to `old` to `new` instead. It leaves phis alone.
pub fn redirect(from: Block, old: Block, new: Block) {
    from.terminator().replace_operand(old.value(), new.value());
}

/// Replaces the phis of `block`, since LLVM's C interface cannot edit them.
pub fn edit_phis(block: Block, edit: impl Fn(&mut Vec<(Value, Block)>)) {
    for phi in block.phis() {
        let mut incoming = phi.incoming();
        edit(&mut incoming);
        phi.replace_with(Builder::before(phi).phi(phi.ty(), &incoming));
        phi.erase();
    }
}

/// Passes `value` through a phi of a block that has one predecessor, which may be in a loop.
pub fn pass_into(block: Block, value: Value) -> Value {
    let incoming: Vec<_> = block.predecessors().into_iter().map(|from| (value, from)).collect();
    Builder::before(block.start()).phi(value.ty(), &incoming)
}

/// Puts a new block on the edges from `from` to `to`. The phis of `to` are replaced.
pub fn split_edge(from: Block, to: Block) -> Block {
    let middle = from.function().add_block();
    redirect(from, to, middle);
    Builder::at_end(middle).jump(to);
    edit_phis(to, |incoming| {
        let value = incoming.iter().find(|entry| entry.1 == from).map(|entry| entry.0);
        incoming.retain(|entry| entry.1 != from);
        incoming.extend(value.map(|value| (pass_into(middle, value), middle)));
    });
    middle
}

/// Takes away a block's terminator, so that another can be written.
pub fn reopen(block: Block) -> Builder {
    block.terminator().erase();
    Builder::at_end(block)
}

/// Makes a copy of a plain call run instead of it when `condition` holds, and returns the copy.
pub fn duplicate_call_if(call: Value, condition: Value) -> Value {
    let (builder, after) = (Builder::at_end(detach_head(call)), call.parent());
    let (yes, no) = (builder.new_block(), builder.new_block());
    builder.branch(condition, yes, no);
    builder.move_to(yes);
    let copy = builder.copy(call);
    builder.jump(after);
    builder.move_to(no);
    builder.take(call);
    builder.jump(after);
    if !call.ty().is_void() {
        let result = Builder::before(after.start()).phi(call.ty(), &[]);
        call.replace_with(result);
        result.add_incoming(copy, yes);
        result.add_incoming(call, no);
    }
    copy
}

/// Puts `new`, which has been written before it, in the place of a call.
pub fn replace_call(call: Value, new: Value) {
    if !call.ty().is_void() {
        call.replace_with(new);
    }
    call.erase();
}

pub fn add_variable(function: Function, of: Type) -> Value {
    Builder::before(function.entry().start()).alloca(of)
}

/// The first instruction of a function that is not a variable of fixed size.
pub fn after_variables(function: Function) -> Value {
    let is_fixed = |at: &Value| at.is(Opcode::LLVMAlloca) && at.operand(0).as_integer().is_some();
    function.entry().instructions().into_iter().find(|at| !is_fixed(at)).expect("it has an end")
}

/// Deletes blocks that no others jump to.
pub fn erase_blocks(blocks: &[Block]) {
    blocks.iter().flat_map(|block| block.instructions()).rev().for_each(Value::erase);
    blocks.iter().for_each(|block| block.erase());
}

/// Deletes unreachable blocks, and computations and loads whose results are not used.
pub fn remove_dead_code(function: Function) {
    let cfg = Cfg::new(function);
    let mut dead = function.blocks();
    dead.retain(|&block| !cfg.reaches(block));
    let joins: IndexSet<Block> = dead.iter().flat_map(|block| block.successors()).collect();
    for &join in joins.iter().filter(|&&join| cfg.reaches(join)) {
        edit_phis(join, |incoming| incoming.retain(|entry| cfg.reaches(entry.1)));
    }
    erase_blocks(&dead);
    for instruction in cfg.order.iter().flat_map(|block| block.instructions()).rev() {
        let is_idle = is_pure(instruction) || is_plain_load(instruction) || instruction.is_phi();
        if is_idle && !instruction.is_used() {
            instruction.erase();
        }
    }
}

/// What stands for each value and block of some code in a copy of it.
#[derive(Debug, Default)]
pub struct Copy {
    pub values: HashMap<Value, Value>,
    pub blocks: HashMap<Block, Block>,
}

/// Supplies a copy with a value from outside the copied blocks.
pub type Import<'a> = &'a dyn Fn(&mut Copy, Value) -> Value;

impl Copy {
    pub fn with(values: impl IntoIterator<Item = (Value, Value)>) -> Self {
        Self { values: values.into_iter().collect(), blocks: HashMap::new() }
    }

    /// What stands for `value`, which is imported if nothing does yet.
    pub fn get(&mut self, value: Value, import: Import) -> Value {
        if let Some(&copy) = self.values.get(&value) {
            return copy;
        } else if !value.is_local() {
            return value;
        }
        let copy = import(self, value);
        self.values.insert(value, copy);
        copy
    }

    /// Computes `instruction` again, from what stands for its operands.
    pub fn recompute(&mut self, builder: &Builder, instruction: Value, import: Import) -> Value {
        let operands = instruction.operands().into_iter().map(|it| self.get(it, import));
        let operands: Vec<Value> = operands.collect();
        let copy = builder.copy(instruction);
        operands.into_iter().enumerate().for_each(|(index, it)| copy.set_operand(index, it));
        copy
    }

    /// Copies `blocks`, but for instructions that something stands for already. Edges into them from
    /// outside are dropped from phis; edges out of them are left for the caller to redirect.
    pub fn add_blocks(&mut self, blocks: &[Block], into: Function, import: Import) {
        let mut copied = Vec::new();
        for &block in blocks {
            let builder = Builder::at_end(into.add_block());
            self.blocks.insert(block, builder.block());
            for instruction in block.instructions() {
                self.values.entry(instruction).or_insert_with(|| {
                    let is_phi = instruction.is_phi();
                    let copy = match is_phi {
                        true => builder.phi(instruction.ty(), &[]),
                        false => builder.copy(instruction),
                    };
                    copied.push((instruction, copy));
                    copy
                });
            }
        }
        for (instruction, copy) in copied {
            if instruction.is_phi() {
                for (value, from) in instruction.incoming() {
                    if let Some(&from) = self.blocks.get(&from) {
                        copy.add_incoming(self.get(value, import), from);
                    }
                }
                continue;
            }
            for (index, operand) in instruction.operands().into_iter().enumerate() {
                let new = match operand.as_block() {
                    Some(block) => self.blocks.get(&block).map_or(operand, |copy| copy.value()),
                    None => self.get(operand, import),
                };
                copy.set_operand(index, new);
            }
        }
    }
}

/// The import of a copy that needs nothing from outside.
pub fn nothing(_: &mut Copy, _: Value) -> Value {
    unreachable!("everything from outside was supplied")
}

/// The values from outside that `blocks` use, leaving out what their phis get from outside.
pub fn inputs(blocks: &IndexSet<Block>) -> IndexSet<Value> {
    let used = |instruction: Value| match instruction.is_phi() {
        true => {
            let inside = instruction.incoming().into_iter().filter(|it| blocks.contains(&it.1));
            inside.map(|entry| entry.0).collect()
        }
        false => instruction.operands(),
    };
    let is_input =
        |value: &Value| value.is_local() && value.block().is_none_or(|at| !blocks.contains(&at));
    blocks.iter().flat_map(|block| block.instructions()).flat_map(used).filter(is_input).collect()
}
