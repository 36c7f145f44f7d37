//! The call tree of a build, with each function's share of the time.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde::Serialize;

use super::heat::{Heat, Node};
use super::{Report, Times};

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

struct Builder<'a> {
    heat: Heat<'a>,
    times: &'a Times,
    listed: BTreeSet<Node<'a>>,
}

impl<'a> Builder<'a> {
    fn trees(
        &mut self,
        caller: Option<Node>,
        callees: Vec<(Node<'a>, f64)>,
        depth: usize,
    ) -> Vec<CallTree> {
        let with_share = |(node, calls): (Node<'a>, f64)| {
            let measured = match caller {
                Some(caller) => self.times.share_of_calls(caller.1, node.1),
                None => self.times.share_of_root(node.1),
            };
            (node, calls, measured.unwrap_or_else(|| self.heat.share_of_calls(node, calls)))
        };
        let mut callees = Vec::from_iter(callees.into_iter().map(with_share));
        callees.sort_by(|a, b| b.2.total_cmp(&a.2));
        let tree = |(node, calls, share): (Node<'a>, f64, f64)| {
            let mut inner = self.heat.callees(node);
            let repeated = !inner.is_empty() && (depth == DEEPEST || !self.listed.insert(node));
            inner.retain(|_| !repeated);
            inner.iter_mut().for_each(|it| it.1 = if it.0 == node { calls } else { it.1 * calls });
            let calls = self.trees(Some(node), inner, depth + 1);
            CallTree { function: node.1.to_owned(), share, repeated, calls }
        };
        callees.into_iter().map(tree).collect()
    }
}

impl CallTree {
    /// One for each function that no other calls.
    pub fn all_in(reports: &[Report], times: &Times) -> Vec<Self> {
        let heat = Heat::new(reports);
        let roots = heat.roots.iter().map(|&it| (it, 1.0)).collect();
        Builder { heat, times, listed: BTreeSet::new() }.trees(None, roots, 0)
    }

    pub fn write(&self, out: &mut impl Write, depth: usize) -> io::Result<()> {
        let (margin, note) = ("  ".repeat(depth), if self.repeated { " (as above)" } else { "" });
        writeln!(out, "{:5.1}%  {margin}{}{note}", 100.0 * self.share, self.function)?;
        self.calls.iter().try_for_each(|it| it.write(out, depth + 1))
    }
}
