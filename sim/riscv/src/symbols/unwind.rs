//! From a function's frame to its caller's, by the program's `.eh_frame`.

use gimli::{BaseAddresses, CfaRule, EhFrame, RegisterRule, RiscV, UnwindContext, UnwindSection};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};
use swarmsim_machine::workload::Memory;

#[derive(Clone, Copy, Debug)]
pub struct CallFrame {
    /// Within the instruction that is running, or that made the call.
    pub pc: u64,
    pub sp: u64,
    pub fp: u64,
    /// A caller's has been overwritten.
    pub ra: Option<u64>,
}

/// The caller's `sp` is an offset from a register, and saved registers lie at offsets from that.
#[derive(Clone, Copy, Debug)]
pub struct UnwindRule {
    from_fp: bool,
    frame_bytes: i64,
    saved_ra: Option<i64>,
    saved_fp: Option<i64>,
}

impl UnwindRule {
    /// For a function that has no frame.
    pub const LEAF: Self = Self { from_fp: false, frame_bytes: 0, saved_ra: None, saved_fp: None };

    pub fn read(file: &ElfFile64<'_, LittleEndian>, address: u64) -> Option<Self> {
        let section = file.section_by_name(".eh_frame")?;
        let bases = BaseAddresses::default().set_eh_frame(section.address());
        let mut context = UnwindContext::new();
        let row = EhFrame::new(section.data().ok()?, gimli::LittleEndian)
            .unwind_info_for_address(&bases, &mut context, address, EhFrame::cie_from_offset)
            .ok()?;
        let &CfaRule::RegisterAndOffset { register, offset } = row.cfa() else { return None };
        let saved = |register| match row.register(register) {
            Some(RegisterRule::Offset(offset)) => Some(offset),
            _ => None,
        };
        Some(Self {
            from_fp: register == RiscV::S0,
            frame_bytes: offset,
            saved_ra: saved(RiscV::RA),
            saved_fp: saved(RiscV::S0),
        })
    }

    pub fn caller(self, frame: CallFrame, memory: &impl Memory) -> Option<CallFrame> {
        let base = if self.from_fp { frame.fp } else { frame.sp };
        let sp = base.wrapping_add_signed(self.frame_bytes);
        let restore = |offset| memory.load(sp.wrapping_add_signed(offset), 8);
        let pc = self.saved_ra.map_or(frame.ra, restore)?.checked_sub(1)?;
        Some(CallFrame { pc, sp, fp: self.saved_fp.map_or(Some(frame.fp), restore)?, ra: None })
    }
}

/// Whether the instruction before `address` is a `jal ra`, a `jalr ra` or a `c.jalr`.
pub fn follows_call(address: u64, memory: &impl Memory) -> bool {
    let before = address.checked_sub(4).and_then(|start| memory.load(start, 4));
    before
        .is_some_and(|word| matches!(word & 0xfff, 0x0ef | 0x0e7) || word >> 16 & 0xf07f == 0x9002)
}
