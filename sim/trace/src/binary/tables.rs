//! The last frame: counts, function names and blocks of code.

use swarmsim_machine::workload::{Block, Instruction, InstructionClass, Register, TimedRegion};

use super::bytes::{Put, Reader};
use crate::error::{Corrupt, Limit, TraceError};
use crate::event::{Counts, MOST_CORES, Tables};

// Each of these is stored as its index.
const REGIONS: [TimedRegion; 3] = [TimedRegion::Marked, TimedRegion::Tasks, TimedRegion::Whole];
const CLASSES: [InstructionClass; 14] = [
    InstructionClass::Alu,
    InstructionClass::Multiply,
    InstructionClass::Divide32,
    InstructionClass::Divide64,
    InstructionClass::FloatAdd,
    InstructionClass::FloatMultiply,
    InstructionClass::FloatDivide,
    InstructionClass::Load,
    InstructionClass::Store,
    InstructionClass::Atomic,
    InstructionClass::Branch,
    InstructionClass::Jump,
    InstructionClass::IndirectJump,
    InstructionClass::System,
];

pub fn encode(tables: &Tables, counts: Counts) -> Result<Vec<u8>, TraceError> {
    Limit::FUNCTIONS.check(tables.functions.len() as u64)?;
    Limit::BLOCKS.check(tables.blocks.len() as u64)?;
    let mut out = Vec::new();
    out.put_number(tables.cores as u64);
    out.put_choice(tables.region, &REGIONS);
    out.put_number(counts.tasks.into());
    out.put_number(counts.allocations.into());
    out.put_number(tables.functions.len() as u64);
    for name in &tables.functions {
        out.put_bytes(name.as_bytes());
    }
    out.put_number(tables.blocks.len() as u64);
    for block in &tables.blocks {
        out.put_number(block.address);
        out.put_number(block.instructions.len() as u64);
        for instruction in &block.instructions {
            out.push(instruction.bytes);
            out.put_choice(instruction.class, &CLASSES);
            let registers = std::iter::once(instruction.destination).chain(instruction.sources);
            out.extend(registers.map(|register| register.map_or(0, Register::get)));
        }
    }
    Ok(out)
}

pub fn decode(bytes: &[u8]) -> Result<(Tables, Counts), TraceError> {
    let input = &mut Reader::new(bytes, 0);
    let cores = input.number_up_to(MOST_CORES)? as usize;
    let region = input.choice(&REGIONS)?;
    let counts = Counts {
        tasks: count(input, Limit::TASKS)?,
        allocations: count(input, Limit::ALLOCATIONS)?,
    };
    let functions =
        (0..count(input, Limit::FUNCTIONS)?).map(|_| input.text()).collect::<Result<_, _>>()?;
    let blocks =
        (0..count(input, Limit::BLOCKS)?).map(|_| block(input)).collect::<Result<_, _>>()?;
    if cores == 0 || !input.is_done() {
        return Err(TraceError::Corrupt("its tables are malformed"));
    }
    Ok((Tables { cores, region, functions, blocks }, counts))
}

fn count(input: &mut Reader<'_>, limit: Limit) -> Result<u32, TraceError> {
    let count = input.number()?;
    limit.check(count).map(|()| count as u32)
}

fn block(input: &mut Reader<'_>) -> Result<Block, Corrupt> {
    let address = input.number()?;
    let instructions =
        (0..input.number()?).map(|_| instruction(input)).collect::<Result<_, _>>()?;
    Ok(Block { address, instructions })
}

fn instruction(input: &mut Reader<'_>) -> Result<Instruction, Corrupt> {
    let (bytes, class) = (input.byte()?, input.choice(&CLASSES)?);
    let mut register = || input.byte().map(Register::new);
    Ok(Instruction {
        bytes,
        class,
        destination: register()?,
        sources: [register()?, register()?, register()?],
    })
}
