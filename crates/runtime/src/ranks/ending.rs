//! How a run ends. The host ends it: it stops the elements, takes in their counts, and leaves MPI.
//! They exit with 0, so that the launcher passes on the host's status. An element that exits, fails
//! or crashes asks the host to do so in its place.

use super::delivery::{self, Arrival};
use super::post::{self, Message, send};
use super::shim::{self, Request};
use super::{COUNT, HOST, are_on, count, courier, elements, is_element, output, rank};
use crate::environment::complain_here;
use crate::pool::idle::Moment;
use crate::pool::thread::process_id;
use crate::protocol::identity::{Site, Who};
use crate::protocol::spin::Spin;
use crate::sync::{sleep_on, wake_on};
use crate::{check, distant, stats};
use core::ffi::{c_int, c_void};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU32};
use core::time::Duration;
use core::{fmt, mem, ptr};

/// How long a thread that may have been interrupted inside the runtime waits for the courier.
const HURRY: Duration = Duration::from_secs(5);
const CRASHES: [(c_int, &str); 5] = [
    (libc::SIGABRT, "SIGABRT"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGSEGV, "SIGSEGV"),
];
/// Launchers pass these on to every rank, and the host's program decides what they mean.
const FOR_THE_HOST: [c_int; 3] = [libc::SIGINT, libc::SIGUSR1, libc::SIGUSR2];

/// What only the courier does, since a handler must not.
#[derive(Clone, Copy)]
pub enum Fate {
    Stop,
    Exit(i32),
    Signal(c_int),
    Crash(c_int, Who),
}

static FATE: Spin<Option<Fate>> = Spin::new(None);
static IS_DUE: AtomicBool = AtomicBool::new(false);
static IS_EXITING: AtomicBool = AtomicBool::new(false);
static FAREWELLS: AtomicU32 = AtomicU32::new(0);
static HAS_ENDED: AtomicU32 = AtomicU32::new(0);
/// The rank's own process, which a child of `vfork` is not.
static PROCESS: AtomicI32 = AtomicI32::new(0);
/// How many ranks there were.
static TOTAL: AtomicU32 = AtomicU32::new(1);
/// Of the loop of which this element is running shares, or null.
static LOOP: AtomicPtr<Site> = AtomicPtr::new(ptr::null_mut());

impl Message for Fate {
    const IS_ASIDE: bool = true;
    fn arrive(self, _: Arrival) {
        self.decree();
    }
}

impl Fate {
    /// The first counts.
    pub fn decree(self) {
        FATE.lock().get_or_insert(self);
        IS_DUE.store(true, SeqCst);
        courier::door().wake();
    }
}

#[derive(Clone, Copy)]
struct Farewell(stats::Counts);

impl Message for Farewell {
    const IS_ASIDE: bool = true;
    fn arrive(self, _: Arrival) {
        stats::add_all(self.0);
        FAREWELLS.fetch_add(1, SeqCst);
    }
}

/// For the report of a crash.
pub fn note_loop(site: Option<&'static Site>) {
    let known = site.filter(|it| it.line != 0);
    LOOP.store(known.map_or(ptr::null(), ptr::from_ref).cast_mut(), SeqCst);
}

pub fn total_ranks() -> u32 {
    TOTAL.load(Relaxed)
}

/// Whether the host is exiting in an element's place, and its processes thus wait in vain.
pub fn is_exiting() -> bool {
    IS_EXITING.load(SeqCst)
}

pub(super) fn is_due() -> bool {
    IS_DUE.load(SeqCst)
}

/// On the main thread, before the program starts.
pub(super) fn watch() {
    extern "C" fn forked() {
        COUNT.store(0, Relaxed);
        distant::gate::remove();
    }
    // MPI's threads would keep the process alive after the program's last one.
    extern "C" fn main_thread_exits(_: *mut c_void) {
        crate::resident::release();
        end();
    }
    PROCESS.store(process_id(), Relaxed);
    TOTAL.store(count(), Relaxed);
    // SAFETY: the handlers are in the program itself, and each gets what it expects.
    unsafe {
        let mut key = 0;
        libc::pthread_atfork(None, None, Some(forked));
        if libc::pthread_key_create(&mut key, Some(main_thread_exits)) == 0 {
            libc::pthread_setspecific(key, ptr::dangling());
        }
    }
    if is_element() {
        FOR_THE_HOST.iter().for_each(|&signal| set_action(signal, libc::SIG_IGN));
        let handler = crashed as extern "C" fn(c_int) as libc::sighandler_t;
        CRASHES.iter().for_each(|crash| set_action(crash.0, handler));
    }
}

/// Programs have variables named `signal`, so that function is not used.
fn set_action(signal: c_int, handler: libc::sighandler_t) {
    // SAFETY: an action of zeros is valid, and the handler takes the signal's number.
    unsafe {
        let action = libc::sigaction { sa_sigaction: handler, ..mem::zeroed() };
        libc::sigaction(signal, &action, ptr::null_mut());
    }
}

extern "C" fn crashed(signal: c_int) {
    if !courier::is_this_thread() && !shim::is_being_called() {
        Fate::Crash(signal, check::culprit()).decree();
        await_the_end(Some(HURRY));
    }
    die_of(signal)
}

fn die_of(signal: c_int) -> ! {
    set_action(signal, libc::SIG_DFL);
    // SAFETY: the set is plain data, and the process is to end.
    unsafe {
        let mut only = mem::zeroed();
        libc::sigaddset(&mut only, signal);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &only, ptr::null_mut());
        libc::pthread_kill(libc::pthread_self(), signal);
    }
    leave(128 + signal)
}

/// On the courier, once a fate is due.
pub(super) fn carry_out() {
    loop {
        IS_DUE.store(false, SeqCst);
        let fate = FATE.lock().take();
        match fate {
            Some(Fate::Stop) if is_element() => take_leave(),
            Some(Fate::Stop) => return stop_elements(),
            Some(Fate::Exit(status)) => {
                IS_EXITING.store(true, SeqCst);
                output::write_all();
                // SAFETY: the program has called it on an element, or has failed there.
                unsafe { libc::exit(status) }
            }
            Some(Fate::Signal(signal)) => {
                output::write_all();
                die_of(signal)
            }
            Some(Fate::Crash(signal, who)) => {
                let name = CRASHES.iter().find(|it| it.0 == signal).map_or("", |it| it.1);
                output::send_all();
                // SAFETY: `note_loop` stores only static ones.
                match (who, unsafe { LOOP.load(SeqCst).as_ref() }) {
                    (Who::Main, None) => output::complain(format_args!("ended by {name}")),
                    (Who::Main, Some(site)) => {
                        output::complain(format_args!("ended by {name} in the loop at {site}"))
                    }
                    (who, _) => output::complain(format_args!("ended by {name} in {who}")),
                }
                send(HOST, Fate::Signal(signal), &[]);
            }
            None => {}
        }
        courier::run_until(is_due);
    }
}

fn stop_elements() {
    elements().for_each(|element| send(element, Fate::Stop, &[]));
    courier::run_until(|| FAREWELLS.load(SeqCst) == count() - 1);
    output::write_all();
    leave_mpi();
    HAS_ENDED.store(1, Release);
    wake_on(&HAS_ENDED);
}

fn take_leave() -> ! {
    distant::region::abandon_messages();
    output::send_all();
    send(HOST, Farewell(stats::counts()), &[]);
    courier::run_until(|| post::is_clear(HOST));
    leave_mpi();
    leave(0)
}

/// MPI wants every packet received. The locks are kept, so that no other thread comes back to it.
fn leave_mpi() {
    let mut intake = mem::ManuallyDrop::new(delivery::close());
    COUNT.store(0, SeqCst);
    let (packets, mut in_flight) = post::close();
    mem::forget(shim::monopolize());
    let mpi = shim::table();
    if intake.uses_mpi() {
        let (mut request, mut sum, mut is_summed) = (Request::default(), 0, false);
        let sum = &raw mut sum;
        // SAFETY: both outlast the request, which `drain` completes before the sum is read.
        unsafe {
            (mpi.sum)(packets.as_ptr(), sum, &mut request);
            intake.drain(mpi, || {
                is_summed = is_summed || mpi.is_done(&mut request);
                is_summed.then(|| sum.read())
            });
        }
        in_flight.iter_mut().for_each(|it| delivery::nap_until(|| mpi.is_done(&mut it.0)));
    }
    mpi.end();
}

fn is_rank() -> bool {
    are_on() && PROCESS.load(Relaxed) == process_id()
}

/// On the host: returns when the elements have ended, and the process is alone.
pub fn end() {
    end_within(None);
}

fn end_within(limit: Option<Duration>) {
    if !is_rank() || is_element() {
        return;
    }
    if courier::is_this_thread() {
        return stop_elements();
    }
    *FATE.lock() = None;
    Fate::Stop.decree();
    await_the_end(limit);
}

fn await_the_end(limit: Option<Duration>) {
    let start = Moment::now();
    while HAS_ENDED.load(Acquire) == 0 && limit.is_none_or(|limit| start.elapsed() < limit) {
        sleep_on(&HAS_ENDED, 0, limit);
    }
    // Another thread may be waiting too.
    wake_on(&HAS_ENDED);
}

/// For a thread that must not go on, since the courier is ending the run.
pub fn stand_back() -> ! {
    delivery::hand_over();
    loop {
        sleep_on(&AtomicU32::new(0), 0, None);
    }
}

#[unsafe(no_mangle)]
extern "C" fn __parac_ranks_hurry_3() {
    end_within(Some(HURRY));
}

/// On an element, has the host exit. It returns only on the host.
#[unsafe(no_mangle)]
extern "C" fn __parac_ranks_exit_3(status: c_int) {
    if is_element() {
        output::send_all();
        send(HOST, Fate::Exit(status), &[]);
        stand_back();
    }
}

/// Whether this thread could not wait for the run to end in good order.
pub fn must_abandon() -> bool {
    are_on() && (delivery::is_handling() || is_element() && courier::is_this_thread())
}

/// Ends this rank at once. The launcher then ends the others.
pub fn abandon(why: fmt::Arguments) -> ! {
    complain_here(format_args!("rank {}: {why}", rank()));
    leave(1)
}

/// The shim has its own `_exit`.
pub fn leave(status: c_int) -> ! {
    loop {
        // SAFETY: it takes one integer.
        unsafe { libc::syscall(libc::SYS_exit_group, status) };
    }
}
