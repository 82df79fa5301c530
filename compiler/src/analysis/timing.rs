//! Which part of `main` lies between its timing markers. Splitting the rest would gain nothing, and
//! would pad what it allocates, so that the data would not lie as it does in the serial build.

use hashbrown::HashSet;
use swarmsim_abi::instruction::Service;

use crate::isa;
use crate::llvm::{Function, Value};

/// Marks the instructions of a copy of `main` that are never timed.
pub const UNTIMED: &str = "t4.untimed";

pub fn is_marker(instruction: Value) -> bool {
    matches!(isa::service_of(instruction), Some(Service::RegionBegin | Service::RegionEnd))
}

/// Nothing unless `main` has all the program's markers.
pub fn untimed_instructions(main: Function) -> Vec<Value> {
    let has_marker = |function: &Function| function.instructions().any(is_marker);
    if !main.module().definitions().into_iter().filter(has_marker).eq([main]) {
        return Vec::new();
    }
    let begins =
        main.instructions().filter(|&at| isa::service_of(at) == Some(Service::RegionBegin));
    let (mut pending, mut timed) = (begins.collect::<Vec<_>>(), HashSet::new());
    while let Some(at) = pending.pop() {
        if timed.insert(at) && isa::service_of(at) != Some(Service::RegionEnd) {
            match at == at.parent().terminator() {
                true => pending.extend(at.parent().successors().iter().map(|block| block.start())),
                false => pending.push(at.next()),
            }
        }
    }
    main.instructions().filter(|at| !at.is_phi() && !timed.contains(at)).collect()
}
