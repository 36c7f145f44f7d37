//! Where functions call themselves, or each other.

use parac_ir::{Callee, Expr, ExprKind, Function, Passing, Stmt, StmtKind, Unit, Walk, callees};
use petgraph::graph::{DiGraph, NodeIndex};
use std::collections::BTreeMap;

/// Functions of which each reaches all, in the order of the text.
pub struct Cycle<'a> {
    pub members: Vec<&'a Function>,
}

/// A call of a member.
pub struct Site<'a> {
    pub stmt: &'a Stmt,
    pub callee: &'a Function,
    pub arguments: &'a [Expr],
}

/// The arguments, if this is a call of the function.
pub fn arguments<'e>(function: &Function, expr: &'e Expr) -> Option<&'e [Expr]> {
    match &expr.kind {
        ExprKind::Call(Callee::Function(name), arguments) if *name == function.name => {
            Some(arguments)
        }
        _ => None,
    }
}

pub fn recurses(function: &Function, code: &(impl Walk + ?Sized)) -> bool {
    code.any_expr(|it| arguments(function, it).is_some())
}

pub fn gives_struct(function: &Function) -> bool {
    function.passing.as_ref().and_then(|it| it.first()) == Some(&Passing::Result)
}

/// A line for each call that a function makes of itself.
pub fn recursive_lines(function: &Function) -> Vec<u32> {
    Cycle { members: vec![function] }.lines(function)
}

impl<'a> Cycle<'a> {
    pub fn all(unit: &'a Unit) -> Vec<Self> {
        let mut graph = DiGraph::new();
        let nodes = unit.functions.iter().map(|it| (&it.name[..], graph.add_node(it)));
        let nodes: BTreeMap<_, NodeIndex> = nodes.collect();
        for function in &unit.functions {
            for callee in callees(&function.body[..]).into_iter().filter_map(|it| nodes.get(it)) {
                graph.add_edge(nodes[&function.name[..]], *callee, ());
            }
        }
        let mut groups = petgraph::algo::kosaraju_scc(&graph);
        groups.retain(|it| it.len() > 1 || graph.contains_edge(it[0], it[0]));
        groups.iter_mut().for_each(|it| it.sort());
        groups.sort();
        groups.iter().map(|it| Self { members: it.iter().map(|&at| graph[at]).collect() }).collect()
    }

    pub fn named(&self, name: &str) -> Option<&'a Function> {
        self.members.iter().copied().find(|it| it.name == name)
    }

    pub(crate) fn call<'e>(&self, expr: &'e Expr) -> Option<(&'a Function, &'e [Expr])> {
        self.members.iter().find_map(|&it| Some((it, arguments(it, expr)?)))
    }

    pub(crate) fn sites(&self, function: &'a Function) -> Vec<Site<'a>> {
        let mut sites = Vec::new();
        function.body.each_stmt(&mut |stmt| {
            let site = |(callee, arguments)| Site { stmt, callee, arguments };
            for value in stmt.exprs() {
                value.each_expr(&mut |it| sites.extend(self.call(it).map(site)));
            }
        });
        sites
    }

    /// A line for each call that a function makes of a member.
    pub fn lines(&self, function: &'a Function) -> Vec<u32> {
        self.sites(function).iter().map(|it| it.stmt.span.line).collect()
    }

    /// The most calls of members that one call makes. A loop counts twice.
    pub(crate) fn most_on_a_path(&self, function: &Function) -> usize {
        self.most_in_block(&function.body, 0)
    }

    fn most_in_expr(&self, expr: &Expr) -> usize {
        let parts: Vec<_> = expr.operands().into_iter().map(|it| self.most_in_expr(it)).collect();
        match expr.kind {
            ExprKind::Select { .. } => parts[0] + parts[1].max(parts[2]),
            _ => parts.iter().sum::<usize>() + usize::from(self.call(expr).is_some()),
        }
    }

    fn most_in_block(&self, block: &[Stmt], after: usize) -> usize {
        block.iter().rev().fold(after, |after, stmt| {
            let own: usize = stmt.exprs().into_iter().map(|it| self.most_in_expr(it)).sum();
            let inner =
                |after| stmt.blocks().into_iter().map(move |it| self.most_in_block(it, after));
            own + match stmt.kind {
                StmtKind::Return(_) => 0,
                StmtKind::If { .. } => inner(after).max().unwrap_or(after),
                StmtKind::Loop(_) => 2 * inner(0).sum::<usize>().min(1) + after,
                _ => inner(0).sum::<usize>() + after,
            }
        })
    }
}
