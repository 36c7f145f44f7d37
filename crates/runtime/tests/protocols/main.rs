//! The runtime's own `protocol` module, run by shuttle under thousands of schedules. A lost wake or a
//! cycle of locks shows as a deadlock. Shuttle makes every atomic access sequentially consistent.

#![allow(unsafe_code)]

mod heap;
#[allow(dead_code, reason = "reports and forks are not modelled")]
#[path = "../../src/protocol/mod.rs"]
mod protocol;
mod sync;

use protocol::barrier::Barrier;
use protocol::identity::{Site, Who};
use protocol::inbox::{Inbox, Waiter};
use protocol::limit::Limit;
use protocol::list::lend;
use protocol::locks::{Claimant, Locks, Name, Owner, Request};
use protocol::mailbox::{Body, Mailbox, Message, Receiver};
use protocol::sluice::Sluice;
use shuttle::scheduler::RandomScheduler;
use shuttle::{Config, Runner, thread};
use std::ops::Range;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

const SCHEDULES: usize = 2000;
const SEED: u64 = 1989;

/// Runs `body(shared, thread, inbox)` on each of some threads.
fn explore<T: 'static>(
    threads: usize,
    share: fn() -> T,
    body: fn(&'static T, usize, &'static Inbox),
) {
    let runner = Runner::new(RandomScheduler::new_from_seed(SEED, SCHEDULES), Config::new());
    runner.run(move || {
        let all = (share(), (0..threads).map(|_| Inbox::new()).collect::<Vec<_>>());
        let address = ptr::from_ref(&all).expose_provenance();
        let run = move |index: usize| {
            // SAFETY: every thread is joined before these are dropped.
            let (shared, inboxes) =
                unsafe { &*ptr::with_exposed_provenance::<(T, Vec<_>)>(address) };
            body(shared, index, &inboxes[index]);
        };
        let spawned: Vec<_> = (0..threads).map(|index| thread::spawn(move || run(index))).collect();
        spawned.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

/// What a scheduler does for a task that waits, with no spinning to hide a lost wake.
fn wait(inbox: &Inbox, waiter: &Waiter) {
    while !waiter.arrived.replace(false) {
        inbox.bell.sleep(None, || inbox.woken.is_filled());
        for woken in inbox.woken.take().drain() {
            assert!(!woken.arrived.replace(true), "woken twice");
        }
    }
}

fn waiter(inbox: &'static Inbox) -> Waiter {
    Waiter::new(inbox, ptr::null())
}

fn lent<T>(value: &T) -> &'static T {
    // SAFETY: each test waits for what it has enlisted, and releases what it has locked.
    unsafe { lend(value) }
}

#[test]
fn a_sleeping_thread_hears_of_every_wake() {
    explore(3, <[Sluice; 2]>::default, |sluices, thread, inbox| {
        if thread > 0 {
            return sluices[thread - 1].open();
        }
        let waiters = [waiter(inbox), waiter(inbox)];
        let kept = [0, 1].map(|index| sluices[index].enlist(lent(&waiters[index])));
        for index in [0, 1] {
            if kept[index] {
                wait(inbox, &waiters[index]);
            }
            assert!(sluices[index].is_open());
        }
    });
}

#[test]
fn a_sluice_lets_all_pass() {
    explore(4, Sluice::default, |sluice, thread, inbox| {
        let waiter = waiter(inbox);
        if thread < 2 {
            sluice.open();
        } else if sluice.enlist(lent(&waiter)) {
            wait(inbox, &waiter);
        }
        assert!(sluice.is_open());
    });
}

#[test]
fn nobody_leaves_a_barrier_early_or_never() {
    explore(
        3,
        || (Barrier::new(), AtomicU64::new(0)),
        |(barrier, entered), _, inbox| {
            for goal in [3, 6, 9] {
                entered.fetch_add(1, Relaxed);
                let (waiter, is_over) = (waiter(inbox), barrier.arrive(goal));
                while !is_over && barrier.arrivals() < goal && barrier.enlist(goal, lent(&waiter)) {
                    wait(inbox, &waiter);
                }
                assert!(entered.load(Relaxed) >= goal);
            }
        },
    );
}

struct Memory {
    locks: Locks<2>,
    /// The thread that has each byte, counted from 1.
    holders: [AtomicU32; 256],
}

impl Memory {
    fn new() -> Self {
        Self { locks: Locks::new(), holders: [const { AtomicU32::new(0) }; 256] }
    }

    fn lock(
        &self,
        owner: &Owner,
        id: usize,
        inbox: &'static Inbox,
        ranges: &[Range<usize>],
        body: impl FnOnce(),
    ) {
        let request = Request { owner: lent(owner), site: Site::UNKNOWN, count: 0 };
        let names: Vec<_> = ranges.iter().map(|it| Name::new(it.start, it.len())).collect();
        let claimant = Claimant::new(waiter(inbox));
        while !self.locks.take(lent(&request), lent(&names).as_slice(), Some(lent(&claimant))) {
            wait(inbox, &claimant.waiter);
        }
        let bytes = || ranges.iter().flat_map(|range| &self.holders[range.clone()]);
        let before: Vec<_> = bytes().map(|byte| byte.load(Relaxed)).collect();
        assert!(before.iter().all(|&holder| holder == 0 || holder == id as u32 + 1));
        bytes().for_each(|byte| byte.store(id as u32 + 1, Relaxed));
        thread::yield_now();
        body();
        bytes().zip(before).for_each(|(byte, holder)| byte.store(holder, Relaxed));
        self.locks.release(lent(&names).as_slice());
    }
}

const A: Range<usize> = 0..8;
const B: Range<usize> = 64..72;
const HALF_OF_A: Range<usize> = 4..8;
const ALL: Range<usize> = 0..256;
const OWNER: Owner = Owner { who: Who::Main, principal: None };

#[test]
fn locks_exclude_in_any_order_and_may_be_entered_again() {
    explore(4, Memory::new, |memory, thread, inbox| {
        let (owner, names) = (OWNER, [&[A, B][..], &[B, A, B], &[HALF_OF_A], &[ALL]][thread]);
        let lock = |names, body: &dyn Fn()| memory.lock(&owner, thread, inbox, names, body);
        lock(names, &|| lock(&names[..1], &|| {}));
    });
}

/// The first in line for `A` is stopped by `B`, whose holder waits for the second in line.
#[test]
fn one_who_cannot_use_a_lock_passes_it_on() {
    explore(
        4,
        || (Memory::new(), Sluice::default()),
        |(memory, done), thread, inbox| {
            let (owner, waiter) = (OWNER, waiter(inbox));
            let lock = |names, body: &dyn Fn()| memory.lock(&owner, thread, inbox, names, body);
            match thread {
                0 => lock(&[A], &|| (0..20).for_each(|_| thread::yield_now())),
                1 => lock(&[A, B], &|| {}),
                2 => lock(&[A], &|| done.open()),
                _ => lock(&[B], &|| {
                    if done.enlist(lent(&waiter)) {
                        wait(inbox, &waiter);
                    }
                }),
            }
        },
    );
}

fn send(mailbox: &Mailbox, id: i64, sender: usize, serial: usize) {
    let (body, sender) = (Body { block: ptr::null_mut() }, sender as u32);
    mailbox
        .deliver(Message { id, size: serial, body, sent_at: Site::UNKNOWN, sender }, &heap::Heap);
}

#[test]
fn each_message_arrives_once_and_in_its_senders_order() {
    explore(4, Mailbox::new, |mailbox, thread, inbox| {
        if thread < 2 {
            return (0..4).for_each(|serial| send(mailbox, serial as i64 % 2, thread, serial));
        }
        let id = thread as i64 - 2;
        let mut next_from = [id as usize; 2];
        for _ in 0..4 {
            let receiver = Receiver::new(id, waiter(inbox));
            let message =
                mailbox.take_or_enlist(lent(&receiver), &heap::Heap).unwrap_or_else(|| {
                    wait(inbox, &receiver.waiter);
                    receiver.message.get().unwrap()
                });
            assert_eq!((message.id, message.size), (id, next_from[message.sender as usize]));
            next_from[message.sender as usize] += 2;
        }
        assert!(mailbox.take(id).is_none());
    });
}

#[test]
fn a_request_for_goals_survives_a_moving_floor() {
    explore(2, Limit::new, |limit, thread, _| {
        if thread == 0 {
            return (1..4).for_each(|floor| limit.move_floor(floor));
        }
        limit.raise();
        assert!(limit.is_raised());
    });
}

#[test]
fn no_thief_sleeps_without_a_request_out() {
    let share = || (Limit::new(), Inbox::new(), AtomicU32::new(0));
    explore(2, share, |(limit, thief, answered), thread, _| {
        while answered.load(Relaxed) < 2 {
            if thread == 0 {
                limit.raise();
                thief.bell.sleep(None, || !limit.is_raised() || answered.load(Relaxed) == 2);
            } else if limit.is_raised() {
                answered.fetch_add(1, Relaxed);
                limit.lower(0);
                thief.bell.ring();
            }
            thread::yield_now();
        }
    });
}
