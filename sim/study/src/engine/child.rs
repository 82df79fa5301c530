//! Child processes that can be timed out, and that die with this one.

use std::fs::File;
use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam::channel;

/// Runs `command` with its standard output going to the file `output`. `None` is a timeout.
pub fn run(
    command: &mut Command,
    output: &Path,
    timeout: Option<Duration>,
) -> io::Result<Option<ExitStatus>> {
    // Programs ignore failed writes. Through a pipe, a full disk cannot quietly cut the output short.
    let mut file = File::create(output)?;
    let mut child = spawn(command.stdout(Stdio::piped()))?;
    let mut pipe = child.stdout.take().expect("it was piped");
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    thread::scope(|scope| {
        let (sender, copied) = channel::bounded(1);
        scope.spawn(move || sender.send(io::copy(&mut pipe, &mut file)));
        // The pipe closes when the child ends.
        let copied = match deadline {
            Some(deadline) => copied.recv_deadline(deadline).ok(),
            None => copied.recv().ok(),
        };
        if !matches!(copied, Some(Ok(_))) {
            child.kill()?;
        }
        let status = child.wait()?;
        Ok(copied.transpose()?.and(Some(status)))
    })
}

/// The calling thread must wait for the child, which is killed when that thread ends.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "only the child can ask to die with its parent")]
fn spawn(command: &mut Command) -> io::Result<Child> {
    use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};
    use std::os::unix::process::CommandExt;

    let parent = getpid();
    let tie_to_parent = move || {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        if getppid() == Some(parent) { Ok(()) } else { Err(rustix::io::Errno::SRCH.into()) }
    };
    // SAFETY: the closure makes two system calls, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(tie_to_parent) }.spawn()
}

#[cfg(not(target_os = "linux"))]
fn spawn(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

/// The end of a log, with each line indented on a line of its own, to follow a message.
pub fn quote_log(path: &Path) -> String {
    use std::io::{Read, Seek, SeekFrom};
    const MOST_BYTES: u64 = 2000;

    let mut bytes = Vec::new();
    // The message is worth having even if the log cannot be read.
    let _ = File::open(path).and_then(|mut file| {
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MOST_BYTES)))?;
        file.read_to_end(&mut bytes)
    });
    let text = String::from_utf8_lossy(&bytes);
    text.trim().lines().flat_map(|line| ["\n    ", line]).collect()
}
