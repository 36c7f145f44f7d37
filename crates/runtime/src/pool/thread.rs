//! Starting a worker's thread so that the program cannot tell it is there.

use core::ffi::{c_int, c_void};
use core::mem::zeroed;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use core::{ptr, slice};
use rustix::process::{Resource, getrlimit};

/// Signals that an instruction causes, which must reach the thread that ran it.
const SYNCHRONOUS: [c_int; 6] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGTRAP, libc::SIGSYS];

/// The stack of a worker when the main thread's has no limit. It is committed lazily.
const UNLIMITED_STACK: u64 = 1 << 30;
/// Room for the frames of the runtime and of generated code, above what the user's code needs.
const STACK_MARGIN: usize = 1 << 20;

/// Of the program's own threads that have used the workers.
static LARGEST_STACK: AtomicUsize = AtomicUsize::new(0);

pub fn process_id() -> i32 {
    rustix::process::getpid().as_raw_nonzero().get()
}

pub struct Thread(libc::pthread_t);

impl Thread {
    /// Runs `main(index)` with the asynchronous signals blocked. May change `errno`.
    pub fn spawn(main: extern "C" fn(*mut c_void) -> *mut c_void, index: usize) -> Option<Self> {
        crate::resident::unwatched(|| Self::create(main, index))
    }

    fn create(main: extern "C" fn(*mut c_void) -> *mut c_void, index: usize) -> Option<Self> {
        // SAFETY: all of these are plain data, and each is initialized before it is used.
        unsafe {
            let (mut thread, mut attributes, mut blocked, mut before) = zeroed();
            libc::pthread_attr_init(&mut attributes);
            libc::pthread_attr_setstacksize(&mut attributes, stack_bytes());
            libc::sigfillset(&mut blocked);
            for signal in SYNCHRONOUS {
                libc::sigdelset(&mut blocked, signal);
            }
            // A thread inherits its mask, so there is no moment at which it could take a signal.
            libc::pthread_sigmask(libc::SIG_SETMASK, &blocked, &mut before);
            let argument = ptr::without_provenance_mut(index);
            let error = libc::pthread_create(&mut thread, &attributes, main, argument);
            libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
            libc::pthread_attr_destroy(&mut attributes);
            (error == 0).then_some(Self(thread))
        }
    }

    pub fn join(self) {
        // SAFETY: `spawn` made it joinable, and this consumes it.
        unsafe { libc::pthread_join(self.0, ptr::null_mut()) };
    }
}

pub fn main_stack_bytes() -> usize {
    getrlimit(Resource::Stack).current.unwrap_or(UNLIMITED_STACK) as usize
}

/// What the user's code may need on a worker.
fn room_bytes() -> usize {
    main_stack_bytes().max(LARGEST_STACK.load(Relaxed))
}

/// Whether new stacks must be larger than before, to do the calling thread's work.
pub fn needs_more_room() -> bool {
    own_stack_bytes() > room_bytes().saturating_add(STACK_MARGIN)
}

pub fn make_room() {
    LARGEST_STACK.fetch_max(own_stack_bytes(), Relaxed);
}

fn own_stack_bytes() -> usize {
    // The C library would read /proc for the main thread's.
    if rustix::thread::gettid() == rustix::process::getpid() {
        return main_stack_bytes();
    }
    // SAFETY: the attributes are plain data, and are used only if the first call filled them.
    unsafe {
        let (mut attributes, mut bytes) = (zeroed(), 0);
        if libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0 {
            libc::pthread_attr_getstacksize(&attributes, &mut bytes);
            libc::pthread_attr_destroy(&mut attributes);
        }
        bytes
    }
}

fn stack_bytes() -> usize {
    room_bytes().saturating_add(STACK_MARGIN + thread_local_bytes())
}

/// The C library takes a new thread's thread-local variables out of its stack.
fn thread_local_bytes() -> usize {
    unsafe extern "C" fn add(module: *mut libc::dl_phdr_info, _: usize, sum: *mut c_void) -> c_int {
        // SAFETY: the loader describes a module that is loaded, and `sum` is the variable below.
        unsafe {
            let segments = slice::from_raw_parts((*module).dlpi_phdr, (*module).dlpi_phnum.into());
            let local = segments.iter().filter(|segment| segment.p_type == libc::PT_TLS);
            *sum.cast::<usize>() += local.map(|segment| segment.p_memsz as usize).sum::<usize>();
        }
        0
    }
    let mut sum = 0_usize;
    // SAFETY: `add` gets the pointer that it expects.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut sum).cast()) };
    sum
}
