//! Tells the user on which rank each process and goal runs.

use std::ops::RangeInclusive;

use parac_ir::markup::{Bytes, Markup, Tie};
use parac_ir::sharing::{Anchor, Cause, Flaw, Luggage, Residences};
use parac_ir::{Lines, Site, Technique, Verdict};

use crate::report::{Loop, Report};

/// The findings for one file, in the user's lines.
#[derive(Default)]
pub struct Whereabouts {
    processes: Vec<Traveller>,
    goals: Vec<Traveller>,
    /// The lines that may run on an element, by file.
    visited: Vec<(String, RangeInclusive<u32>)>,
}

struct Traveller {
    site: Site,
    may_leave: bool,
    text: String,
}

impl Whereabouts {
    pub fn of(text: &[u8], markup: &Markup, residences: &Residences) -> Self {
        let (lines, mut all) = (Lines::new(text), Self::default());
        let file = |at| String::from_utf8_lossy(&lines.at(at).file()).into_owned();
        for (&at, luggage) in &residences.travellers {
            let spawn = markup.spawns.iter().find(|it| it.keyword.start == at);
            let is_placed = spawn.is_none_or(|it| it.processor.is_some());
            let text = match luggage {
                Ok(luggage) if is_placed || !luggage.is_attached => {
                    let range =
                        |it: &Bytes| lines.at(it.start).number..=lines.at(it.end - 1).number;
                    let texts = luggage.texts.iter().filter(|it| !it.is_empty());
                    let bodies = texts
                        .map(|it| it.start.max(markup.routine_at(it.start).body.start)..it.end);
                    all.visited.extend(bodies.map(|it| (file(it.start), range(&it))));
                    let place =
                        if is_placed { "on the rank of its processor" } else { "on any rank" };
                    Ok(format!("{place}, {}", shares(markup, luggage)))
                }
                Ok(_) => Err("it uses its processor's mailbox, barrier or interrupts".to_owned()),
                Err(anchor) => Err(why(anchor, lines.at(anchor.at).number)),
            };
            let home = match luggage {
                Err(Anchor { cause: Cause::Nested, .. }) => "on its creator's rank",
                _ if spawn.is_some() => "on the host, or the rank that spawns it",
                _ => "on the host",
            };
            let (function, verdict) = (
                markup.routine_at(at).name.clone(),
                Verdict::Rewritten([Technique::Threads].into()),
            );
            let site = Site { file: file(at), line: lines.at(at).number, function, verdict };
            let (may_leave, text) =
                (text.is_ok(), text.unwrap_or_else(|why| format!("{home}, since {why}")));
            let list = if spawn.is_some() { &mut all.goals } else { &mut all.processes };
            list.push(Traveller { site, may_leave, text });
        }
        all
    }

    /// Each process becomes a site of its own, as each spawn is already.
    pub fn add_to(&self, report: &mut Report) {
        let place = |it: &Loop, site: &Site| it.file == site.file && it.line == site.line;
        let mut unplaced: Vec<_> = report.loops.iter_mut().collect();
        for goal in &self.goals {
            // A spawn's site comes after those of the loops on its line.
            if let Some(at) = unplaced.iter().rposition(|it| place(it, &goal.site)) {
                goal.describe(unplaced.remove(at));
            }
        }
        for it in unplaced {
            if self.visited.iter().any(|(file, lines)| *file == it.file && lines.contains(&it.line))
            {
                (it.ranks, it.distributed) =
                    (vec!["on the rank of the process or goal that runs it".into()], false);
            }
        }
        for process in &self.processes {
            let mut new =
                Loop { reason: "a process".into(), rules: Vec::new(), ..Loop::from(&process.site) };
            process.describe(&mut new);
            let later =
                report.loops.iter().position(|it| it.file == new.file && it.line > new.line);
            report.loops.insert(later.unwrap_or(report.loops.len()), new);
        }
    }
}

impl Traveller {
    fn describe(&self, place: &mut Loop) {
        (place.ranks, place.distributed) = (vec![self.text.clone()], self.may_leave);
    }
}

fn shares(markup: &Markup, luggage: &Luggage) -> String {
    let names: Vec<_> =
        luggage.variables.keys().map(|&id| format!("`{}`", markup[id].name)).collect();
    if names.is_empty() {
        "sharing no variable".into()
    } else {
        format!("sharing {}", names.join(", "))
    }
}

fn why(Anchor { cause, .. }: &Anchor, line: u32) -> String {
    match cause {
        Cause::Spins => format!("the loop at line {line} spins on common data"),
        Cause::Tie(tie) => {
            let what = match tie {
                Tie::Disguise => "may turn a pointer into other data, or other data into a pointer",
                Tie::Assembly => "has assembly code",
                Tie::Atomic => "has an atomic operation",
                Tie::Cleanup => "has a `cleanup` attribute",
                Tie::Unparsed => "starts a function that parac cannot parse in full",
            };
            format!("line {line} {what}")
        }
        Cause::Call(name) if name.is_empty() => {
            format!("line {line} calls through a function pointer")
        }
        Cause::Call(name) => format!("line {line} calls `{name}`, whose data parac cannot delimit"),
        Cause::Variable(name, flaw) => {
            let what = match flaw {
                Flaw::Pointer => {
                    "holds a pointer or an atomic value, so parac cannot delimit its data"
                }
                Flaw::Volatile => "is volatile",
                Flaw::ThreadLocal => "is thread-local",
                Flaw::Static => "is a function's static variable",
                Flaw::UnknownSize => "has no size at file scope",
                Flaw::Irregular => {
                    "is written, and is a struct with integers beyond its first 128 kB"
                }
            };
            format!("`{name}`, at line {line}, {what}")
        }
        Cause::PointerArgument => {
            "an argument or its result holds a pointer, so parac cannot delimit its data".into()
        }
        Cause::Creates => format!("it creates the process at line {line}, which stays there"),
        Cause::Neighbour => {
            format!("it may share a processor with the process at line {line}, which stays there")
        }
        Cause::InheritedHandler => {
            format!("its processor inherits the interrupt handler of line {line}")
        }
        Cause::Nested => format!("its `parallel` is inside the process at line {line}"),
        Cause::Locale => format!("line {line} sets the locale, which is the host's"),
    }
}
