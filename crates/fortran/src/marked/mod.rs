//! What the user has marked: `!$parac parallel`, `DO CONCURRENT`, and the calls to the module `parac`.

mod callees;
mod collisions;
mod definitions;
mod directive;
mod edits;
mod enclosure;
mod flow;
mod outline;
mod probe;
mod processes;
mod reductions;
mod sharing;
pub mod timing;
pub mod translation;

use crate::liveness::Liveness;
use crate::names::program::{Procedure, Program};
use crate::syntax::lines::{self, Place, Statement, physical_lines};
use crate::syntax::tree::{Control, Do, Kind, Stmt};
use crate::syntax::units::units;
use crate::{Found, Lifting, Nest, Source, Wanted};
use callees::Reach;
pub use callees::Statics;
pub(crate) use callees::find as find_callee;
use directive::{Clauses, Directive};
pub use edits::Edits;
use enclosure::Enclosure;
use flow::Names;
pub use outline::Wait;
use outline::{Outline, Outlining};
pub use probe::Probe;
pub use processes::{Facts, Start};
use sharing::{Sharing, Subject};
use std::cell::Cell;
use std::ops::RangeInclusive;

/// What private copies and callees' arrays may take of a thread's stack, which is usually 8 MB.
pub const STACK_BYTES: u64 = 3 << 20;

/// Why a loop needs no threads of its own.
pub const IS_NESTED: &str = "a loop around it is parallel";

/// An error of the user's.
#[derive(Debug)]
pub struct Fault {
    pub place: Place,
    pub message: String,
}

#[derive(Default)]
pub struct Marks {
    pub faults: Vec<Fault>,
    pub loops: Vec<Marked>,
    pub starts: Vec<Start>,
    /// The most that the large local arrays of one process take of its stack.
    pub process_bytes: u64,
    /// Those that do not depend on which loops are outlined.
    pub edits: Edits,
    pub facts: Facts,
    /// The names by which its loops and processes may reach other files.
    pub foreign: Names,
}

pub struct Marked {
    pub place: Place,
    pub procedure: String,
    /// Where its directive is. A `DO CONCURRENT` needs none.
    pub directive: Option<Place>,
    /// The arrays that its iterations share.
    pub shared: Names,
    pub probes: Vec<Probe>,
    /// Or why it stays serial.
    pub outlined: Lifting<Outlined>,
}

pub struct Outlined {
    /// What it passes as its number of threads.
    pub number: usize,
    /// The symbol that its body calls first.
    pub mark: String,
    pub edits: Edits,
    pub waits: Vec<Wait>,
    lines: RangeInclusive<usize>,
    inside: Edits,
}

/// A file, with its names resolved.
struct File<'a> {
    source: &'a Source<'a>,
    statements: &'a [Statement],
    program: &'a Program<'a>,
    statics: &'a Statics,
    includes_openmp: bool,
}

/// None if parac cannot tell the file's units apart. `entries` are the names by which the loops
/// and processes of other files may call into it.
pub fn marks(source: &Source, statics: &Statics, entries: &Names) -> Option<Marks> {
    with_file(source, statics, |file| {
        let faults = directive::faults(source, file.statements);
        let mut marks = Marks { faults, facts: file.facts(), ..Marks::default() };
        file.each_loop(&mut |subject, why| file.mark(subject, why, &mut marks));
        file.note_unread(&mut marks);
        file.processes(&mut marks);
        let mut edits = Edits::default();
        let called = Reach::from_outside(file.program, entries);
        if file.make_reentrant(&called, &mut edits).and_then(fits_stack).is_ok() {
            marks.edits.extend(&edits);
        }
        marks
    })
}

fn with_file<T>(source: &Source, statics: &Statics, work: impl FnOnce(&File) -> T) -> Option<T> {
    let includes_openmp = Cell::new(false);
    let read = |wanted: Wanted| {
        let text = (source.read)(wanted)?;
        let has_openmp = || physical_lines(&text).any(|it| edits::is_openmp(source.form, it));
        includes_openmp
            .set(includes_openmp.get() || matches!(wanted, Wanted::Include(_)) && has_openmp());
        Some(text)
    };
    let statements = &lines::statements(&Source { read: &read, ..*source })?;
    let units = units(statements)?;
    let program = &Program::new(source, &units);
    Some(work(&File {
        source,
        statements,
        program,
        statics,
        includes_openmp: includes_openmp.get(),
    }))
}

/// Is given a loop and any reason why it must stay serial, and tells whether it has taken it.
type Visit<'v> = &'v mut dyn FnMut(&Subject, Option<&str>) -> bool;

impl File<'_> {
    fn each_loop(&self, visit: Visit) {
        for procedure in &self.program.procedures {
            let Some(body) = &procedure.body else { continue };
            let why = procedure.is_pure.then_some("it is in a pure procedure");
            self.block(procedure, &Liveness::of(body), body, &Enclosure::default(), why, visit);
        }
    }

    fn block(
        &self,
        procedure: &Procedure,
        liveness: &Liveness,
        block: &[Stmt],
        enclosure: &Enclosure,
        why: Option<&str>,
        visit: Visit,
    ) {
        for stmt in block {
            let (mut inside, mut inner_enclosure) = (why, None);
            if let Kind::Do(it) = &stmt.kind {
                let clauses = &match it.directive.as_deref().map(Directive::parse) {
                    Some(Ok(Directive::Parallel(clauses))) => clauses,
                    Some(_) => continue,
                    None => Clauses::default(),
                };
                let mut after = liveness.after(stmt) | &liveness.at_entry();
                let is_seen = |name: &String| {
                    !flow::is_local(procedure, name)
                        || procedure.lent.contains(name)
                        || procedure
                            .heading
                            .dummies
                            .iter()
                            .chain(&procedure.heading.result)
                            .any(|it| it == name)
                };
                after.extend(
                    crate::syntax::tree::mentions(std::slice::from_ref(stmt))
                        .into_iter()
                        .filter(is_seen),
                );
                let subject = Subject {
                    program: self.program,
                    procedure,
                    stmt,
                    it,
                    clauses,
                    after: &after,
                    enclosure,
                };
                if visit(&subject, why) {
                    inside = Some(IS_NESTED);
                } else if is_concurrent(it) {
                    inside = why.or(Some("it is in a `DO CONCURRENT` that is not outlined"));
                }
            } else if let Kind::Other(it) = &stmt.kind
                && it.has_own_names
            {
                inner_enclosure = enclosure.within(procedure, stmt, it);
                let unknown = "it is in a construct whose names parac cannot list";
                inside = why.or(inner_enclosure.is_none().then_some(unknown));
            }
            let enclosure = inner_enclosure.as_ref().unwrap_or(enclosure);
            for inner in stmt.blocks() {
                self.block(procedure, liveness, inner, enclosure, inside, visit);
            }
        }
    }

    /// The directives of procedures that parac does not understand.
    fn note_unread(&self, marks: &mut Marks) {
        for procedure in self.program.procedures.iter().filter(|it| it.body.is_none()) {
            let is_marked =
                |it: &&Statement| it.directive.as_ref().is_some_and(|it| it != "serial");
            marks.loops.extend(procedure.unit.statements.iter().filter(is_marked).map(|it| {
                Marked {
                    place: it.place.clone(),
                    procedure: procedure.heading.name.clone(),
                    directive: Some(directive::place_of(self.source, it)),
                    shared: Names::new(),
                    probes: Vec::new(),
                    outlined: Err(
                        "its procedure has an `ENTRY`, or a construct that parac does not know"
                            .into(),
                    ),
                }
            }));
        }
    }

    fn directive_of(&self, subject: &Subject) -> Option<Place> {
        subject.it.directive.as_ref()?;
        let own = self
            .statements
            .iter()
            .find(|it| it.place == subject.stmt.place && it.directive.is_some());
        own.map(|it| directive::place_of(self.source, it))
    }

    fn mark(&self, subject: &Subject, why: Option<&str>, marks: &mut Marks) -> bool {
        let directive = self.directive_of(subject);
        if directive.is_none() && !is_concurrent(subject.it) {
            return false;
        }
        if let Some(place) = &directive
            && let Err(message) = refute(subject, why.is_none())
        {
            marks.faults.push(Fault { place: place.clone(), message });
            return false;
        }
        let reach = subject.reach();
        let outlined = why.map_or_else(
            || self.outline(subject, &reach, marks.loops.len() + 1),
            |it| Err(it.into()),
        );
        let is_taken = outlined.is_ok();
        marks.foreign.extend(reach.foreign);
        let probes = [probe::whole, probe::skeleton].into_iter().filter_map(|it| it(subject));
        marks.loops.push(Marked {
            place: subject.stmt.place.clone(),
            procedure: subject.procedure.heading.name.clone(),
            directive,
            shared: subject.shared_arrays(),
            probes: probes.collect(),
            outlined,
        });
        is_taken
    }

    fn sharing(&self, subject: &Subject, reach: &Reach) -> Lifting<Sharing> {
        let sharing = subject.sharing(reach)?;
        if subject.it.directive.is_none() && is_concurrent(subject.it) {
            subject.check_for_scratch(&sharing)?;
        }
        if subject.ranges().len() > 1 && !sharing.ordered.is_empty() {
            return Err("it has a sum over several counters, whose order gfortran chooses".into());
        }
        Ok(sharing)
    }

    fn outline(&self, subject: &Subject, reach: &Reach, number: usize) -> Lifting<Outlined> {
        if self.includes_openmp {
            return Err("an included file has OpenMP lines".into());
        }
        let (sharing, form) = (&self.sharing(subject, reach)?, self.source.form);
        let mark = format!("parac_{:x}_loop{number}_{}", self.source.id, subject.stmt.place.line);
        let Outlining { around: mut edits, inside, waits } =
            Outline { subject, sharing, form, number, mark: &mark }.edits()?;
        fits_stack(self.make_reentrant(reach, &mut edits)? + self.bytes_of_copies(sharing))?;
        edits.extend(&inside);
        let [first, last] = edits::edges(subject.stmt)?;
        Ok(Outlined { number, mark, edits, waits, lines: first.index..=last.index, inside })
    }

    fn bytes_of_copies(&self, sharing: &Sharing) -> u64 {
        let copies = sharing.private.iter().chain(sharing.reductions.keys());
        copies.filter_map(|it| self.statics.get(it)).sum()
    }

    /// Makes the callees recursive whose local arrays would be static, and gives their bytes.
    fn make_reentrant(&self, reach: &Reach, edits: &mut Edits) -> Lifting<u64> {
        let mut bytes = 0;
        for callee in reach.widened(self.program, self.statements).named(self.program) {
            let (own, name) = (callees::static_bytes(callee, self.statics), &callee.heading.name);
            let Some(heading) = self.heading_of(callee).filter(|_| own > 0) else { continue };
            if heading.text.contains("recursive") {
                continue;
            }
            let first = heading.first.as_ref().filter(|it| {
                it.semicolon.is_none()
                    && heading.label.is_none()
                    && !heading.text.contains("elemental")
            });
            let first = first.ok_or(format!("`{name}` has a large local array, which all of its calls share; make it allocatable"))?;
            edits.prefix(self.source.form, first, "recursive");
            bytes += own;
        }
        Ok(bytes)
    }

    fn heading_of(&self, procedure: &Procedure) -> Option<&Statement> {
        let start = procedure.unit.statements.first()?;
        let own = self
            .statements
            .iter()
            .position(|it| it.place == start.place && it.text == start.text)?;
        let openings =
            ["subroutine", "function"].map(|it| format!("{it}{}", procedure.heading.name));
        let opens = |text: &str, opening: &String| {
            text.split_once(opening)
                .is_some_and(|it| it.0 != "end" && (it.1.is_empty() || it.1.starts_with('(')))
        };
        self.statements[..own]
            .iter()
            .rfind(|it| openings.iter().any(|opening| opens(&it.text, opening)))
    }
}

fn fits_stack(bytes: u64) -> Lifting<()> {
    (bytes <= STACK_BYTES).then_some(()).ok_or(format!(
        "its private arrays and those of its callees take {} MB, too much for a thread's stack; make them allocatable",
        bytes.div_ceil(1 << 20)
    ))
}

fn is_concurrent(it: &Do) -> bool {
    matches!(it.control, Control::Concurrent(_))
}

/// What is wrong with a directive, as far as the text alone shows.
fn refute(subject: &Subject, knows_names: bool) -> Lifting<()> {
    if subject.ranges().is_empty() {
        return Err("a parallel loop must count, and a `DO WHILE` does not".into());
    }
    if knows_names {
        subject.clauses.check(subject)?;
    }
    if let Some(stmt) = subject.way_out() {
        return Err(format!("the loop is not parallel: line {} jumps out of it", stmt.place.line));
    }
    let scalar = subject.carried_scalar().map(|(name, [written, read])| format!(
        "`{name}` is written at line {written}, and read at line {read} in a later iteration; if it is a sum, add `reduction(+: {name})`"
    ));
    let collision = || {
        let is_known =
            subject.knows_its_names() && subject.reach().shared_write(subject.program).is_none();
        is_known.then(|| collisions::find(subject, &subject.classify()))?
    };
    scalar
        .or_else(collision)
        .map_or(Ok(()), |it| Err(format!("the loop carries a dependence: {it}")))
}

impl Outlined {
    /// Whether a nest starts with this loop.
    pub fn is(&self, nest: &Nest) -> bool {
        nest.edges[0].index == *self.lines.start()
    }

    /// Whether it is the nest, or part of it.
    pub fn is_in(&self, nest: &Nest) -> bool {
        (nest.edges[0].index..=nest.edges[1].index).contains(self.lines.start())
    }

    /// A nest inside it would use ordered variables out of turn.
    pub fn add_to(&self, found: &mut Found) {
        found.refuse(|nest| {
            (!self.is_in(nest) && self.inside.touches(nest.edges[0].index..=nest.edges[1].index))
                .then(|| "it uses a variable that keeps the order of the loop around it".into())
        });
        found.edits.extend(&self.edits);
    }
}
