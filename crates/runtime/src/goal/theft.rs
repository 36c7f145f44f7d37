//! How an idle thread gets goals under the policy `steal`: it takes one, or asks for some.

use super::dispatch::{self, Policy};
use crate::distant::{self, goal::Range};
use crate::pool::scheduler::Scheduler;
use crate::pool::{roster, stack, team};
use crate::process::creation::Process;
use crate::stats::{self, Event};

fn robbed_by_ranks() -> impl Iterator<Item = &'static Scheduler> + Clone {
    let is_stealing = dispatch::policy_in_use() == Some(Policy::Steal);
    [roster::numbered(0)].into_iter().chain(roster::workers()).filter(move |_| is_stealing)
}

/// A goal for another rank.
pub fn surrender() -> Option<&'static Process> {
    let may_leave = |it: &Process| it.goal().is_some_and(|goal| goal.range == Range::Anywhere);
    robbed_by_ranks().find_map(|thread| thread.agenda.take_oldest_where(may_leave))
}

/// Asks on behalf of another rank. Returns whether a thread has refused for now.
pub fn ask_all_threads() -> bool {
    robbed_by_ranks().for_each(|thread| thread.watch.ask());
    robbed_by_ranks().any(|thread| !thread.watch.limit.is_raised())
}

impl Scheduler {
    /// The threads whose goals this one may take. Each thief starts at its own neighbour.
    fn goal_victims(&self) -> impl Iterator<Item = &'static Self> {
        let is_stealing = dispatch::policy_in_use() == Some(Policy::Steal) && !stack::are_scarce();
        let all = is_stealing.then(|| {
            let own = roster::number_of(self).unwrap_or(0);
            let (later, earlier) = (roster::workers().skip(own), roster::workers().take(own));
            later.chain(self.served_hosts()).chain(earlier)
        });
        all.into_iter().flatten().filter(|victim| !victim.is(self))
    }

    #[inline(never)]
    pub fn sees_goals(&self) -> bool {
        self.goal_victims().any(|victim| victim.agenda.is_filled())
    }

    #[inline(never)]
    pub fn steal_goal(&self) -> Option<&'static Process> {
        self.goal_victims().find_map(|victim| {
            let goal = victim.agenda.take_oldest(|group| self.serves(group.spawner.host))?;
            stats::count(Event::Dispatch);
            team::grow();
            if victim.agenda.is_filled() {
                roster::wake_a_thief();
            }
            self.watch.start_afresh();
            Some(goal)
        })
    }

    #[inline(never)]
    pub fn ask_for_goals(&self) {
        distant::theft::ask_if_eager();
        self.goal_victims().for_each(|victim| victim.watch.ask());
    }

    /// Whether each thread will offer goals, and ring, when it can.
    #[inline(never)]
    pub fn has_asked_everyone(&self) -> bool {
        self.goal_victims().all(|victim| victim.watch.limit.is_raised())
    }
}
