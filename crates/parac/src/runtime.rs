//! The runtime, as the build script packed it.

/// A relocatable object that needs only the C library. A linker keeps one copy of it, however many
/// of its inputs hold one.
pub const OBJECT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.o"));

pub const HEADER: &[u8] = include_bytes!("../../runtime/parac.h");
