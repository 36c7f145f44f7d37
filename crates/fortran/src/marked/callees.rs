//! The procedures of the file that some statements may lead to.

use super::flow::{Flow, Names};
use crate::names::program::{Procedure, Program};
use crate::names::{Attribute, Meaning, Type};
use crate::syntax::expr::Argument;
use crate::syntax::lines::Statement;
use crate::syntax::text::{group, list, name, split_once, words};
use crate::syntax::tree::{Kind, Stmt};
use crate::syntax::units::{Heading, Role};
use std::collections::{BTreeMap, BTreeSet};

/// The bytes of each local array that gfortran has made static, by its name.
pub type Statics = BTreeMap<String, u64>;

#[derive(Clone, Default)]
pub struct Reach {
    /// By their places among the file's procedures.
    pub named: BTreeSet<usize>,
    /// Whether a generic name, a binding or an operator may lead to any other.
    is_open: bool,
    /// The names that may be those of other files' procedures.
    pub foreign: Names,
}

pub fn find(program: &Program, caller: &Procedure, name: &str) -> Option<usize> {
    match caller.scope.find(name) {
        Some(Meaning::Procedure(at)) => Some(*at),
        Some(Meaning::Variable(it)) if !it.dimensions.is_empty() || it.is(Attribute::Dummy) => None,
        Some(Meaning::Unknown) => None,
        _ => program.external(name),
    }
}

/// The callee and the dummy that an argument goes to.
pub fn dummy<'a>(
    program: &'a Program,
    caller: &Procedure,
    name: &str,
    position: usize,
    argument: &Argument,
) -> Option<(&'a Procedure<'a>, &'a String)> {
    let callee = &program.procedures[find(program, caller, name)?];
    let dummies = &callee.heading.dummies;
    match argument {
        Argument::Named(keyword, _) => dummies.iter().find(|it| *it == keyword),
        _ => dummies.get(position),
    }
    .map(|it| (callee, it))
}

pub fn only_reads(callee: &Procedure, dummy: &str) -> bool {
    callee.scope.variable(dummy).is_some_and(|it| it.is(Attribute::ByValue))
        || callee.has_intent(dummy, "intent(in)")
}

pub fn is_of_module(program: &Program, unit: &str) -> bool {
    program.procedures.iter().any(|it| it.scope.name == unit && it.heading.role == Role::Module)
}

/// With those of its callees.
pub fn names_in(block: &[Stmt]) -> Names {
    let called = block.iter().flat_map(Stmt::all).filter_map(|it| match &it.kind {
        Kind::Call(name, _) => Some(name.clone()),
        _ => None,
    });
    crate::syntax::tree::mentions(block).into_iter().chain(called).collect()
}

fn names_of(procedure: &Procedure) -> Names {
    let texts = procedure
        .unit
        .declarations()
        .chain(procedure.unit.statements.iter().map(|it| &it.text[..]));
    let body = procedure.body.as_deref().map(names_in).unwrap_or_default();
    let words = texts.flat_map(words).flat_map(|it| [it, it.strip_prefix("call").unwrap_or(it)]);
    words.map(str::to_owned).chain(body).collect()
}

impl Reach {
    pub fn of(program: &Program, caller: &Procedure, names: &Names) -> Self {
        let mut reach = Self::default();
        reach.follow(program, caller, names);
        reach
    }

    /// From the procedures that have one of these names.
    pub fn from_outside(program: &Program, names: &Names) -> Self {
        let mut reach = Self::default();
        for (at, procedure) in program.procedures.iter().enumerate() {
            let is_callable = matches!(procedure.heading.role, Role::Subroutine | Role::Function);
            if is_callable && names.contains(&procedure.heading.name) {
                reach.enter(program, at);
            }
        }
        reach
    }

    fn enter(&mut self, program: &Program, at: usize) {
        if self.named.insert(at) {
            let callee = &program.procedures[at];
            self.follow(program, callee, &names_of(callee));
        }
    }

    fn follow(&mut self, program: &Program, caller: &Procedure, names: &Names) {
        for name in names {
            match (find(program, caller, name), caller.scope.find(name)) {
                (Some(at), _) => self.enter(program, at),
                (_, Some(Meaning::StatementFunction { value, .. })) => {
                    self.follow(
                        program,
                        caller,
                        &(&value.mentions() - &Names::from([name.clone()])),
                    );
                }
                (_, meaning) => {
                    self.foreign.insert(name.clone());
                    self.is_open |= match meaning {
                        Some(Meaning::Variable(it)) => matches!(it.ty, Type::Derived(_)),
                        Some(Meaning::Unknown) => !name.starts_with("parac_"),
                        _ => false,
                    };
                }
            }
        }
    }

    pub fn named<'a>(&'a self, program: &'a Program) -> impl Iterator<Item = &'a Procedure<'a>> {
        self.named.iter().map(|&at| &program.procedures[at])
    }

    /// With those that a generic name, a binding, an operator or a pointer may lead to.
    pub fn widened(&self, program: &Program, statements: &[Statement]) -> Self {
        let mut reach = self.clone();
        for (at, procedure) in program.procedures.iter().enumerate().filter(|_| self.is_open) {
            let Heading { role, name, .. } = procedure.heading;
            let is_own =
                |it: &Statement| procedure.unit.statements.iter().any(|own| own.place == it.place);
            if matches!(role, Role::Subroutine | Role::Function)
                && statements.iter().any(|it| lends(&it.text, name) && !is_own(it))
            {
                reach.enter(program, at);
            }
        }
        reach
    }

    /// A callee that names a variable of the caller's by itself, and so would miss a private copy.
    pub fn user_of<'a>(
        &'a self,
        program: &'a Program,
        caller: &Procedure,
        name: &str,
    ) -> Option<&'a str> {
        let own = caller.scope.variable(name)?;
        let uses = |callee: &&Procedure| {
            let is_same = |name: &String| {
                callee.scope.variable(name).is_some_and(|it| it.identity == own.identity)
            };
            callee.scope.name != caller.scope.name && names_of(callee).iter().any(is_same)
        };
        self.named(program).find(uses).map(|it| &it.heading.name[..])
    }

    /// A callee and a variable that it assigns as a whole, though all calls share it.
    pub fn shared_write<'a>(&'a self, program: &'a Program) -> Option<(&'a str, String)> {
        self.named(program).find_map(|callee| {
            let is_shared = |name: &String| {
                callee.scope.variable(name).is_some_and(|it| {
                    it.identity.0 != callee.scope.name
                        || it.is(Attribute::Shared)
                        || is_saved(callee, name)
                })
            };
            let written = Flow::of(program, callee, callee.body.as_deref()?).written;
            Some((&callee.heading.name[..], written.into_iter().find(is_shared)?))
        })
    }
}

/// Whether a statement names a procedure other than to call it or to declare it.
fn lends(text: &str, name: &str) -> bool {
    let declares =
        ["end", "public", "private", "use", "external"].iter().any(|it| text.starts_with(it));
    text.match_indices(name).any(|(at, _)| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        (after.is_empty() || after.starts_with([',', ')']))
            && (before.ends_with([',', '(', ':', '=', '>'])
                || before.ends_with("procedure")
                || before == "final")
            && (!declares || text.contains('='))
    })
}

fn is_saved(procedure: &Procedure, name: &str) -> bool {
    let saves_all = || procedure.unit.declarations().any(|it| it == "save");
    procedure
        .scope
        .variable(name)
        .is_some_and(|it| it.is(Attribute::Saved) || !it.is(Attribute::Dummy) && saves_all())
}

/// The bytes of a procedure's local arrays that are static only because they are large.
pub fn static_bytes(procedure: &Procedure, statics: &Statics) -> u64 {
    let lasting = [Attribute::Dummy, Attribute::Shared, Attribute::Allocatable, Attribute::Pointer];
    let is_own = |name: &str| {
        procedure.scope.variable(name).is_some_and(|it| {
            it.identity.0 == procedure.scope.name
                && !lasting.iter().any(|&attribute| it.is(attribute))
        })
    };
    statics.iter().filter(|it| is_own(it.0) && !is_saved(procedure, it.0)).map(|it| it.1).sum()
}

/// Whether each `WRITE` goes to the standard output, the standard error or a string.
pub fn only_prints(procedure: &Procedure) -> bool {
    let is_plain = |unit: &str| {
        let is_text = |name| {
            procedure
                .scope
                .variable(name)
                .is_some_and(|it| !matches!(it.ty, Type::Scalar(_) | Type::Derived(_)))
        };
        ["*", "6", "0", "output_unit", "error_unit"].contains(&unit)
            || name(unit).is_some_and(|it| is_text(it.0))
    };
    procedure.unit.statements.iter().all(|statement| {
        let text = &statement.text[..];
        let action = text.strip_prefix("if").and_then(group).map_or(text, |it| it.1);
        let controls =
            ["write", "flush", "callflush"].iter().find_map(|it| group(action.strip_prefix(it)?));
        controls.map(|it| list(it.0)).is_none_or(|all| {
            all.iter()
                .find_map(|it| it.strip_prefix("unit="))
                .or(all.first().copied())
                .is_none_or(is_plain)
        })
    })
}

pub fn declares(procedure: &Procedure, variable: &str) -> bool {
    declares_as(procedure, variable, "")
}

pub fn is_string(procedure: &Procedure, variable: &str) -> bool {
    declares_as(procedure, variable, "character")
}

fn declares_as(procedure: &Procedure, variable: &str, ty: &str) -> bool {
    let own = procedure.unit.declarations().filter(|it| it.starts_with(ty));
    let declarations = own.filter_map(crate::syntax::units::type_prefix);
    let entities = declarations.flat_map(|it| list(split_once(it.1, "::").map_or(it.1, |it| it.1)));
    entities.filter_map(name).any(|it| it.0 == variable)
}
