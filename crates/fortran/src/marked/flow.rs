//! What some statements do with whole variables: which they set, and which they may read first.

use super::{callees, definitions};
use crate::names::program::{Procedure, Program};
use crate::names::{Attribute, Meaning, Type};
use crate::syntax::expr::{Argument, Expr, Part};
use crate::syntax::text::{group, list, name, split_once, words};
use crate::syntax::tree::{Kind, Stmt};
use crate::syntax::units::type_prefix;
use std::collections::BTreeSet;

pub type Names = BTreeSet<String>;

/// How far calls are followed.
pub const DEEPEST: usize = 3;

#[derive(Default)]
pub struct Flow {
    pub written: Names,
    /// They may be read before they are set.
    pub exposed: Names,
    /// They are set on every way through.
    pub surely_set: Names,
    /// A call or a statement that is not understood may change them.
    pub doubtful: Names,
    /// What was set at the first jump, which is all that is sure where a jump lands.
    at_first_jump: Option<Names>,
}

struct Walk<'a> {
    program: &'a Program<'a>,
    procedure: &'a Procedure<'a>,
    depth: usize,
    /// The names that constructs around the statement at hand declare, each with the variable that
    /// it stands for, if it is that or a component of it.
    hidden: Vec<(String, Option<String>)>,
    flow: Flow,
}

impl Flow {
    pub fn of(program: &Program, procedure: &Procedure, block: &[Stmt]) -> Self {
        Self::at_depth(program, procedure, block, 0)
    }

    fn at_depth(program: &Program, procedure: &Procedure, block: &[Stmt], depth: usize) -> Self {
        let mut walk =
            Walk { program, procedure, depth, hidden: Vec::new(), flow: Self::default() };
        let mut set = Names::new();
        walk.block(block, &mut set);
        walk.flow.land(&mut set);
        Self { surely_set: set, ..walk.flow }
    }

    fn land(&self, set: &mut Names) {
        set.retain(|name| self.at_first_jump.as_ref().is_none_or(|it| it.contains(name)));
    }
}

impl Walk<'_> {
    fn block(&mut self, block: &[Stmt], set: &mut Names) {
        for stmt in block {
            stmt.label.inspect(|_| self.flow.land(set));
            self.own(stmt, set);
            let outer = self.hidden.len();
            let own = entities(self.procedure, stmt).into_iter().map(|(name, selector)| {
                (name.into(), selector.and_then(|it| self.variable_of(it)).map(str::to_owned))
            });
            self.hidden.extend(Vec::from_iter(own));
            let ends = stmt.blocks().into_iter().map(|inner| {
                let mut own = set.clone();
                self.block(inner, &mut own);
                own
            });
            let in_all = ends.reduce(|one, other| &one & &other);
            self.hidden.truncate(outer);
            if let (Kind::If(arms), Some(in_all)) = (&stmt.kind, in_all)
                && arms.last().is_some_and(|it| it.0.is_none())
            {
                *set = in_all;
            }
        }
    }

    fn own(&mut self, stmt: &Stmt, set: &mut Names) {
        let (mut reads, mut sets) = (stmt.reads(), Vec::new());
        if let Some(name) = stmt.assigns() {
            // What a pointer is assigned goes to its target.
            reads.extend(self.is_pointer(name).then(|| name.to_owned()));
            sets.push(name.to_owned());
        }
        let mut effects = Vec::new();
        match &stmt.kind {
            // A part of a scalar, as in `p%x = 0`, leaves the rest as it was.
            Kind::Assign(Expr::Path(parts), _) if sets.is_empty() && self.is_in_scalar(parts) => {
                self.write(&parts[0].name);
            }
            Kind::Other(it) => {
                self.flow.doubtful.extend(reads.clone());
                // `x => a(i)` in an `ASSOCIATE` is no pointer assignment.
                let text = if it.has_own_names { "" } else { &it.text };
                for (name, effect) in definitions::of(self.procedure, text) {
                    effects.push((
                        name,
                        effect,
                        words(&it.text).filter(|it| *it == name).count() == 1,
                    ));
                }
            }
            _ => {}
        }
        let exprs = evaluated(stmt);
        let named = Vec::from_iter(exprs.iter().flat_map(|it| paths(it)));
        let functions = named.iter().filter_map(|it| match it {
            [Part { name, arguments: Some(all) }] if self.is_function(name) => Some((name, all)),
            _ => None,
        });
        let subroutine =
            if let Kind::Call(name, all) = &stmt.kind { Some((name, all)) } else { None };
        for (callee, arguments) in Vec::from_iter(functions.chain(subroutine)) {
            for (position, argument) in arguments.iter().enumerate() {
                let Some(passed) = passed(argument).and_then(Expr::as_name) else { continue };
                // The test of an `ELSE IF` may never run.
                let is_once = named.iter().filter(|it| it[0].name == passed).count() == 1
                    && !matches!(stmt.kind, Kind::If(_));
                effects.push((passed, self.effect(callee, position, argument, passed), is_once));
            }
        }
        for (name, effect, is_once) in effects {
            match effect {
                Effect::Binds if is_once => sets.extend(reads.take(name)),
                Effect::Sets if is_once && !self.is_pointer(name) => sets.extend(reads.take(name)),
                Effect::Binds | Effect::Sets | Effect::Changes => self.write(name),
                Effect::Unknown => _ = self.flow.doubtful.insert(name.into()),
                Effect::Reads => {}
            }
        }
        reads.retain(|it| !set.contains(it) && !self.is_hidden(it));
        self.flow.exposed.extend(reads);
        for name in sets {
            self.write(&name);
            set.extend((!self.is_hidden(&name)).then_some(name));
        }
        if jumps(stmt) {
            self.flow
                .at_first_jump
                .get_or_insert_with(|| set.clone())
                .retain(|it| set.contains(it));
        }
    }

    fn write(&mut self, name: &str) {
        self.flow.written.extend(self.variable_of(name).map(str::to_owned));
    }

    fn is_hidden(&self, name: &str) -> bool {
        self.hidden.iter().any(|it| it.0 == name)
    }

    /// The procedure's variable that a name stands for here.
    fn variable_of<'n>(&'n self, name: &'n str) -> Option<&'n str> {
        self.hidden.iter().rfind(|it| it.0 == name).map_or(Some(name), |it| it.1.as_deref())
    }

    fn is_pointer(&self, name: &str) -> bool {
        self.procedure.scope.variable(name).is_some_and(|it| it.is(Attribute::Pointer))
    }

    /// One that is no intrinsic, as far as declarations tell.
    fn is_function(&self, name: &str) -> bool {
        let scope = &self.procedure.scope;
        callees::find(self.program, self.procedure, name).is_some()
            || !super::sharing::is_usual_intrinsic(name)
                && match scope.find(name) {
                    Some(Meaning::Variable(it)) => it.dimensions.is_empty(),
                    Some(it) => matches!(it, Meaning::External | Meaning::Unknown),
                    None => !scope.implicit.is_empty(),
                }
    }

    fn is_in_scalar(&self, parts: &[Part]) -> bool {
        let is_scalar =
            |it| self.procedure.scope.variable(it).is_some_and(|it| it.dimensions.is_empty());
        self.variable_of(&parts[0].name).is_some_and(is_scalar)
            && parts.iter().all(|it| it.arguments.is_none())
    }

    fn effect(&self, callee: &str, position: usize, argument: &Argument, passed: &str) -> Effect {
        let variable = self.variable_of(passed).and_then(|it| self.procedure.scope.variable(it));
        let scalar = variable.filter(|it| it.dimensions.is_empty());
        let is_number = scalar.is_some_and(|it| matches!(it.ty, Type::Scalar(_)));
        let is_derived = scalar.is_some_and(|it| matches!(it.ty, Type::Derived(_)));
        let found = callees::dummy(self.program, self.procedure, callee, position, argument);
        let Some((callee, dummy)) = found else { return Effect::Unknown };
        if callees::only_reads(callee, dummy) {
            return Effect::Reads;
        }
        if is_derived && callee.has_intent(dummy, "intent(out)") {
            return Effect::Sets;
        }
        let Some(body) = callee.body.as_ref().filter(|_| scalar.is_some() && self.depth < DEEPEST)
        else {
            return Effect::Unknown;
        };
        let flow = Flow::at_depth(self.program, callee, body, self.depth + 1);
        match () {
            _ if callee.lent.contains(dummy) => Effect::Unknown,
            _ if flow.surely_set.contains(dummy) && !flow.exposed.contains(dummy) => Effect::Sets,
            _ if !is_number => Effect::Unknown,
            _ if flow.written.contains(dummy) => Effect::Changes,
            _ if flow.doubtful.contains(dummy) => Effect::Unknown,
            _ => Effect::Reads,
        }
    }
}

/// What a statement does with a whole variable.
#[derive(Clone, Copy)]
pub enum Effect {
    Reads,
    /// It gets new memory, or none.
    Binds,
    Sets,
    Changes,
    Unknown,
}

pub fn passed(argument: &Argument) -> Option<&Expr> {
    match argument {
        Argument::Value(it) | Argument::Named(_, it) => Some(it),
        Argument::Range(_) => None,
    }
}

/// Those of the expressions in which a call may change a variable.
fn evaluated(stmt: &Stmt) -> Vec<&Expr> {
    match &stmt.kind {
        Kind::Assign(left, right) => vec![left, right],
        Kind::Call(_, arguments) => arguments.iter().filter_map(passed).collect(),
        Kind::If(arms) => arms.iter().flat_map(|it| &it.0).collect(),
        _ => Vec::new(),
    }
}

/// The statements that run whenever their block does.
pub fn certain(block: &[Stmt]) -> impl Iterator<Item = &Stmt> {
    block.iter().take_while(|it| !it.all().into_iter().any(jumps))
}

fn jumps(stmt: &Stmt) -> bool {
    match &stmt.kind {
        Kind::Goto(_) | Kind::Cycle(_) | Kind::Exit(_) | Kind::Return => true,
        Kind::Other(it) => !it.targets.is_empty(),
        _ => false,
    }
}

/// The names of a `BLOCK` or an `ASSOCIATE`.
pub fn declared_by(procedure: &Procedure, stmt: &Stmt) -> Vec<String> {
    entities(procedure, stmt).into_iter().map(|it| it.0.to_owned()).collect()
}

/// The same, each with the first name of its selector if that has no subscripts.
fn entities<'a>(procedure: &'a Procedure, stmt: &Stmt) -> Vec<(&'a str, Option<&'a str>)> {
    if !matches!(&stmt.kind, Kind::Other(it) if it.has_own_names) {
        return Vec::new();
    }
    let mut texts = procedure
        .unit
        .statements
        .iter()
        .skip_while(|it| it.place != stmt.place)
        .map(|it| &it.text[..]);
    let heading = texts.next().and_then(|it| group(&it[it.find('(')?..])).map_or("", |it| it.0);
    let declarations =
        texts.map_while(type_prefix).map(|it| split_once(it.1, "::").map_or(it.1, |it| it.1));
    let associated = list(heading).into_iter().filter_map(|it| split_once(it, "=>"));
    let associated = associated.map(|(own, selector)| {
        (own, name(selector).filter(|_| !selector.contains('(')).map(|it| it.0))
    });
    let declared = declarations.flat_map(list).filter_map(name).map(|it| (it.0, None));
    associated.chain(declared).collect()
}

/// The variables and calls that an expression surely evaluates, with those in their brackets.
pub fn paths(expr: &Expr) -> Vec<&[Part]> {
    match expr {
        Expr::Path(parts) => {
            let arguments = parts.iter().flat_map(|it| it.arguments.iter().flatten());
            [&parts[..]].into_iter().chain(arguments.filter_map(passed).flat_map(paths)).collect()
        }
        Expr::Unary(_, it) | Expr::Grouped(it) => paths(it),
        Expr::Binary(_, left, right) => [paths(left), paths(right)].concat(),
        _ => Vec::new(),
    }
}

/// Whether nothing but its own procedure's text can reach a variable.
pub fn is_local(procedure: &Procedure, name: &str) -> bool {
    let open = [Attribute::Shared, Attribute::Target, Attribute::Unsafe];
    procedure.scope.variable(name).is_some_and(|it| {
        it.identity.0 == procedure.scope.name && !open.iter().any(|&attribute| it.is(attribute))
    })
}
