//! A ring of nodes that live elsewhere, often on a waiter's stack. It is one word, zero when empty.

use core::cell::Cell;
use core::marker::PhantomData;
use core::{iter, mem, ptr};

#[derive(Default)]
pub struct Link {
    next: Cell<Option<&'static Link>>,
    previous: Cell<Option<&'static Link>>,
}

/// # Safety
/// The type must have a `Link` at this offset.
pub unsafe trait Linked: 'static {
    const LINK: usize;
}

/// Lets lists hold a type that has a field `link`.
macro_rules! linked {
    ($node:ty) => {
        // SAFETY: the closure proves the field's type.
        unsafe impl $crate::protocol::list::Linked for $node {
            const LINK: usize = {
                let _: fn(&$node) -> &$crate::protocol::list::Link = |node| &node.link;
                core::mem::offset_of!($node, link)
            };
        }
    };
}
pub(crate) use linked;

/// Lends a value to a shared structure.
///
/// # Safety
/// The value must stay in place until nothing uses the result.
pub unsafe fn lend<T>(value: &T) -> &'static T {
    // SAFETY: as above.
    unsafe { &*ptr::from_ref(value) }
}

/// A node is in at most one list at a time, and whoever may change that list may change its link.
pub struct List<T> {
    first: Option<&'static Link>,
    nodes: PhantomData<*const T>,
}

// SAFETY: a node's cells belong to the holder of its list.
unsafe impl<T> Send for List<T> {}

impl<T: Linked> Default for List<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<T: Linked> List<T> {
    pub const EMPTY: Self = Self { first: None, nodes: PhantomData };

    /// The list of which this node is the first.
    pub fn led_by(node: &'static T) -> Self {
        Self { first: Some(Self::link(node)), nodes: PhantomData }
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    pub fn first(&self) -> Option<&'static T> {
        self.first.map(Self::node)
    }

    pub fn last(&self) -> Option<&'static T> {
        self.first.map(|first| Self::node(first.previous()))
    }

    pub fn push(&mut self, node: &'static T) {
        let link = Self::link(node);
        join(link, link);
        self.append(Self::led_by(node));
    }

    pub fn push_front(&mut self, node: &'static T) {
        self.push(node);
        self.first = Some(Self::link(node));
    }

    pub fn append(&mut self, other: Self) {
        let (Some(first), Some(second)) = (self.first, other.first) else {
            self.first = self.first.or(other.first);
            return;
        };
        let (last, other_last) = (first.previous(), second.previous());
        join(last, second);
        join(other_last, first);
    }

    pub fn pop(&mut self) -> Option<&'static T> {
        self.first().inspect(|node| self.remove(node))
    }

    /// The node must be in this list.
    pub fn remove(&mut self, node: &'static T) {
        let link = Self::link(node);
        let next = link.next();
        if ptr::eq(next, link) {
            self.first = None;
            return;
        }
        join(link.previous(), next);
        if self.first.is_some_and(|first| ptr::eq(first, link)) {
            self.first = Some(next);
        }
    }

    pub fn take(&mut self) -> Self {
        mem::take(self)
    }

    /// Each node is out of the list, and free to vanish, when it is yielded.
    pub fn drain(mut self) -> impl Iterator<Item = &'static T> {
        iter::from_fn(move || self.pop())
    }

    pub fn iter(&self) -> impl Iterator<Item = &'static T> {
        let is_new = |link: &&Link| self.first.is_some_and(|first| !ptr::eq(first, *link));
        iter::successors(self.first, move |link| link.next.get().filter(is_new)).map(Self::node)
    }

    fn link(node: &'static T) -> &'static Link {
        let address = ptr::from_ref(node).expose_provenance() + T::LINK;
        // SAFETY: `Linked` promises a link there.
        unsafe { &*ptr::with_exposed_provenance(address) }
    }

    fn node(link: &'static Link) -> &'static T {
        // SAFETY: every link in the list came from `link`, which exposed its whole node.
        unsafe { &*ptr::with_exposed_provenance(ptr::from_ref(link).addr() - T::LINK) }
    }
}

impl Link {
    fn next(&'static self) -> &'static Self {
        self.next.get().unwrap_or(self)
    }

    fn previous(&'static self) -> &'static Self {
        self.previous.get().unwrap_or(self)
    }
}

fn join(before: &'static Link, after: &'static Link) {
    before.next.set(Some(after));
    after.previous.set(Some(before));
}
