//! Which loops wait for other processes, and which accesses publish.
//!
//! ```text
//! while (!flag);                 spins: it reloads `flag`, and lets others run
//! while (!found) try(next++);    shares: the same, now and then
//! for (i = 0; i < n; i++) …      is quiet: common words are plain memory until its end
//! ```

use super::Publishing;
use super::captures::written_concurrently;
use super::effects::{Effects, Fate};
use parac_ir::markup::{Access, Action, Bytes, Call, CallTarget, Class, ConstructKind, Counting};
use parac_ir::markup::{Lifetime, LoopForm, Root, SourceLoop, VariableId, encloses, starting_in};
use parac_ir::sharing::{Duty, Sharing};
use std::collections::BTreeSet;

const EXITS: [&str; 4] = ["exit", "_exit", "_Exit", "longjmp"];
/// A loop that calls one of these is too slow to let others run only now and then.
const SLEEPS: [&str; 6] =
    ["sleep", "usleep", "nanosleep", "clock_nanosleep", "thrd_sleep", "sched_yield"];

pub fn decide(effects: &Effects, publishing: Publishing) -> Sharing {
    let markup = effects.markup;
    let mut waits = Waits {
        effects,
        concurrent: written_concurrently(effects),
        pointers_reach_commons: !markup.routines.iter().any(|it| it.name == "main")
            || effects.address_taken.iter().any(|&it| markup[it].is_common),
        flags: BTreeSet::new(),
        awaits_behind_pointers: false,
    };
    let mut duties: Vec<_> = markup.loops.iter().map(|it| waits.duty(it)).collect();
    let is_quiet = |at: &usize| {
        let it = &markup.loops[*at];
        duties[*at] == Duty::Nothing
            && counted(effects, it).is_ok()
            && !may_wait(effects, &duties, &it.body)
    };
    let mut quiet = Vec::<usize>::new();
    for at in (0..markup.loops.len()).filter(is_quiet) {
        if quiet
            .last()
            .is_none_or(|&outer| !encloses(&markup.loops[outer].bytes, &markup.loops[at].bytes))
        {
            quiet.push(at);
        }
    }
    add_polls(effects, &quiet, &mut duties);

    let mut sharing = Sharing { duties, ..Sharing::default() };
    let flags_behind_pointers = waits.awaits_behind_pointers
        || waits.flags.iter().any(|it| effects.address_taken.contains(it));
    for (at, access) in markup.accesses.iter().enumerate() {
        let is_shared = access.variable().map_or(flags_behind_pointers, |it| markup[it].is_common);
        if !(is_shared && access.is_word && synchronizes(effects, access)) {
            continue;
        }
        let is_flag = access.variable().is_some_and(|it| waits.flags.contains(&it));
        let earlier =
            quiet.partition_point(|&it| markup.loops[it].bytes.start <= access.name.start);
        match quiet[..earlier]
            .last()
            .filter(|&&it| markup.loops[it].bytes.contains(&access.name.start))
        {
            Some(&around) if !is_flag && publishing == Publishing::AtEndsOfCountedLoops => {
                sharing.fenced.insert(around)
            }
            _ => sharing.atomic.insert(at),
        };
    }
    sharing
}

/// The load of `n = n + 1` stays plain: without a lock it is a race, for a sanitizer to report.
fn synchronizes(effects: &Effects, access: &Access) -> bool {
    let updates = |other: &Access| {
        matches!(&other.action, Action::Write(it) if encloses(&it.bytes, &access.place))
            && effects.words(&other.place) == effects.words(&access.place)
    };
    match access.action {
        Action::Read => !effects.markup.accesses_in(&access.statement).iter().any(updates),
        Action::Write(_) => true,
        _ => false,
    }
}

pub fn may_wait(effects: &Effects, duties: &[Duty], bytes: &Bytes) -> bool {
    effects.synchronizes(bytes) || may_spin(effects, duties, bytes)
}

/// Whether the text may run a loop whose exit depends on other processes.
pub fn may_spin(effects: &Effects, duties: &[Duty], bytes: &Bytes) -> bool {
    let loops = &effects.markup.loops;
    let index = |offset| loops.partition_point(|it| it.bytes.start < offset);
    let waits = |bytes: &Bytes| {
        duties[index(bytes.start)..index(bytes.end)].iter().any(|&it| it >= Duty::Share)
    };
    effects.reach(bytes).iter().any(|it| waits(&it.bytes))
}

/// The header of a loop whose body leaves its count alone, or else the access that does not.
pub fn counted<'a>(
    effects: &Effects<'a>,
    it: &'a SourceLoop,
) -> Result<&'a Counting, Option<&'a Access>> {
    let LoopForm::Counting(counting) = &it.form else { return Err(None) };
    let markup = effects.markup;
    let limits =
        [&counting.bound].into_iter().chain(&counting.step).flat_map(|it| markup.accesses_in(it));
    let limits: Vec<_> = limits.collect();
    if limits.iter().any(|it| effects.writes(it) || it.variable() == Some(counting.counter)) {
        return Err(None);
    }
    let scalars =
        limits.iter().filter_map(|it| it.variable()).filter(|&it| markup[it].class.is_scalar());
    let fixed: BTreeSet<_> = scalars.chain([counting.counter]).collect();
    let changes =
        |it: &&Access| effects.writes(it) && it.variable().is_some_and(|it| fixed.contains(&it));
    markup.accesses_in(&it.body).iter().find(changes).map_or(Ok(counting), |it| Err(Some(it)))
}

struct Waits<'e, 'a> {
    effects: &'e Effects<'a>,
    concurrent: BTreeSet<VariableId>,
    pointers_reach_commons: bool,
    /// The common variables on which some loop's exit depends.
    flags: BTreeSet<VariableId>,
    awaits_behind_pointers: bool,
}

impl<'a> Waits<'_, 'a> {
    fn duty(&mut self, it: &'a SourceLoop) -> Duty {
        let (effects, markup) = (self.effects, self.effects.markup);
        if markup.constructs_in(&it.bytes).first().is_some_and(|first| first.bytes == it.bytes) {
            return Duty::Nothing;
        }
        let is_counted = counted(effects, it).is_ok();
        let changed = effects.changed_in(&it.bytes);
        let mut depends = false;
        for bytes in deciding_text(effects, it) {
            depends |=
                !is_counted && effects.calls_from(&bytes).any(|it| it.target == CallTarget::Unseen);
            let mut through_common_pointer = false;
            for access in
                effects.accesses_from(&bytes).filter(|it| !matches!(it.action, Action::Write(_)))
            {
                match access.root {
                    _ if effects.fate(access) == Fate::Untouched => {}
                    Root::Named(id)
                        if markup[id].is_common
                            && (!is_counted || self.concurrent.contains(&id)) =>
                    {
                        self.flags.insert(id);
                        through_common_pointer |= markup[id].class == Class::Pointer;
                        depends = true;
                    }
                    Root::Behind(_)
                        if !is_counted
                            && (self.pointers_reach_commons || through_common_pointer) =>
                    {
                        let mut inputs =
                            markup.accesses_in(&access.place).iter().filter_map(Access::variable);
                        if access.action == Action::Read && !inputs.any(|it| changed.contains(&it))
                        {
                            self.awaits_behind_pointers = true;
                            depends = true;
                        }
                    }
                    _ => {}
                }
            }
        }
        let works = || {
            effects.accesses_from(&it.bytes).any(|it| effects.fate(it) >= Fate::Written)
                || effects
                    .calls_from(&it.bytes)
                    .any(|it| !matches!(it.target, CallTarget::Routine(_)))
        };
        let sleeps = markup.calls_in(&it.bytes).iter().any(|it| SLEEPS.contains(&it.name.as_str()));
        match depends {
            false => Duty::Nothing,
            true if works() && !sleeps => Duty::Share,
            true => Duty::Spin,
        }
    }
}

/// The tests that decide when a loop ends, and the statements in it that feed them.
fn deciding_text(effects: &Effects, it: &SourceLoop) -> Vec<Bytes> {
    let markup = effects.markup;
    let guards = starting_in(&markup.guards, &it.bytes, |it| it.scope.start);
    let tests_around = |offset: u32| {
        guards.iter().filter(move |it| it.scope.contains(&offset)).map(|it| it.test.clone())
    };
    let jumps = starting_in(&markup.jumps, &it.body, |it| it.word.start);
    let leaving =
        jumps.iter().filter(|jump| it.body.contains(&jump.from) && !it.body.contains(&jump.to));
    let exits = markup.calls_in(&it.body).iter().filter(|it| EXITS.contains(&it.name.as_str()));
    let mut open: Vec<_> = it.test.iter().cloned().collect();
    if counted(effects, it).is_ok() {
        open.extend(leaving.flat_map(|jump| tests_around(jump.from)));
    } else if leaving.count() + exits.count() > 0 {
        open.extend(guards.iter().map(|it| it.test.clone()));
    }
    let (mut found, mut variables) = (BTreeSet::new(), BTreeSet::new());
    // A counted loop's `init` runs once, so only its body can feed the tests.
    let repeated = if counted(effects, it).is_ok() { &it.body } else { &it.bytes };
    while let Some(bytes) = open.pop() {
        if !found.insert((bytes.start, bytes.end)) {
            continue;
        }
        for variable in markup.accesses_in(&bytes).iter().filter_map(Access::variable) {
            if !variables.insert(variable) {
                continue;
            }
            let feeds =
                |it: &&Access| it.variable() == Some(variable) && effects.fate(it) >= Fate::Written;
            for write in markup.accesses_in(repeated).iter().filter(feeds) {
                open.push(write.statement.clone());
                open.extend(tests_around(write.name.start));
            }
        }
    }
    found.into_iter().map(|(start, end)| start..end).collect()
}

/// A file that names interrupts polls in each loop, but for the inner levels of a quiet nest. Any
/// other polls only where a handler of another file could end the loop.
fn add_polls(effects: &Effects, quiet: &[usize], duties: &mut [Duty]) {
    let markup = effects.markup;
    let about_interrupts =
        |it: &&Call| it.target == CallTarget::Runtime && it.name.contains("interrupt");
    let in_parallel = |offset| markup.innermost(ConstructKind::Parallel, offset).is_some();
    let is_serial_main = |offset| markup.routine_at(offset).name == "main" && !in_parallel(offset);
    let mut handlers = markup.calls.iter().filter(|it| it.name == "parac_on_interrupt");
    let main_has_handler = handlers.any(|it| !in_parallel(it.bytes.start));
    let names_interrupts = markup.calls.iter().any(|it| about_interrupts(&it));
    for (at, it) in markup.loops.iter().enumerate() {
        let start = it.body.start;
        let polls = if markup
            .around(start)
            .find(|it| it.kind.is_outlined())
            .is_some_and(|it| it.kind != ConstructKind::Processor)
        {
            false
        } else if names_interrupts {
            let outer = quiet[..quiet.partition_point(|&outer| outer < at)].last();
            let is_inner =
                outer.is_some_and(|&outer| encloses(&markup.loops[outer].bytes, &it.bytes));
            !(is_inner && counted(effects, it).is_ok())
                && (main_has_handler || !is_serial_main(start))
        } else {
            let is_flag =
                |it: VariableId| markup[it].lifetime == Lifetime::Global && !markup[it].is_common;
            let tested = it.test.iter().flat_map(|test| markup.accesses_in(test));
            let tested: Vec<_> = tested.filter_map(Access::variable).collect();
            let calls_unseen =
                || effects.calls_from(&it.body).any(|it| it.target == CallTarget::Unseen);
            let only_globals = !tested.is_empty() && tested.into_iter().all(is_flag);
            only_globals
                || calls_unseen()
                || it.test.is_none() && markup.accesses_in(&it.body).is_empty()
        };
        if polls {
            duties[at] = duties[at].max(Duty::Poll);
        }
    }
}
