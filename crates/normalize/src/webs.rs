//! Gives each independent use of a variable a variable of its own.
//!
//! ```text
//! s = a; *p = s      =>    s = a; *p = s
//! s = b; *q = s            s.1 = b; *q = s.1
//! ```
//!
//! Only what reaches the entry or the exit keeps the variable's origin.

use crate::def_use::{DefUse, Node, Source};
use crate::draft::{Draft, each_stmt_mut, namesake};
use parac_ir::{Expr, Origin, StmtKind, VarId, Walk};
use std::collections::{BTreeMap, BTreeSet};

pub fn split(draft: &mut Draft) {
    let graph = DefUse::of(draft);
    let reads = graph.stmts.iter().flat_map(|access| &access.reads);
    let needed = graph.needed_by(reads.chain(&graph.exits).copied().collect());
    let mut webs = Partition((0..graph.values.len()).collect());
    for (node, value) in graph.values.iter().enumerate().filter(|(node, _)| needed[*node]) {
        if let Source::Join(parts) = &value.source {
            parts.iter().for_each(|part| webs.unite(node, *part));
        }
    }

    let entries = (0..draft.symbols.vars.len()).filter(|node| needed[*node]);
    let outer = entries.chain(graph.exits.iter().copied());
    let mut names: BTreeMap<Node, VarId> =
        outer.map(|node| (webs.find(node), graph.values[node].var)).collect();
    let mut taken: BTreeSet<VarId> = names.values().copied().collect();
    let mut name = |node: Node| {
        let var = graph.values[node].var;
        *names.entry(webs.find(node)).or_insert_with(|| {
            if !taken.insert(var) {
                return namesake(&mut draft.symbols, var);
            }
            draft.symbols[var].origin = Origin::Temporary;
            var
        })
    };

    let mut accesses = graph.stmts.iter();
    each_stmt_mut(&mut draft.body, &mut |stmt| {
        let access = accesses.next().expect("the graph lists every statement");
        let renamed: BTreeMap<VarId, VarId> =
            access.reads.iter().map(|node| (graph.values[*node].var, name(*node))).collect();
        for expr in stmt.exprs_mut() {
            expr.replace(&mut |part| Some(Expr::var(renamed[&part.as_var()?], part.ty)));
        }
        if let (StmtKind::Assign(var, _), Some(node)) = (&mut stmt.kind, access.assigns) {
            *var = name(node);
        }
    });
}

/// Each node's parent in a forest of disjoint sets.
struct Partition(Vec<Node>);

impl Partition {
    fn find(&mut self, mut node: Node) -> Node {
        while self.0[node] != node {
            self.0[node] = self.0[self.0[node]];
            node = self.0[node];
        }
        node
    }

    fn unite(&mut self, a: Node, b: Node) {
        let root = self.find(a);
        self.0[root] = self.find(b);
    }
}
