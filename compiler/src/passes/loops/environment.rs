//! The heap block that a loop's tasks share. Its address is that of `struct loop` in
//! `runtime/loops.c`. After that come the loop's invariants, which are only read; before it, on
//! other lines, is what iterations write.

use std::cell::RefCell;

use indexmap::IndexMap;
use swarmsim_abi::LINE_BYTES;

use crate::isa;
use crate::llvm::{Builder, Module, Opcode, Type, Value};
use crate::passes::sites::BUDGET;
use crate::passes::split::REPEATABLE;

/// The fields of `struct loop`, in order.
#[derive(Clone, Copy, Debug)]
pub enum Field {
    BlockToFree,
    Shape,
    HintBase,
}

const HEADER_BYTES: u64 = 8 * (Field::HintBase as u64 + 1);

/// The word just before the header: 0 until an iteration leaves the loop, then its exit's number.
const EXIT_BYTES: u64 = 8;

#[derive(Debug, Default)]
pub struct Environment {
    invariants: RefCell<IndexMap<Value, u64>>,
    /// Bytes reserved before the exit word.
    reserved: u64,
}

pub fn set(builder: &Builder, environment: Value, field: Field, value: Value) {
    builder.store(value, builder.offset(environment, 8 * field as u64));
}

pub fn exit_address(builder: &Builder, environment: Value) -> Value {
    builder.offset(environment, EXIT_BYTES.wrapping_neg())
}

pub fn exit_number(builder: &Builder, environment: Value) -> Value {
    builder.load(builder.module.integer(64), exit_address(builder, environment))
}

impl Environment {
    fn reserve(&mut self, bytes: u64, alignment: u64) -> i64 {
        let distance = (EXIT_BYTES + self.reserved + bytes).next_multiple_of(alignment);
        self.reserved = distance - EXIT_BYTES;
        -(distance as i64)
    }

    /// The offset of a place for a value that leaves the loop.
    pub fn reserve_output(&mut self, module: Module, ty: Type) -> i64 {
        self.reserve(module.size_of(ty), module.alignment_of(ty))
    }

    pub fn reserve_line(&mut self) -> i64 {
        self.reserve(LINE_BYTES, LINE_BYTES)
    }

    /// The size of the header and the invariants.
    pub fn read_only_bytes(&self, module: Module) -> u64 {
        let invariants = self.invariants.borrow();
        invariants
            .last()
            .map_or(HEADER_BYTES, |(value, offset)| offset + module.size_of(value.ty()))
    }

    /// Loads, in a task, a value of the loop's function. If the `environment` is the shared one, it
    /// outlives all the loop's tasks, so that they can load the value again rather than pass it on.
    pub fn load(
        &self,
        builder: &Builder,
        environment: Value,
        value: Value,
        is_shared: bool,
    ) -> Value {
        let module = builder.module;
        let next = self.read_only_bytes(module).next_multiple_of(module.alignment_of(value.ty()));
        let offset = *self.invariants.borrow_mut().entry(value).or_insert(next);
        let load = builder.load(value.ty(), builder.offset(environment, offset));
        load.mark("invariant.load");
        value.metadata(BUDGET).into_iter().for_each(|_| load.mark(BUDGET));
        if is_shared {
            load.mark(REPEATABLE);
        }
        load
    }

    fn written_bytes(&self) -> u64 {
        (EXIT_BYTES + self.reserved).next_multiple_of(LINE_BYTES)
    }

    /// The start of the heap block.
    pub fn block(&self, builder: &Builder, environment: Value) -> Value {
        builder.offset(environment, self.written_bytes().wrapping_neg())
    }

    pub fn write(&self, builder: &Builder, frees_itself: bool, repeats: Option<Value>) -> Value {
        let bytes = self.written_bytes() + self.read_only_bytes(builder.module);
        let block = isa::allocate(builder, builder.word(bytes), 0);
        let environment = builder.offset(block, self.written_bytes());
        if frees_itself {
            set(builder, environment, Field::BlockToFree, block);
        }
        for (&value, &offset) in self.invariants.borrow().iter() {
            let sharers = repeats
                .filter(|_| value.metadata(BUDGET).is_some())
                .map(|it| builder.binary(Opcode::LLVMOr, it, builder.word(1)));
            let value =
                sharers.map_or(value, |count| builder.binary(Opcode::LLVMUDiv, value, count));
            builder.store(value, builder.offset(environment, offset));
        }
        environment
    }
}
