//! Tells fields from scalars. A `VAR` is one number, unless the source can make it vary in space.

use std::collections::BTreeSet;

use super::resolve::reduction;
use crate::syntax::{Command, Definition, File, Form, Statement, Term};

#[derive(Default)]
struct Kinds<'a> {
    /// The axes and formulas that vary are among them.
    fields: BTreeSet<&'a str>,
    definitions: Vec<&'a Definition>,
}

pub fn fields(file: &File) -> BTreeSet<&str> {
    let mut kinds = Kinds::default();
    kinds.fields.extend(file.domain.iter().map(|it| it.axis.text.as_str()));
    let is_variable = |name: &&str| file.variables.iter().any(|it| it.text == *name);
    let bounded = file.bounds.iter().flat_map(|it| &it.equations).flat_map(|it| it.left.names());
    kinds.fields.extend(bounded.filter(is_variable));
    kinds.definitions.extend(file.formulas.iter().chain(&file.initial));
    kinds.gather(&file.scheme);
    let is_declared =
        |name: &str| is_variable(&name) || file.formulas.iter().any(|it| it.name.text == name);
    loop {
        let known = kinds.fields.len();
        for Definition { name, value } in &kinds.definitions {
            if varies(value, &kinds.fields, &is_declared) {
                kinds.fields.insert(&name.text);
            }
        }
        if kinds.fields.len() == known {
            return kinds.fields;
        }
    }
}

impl<'a> Kinds<'a> {
    fn gather(&mut self, block: &'a [Statement]) {
        for statement in block {
            match &statement.command {
                Command::Assign(definitions) => self.definitions.extend(definitions),
                Command::Iter { body, .. } => self.gather(body),
                Command::If { then, otherwise, .. } => {
                    self.gather(then);
                    self.gather(otherwise);
                }
                Command::Solve(solve) => self.fields.extend([solve.unknown.text.as_str()]),
                Command::Read { field, .. } => self.fields.extend([field.text.as_str()]),
                Command::Print(_) | Command::Write { .. } => {}
            }
        }
    }
}

fn varies(term: &Term, fields: &BTreeSet<&str>, is_declared: &impl Fn(&str) -> bool) -> bool {
    let any = |terms: &[Term]| terms.iter().any(|it| varies(it, fields, is_declared));
    match &term.form {
        Form::Number(_) => false,
        Form::Name(name) => fields.contains(name.as_str()) || name.eq_ignore_ascii_case("all"),
        Form::Apply(_, operands) => any(operands),
        Form::Call(callee, arguments) => callee.name().is_some_and(|name| {
            let is_point = is_declared(name) && fields.contains(name);
            !is_point && reduction(name, arguments.len()).is_none() && any(arguments)
        }),
    }
}
