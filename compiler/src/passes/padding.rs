//! Gives lines of their own to the variables and small heap blocks that a profile shows to be
//! falsely shared. Neither change moves anything within an object, so no valid program can tell.

use swarmsim_abi::LINE_BYTES;

use crate::llvm::{Module, Value};
use crate::profile::Profile;
use crate::report::{Change, Remark, Report};

/// A larger object shares too few of its lines to matter.
const LARGEST: u64 = 16 * LINE_BYTES;

/// Everything in this section begins a line.
const SECTION: &str = ".data.t4.padded";

const ALLOCATORS: [&str; 4] = ["malloc", "calloc", "_Znwm", "_Znam"];

pub fn apply(module: Module, profile: &Profile, report: &mut Report) {
    let is_wanted = |it: &Value| {
        it.is_movable_variable()
            && it.initializer().is_some_and(|value| module.size_of(value.ty()) <= LARGEST)
            && profile.is_falsely_shared(&it.name())
    };
    let variables: Vec<Value> = module.variables().into_iter().filter(is_wanted).collect();
    for &variable in &variables {
        variable.place_in(SECTION, variable.alignment().max(LINE_BYTES));
        let place =
            variable.users().into_iter().filter(|it| it.is_local()).filter_map(Value::place).min();
        report.add(
            Remark::on_variable(variable, place).with_form("padded").changed_by(Change::Padded),
        );
    }
    if !variables.is_empty() {
        // It keeps whatever the linker puts next out of the last variable's line.
        let end = module.declare_global("__t4_padding", module.integer(8));
        end.set_initializer(module.integer(8).zero());
        end.place_in(SECTION, LINE_BYTES);
    }

    // This could tell, as could the program's own allocator.
    let library = |name: &str| module.function(name).filter(|function| !function.is_defined());
    if module.function("malloc_usable_size").is_some() {
        return;
    }
    for allocator in ALLOCATORS.into_iter().filter_map(library) {
        let calls =
            allocator.value().users().into_iter().filter(|it| it.callee() == Some(allocator));
        for call in calls.filter(|&call| profile.allocates_falsely_shared(call)) {
            if round_up(call).is_some() {
                report.add(
                    Remark::on_allocation(call).with_form("padded").changed_by(Change::Padded),
                );
            }
        }
    }
}

/// The machine's allocator aligns a block of whole lines.
fn round_up(call: Value) -> Option<()> {
    let sizes = call.arguments();
    let bytes = sizes.iter().try_fold(1u64, |all, it| all.checked_mul(it.as_integer()? as u64))?;
    let is_worthwhile = bytes < LARGEST && bytes % LINE_BYTES != 0;
    is_worthwhile.then(|| {
        for (index, size) in sizes.iter().enumerate() {
            let rounded = if index == 0 { bytes.next_multiple_of(LINE_BYTES) } else { 1 };
            call.set_operand(index, size.ty().constant(rounded as i64));
        }
    })
}
