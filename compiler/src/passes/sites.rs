//! Sites: the calls that will be spawned, and what each one spawns.

use swarmsim_abi::EnqueueFlags;
use swarmsim_abi::instruction::Service;

use super::Program;
use crate::edit::{self, Copy};
use crate::isa::{self, Hint};
use crate::llvm::{Builder, Function, Type, Value};
use crate::options::Technique;

/// The tag whose number says which target a call is a site for.
const SITE: &str = "t4.site";

/// A function that is cut into tasks takes a *state* first: 0 once its task has opened a subdomain.
/// Otherwise it is the number of iterations of a chain that the task may yet run by itself.
pub const FRESH: u64 = 16;

/// The type of such a function. It returns true if its task must do nothing more.
pub fn task_signature(model: Function, parameters: &[Type]) -> Type {
    let module = model.module();
    module.integer(1).function(&[&[module.integer(64)], parameters].concat())
}

/// Marks a value that says how many tasks a recursive call may become. A loop whose count is known
/// shares it among its iterations.
pub const BUDGET: &str = "t4.budget";

pub fn new_budget(function: Function, tasks: u64) -> Value {
    let budget = Builder::before(edit::after_variables(function))
        .instruction_for(function.module().word(tasks));
    budget.mark(BUDGET);
    budget
}

#[derive(Clone, Copy, Debug)]
pub enum Placement {
    Anywhere,
    /// By an address, in terms of the parameters of a function that takes the site's arguments.
    Address(Value, Function),
    /// On the tile of the task that spawns it.
    Here,
}

#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub function: Function,
    /// The state to pass before the site's arguments, if it takes one.
    pub state: Option<u64>,
    pub placement: Placement,
    /// It is the next step of a chain, and so follows everything else in this iteration.
    pub is_next_step: bool,
    /// The loops after it wait until it has returned.
    pub is_joined: bool,
}

impl Target {
    /// A function that is, or will be, cut into tasks.
    pub fn split(function: Function) -> Self {
        Self { state: Some(FRESH), ..Self::plain(function) }
    }

    pub fn plain(function: Function) -> Self {
        Self {
            function,
            state: None,
            placement: Placement::Anywhere,
            is_next_step: false,
            is_joined: false,
        }
    }

    /// Whether its last parameter, after those for `site`'s arguments, is a place for a result.
    pub fn takes_result(&self, site: Value) -> bool {
        self.function.parameters().len()
            > site.arguments().len() + usize::from(self.state.is_some())
    }
}

/// Computes `instruction` again, and those of its operands that are not `known`.
pub fn compute_again(builder: &Builder, known: &mut Copy, instruction: Value) -> Value {
    known.recompute(builder, instruction, &|known, operand| compute_again(builder, known, operand))
}

/// Computes `value` from those that are `known`.
pub fn compute(builder: &Builder, value: Value, known: &mut Copy) -> Value {
    known.get(value, &|known, value| compute_again(builder, known, value))
}

impl Program<'_> {
    /// Makes a call a site. Until it is spawned it remains a good serial call.
    pub fn tag_site(&mut self, call: Value, target: Target) {
        call.set_tag(SITE, &self.targets.len().to_string());
        self.targets.push(target);
    }

    /// Writes a site that has no serial meaning, and so must not be in a loop of a task.
    pub fn write_site(&mut self, builder: &Builder, target: Target, arguments: &[Value]) {
        let signature = self.module.void().function(&edit::types(arguments));
        let call = builder.call_value(signature, self.module.pointer().poison(), arguments);
        self.tag_site(call, target);
    }

    pub fn target_of(&self, instruction: Value) -> Option<Target> {
        Some(self.targets[instruction.tag(SITE)?.parse::<usize>().ok()?])
    }

    /// Enqueues a call of `target`, wherever its placement says.
    pub fn spawn(&mut self, builder: &Builder, target: Target, timestamp: Value, values: &[Value]) {
        let hint = match target.placement {
            Placement::Here => Hint::Tile(isa::query(builder, Service::TileId)),
            Placement::Address(address, of) if self.options.uses(Technique::Hints) => {
                let mut known = Copy::with(of.parameters().into_iter().zip(values.iter().copied()));
                Hint::line_of(builder, compute(builder, address, &mut known))
            }
            _ => Hint::Anywhere,
        };
        self.enqueue(builder, target, timestamp, (hint, EnqueueFlags::empty()), values);
    }
}
