//! Which bytes are locked, by whom, and who waits for them.
//!
//! **Order.** A request takes all of its names or none, so the order in which it lists them cannot
//! cause a deadlock. A name within one cache line is kept in that line's shard, and any other among
//! the wide names. A request holds the shards of all of its names, which for a wide name is all of
//! them. It takes them in ascending order and the wide list last, so these cannot deadlock either.
//!
//! **Waking.** A refused request waits on the name that was in its way, and tries again when that is
//! released. Of those who want exactly the same bytes only the first is woken, with the rest as its
//! followers. It puts them behind the next holder of those bytes, itself or another, or else wakes
//! the next of them. So no one waits for free bytes unless one who is awake answers for it, and a
//! release costs the same however long the line is.

use super::identity::{Site, Who};
use super::inbox::Waiter;
use super::list::{Link, List, linked};
use super::spin::{Guard, Padded, Spin};
use crate::sync::AtomicBool;
use core::cell::Cell;
use core::ops::Range;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::{iter, mem, ptr};

const LINE: usize = 64;

pub struct Owner {
    pub who: Who,
    /// The one for whom this runs a loop's iterations, and whose locks are thus not in its way.
    pub principal: Option<&'static Owner>,
}

/// `struct __parac_name`. While it is held, the lock of its list guards its cells.
#[repr(C)]
pub struct Name {
    start: usize,
    bytes: usize,
    link: Link,
    request: Cell<Option<&'static Request>>,
    want_same: Cell<List<Claimant>>,
    want_overlapping: Cell<List<Claimant>>,
}
linked!(Name);

/// One `lock` statement.
pub struct Request {
    pub owner: &'static Owner,
    pub site: Site,
    /// Of its names.
    pub count: u32,
}

/// A request that is prepared to wait. It must try again each time that it is woken.
pub struct Claimant {
    link: Link,
    pub waiter: Waiter,
    /// Which of its names it was refused.
    wanted: Cell<usize>,
    followers: Cell<List<Claimant>>,
}
linked!(Claimant);

impl Claimant {
    pub fn new(waiter: Waiter) -> Self {
        let (link, wanted, followers) = Default::default();
        Self { link, waiter, wanted, followers }
    }
}

impl Name {
    pub fn new(start: usize, bytes: usize) -> Self {
        let (link, request, want_same, want_overlapping) = Default::default();
        Self { start, bytes: bytes.max(1), link, request, want_same, want_overlapping }
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.start.saturating_add(self.bytes)
    }

    pub fn is_wide(&self) -> bool {
        self.bytes > LINE - self.start % LINE
    }

    fn blocks(&self, wanted: &Self, owner: &Owner) -> bool {
        let mut entitled = iter::successors(Some(owner), |owner| owner.principal);
        self.start < wanted.range().end
            && wanted.start < self.range().end
            && self.request.get().is_some_and(|held| !entitled.any(|it| ptr::eq(it, held.owner)))
    }
}

/// There may be up to 64 shards.
pub struct Locks<const SHARDS: usize> {
    shards: [Padded<Spin<List<Name>>>; SHARDS],
    /// Set only with all shards held, so one who holds any and finds it clear may skip the list.
    any_wide: AtomicBool,
    wide: Spin<List<Name>>,
}

impl<const SHARDS: usize> Locks<SHARDS> {
    pub const fn new() -> Self {
        let shards = [const { Padded(Spin::new(List::EMPTY)) }; SHARDS];
        Self { shards, any_wide: AtomicBool::new(false), wide: Spin::new(List::EMPTY) }
    }

    /// Whether it took the names. If not, it has kept the claimant.
    pub fn take(
        &self,
        request: &'static Request,
        names: &'static [Name],
        claimant: Option<&'static Claimant>,
    ) -> bool {
        let mut held = Held::covering(self, names);
        let Some((index, obstacle)) = held.obstacle(request.owner, names) else {
            for name in names {
                name.request.set(Some(request));
                held.insert(name);
            }
            if let Some(claimant) = claimant {
                names[claimant.wanted.get()].want_same.set(claimant.followers.take());
            }
            return true;
        };
        let Some(claimant) = claimant else { return false };
        let mut followers = claimant.followers.take();
        let is_same = |index: usize| names[index].range() == obstacle.range();
        if is_same(claimant.wanted.replace(index)) {
            edit(&obstacle.want_same, |line| line.append(followers.take()));
        }
        let line = if is_same(index) { &obstacle.want_same } else { &obstacle.want_overlapping };
        edit(line, |line| line.push(claimant));
        drop(held);
        wake_first(followers);
        false
    }

    pub fn release(&self, names: &'static [Name]) {
        for name in names {
            let list = if name.is_wide() { &self.wide } else { &self.shards[Self::shard(name)] };
            let mut list = list.lock();
            list.remove(name);
            if name.is_wide() && list.is_empty() {
                self.any_wide.store(false, Release);
            }
            drop(list);
            wake_first(name.want_same.take());
            name.want_overlapping.take().drain().for_each(|claimant| claimant.waiter.wake());
        }
    }

    /// Who holds what these names need, and where it was taken.
    pub fn holder(&self, owner: &Owner, names: &[Name]) -> Option<(Who, Site)> {
        let held = Held::covering(self, names);
        let request = held.obstacle(owner, names)?.1.request.get()?;
        Some((request.owner.who, request.site))
    }

    fn shard(name: &Name) -> usize {
        ((name.start / LINE).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58) % SHARDS
    }

    /// As a set of bits.
    fn shards_near(name: &Name) -> u64 {
        if name.is_wide() { u64::MAX >> (64 - SHARDS) } else { 1 << Self::shard(name) }
    }
}

/// The locks of all lists that could hold an obstacle to some names.
struct Held<'a, const SHARDS: usize> {
    locks: &'a Locks<SHARDS>,
    shards: u64,
    wide: Option<Guard<'a, List<Name>>>,
}

impl<'a, const SHARDS: usize> Held<'a, SHARDS> {
    fn covering(locks: &'a Locks<SHARDS>, names: &[Name]) -> Self {
        let shards = names.iter().fold(0, |all, name| all | Locks::<SHARDS>::shards_near(name));
        members(shards).for_each(|shard| mem::forget(locks.shards[shard].lock()));
        let needs_wide = locks.any_wide.load(Acquire) || names.iter().any(Name::is_wide);
        Self { locks, shards, wide: needs_wide.then(|| locks.wide.lock()) }
    }

    fn shard(&self, shard: usize) -> mem::ManuallyDrop<Guard<'a, List<Name>>> {
        // SAFETY: `covering` locked it, and each guard from here is used at once and given up.
        mem::ManuallyDrop::new(unsafe { self.locks.shards[shard].assume_held() })
    }

    fn obstacle(&self, owner: &Owner, names: &[Name]) -> Option<(usize, &'static Name)> {
        names.iter().enumerate().find_map(|(index, name)| {
            let search = |list: &List<Name>| list.iter().find(|held| held.blocks(name, owner));
            let mut shards = members(Locks::<SHARDS>::shards_near(name));
            let narrow = shards.find_map(|shard| search(&self.shard(shard)));
            Some((index, narrow.or_else(|| search(self.wide.as_ref()?))?))
        })
    }

    fn insert(&mut self, name: &'static Name) {
        match &mut self.wide {
            Some(wide) if name.is_wide() => {
                wide.push(name);
                self.locks.any_wide.store(true, Relaxed);
            }
            _ => self.shard(Locks::<SHARDS>::shard(name)).push(name),
        }
    }
}

impl<const SHARDS: usize> Drop for Held<'_, SHARDS> {
    fn drop(&mut self) {
        members(self.shards).for_each(|it| drop(mem::ManuallyDrop::into_inner(self.shard(it))));
    }
}

fn members(mut set: u64) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let lowest = (set != 0).then_some(set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}

fn edit(line: &Cell<List<Claimant>>, change: impl FnOnce(&mut List<Claimant>)) {
    let mut list = line.take();
    change(&mut list);
    line.set(list);
}

fn wake_first(mut line: List<Claimant>) {
    if let Some(first) = line.pop() {
        first.followers.set(line);
        first.waiter.wake();
    }
}
