//! The call tree of a build, with each function's share of the time.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde::Serialize;

use super::Report;
use super::heat::{Heat, Node};

/// A chain of calls is not followed further.
const DEEPEST: usize = 64;

#[derive(Serialize)]
pub struct CallTree {
    function: String,
    /// Of the whole run, in the calls that come this way, with their callees.
    share: f64,
    /// Whether its callees are listed at another place, or it calls itself.
    repeated: bool,
    calls: Vec<CallTree>,
}

impl CallTree {
    /// One for each function that no other calls.
    pub fn all_in(reports: &[Report]) -> Vec<Self> {
        let heat = Heat::new(reports);
        let roots = heat.roots.iter().map(|&it| (it, 1.0)).collect();
        Self::of_each(&heat, roots, 0, &mut BTreeSet::new())
    }

    fn of_each<'a>(
        heat: &Heat<'a>,
        mut callees: Vec<(Node<'a>, f64)>,
        depth: usize,
        listed: &mut BTreeSet<Node<'a>>,
    ) -> Vec<Self> {
        let share = |&(node, calls): &(Node, f64)| heat.share_of_calls(node, calls);
        callees.sort_by(|a, b| share(b).total_cmp(&share(a)));
        let tree = |(node, calls): (Node<'a>, f64)| {
            let mut inner = heat.callees(node);
            let repeated = !inner.is_empty() && (depth == DEEPEST || !listed.insert(node));
            inner.retain(|_| !repeated);
            inner.iter_mut().for_each(|it| it.1 = if it.0 == node { calls } else { it.1 * calls });
            let (function, share) = (node.1.to_owned(), share(&(node, calls)));
            Self { function, share, repeated, calls: Self::of_each(heat, inner, depth + 1, listed) }
        };
        callees.into_iter().map(tree).collect()
    }

    pub fn write(&self, out: &mut impl Write, depth: usize) -> io::Result<()> {
        let (margin, note) = ("  ".repeat(depth), if self.repeated { " (as above)" } else { "" });
        writeln!(out, "{:5.1}%  {margin}{}{note}", 100.0 * self.share, self.function)?;
        self.calls.iter().try_for_each(|it| it.write(out, depth + 1))
    }
}
