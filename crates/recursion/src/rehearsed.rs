//! Calls that write nothing but what each can have a copy of.
//!
//! ```c
//! return weight(t) + sum(t->left) + sum(t->right);
//! ```
//!
//! The body runs twice: once to make its calls into goals, and once to combine their results, in
//! the very order of the source. So no call may depend on a result.

use crate::footprint::Root;
use crate::{Reason, Subject, addresses, calls, counter, restored, results, trail};
use parac_ir::goals::{Place, Recursion, Role, Strategy, Sum};
use parac_ir::{AccessKind, Function, ObjectId, Passing, Storage};

pub fn plan(subject: &Subject, mut plan: Recursion) -> Result<Recursion, Reason> {
    let (function, footprints) = (subject.function, &subject.footprints);
    let passing = function.passing.as_deref().unwrap_or_default();
    if passing.first() == Some(&Passing::Result) {
        return Err(Reason::Unmodelled {
            what: "a struct as its result".into(),
            line: function.span.line,
        });
    }
    let is_by_value = |at: usize| matches!(passing[at], Passing::Record(_));
    let (mut unbounded, mut copied) = (None, Vec::new());
    for (root, uses) in footprints.touched() {
        let Some(line) = uses.changed() else {
            match root.whole(AccessKind::Read) {
                Some(extent) => plan.extents.push(extent),
                None if matches!(root, Root::Parameter(at) if is_by_value(*at)) => {}
                None => unbounded = Some(root),
            }
            continue;
        };
        let rules = [counter::plan, restored::plan, trail::plan];
        let shared = Reason::SharedWrite { name: root.noun(function), line, read: uses.read };
        (is_handed_on(subject, root) && !addresses::are_revealed(footprints, root))
            .then(|| rules.iter().find_map(|rule| rule(subject, root, &mut plan)))
            .flatten()
            .ok_or(shared)?;
        copied.push(root);
        if let Some(Place::Behind(name)) = root.place(function) {
            // A null pointer has nothing to copy, and the function may test for one.
            let address = Sum { names: vec![format!("(unsigned long){name}")], constant: 0 };
            plan.ascending.push(vec![Sum { names: Vec::new(), constant: 1 }, address]);
        }
    }
    for (root, private) in copied.into_iter().zip(&plan.private) {
        if let Some(other) = unbounded
            && !(matches!((&private.role, root), (Role::Counter, _) | (_, Root::Global(..)))
                && counter::is_isolated(subject, root))
        {
            return Err(Reason::MayOverlap {
                name: root.noun(function),
                other: other.noun(function),
            });
        }
    }
    for (stmt, arguments) in calls::sites(function) {
        let lent = arguments.iter().enumerate().filter(|it| !is_by_value(it.0));
        if lent.flat_map(|it| footprints.own().roots(it.1)).any(|it| matches!(it, Root::Local(_))) {
            return Err(Reason::LendsLocal { line: stmt.span.line });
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
    plan.accomplices = accomplices(subject, &plan)?;
    Ok(Recursion { strategy: Strategy::Rehearsed, ..plan })
}

/// Whether each recursive call gets the place as this call did, and by no other way.
fn is_handed_on(subject: &Subject, root: &Root) -> bool {
    let own = subject.footprints.own();
    calls::sites(subject.function).iter().all(|(_, arguments)| {
        arguments.iter().enumerate().all(|(at, argument)| match *root == Root::Parameter(at) {
            true => own.exact(argument).as_ref() == Some(root),
            false => !own.roots(argument).contains(root),
        })
    })
}

/// The callees that must be copied too, since they lead to a global that goals have copies of.
fn accomplices(subject: &Subject, plan: &Recursion) -> Result<Vec<String>, Reason> {
    let is_copied =
        |name: &str| plan.private.iter().any(|it| it.place == Place::Global(name.to_owned()));
    let names_one = |it: &Root| matches!(it, Root::Global(name, _) if is_copied(name));
    let all = subject.footprints.all.iter().enumerate();
    let involved =
        all.filter(|(at, it)| *at == 0 || it.uses.keys().any(names_one)).map(|it| it.1.function);
    let involved: Vec<_> = involved.collect();
    for function in &involved {
        let (vars, objects) = (&function.symbols.vars, &function.symbols.objects);
        let locals = objects.iter().filter(|it| it.storage != Storage::File).map(|it| &it.name);
        let mut locals = locals.chain(
            vars.iter().filter(|it| it.origin == parac_ir::Origin::Declared).map(|it| &it.name),
        );
        let hides =
            locals.any(|name| is_copied(name) || involved.iter().any(|it| it.name == *name));
        // The copies are made in the order of the text, where the recursive function stands.
        let precedes = |it: &&Function| it.span.start < function.span.start;
        let is_late = function.span.start > subject.function.span.start
            || involved
                .iter()
                .copied()
                .filter(precedes)
                .any(|it| calls::recurses(function, &it.body[..]));
        if hides || is_late || objects.iter().any(|it| it.storage == Storage::Static) {
            let what =
                format!("a name that is hidden, static or declared late in `{}`", function.name);
            return Err(Reason::Uncopyable(what));
        }
    }
    Ok(involved[1..].iter().map(|it| it.name.clone()).collect())
}
