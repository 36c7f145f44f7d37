//! A list in a message's tail. Each item is a value of one type, and some bytes.

use crate::ranks::bytes_of;
use alloc::vec::Vec;
use core::iter;
use core::marker::PhantomData;

pub struct Records<T> {
    pub bytes: Vec<u8>,
    items: PhantomData<T>,
}

impl<T: Copy> Records<T> {
    pub fn new() -> Self {
        Self { bytes: Vec::new(), items: PhantomData }
    }

    pub fn push(&mut self, value: T, parts: &[&[u8]]) {
        let length: usize = parts.iter().map(|part| part.len()).sum();
        self.bytes.extend_from_slice(bytes_of(&(value, length)));
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
    }

    /// # Safety
    /// The tail must be the bytes of records of this type.
    pub unsafe fn read(mut tail: &[u8]) -> impl Iterator<Item = (T, &[u8])> {
        iter::from_fn(move || {
            let (head, rest) = tail.split_at_checked(size_of::<(T, usize)>())?;
            // SAFETY: as above.
            let (value, length) = unsafe { head.as_ptr().cast::<(T, usize)>().read_unaligned() };
            let bytes;
            (bytes, tail) = rest.split_at(length);
            Some((value, bytes))
        })
    }
}
