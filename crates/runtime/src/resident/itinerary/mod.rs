//! The statements of a schedule on ranks. `itinerary.h` declares the interface.
//!
//! Processor `k` lives on rank `k` modulo their number. The host finds the bytes that each statement
//! `needs`, gathers those that can go together into a `leg`, and has the ranks run that as the shares
//! of a loop, on a `trip`. Between legs it runs the statements that stay, as any serial code.

mod leg;
mod needs;
mod price;
mod trip;

use super::cost::History;
use super::{host, is_in_charge, unwatched};
use crate::ranks::image::Name;
use crate::statements::{MOST_TASKS, Turn};
use crate::{errno, ranks};
use core::ffi::c_void;
use core::{ptr, slice};
use leg::Leg;
use needs::Need;

/// A bit for each statement.
type Tasks = u64;

#[repr(C)]
struct Errand {
    processor: usize,
    count: isize,
    needs: *const Need,
}

/// `struct __parac_itinerary`.
#[repr(C)]
struct Itinerary {
    count: usize,
    is_forced: i64,
    turns: *const Turn,
    errands: *const Errand,
    body: extern "C" fn(usize, i64, i64),
    context_bytes: usize,
    pointer_count: usize,
    pointers: *const usize,
    history: History,
}

/// One run of a schedule, on the host.
struct Journey {
    itinerary: &'static Itinerary,
    context: usize,
    slots: *const i64,
    ended: Tasks,
    /// What each statement that has ended left in `errno`.
    errnos: [i32; MOST_TASKS],
}

fn members(tasks: Tasks) -> impl DoubleEndedIterator<Item = usize> + Clone {
    (0..MOST_TASKS).filter(move |at| tasks >> at & 1 == 1)
}

fn before(task: usize) -> Tasks {
    (1 << task) - 1
}

impl Errand {
    /// None if it stays on the host.
    fn needs(&self) -> Option<&[Need]> {
        // SAFETY: generated code lists this many.
        usize::try_from(self.count).ok().map(|it| unsafe { slice::from_raw_parts(self.needs, it) })
    }
}

impl Itinerary {
    fn turns(&self) -> &[Turn] {
        // SAFETY: there is one for each statement.
        unsafe { slice::from_raw_parts(self.turns, self.count) }
    }

    fn turn(&self, task: usize) -> &Turn {
        self.turns().iter().find(|it| it.task == task as u64).expect("each task has a turn")
    }

    fn errands(&self) -> &[Errand] {
        // SAFETY: there is one for each statement.
        unsafe { slice::from_raw_parts(self.errands, self.count) }
    }

    fn pointers(&self) -> &[usize] {
        // SAFETY: generated code lists this many.
        unsafe { slice::from_raw_parts(self.pointers, self.pointer_count) }
    }

    fn processors(&self, tasks: Tasks) -> u32 {
        members(tasks).fold(0_u64, |all, it| all | 1 << self.errands()[it].processor).count_ones()
    }

    /// One that may end the program runs after all before it, and before all after it.
    fn awaited(&self, task: usize) -> Tasks {
        let failing = self.turns().iter().filter(|it| it.may_fail());
        let failing = failing.fold(0, |all, it| all | 1 << it.task);
        let turn = self.turn(task);
        if turn.may_fail() { before(task) } else { turn.waits | failing & before(task) }
    }
}

impl Journey {
    fn cycles(&self, task: usize) -> i64 {
        // SAFETY: the first slots hold these.
        unsafe { *self.slots.add(task) }
    }

    fn open(&self) -> Tasks {
        before(self.itinerary.count) & !self.ended
    }

    fn errno_before(&self, task: usize, on_entry: i32) -> i32 {
        self.errnos[..task].iter().copied().rfind(|&it| it != 0).unwrap_or(on_entry)
    }

    fn run(&mut self) {
        let (itinerary, on_entry) = (self.itinerary, errno::get());
        while let Some(first) = members(self.open()).next() {
            let stays = members(self.open()).find(|&it| {
                itinerary.errands()[it].needs().is_none()
                    && itinerary.awaited(it) & !self.ended == 0
            });
            if stays.is_some() || !unwatched(|| self.travel()) {
                let task = stays.unwrap_or(first);
                // A failure's message may tell of an earlier statement's error.
                let may_fail = itinerary.turn(task).may_fail();
                errno::set(if may_fail { self.errno_before(task, on_entry) } else { 0 });
                (itinerary.body)(self.context, 0, task as i64);
                self.errnos[task] = errno::get();
                self.ended |= 1 << task;
            }
        }
        errno::set(self.errno_before(itinerary.count, on_entry));
    }

    /// Tells whether it ran any statement.
    fn travel(&mut self) -> bool {
        let leg = Leg::next(self);
        let Some(errnos) = (leg.tasks != 0).then(|| trip::run(self, &leg)).flatten() else {
            return false;
        };
        members(leg.tasks).for_each(|it| self.errnos[it] = errnos[it]);
        self.ended |= leg.tasks;
        true
    }
}

#[unsafe(no_mangle)]
extern "C" fn __parac_itinerary_3(
    itinerary: &'static Itinerary,
    threads: i64,
    context: *mut c_void,
    slots: *const i64,
) -> i32 {
    let is_own = || Name::of(ptr::from_ref(itinerary).expose_provenance()).is_some();
    if !(ranks::are_on() && is_in_charge() && is_own()) {
        return 0;
    }
    let context = context.expose_provenance();
    let mut journey = Journey { itinerary, context, slots, ended: 0, errnos: [0; MOST_TASKS] };
    let is_wanted = || {
        // Within a share, the elements are taken.
        host::with(|_| ()).is_some()
            && (itinerary.is_forced != 0 || price::pays(&journey, threads))
            && host::with(|it| it.is_alone()) == Some(true)
    };
    let is_wanted = errno::preserving(|| unwatched(is_wanted));
    is_wanted.then(|| journey.run()).is_some().into()
}
