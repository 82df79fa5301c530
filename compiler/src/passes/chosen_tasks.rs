//! Makes a site of each statement that the user chose with `T4_TASK`, by moving it to a function.

use indexmap::IndexSet;

use super::sites::{self, Placement, Target, task_signature};
use super::split::is_recomputed;
use super::{Home, Program, frame};
use crate::analysis::address::{is_computable, root};
use crate::analysis::cfg::Cfg;
use crate::analysis::effects::{TASK_BEGIN, TASK_END, calls, is_lifetime_marker};
use crate::edit::{self, Copy};
use crate::llvm::{Block, Builder, Function, Opcode::*, Value};
use crate::report::{Obstacle, Remark};

/// Those in loops wait until the loop's body is a function; those in others, until that is.
pub fn add_sites(program: &mut Program, function: Function) {
    let cfg = Cfg::new(function);
    let acyclic = cfg.order.iter().filter(|&&block| cfg.loop_of(block).is_none());
    let begins = acyclic.flat_map(|block| block.instructions()).filter(|&at| calls(at, TASK_BEGIN));
    let mut pending: IndexSet<Value> = begins.rev().collect();
    while let Some(begin) = pending.pop() {
        let remark = Remark::on_task(begin);
        let Some(statement) = Statement::after(begin) else {
            program.report.add(remark.with_obstacle(Obstacle::SideExit));
            continue;
        };
        statement.instructions().for_each(|inner| _ = pending.shift_remove(&inner));
        let hint = statement.split_off(program).then_some("the line that it stores to");
        program.report.add(Remark { hint, ..remark.with_form("task") });
    }
}

struct Statement {
    /// The block that ends in the opening marker, and the one that starts with the closing marker.
    before: Block,
    after: Block,
    /// The one of `blocks` that leads there.
    last: Block,
    blocks: IndexSet<Block>,
}

impl Statement {
    /// `None` unless the markers are still the only ways in and out.
    fn after(begin: Value) -> Option<Self> {
        edit::split_before(begin.next());
        let is_end = |&at: &Value| calls(at, TASK_END) && at.operand(0) == begin.operand(0);
        let (mut blocks, mut next) = (IndexSet::from([begin.parent().successors()[0]]), 0);
        let mut ends = Vec::new();
        while let Some(&block) = blocks.get_index(next) {
            next += 1;
            match block.instructions().into_iter().find(is_end) {
                Some(end) => ends.push(end),
                None if block.terminator().is(LLVMRet) => return None,
                None => blocks.extend(block.successors()),
            }
        }
        let [end] = ends[..] else { return None };
        let (before, after) = (begin.parent(), end.parent());
        let is_sealed = |block: &Block| {
            let is_inside =
                |from: &Block| *from == before || *from != after && blocks.contains(from);
            block.predecessors().iter().all(is_inside)
        };
        if !blocks.iter().all(is_sealed) {
            return None;
        }
        edit::split_before(end);
        let last = end.parent().predecessors()[0];
        let blocks = blocks.into_iter().map(|it| if it == after { last } else { it }).collect();
        Some(Self { before, after, last, blocks })
    }

    fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    fn defines(&self, value: Value) -> bool {
        value.block().is_some_and(|block| self.blocks.contains(&block))
    }

    /// Whether only this statement uses a variable, which can then move with it.
    fn owns(&self, pointer: Value) -> bool {
        let stays =
            |user: Value| self.defines(user) || user.is(LLVMGetElementPtr) && self.owns(user);
        pointer.users().into_iter().all(stays)
    }

    /// Moves an instruction, and those in the statement that it is computed from, in front of it.
    fn hoist(&self, value: Value) {
        if self.defines(value) {
            value.operands().into_iter().for_each(|operand| self.hoist(operand));
            Builder::before(self.before.terminator().previous().expect("it is marked")).take(value);
        }
    }

    /// What the task must be given. It computes the rest again.
    fn arguments(&self, own_variables: &IndexSet<Value>) -> Vec<Value> {
        let (mut needed, mut arguments, mut next) = (edit::inputs(&self.blocks), Vec::new(), 0);
        while let Some(&value) = needed.get_index(next) {
            next += 1;
            if own_variables.contains(&root(value)) || is_recomputed(value) && !value.is(LLVMAlloca)
            {
                needed.extend(value.operands());
            } else if value.is_local() {
                arguments.push(value);
            }
        }
        let is_widened =
            |it: Value| (it.is(LLVMSExt) || it.is(LLVMZExt)) && needed.contains(&it.operand(0));
        arguments.retain(|&it| !is_widened(it));
        arguments
    }

    /// The first store whose address the parent can compute, in a function of the `arguments`.
    fn placement(&self, task: Function, arguments: &[Value]) -> Placement {
        let is_known = |value: Value| !self.defines(value);
        let addresses = self.instructions().filter(|at| at.is(LLVMStore)).map(|at| at.operand(1));
        let mut usable =
            addresses.filter(|&it| !root(it).is(LLVMAlloca) && is_computable(it, &is_known, 4));
        let Some(address) = usable.next() else { return Placement::Anywhere };
        let model = task.sibling("hint", task.module().void().function(&edit::types(arguments)));
        let builder = Builder::at_end(model.add_block());
        let mut known = Copy::with(arguments.iter().copied().zip(model.parameters()));
        let address = sites::compute(&builder, address, &mut known);
        builder.ret_void();
        Placement::Address(address, model)
    }

    /// Returns whether the task has a hint.
    fn split_off(&self, program: &mut Program) -> bool {
        let (parent, module) = (self.before.function(), program.module);
        let marked = self.instructions().filter(|&at| is_lifetime_marker(at));
        let marked: IndexSet<Value> = marked.map(|marker| marker.operand(1)).collect();
        let (own, shared): (IndexSet<Value>, IndexSet<Value>) =
            marked.into_iter().partition(|&it| it.is(LLVMAlloca) && self.owns(it));
        shared.into_iter().for_each(frame::prolong);

        let is_output = |value: &Value| value.users().into_iter().any(|user| !self.defines(user));
        // The parent need not wait for what it can compute itself.
        let is_known = |value: Value| !self.defines(value);
        let (computable, outputs): (Vec<Value>, Vec<Value>) =
            self.instructions().filter(is_output).partition(|&it| is_computable(it, &is_known, 4));
        for output in computable {
            self.hoist(output);
        }
        let result = module.structure(&edit::types(&outputs));
        let arguments = self.arguments(&own);
        let parameters = [edit::types(&arguments), vec![module.pointer(); outputs.len().min(1)]];
        let task = parent.sibling("task", task_signature(parent, &parameters.concat()));
        let placement = self.placement(task, &arguments);

        let (builder, given) = (Builder::at_end(task.add_block()), task.parameters());
        let mut copy = Copy::with(arguments.iter().copied().zip(given[1..].iter().copied()));
        let blocks: Vec<Block> = self.blocks.iter().copied().collect();
        copy.add_blocks(&blocks, task, &|copy, value| sites::compute_again(&builder, copy, value));
        builder.jump(copy.blocks[&blocks[0]]);
        builder.move_to(task.add_block());
        edit::redirect(copy.blocks[&self.last], self.after, builder.block());
        if !outputs.is_empty() {
            let add = |all, (output, field)| builder.insert(all, field, copy.values[output]);
            let all = outputs.iter().zip(0..).fold(result.poison(), add);
            frame::deliver(&builder, Some(all), given[given.len() - 1]);
        }
        builder.ret_zero();

        let builder = edit::reopen(self.before);
        let site = builder.call_value(
            result.function(&edit::types(&arguments)),
            module.pointer().poison(),
            &arguments,
        );
        program.tag_site(site, Target { placement, ..Target::split(task) });
        outputs
            .iter()
            .zip(0..)
            .for_each(|(output, field)| output.replace_with(builder.extract(site, field)));
        builder.jump(self.after);
        edit::erase_blocks(&blocks);
        [site.previous(), Some(self.after.start())].into_iter().flatten().for_each(Value::erase);
        program.parallelise(task, Home::Tasks);
        matches!(placement, Placement::Address(..))
    }
}
