//! How news reaches a thread, which may be asleep.
//!
//! **Sleep.** The thread marks its bell `ASLEEP`, looks for news once more, and waits on the bell as
//! a futex. Whoever has written news then reads the bell. Both sides write and then read, `SeqCst`,
//! so one sees the other: the thread finds the news, or the writer finds `ASLEEP`, changes it and
//! wakes the futex. If that comes before the wait, the kernel sees the change and returns at once.
//!
//! **Waking a process.** The waker moves the `Waiter` itself into the inbox of the waiter's thread,
//! and from then on touches only that inbox, which is never freed. The wait ends when that thread
//! takes the waiter out. So a waiter cannot vanish while a waker still uses it.

use super::list::{Link, Linked, List, linked};
use super::spin::Spin;
use crate::sync::{AtomicBool, AtomicU32, sleep_on, wake_on};
use core::cell::Cell;
use core::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use core::time::Duration;

const AWAKE: u32 = 0;
const ASLEEP: u32 = 1;

pub struct Bell(AtomicU32);

impl Bell {
    pub fn sleep(&self, limit: Option<Duration>, has_news: impl FnOnce() -> bool) {
        self.0.store(ASLEEP, SeqCst);
        if !has_news() {
            sleep_on(&self.0, ASLEEP, limit);
        }
        self.0.store(AWAKE, SeqCst);
    }

    /// Whether this woke the thread.
    pub fn ring(&self) -> bool {
        let asleep = self.0.load(SeqCst) == ASLEEP && self.0.swap(AWAKE, SeqCst) == ASLEEP;
        if asleep {
            wake_on(&self.0);
        }
        asleep
    }
}

/// A list that any thread may use, and can find empty without writing to it.
pub struct Queue<T> {
    filled: AtomicBool,
    list: Spin<List<T>>,
}

impl<T: Linked> Queue<T> {
    pub const fn new() -> Self {
        Self { filled: AtomicBool::new(false), list: Spin::new(List::EMPTY) }
    }

    pub fn is_filled(&self) -> bool {
        self.filled.load(SeqCst)
    }

    /// Whether it was empty. Only then is it news, for which the caller must ring.
    #[must_use]
    pub fn push(&self, node: &'static T) -> bool {
        let mut list = self.list.lock();
        let was_empty = list.is_empty();
        list.push(node);
        if was_empty {
            self.filled.store(true, SeqCst);
        }
        was_empty
    }

    pub fn pop_if(&self, wanted: impl FnOnce(&T) -> bool) -> Option<&'static T> {
        self.shorten(|list| list.first().filter(|node| wanted(node)).and_then(|_| list.pop()))
    }

    pub fn take(&self) -> List<T> {
        self.shorten(List::take)
    }

    fn shorten<R: Default>(&self, remove: impl FnOnce(&mut List<T>) -> R) -> R {
        if !self.filled.load(Relaxed) {
            return R::default();
        }
        let mut list = self.list.lock();
        let removed = remove(&mut list);
        if list.is_empty() {
            self.filled.store(false, Release);
        }
        removed
    }

    /// # Safety
    /// No other thread may exist, as after a fork.
    pub unsafe fn unlock(&self) {
        // SAFETY: as above.
        drop(unsafe { self.list.assume_held() });
    }
}

pub struct Inbox {
    pub bell: Bell,
    pub woken: Queue<Waiter>,
}

impl Inbox {
    pub const fn new() -> Self {
        Self { bell: Bell(AtomicU32::new(AWAKE)), woken: Queue::new() }
    }
}

pub struct Waiter {
    link: Link,
    inbox: &'static Inbox,
    /// Tells the waiter's own thread who waits.
    pub owner: *const (),
    /// Set by that thread when it takes the waiter out of its inbox.
    pub arrived: Cell<bool>,
    /// For a structure that is one atomic word, and so cannot be a `List`.
    pub(super) earlier: Cell<*mut Waiter>,
}
linked!(Waiter);

impl Waiter {
    pub fn new(inbox: &'static Inbox, owner: *const ()) -> Self {
        let (link, arrived, earlier) = Default::default();
        Self { link, inbox, owner, arrived, earlier }
    }

    /// Also releases the waker's stores to the waiter.
    pub fn wake(&'static self) {
        let inbox = self.inbox;
        if inbox.woken.push(self) {
            inbox.bell.ring();
        }
    }
}
