//! Calls that write nothing but what each can have a copy of.
//!
//! ```c
//! return weight(t) + sum(t->left) + sum(t->right);
//! ```
//!
//! The body runs twice: once to make its calls into goals, and once to combine their results, in
//! the very order of the source. So no call may depend on a result.

use crate::footprint::Root;
use crate::{Reason, Subject, accomplices, addresses, counter, restored, results, trail};
use parac_ir::goals::{Place, Recursion, Role, Strategy, Sum};
use parac_ir::{AccessKind, Function, ObjectId, Passing};

pub fn plan(subject: &Subject, mut plan: Recursion) -> Result<Recursion, Reason> {
    let (function, footprints) = (subject.function, &subject.footprints);
    let (mut unbounded, mut copied) = (None, Vec::new());
    for (root, uses) in footprints.touched() {
        let Some(line) = uses.changed() else {
            match root.whole(AccessKind::Read) {
                Some(extent) => plan.extents.push(extent),
                None if matches!(root, Root::Parameter(at) if is_by_value(function, *at)) => {}
                None => unbounded = Some(root),
            }
            continue;
        };
        let rules: [CopyRule; 3] = [counter::plan, restored::plan, trail::plan];
        let rules = match root {
            _ if subject.cycle.members.len() == 1 => &rules[..],
            Root::Global(..) => &rules[..1],
            _ => &[],
        };
        let shared = Reason::SharedWrite { name: root.noun(function), line, read: uses.read };
        copy(subject, root, rules, &mut plan).ok_or(shared)?;
        copied.push(root);
    }
    for (root, private) in copied.into_iter().zip(&plan.private) {
        if let Some(other) = unbounded
            && !(matches!(
                (&private.role, root),
                (Role::Counter | Role::Restored { .. }, _) | (_, Root::Global(..))
            ) && counter::is_isolated(subject, root))
        {
            return Err(Reason::MayOverlap {
                name: root.noun(function),
                other: other.noun(function),
            });
        }
    }
    for site in subject.cycle.sites(function) {
        let lent = site.arguments.iter().enumerate().filter(|it| !is_by_value(site.callee, it.0));
        if lent.flat_map(|it| footprints.own().roots(it.1)).any(|it| matches!(it, Root::Local(_))) {
            return Err(Reason::LendsLocal { line: site.stmt.span.line });
        }
    }
    if footprints.touched().any(|it| *it.0 == Root::Unknown) {
        let mut objects = (0..).map(ObjectId).zip(&function.symbols.objects);
        if let Some((_, local)) =
            objects.find(|it| addresses::are_revealed(footprints, &Root::Local(it.0)))
        {
            return Err(Reason::RevealsLocal(local.name.clone()));
        }
    }
    if let Some((callee, line)) = footprints.allocation.clone() {
        return Err(Reason::Call { callee, line });
    }
    results::are_only_combined(subject)?;
    plan.accomplices = accomplices::of_copies(subject, &plan)?;
    Ok(Recursion { strategy: Strategy::Rehearsed, ..plan })
}

type CopyRule = fn(&Subject, &Root, &mut Recursion) -> Option<()>;

/// Gives each goal a copy of a place, by the first rule that holds.
pub fn copy(
    subject: &Subject,
    root: &Root,
    rules: &[CopyRule],
    plan: &mut Recursion,
) -> Option<()> {
    (is_handed_on(subject, root) && !addresses::are_revealed(&subject.footprints, root))
        .then_some(())?;
    rules.iter().find_map(|rule| rule(subject, root, plan))?;
    if let Some(Place::Behind(name)) = root.place(subject.function) {
        // A null pointer has nothing to copy, and the function may test for one.
        plan.ascending.push(vec![Sum::constant(1), Sum::of(format!("(unsigned long){name}"))]);
    }
    Some(())
}

/// Whether the argument at this position is a struct, or the place for one that is returned.
pub fn is_by_value(callee: &Function, position: usize) -> bool {
    let passing = callee.passing.as_deref().unwrap_or_default();
    matches!(passing.get(position), Some(Passing::Record(_) | Passing::Result))
}

/// Whether each recursive call gets the place as this call did, and by no other way.
fn is_handed_on(subject: &Subject, root: &Root) -> bool {
    let own = subject.footprints.own();
    subject.cycle.sites(subject.function).iter().all(|site| {
        site.arguments.iter().enumerate().all(|(at, argument)| match *root == Root::Parameter(at) {
            true => own.exact(argument).as_ref() == Some(root),
            false => !own.roots(argument).contains(root),
        })
    })
}
