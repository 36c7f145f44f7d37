//! How reports name a place in the source, and whoever was there.

use core::ffi::{CStr, c_char, c_int};
use core::fmt::{self, Display, Formatter, Write};

/// Text that the program keeps for as long as it runs, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

// SAFETY: the text never changes.
unsafe impl Send for Text {}

impl Text {
    pub const NONE: Self = Self(core::ptr::null());

    /// # Safety
    /// The new address must be null, or that of the same text.
    pub unsafe fn moved(self, address: impl FnOnce(usize) -> usize) -> Self {
        Self(core::ptr::with_exposed_provenance(address(self.0.addr())))
    }

    pub fn address(self) -> usize {
        self.0.expose_provenance()
    }

    pub fn bytes(self) -> Option<&'static [u8]> {
        self.as_c_string().map(CStr::to_bytes)
    }

    pub fn as_c_string(self) -> Option<&'static CStr> {
        // SAFETY: only the program makes one that is not null, and the headers ask for a C string.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }
}

impl Display for Text {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.bytes().unwrap_or_default().utf8_chunks().try_for_each(|chunk| {
            out.write_str(chunk.valid())?;
            chunk.invalid().escape_ascii().try_for_each(|byte| out.write_char(byte.into()))
        })
    }
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub struct Site {
    pub file: Text,
    pub line: c_int,
}

impl Site {
    /// Of a call through a pointer.
    pub const UNKNOWN: Self = Self { file: Text::NONE, line: 0 };
    pub const AT_EXIT: Self = Self { file: Text::NONE, line: -1 };
}

impl Display for Site {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self { file, line } = *self;
        match line {
            0 => out.write_str("(indirect call)"),
            -1 => out.write_str("(at exit)"),
            _ => write!(out, "{file}:{line}"),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Who {
    Main,
    Goal { spawned: Site },
    Process { processor: u32, created: Site },
    Iteration { processor: u32, of: Site },
    Method { element: u32 },
}

impl Display for Who {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Goal { spawned } => write!(out, "the goal spawned at {spawned}"),
            Self::Method { element } => write!(out, "a method on element {element}"),
            Self::Main => out.write_str("the main process"),
            Self::Process { processor, created } => {
                write!(out, "the process on processor {processor} (created at {created})")
            }
            Self::Iteration { processor, of } => {
                write!(out, "an iteration of the parallel_for at {of} on processor {processor}")
            }
        }
    }
}
