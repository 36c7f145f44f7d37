//! Finds the outermost statements of each procedure that can be lifted.

use crate::lift::interface::Interface;
use crate::lift::{Lifted, lift};
use crate::liveness::Liveness;
use crate::names::program::{Procedure, Program};
use crate::syntax::expr::Expr;
use crate::syntax::lines::{self, Edge, Place};
use crate::syntax::tree::{Control, Kind, Stmt};
use crate::syntax::units::units;
use crate::{Lifting, Source};
use std::collections::BTreeSet;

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
}

/// A loop that stays with gfortran.
pub struct Refusal {
    pub place: Place,
    pub procedure: String,
    pub reason: String,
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
    let program = Program::new(source, &units);
    let labels = statements.iter().filter_map(|it| it.label).collect();
    let mut found = Found { uses_ieee: program.uses_ieee, labels, ..Found::default() };
    for procedure in &program.procedures {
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
        let why = procedure
            .is_pure
            .then_some("it is in a pure procedure, which may not call parac's code");
        Search {
            source,
            program: &program,
            procedure,
            liveness: Liveness::of(body),
            found: &mut found,
        }
        .block(body, why);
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

impl Search<'_> {
    /// `why` is the reason that nothing here may be lifted, if there is one.
    fn block(&mut self, block: &[Stmt], why: Option<&str>) {
        for stmt in block {
            let (mut own, mut inside) = (why, why);
            match &stmt.kind {
                Kind::Do(it)
                    if it.directive.as_ref().is_some_and(|it| it.starts_with("serial")) =>
                {
                    own = Some("`!$parac serial` keeps it serial");
                    inside = own;
                }
                Kind::Do(it) if matches!(it.control, Control::Concurrent(_)) => {
                    inside =
                        why.or(Some("it is in a `DO CONCURRENT`, which may not call parac's code"));
                }
                Kind::Other(it) if it.has_own_names => {
                    inside = Some("it is in a construct with names of its own, such as `BLOCK`")
                }
                _ => {}
            }
            if self.repeats(stmt) {
                match own.map_or_else(|| self.nest(stmt), |it| Err(it.into())) {
                    Ok(()) => continue,
                    Err(reason) => {
                        self.found.refusals.push(refusal(&stmt.place, self.procedure, reason))
                    }
                }
            }
            if !matches!(stmt.kind, Kind::Where(_) | Kind::Forall(..)) {
                stmt.blocks().into_iter().for_each(|inner| self.block(inner, inside));
            }
        }
    }

    fn repeats(&self, stmt: &Stmt) -> bool {
        match &stmt.kind {
            Kind::Do(_) | Kind::Where(_) | Kind::Forall(..) => true,
            Kind::Assign(Expr::Path(parts), _) => {
                let arguments = &parts[parts.len() - 1].arguments;
                let path = crate::lift::follow(&self.procedure.scope, parts).unwrap_or_default();
                path.last().is_some_and(|it| !it.dimensions.is_empty())
                    && arguments
                        .as_ref()
                        .is_none_or(|all| all.iter().any(|it| it.value().is_none()))
            }
            _ => false,
        }
    }

    fn nest(&mut self, stmt: &Stmt) -> Lifting<()> {
        let entry = format!("parac_{:x}_{}", self.source.id, self.found.nests.len());
        // Any call may lead back here, and find what a variable has kept.
        let after = self.liveness.after(stmt) | &self.liveness.at_entry();
        let Lifted { c, function, interface, calls_libm } =
            lift(&entry, self.program, self.procedure, stmt, &after)?;
        let shared =
            "it shares a line or its last statement with other code, or is in an included file";
        let (label, edges, procedure) =
            (stmt.label, stmt.edges.clone().ok_or(shared)?, self.procedure.heading.name.clone());
        self.found.nests.push(Nest {
            c,
            function,
            procedure,
            calls_libm,
            entry,
            label,
            edges,
            interface,
        });
        Ok(())
    }
}
