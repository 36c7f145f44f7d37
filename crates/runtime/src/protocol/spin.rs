//! A lock for a few instructions' work. It is never held across a switch or a call to the program.

use crate::sync::{AtomicBool, relax};
use core::cell::UnsafeCell;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Alone on a pair of cache lines, which is what processors prefetch.
#[repr(align(128))]
pub struct Padded<T>(pub T);

impl<T> Deref for Padded<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.0
    }
}

#[repr(C)]
pub struct Spin<T> {
    held: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: only the holder of the one guard reaches the value.
unsafe impl<T> Sync for Spin<T> {}

pub struct Guard<'a, T>(&'a Spin<T>);

impl<T> Spin<T> {
    pub const fn new(value: T) -> Self {
        Self { held: AtomicBool::new(false), value: UnsafeCell::new(value) }
    }

    pub fn lock(&self) -> Guard<'_, T> {
        let mut spins = 0_u32;
        while self.held.swap(true, Acquire) {
            while self.held.load(Relaxed) {
                spins = spins.wrapping_add(1);
                relax(spins);
            }
        }
        Guard(self)
    }

    #[inline]
    pub fn try_lock(&self) -> Option<Guard<'_, T>> {
        // Not `then_some`: dropping a guard that was never taken would release the lock.
        if self.held.load(Relaxed) || self.held.swap(true, Acquire) {
            None
        } else {
            Some(Guard(self))
        }
    }

    /// Takes over a hold whose guard was forgotten.
    ///
    /// # Safety
    /// No other guard may be in use.
    pub unsafe fn assume_held(&self) -> Guard<'_, T> {
        Guard(self)
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;
    fn deref(&self) -> &T {
        // SAFETY: this is the one guard.
        unsafe { &*self.0.value.get() }
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this is the one guard.
        unsafe { &mut *self.0.value.get() }
    }
}

impl<T> Drop for Guard<'_, T> {
    fn drop(&mut self) {
        self.0.held.store(false, Release);
    }
}
