//! The callees that are copied with a recursive function, to be given more arguments.

use crate::footprint::{Footprint, Root};
use crate::{Reason, Subject};
use parac_ir::goals::{Place, Recursion};
use parac_ir::{Origin, Storage};

/// Those that name a global of which each goal has a copy.
pub fn of_copies(subject: &Subject, plan: &Recursion) -> Result<Vec<String>, Reason> {
    let is_copied =
        |name: &str| plan.private.iter().any(|it| it.place == Place::Global(name.to_owned()));
    let names_one = |it: &Root| matches!(it, Root::Global(name, _) if is_copied(name));
    among(subject, |it| it.uses.keys().any(names_one), is_copied)
}

/// The names of those that need it. `is_renamed` tells the globals that the copies spell otherwise.
pub fn among(
    subject: &Subject,
    needs_copy: impl Fn(&Footprint) -> bool,
    is_renamed: impl Fn(&str) -> bool,
) -> Result<Vec<String>, Reason> {
    let is_member = |name: &str| subject.cycle.named(name).is_some();
    let all = subject.footprints.all.iter();
    let copied = all.filter(|it| is_member(&it.function.name) || needs_copy(it));
    let copied: Vec<_> = copied.map(|it| it.function).collect();
    for function in &copied {
        let (vars, objects) = (&function.symbols.vars, &function.symbols.objects);
        let vars = vars.iter().filter(|it| it.origin == Origin::Declared).map(|it| &it.name);
        let locals = objects.iter().filter(|it| it.storage != Storage::File).map(|it| &it.name);
        let hides = |name: &String| is_renamed(name) || copied.iter().any(|it| it.name == *name);
        if vars.chain(locals).any(hides) || objects.iter().any(|it| it.storage == Storage::Static) {
            let what = format!("a name that is hidden or static in `{}`", function.name);
            return Err(Reason::Uncopyable(what));
        }
    }
    Ok(copied.iter().map(|it| it.name.clone()).filter(|it| !is_member(it)).collect())
}
