//! Linux as one single-threaded process sees it, with nothing that varies from run to run.

mod calls;
mod clock;
mod descriptors;
mod error;
mod guest;
mod identity;
mod mapping;
mod metadata;
mod open_file;
mod paths;
mod signal_frame;
mod signals;
mod start;
mod transfer;

use std::io::Write;
use std::path::PathBuf;

use hashbrown::HashSet;
use rand_chacha::ChaCha8Rng;
use swarmsim_machine::workload::{EffectOutcome, Fault};

use self::descriptors::Descriptors;
use self::error::CallError;
pub use self::guest::Guest;
use self::mapping::Mappings;
use self::paths::FileSystem;
use self::signals::Signals;
pub use self::signals::{SIGBUS, SIGTRAP};
use crate::hart::Hart;
use crate::isa::Register::{A0, A1, A2, A3, A4, A5, A7};
use crate::memory::{GuestMemory, Protection};
use crate::options::Streams;

const PROCESS_ID: u64 = 1000;
const USER_ID: u64 = 1000;

/// The print service may run on misspeculated values, so its length is bounded.
const LONGEST_PRINT: usize = 4096;

/// A program that tries call after call must not flood the terminal.
const MOST_WARNINGS: usize = 32;

#[derive(Debug)]
pub struct Process {
    streams: Streams,
    descriptors: Descriptors,
    file_system: FileSystem,
    mappings: Mappings,
    signals: Signals,
    random: ChaCha8Rng,
    /// Sleeping moves the clocks on without taking cycles.
    nanoseconds_slept: u64,
    warnings: HashSet<String>,
}

impl Process {
    /// Carries out the call that `hart` is making, after which it would go on at `resume`.
    /// `RestartLaterTasks` says that the program has changed its code.
    pub fn system_call(&mut self, hart: &mut Hart, resume: u64, mut guest: Guest) -> EffectOutcome {
        hart.release();
        hart.target = resume;
        let (number, arguments) =
            (hart[A7], [A0, A1, A2, A3, A4, A5].map(|register| hart[register]));
        hart[A0] = match self.dispatch(number, arguments, hart, &mut guest) {
            Ok(value) => value,
            Err(CallError::Errno(errno)) => u64::from(errno).wrapping_neg(),
            Err(CallError::Stop(outcome)) => return outcome,
        };
        self.signals.deliver(hart, &mut guest)
    }

    /// Runs the program's handler for a fault of the instruction at `address`, or else it dies.
    pub fn fault(
        &mut self,
        fault: Fault,
        hart: &mut Hart,
        address: u64,
        mut guest: Guest,
    ) -> EffectOutcome {
        if !self.signals.would_handle(fault.signal) {
            return EffectOutcome::Fault(fault);
        }
        hart.release();
        hart.target = address;
        self.signals.raise(fault.signal);
        self.signals.deliver(hart, &mut guest)
    }

    pub fn files_read(&self) -> &[PathBuf] {
        &self.file_system.files_read
    }

    /// The print service, which shows whatever memory holds now.
    #[cold]
    pub fn print(&mut self, memory: &GuestMemory, address: u64, length: u64) {
        let length = length.min(LONGEST_PRINT as u64);
        let mut text = vec![0; memory.allowed_prefix(address, length, Protection::READ) as usize];
        memory.read(address, &mut text);
        // The service has no result, so a failure has nowhere to go.
        let _ = self.streams.output.write_all(&text).and_then(|()| self.streams.output.flush());
    }

    pub fn output(&mut self) -> &mut Box<dyn Write + Send> {
        &mut self.streams.output
    }

    fn warn_once(&mut self, message: String) {
        if self.warnings.len() < MOST_WARNINGS && !self.warnings.contains(&message) {
            // A closed error stream is no reason to stop the program.
            let _ = writeln!(self.streams.error, "swarmsim: warning: {message}");
            self.warnings.insert(message);
        }
    }
}
