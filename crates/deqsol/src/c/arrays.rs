//! The arrays, and which of their parts are up to date.
//!
//! Boundary values, ghosts and the arrays that hold formulas are all computed when they are next
//! read. So a condition holds for the time and the other fields as they are then, and a loop
//! renews only what its own body has spoiled.

use std::collections::BTreeSet;

use super::Writer;
use super::nest::Nest;
use super::text::{harmless, identifier};
use crate::boundary::{Boundary, Place, Rule};
use crate::expr::{Expr, ONE, Variable, ZERO};
use crate::mesh::Face;
use crate::program::{Action, Field, Program, Statement};

/// Ghosts that are extrapolated from more nodes than this make waves grow.
const FARTHEST_STABLE: i64 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fact {
    /// A field has its boundary values, or an array those of its formula.
    Values(usize),
    Ghosts(usize, Face),
}

#[derive(Clone)]
pub struct Array {
    pub name: String,
    pub boundary: Boundary,
    pub content: Content,
    /// The last node, counted from a face, that its ghosts are extrapolated from.
    pub farthest: i64,
    /// Whether it has a second array, for its next values.
    pub has_spare: bool,
    /// What its formula and its conditions depend on.
    sources: BTreeSet<Variable>,
}

#[derive(Clone, PartialEq)]
pub enum Content {
    Field,
    Formula(Expr),
    /// The argument of a function that applies the operator of this field's equation.
    Trial(usize),
}

impl Array {
    fn new(
        program: &Program,
        name: String,
        boundary: Boundary,
        content: Content,
        farthest: i64,
    ) -> Self {
        let slopes = program.mesh.faces().flat_map(|it| boundary.slope(it));
        let formula = if let Content::Formula(it) = &content { it.clone() } else { ZERO };
        let others = slopes.chain([boundary.insulated(), formula]).flat_map(|it| it.variables());
        let sources = others.chain(boundary.value_sources()).collect();
        Self { name, boundary, content, farthest, has_spare: false, sources }
    }

    pub fn spare(&self) -> String {
        format!("{}next", self.name)
    }

    pub fn depends_on(&self, field: usize) -> bool {
        self.sources.contains(&Variable::Field(field))
    }
}

pub fn of_fields(program: &Program) -> Vec<Array> {
    let loops = program
        .scheme
        .iter()
        .flat_map(Statement::all)
        .filter(|it| matches!(it.action, Action::Repeat(_)));
    let stepped = BTreeSet::from_iter(loops.flat_map(Statement::all).flat_map(Statement::targets));
    let array = |(number, field): (usize, &Field)| {
        let most =
            if stepped.contains(&Variable::Field(number)) { FARTHEST_STABLE } else { i64::MAX };
        let farthest = most.min(program.order as i64 + 1);
        Array::new(
            program,
            identifier(&field.name),
            field.boundary.clone(),
            Content::Field,
            farthest,
        )
    };
    program.fields.iter().enumerate().map(array).collect()
}

impl Writer<'_> {
    /// The array that holds an expression's values.
    pub(super) fn array_of(&mut self, expr: &Expr) -> usize {
        expr.as_field().unwrap_or_else(|| self.formula("formula", expr, Boundary::default()))
    }

    /// The array that is 1 where a condition holds. `None` if that is nowhere.
    pub(super) fn mask(&mut self, condition: Expr) -> Option<usize> {
        let mut mirrors = Boundary::default();
        for face in self.program.mesh.faces() {
            mirrors.add(
                Place { face: Some(face), condition: ONE },
                Rule::Slope { gain: ZERO, offset: ZERO },
            );
        }
        (condition != ZERO).then(|| self.formula("region", &condition, mirrors))
    }

    fn formula(&mut self, stem: &str, expr: &Expr, boundary: Boundary) -> usize {
        let fields = expr.parts().filter_map(Expr::as_field);
        let farthest = fields
            .map(|it| self.arrays[it].farthest)
            .min()
            .unwrap_or(self.program.order as i64 + 1);
        let name = format!("{stem}{}", self.arrays.len());
        self.intern(Array::new(
            self.program,
            name,
            boundary,
            Content::Formula(expr.clone()),
            farthest,
        ))
    }

    pub(super) fn trial(&mut self, field: usize) -> usize {
        let Array { boundary, farthest, .. } = &self.arrays[field];
        self.intern(Array::new(
            self.program,
            "trial".into(),
            boundary.homogeneous(),
            Content::Trial(field),
            *farthest,
        ))
    }

    fn intern(&mut self, array: Array) -> usize {
        let is_same = |it: &Array| it.content == array.content && it.boundary == array.boundary;
        self.arrays.iter().position(is_same).unwrap_or_else(|| {
            self.arrays.push(array);
            self.arrays.len() - 1
        })
    }

    /// Whether its boundary values are set once, and then left alone.
    pub(super) fn has_constant_values(&self, array: usize) -> bool {
        let Array { boundary, content, .. } = &self.arrays[array];
        !matches!(content, Content::Formula(_))
            && (boundary.values().next().is_none()
                || (boundary.value_sources().is_empty()
                    && boundary.fixed(&self.program.mesh).is_steady()))
    }

    /// Writes the code that makes it true, unless it is sure to be.
    pub(super) fn need(&mut self, fact: Fact) {
        self.state.needed.insert(fact);
        if self.state.fresh.contains(&fact) {
            return;
        }
        if self.underway.contains(&fact) {
            let (Fact::Values(array) | Fact::Ghosts(array, _)) = fact;
            let span = self.program.fields.get(array).map_or(self.span, |it| it.bound_span);
            self.fault
                .get_or_init(|| span.error("boundary conditions depend on each other in a circle"));
            return;
        }
        self.underway.push(fact);
        match fact {
            Fact::Values(array) if self.has_constant_values(array) => {}
            Fact::Values(array) => match self.arrays[array].clone() {
                Array { content: Content::Formula(formula), name, .. } => {
                    self.tabulate(&name, &formula)
                }
                Array { name, .. } => self.impose(array, &name),
            },
            Fact::Ghosts(array, face) => {
                self.need(Fact::Values(array));
                self.fill_ghosts(array, face);
            }
        }
        self.underway.pop();
        self.state.fresh.insert(fact);
    }

    fn tabulate(&mut self, name: &str, formula: &Expr) {
        let repeats = self.repeats;
        self.repeats &= !formula.is_steady();
        let mut nest = Nest::whole(self.program);
        let value = self.number(formula, &mut nest);
        nest.store(name, value);
        self.emit(nest.loops());
        self.repeats = repeats;
    }

    pub(super) fn change(&mut self, variable: Variable) {
        self.state.changed.insert(variable);
        self.state.fresh = &self.state.fresh - &self.spoiled_by([variable].into());
    }

    pub(super) fn spoiled_by(&self, mut changed: BTreeSet<Variable>) -> BTreeSet<Fact> {
        let mut pending = Vec::from_iter(changed.clone());
        let mut spoiled = BTreeSet::new();
        while let Some(variable) = pending.pop() {
            if let Variable::Field(array) = variable {
                let faces = (0..self.program.mesh.dimensions()).flat_map(Face::both);
                spoiled
                    .extend(faces.map(|it| Fact::Ghosts(array, it)).chain([Fact::Values(array)]));
            }
            let users =
                (0..self.arrays.len()).filter(|&it| self.arrays[it].sources.contains(&variable));
            pending.extend(users.map(Variable::Field).filter(|&it| changed.insert(it)));
        }
        spoiled
    }

    /// What a comment calls it.
    pub(super) fn title(&self, array: usize) -> String {
        let own = self.program.fields.get(array).map(|it| &it.name);
        harmless(own.unwrap_or(&self.arrays[array].name).as_bytes())
    }
}
