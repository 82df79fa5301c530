//! Which variable or heap block holds an address.

use std::collections::BTreeMap;

use swarmsim_machine::workload::{CallSite, Variable, Workload};

use crate::names::Names;
use crate::profile::Data;

/// Every block from one allocation site is the same object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Unknown,
    Variable(usize),
    AllocatedAt(CallSite),
    /// By a task of this function, or by the main thread.
    AllocatedBy(Option<u64>),
}

#[derive(Debug)]
pub struct MemoryMap {
    variables: Vec<Variable>,
    /// From start to end. A freed block stays until its memory is reused, so none overlap.
    blocks: BTreeMap<u64, (u64, Object)>,
}

impl MemoryMap {
    pub fn new(variables: Vec<Variable>) -> Self {
        Self { variables, blocks: BTreeMap::new() }
    }

    pub fn allocate(
        &mut self,
        start: u64,
        bytes: u64,
        site: Option<CallSite>,
        function: Option<u64>,
    ) {
        if start == 0 {
            return;
        }
        let end = start + bytes.max(1);
        while let Some((&other, &(other_end, _))) = self.blocks.range(..end).next_back()
            && other_end > start
        {
            self.blocks.remove(&other);
        }
        let object = site.map_or(Object::AllocatedBy(function), Object::AllocatedAt);
        self.blocks.insert(start, (end, object));
    }

    /// The object, and the offset of `address` in it.
    pub fn find(&self, address: u64) -> (Object, u64) {
        if let Some(index) = Variable::position(&self.variables, address) {
            return (Object::Variable(index), address - self.variables[index].bytes.start);
        }
        match self.blocks.range(..=address).next_back() {
            Some((start, &(end, object))) if address < end => (object, address - start),
            _ => (Object::Unknown, address),
        }
    }

    pub fn describe(&self, object: Object, names: &mut Names<'_, impl Workload>) -> Data {
        match object {
            Object::Unknown => Data::Unknown,
            Object::Variable(index) => Data::Variable(self.variables[index].name.clone()),
            Object::AllocatedAt(site) => {
                let (location, caller) =
                    (names.location(Some(site.instruction)), names.caller(site));
                Data::Block { location, caller, task: None }
            }
            Object::AllocatedBy(function) => {
                Data::Block { location: None, caller: None, task: Some(names.task(function)) }
            }
        }
    }
}
