//! The thread that keeps a rank's messages moving while its other threads compute or sleep. It also
//! starts and ends MPI, which wants one thread to do both, and notices a rank that has fallen silent.

use super::delivery::{self, Arrival, nap_after, spin_until};
use super::once::Once;
use super::post::{self, Message, send};
use super::ring::Door;
use super::{HOST, bulk, count, elements, ending, is_element, output, start};
use crate::distant;
use crate::environment::{number, setting};
use crate::pool::idle::Moment;
use alloc::vec::Vec;
use core::ffi::c_void;
use core::ptr;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicU64};
use core::time::Duration;

/// How soon it looks again while another thread is looking too.
const ATTENDED_ROUND: Duration = Duration::from_millis(1);
/// The longest that a message waits to be combined with others.
const COMBINING_ROUND: Duration = Duration::from_micros(200);
const IDLE_ROUND: Duration = Duration::from_millis(250);
/// A question that has been answered is often followed by another.
const AFTER_NEWS: Duration = Duration::from_micros(20);
const BEAT: Duration = Duration::from_millis(500);
const USUAL_PATIENCE: i64 = 60;

static DOOR: Once<&'static Door> = Once::new();
static THREAD: AtomicU64 = AtomicU64::new(0);
/// For each rank, the beats since its last packet.
static SILENCES: Once<Vec<AtomicU32>> = Once::new();

pub fn open(door: &'static Door) {
    DOOR.set(door);
    SILENCES.set((0..count()).map(|_| AtomicU32::new(0)).collect());
}

pub fn door() -> &'static Door {
    DOOR.get()
}

/// Has it look at its chores soon.
pub fn call_courier() {
    door().knock();
}

pub fn is_this_thread() -> bool {
    THREAD.load(Relaxed) == delivery::this_thread()
}

pub extern "C" fn main(_: *mut c_void) -> *mut c_void {
    THREAD.store(delivery::this_thread(), Relaxed);
    if start::join_the_others() {
        run_until(ending::is_due);
        ending::carry_out();
    }
    ptr::null_mut()
}

pub fn run_until(is_over: impl Fn() -> bool) {
    let (mut pulse, mut quiet_since) = (Pulse::new(), Moment::now());
    while !is_over() {
        let (has_sent, mut is_attended) = (post::flush(), delivery::was_attended());
        let mut has_news = delivery::take_in();
        while has_news && !is_over() {
            quiet_since = Moment::now();
            pulse.beat();
            is_attended |= delivery::was_attended();
            has_news =
                !is_attended && spin_until(AFTER_NEWS, &mut || post::flush() | delivery::take_in());
        }
        // A knock from here on is for chores that this round may miss.
        if !is_attended && !has_sent {
            door().arm();
        }
        bulk::advance();
        pulse.beat();
        let chores = [output::write_whole_lines(), distant::do_chores()];
        if has_sent {
            quiet_since = Moment::now();
        }
        if is_over() {
            break;
        } else if has_sent || post::has_unsent() {
            door().disarm();
            door().doze(nap_after(quiet_since.elapsed()).max(COMBINING_ROUND));
        } else if is_attended {
            quiet_since = Moment::now();
            door().doze(ATTENDED_ROUND);
        } else if delivery::take_in_turn() {
            quiet_since = Moment::now();
        } else if !is_over() {
            let polling = delivery::needs_polling().then(|| nap_after(quiet_since.elapsed()));
            let limit = chores.into_iter().chain([polling]).flatten().min();
            door().sleep_armed(limit.unwrap_or(IDLE_ROUND));
        }
        door().disarm();
    }
}

#[inline]
pub fn hear(from: u32) {
    SILENCES.get()[from as usize].store(0, Relaxed);
}

/// Launchers end the run when a rank dies, but not all of them, and not when its node is cut off.
/// Silence is counted in this rank's own beats, so a job that is suspended as a whole loses nothing.
struct Pulse {
    last: Moment,
    /// In seconds. 0 is endless.
    patience: u32,
}

#[derive(Clone, Copy)]
struct Beat;

impl Message for Beat {
    const IS_ASIDE: bool = true;
    fn arrive(self, _: Arrival) {}
}

impl Pulse {
    fn new() -> Self {
        let seconds = |text: &[u8]| number(text).filter(|it| (0..=i32::MAX.into()).contains(it));
        let patience = setting(c"PARAC_PATIENCE", format_args!("a number of seconds"), seconds);
        Self { last: Moment::now(), patience: patience.unwrap_or(USUAL_PATIENCE) as u32 }
    }

    fn beat(&mut self) {
        if self.last.elapsed() < BEAT {
            return;
        }
        self.last = Moment::now();
        if !is_element() {
            crate::resident::relent_if_churning();
        }
        for peer in if is_element() { HOST..HOST + 1 } else { elements() } {
            send(peer, Beat, &[]);
            let silence = BEAT * SILENCES.get()[peer as usize].fetch_add(1, Relaxed);
            if self.patience > 0 && silence > Duration::from_secs(self.patience.into()) {
                ending::abandon(format_args!(
                    "rank {peer} has not answered for {} s, so the run ends unfinished",
                    self.patience
                ));
            }
        }
    }
}
