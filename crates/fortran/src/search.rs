//! Finds the outermost statements of each procedure that can be lifted.

use crate::call_site::LEAST_TRIPS;
use crate::lift::interface::Interface;
use crate::lift::trips::Trips;
use crate::lift::{Lifted, is_reduction, lift};
use crate::liveness::Liveness;
use crate::names::Scope;
use crate::names::program::{Procedure, Program};
use crate::syntax::expr::Expr;
use crate::syntax::lines::{self, Edge, Place};
use crate::syntax::tree::{Control, Kind, Stmt};
use crate::syntax::units::units;
use crate::{Lifting, Source};
use std::collections::BTreeSet;

/// The optimizer makes one pass of no more loops.
const MOST_JOINED: usize = 4;

#[derive(Default)]
pub struct Found {
    pub nests: Vec<Nest>,
    pub refusals: Vec<Refusal>,
    /// Whether the file can read floating-point flags.
    pub uses_ieee: bool,
    /// Those that the user's marks need.
    pub edits: crate::marked::Edits,
    pub(crate) labels: BTreeSet<u32>,
}

pub struct Nest {
    /// Its functions, which follow the [`PRELUDE`](crate::PRELUDE).
    pub c: String,
    /// The one of them whose loops stand for it in a report.
    pub function: String,
    pub procedure: String,
    pub calls_libm: bool,
    pub(crate) entry: String,
    pub(crate) label: Option<u32>,
    pub(crate) edges: [Edge; 2],
    pub(crate) interface: Interface,
    /// Whether it may call only pure procedures.
    pub(crate) is_pure: bool,
    pub(crate) ends_outer_loop: bool,
}

/// A loop that stays with gfortran.
pub struct Refusal {
    pub place: Place,
    pub procedure: String,
    pub reason: String,
}

impl Nest {
    /// A message about its C, with the names that the Fortran has.
    pub fn in_fortran(&self, message: &str) -> String {
        self.interface.in_fortran(message)
    }
}

impl Found {
    /// Leaves to gfortran each nest for which there is a reason.
    pub fn refuse(&mut self, reason: impl Fn(&Nest) -> Option<String>) {
        self.nests.retain(|nest| {
            let (place, procedure) = (nest.edges[0].place.clone(), nest.procedure.clone());
            reason(nest)
                .map(|reason| self.refusals.push(Refusal { place, procedure, reason }))
                .is_none()
        });
    }
}

/// None if parac cannot tell the file's units apart.
pub fn search(source: &Source) -> Option<Found> {
    let statements = lines::statements(source)?;
    let units = units(&statements)?;
    let of_neighbour = |it| self::units(&lines::statements(it)?);
    let neighbours = Vec::from_iter(source.neighbours.iter().filter_map(of_neighbour).flatten());
    let program = Program::among(source, &neighbours, &units);
    let labels = statements.iter().filter_map(|it| it.label).collect();
    let mut found = Found { uses_ieee: program.uses_ieee, labels, ..Found::default() };
    for procedure in &program.procedures[program.first_own..] {
        let Some(body) = &procedure.body else {
            let loops = procedure
                .unit
                .statements
                .iter()
                .filter(|it| it.text.starts_with("do") && it.text.contains(','));
            let reason = "its procedure has an `ENTRY`, or a construct that parac does not know";
            found.refusals.extend(loops.map(|it| refusal(&it.place, procedure, reason.into())));
            continue;
        };
        let setting = Setting { scope: &procedure.scope, is_pure: procedure.is_pure, why: None };
        Search {
            source,
            program: &program,
            procedure,
            liveness: Liveness::of(body),
            found: &mut found,
        }
        .block(body, setting);
    }
    Some(found)
}

fn refusal(place: &Place, procedure: &Procedure, reason: String) -> Refusal {
    Refusal { place: place.clone(), procedure: procedure.heading.name.clone(), reason }
}

struct Search<'a> {
    source: &'a Source<'a>,
    program: &'a Program<'a>,
    procedure: &'a Procedure<'a>,
    liveness: Liveness,
    found: &'a mut Found,
}

/// What holds where a statement stands.
#[derive(Clone, Copy)]
struct Setting<'a> {
    scope: &'a Scope,
    is_pure: bool,
    /// The reason that nothing here may be lifted, if there is one.
    why: Option<&'a str>,
}

impl<'a> Search<'a> {
    fn block(&mut self, block: &[Stmt], setting: Setting<'a>) {
        let mut rest = block;
        while let Some(stmt) = rest.first() {
            if let Some((nest, count)) = self.neighbours(rest, setting) {
                self.found.nests.push(nest);
                rest = &rest[count..];
                continue;
            }
            rest = &rest[1..];
            let (mut own, mut inside) = (setting.why, setting);
            match &stmt.kind {
                Kind::Do(it)
                    if it.directive.as_ref().is_some_and(|it| it.starts_with("serial")) =>
                {
                    own = Some("`!$parac serial` keeps it serial");
                    inside.why = own;
                }
                Kind::Do(it) if matches!(it.control, Control::Concurrent(_)) => {
                    inside.is_pure = true;
                }
                _ if let Some(scope) = self.procedure.scope_in(stmt) => inside.scope = scope,
                Kind::Other(it) if it.has_own_names => {
                    inside.why =
                        Some("it is in a construct with names of its own, such as `SELECT TYPE`")
                }
                _ => {}
            }
            if repeats(setting.scope, stmt) {
                match own.map_or_else(
                    || self.nest(std::slice::from_ref(stmt), setting),
                    |it| Err(it.into()),
                ) {
                    Ok(nest) => {
                        self.found.nests.push(nest);
                        continue;
                    }
                    Err(reason) => {
                        self.found.refusals.push(refusal(&stmt.place, self.procedure, reason))
                    }
                }
            }
            if !matches!(stmt.kind, Kind::Where(_) | Kind::Forall(..)) && action(stmt).is_none() {
                stmt.blocks().into_iter().for_each(|inner| self.block(inner, inside));
            }
        }
    }

    /// As many of the first statements as make one nest, whose passes the optimizer may then join.
    fn neighbours(&self, block: &[Stmt], setting: Setting) -> Option<(Nest, usize)> {
        let is_marked = |it: &&Stmt| matches!(&it.kind, Kind::Do(it) if it.directive.is_some() || matches!(it.control, Control::Concurrent(_)));
        let may_join = |(at, stmt): &(usize, &Stmt)| {
            repeats(setting.scope, stmt)
                && action(stmt).is_none()
                && (*at == 0 || stmt.label.is_none())
                && !stmt.all().iter().any(is_marked)
        };
        let most = block.iter().enumerate().take(MOST_JOINED).take_while(may_join).count();
        (most > 1 && setting.why.is_none()).then_some(())?;
        // What may keep one from running must not hold the others back.
        let always_runs = |it: &&[Stmt]| {
            self.nest(it, setting)
                .is_ok_and(|it| !it.calls_libm && it.interface.conditions.is_empty())
        };
        let count =
            Some(block[..most].chunks(1).take_while(always_runs).count()).filter(|&it| it > 1)?;
        Some((self.nest(&block[..count], setting).ok()?, count))
    }

    fn nest(&self, block: &[Stmt], Setting { scope, is_pure, .. }: Setting) -> Lifting<Nest> {
        let (first, last) = (&block[0], &block[block.len() - 1]);
        let entry = format!("parac_{:x}_{}", self.source.id, self.found.nests.len());
        // Any call may lead back here, and find what a variable has kept.
        let after = self.liveness.after(last) | &self.liveness.at_entry();
        let Lifted { c, function, interface, calls_libm } =
            lift(&entry, self.program, self.procedure, scope, block, &after)?;
        let factors = &interface.trips[0];
        let trips = factors.iter().map(|it| Some(it.estimate()? as f64)).product::<Option<f64>>();
        if !self.source.force && trips.is_some_and(|it| it < LEAST_TRIPS.into()) {
            return Err(match factors.contains(&Trips::Guessed) {
                true => format!(
                    "parac cannot tell before it starts that it has {LEAST_TRIPS} iterations; give it bounds that are plain variables"
                ),
                false => format!("it has fewer than {LEAST_TRIPS} iterations"),
            });
        }
        let shared = "it is in an included file, or it ends a loop";
        let ([start, _], [_, end]) = first.span.clone().zip(last.span.clone()).ok_or(shared)?;
        let (label, edges, procedure) =
            (first.label, [start, end], self.procedure.heading.name.clone());
        let ends_outer_loop = last.ends_outer_loop;
        Ok(Nest {
            c,
            function,
            procedure,
            calls_libm,
            entry,
            label,
            edges,
            interface,
            is_pure,
            ends_outer_loop,
        })
    }
}

/// That of an `IF` statement, before which nothing can be put.
fn action(stmt: &Stmt) -> Option<&Stmt> {
    let Kind::If(arms) = &stmt.kind else { return None };
    arms[0].1.first().filter(|it| it.place == stmt.place && it.span.is_none())
}

fn repeats(scope: &Scope, stmt: &Stmt) -> bool {
    let reduces = |it: &Expr| matches!(it, Expr::Path(parts) if parts[0].arguments.is_some() && is_reduction(&parts[0].name) && scope.may_be_intrinsic(&parts[0].name));
    match &stmt.kind {
        Kind::Do(_) | Kind::Where(_) | Kind::Forall(..) => true,
        Kind::Assign(Expr::Path(parts), value) => {
            scope.rank(parts).is_some_and(|it| it > 0) || value.all().into_iter().any(reduces)
        }
        _ => action(stmt).is_some_and(|it| repeats(scope, it)),
    }
}
