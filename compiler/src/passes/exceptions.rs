//! Rewrites exceptions as ordinary control flow, which can then be cut into tasks like any other.
//!
//! A call is *guarded* if some handler, here or in a caller, might catch what it throws. Such a call
//! leaves its exception in one global variable and returns, and its caller tests that variable. Later
//! tasks speculate that it stays null, and the machine aborts them if it does not.
//!
//! Any other exception is fatal, and is left to find that out in the task that throws it.

use hashbrown::HashMap;
use indexmap::IndexSet;

use crate::analysis::effects::may_throw;
use crate::edit;
use crate::llvm::{Block, Builder, Function, Module, Opcode::*, Predicate, Type, Value};

/// Tags a call that must not become a site. The tag survives the rewriting.
pub const KEPT_SERIAL: &str = "t4.kept-serial";

/// Tags a call that the main thread makes with what the loops around it are. It survives too.
pub const SETTING: &str = "t4.setting";

const PENDING: &str = "__t4_exception";
const RETHROW: &str = "__t4_rethrow";
const PERSONALITY: &str = "__gxx_personality_v0";

/// What is shared by all the functions of a program.
#[derive(Debug, Default)]
pub struct Exceptions {
    /// LLVM numbers types afresh in each function, so these numbers replace its.
    types: IndexSet<Value>,
    matchers: HashMap<Vec<Value>, Function>,
}

fn pending(module: Module) -> Value {
    module.declare_global(PENDING, module.pointer())
}

fn is_pending(builder: &Builder) -> Value {
    let exception = builder.load(builder.module.pointer(), pending(builder.module));
    builder.compare(Predicate::LLVMIntNE, exception, exception.ty().zero())
}

/// Writes a call whose exceptions go to a landing pad, and goes on after the call. Returns the
/// call, and the pad in its unfinished block.
fn invoke(
    builder: &Builder,
    (signature, callee): (Type, Value),
    arguments: &[Value],
    clauses: &[Value],
) -> (Value, Value) {
    let module = builder.module;
    let personality = module.declare(PERSONALITY, module.integer(32).function(&[])).value();
    builder.block().function().set_personality(personality);
    let [normal, unwind] = [builder.new_block(), builder.new_block()];
    let call = builder.invoke(signature, callee, arguments, [normal, unwind]);
    builder.move_to(normal);
    (call, Builder::at_end(unwind).landing_pad(personality, clauses))
}

/// Writes a call that, if it throws, leaves the exception pending and returns from the function.
pub fn call_and_catch(builder: &Builder, callee: (Type, Value), arguments: &[Value]) -> Value {
    let (call, pad) = invoke(builder, callee, arguments, &[builder.module.pointer().zero()]);
    let handler = Builder::at_end(pad.parent());
    handler.store(handler.extract(pad, 0), pending(builder.module));
    handler.ret_zero();
    call
}

impl Exceptions {
    fn number(&mut self, module: Module, ty: Value) -> Value {
        module.integer(32).constant(self.types.insert_full(ty).0 as i64 + 1)
    }

    /// A function that throws the pending exception again, to learn which of `clauses` it matches.
    fn matcher(&mut self, model: Function, clauses: Vec<Value>, result: Type) -> Function {
        if let Some(&matcher) = self.matchers.get(&clauses) {
            return matcher;
        }
        let module = model.module();
        let matcher = model.sibling("match", result.function(&[]));
        matcher.add("noinline");
        let builder = Builder::at_end(matcher.add_block());
        let rethrow = module.declare(RETHROW, module.void().function(&[]));
        let (_, pad) = invoke(&builder, (rethrow.signature(), rethrow.value()), &[], &clauses);
        builder.unreachable();

        builder.move_to(pad.parent());
        let local = builder.extract(pad, 1);
        let is_filter = builder.compare(Predicate::LLVMIntSLT, local, local.ty().zero());
        let mut selector = builder.select(is_filter, local, local.ty().zero());
        for &clause in clauses.iter().filter(|clause| !clause.ty().is_array()) {
            let id = builder.call_named("llvm.eh.typeid.for.p0", local.ty(), &[clause]);
            let matches = builder.compare(Predicate::LLVMIntEQ, local, id);
            selector = builder.select(matches, self.number(module, clause), selector);
        }
        builder.ret(builder.insert(pad, 1, selector));
        self.matchers.insert(clauses, matcher);
        matcher
    }

    fn lower_pad(&mut self, pad: Value, is_guarded: bool) {
        let (builder, mut clauses) = (Builder::before(pad), pad.clauses());
        let (function, null) = (pad.parent().function(), builder.module.pointer().zero());
        let caught = if clauses.is_empty() {
            let exception = builder.load(null.ty(), pending(builder.module));
            builder.store(null, pending(builder.module));
            builder.insert(pad.ty().zero(), 0, exception)
        } else {
            clauses.extend((is_guarded && !clauses.contains(&null)).then_some(null));
            builder.call(self.matcher(function, clauses, pad.ty()), &[])
        };
        edit::replace_call(pad, caught);
    }

    /// Rewrites a copy of a function that returned `result`. Returns all its calls, now plain, and
    /// whether each is guarded. The caller must see that those leave their exceptions pending.
    pub fn lower(
        &mut self,
        function: Function,
        result: Type,
        is_guarded: bool,
    ) -> Vec<(Value, bool)> {
        let module = function.module();
        let escape = Builder::at_end(function.add_block());
        if result.is_void() {
            escape.ret_void()
        } else {
            escape.ret(result.zero())
        }

        let (mut calls, mut pads) = (Vec::new(), Vec::new());
        for instruction in function.instructions().collect::<Vec<_>>() {
            if instruction.is(LLVMLandingPad) {
                pads.push(instruction);
            } else if instruction.is(LLVMResume) {
                let (block, builder) = (instruction.parent(), Builder::before(instruction));
                builder.store(builder.extract(instruction.operand(0), 0), pending(module));
                if !is_guarded {
                    builder.call_named(RETHROW, module.void(), &[]);
                }
                edit::reopen(block).jump(escape.block());
            } else if instruction.calls_intrinsic("eh.typeid.for") {
                edit::replace_call(instruction, self.number(module, instruction.operand(0)));
            } else if instruction.is(LLVMInvoke) {
                calls.push(lower_invoke(instruction, is_guarded));
            } else if instruction.is_call() {
                let is_guarded = is_guarded && can_be_guarded(instruction);
                if is_guarded {
                    edit::insert_before(instruction.next(), |builder| {
                        builder.leave_if(is_pending(builder), || builder.jump(escape.block()));
                    });
                }
                calls.push((instruction, is_guarded));
            }
        }
        for pad in pads {
            let sources: IndexSet<Block> = pad.parent().predecessors().into_iter().collect();
            edit::edit_phis(pad.parent(), |incoming| incoming.retain(|it| sources.contains(&it.1)));
            self.lower_pad(pad, is_guarded);
        }
        calls
    }
}

fn can_be_guarded(call: Value) -> bool {
    may_throw(call) && !call.call_has("returns_twice") && call.intrinsic().is_none()
}

fn lower_invoke(invoke: Value, is_guarded: bool) -> (Value, bool) {
    let (block, builder) = (invoke.parent(), Builder::before(invoke));
    let [normal, unwind] = block.successors()[..] else {
        unreachable!("an invoke has two ways on")
    };
    let is_guarded = can_be_guarded(invoke) && (is_guarded || !unwind.start().clauses().is_empty());
    let call = builder.call_value(invoke.called_type(), invoke.called(), &invoke.arguments());
    call.copy_convention(invoke);
    for key in [KEPT_SERIAL, SETTING] {
        invoke.tag(key).into_iter().for_each(|tag| call.set_tag(key, &tag));
    }
    edit::replace_call(invoke, call);
    builder.move_to(block);
    if is_guarded {
        builder.branch(is_pending(&builder), unwind, normal)
    } else {
        builder.jump(normal)
    }
    (call, is_guarded)
}
