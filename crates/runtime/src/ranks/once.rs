//! A value that is set while the ranks meet, before any thread could ask for it.

use alloc::boxed::Box;
use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Acquire, Release};

pub struct Once<T>(AtomicPtr<T>);

impl<T: 'static> Once<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub fn set(&self, value: T) {
        self.0.store(Box::leak(Box::new(value)), Release);
    }

    #[inline]
    pub fn get(&self) -> &'static T {
        // SAFETY: `set` stores only values that are never freed.
        unsafe { self.0.load(Acquire).as_ref() }.unwrap()
    }
}
