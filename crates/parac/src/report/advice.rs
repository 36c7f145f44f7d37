//! What linking through parac would add to a loop's chances.

use std::collections::BTreeSet;

use super::{Lack, Report};

/// How the files of some reports came together.
pub enum Joined {
    /// Not at all, or by another driver.
    WithoutParac,
    ByParac,
    /// parac linked them, but for this reason did not look across them.
    Blindly(String),
}

/// Adds to the reason of each loop that another file might help.
pub fn advise(reports: &mut [Report], joined: &Joined) {
    let defined: BTreeSet<_> = reports.iter().flat_map(|it| it.defines.clone()).collect();
    for Report { loops, imports, .. } in reports {
        for it in loops {
            let (seen, unseen) = match &it.lacks {
                Lack::Nothing => continue,
                Lack::Origins => (Some("the callers and allocations in other files".into()), None),
                Lack::Callees(names) => (
                    names.intersection(&defined).next().map(|name| format!("the body of `{name}`")),
                    names.intersection(imports).find(|name| !defined.contains(*name)),
                ),
            };
            it.reason += &match (joined, seen, unseen) {
                (_, _, Some(name)) => format!(
                    "; parac would see the body of `{name}` if `parac cc` compiled its file and \
                     linked the program"
                ),
                (Joined::WithoutParac, Some(what), _) => {
                    format!("; linking with `parac cc` would let parac see {what}")
                }
                (Joined::Blindly(why), Some(what), _) => {
                    format!("; when it linked, parac could not see {what}: {why}")
                }
                _ => continue,
            };
        }
    }
}
