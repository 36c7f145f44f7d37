//! What elements print. Each process's text goes to the host in whole lines, and the rest of a line
//! when its process could tell another to go on. The host writes it between its own lines, or at the
//! latest when one of its processes hears from another.

use super::delivery::Arrival;
use super::post::{Message, send};
use super::{HOST, rank, shim};
use crate::distant::{coherence, gate};
use crate::errno;
use crate::pool::task::Task;
use crate::protocol::spin::Spin;
use alloc::collections::{BTreeMap, VecDeque};
use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::c_int;
use core::fmt::{self, Write};
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;
use core::{ptr, slice};
use rustix::fd::BorrowedFd;

/// A line that grows beyond this is sent in parts.
const LONGEST_LINE: usize = 16 << 20;
const RETRY: Duration = Duration::from_millis(5);

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    static stderr: *mut libc::FILE;
    fn flockfile(stream: *mut libc::FILE);
    fn ftrylockfile(stream: *mut libc::FILE) -> c_int;
    fn funlockfile(stream: *mut libc::FILE);
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stream {
    Output,
    Error,
}

/// On an element: the start of a line, by its writer.
static BEGUN: Spin<BTreeMap<(usize, Stream), Vec<u8>>> = Spin::new(BTreeMap::new());
static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
/// On the host.
static UNWRITTEN: Spin<VecDeque<(Stream, Vec<u8>)>> = Spin::new(VecDeque::new());

impl Message for Stream {
    fn arrive(self, arrival: Arrival) {
        self.keep(arrival.tail);
    }
}

impl Stream {
    fn keep(self, text: &[u8]) {
        let mut unwritten = UNWRITTEN.lock();
        match unwritten.back_mut() {
            Some((stream, earlier)) if *stream == self => earlier.extend_from_slice(text),
            _ => unwritten.push_back((self, text.to_vec())),
        }
        gate::note_text();
        super::call_courier();
    }

    fn send(self, text: &[u8]) {
        send(HOST, self, text);
        coherence::note_errand();
    }

    fn file(self) -> *mut libc::FILE {
        // SAFETY: the C library has set both before any constructor.
        unsafe { if self == Self::Output { stdout } else { stderr } }
    }
}

/// The threads that help a process with an automatic loop print as that process.
fn writer() -> usize {
    Task::acting().map_or(0, |caller| ptr::from_ref(caller.owner).addr())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __parac_ranks_print_3(descriptor: c_int, text: *const u8, bytes: usize) {
    let stream = if descriptor == 1 { Stream::Output } else { Stream::Error };
    // SAFETY: the C library passes this many.
    let text = unsafe { slice::from_raw_parts(text, bytes) };
    // What MPI itself prints cannot go through MPI.
    if shim::is_being_called() || super::courier::is_this_thread() {
        // SAFETY: the descriptor is borrowed for one write, which fails if it is closed.
        let _ = rustix::io::write(unsafe { BorrowedFd::borrow_raw(descriptor) }, text);
        return;
    }
    let (mut begun, key) = (BEGUN.lock(), (writer(), stream));
    let mut line = begun.remove(&key).unwrap_or_default();
    line.extend_from_slice(text);
    let whole = match text.iter().rev().position(|&byte| byte == b'\n') {
        Some(rest) => line.len() - rest,
        None if line.len() > LONGEST_LINE => line.len(),
        None => 0,
    };
    if whole > 0 {
        stream.send(&line[..whole]);
        line.drain(..whole);
    }
    if !line.is_empty() {
        begun.insert(key, line);
    }
    HAS_BEGUN.store(!begun.is_empty(), Relaxed);
}

fn send_begun(is_wanted: impl Fn(usize) -> bool) {
    let mut begun = BEGUN.lock();
    begun.retain(|&(writer, stream), line| is_wanted(writer).then(|| stream.send(line)).is_none());
    HAS_BEGUN.store(!begun.is_empty(), Relaxed);
}

/// On an element: the rest of the caller's lines.
#[inline]
pub fn send_own() {
    if HAS_BEGUN.load(Relaxed) {
        let own = writer();
        send_begun(|writer| writer == own);
    }
}

pub(super) fn send_all() {
    send_begun(|_| true);
}

fn line_about(rank: u32, message: fmt::Arguments) -> String {
    // Not `format!`, whose compiled code would make programs link Rust's unwinder.
    let mut line = String::new();
    let _ = writeln!(line, "parac: rank {rank}: {message}");
    line
}

/// On an element: a line of parac's own for the host's standard error.
pub fn complain(message: fmt::Arguments) {
    send_own();
    Stream::Error.send(line_about(rank(), message).as_bytes());
}

/// The same, for a handler on the host.
pub fn complain_for(element: u32, message: fmt::Arguments) {
    Stream::Error.keep(line_about(element, message).as_bytes());
}

#[derive(Clone, Copy, PartialEq)]
enum Urgency {
    BetweenLines,
    Now,
}

/// Gives the time after which it should be called again.
pub(super) fn write_whole_lines() -> Option<Duration> {
    if gate::has_text() {
        write(Urgency::BetweenLines);
    }
    gate::has_text().then_some(RETRY)
}

#[inline]
pub fn write_all() {
    if gate::has_text() {
        write(Urgency::Now);
    }
}

/// The lock of the standard output orders the writers, and is held until their text is written.
fn write(urgency: Urgency) {
    let output = Stream::Output.file();
    // SAFETY: both streams are the program's, and the text has this length.
    errno::preserving(|| unsafe {
        match urgency {
            Urgency::Now => flockfile(output),
            Urgency::BetweenLines if ftrylockfile(output) != 0 => return,
            Urgency::BetweenLines => {}
        }
        while urgency == Urgency::Now || (shim::table().is_in_line)(output) == 0 {
            let mut unwritten = UNWRITTEN.lock();
            let Some((stream, text)) = unwritten.pop_front() else {
                gate::clear_text();
                break;
            };
            drop(unwritten);
            libc::fwrite(text.as_ptr().cast(), 1, text.len(), stream.file());
            libc::fflush(stream.file());
        }
        funlockfile(output);
    });
}
