//! The thread's isl context, its quota, and ownership of isl's objects.
//!
//! isl reports every failure by returning null or a negative number, and passes a null argument
//! on as a null result. So a chain of calls needs one check, at its end. A failed check unwinds to
//! [`with_quota`], never through C.

use crate::ffi::*;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::NonNull;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    OverQuota,
    /// isl refused a request, which is a fault of the caller's.
    Refused(String),
}

thread_local! {
    // Never freed: objects that refer to it may outlive the thread's destructors.
    static CONTEXT: *mut isl_ctx = {
        // SAFETY: these calls only need a context, which the first one makes.
        unsafe {
            let context = isl_ctx_alloc();
            isl_options_set_on_error(context, ISL_ON_ERROR_CONTINUE as i32);
            isl_options_set_schedule_maximize_band_depth(context, 1);
            isl_options_set_schedule_whole_component(context, 1);
            isl_options_set_schedule_max_coefficient(context, 8);
            context
        }
    };
}

pub(crate) fn context() -> *mut isl_ctx {
    CONTEXT.with(|context| *context)
}

/// Runs `work`, and stops it once isl has spent this many operations on it.
pub fn with_quota<T>(operations: u64, work: impl FnOnce() -> T) -> Result<T, Failure> {
    // SAFETY: the context is valid for the thread's life.
    unsafe {
        isl_ctx_reset_error(context());
        isl_ctx_reset_operations(context());
        isl_ctx_set_max_operations(context(), operations);
    }
    catch(work)
}

fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Failure> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast() {
        Ok(failure) => *failure,
        Err(other) => panic::resume_unwind(other),
    })
}

/// For a search that isl is allowed to give up.
pub(crate) fn unless_refused<T>(search: impl FnOnce() -> T) -> Option<T> {
    match catch(search) {
        Err(Failure::OverQuota) => panic::resume_unwind(Box::new(Failure::OverQuota)),
        result => result.ok(),
    }
}

pub(crate) fn fail() -> ! {
    // SAFETY: the context is valid; its message is null or a static C string. An allocation
    // fails exactly when the quota is spent, whatever error was recorded last.
    let failure = unsafe {
        let message = isl_ctx_last_error_msg(context());
        let probe = isl_val_zero(context());
        isl_val_free(probe);
        match message.is_null() {
            _ if probe.is_null() => Failure::OverQuota,
            true => Failure::Refused("an unsupported form".into()),
            false => Failure::Refused(std::ffi::CStr::from_ptr(message).to_string_lossy().into()),
        }
    };
    panic::resume_unwind(Box::new(failure))
}

/// Checks an `isl_size`.
pub(crate) fn size(answer: i32) -> usize {
    usize::try_from(answer).unwrap_or_else(|_| fail())
}

/// Checks an `isl_bool`.
pub(crate) fn truth(answer: i32) -> bool {
    size(answer) != 0
}

pub(crate) fn value(number: i64) -> *mut isl_val {
    // SAFETY: the context is valid.
    unsafe { isl_val_int_from_si(context(), number) }
}

impl Owned<isl_val> {
    pub(crate) fn integer(&self) -> i64 {
        // SAFETY: the value is live, and these calls keep it.
        unsafe {
            let fits = truth(isl_val_is_int(self.keep()))
                && isl_val_cmp_si(self.keep(), i64::MAX) <= 0
                && isl_val_cmp_si(self.keep(), -i64::MAX) >= 0;
            if fits { isl_val_get_num_si(self.keep()) } else { fail() }
        }
    }
}

/// A reference-counted isl type.
pub(crate) trait Counted {
    const COPY: unsafe extern "C" fn(*mut Self) -> *mut Self;
    const FREE: unsafe extern "C" fn(*mut Self) -> *mut Self;
}

macro_rules! counted {
    ($($name:ty: $copy:ident $free:ident),* $(,)?) => {$(
        impl Counted for $name {
            const COPY: unsafe extern "C" fn(*mut Self) -> *mut Self = $copy;
            const FREE: unsafe extern "C" fn(*mut Self) -> *mut Self = $free;
        }
    )*};
}

counted! {
    isl_aff: isl_aff_copy isl_aff_free,
    isl_ast_build: isl_ast_build_copy isl_ast_build_free,
    isl_ast_expr: isl_ast_expr_copy isl_ast_expr_free,
    isl_ast_node: isl_ast_node_copy isl_ast_node_free,
    isl_ast_node_list: isl_ast_node_list_copy isl_ast_node_list_free,
    isl_basic_set: isl_basic_set_copy isl_basic_set_free,
    isl_basic_set_list: isl_basic_set_list_copy isl_basic_set_list_free,
    isl_constraint: isl_constraint_copy isl_constraint_free,
    isl_constraint_list: isl_constraint_list_copy isl_constraint_list_free,
    isl_id: isl_id_copy isl_id_free,
    isl_multi_union_pw_aff: isl_multi_union_pw_aff_copy isl_multi_union_pw_aff_free,
    isl_pw_aff: isl_pw_aff_copy isl_pw_aff_free,
    isl_schedule: isl_schedule_copy isl_schedule_free,
    isl_schedule_node: isl_schedule_node_copy isl_schedule_node_free,
    isl_set: isl_set_copy isl_set_free,
    isl_union_map: isl_union_map_copy isl_union_map_free,
    isl_union_pw_aff: isl_union_pw_aff_copy isl_union_pw_aff_free,
    isl_union_set: isl_union_set_copy isl_union_set_free,
    isl_val: isl_val_copy isl_val_free,
}

/// One reference to an isl object.
pub(crate) struct Owned<T: Counted>(NonNull<T>);

impl<T: Counted> Owned<T> {
    /// # Safety
    /// `pointer` is null, or a reference that isl gave (`__isl_give`).
    pub(crate) unsafe fn new(pointer: *mut T) -> Self {
        Self(NonNull::new(pointer).unwrap_or_else(|| fail()))
    }

    /// For an argument that isl only looks at (`__isl_keep`).
    pub(crate) fn keep(&self) -> *mut T {
        self.0.as_ptr()
    }

    /// A new reference, for an argument that isl consumes (`__isl_take`).
    pub(crate) fn take(&self) -> *mut T {
        // SAFETY: the object is live.
        unsafe { T::COPY(self.keep()) }
    }
}

impl<T: Counted> Clone for Owned<T> {
    fn clone(&self) -> Self {
        // SAFETY: `take` gives a new reference.
        unsafe { Self::new(self.take()) }
    }
}

impl<T: Counted> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: this is our own reference, and nothing uses it afterwards.
        unsafe { T::FREE(self.keep()) };
    }
}

/// Owns the result of a chain of isl calls.
macro_rules! give {
    ($call:expr) => {{
        // SAFETY: each call in the chain gets `take()` or a fresh result where isl consumes an
        // argument, and `keep()` where it does not. The last one gives a reference or null.
        unsafe { $crate::context::Owned::new($call) }
    }};
}

/// Asks isl something that is not an object.
macro_rules! ask {
    ($call:expr) => {{
        // SAFETY: the call only looks at live objects, passed by `keep()`.
        unsafe { $call }
    }};
}

pub(crate) use {ask, give};
