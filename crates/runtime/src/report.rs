//! The small files under `/proc` and `/sys` in which the kernel reports on the machine.

use arrayvec::ArrayVec;
use core::ffi::CStr;
use rustix::fs::{Mode, OFlags};

const LONGEST: usize = 2048;
pub type Text = ArrayVec<u8, LONGEST>;

/// The start of the file whose path is these pieces.
pub fn read(pieces: &[&[u8]]) -> Option<Text> {
    let mut path = Text::new();
    for piece in pieces {
        path.try_extend_from_slice(piece).ok()?;
    }
    path.try_push(0).ok()?;
    let path = CStr::from_bytes_with_nul(&path).ok()?;
    let file = rustix::fs::open(path, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty()).ok()?;
    let mut text = Text::from([0; LONGEST]);
    let length = rustix::io::read(file, &mut text[..]).ok()?;
    text.truncate(length);
    Some(text)
}
