//! The user's own file, with a directive before each loop that is parallel as it is written.

use super::callees::{self, Statics};
use super::edits::{Edits, directive, edges, is_openmp};
use super::flow::Names;
use super::probe::{self, Probe};
use super::sharing::{Sharing, Subject};
use super::{File, is_concurrent, with_file};
use crate::names::Attribute;
use crate::syntax::expr::{Expr, joined};
use crate::syntax::lines::Place;
use crate::syntax::tree::{self, Kind};
use crate::syntax::units::Role;
use crate::{Form, Lifting, Source};
use bstr::ByteSlice;
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Parac,
    OpenMp,
}

/// What the compiler proper says.
pub trait Judge {
    /// Whether `parac fc` gives threads to a loop, or to the nest of which it is part.
    fn gains(&self, place: &Place) -> bool;
    /// Whether no iteration touches an element that another one writes.
    fn is_independent(&self, probe: &Probe) -> bool;
}

#[derive(Default)]
pub struct Translation {
    pub text: Vec<u8>,
    pub marked: usize,
    /// Loops that `parac fc` runs on threads, and the translation does not.
    pub skipped: Vec<(Place, String)>,
}

/// `original` is the file before any preprocessing. None if parac cannot tell its units apart.
pub fn translate(
    source: &Source,
    original: &[u8],
    statics: &Statics,
    dialect: Dialect,
    judge: &dyn Judge,
) -> Option<Translation> {
    with_file(source, statics, |file| {
        let (mut translation, mut texts) = (Translation::default(), BTreeMap::new());
        file.each_loop(&mut |subject, why| {
            let place = &subject.stmt.place;
            let is_marked = subject.it.directive.is_some() || is_concurrent(subject.it);
            if is_marked && dialect == Dialect::Parac {
                translation.marked += 1;
                return true;
            }
            if !(judge.gains(place) || subject.it.directive.is_some())
                || why == Some(super::IS_NESTED)
            {
                return false;
            }
            match why
                .map_or_else(|| file.directive_for(subject, dialect, judge), |it| Err(it.into()))
            {
                Ok(text) => texts.insert(place.line, text).is_none(),
                Err(reason) => {
                    translation.skipped.push((place.clone(), reason));
                    false
                }
            }
        });
        translation.marked += texts.len();
        translation.text = file.write(original, dialect, &texts);
        translation
    })
}

impl File<'_> {
    fn directive_for(
        &self,
        subject: &Subject,
        dialect: Dialect,
        judge: &dyn Judge,
    ) -> Lifting<String> {
        edges(subject.stmt)?;
        if *subject.stmt.place.file != *self.source.name {
            return Err("it is in another file".into());
        }
        if subject.ranges().is_empty() || is_concurrent(subject.it) || subject.way_out().is_some() {
            return Err("only a counted `DO` that runs to its end takes the directive".into());
        }
        if subject.stmt.label.is_some() && dialect == Dialect::OpenMp {
            return Err("a jump may lead to its label".into());
        }
        if subject.it.directive.is_none() {
            prove(subject, judge)?;
        }
        let reach = subject.reach();
        let sharing = self.sharing(subject, &reach)?;
        subject.check_bounds(&sharing)?;
        match dialect {
            Dialect::Parac => parac_directive(subject, &sharing),
            Dialect::OpenMp => {
                if let Some(name) = sharing.ordered.first() {
                    return Err(format!(
                        "OpenMP would not keep the order in which it changes `{name}`"
                    ));
                }
                let bytes = self.make_reentrant(&reach, &mut Edits::default())?;
                super::fits_stack(bytes + self.bytes_of_copies(&sharing))?;
                let bodies = reach.named(self.program).flat_map(|it| it.body.iter().flatten());
                let mut all = subject.inside().chain(bodies.flat_map(tree::Stmt::all));
                if all.any(|it| matches!(&it.kind, Kind::Other(it) if it.mentions.iter().any(|it| ["write", "read"].contains(&&it[..]) || it.starts_with("print")))) {
                    return Err("OpenMP would not keep the order of its input and output".into());
                }
                Ok(format!("parallel do {}", sharing.in_openmp().join(" ")))
            }
        }
    }

    /// `-fopenmp` would move large local arrays to the stack. These are the lines before which
    /// they are saved instead.
    fn saved(&self) -> BTreeMap<u32, Names> {
        let mut saved = BTreeMap::new();
        for procedure in &self.program.procedures {
            let is_main = procedure.heading.role == Role::Program;
            let is_large = |&(name, bytes): &(&String, &u64)| {
                let own =
                    callees::static_bytes(procedure, &Statics::from([(name.clone(), *bytes)]));
                own > 0 && (is_main || own > super::STACK_BYTES && !procedure.is_pure)
            };
            let names =
                Names::from_iter(self.statics.iter().filter(is_large).map(|it| it.0.clone()));
            let first =
                procedure.unit.statements.first().filter(|it| *it.place.file == *self.source.name);
            if let Some(first) = first.filter(|_| !names.is_empty()) {
                saved.insert(super::directive::place_of(self.source, first).line, names);
            }
        }
        saved
    }

    fn write(&self, original: &[u8], dialect: Dialect, texts: &BTreeMap<u32, String>) -> Vec<u8> {
        let form = self.source.form;
        let (sentinel, saved) = match (dialect, form) {
            (Dialect::OpenMp, _) => ("!$omp", self.saved()),
            (_, Form::Free) => ("!$parac", BTreeMap::new()),
            _ => ("C$PARAC", BTreeMap::new()),
        };
        let mut text = Vec::new();
        for (number, line) in (1..).zip(original.lines_with_terminator()) {
            let newline = if line.ends_with(b"\r\n") { "\r\n" } else { "\n" };
            let margin = line[..line.len() - line.trim_ascii_start().len()].to_str_lossy();
            for name in saved.get(&number).into_iter().flatten() {
                text.extend(format!("      save {name}{newline}").bytes());
            }
            if let Some(own) = texts.get(&number) {
                text.extend(directive(form, &margin, sentinel, own.trim_end(), newline).bytes());
            }
            // The user's own lines would wake.
            if dialect == Dialect::OpenMp && is_openmp(form, line) {
                text.extend(b"! ");
            }
            text.extend(line);
        }
        text
    }
}

/// The analysis may assume what the call site tests, but a directive has no test.
fn prove(subject: &Subject, judge: &dyn Judge) -> Lifting<()> {
    let names = tree::mentions(std::slice::from_ref(subject.stmt));
    let may_overlap = |name: &&String| {
        let variable = subject.procedure.scope.variable(name);
        variable.is_some_and(|it| {
            it.is(Attribute::Pointer) || it.is(Attribute::Target) && it.is(Attribute::Dummy)
        })
    };
    if let Some(name) = names.iter().find(may_overlap) {
        return Err(format!("only a test at run time shows that `{name}` overlaps no other array"));
    }
    if let Some(parts) = subject.stores().find(|it| !subject.is_own_element(it)) {
        return Err(format!(
            "as it is written, several iterations may assign `{}`",
            Expr::Path(parts.to_vec())
        ));
    }
    let is_independent = probe::whole(subject).is_some_and(|it| judge.is_independent(&it));
    is_independent
        .then_some(())
        .ok_or("its iterations are independent only in parac's new order".into())
}

fn parac_directive(subject: &Subject, sharing: &Sharing) -> Lifting<String> {
    let private =
        Vec::from_iter(sharing.private.iter().filter(|it| !subject.counters().contains(&&it[..])));
    let mut text = "parallel".to_owned();
    if !private.is_empty() {
        text += &format!(" private({})", joined(private, ", "));
    }
    for (name, operator) in &sharing.reductions {
        text += &format!(" reduction({operator}: {name})");
    }
    for name in &sharing.ordered {
        let mut operators = ["+", "*", "max", "min", ".and.", ".or."].into_iter();
        let operator = operators.find(|it| subject.only_brings_into(name, it));
        text += &format!(
            " reduction({}: {name})",
            operator.ok_or(format!("it carries `{name}` from one iteration to the next"))?
        );
    }
    Ok(text)
}
