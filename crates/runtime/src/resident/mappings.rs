//! The mappings of this process, as the kernel lists them.

use super::spans::Span;
use crate::ranks::image::Name;
use alloc::vec::Vec;
use rustix::fs::{Mode, OFlags};

pub struct Mapping<'a> {
    pub span: Span,
    permissions: &'a str,
    name: &'a str,
}

impl Mapping<'_> {
    pub fn is_heap(&self) -> bool {
        self.name == "[heap]"
    }

    pub fn is_writable(&self) -> bool {
        self.permissions.contains('w')
    }

    /// Whether only the program's own loads, stores and system calls can reach or reuse its pages.
    /// `free` and a return give up the heap and the stack without a system call, and a private
    /// mapping shows the changes to its file.
    pub fn can_be_guarded(&self) -> bool {
        let is_programs = || Name::of(self.span.start).is_some();
        self.permissions == "rw-p" && (self.name.is_empty() || is_programs())
    }
}

/// Tells whether the list could be read.
pub fn each_mapping(visit: impl FnMut(Mapping)) -> bool {
    let flags = OFlags::RDONLY | OFlags::CLOEXEC;
    let Ok(file) = rustix::fs::open(c"/proc/self/maps", flags, Mode::empty()) else { return false };
    let (mut text, mut piece) = (Vec::new(), [0; 4096]);
    while let Ok(length @ 1..) = rustix::io::read(&file, &mut piece[..]) {
        text.extend_from_slice(&piece[..length]);
    }
    text.split(|&byte| byte == b'\n').filter_map(parse).for_each(visit);
    !text.is_empty()
}

fn parse(line: &[u8]) -> Option<Mapping<'_>> {
    let mut words = line.utf8_chunks().next()?.valid().split_ascii_whitespace();
    let (start, end) = words.next()?.split_once('-')?;
    let [start, end] = [start, end].map(|it| usize::from_str_radix(it, 16).ok());
    let span = Span { start: start?, end: end? };
    Some(Mapping { span, permissions: words.next()?, name: words.nth(3).unwrap_or("") })
}
