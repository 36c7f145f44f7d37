//! Which assignments reach each read?
//!
//! Values are the nodes of a graph, as in SSA form. The first nodes are the variables on entry.

use crate::draft::Draft;
use parac_ir::{Stmt, StmtKind, VarId, Walk};

pub type Node = usize;

pub struct Value {
    pub var: VarId,
    pub source: Source,
}

pub enum Source {
    Entry,
    /// The assignment with this index in [`DefUse::stmts`].
    Assignment(usize),
    /// Any of these values, where paths meet.
    Join(Vec<Node>),
}

/// The values that one statement reads in its own expressions, and the one that it assigns.
#[derive(Default)]
pub struct Access {
    pub reads: Vec<Node>,
    pub assigns: Option<Node>,
}

pub struct DefUse {
    pub values: Vec<Value>,
    /// In the order of [`Walk::each_stmt`].
    pub stmts: Vec<Access>,
    /// The values that are live afterwards.
    pub exits: Vec<Node>,
}

/// The current value of each variable.
type State = Vec<Node>;

fn current(state: &State, var: VarId) -> Node {
    state[var.0 as usize]
}

impl DefUse {
    pub fn of(draft: &Draft) -> Self {
        let vars = (0..draft.symbols.vars.len() as u32).map(VarId);
        let values = vars.map(|var| Value { var, source: Source::Entry }).collect();
        let mut graph = Self { values, stmts: Vec::new(), exits: Vec::new() };
        let mut state = (0..draft.symbols.vars.len()).collect();
        graph.block(&draft.body, &mut state, &mut Vec::new());
        graph.exits = draft.live_out.iter().map(|var| current(&state, *var)).collect();
        graph
    }

    /// Marks the roots and all that flows into them.
    pub fn needed_by(&self, mut roots: Vec<Node>) -> Vec<bool> {
        let mut needed = vec![false; self.values.len()];
        while let Some(node) = roots.pop() {
            if !std::mem::replace(&mut needed[node], true) {
                match &self.values[node].source {
                    Source::Entry => {}
                    Source::Assignment(stmt) => roots.extend(&self.stmts[*stmt].reads),
                    Source::Join(parts) => roots.extend(parts),
                }
            }
        }
        needed
    }

    fn add(&mut self, var: VarId, source: Source) -> Node {
        self.values.push(Value { var, source });
        self.values.len() - 1
    }

    /// `leaving` gathers the states in which the innermost loop ends.
    fn block(&mut self, block: &[Stmt], state: &mut State, leaving: &mut Vec<State>) {
        for stmt in block {
            let index = self.stmts.len();
            self.stmts.push(Access::default());
            self.read(index, stmt, state);
            match &stmt.kind {
                StmtKind::Assign(var, _) => {
                    let node = self.add(*var, Source::Assignment(index));
                    self.stmts[index].assigns = Some(node);
                    state[var.0 as usize] = node;
                }
                StmtKind::If { then, otherwise, .. } => {
                    let mut taken = state.clone();
                    self.block(then, &mut taken, leaving);
                    self.block(otherwise, state, leaving);
                    self.join(state, &taken);
                }
                StmtKind::Break => leaving.push(state.clone()),
                StmtKind::Loop(_) | StmtKind::For(_) => self.repeat(index, stmt, state),
                _ => {}
            }
        }
    }

    fn read(&mut self, index: usize, stmt: &Stmt, state: &State) {
        let vars = stmt.exprs().into_iter().flat_map(Walk::vars_read);
        self.stmts[index].reads = vars.map(|var| current(state, var)).collect();
    }

    fn repeat(&mut self, index: usize, stmt: &Stmt, state: &mut State) {
        let mut carried = Vec::new();
        for var in stmt.vars_assigned() {
            let node = self.add(var, Source::Join(vec![current(state, var)]));
            state[var.0 as usize] = node;
            carried.push((var, node));
        }
        let mut trip = state.clone();
        let mut leaving = Vec::new();
        match &stmt.kind {
            StmtKind::Loop(it) => {
                self.block(&it.head, &mut trip, &mut leaving);
                self.read(index, stmt, &trip);
                if it.condition.as_int() != Some(1) {
                    leaving.push(trip.clone());
                }
                self.block(&it.body, &mut trip, &mut leaving);
                self.block(&it.step, &mut trip, &mut leaving);
            }
            _ => {
                leaving.push(trip.clone());
                self.block(stmt.blocks()[0], &mut trip, &mut leaving);
            }
        }
        for (var, node) in carried {
            if let Source::Join(parts) = &mut self.values[node].source {
                parts.push(current(&trip, var));
            }
        }
        if let Some(first) = leaving.pop() {
            *state = first;
        }
        leaving.iter().for_each(|other| self.join(state, other));
    }

    fn join(&mut self, state: &mut State, other: &State) {
        for (own, &other) in state.iter_mut().zip(other).filter(|(own, other)| *own != *other) {
            *own = self.add(self.values[*own].var, Source::Join(vec![*own, other]));
        }
    }
}
