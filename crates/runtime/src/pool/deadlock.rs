//! Finding that a host's processes can never go on, and saying why.
//!
//! A sleeping host looks now and then, so running processes pay nothing. If it and every worker were
//! in one sleep from before it found their queues empty until after, none of them can wake another.
//! Other threads have no access to these mailboxes and barriers. They matter only if one could open
//! a sluice, bind a cell or release a lock for which a process waits.

use super::scheduler::Scheduler;
use super::task::{Parked, Reason};
use super::{roster, stack};
use crate::environment::{complain, number};
use crate::failure::{fail, fail_after};
use crate::process::lock;
use crate::protocol::identity::Site;
use crate::{report, sanitizer};
use core::fmt::{self, Display, Formatter};
use core::iter;

const MOST_LISTED: usize = 20;

pub fn check(host: &'static Scheduler) {
    if crate::ranks::is_element() {
        return;
    }
    // Counted first: a thread that opens a sluice and exits is then either counted or seen in a queue.
    let threads = threads_in_process();
    let ours = || iter::once(host).chain(roster::workers());
    let all = || roster::hosts().chain(roster::workers());
    let sleeps = || {
        all().fold((0, 0), |(count, sum), it| match it.rest.current() {
            Some(epoch) => (count + 1, sum + epoch),
            None => (count, sum),
        })
    };
    let before = sleeps();
    let is_at_rest = |it: &Scheduler| it.rest.current().is_some() && !it.has_mail();
    if !ours().all(is_at_rest) {
        return;
    }
    let anyone = |waits: fn(&Reason) -> bool| {
        all().any(|it| it.parked.lock().iter().any(|parked| waits(&parked.reason)))
    };
    let may_be_unlocked = !roster::hosts().all(is_at_rest);
    let may_be_opened = may_be_unlocked || threads.is_none_or(|threads| threads > before.0);
    let has_hope = may_be_opened
        && anyone(|reason| matches!(reason, Reason::Sluice | Reason::Cell))
        || may_be_unlocked && anyone(|reason| matches!(reason, Reason::Lock(_)));
    if !has_hope && ours().all(is_at_rest) && sleeps() == before {
        fail_after(|| describe(host, ours()));
    }
}

/// For a host that knows that it is the only thread, and has nothing to do.
pub fn report(host: &'static Scheduler) -> ! {
    fail_after(|| describe(host, iter::once(host)))
}

fn threads_in_process() -> Option<i64> {
    let status = report::read(&[b"/proc/self/stat"])?;
    let after_name = status.rsplit(|&byte| byte == b')').next()?;
    let mut fields = after_name.trim_ascii().split(|&byte| byte == b' ');
    // A main thread that has called `pthread_exit` stays in the count, and the sanitizer has its own.
    let idle = i64::from(fields.next()? == b"Z") + i64::from(sanitizer::is_on());
    Some(number(fields.nth(16)?)? - idle)
}

fn describe(host: &Scheduler, threads: impl Iterator<Item = &'static Scheduler> + Clone) {
    complain(format_args!("deadlock: every process is waiting"));
    // A crowd that waits in one place must not push out the one that it is waiting for.
    const MOST_IN_ONE_PLACE: usize = 4;
    let mut places = arrayvec::ArrayVec::<_, MOST_LISTED>::new();
    let mut unlisted = 0;
    for thread in threads {
        for parked in thread.parked.lock().iter().filter(|it| it.task.host.is(host)) {
            let place = (parked.site.line, { parked.site.file }.bytes());
            let is_common = places.iter().filter(|&&it| it == place).count() >= MOST_IN_ONE_PLACE;
            if is_common || places.try_push(place).is_err() {
                unlisted += 1;
            } else {
                complain(format_args!("{parked}"));
            }
        }
    }
    if unlisted > 0 {
        complain(format_args!("and {unlisted} more"));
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
            Reason::Sluice => out.write_str("for a sluice to open"),
            Reason::Barrier { barrier, goal, of } => {
                let missing = goal.saturating_sub(barrier.arrivals()).min(of.into());
                write!(out, "at a barrier, for {missing} of {of} processors")
            }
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
