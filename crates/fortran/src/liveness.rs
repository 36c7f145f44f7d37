//! Which of a procedure's names may be read after each statement, before they are assigned.

use crate::syntax::tree::{self, Control, Kind, Stmt};
use std::collections::{BTreeMap, BTreeSet};

pub type Live = BTreeSet<String>;

/// A place that is reached from further on.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    /// A variable may keep its value from one call to the next, so a return leads here.
    Entry,
    Label(u32),
    Round(*const Stmt),
}

#[derive(Default)]
pub struct Liveness {
    after: BTreeMap<*const Stmt, Live>,
    targets: BTreeMap<Target, Live>,
    /// The loops around the statement at hand: the name, and what is live after it and at its end.
    loops: Vec<(Option<String>, Live, Live)>,
    everything: Live,
    has_grown: bool,
}

impl Liveness {
    pub fn of(body: &[Stmt]) -> Self {
        let mut this =
            Self { everything: tree::mentions(body), has_grown: true, ..Self::default() };
        while std::mem::take(&mut this.has_grown) {
            let live = this.block(body, this.at(&Target::Entry));
            this.grow(Target::Entry, &live);
        }
        this
    }

    pub fn after(&self, stmt: &Stmt) -> &Live {
        &self.after[&std::ptr::from_ref(stmt)]
    }

    pub fn at_entry(&self) -> Live {
        self.at(&Target::Entry)
    }

    fn at(&self, target: &Target) -> Live {
        self.targets.get(target).cloned().unwrap_or_default()
    }

    fn grow(&mut self, target: Target, live: &Live) {
        let known = self.targets.entry(target).or_default();
        self.has_grown |= !live.is_subset(known);
        known.extend(live.iter().cloned());
    }

    fn block(&mut self, block: &[Stmt], after: Live) -> Live {
        block.iter().rev().fold(after, |after, stmt| {
            self.after.insert(stmt, after.clone());
            let mut live = self.through(stmt, after);
            stmt.assigns().map(|name| live.remove(name));
            live.extend(stmt.reads());
            stmt.label.inspect(|&label| self.grow(Target::Label(label), &live));
            live
        })
    }

    fn through(&mut self, stmt: &Stmt, after: Live) -> Live {
        match &stmt.kind {
            Kind::Do(it) => {
                let mut again = &self.at(&Target::Round(stmt)) | &after;
                match &it.control {
                    Control::Counted(range) => again.extend([range.counter.clone()]),
                    _ => again.extend(stmt.reads()),
                }
                self.loops.push((it.name.clone(), after, again.clone()));
                let body = self.block(&it.body, again.clone());
                self.loops.pop();
                self.grow(Target::Round(stmt), &body);
                &body | &again
            }
            Kind::Exit(name) | Kind::Cycle(name) => {
                match self.loops.iter().rfind(|it| name.is_none() || it.0 == *name) {
                    Some((_, after, _)) if matches!(stmt.kind, Kind::Exit(_)) => after.clone(),
                    Some((_, _, again)) => again.clone(),
                    None => self.everything.clone(),
                }
            }
            Kind::Goto(label) => self.at(&Target::Label(*label)),
            Kind::Return => self.at(&Target::Entry),
            // An assigned `GO TO` may go anywhere, and so may control inside an unknown construct.
            Kind::Other(it)
                if it.has_own_names && it.scoping.is_none()
                    || it.mentions.iter().any(|it| it.starts_with("goto") && it != "goto") =>
            {
                stmt.blocks()
                    .into_iter()
                    .for_each(|inner| _ = self.block(inner, self.everything.clone()));
                self.everything.clone()
            }
            kind => {
                let mut live = after.clone();
                if let Kind::If(arms) = kind
                    && arms.last().is_some_and(|it| it.0.is_none())
                {
                    live.clear();
                }
                for inner in stmt.blocks() {
                    live.extend(self.block(inner, after.clone()));
                }
                if let Kind::Other(it) = kind {
                    live.extend(self.at(&Target::Entry));
                    live.extend(
                        it.targets.iter().flat_map(|&label| self.at(&Target::Label(label))),
                    );
                }
                live
            }
        }
    }
}
