//! Notes an effect's claims on their way to the machine.

use std::ops::Range;

use swarmsim_machine::workload::{AccessKind, EffectPort, Memory};

use super::places::Places;
use crate::event::{Claim, LONGEST_SPAN};

pub struct NotingPort<'a> {
    pub port: &'a mut dyn EffectPort,
    pub places: &'a mut Places,
    pub claims: Vec<Claim>,
}

impl EffectPort for NotingPort<'_> {
    fn claim(&mut self, memory: &mut dyn Memory, bytes: Range<u64>, kind: AccessKind) {
        if !bytes.is_empty() {
            let address = self.places.of_access(bytes.start).into();
            self.claims.push(Claim {
                kind,
                address,
                bytes: (bytes.end - bytes.start).min(LONGEST_SPAN),
            });
        }
        self.port.claim(memory, bytes, kind);
    }

    fn cycles(&self) -> u64 {
        self.port.cycles()
    }
}
