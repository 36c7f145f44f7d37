//! Has gfortran outline a loop's body, by way of OpenMP. parac supplies what that code calls.
//!
//! ```text
//! do i = 1, n            !$omp parallel; call loop_1; !$omp do private(t) lastprivate(i)
//!   call step(i, t)  =>  do i = 1, n
//!   s = s + t * t          call step(i, t)
//! end do                   call term(s, '+', t * t)
//!                        end do
//! ```
//!
//! The terms of a sum are noted, and added in the order of the iterations. Before any other use of
//! an ordered variable, an iteration waits until all earlier ones have ended.

use super::edits::{self, Edits, edges};
use super::flow::Names;
use super::sharing::{Sharing, Subject};
use crate::call_site::statement;
use crate::names::{Scalar, Type};
use crate::syntax::expr::{Argument, Expr, joined};
use crate::syntax::lines::{Edge, marker};
use crate::syntax::tree::{Control, Header, Kind, Range, Stmt};
use crate::{Form, Lifting};

const BOUNDS: [&str; 3] = ["parac_from", "parac_to", "parac_step"];

pub struct Outline<'a> {
    pub subject: &'a Subject<'a>,
    pub sharing: &'a Sharing,
    pub form: Form,
    /// Its place among the file's outlined loops, from 1.
    pub number: usize,
    /// The function that marks its body in the object.
    pub mark: &'a str,
}

pub struct Outlining {
    /// The edits around the loop.
    pub around: Edits,
    pub inside: Edits,
    pub waits: Vec<Wait>,
}

/// A statement that waits until all earlier iterations have ended.
#[derive(Clone)]
pub struct Wait {
    pub line: u32,
    /// The variable for whose sake.
    pub name: String,
    /// Whether nothing in the body comes before it.
    pub is_first: bool,
}

/// An operator, and what it brings in.
type Term<'a> = (&'static str, &'a Expr);

impl Outline<'_> {
    pub fn edits(&self) -> Lifting<Outlining> {
        let Self { subject: Subject { stmt, it, .. }, sharing, form, .. } = *self;
        let [first, last] = edges(stmt)?;
        let code = |texts: Vec<String>| edits::statements(form, &stmt.place, texts);
        let omp =
            |text: &str| marker(&stmt.place) + &edits::directive(form, "", "!$omp", text, "\n");
        let (mut around, mut inside) = (Edits::default(), Edits::default());
        let [mut before, mut loops, mut after, mut end] = [const { String::new() }; 4];
        match &it.control {
            Control::Concurrent(header) => {
                self.subject.check_bounds(sharing)?;
                let heading = self.heading(first, "concurrent(")?;
                around.remove(first.index..=heading.0.index);
                let (opening, closing) = self.plain_loops(header, heading.1);
                (loops, after) = (code(opening), code(closing));
            }
            Control::Counted(range @ Range { counter, from, .. }) => {
                let mut from = from.to_string();
                // Each thread would compute the bounds, while others already run the body.
                if let Err(why) = self.subject.check_bounds(sharing) {
                    let heading = self.heading(first, &format!("{counter}=")).map_err(|_| why)?;
                    around.remove(first.index..=heading.0.index);
                    let bounds = Vec::from_iter(BOUNDS.into_iter().zip(range.exprs()));
                    let selectors =
                        bounds.iter().map(|(name, value)| format!("{name} => ({value})"));
                    before = code(vec![format!("associate ({})", joined(selectors, ", "))]);
                    let range =
                        format!("{counter} = {}", joined(bounds.iter().map(|it| it.0), ", "));
                    loops = code(vec![self.opening(heading.1, &range)]);
                    (from, end) = (BOUNDS[0].into(), code(vec!["end associate".into()]));
                }
                // A loop with no iteration sets its counter too.
                if sharing.last.contains(counter) {
                    before += &code(vec![format!("{counter} = {from}")]);
                }
            }
            Control::While(_) => {}
        }
        // Inner counters would be private to the whole region.
        let shared = &(&sharing.ordered | &sharing.first) | &sharing.last;
        let shared = (!shared.is_empty()).then(|| format!(" shared({})", joined(shared, ", ")));
        before +=
            &omp(&format!("parallel num_threads({}){}", self.number, shared.unwrap_or_default()));
        // A `BLOCK` right after the directive would be the whole region.
        before += &code(vec!["continue".into()]);
        before += &code(edits::call(&format!("parac_loop{}", self.number), self.mark, &[], ""));
        let (depth, clauses) = (self.subject.ranges().len(), sharing.in_openmp().join(" "));
        before += &omp(&format!("do schedule(monotonic: dynamic) collapse({depth}) {clauses}"));
        around.before(form, first, stmt.label, &(before + &loops));
        around.after(last, &(after + &omp("end do nowait") + &omp("end parallel") + &end));
        around.silences_openmp = true;
        let waits = self.order_all(&it.body, &mut inside)?;
        Ok(Outlining { around, inside, waits })
    }

    /// The last line of the `DO` statement, and the label at which its loop ends.
    fn heading(&self, first: &Edge, control: &str) -> Lifting<(&Edge, &str)> {
        let own =
            self.subject.heading(first).filter(|it| !it.text.contains("''")).and_then(|own| {
                let name = self.subject.it.name.as_ref().map_or(0, |it| it.len() + 1);
                let (terminal, _) =
                    own.text.get(name..)?.strip_prefix("do")?.split_once(control)?;
                Some((edits::whole_lines(own)?[1], terminal.trim_end_matches(',')))
            });
        own.ok_or("its `DO` shares a line with other code, or holds a string".into())
    }

    fn opening(&self, terminal: &str, range: &str) -> String {
        let name = self.subject.it.name.as_ref().map(|it| format!("{it}: ")).unwrap_or_default();
        format!("{name}do {terminal} {range}")
    }

    /// The first counter is the innermost, as in gfortran's own order.
    fn plain_loops(&self, header: &Header, terminal: &str) -> (Vec<String>, Vec<String>) {
        let range = |it: &Range| format!("{} = {}", it.counter, joined(it.exprs(), ", "));
        let outer = header.ranges[1..].iter().rev();
        let mut opening = Vec::from_iter(outer.clone().map(|it| format!("do {}", range(it))));
        opening.push(self.opening(terminal, &range(&header.ranges[0])));
        opening.extend(header.mask.iter().map(|it| format!("if (.not. ({it})) cycle")));
        (opening, outer.map(|_| "end do".into()).collect())
    }

    fn is_ordered(&self, names: Names) -> bool {
        !names.is_disjoint(&self.sharing.ordered)
    }

    fn order_all<'s>(
        &self,
        block: impl IntoIterator<Item = &'s Stmt>,
        edits: &mut Edits,
    ) -> Lifting<Vec<Wait>> {
        let waits = block.into_iter().map(|it| self.order(it, edits));
        Ok(waits.collect::<Lifting<Vec<_>>>()?.concat())
    }

    fn order(&self, stmt: &Stmt, edits: &mut Edits) -> Lifting<Vec<Wait>> {
        let used = |it: &Stmt| {
            let mut names = it.reads().into_iter().chain(it.assigns().map(str::to_owned));
            names.find(|it| self.sharing.ordered.contains(it))
        };
        let Some(name) = stmt.all().into_iter().find_map(used) else { return Ok(Vec::new()) };
        let terminal = self.terminal(stmt);
        let [first, last] = terminal.map_or_else(|| edges(stmt).map(<[_; 2]>::each_ref), Ok)?;
        let label = stmt.label.filter(|_| terminal.is_none());
        if let Some(texts) = self.deferred(stmt) {
            let end =
                terminal.map(|_| statement(self.form, stmt.label, "continue")).unwrap_or_default();
            edits.before(
                self.form,
                first,
                label,
                &(edits::statements(self.form, &stmt.place, texts) + &end),
            );
            edits.remove(first.index..=last.index);
            return Ok(Vec::new());
        }
        let takes_calls = match &stmt.kind {
            Kind::Do(it) => !matches!(it.control, Control::Concurrent(_)),
            kind => matches!(kind, Kind::If(_)),
        };
        if takes_calls && used(stmt).is_none() {
            let mut finer = edits.clone();
            if let Ok(waits) = self.order_all(stmt.blocks().into_iter().flatten(), &mut finer) {
                *edits = finer;
                return Ok(waits);
            }
        }
        edits.before(self.form, first, label, &edits::statements(self.form, &stmt.place, turn()));
        let is_first = std::ptr::eq(stmt, &self.subject.it.body[0]);
        Ok(vec![Wait { line: stmt.place.line, name, is_first }])
    }

    /// The lines of a statement whose label only ends a loop, and so must stay last.
    fn terminal(&self, stmt: &Stmt) -> Option<[&Edge; 2]> {
        let label = stmt.label.filter(|_| {
            edges(stmt).is_err() && stmt.all().iter().all(|it| it.place == stmt.place)
        })?;
        let is_target = self.subject.inside().any(|it| match &it.kind {
            Kind::Goto(own) => *own == label,
            kind => matches!(kind, Kind::Other(it) if it.targets.contains(&label)),
        });
        let own = self
            .subject
            .procedure
            .unit
            .statements
            .iter()
            .find(|it| it.label == Some(label) && !is_target)?;
        edits::whole_lines(own)
    }

    /// What stands for a statement that only brings terms into an ordered variable.
    fn deferred(&self, stmt: &Stmt) -> Option<Vec<String>> {
        let is_spelled = |it: &Expr| !it.to_string().contains(['\'', '?']);
        let is_free = |it: &Expr| is_spelled(it) && !self.is_ordered(it.mentions());
        let (target, value) = match &stmt.kind {
            Kind::Assign(target, value) => (target, value),
            Kind::If(arms)
                if let [(Some(test), body)] = &arms[..]
                    && let [only] = &body[..] =>
            {
                let inner = self
                    .deferred(only)
                    .filter(|_| is_free(test) && only.edges.is_none() && only.label.is_none())?;
                return Some(
                    [vec![format!("if ({test}) then")], inner, vec!["end if".into()]].concat(),
                );
            }
            _ => return None,
        };
        let Expr::Path(parts) = target else { return None };
        let terms = terms(target, value)
            .filter(|all| !all.is_empty() && all.iter().all(|it| is_free(it.1)))?;
        let subscripts = Vec::from_iter(parts.iter().flat_map(|it| it.arguments.iter().flatten()));
        subscripts.iter().all(|it| is_free(&Expr::Unknown(it.to_string()))).then_some(())?;
        let selectors =
            terms.iter().enumerate().map(|(at, it)| format!("parac_t{at} => ({})", it.1));
        let mut partial = target.to_string();
        let partials = Vec::from_iter(terms.iter().enumerate().map(|(at, it)| {
            partial = format!("({partial} {} parac_t{at})", it.0);
            partial.clone()
        }));
        let mut texts = vec![format!("associate ({})", joined(selectors, ", "))];
        let in_turn = [turn(), vec![format!("{target} = {partial}")]].concat();
        let is_scalar = |it: &&Argument| {
            it.value().is_some_and(|it| {
                it.mentions().iter().all(|name| {
                    !self.subject.is_array(name)
                        || !it.to_string().contains(':') && it.as_name().is_none()
                })
            })
        };
        let variable = self.subject.procedure.scope.variable(&parts[0].name)?;
        let is_one_real = parts.len() == 1
            && matches!(variable.ty, Type::Scalar(Scalar::Real(4 | 8)))
            && subscripts.len() == variable.dimensions.len()
            && subscripts.iter().all(is_scalar)
            && !["kind", "real", "int"].iter().any(|it| target.mentions().contains(*it));
        if is_one_real {
            texts.extend(["block", "intrinsic kind, real, int"].map(str::to_owned));
            texts.push(format!("if (kind({partial}) > 8) then"));
            texts.extend(in_turn.into_iter().chain(["else".into()]));
            for (at, (term, partial)) in terms.iter().zip(partials).enumerate() {
                texts.extend(note(target, at, term.0, &partial));
            }
            texts.extend(["end if", "end block"].map(str::to_owned));
        } else {
            texts.extend(in_turn);
        }
        texts.push("end associate".into());
        Some(texts)
    }
}

fn turn() -> Vec<String> {
    edits::call("parac_turn", "__parac_fortran_turn", &[], "")
}

/// `partial` is the value so far, whose kind is that of the operation.
fn note(target: &Expr, at: usize, operator: &str, partial: &str) -> Vec<String> {
    let declarations = [
        "type(*) :: at",
        "integer(4), value :: bytes",
        "integer(4), value :: operation",
        "integer(4), value :: width",
        "integer(4), value :: position",
        "real(8), value :: term",
    ];
    let (operation, term) =
        (operator.as_bytes()[0], format!("real(real(parac_t{at}, kind({partial})), 8)"));
    let arguments = format!(
        "{target}, int(kind({target}), 4), {operation}_4, int(kind({partial}), 4), {at}_4, {term}"
    );
    edits::call("parac_term", "__parac_fortran_term", &declarations, &arguments)
}

fn terms<'a>(target: &Expr, value: &'a Expr) -> Option<Vec<Term<'a>>> {
    match value {
        _ if value == target => Some(Vec::new()),
        Expr::Binary(operator @ ("+" | "*"), left, right) if **right == *target => {
            Some(vec![(operator, left)])
        }
        Expr::Binary(operator @ ("+" | "-" | "*" | "/"), left, right) => {
            Some([terms(target, left)?, vec![(operator, right)]].concat())
        }
        _ => None,
    }
}
