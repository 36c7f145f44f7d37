//! Has the kernel report the system calls of a command and of all its descendants, by seccomp's
//! user notification. A call waits until it has been looked at, and then goes on unchanged.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, PipeReader};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::mpsc;
use std::{fs, mem, thread};

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long, sock_filter};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;

use crate::cleanup::supervise;

/// The kernel's `AUDIT_ARCH_…`. On any other processor every call counts as foreign.
const ARCHITECTURE: u32 = if cfg!(target_arch = "aarch64") { 0xc000_00b7 } else { 0xc000_003e };
const PAGE_BYTES: usize = 4096;

pub struct Call(libc::seccomp_notif);

impl Call {
    /// None for a call of another instruction set, whose numbers mean other things.
    pub fn number(&self) -> Option<c_long> {
        (self.0.data.arch == ARCHITECTURE).then_some(self.0.data.nr.into())
    }

    pub fn thread(&self) -> i32 {
        self.0.pid as i32
    }

    pub fn argument(&self, index: usize) -> u64 {
        self.0.data.args[index]
    }

    /// The C string at an address of the caller's.
    pub fn text(&self, address: u64) -> io::Result<Vec<u8>> {
        if address == 0 {
            return Ok(Vec::new());
        }
        // A read ends early at the first page that is not mapped.
        let mut bytes = vec![0; PAGE_BYTES];
        let count =
            File::open(format!("/proc/{}/mem", self.thread()))?.read_at(&mut bytes, address)?;
        let end = bytes[..count].iter().position(|&it| it == 0);
        bytes.truncate(end.ok_or(io::ErrorKind::InvalidFilename)?);
        Ok(bytes)
    }

    /// The path of a descriptor of the caller's, which may be `AT_FDCWD`.
    pub fn path_of(&self, descriptor: i32) -> io::Result<PathBuf> {
        fs::read_link(match descriptor {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.thread()),
            _ => format!("/proc/{}/fd/{descriptor}", self.thread()),
        })
    }
}

/// Runs a command, and shows `look` each call with one of these numbers before it happens.
pub fn intercept(
    mut command: Command,
    numbers: &[c_long],
    look: impl FnMut(&Call),
) -> io::Result<ExitStatus> {
    if fs::read_link("/proc/self")? != Path::new(&std::process::id().to_string()) {
        return Err(io::Error::other("/proc shows the processes of another namespace"));
    }
    let ((sender, receiver), (ended, running)) = (mpsc::channel(), io::pipe()?);
    thread::scope(|scope| {
        // A filter binds only the thread that installs it, and what that thread starts.
        let starter = thread::Builder::new().spawn_scoped(scope, move || {
            let _until_the_end = running;
            sender.send(install(numbers)?).ok();
            supervise(&mut command, |mut child| child.wait())
        })?;
        let served = receiver.recv().map_or(Ok(()), |listener| serve(&listener, &ended, look));
        let status = starter.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        served.and(status)
    })
}

fn filter(numbers: &[c_long]) -> Vec<sock_filter> {
    let step = |code: u32, k, jt, jf| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let compare =
        |value, if_equal, if_not| step(BPF_JMP | BPF_JEQ | BPF_K, value, if_equal, if_not);
    let count = numbers.len() as u8;
    let mut steps = vec![
        load(mem::offset_of!(libc::seccomp_data, arch)),
        compare(ARCHITECTURE, 0, count + 2),
        load(mem::offset_of!(libc::seccomp_data, nr)),
    ];
    steps.extend(numbers.iter().zip(0..).map(|(&it, at)| compare(it as u32, count - at, 0)));
    let verdicts = [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF];
    steps.extend(verdicts.map(|it| step(BPF_RET | BPF_K, it, 0, 0)));
    steps
}

fn install(numbers: &[c_long]) -> io::Result<OwnedFd> {
    let mut steps = filter(numbers);
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // The last flag does nothing here but fail before Linux 5.7. Older kernels may be unable to
    // let a call go on.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
        | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW
        | libc::SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
    let (on, unused): (c_long, c_long) = (1, 0);
    // SAFETY: the kernel only copies the program, and a descriptor that it returns is new.
    unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, on, unused, unused, unused);
        match libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) {
            -1 => Err(io::Error::last_os_error()),
            listener => Ok(OwnedFd::from_raw_fd(listener as i32)),
        }
    }
}

fn serve(listener: &OwnedFd, ended: &PipeReader, mut look: impl FnMut(&Call)) -> io::Result<()> {
    let descriptor = listener.as_raw_fd();
    // SAFETY: the flag is passed by value. From Linux 6.6 it keeps both sides on one core.
    unsafe { libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, 1 as c_long) };
    loop {
        let mut events = [PollFd::new(listener, PollFlags::IN), PollFd::new(ended, PollFlags::IN)];
        retry_on_intr(|| poll(&mut events, None))?;
        if !events[0].revents().contains(PollFlags::IN) || !events[1].revents().is_empty() {
            return Ok(());
        }
        // SAFETY: the structure holds only integers, and the kernel wants it cleared.
        let mut call = Call(unsafe { mem::zeroed() });
        // SAFETY: the request's number holds the size of the structure.
        if unsafe { libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call.0) } != 0 {
            match io::Error::last_os_error() {
                // A signal has reached one side.
                error if matches!(error.raw_os_error(), Some(libc::ENOENT | libc::EINTR)) => {
                    continue;
                }
                error => return Err(error),
            }
        }
        look(&call);
        let flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
        let answer = libc::seccomp_notif_resp { id: call.0.id, val: 0, error: 0, flags };
        // SAFETY: as above. It fails only if the caller no longer waits.
        unsafe { libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
    }
}
