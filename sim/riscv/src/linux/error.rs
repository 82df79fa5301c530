//! How a system call fails.

use std::io;

use swarmsim_machine::workload::EffectOutcome;

pub type CallResult<T = u64> = Result<T, CallError>;

#[derive(Debug, PartialEq, Eq)]
pub enum CallError {
    /// The call returns this error.
    Errno(u16),
    /// The call has no result for the program, but this one for the machine.
    Stop(EffectOutcome),
}

pub const EPERM: CallError = CallError::Errno(1);
pub const ENOENT: CallError = CallError::Errno(2);
pub const ESRCH: CallError = CallError::Errno(3);
pub const EIO: CallError = CallError::Errno(5);
pub const EBADF: CallError = CallError::Errno(9);
pub const ECHILD: CallError = CallError::Errno(10);
pub const EAGAIN: CallError = CallError::Errno(11);
pub const ENOMEM: CallError = CallError::Errno(12);
pub const EACCES: CallError = CallError::Errno(13);
pub const EFAULT: CallError = CallError::Errno(14);
pub const EEXIST: CallError = CallError::Errno(17);
pub const ENODEV: CallError = CallError::Errno(19);
pub const ENOTDIR: CallError = CallError::Errno(20);
pub const EISDIR: CallError = CallError::Errno(21);
pub const EINVAL: CallError = CallError::Errno(22);
pub const EMFILE: CallError = CallError::Errno(24);
pub const ENOTTY: CallError = CallError::Errno(25);
pub const ESPIPE: CallError = CallError::Errno(29);
pub const EPIPE: CallError = CallError::Errno(32);
pub const ERANGE: CallError = CallError::Errno(34);
pub const ENAMETOOLONG: CallError = CallError::Errno(36);
pub const ENOSYS: CallError = CallError::Errno(38);
pub const ELOOP: CallError = CallError::Errno(40);
pub const EOPNOTSUPP: CallError = CallError::Errno(95);
pub const ETIMEDOUT: CallError = CallError::Errno(110);

impl CallError {
    /// The program wants something that a single simulated thread cannot have.
    pub fn refusal(attempt: &str, remedy: &str) -> Self {
        Self::Stop(EffectOutcome::Failure(format!("the program tried to {attempt}; {remedy}")))
    }

    pub fn endless_wait(awaited: &str) -> Self {
        Self::refusal(
            &format!("wait for {awaited}"),
            "with no other thread, it would wait for ever",
        )
    }
}

impl From<io::Error> for CallError {
    /// Linux numbers its errors alike on RISC-V, x86 and Arm.
    fn from(error: io::Error) -> Self {
        match (error.raw_os_error(), error.kind()) {
            (Some(errno), _) => Self::Errno(errno as u16),
            (None, io::ErrorKind::BrokenPipe) => EPIPE,
            (None, io::ErrorKind::InvalidInput) => EINVAL,
            (None, _) => EIO,
        }
    }
}

/// Fails with `error` unless `condition` holds.
pub fn require(condition: bool, error: CallError) -> CallResult<()> {
    if condition { Ok(()) } else { Err(error) }
}
