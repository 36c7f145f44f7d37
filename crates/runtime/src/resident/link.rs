//! Plain values between the host and an element, which run the same program.

use crate::ranks::channel;
use alloc::vec::Vec;
use core::slice;

pub fn bytes_of<T: Copy>(values: &[T]) -> &[u8] {
    // SAFETY: the bytes are only copied.
    unsafe { slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

/// # Safety
/// The bytes must be those of such values.
pub unsafe fn values_of<T: Copy>(bytes: &[u8]) -> Vec<T> {
    // SAFETY: as above.
    let read = |it: &[u8]| unsafe { it.as_ptr().cast::<T>().read_unaligned() };
    bytes.chunks_exact(size_of::<T>()).map(read).collect()
}

pub fn send<T: Copy>(to: usize, values: &[T]) {
    channel::send(to as u32, bytes_of(values));
}

/// # Safety
/// The next that this rank sends must be such values.
pub unsafe fn receive<T: Copy>(from: usize) -> Vec<T> {
    // SAFETY: as above.
    unsafe { values_of(&channel::receive(from as u32)) }
}
