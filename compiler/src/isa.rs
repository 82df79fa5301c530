//! The task instructions, as inline assembly in LLVM's form.

use swarmsim_abi::instruction::{OPCODE, SERVICE_FUNCT3, Service};
use swarmsim_abi::{EnqueueFlags, LINE_BYTES};

use crate::analysis::effects::NO_PROGRAM_MEMORY;
use crate::edit::types;
use crate::llvm::{Builder, Function, Opcode, Value};

/// Where a task is sent.
#[derive(Clone, Copy, Debug)]
pub enum Hint {
    Anywhere,
    Number(Value),
    Tile(Value),
}

impl Hint {
    pub fn line_of(builder: &Builder, address: Value) -> Self {
        let shift = builder.word(LINE_BYTES.ilog2().into());
        Self::Number(builder.binary(Opcode::LLVMLShr, builder.pack(address), shift))
    }
}

fn assemble(builder: &Builder, yields: bool, code: &str, rules: &str, inputs: &[Value]) -> Value {
    let result = if yields { builder.module.integer(64) } else { builder.module.void() };
    let signature = result.function(&types(inputs));
    let call = builder.call_value(signature, signature.assembly(code, rules), inputs);
    call.add_to_call("nounwind", 0);
    call
}

/// An instruction other than enqueue, for its effect.
pub fn request(builder: &Builder, service: Service, operand: Value) {
    let code =
        format!(".insn r {OPCODE}, {SERVICE_FUNCT3}, {}, zero, ${{0:z}}, zero", service as u8);
    assemble(builder, false, &code, "rJ,~{memory}", &[operand]);
}

/// An instruction other than enqueue, for its result.
fn ask(builder: &Builder, service: Service, operands: [Value; 2]) -> Value {
    let code =
        format!(".insn r {OPCODE}, {SERVICE_FUNCT3}, {}, $0, ${{1:z}}, ${{2:z}}", service as u8);
    assemble(builder, true, &code, "=r,rJ,rJ,~{memory}", &operands)
}

pub fn query(builder: &Builder, service: Service) -> Value {
    ask(builder, service, [builder.word(0); 2])
}

/// A zeroed block of whole lines.
pub fn allocate(builder: &Builder, bytes: Value, alignment: u64) -> Value {
    let block = ask(builder, Service::Allocate, [bytes, builder.word(alignment.max(LINE_BYTES))]);
    builder.unpack(block, builder.module.pointer())
}

pub fn free(builder: &Builder, block: Value) {
    request(builder, Service::Free, builder.pack(block));
}

pub fn deepen(builder: &Builder) {
    request(builder, Service::Deepen, builder.word(u64::MAX));
}

/// Ends the task unless `flag` is set. The task that sets it comes earlier, and its store aborts
/// this one, which then runs again. So nothing is computed from a result that is not there yet.
pub fn wait_for(builder: &Builder, flag: Value) {
    builder.leave_if(builder.is_zero(flag), || {
        request(builder, Service::Finish, builder.word(0));
        builder.unreachable();
    });
}

/// It does not stand in the way of optimising loads and stores.
pub fn heartbeat(builder: &Builder) {
    let service = Service::Heartbeat as u8;
    let code = format!(".insn r {OPCODE}, {SERVICE_FUNCT3}, {service}, zero, zero, zero");
    assemble(builder, false, &code, "", &[]).add_to_call("memory", NO_PROGRAM_MEMORY);
}

/// Creates the task `function(timestamp, words...)`.
pub fn enqueue(
    builder: &Builder,
    function: Function,
    timestamp: Value,
    hint: Hint,
    flags: EnqueueFlags,
    words: &[Value],
) {
    let (hint, flags) = match hint {
        Hint::Anywhere => (builder.word(0), flags | EnqueueFlags::NOHINT),
        Hint::Number(number) => (number, flags),
        Hint::Tile(tile) => (tile, flags | EnqueueFlags::NOHASH),
    };
    let code = format!(".insn s {OPCODE}, {}, ${{1:z}}, {}($0)", words.len(), flags.bits());
    let registers: String =
        (0..=words.len()).map(|index| format!("{{x{}}},", 10 + index)).collect();
    let inputs = [&[function.value(), hint, timestamp], words].concat();
    assemble(builder, false, &code, &format!("r,rJ,{registers}~{{memory}}"), &inputs);
}

/// The service that an instruction written by `<swarm.h>` asks for.
pub fn service_of(instruction: Value) -> Option<Service> {
    let code = instruction.is_call().then(|| instruction.called().as_assembly())??;
    let numbers: Vec<_> =
        instruction.arguments().into_iter().map_while(Value::as_integer).collect();
    match numbers[..] {
        [opcode, funct3, service, ..]
            if code.starts_with(".insn r")
                && [opcode, funct3] == [OPCODE, SERVICE_FUNCT3].map(i64::from) =>
        {
            Service::ALL.get(service as usize).copied()
        }
        _ => None,
    }
}
