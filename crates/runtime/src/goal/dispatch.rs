//! Where a new goal goes. A policy sees only `Elements`, so it is the same code on any machine.

use crate::environment::{number, setting};
use crate::pool::scheduler::Scheduler;
use crate::pool::{roster, simulator};
use crate::process::creation::{self, Process};
use crate::process::region::Crew;
use crate::protocol::spin::Spin;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};

/// Rates are in millionths.
const WHOLE: i64 = 1_000_000;
const USUAL_RATE: i64 = WHOLE / 20;

/// The processing elements, as one of them sees them.
pub trait Elements {
    fn count(&self) -> u32;
    fn here(&self) -> u32;
    /// The goals that wait there, and one more if it is running.
    fn load(&self, element: u32) -> usize;
    /// Does not wait. The goal starts there, and nowhere else.
    fn send(&self, goal: &'static Process, element: u32);
}

#[derive(Clone, Copy, PartialEq)]
pub enum Policy {
    Steal,
    Random,
    Idle,
    Least,
}

const POLICIES: [(&[u8], Policy); 4] = [
    (b"steal", Policy::Steal),
    (b"random", Policy::Random),
    (b"idle", Policy::Idle),
    (b"least", Policy::Least),
];

static IS_IN_USE: AtomicBool = AtomicBool::new(false);
static POLICY: AtomicU8 = AtomicU8::new(0);
static RATE: AtomicU64 = AtomicU64::new(0);
static SEED: AtomicU64 = AtomicU64::new(0);

/// None until the program first comes to a goal.
pub fn policy_in_use() -> Option<Policy> {
    IS_IN_USE.load(Acquire).then(|| POLICIES[POLICY.load(Relaxed) as usize].1)
}

pub fn policy() -> Policy {
    policy_in_use().unwrap_or_else(read_settings)
}

#[cold]
fn read_settings() -> Policy {
    static READING: Spin<()> = Spin::new(());
    let _only_one = READING.lock();
    if policy_in_use().is_none() {
        let named = |text: &[u8]| POLICIES.iter().position(|it| it.0 == text.trim_ascii());
        let names = format_args!("steal, random, idle or least");
        let policy = setting(c"PARAC_DISPATCH", names, |text| Some(named(text)? as i64));
        let rate = setting(c"PARAC_DISPATCH_RATE", format_args!("a decimal from 0 to 1"), share);
        let seed = setting(c"PARAC_SEED", format_args!("a whole number"), number);
        POLICY.store(policy.unwrap_or(0) as u8, Relaxed);
        RATE.store(rate.unwrap_or(USUAL_RATE) as u64, Relaxed);
        SEED.store(mix(seed.unwrap_or(0) as u64), Relaxed);
        IS_IN_USE.store(true, Release);
    }
    policy()
}

/// The library's parser of floating-point numbers would add its tables to every program.
fn share(text: &[u8]) -> Option<i64> {
    let text = str::from_utf8(text.trim_ascii()).ok()?;
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits = whole.chars().chain(fraction.chars().chain(core::iter::repeat('0')).take(6));
    let mut digits = digits.map(|digit| digit.to_digit(10).map(i64::from));
    digits.try_fold(0, |sum, digit| Some(sum * 10 + digit?).filter(|&sum| sum <= WHOLE))
}

/// SplitMix64's output function.
fn mix(value: u64) -> u64 {
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

/// Depends only on the seed, the element and the serial.
pub fn random(element: u32, serial: u64) -> u64 {
    let stream = SEED.load(Relaxed) ^ mix(element.into());
    mix(stream.wrapping_add(serial.wrapping_mul(0x9e37_79b9_7f4a_7c15)))
}

impl Policy {
    /// Another element, or none to keep the goal. Ties are broken at random.
    pub fn choose(self, elements: &dyn Elements, serial: u64) -> Option<u32> {
        let (count, here) = (elements.count(), elements.here());
        let (draw, others) = (random(here, serial), count - 1);
        if others == 0 || (draw >> 32) % WHOLE as u64 >= RATE.load(Relaxed) {
            return None;
        }
        let first = draw as u32 % others;
        let mut candidates = (0..others).map(|step| (here + 1 + (first + step) % others) % count);
        let any = candidates.clone().next();
        match self {
            Self::Steal => None,
            Self::Random => any,
            Self::Idle => candidates.find(|&it| elements.load(it) == 0).or(any),
            Self::Least => candidates.min_by_key(|&it| elements.load(it)),
        }
    }
}

/// Within a rank, the elements are threads, unless they are simulated.
pub fn with_elements<T>(threads: &Threads, action: impl FnOnce(&dyn Elements) -> T) -> T {
    match simulator::running() {
        Some(simulator) => action(simulator),
        None => action(threads),
    }
}

pub struct Threads {
    pub crew: Crew,
    pub host: &'static Scheduler,
    pub own: &'static Scheduler,
}

impl Threads {
    fn thread(&self, element: u32) -> &'static Scheduler {
        if element == 0 { self.host } else { roster::numbered(element as usize) }
    }
}

impl Elements for Threads {
    fn count(&self) -> u32 {
        self.crew.size
    }

    fn here(&self) -> u32 {
        roster::number_of(self.own).unwrap_or(0) as u32
    }

    fn load(&self, element: u32) -> usize {
        let thread = self.thread(element);
        thread.agenda.load() + usize::from(thread.rest.is_busy())
    }

    fn send(&self, goal: &'static Process, element: u32) {
        let thread = self.thread(element);
        thread.agenda.inbound.fetch_add(1, Relaxed);
        creation::pin(goal, thread);
    }
}
