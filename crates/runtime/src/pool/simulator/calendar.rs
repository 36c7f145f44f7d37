//! Events in the order of their times, and of their posting among equal times. It is a skew heap.

use crate::heap::{self, Heap};
use core::cell::Cell;
use core::mem;

type Tree<T> = Cell<Option<&'static Node<T>>>;

struct Node<T: 'static> {
    /// The time, and the number of its posting.
    key: (u64, u64),
    left: Tree<T>,
    right: Tree<T>,
    event: Cell<Option<T>>,
}

pub struct Calendar<T: 'static> {
    root: Tree<T>,
    posted: Cell<u64>,
}

impl<T> Calendar<T> {
    pub fn new() -> Self {
        Self { root: Cell::new(None), posted: Cell::new(0) }
    }

    pub fn has_event_before(&self, time: u64) -> bool {
        self.root.get().is_some_and(|first| first.key.0 < time)
    }

    pub fn post(&self, time: u64, event: T, heap: &Heap) {
        let key = (time, self.posted.replace(self.posted.get() + 1));
        let (left, right, event) = (Cell::new(None), Cell::new(None), Cell::new(Some(event)));
        self.merge(self.root.get(), Some(heap.keep(Node { key, left, right, event })));
    }

    pub fn pop(&self) -> Option<(u64, T)> {
        let first = self.root.get()?;
        self.merge(first.left.get(), first.right.get());
        let popped = (first.key.0, first.event.take()?);
        // SAFETY: `post` allocated it, and it has left the tree.
        unsafe { heap::discard(first) };
        Some(popped)
    }

    fn merge(&self, mut one: Option<&'static Node<T>>, mut other: Option<&'static Node<T>>) {
        let mut slot = &self.root;
        while let (Some(mut earlier), Some(mut later)) = (one, other) {
            if later.key < earlier.key {
                mem::swap(&mut earlier, &mut later);
            }
            slot.set(Some(earlier));
            (one, other) = (earlier.right.replace(earlier.left.get()), Some(later));
            slot = &earlier.left;
        }
        slot.set(one.or(other));
    }
}
