//! MPI, through the table of `ranks/shim.h`. One thread at a time calls it.

use crate::protocol::spin::{Guard, Spin};
use crate::{errno, float};
use core::ffi::{c_int, c_void};
use core::ptr;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicU64};

/// An operation that has been started. Its buffer must stay in place until a test finds it done.
#[derive(Default)]
#[repr(transparent)]
pub struct Request(u64);

#[repr(C)]
pub struct Shim {
    pub start: extern "C" fn(&mut u32, &mut u32),
    pub send: unsafe extern "C" fn(u32, c_int, *const u8, c_int, &mut Request),
    pub receive: unsafe extern "C" fn(c_int, c_int, *mut u8, c_int, &mut Request),
    pub broadcast: unsafe extern "C" fn(*mut u8, c_int, &mut Request),
    pub gather: unsafe extern "C" fn(*const c_void, *mut c_void, c_int, &mut Request),
    pub sum: unsafe extern "C" fn(*const u64, *mut u64, &mut Request),
    pub test: extern "C" fn(&mut Request, Option<&mut u32>, Option<&mut u32>) -> c_int,
    pub cancel: extern "C" fn(&mut Request),
    finish: extern "C" fn(c_int),
    pub digest_libm: extern "C" fn() -> u64,
    pub is_in_line: unsafe extern "C" fn(*mut libc::FILE) -> c_int,
    pub announced: u64,
    pub plans: *const u8,
    pub end_of_plans: *const u8,
}

pub const ANY_RANK: c_int = -1;
/// The tags of bulk transfers come after it.
pub const PACKET_TAG: c_int = 0;

static SHIM: AtomicPtr<Shim> = AtomicPtr::new(ptr::null_mut());
static TURN: Spin<()> = Spin::new(());
/// The thread whose turn it is, or 0.
static CALLER: AtomicU64 = AtomicU64::new(0);

pub fn install(shim: &'static Shim) {
    SHIM.store(ptr::from_ref(shim).cast_mut(), Relaxed);
}

/// For the parts that are not MPI's.
pub fn table() -> &'static Shim {
    // SAFETY: `install` stored a static one before any other thread started.
    unsafe { SHIM.load(Relaxed).as_ref() }.unwrap()
}

/// The section in which the compiler has described processes and goals.
pub fn plans() -> (*const u8, *const u8) {
    (table().plans, table().end_of_plans)
}

/// MPI computes in floating point and makes system calls, and the program must notice neither.
pub fn call<T>(action: impl FnOnce(&Shim) -> T) -> T {
    let _turn = TURN.lock();
    CALLER.store(super::this_thread(), Relaxed);
    let environment = float::Environment::with_all_flags();
    if environment.traps() {
        float::Environment::DEFAULT.install();
    }
    let result = errno::preserving(|| action(table()));
    environment.install();
    CALLER.store(0, Relaxed);
    result
}

pub fn is_being_called() -> bool {
    CALLER.load(Relaxed) == super::this_thread()
}

/// Keeps every other thread out of MPI.
pub fn monopolize() -> Guard<'static, ()> {
    TURN.lock()
}

impl Shim {
    pub fn end(&self) {
        (self.finish)(super::start::may_use_network().into());
    }

    pub fn is_done(&self, request: &mut Request) -> bool {
        (self.test)(request, None, None) != 0
    }

    /// The source and the size, once a receive is done.
    pub fn received(&self, request: &mut Request) -> Option<(u32, usize)> {
        let (mut from, mut bytes) = (0, 0);
        let is_done = (self.test)(request, Some(&mut from), Some(&mut bytes)) != 0;
        is_done.then_some((from, bytes as usize))
    }

    /// For the start and the end. MPI's own waits would spin, perhaps on a core that a peer needs.
    pub fn complete(&self, start: impl FnOnce(&mut Request)) {
        let mut request = Request::default();
        start(&mut request);
        super::delivery::nap_until(|| self.is_done(&mut request));
    }
}
