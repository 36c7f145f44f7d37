//! Checks the scheme's statements.

use bstr::ByteSlice;

use super::{Checker, whole};
use crate::error::Result;
use crate::expr::{Expr, Variable};
use crate::program::{Action, Assignment, Item, Quoted, Repeat, Statement, Write};
use crate::syntax::{self, Command, Definition, Name, Term, Text};

/// Doubles count exactly up to here.
const MOST_STEPS: f64 = (1u64 << 53) as f64;

impl Checker {
    pub(super) fn initial(&mut self, definition: &Definition) -> Result<Statement> {
        // An initial value may be an exact solution at time 0.
        let idle_time = self.idle_time;
        let action = Action::Assign(vec![self.assignment(definition)?]);
        self.idle_time = idle_time;
        Ok(Statement { action, span: definition.name.span.to(definition.value.span) })
    }

    pub(super) fn block(&mut self, block: &[syntax::Statement]) -> Result<Vec<Statement>> {
        let mut checked = Vec::new();
        for &syntax::Statement { ref command, span } in block {
            let action = match command {
                Command::Assign(definitions) => Action::Assign(self.assignments(definitions)?),
                Command::Iter { count, until, body } => {
                    let count = count.as_ref().map(|it| self.count(it)).transpose()?;
                    self.loops += 1;
                    let until = until.as_ref().map(|it| self.uniform(it)).transpose()?;
                    let body = self.block(body)?;
                    self.loops -= 1;
                    Action::Repeat(Repeat { count, until, body })
                }
                Command::If { condition, then, otherwise } => Action::Branch {
                    condition: self.uniform(condition)?,
                    then: self.block(then)?,
                    otherwise: self.block(otherwise)?,
                },
                Command::Solve(solve) => {
                    let (known, solve) = self.solve(solve)?;
                    checked.extend(
                        known
                            .into_iter()
                            .map(|it| Statement { action: Action::Assign(vec![it]), span }),
                    );
                    Action::Solve(solve)
                }
                Command::Print(items) => {
                    Action::Print(items.iter().map(|it| self.item(it)).collect::<Result<_>>()?)
                }
                Command::Write { values, path, slice } => {
                    Action::Write(self.write(values, path, slice.as_ref())?)
                }
                Command::Read { field, path } => {
                    extension(path, &["npy", "csv"])?;
                    Action::Read { field: self.field(field)?, path: path.bytes.clone() }
                }
            };
            checked.push(Statement { action, span });
        }
        Ok(checked)
    }

    fn assignments(&mut self, definitions: &[Definition]) -> Result<Vec<Assignment>> {
        let mut all: Vec<Assignment> = Vec::new();
        for definition in definitions {
            let assignment = self.assignment(definition)?;
            let is_new = all.iter().all(|it| it.target != assignment.target);
            definition.name.span.require(is_new, "this is assigned twice in one statement")?;
            all.push(assignment);
        }
        Ok(all)
    }

    fn assignment(&mut self, Definition { name, value }: &Definition) -> Result<Assignment> {
        let target = self.variable(name)?;
        let value = match target {
            Variable::Field(_) => self.resolve(value)?,
            _ => self.uniform(value)?,
        };
        Ok(Assignment { target, value })
    }

    fn variable(&self, Name { text, span }: &Name) -> Result<Variable> {
        self.variables.get(text).copied().ok_or_else(|| match self.names.contains_key(text) {
            true => span.error(format!("`{text}` cannot change, since it is no VAR")),
            false => (span.error(format!("unknown name `{text}`")))
                .suggest(text, self.variables.keys().map(String::as_str)),
        })
    }

    pub(super) fn field(&self, name: &Name) -> Result<usize> {
        match self.variable(name)? {
            Variable::Field(field) => Ok(field),
            _ => Err(name.span.error(format!("`{}` is no field", name.text))),
        }
    }

    pub(super) fn count(&mut self, term: &Term) -> Result<Expr> {
        match self.uniform(term)? {
            Expr::Number(it) if it > MOST_STEPS => Err(term.span.error("this count is too large")),
            Expr::Number(it) => whole(it, term).map(Expr::Number),
            count => Ok(count),
        }
    }

    fn item(&mut self, item: &syntax::Item) -> Result<Item> {
        Ok(match item {
            syntax::Item::Text(text) => Item::Text(text.bytes.clone()),
            syntax::Item::Value(term) => {
                Item::Value(Quoted { value: self.uniform(term)?, span: term.span })
            }
        })
    }

    fn write(&mut self, terms: &[Term], path: &Text, slice: Option<&Definition>) -> Result<Write> {
        let quote = |term: &Term| Ok(Quoted { value: self.resolve(term)?, span: term.span });
        let values = terms.iter().map(quote).collect::<Result<Vec<_>>>()?;
        let mesh = &self.program.mesh;
        let (format, dimensions) =
            (extension(path, &["png", "vti", "vtr", "npy", "csv"])?, mesh.dimensions());
        if format == "vti" && mesh.is_graded() {
            return Err(path
                .span
                .error("a `.vti` file cannot hold a graded mesh")
                .help("a `.vtr` file can"));
        }
        let holds_one = format == "npy" || (format == "png" && dimensions > 1);
        path.span.require(values.len() == 1 || !holds_one, "this file holds only one field")?;
        let mut cut = (dimensions - 1, mesh.axes[dimensions - 1].intervals / 2);
        if let Some(Definition { name, value }) = slice {
            name.span.require(
                format == "png" && dimensions == 3,
                "only a picture of three dimensions takes a slice",
            )?;
            let position = self.constant(value)?;
            let mut axes = self.program.mesh.axes.iter().enumerate();
            let (number, axis) = axes
                .find(|it| it.1.name == name.text)
                .ok_or_else(|| name.span.error("this is no axis"))?;
            value.span.require(
                (axis.low..=axis.high).contains(&position),
                "this is outside the domain",
            )?;
            cut = (number, axis.nearest(position));
        }
        Ok(Write { values, path: path.bytes.clone(), slice: cut })
    }
}

fn extension(path: &Text, known: &[&'static str]) -> Result<&'static str> {
    let own = path.bytes.rsplit_once_str(".").filter(|it| !it.0.is_empty()).unwrap_or_default().1;
    let found = known.iter().find(|it| it.as_bytes().eq_ignore_ascii_case(own));
    found.copied().ok_or_else(|| {
        path.span.error(format!("the name must end in one of .{}", known.join(", .")))
    })
}
