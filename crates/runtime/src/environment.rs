//! Settings from environment variables, and complaints about them.

use crate::ranks;
use arrayvec::ArrayString;
use core::ffi::{CStr, c_char};
use core::fmt::{self, Write};

unsafe extern "C" {
    /// Sees nothing in a set-user-ID program, which must not write files that its caller names.
    fn secure_getenv(name: *const c_char) -> *const c_char;
}

/// The value, unless it is missing or blank. Use it at once: the program may change it.
pub fn variable(name: &CStr) -> Option<&[u8]> {
    // SAFETY: the name is a C string, and so is a result that is not null.
    let value = unsafe {
        let value = secure_getenv(name.as_ptr());
        (!value.is_null()).then(|| CStr::from_ptr(value).to_bytes())
    };
    value.filter(|value| !value.trim_ascii().is_empty())
}

/// What `parse` makes of a variable. A value that it refuses is reported, and counts as missing.
pub fn setting(
    name: &CStr,
    expected: fmt::Arguments,
    parse: impl Fn(&[u8]) -> Option<i64>,
) -> Option<i64> {
    parsed(name, expected, &parse)
}

pub fn switch(name: &CStr) -> Option<bool> {
    let parse = |text: &[u8]| number(text).filter(|it| (0..=1).contains(it));
    setting(name, format_args!("0 or 1"), parse).map(|it| it == 1)
}

/// One copy, which keeps programs small.
#[inline(never)]
fn parsed(
    name: &CStr,
    expected: fmt::Arguments,
    parse: &dyn Fn(&[u8]) -> Option<i64>,
) -> Option<i64> {
    let value = variable(name)?;
    parse(value).or_else(|| {
        let (name, value) =
            (name.to_bytes().escape_ascii(), value[..value.len().min(40)].escape_ascii());
        complain(format_args!("ignoring {name}={value}: it must be {expected}"));
        None
    })
}

#[inline(never)]
pub fn number(text: &[u8]) -> Option<i64> {
    str::from_utf8(text.trim_ascii()).ok()?.parse().ok()
}

/// Writes a line to the run's standard error, which is the host's.
pub fn complain(message: fmt::Arguments) {
    if ranks::is_element() && !ranks::ending::must_abandon() {
        return ranks::output::complain(message);
    }
    complain_here(message);
}

/// Writes a line to this process's standard error, past the program's buffers.
pub fn complain_here(message: fmt::Arguments) {
    // Room for the three paths that a report may name.
    let mut line = ArrayString::<{ 4 * libc::PATH_MAX as usize }>::new();
    let _ = crate::sanitizer::unseen(|| writeln!(line, "parac: {message}"));
    // SAFETY: the descriptor is borrowed for one write, which fails if it is closed.
    let _ = rustix::io::write(unsafe { rustix::fd::BorrowedFd::borrow_raw(2) }, line.as_bytes());
}
