//! Which of the loops that were held back are worth a second look?

use std::collections::BTreeMap;

use crate::report::{Loop, Report, Work};

/// In a link with no more functions than this, all are.
const FEW_FUNCTIONS: usize = 64;
/// How many calls away a loop's arithmetic may lie.
const FARTHEST_CALL: usize = 3;

pub struct Prospects<'a> {
    /// Several files may have a `static` function of one name. A file without loops has not been
    /// read, so its functions have no entries, and may do anything.
    functions: BTreeMap<&'a str, Vec<&'a Work>>,
}

impl<'a> Prospects<'a> {
    pub fn of(reports: impl IntoIterator<Item = &'a Report>) -> Self {
        let mut functions = BTreeMap::<_, Vec<_>>::new();
        for report in reports {
            for name in report.defines.iter().filter(|_| report.functions.is_empty()) {
                functions.entry(name.as_str()).or_default();
            }
            for (name, work) in &report.functions {
                functions.entry(name.as_str()).or_default().push(work);
            }
        }
        Self { functions }
    }

    pub fn include(&self, held: &Loop) -> bool {
        self.functions.len() <= FEW_FUNCTIONS || self.computes(&held.work)
    }

    fn computes(&self, work: &'a Work) -> bool {
        let mut reached = BTreeMap::from([("", vec![work])]);
        for _ in 0..FARTHEST_CALL {
            let called = reached.values().flatten().flat_map(|it| it.calls.keys());
            let known = called.filter_map(|name| self.functions.get_key_value(name.as_str()));
            let known: Vec<_> = known.map(|(name, works)| (*name, works.clone())).collect();
            reached.extend(known);
        }
        let is_numerical = |it: &&Work| it.is_heavy || it.has_floats;
        reached.values().any(|works| works.is_empty() || works.iter().any(is_numerical))
    }
}
