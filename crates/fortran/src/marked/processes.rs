//! The calls to the module `parac`, and what a link must know to spread their processes over ranks.

use super::callees::{self, Reach};
use super::edits::{self, Edits};
use super::flow::{Names, passed};
use super::{Fault, File, Marks};
use crate::names::program::Procedure;
use crate::names::{Attribute, Meaning, Type, Variable};
use crate::syntax::lines::Place;
use crate::syntax::text::{name, split};
use crate::syntax::tree::{Kind, Stmt};
use crate::syntax::units::{Role, Specification};

const WAITING: [&str; 4] = ["parac_start", "parac_send", "parac_receive", "parac_barrier"];

/// A statement that calls the module. Its mark tells the runtime where it is.
pub struct Start {
    pub place: Place,
    /// That of a `parac_start` ends in the name of its subroutine.
    pub mark: String,
}

#[derive(Default)]
pub struct Facts {
    /// The symbols of its module variables and common blocks that hold only numbers.
    pub plain: Names,
    /// Whether all its output goes to the standard output, the standard error or a string.
    pub only_prints: bool,
}

fn is_waiting(procedure: &Procedure, stmt: &Stmt) -> bool {
    matches!(&stmt.kind, Kind::Call(name, _)
        if WAITING.contains(&&name[..]) && matches!(procedure.scope.find(name), Some(Meaning::Unknown)))
}

impl File<'_> {
    pub(super) fn processes(&self, marks: &mut Marks) {
        for procedure in self.program.procedures.iter().filter(|it| !it.is_pure) {
            let all = || procedure.body.iter().flatten().flat_map(Stmt::all);
            for call in all().filter(|it| is_waiting(procedure, it)) {
                let started = self.started(procedure, call);
                let kind = started.map_or("at", |name| self.prepare(procedure, call, name, marks));
                // Either the call itself, or the `IF` of which it is the action.
                let holds = |it: &&Stmt| {
                    it.place == call.place && it.all().into_iter().any(|it| std::ptr::eq(it, call))
                };
                let mut holders = all().filter(holds).filter(|it| it.all().len() <= 2);
                let Some((stmt, [first, last])) =
                    holders.find_map(|it| Some((it, edits::edges(it).ok()?)))
                else {
                    continue;
                };
                let is_renamed = |name: &str| {
                    self.statements.iter().any(|it| it.text.contains(&format!("{name}=>")))
                };
                let is_dummy = |name: &str| procedure.heading.dummies.iter().any(|it| it == name);
                let name =
                    started.filter(|it| !is_renamed(it) && !is_dummy(it)).unwrap_or_default();
                let (form, number, place) =
                    (self.source.form, marks.starts.len(), stmt.place.clone());
                let mark =
                    format!("parac_{:x}_{kind}{number}_{}_{name}", self.source.id, place.line);
                let code = |name: &str, label| {
                    edits::statements(form, &place, edits::call(name, label, &[], ""))
                };
                marks.edits.before(
                    form,
                    first,
                    stmt.label,
                    &code(&format!("parac_at{number}"), &mark),
                );
                if !std::ptr::eq(stmt, call) {
                    marks.edits.after(last, &code("parac_nowhere", "__parac_fortran_nowhere"));
                }
                marks.starts.push(Start { place, mark });
            }
        }
    }

    /// Lets a subroutine run as several processes, and gives the kind of its mark.
    fn prepare(
        &self,
        procedure: &Procedure,
        call: &Stmt,
        name: &str,
        marks: &mut Marks,
    ) -> &'static str {
        let reach = Reach::of(self.program, procedure, &Names::from([name.to_owned()]));
        let mut edits = Edits::default();
        match self.make_reentrant(&reach, &mut edits) {
            Ok(bytes) => marks.process_bytes = marks.process_bytes.max(bytes),
            Err(message) => {
                let message = format!("`{name}` cannot run as several processes: {message}");
                marks.faults.push(Fault { place: call.place.clone(), message });
            }
        }
        marks.edits.extend(&edits);
        let reach = reach.widened(self.program, self.statements);
        let only_prints = reach.named(self.program).all(callees::only_prints);
        marks.foreign.extend(reach.foreign);
        if only_prints { "start" } else { "stay" }
    }

    fn started<'s>(&self, procedure: &Procedure, stmt: &'s Stmt) -> Option<&'s str> {
        match &stmt.kind {
            Kind::Call(name, arguments) if name == WAITING[0] && is_waiting(procedure, stmt) => {
                let is_work =
                    |it: &&crate::syntax::expr::Argument| it.to_string().starts_with("work=");
                passed(arguments.iter().find(is_work).or(arguments.get(1))?)?.as_name()
            }
            _ => None,
        }
    }

    pub(super) fn facts(&self) -> Facts {
        let indirect = [Attribute::Allocatable, Attribute::Pointer, Attribute::Unsafe];
        let is_plain = |it: &Variable| {
            matches!(it.ty, Type::Scalar(_)) && !indirect.iter().any(|&own| it.is(own))
        };
        let (mut plain, mut blocks, mut are_blocks_plain) = (Names::new(), Names::new(), true);
        for Procedure { heading, scope, unit, .. } in &self.program.procedures {
            for (name, meaning) in &scope.own {
                let Meaning::Variable(variable) = meaning else { continue };
                are_blocks_plain &= !variable.is(Attribute::Shared) || is_plain(variable);
                if heading.role == Role::Module
                    && variable.identity.0 == scope.name
                    && is_plain(variable)
                {
                    plain.insert(format!("__{}_MOD_{name}", heading.name));
                }
            }
            for specification in &unit.specifications {
                if let Specification::Plain(text) = specification
                    && let Some(rest) = text.strip_prefix("common")
                {
                    let names = split(rest, b'/').into_iter().skip(1).step_by(2).filter_map(name);
                    blocks.extend(names.map(|it| format!("{}_", it.0)).chain(["__BLNK__".into()]));
                }
            }
        }
        plain.extend(blocks.into_iter().filter(|_| are_blocks_plain));
        Facts { plain, only_prints: self.program.procedures.iter().all(callees::only_prints) }
    }
}
