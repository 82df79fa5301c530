//! The table of system calls, by their numbers in Linux's `asm-generic/unistd.h`.

use swarmsim_machine::workload::EffectOutcome;

use super::error::{CallError, CallResult, ECHILD, ENOSYS, ENOTTY};
use super::{Guest, PROCESS_ID, Process, USER_ID, identity, mapping, signal_frame};
use crate::hart::Hart;
use crate::isa::Register::{A0, Sp};

impl Process {
    #[rustfmt::skip]
    pub(super) fn dispatch(
        &mut self,
        number: u64,
        [a, b, c, d, e, f]: [u64; 6],
        hart: &mut Hart,
        guest: &mut Guest,
    ) -> CallResult {
        match number {
            // Descriptors
            23  /* dup */             => self.descriptors.duplicate(a, 0, false),
            24  /* dup3 */            => self.descriptors.duplicate_onto(a, b, c),
            25  /* fcntl */           => self.descriptors.control(guest, a, b, c),
            29  /* ioctl */           => self.descriptors.get(a).and(Err(ENOTTY)),
            32  /* flock */           => self.descriptors.get(a).and(Ok(0)),
            57  /* close */           => self.descriptors.close(a),
            59  /* pipe2 */           => self.descriptors.pipe(guest, a, b),
            73  /* ppoll */           => self.poll(guest, a, b, c),

            // Contents
            46  /* ftruncate */       => self.descriptors.get(a)?.truncate(b),
            61  /* getdents64 */      => self.list_directory(guest, a, b, c),
            62  /* lseek */           => self.descriptors.get(a)?.seek(b as i64, c),
            63  /* read */            => self.read(guest, a, &[[b, c]], None),
            64  /* write */           => self.write(guest, a, &[[b, c]], None),
            65  /* readv */           => guest.buffers(b, c).and_then(|v| self.read(guest, a, &v, None)),
            66  /* writev */          => guest.buffers(b, c).and_then(|v| self.write(guest, a, &v, None)),
            67  /* pread64 */         => self.read(guest, a, &[[b, c]], Some(d)),
            68  /* pwrite64 */        => self.write(guest, a, &[[b, c]], Some(d)),
            69  /* preadv */          => guest.buffers(b, c).and_then(|v| self.read(guest, a, &v, Some(d))),
            70  /* pwritev */         => guest.buffers(b, c).and_then(|v| self.write(guest, a, &v, Some(d))),
            82  /* fsync */ |
            83  /* fdatasync */ |
            223 /* fadvise64 */       => self.descriptors.get(a).and(Ok(0)),

            // Names
            17  /* getcwd */          => self.current_directory(guest, a, b),
            34  /* mkdirat */         => self.make_directory(guest, a, b, c),
            35  /* unlinkat */        => self.unlink(guest, a, b, c),
            36  /* symlinkat */       => self.symbolic_link(guest, a, b, c),
            37  /* linkat */          => self.hard_link(guest, [a, b], [c, d]),
            45  /* truncate */        => self.truncate(guest, a, b),
            49  /* chdir */           => self.change_directory(guest, a),
            50  /* fchdir */          => self.change_to_open_directory(a),
            56  /* openat */          => self.open(guest, a, b, c, d),
            78  /* readlinkat */      => self.read_link(guest, a, b, c, d),
            276 /* renameat2 */       => self.rename(guest, [a, b], [c, d], e),

            // Metadata
            48  /* faccessat */ |
            439 /* faccessat2 */      => self.access(guest, a, b, c),
            52  /* fchmod */          => self.change_open_mode(a, b),
            53  /* fchmodat */        => self.change_mode(guest, a, b, c),
            79  /* newfstatat */      => self.metadata_at(guest, a, b, d)?.write_stat(guest, c),
            80  /* fstat */           => self.metadata_of(a)?.write_stat(guest, b),
            291 /* statx */           => self.metadata_at(guest, a, b, c)?.write_statx(guest, e),
            54  /* fchownat */ |
            55  /* fchown */ |
            88  /* utimensat */       => Ok(0),
            166 /* umask */           => Ok(self.file_system.replace_umask(a)),

            // Memory
            214 /* brk */             => Ok(self.mappings.set_break(guest, a)),
            215 /* munmap */          => self.mappings.unmap(guest, a, b),
            216 /* mremap */          => self.mappings.remap(guest, a, b, c, d, e),
            222 /* mmap */            => self.map(guest, [a, b, c, d, e, f]),
            226 /* mprotect */        => mapping::protect(guest, a, b, c),
            233 /* madvise */         => mapping::advise(guest, a, b, c),
            227..=231 /* msync, mlock and kin */ => Ok(0),
            259 /* riscv_flush_icache */ => {
                hart[A0] = 0;
                Err(CallError::Stop(EffectOutcome::RestartLaterTasks))
            }

            // Time and chance
            101 /* nanosleep */       => self.sleep(guest, 0, 0, a),
            113 /* clock_gettime */   => self.clock_time(guest, a, b),
            114 /* clock_getres */    => self.clock_resolution(guest, a, b),
            115 /* clock_nanosleep */ => self.sleep(guest, a, b, c),
            153 /* times */           => self.process_times(guest, a),
            165 /* getrusage */       => self.resource_usage(guest, b),
            169 /* gettimeofday */    => self.time_of_day(guest, a, b),
            278 /* getrandom */       => self.random_bytes(guest, a, b),

            // Signals
            129 /* kill */ |
            130 /* tkill */           => self.signals.send(a, b),
            131 /* tgkill */          => self.signals.send(b, c),
            132 /* sigaltstack */     => self.signals.alternate_stack(guest, a, b),
            134 /* rt_sigaction */    => self.signals.set_action(guest, a, b, c),
            135 /* rt_sigprocmask */  => self.signals.set_mask(guest, a, b, c),
            136 /* rt_sigpending */   => self.signals.report_pending(guest, a),
            139 /* rt_sigreturn */    => {
                let mask = signal_frame::pop(hart, guest, hart[Sp])?;
                self.signals.block(mask);
                Ok(hart[A0])
            }

            // The process
            93  /* exit */ |
            94  /* exit_group */      => Err(CallError::Stop(EffectOutcome::Exit(a as u8))),
            96  /* set_tid_address */ |
            155 /* getpgid */ |
            156 /* getsid */ |
            172 /* getpid */ |
            178 /* gettid */          => Ok(PROCESS_ID),
            173 /* getppid */         => Ok(1),
            174..=177 /* getuid and kin */ => Ok(USER_ID),
            98  /* futex */           => identity::futex(guest, a, b, c, d),
            123 /* sched_getaffinity */ => identity::affinity(guest, b, c),
            160 /* uname */           => identity::system_name(guest, a),
            163 /* getrlimit */       => identity::resource_limit(guest, a, b),
            261 /* prlimit64 */       => identity::resource_limit(guest, b, d),
            168 /* getcpu */          => identity::processor(guest, a, b),
            179 /* sysinfo */         => identity::system_information(guest, a),
            99  /* set_robust_list */ |
            122 /* sched_setaffinity */ |
            124 /* sched_yield */ |
            158 /* getgroups */ |
            164 /* setrlimit */       => Ok(0),
            95  /* waitid */ |
            260 /* wait4 */           => Err(ECHILD),

            // Libraries try these, and do without them.
            71  /* sendfile */ |
            258 /* riscv_hwprobe */ |
            285 /* copy_file_range */ |
            293 /* rseq */ |
            435 /* clone3 */          => Err(ENOSYS),

            220 /* clone */           => Err(identity::refuse_clone(a)),
            221 /* execve */ |
            281 /* execveat */        => Err(CallError::refusal("run another program", "simulate that one directly")),
            198 /* socket */ |
            199 /* socketpair */      => Err(CallError::refusal("open a socket", "there is no network, so use files or the standard streams")),

            _ => {
                self.warn_once(format!("system call {number} is not supported, and returns ENOSYS"));
                Err(ENOSYS)
            }
        }
    }
}
