//! What a thread may do only once it is irrevocable. The step at which it stopped says which.

use swarmsim_abi::instruction::Service;
use swarmsim_machine::workload::{AccessKind, EffectOutcome, EffectPort, Fault, ThreadId};

use crate::address_map::{PAGE_BYTES, page_start};
use crate::code::{Code, FINISH, RESOLVE};
use crate::isa::Kind;
use crate::linux::{self, Guest};
use crate::memory::Protection;
use crate::program::Program;

impl Program {
    pub(crate) fn effect(&mut self, thread: ThreadId, port: &mut dyn EffectPort) -> EffectOutcome {
        let shortage = |program: &Self| {
            program.memory.shortage().map(|shortage| EffectOutcome::Failure(shortage.to_string()))
        };
        if let Some(failure) = shortage(self) {
            return failure;
        }
        let outcome = match self.harts[thread.index()].next {
            RESOLVE => self.fetch_from_writable_page(thread, port),
            FINISH => self.commit_rounding_mode(thread),
            next => self.complete_instruction(thread, next as usize - 1, port),
        };
        shortage(self).unwrap_or(outcome)
    }

    fn complete_instruction(
        &mut self,
        thread: ThreadId,
        index: usize,
        port: &mut dyn EffectPort,
    ) -> EffectOutcome {
        let (step, site) = (self.code.steps[index], self.code.sites[index]);
        let hart = &mut self.harts[thread.index()];
        let guest = Guest { memory: &mut self.memory, port };
        let (signal, cause) = match step.kind {
            Kind::Ecall => {
                let outcome = self.process.system_call(hart, site.next_address(), guest);
                return match outcome {
                    EffectOutcome::Continue if self.memory.take_code_changed() => {
                        self.forget_code()
                    }
                    EffectOutcome::RestartLaterTasks => self.forget_code(),
                    outcome => outcome,
                };
            }
            Kind::FenceI => return self.forget_code(),
            Kind::Service => return self.complete_service(thread, step.service()),
            Kind::Csrrw | Kind::Csrrs | Kind::Csrrc => {
                hart[step.rd] = guest.port.cycles();
                return EffectOutcome::Continue;
            }
            Kind::Ebreak => (linux::SIGTRAP, "breakpoint or trap instruction".into()),
            Kind::LoadReserved | Kind::StoreConditional | Kind::AtomicLoad => (
                linux::SIGBUS,
                format!("misaligned atomic access to address {:#x}", hart[step.rs1]),
            ),
            _ => (Fault::ILLEGAL_INSTRUCTION, format!("illegal instruction {:#x}", site.word)),
        };
        self.process.fault(Fault { signal, cause }, hart, site.address, guest)
    }

    fn complete_service(&mut self, thread: ThreadId, service: Service) -> EffectOutcome {
        match service {
            Service::DiscardLaterTasks => EffectOutcome::DiscardLaterTasks,
            Service::RegionBegin => EffectOutcome::BeginRegion,
            Service::RegionEnd => EffectOutcome::EndRegion,
            Service::TakeFloatFlags => {
                let committed = std::mem::take(&mut self.main_hart().float_flags);
                self.harts[thread.index()].float_flags |= committed;
                EffectOutcome::Continue
            }
            _ => EffectOutcome::Continue,
        }
    }

    fn commit_rounding_mode(&mut self, thread: ThreadId) -> EffectOutcome {
        let hart = &mut self.harts[thread.index()];
        hart.committed_rounding_mode = hart.rounding_mode;
        self.main_hart().rounding_mode = hart.rounding_mode;
        EffectOutcome::RestartLaterTasks
    }

    fn fetch_from_writable_page(
        &mut self,
        thread: ThreadId,
        port: &mut dyn EffectPort,
    ) -> EffectOutcome {
        let address = self.harts[thread.index()].target;
        if self.memory.allows(address, 2, Protection::EXECUTE) {
            // The page's last instruction may reach into the next.
            let wanted = page_start(address) + PAGE_BYTES + 2 - address;
            let end = address + self.memory.allowed_prefix(address, wanted, Protection::EXECUTE);
            port.claim(&mut self.memory, address..end, AccessKind::Load);
            if self.code.index(&self.memory, address, address..end).is_some() {
                // Or else whether a later task finds this code would depend on its run-ahead.
                return EffectOutcome::RestartLaterTasks;
            }
        }
        let cause = format!("jump to address {address:#x}, which holds no code");
        EffectOutcome::Fault(Fault { signal: Fault::SEGMENTATION, cause })
    }

    /// Empties the code cache. Speculative tasks may have run stale code, so they start again.
    fn forget_code(&mut self) -> EffectOutcome {
        for hart in &mut self.harts {
            if hart.next > FINISH {
                hart.jump(self.code.sites[hart.next as usize].address);
            }
        }
        self.code = Code::new();
        EffectOutcome::RestartLaterTasks
    }
}
