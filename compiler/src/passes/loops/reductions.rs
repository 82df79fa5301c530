//! Reductions. Each tile has a line of partial results, which tiny tasks on that tile update, and
//! the loop's continuation adds them up.
//!
//! A partial result is stored exclusive-ored with the identity, so that fresh memory needs no setting.

use indexmap::IndexMap;
use swarmsim_abi::LINE_BYTES;
use swarmsim_abi::instruction::Service;

use crate::analysis::carried::{Carried, Operator, Reduction};
use crate::analysis::plan::Plan;
use crate::isa;
use crate::llvm::{Builder, Function, Module, Opcode::*, Predicate::*, Type, Value};
use crate::passes::sites::{Placement, Target};

#[derive(Debug)]
pub struct Reductions<'a> {
    /// By header phi.
    pub all: Vec<(Value, &'a Reduction)>,
    /// The partial results, in the loop's function; null if there are none.
    pub slots: Value,
}

fn identity(operator: Operator, ty: Type) -> Value {
    let lowest = || i64::MIN >> (64 - ty.integer_bits().expect("it is an integer"));
    match operator {
        Operator::Add | Operator::Or | Operator::Xor => ty.zero(),
        Operator::Multiply => ty.constant(1),
        Operator::And => ty.constant(-1),
        Operator::Extreme { greatest, signed } => {
            let least = if signed { lowest() } else { 0 };
            ty.constant(if greatest { least } else { !least })
        }
        Operator::RealAdd => ty.real(-0.0),
        Operator::RealMultiply => ty.real(1.0),
        Operator::RealExtreme { greatest: true } => ty.real(f64::NEG_INFINITY),
        Operator::RealExtreme { greatest: false } => ty.real(f64::INFINITY),
    }
}

fn combine(builder: &Builder, operator: Operator, left: Value, right: Value) -> Value {
    let opcode = match operator {
        Operator::Add => LLVMAdd,
        Operator::Multiply => LLVMMul,
        Operator::And => LLVMAnd,
        Operator::Or => LLVMOr,
        Operator::Xor => LLVMXor,
        Operator::RealAdd => LLVMFAdd,
        Operator::RealMultiply => LLVMFMul,
        Operator::Extreme { greatest, signed } => {
            let less = builder.compare(if signed { LLVMIntSLT } else { LLVMIntULT }, left, right);
            let (if_less, if_not) = if greatest { (right, left) } else { (left, right) };
            return builder.select(less, if_less, if_not);
        }
        Operator::RealExtreme { greatest } => {
            let bits = left.ty().register_bits().expect("it fits a register");
            let name = format!("llvm.{}num.f{bits}", if greatest { "max" } else { "min" });
            return builder.call_named(&name, left.ty(), &[left, right]);
        }
    };
    builder.binary(opcode, left, right)
}

impl<'a> Reductions<'a> {
    pub fn new(builder: &Builder, plan: &'a Plan) -> Self {
        let all = plan.carried.iter().filter_map(|(phi, kind)| match kind {
            Carried::Reduction(reduction) => Some((*phi, reduction)),
            _ => None,
        });
        let mut this = Self { all: all.collect(), slots: builder.module.pointer().zero() };
        if this.len() > 0 {
            let bytes = builder.mul(isa::query(builder, Service::TileCount), this.stride(builder));
            this.slots = isa::allocate(builder, bytes, 0);
        }
        this
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    fn stride(&self, builder: &Builder) -> Value {
        builder.word((8 * self.len() as u64).next_multiple_of(LINE_BYTES))
    }

    /// The index of the reduction whose result an exit's phi is.
    pub fn yielding(&self, phi: Value) -> Option<usize> {
        self.all.iter().position(|(_, it)| it.results.get(&phi.parent()) == Some(&phi))
    }

    pub fn identity(&self, index: usize) -> Value {
        identity(self.all[index].1.operator, self.all[index].0.ty())
    }

    /// Zero if `value` is the identity.
    pub fn encode(&self, builder: &Builder, index: usize, value: Value) -> Value {
        builder.binary(LLVMXor, builder.pack(value), builder.pack(self.identity(index)))
    }

    /// Combines `value` with a tile's partial result. Returns that result's address too.
    fn fold(&self, builder: &Builder, index: usize, at: [Value; 2], value: Value) -> [Value; 2] {
        let [slots, tile] = at;
        let line = builder.advance(slots, builder.mul(tile, self.stride(builder)));
        let address = builder.offset(line, 8 * index as u64);
        let identity = builder.pack(self.identity(index));
        let bits = builder.binary(LLVMXor, builder.load(identity.ty(), address), identity);
        let partial = builder.unpack(bits, value.ty());
        [address, combine(builder, self.all[index].1.operator, value, partial)]
    }

    /// A function that all loops with these reductions share, which `write` fills if it is new.
    fn helper(
        &self,
        role: &str,
        signature: Type,
        write: impl FnOnce(Function, &Builder),
    ) -> Function {
        let model = self.all[0].0.parent().function();
        let describe = |(phi, it): &(Value, &Reduction)| {
            format!(" {:?}{:?}", it.operator, phi.ty().register_bits())
        };
        let kinds: String = self.all.iter().map(describe).collect();
        let name = format!("reduction.{role}.{}", &blake3::hash(kinds.as_bytes()).to_hex()[..16]);
        model.module().function(&name).unwrap_or_else(|| {
            let function = model.sibling("", signature);
            function.rename(&name);
            write(function, &Builder::at_end(function.add_block()));
            function
        })
    }

    fn types(&self) -> Vec<Type> {
        self.all.iter().map(|(phi, _)| phi.ty()).collect()
    }

    /// The task that takes the slots and a contribution to each reduction.
    pub fn contributor(&self, module: Module) -> Target {
        let signature = module.void().function(&[vec![module.pointer()], self.types()].concat());
        let function = self.helper("contribute", signature, |function, builder| {
            let at = [function.parameter(0), isa::query(builder, Service::TileId)];
            for index in 0..self.len() {
                let [address, sum] = self.fold(builder, index, at, function.parameter(1 + index));
                builder.store(self.encode(builder, index, sum), address);
            }
            builder.ret_void();
        });
        Target { placement: Placement::Here, ..Target::plain(function) }
    }

    /// Whether any of `values`, one for each reduction, is worth contributing.
    pub fn any_matters(&self, builder: &Builder, values: &[Value]) -> Value {
        let bits =
            values.iter().enumerate().map(|(at, &it)| self.encode(builder, at, builder.freeze(it)));
        let any = bits.reduce(|left, right| builder.binary(LLVMOr, left, right));
        builder.compare(LLVMIntNE, any.expect("there is a reduction"), builder.word(0))
    }

    /// Writes a function of the slots and each reduction's first value, which frees the slots and
    /// returns the results.
    fn write_totals(&self, function: Function, builder: &Builder) {
        function.add("noinline");
        let (given, tiles) = (function.parameters(), isa::query(builder, Service::TileCount));
        let (before, each, after) = (builder.block(), builder.new_block(), builder.new_block());
        builder.jump(each);
        builder.move_to(each);
        let tile = builder.phi(tiles.ty(), &[(builder.word(0), before)]);
        let sums = given[1..].iter().map(|&start| builder.phi(start.ty(), &[(start, before)]));
        let mut totals = function.signature().result().poison();
        for (index, sum) in sums.collect::<Vec<_>>().into_iter().enumerate() {
            let [_, next] = self.fold(builder, index, [given[0], tile], sum);
            sum.add_incoming(next, each);
            totals = builder.insert(totals, index as u32, next);
        }
        let next = builder.add(tile, builder.word(1));
        tile.add_incoming(next, each);
        builder.branch(builder.compare(LLVMIntULT, next, tiles), each, after);
        builder.move_to(after);
        isa::free(builder, given[0]);
        builder.ret(totals);
    }

    /// The final results, given each header phi's first value.
    pub fn add_up(&self, builder: &Builder, starts: &IndexMap<Value, Value>) -> Vec<Value> {
        if self.len() == 0 {
            return Vec::new();
        }
        let starts = self.all.iter().map(|(phi, _)| starts[phi]);
        let arguments: Vec<Value> = [self.slots].into_iter().chain(starts).collect();
        let signature =
            builder.module.structure(&self.types()).function(&crate::edit::types(&arguments));
        let helper = self
            .helper("total", signature, |function, builder| self.write_totals(function, builder));
        let totals = builder.call(helper, &arguments);
        (0..self.len() as u32).map(|index| builder.extract(totals, index)).collect()
    }
}
