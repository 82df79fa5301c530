//! Carries a call's arguments to its task: packed into registers, and the rest in a heap closure.

use swarmsim_abi::{EnqueueFlags, MAX_TASK_ARGUMENTS};

use super::Program;
use super::sites::Target;
use crate::edit::types;
use crate::isa::{self, Hint};
use crate::llvm::{Builder, Function, Module, Opcode, Type, Value};
use crate::options::Technique;

#[derive(Clone, Copy, Debug)]
enum Location {
    Register { index: usize, shift: u64 },
    Closure { offset: u64 },
}

#[derive(Debug, Default)]
struct Layout {
    locations: Vec<Location>,
    registers: usize,
    /// If there is a closure, its address is in the register after the others.
    closure_bytes: u64,
}

impl Layout {
    fn new(module: Module, types: &[Type], may_use_registers: bool) -> Self {
        let most = if may_use_registers { MAX_TASK_ARGUMENTS } else { 0 };
        let mut roomy =
            [false, true].into_iter().map(|shares| Self::fit(module, types, most, shares));
        let closed = || Self::fit(module, types, most.saturating_sub(1), true);
        roomy.find(|layout| layout.closure_bytes == 0).unwrap_or_else(closed)
    }

    /// Uses up to `most` registers. If it `shares` them, narrow values lie side by side.
    fn fit(module: Module, types: &[Type], most: usize, shares: bool) -> Self {
        let (mut layout, mut filled) = (Self::default(), Vec::<u32>::new());
        for &ty in types {
            let register = ty.register_bits().and_then(|bits| {
                let shared = filled.iter().position(|&used| shares && used + bits <= 64);
                let index = shared.or((filled.len() < most).then_some(filled.len()))?;
                filled.resize(filled.len().max(index + 1), 0);
                filled[index] += bits;
                Some(Location::Register { index, shift: (filled[index] - bits).into() })
            });
            let location = register.unwrap_or_else(|| {
                let offset = layout.closure_bytes.next_multiple_of(module.alignment_of(ty));
                layout.closure_bytes = offset + module.size_of(ty).max(1);
                Location::Closure { offset }
            });
            layout.locations.push(location);
        }
        layout.registers = filled.len();
        layout
    }

    fn is_alone(&self, register: usize) -> bool {
        let is_in =
            |it: &&Location| matches!(it, Location::Register { index, .. } if *index == register);
        self.locations.iter().filter(is_in).count() == 1
    }

    fn pack(&self, builder: &Builder, values: &[Value]) -> Vec<Value> {
        let mut words: Vec<Option<Value>> = vec![None; self.registers];
        let closure = (self.closure_bytes > 0)
            .then(|| isa::allocate(builder, builder.word(self.closure_bytes), 0));
        for (&value, &location) in values.iter().zip(&self.locations) {
            match location {
                Location::Register { index, shift } => {
                    // An undefined value must not spoil the one beside it.
                    let is_alone = self.is_alone(index);
                    let bits = builder.bits(if is_alone { value } else { builder.freeze(value) });
                    // RISC-V holds an `int` with its sign extended, so one that is alone is best left so.
                    let is_signed = value.ty().integer_bits() == Some(32) && is_alone;
                    let word = builder.resize(bits, builder.module.integer(64), is_signed);
                    let word = builder.binary(Opcode::LLVMShl, word, builder.word(shift));
                    let join = |others| builder.binary(Opcode::LLVMOr, others, word);
                    words[index] = Some(words[index].map_or(word, join));
                }
                Location::Closure { offset } => {
                    builder.store(value, builder.offset(closure.expect("it has bytes"), offset));
                }
            }
        }
        words.into_iter().flatten().chain(closure.map(|closure| builder.pack(closure))).collect()
    }

    fn unpack(&self, builder: &Builder, words: &[Value], types: &[Type]) -> Vec<Value> {
        let closure =
            words.get(self.registers).map(|&word| builder.unpack(word, builder.module.pointer()));
        let read = |(&ty, &location)| match location {
            Location::Register { index, shift } => builder
                .unpack(builder.binary(Opcode::LLVMLShr, words[index], builder.word(shift)), ty),
            Location::Closure { offset } => {
                builder.load(ty, builder.offset(closure.expect("it has bytes"), offset))
            }
        };
        let values = types.iter().zip(&self.locations).map(read).collect();
        closure.into_iter().for_each(|closure| isa::free(builder, closure));
        values
    }
}

/// Writes the function that the machine starts, which unpacks the arguments and calls the target.
fn write_task(model: Function, target: Target, layout: &Layout, types: &[Type]) -> Function {
    let module = model.module();
    let words =
        vec![module.integer(64); 1 + layout.registers + usize::from(layout.closure_bytes > 0)];
    let task = model.sibling("", module.void().function(&words));
    task.rename(&format!("{}.spawned", target.function.name()));
    task.set_address_insignificant();
    let builder = Builder::at_end(task.add_block());
    let mut arguments = layout.unpack(&builder, &task.parameters()[1..], types);
    arguments.splice(..0, target.state.map(|state| module.word(state)));
    builder.call(target.function, &arguments);
    builder.ret_void();
    task
}

impl Program<'_> {
    /// Enqueues a call of `target` with `values`.
    pub fn enqueue(
        &mut self,
        builder: &Builder,
        target: Target,
        timestamp: Value,
        (hint, flags): (Hint, EnqueueFlags),
        values: &[Value],
    ) {
        let (parent, types) = (builder.block().function(), types(values));
        let in_registers = self.options.uses(Technique::RegisterArguments);
        let layout = Layout::new(self.module, &types, in_registers);
        let task = self.tasks.entry(target.function);
        let task = *task.or_insert_with(|| write_task(parent, target, &layout, &types));
        isa::enqueue(builder, task, timestamp, hint, flags, &layout.pack(builder, values));
        self.report.add_spawn(parent, target.function, timestamp.as_integer());
    }
}
