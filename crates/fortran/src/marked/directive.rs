//! What `!$parac` lines say.

use super::Fault;
use super::sharing::Subject;
use crate::Source;
use crate::names::{Attribute, Scalar, Type, Upper};
use crate::syntax::lines::{Place, Statement, physical_lines};
use crate::syntax::text::{assignment, group, is_name, list, name};
use std::collections::{BTreeMap, BTreeSet};

const OPERATORS: &str = "+ - * max min iand ior ieor .and. .or. .eqv. .neqv.";

pub enum Directive {
    Serial,
    Parallel(Clauses),
}

#[derive(Default)]
pub struct Clauses {
    pub private: BTreeSet<String>,
    /// With their operators.
    pub reductions: BTreeMap<String, &'static str>,
}

impl Directive {
    /// The text has no blanks.
    pub fn parse(text: &str) -> Result<Self, String> {
        if text == "serial" {
            return Ok(Self::Serial);
        }
        let rest = text.strip_prefix("parallel").ok_or(format!(
            "`{text}` is no directive; write `!$parac parallel`, or `!$parac serial` with nothing after it"
        ))?;
        let (mut rest, mut clauses) = (rest.strip_prefix("do").unwrap_or(rest), Clauses::default());
        while !rest.is_empty() {
            let malformed =
                format!("`{rest}` is no clause; write `private(a, b)` or `reduction(+: s)`");
            let (keyword, after) = name(rest.trim_start_matches(',')).ok_or(&malformed)?;
            let (inside, after) = group(after).filter(|it| !it.0.is_empty()).ok_or(&malformed)?;
            match (keyword, inside.split_once(':')) {
                ("private", None) => clauses.add(inside, None)?,
                ("reduction", Some((typed, names))) if !names.is_empty() => {
                    let operator = OPERATORS.split(' ').find(|it| *it == typed);
                    let unknown = format!("a reduction is by one of {OPERATORS}, not by `{typed}`");
                    clauses.add(names, Some(operator.ok_or(unknown)?))?;
                }
                _ => return Err(malformed),
            }
            rest = after;
        }
        Ok(Self::Parallel(clauses))
    }
}

impl Clauses {
    fn add(&mut self, names: &str, operator: Option<&'static str>) -> Result<(), String> {
        for name in list(names) {
            if !is_name(name) {
                return Err(format!("a clause lists whole variables, and `{name}` is none"));
            }
            if self.names().any(|it| it == name) {
                return Err(format!("`{name}` is listed twice"));
            }
            match operator {
                Some(operator) => _ = self.reductions.insert(name.into(), operator),
                None => _ = self.private.insert(name.into()),
            }
        }
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.private.iter().chain(self.reductions.keys())
    }

    pub fn check(&self, subject: &Subject) -> Result<(), String> {
        let (scope, counters) = (&subject.procedure.scope, subject.counters());
        for name in self.names().filter(|it| !subject.enclosure.hidden.contains(*it)) {
            let Some(variable) = scope.variable(name) else {
                match scope.find(name).is_some() {
                    true => continue,
                    false => return Err(format!("there is no variable `{name}`")),
                }
            };
            let operator = self.reductions.get(name);
            let suits = |operator: &&str| match variable.ty {
                Type::Scalar(Scalar::Logical(_)) => operator.starts_with('.'),
                Type::Scalar(Scalar::Integer(_)) => !operator.starts_with('.'),
                Type::Scalar(_) => !operator.starts_with(['.', 'i']),
                _ => true,
            };
            let what = match () {
                _ if variable.is(Attribute::Parameter) => "is a constant",
                _ if variable.dimensions.iter().any(|it| it.upper == Upper::Unknown) => {
                    "has an assumed size, so no clause can list it"
                }
                _ if operator.is_some() && counters.contains(&&name[..]) => "is the loop's counter",
                _ if !operator.is_none_or(suits) => "has a type that does not suit its reduction",
                _ => continue,
            };
            return Err(format!("`{name}` {what}"));
        }
        Ok(())
    }
}

fn is_directive(line: &[u8]) -> bool {
    line.trim_ascii().get(1..7).is_some_and(|it| it.eq_ignore_ascii_case(b"$parac"))
}

/// Where a statement starts, with its directive if it has one.
pub fn place_of(source: &Source, statement: &Statement) -> Place {
    let above = statement.first.iter().filter(|_| statement.directive.is_some()).flat_map(|edge| {
        let lines = Vec::from_iter(physical_lines(source.text).take(edge.index));
        let others = lines.iter().rev().take_while(|it| !is_directive(it)).count();
        let own = lines.iter().rev().skip(others).take_while(|it| is_directive(it)).count();
        u32::try_from(others + own)
    });
    let line = statement.place.line.saturating_sub(above.sum()).max(1);
    Place { line, ..statement.place.clone() }
}

/// Those that are malformed, or stand before no `DO`.
pub fn faults(source: &Source, statements: &[Statement]) -> Vec<Fault> {
    let astray = "a directive must stand right before a `DO` statement";
    let fault = |statement: &Statement| {
        let text = &statement.text[..];
        let unnamed = name(text).and_then(|it| it.1.strip_prefix(':')).unwrap_or(text);
        let is_loop = unnamed.starts_with("do")
            && !unnamed.starts_with("double")
            && assignment(text).is_none();
        let message = match Directive::parse(statement.directive.as_ref()?) {
            Err(message) => message,
            Ok(_) if is_loop => return None,
            Ok(_) => astray.into(),
        };
        Some(Fault { place: place_of(source, statement), message })
    };
    let mut faults = Vec::from_iter(statements.iter().filter_map(fault));
    if let Some(end) = statements.last().and_then(|it| it.last.as_ref())
        && let Some(below) = physical_lines(source.text).skip(end.index).position(is_directive)
    {
        let place = Place { line: end.place.line + below as u32, ..end.place.clone() };
        faults.push(Fault { place, message: astray.into() });
    }
    faults
}
