//! Finding that a host's processes can never go on, and saying why.
//!
//! A sleeping host looks now and then, so running processes pay nothing. If it and every worker were
//! in one sleep from before it found their queues empty until after, none of them can wake another.
//! Other threads have no access to these mailboxes and barriers. They matter only if one could open
//! a sluice, bind a cell or release a lock for which a process waits.

use super::scheduler::Scheduler;
use super::task::{Parked, Reason};
use super::{roster, stack};
use crate::distant::census;
use crate::environment::{complain, number};
use crate::failure::{fail, fail_after};
use crate::process::lock;
use crate::protocol::identity::Site;
use crate::{ranks, report, sanitizer};
use core::fmt::{self, Display, Formatter};
use core::iter;

const MOST_LISTED: usize = 20;

pub fn check(host: &'static Scheduler) {
    if ranks::is_element() {
        return;
    }
    // Counted first: a thread that opens a sluice and exits is then either counted or seen in a queue.
    let threads = threads_in_process().map(|all| all - census::own_threads());
    let ours = || iter::once(host).chain(roster::workers());
    let before = sleeps();
    if !ours().all(rests) {
        return;
    }
    let may_be_unlocked = !roster::hosts().all(rests);
    let may_be_opened = may_be_unlocked || threads.is_none_or(|threads| threads > before.0);
    let has_hope = may_be_opened
        && anyone(|reason| matches!(reason, Reason::Sluice | Reason::Cell))
        || may_be_unlocked && anyone(|reason| matches!(reason, Reason::Lock(_)));
    if !has_hope && census::is_deadlock(may_be_opened) && ours().all(rests) && sleeps() == before {
        fail_after(|| {
            describe(host);
            census::list_waits_of_elements();
        });
    }
}

fn all() -> impl Iterator<Item = &'static Scheduler> {
    roster::hosts().chain(roster::workers())
}

/// How many threads are asleep, and a sum that changes whenever one wakes.
fn sleeps() -> (i64, u64) {
    all()
        .filter_map(|it| it.rest.current())
        .fold((0, 0), |(count, sum), epoch| (count + 1, sum + epoch))
}

fn rests(thread: &Scheduler) -> bool {
    thread.rest.current().is_some() && !thread.has_mail()
}

fn anyone(waits: fn(&Reason) -> bool) -> bool {
    all().any(|it| it.parked.lock().iter().any(|parked| waits(&parked.reason)))
}

/// Whether no thread of this rank can go on without a message.
pub fn is_at_rest() -> bool {
    let before = sleeps();
    all().all(rests) && sleeps() == before
}

/// Whether someone waits for what any thread could bring about.
pub fn awaits_outsiders() -> bool {
    anyone(|reason| matches!(reason, Reason::Sluice | Reason::Cell | Reason::Lock(_)))
}

/// For a host that knows that it is the only thread, and has nothing to do.
pub fn report(host: &'static Scheduler) -> ! {
    fail_after(|| describe(host))
}

pub fn threads_in_process() -> Option<i64> {
    let status = report::read(&[b"/proc/self/stat"])?;
    let after_name = status.rsplit(|&byte| byte == b')').next()?;
    let mut fields = after_name.trim_ascii().split(|&byte| byte == b' ');
    // A main thread that has called `pthread_exit` stays in the count, and the sanitizer has its own.
    let idle = i64::from(fields.next()? == b"Z") + i64::from(sanitizer::is_on());
    Some(number(fields.nth(16)?)? - idle)
}

fn describe(host: &'static Scheduler) {
    complain(format_args!("deadlock: every process is waiting"));
    list_waits(host, &mut complain);
}

pub fn list_waits(host: &'static Scheduler, line: &mut dyn FnMut(fmt::Arguments)) {
    // A crowd that waits in one place must not push out the one that it is waiting for.
    const MOST_IN_ONE_PLACE: usize = 4;
    let mut places = arrayvec::ArrayVec::<_, MOST_LISTED>::new();
    let mut unlisted = 0;
    let is_listed = |it: &&Parked| it.task.host.is(host) && !matches!(it.reason, Reason::Orders);
    for thread in iter::once(host).chain(roster::workers()) {
        for parked in thread.parked.lock().iter().filter(is_listed) {
            let place = (parked.site.line, { parked.site.file }.bytes());
            let is_common = places.iter().filter(|&&it| it == place).count() >= MOST_IN_ONE_PLACE;
            if is_common || places.try_push(place).is_err() {
                unlisted += 1;
            } else {
                line(format_args!("{parked}"));
            }
        }
    }
    if unlisted > 0 {
        line(format_args!("and {unlisted} more"));
    }
}

impl Display for Parked {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}: {} waits ", self.site, self.task.owner.who)?;
        match self.reason {
            Reason::Message { id } => write!(out, "for a message with id {id}"),
            Reason::Cell => out.write_str("for a cell to be bound"),
            Reason::Orders => out.write_str("for the host"),
            Reason::Goals => out.write_str("for its goals to finish"),
            Reason::Calls => out.write_str("for the calls to objects to finish"),
            Reason::Sluice => out.write_str("for a sluice to open"),
            Reason::Barrier { barrier, goal, of } => {
                let missing = goal.saturating_sub(barrier.arrivals()).min(of.into());
                write!(out, "at a barrier, for {missing} of {of} processors")
            }
            Reason::DistantBarrier => out.write_str("at a barrier"),
            Reason::Processes => out.write_str("for the processes of this parallel to finish"),
            Reason::Iterations => {
                out.write_str("for the iterations of this parallel_for to finish")
            }
            Reason::Lock(names) => match lock::holder(self.task, names) {
                Some((who, site)) => write!(out, "for a lock that {who} took at {site}"),
                None => out.write_str("for a lock"),
            },
        }
    }
}

pub fn out_of_stacks(starved: &Scheduler) -> ! {
    let next = starved.pinned.pop_if(|_| true).or_else(|| starved.offers.pop_if(|_| true));
    let next = next.or_else(|| starved.agenda.take_newest());
    no_stack_for(next.map_or(Site::UNKNOWN, |process| process.site))
}

pub fn no_stack_for(site: Site) -> ! {
    fail(format_args!(
        "{site}: too many processes are waiting at once: the system's limit on stacks was reached at {}. \
         Let some finish before others wait, or raise vm.max_map_count or `ulimit -v`",
        stack::mapped(),
    ))
}
