//! The whole variables that input, output, allocation and pointer assignment define.
//!
//! ```text
//! p => cells(i)      allocate (work(n), stat=k)      write (label, '(i0)') i
//! ```

use super::callees;
use super::flow::Effect;
use crate::names::program::Procedure;
use crate::syntax::text::{assignment, group, is_name, list, name, split_once};

/// The specifiers that are set whether or not their statement succeeds.
const RESULTS: [&str; 5] = ["stat=", "iostat=", "newunit=", "exist=", "opened="];

pub fn of<'t>(procedure: &Procedure, text: &'t str) -> Vec<(&'t str, Effect)> {
    if let Some((pointer, _)) = assignment(text) {
        return Vec::from_iter(bound(pointer).map(|it| (it, Effect::Binds)));
    }
    let Some((keyword, (inside, rest))) = name(text).and_then(|it| Some((it.0, group(it.1)?)))
    else {
        return Vec::new();
    };
    let items = list(split_once(inside, "::").map_or(inside, |it| it.1));
    let unit = items.iter().find_map(|it| it.strip_prefix("unit=")).or(items.first().copied());
    let string = unit.and_then(name).filter(|it| callees::is_string(procedure, it.0));
    let objects = || items.iter().copied().filter_map(bound).collect();
    let inputs = || list(rest).into_iter().filter(|it| is_name(it)).collect();
    let (own, effect): (Vec<_>, _) = match (keyword, string) {
        ("allocate" | "nullify", _) => (objects(), Effect::Binds),
        ("deallocate", _) => (objects(), Effect::Changes),
        ("write", Some((string, ""))) => (vec![string], Effect::Sets),
        ("read", Some(_)) => (inputs(), Effect::Sets),
        // A record may end early, and leave them as they were.
        ("read", None) => (inputs(), Effect::Changes),
        _ => (Vec::new(), Effect::Unknown),
    };
    let results = items.iter().flat_map(|item| RESULTS.map(|it| item.strip_prefix(it))).flatten();
    let results = results.filter(|it| is_name(it)).map(|it| (it, Effect::Sets));
    own.into_iter().map(|it| (it, effect)).chain(results).collect()
}

/// A name, perhaps with its new bounds.
fn bound(text: &str) -> Option<&str> {
    let (own, rest) = name(text)?;
    group(rest).map_or(rest, |it| it.1).is_empty().then_some(own)
}
