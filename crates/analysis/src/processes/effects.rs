//! What a piece of text may do, through its callees and the pointers that it hands on.

use parac_ir::markup::{Access, Action, Bytes, Call, CallTarget, Construct, ConstructKind};
use parac_ir::markup::{Lifetime, Markup, Root, VariableId};
use std::collections::{BTreeMap, BTreeSet};

/// What may happen to a place. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    Untouched,
    Read,
    /// Before the expression ends.
    Written,
    /// Its address is kept, so it may be written at any time.
    Exposed,
}

pub struct Effects<'a> {
    pub markup: &'a Markup,
    text: &'a [u8],
    /// What happens through each pointer variable.
    behind: BTreeMap<VariableId, Fate>,
    /// The pointer variables through which something is written by name.
    writers: BTreeSet<VariableId>,
    /// The variables whose address is used for more than a lock.
    pub address_taken: BTreeSet<VariableId>,
    pub exposed: BTreeSet<VariableId>,
}

/// Text that runs for some other text, and the call in that other text that leads to it.
pub struct Reached<'a> {
    pub bytes: Bytes,
    pub through: Option<&'a Call>,
}

impl<'a> Effects<'a> {
    pub fn new(markup: &'a Markup, text: &'a [u8]) -> Self {
        let (behind, writers, address_taken, exposed) = Default::default();
        let mut effects = Self { markup, text, behind, writers, address_taken, exposed };
        while effects.follow_pointers() {}
        for access in &markup.accesses {
            let Some(variable) = access.variable() else { continue };
            if matches!(access.action, Action::Pass { .. } | Action::Flow(_) | Action::Escape)
                && !effects.is_argument_of(access, CallTarget::Runtime)
                && !effects.is_argument_of(access, CallTarget::Library)
            {
                effects.address_taken.insert(variable);
            }
            if effects.fate(access) == Fate::Exposed {
                effects.exposed.insert(variable);
            }
        }
        effects
    }

    /// One round towards the fixed point. Says whether anything changed.
    fn follow_pointers(&mut self) -> bool {
        let mut changed = false;
        for access in &self.markup.accesses {
            let (pointer, fate) = match (access.root, &access.action) {
                (Root::Behind(Some(pointer)), Action::Flow(to)) if *to == pointer => continue,
                (Root::Behind(Some(pointer)), _) => {
                    changed |= self.writes(access) && self.writers.insert(pointer);
                    (pointer, self.fate(access))
                }
                // Whoever has the pointer's own address can do anything with its value.
                (Root::Named(it), Action::Pass { .. } | Action::Flow(_) | Action::Escape) => {
                    (it, Fate::Exposed)
                }
                _ => continue,
            };
            if fate > self.behind(pointer) {
                self.behind.insert(pointer, fate);
                changed = true;
            }
        }
        changed
    }

    fn behind(&self, pointer: VariableId) -> Fate {
        match self.markup[pointer].lifetime {
            Lifetime::Automatic => self.behind.get(&pointer).copied().unwrap_or(Fate::Read),
            _ => Fate::Exposed,
        }
    }

    pub fn words(&self, bytes: &Bytes) -> String {
        String::from_utf8_lossy(&self.text[bytes.start as usize..bytes.end as usize]).into_owned()
    }

    /// The call that gets the access's address. Of `f(x)(y)`, that is the one with `x` inside.
    fn call_of(&self, access: &Access) -> Option<&'a Call> {
        let Action::Pass { call, .. } = access.action else { return None };
        let calls = self.markup.calls_in(&(call..call + 1)).iter();
        calls.filter(|it| it.bytes.contains(&access.name.start)).min_by_key(|it| it.bytes.end)
    }

    fn is_argument_of(&self, access: &Access, target: CallTarget) -> bool {
        self.call_of(access).is_some_and(|call| call.target == target)
    }

    fn parameter_of(&self, access: &Access) -> Option<VariableId> {
        let Action::Pass { position, .. } = access.action else { return None };
        let CallTarget::Routine(routine) = self.call_of(access)?.target else { return None };
        self.markup.routines[routine].parameters.get(position).copied()
    }

    pub fn fate(&self, access: &Access) -> Fate {
        match access.action {
            Action::Inspect | Action::Lock => Fate::Untouched,
            Action::Read => Fate::Read,
            Action::Write(_) | Action::Initialize => Fate::Written,
            Action::Flow(pointer) if self.behind(pointer) == Fate::Read => Fate::Read,
            Action::Flow(_) | Action::Escape => Fate::Exposed,
            Action::Pass { is_const: true, .. } => Fate::Read,
            Action::Pass { .. } => match self.call_of(access).map(|call| call.target) {
                Some(CallTarget::Library | CallTarget::Runtime) => Fate::Written,
                _ => self.parameter_of(access).map_or(Fate::Exposed, |it| self.behind(it)),
            },
        }
    }

    /// Whether there is a write to show for it, and not just an address that got away.
    pub fn writes(&self, access: &Access) -> bool {
        self.fate(access) == Fate::Written
            || self.parameter_of(access).is_some_and(|it| self.writers.contains(&it))
    }

    /// Whether a function that promises only to read may write all the same, or keep the address.
    pub fn may_cast_const_away(&self, access: &Access) -> bool {
        let is_trusted =
            [CallTarget::Library, CallTarget::Runtime].map(|it| self.is_argument_of(access, it));
        matches!(access.action, Action::Pass { .. })
            && !is_trusted.contains(&true)
            && self.parameter_of(access).is_none_or(|it| self.behind(it) > Fate::Read)
    }

    /// The text itself, and each function that its chosen calls lead to.
    pub fn reach_by(&self, bytes: &Bytes, follows: impl Fn(&Call) -> bool) -> Vec<Reached<'a>> {
        let mut reached = vec![Reached { bytes: bytes.clone(), through: None }];
        let (mut seen, mut next) = (BTreeSet::new(), 0);
        while let Some(Reached { bytes, through }) = reached.get(next) {
            let through = *through;
            for call in self.markup.calls_in(bytes) {
                if let CallTarget::Routine(routine) = call.target
                    && (through.is_some() || follows(call))
                    && seen.insert(routine)
                {
                    let bytes = self.markup.routines[routine].bytes.clone();
                    reached.push(Reached { bytes, through: through.or(Some(call)) });
                }
            }
            next += 1;
        }
        reached
    }

    pub fn reach(&self, bytes: &Bytes) -> Vec<Reached<'a>> {
        self.reach_by(bytes, |_| true)
    }

    pub fn accesses_from(&self, bytes: &Bytes) -> impl Iterator<Item = &'a Access> + use<'a> {
        let markup = self.markup;
        self.reach(bytes).into_iter().flat_map(move |it| markup.accesses_in(&it.bytes))
    }

    pub fn calls_from(&self, bytes: &Bytes) -> impl Iterator<Item = &'a Call> + use<'a> {
        let markup = self.markup;
        self.reach(bytes).into_iter().flat_map(move |it| markup.calls_in(&it.bytes))
    }

    /// Whether the text may call the runtime, other than for a `parallel_for`.
    pub fn synchronizes(&self, bytes: &Bytes) -> bool {
        self.meets_others(bytes)
            || self.reach(bytes).iter().any(|it| !self.markup.spawns_in(&it.bytes).is_empty())
    }

    /// The same, other than for its own goals too.
    pub fn meets_others(&self, bytes: &Bytes) -> bool {
        self.reach(bytes).iter().any(|Reached { bytes, .. }| {
            let is_outside =
                |call: &Call| matches!(call.target, CallTarget::Runtime | CallTarget::Unseen);
            self.markup.calls_in(bytes).iter().any(is_outside)
                || self.markup.constructs_in(bytes).iter().any(|it| {
                    !matches!(
                        it.kind,
                        ConstructKind::ParallelFor | ConstructKind::InOrder | ConstructKind::InTurn
                    )
                })
        })
    }

    pub fn constructs(&self, kind: ConstructKind) -> impl Iterator<Item = &'a Construct> + use<'a> {
        self.markup.constructs.iter().filter(move |it| it.kind == kind)
    }

    pub fn is_common(&self, access: &Access) -> bool {
        access.variable().is_some_and(|it| self.markup[it].is_common)
    }

    /// The variables that the text may change, not counting its callees.
    pub fn changed_in(&self, bytes: &Bytes) -> BTreeSet<VariableId> {
        let accesses = self.markup.accesses_in(bytes).iter();
        accesses.filter(|it| self.fate(it) >= Fate::Written).filter_map(Access::variable).collect()
    }

    /// The `parallel` that a process belongs to.
    pub fn parallel_of(&self, process: &Construct) -> &'a Construct {
        let parallel = self.markup.innermost(ConstructKind::Parallel, process.keyword.start);
        parallel.expect("a process outside `parallel` was refused")
    }
}
