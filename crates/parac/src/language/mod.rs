//! `.parac` files. The back end never sees one. It gets a stand-in, serial C with the same lines,
//! for its messages and side files, and the lowered text for the code.

mod loops;
mod marked_c;
mod methods;
mod report;
mod residence;
mod stand_in;
mod translation;
mod twins;

use anyhow::{Result, bail};
use parac_analysis::processes::{self, Publishing};
use parac_emit::language::{Lowered, lower};
use parac_front::{Dialect, Marked, Masked};
use parac_ir::{Diagnostic, Options, Severity};

use crate::checks;
use crate::containment::contain;
use crate::pipeline::{Compiled, Failure};
use crate::project::Record;
use crate::session::Session;
use crate::target::Reach;
use residence::Whereabouts;

pub use marked_c::compile_marked_c;
pub use methods::plan_methods;
pub use report::Rejected;
pub use stand_in::{is_parac, preprocessor_words, substitute};
pub use translation::{translate, with_program};

/// A `.parac` file after the preprocessor.
pub struct Program {
    preprocessed: Vec<u8>,
    masked: Masked,
}

/// Plain C for the whole file, and the verdicts on its loops. Warnings go to the user.
pub fn compile(session: &Session, program: &Program) -> Result<Compiled> {
    Ok(compile_and_place(session, program)?.0)
}

/// The same, with the verdicts as a report, which also says where processes and goals run.
pub fn record(session: &Session, program: &Program) -> Result<(Option<Vec<u8>>, Record)> {
    let (Compiled { c, sites }, whereabouts) = compile_and_place(session, program)?;
    let mut record = Record::of_sites(&sites);
    whereabouts.add_to(&mut record.report);
    Ok((c, record))
}

fn compile_and_place(session: &Session, program: &Program) -> Result<(Compiled, Whereabouts)> {
    let (line, target) = (&session.line, session.target()?);
    if !target.runs_runtime() {
        bail!("PARAC needs parac's runtime: {}", target.obstacle().unwrap_or_default());
    }
    let (dialect, options) = (target.dialect(line), target.options(line));
    let publishing = match line.has("-fsanitize=thread") {
        true => Publishing::AtEachStore,
        false => Publishing::AtEndsOfCountedLoops,
    };
    let (lowered, whereabouts, mut diagnostics) =
        contain(|| to_c(&program.masked, &dialect, &options, publishing))?;
    if line.has("-w") {
        diagnostics.retain(Diagnostic::is_error);
    } else if line.matching("-Werror -Wno-error").last().is_some_and(|it| it.name == "-Werror") {
        diagnostics.iter_mut().for_each(|it| it.severity = Severity::Error);
    }
    report::tell(&program.preprocessed, diagnostics)?;

    if line.simulated && !line.check {
        return Ok((session.charged(&lowered.c)?, whereabouts));
    }
    let reach = session.reach()?;
    let mut compiled =
        contain(|| loops::rewrite(&lowered, &dialect, &options, target.compiler(), &reach))?;
    if line.check {
        debug_assert!(matches!(reach, Reach::Nowhere(_)));
        compiled.c = Some(checks::insert(session, &lowered.c)?);
    }
    Ok((session.settle(compiled)?, whereabouts))
}

/// The text means nothing if one of the diagnostics is an error.
fn to_c(
    masked: &Masked,
    dialect: &Dialect,
    options: &Options,
    publishing: Publishing,
) -> Result<(Lowered, Whereabouts, Vec<Diagnostic>), Failure> {
    let Marked { unit, markup, errors } = parac_front::parse_marked(masked, dialect)?;
    if !errors.is_empty() {
        return Ok((Lowered::default(), Whereabouts::default(), errors));
    }
    let (mut sharing, mut diagnostics) = processes::analyze(&markup, &masked.text, publishing);
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Ok((Lowered::default(), Whereabouts::default(), diagnostics));
    }
    for warning in loops::carried_dependences(&unit, &markup, options) {
        if diagnostics.iter().all(|it| it.place != warning.place) {
            diagnostics.push(warning);
        }
    }
    sharing.residences =
        options.ranks.then(|| processes::residences(&markup, &masked.text, &sharing));
    let refusals =
        sharing.residences.iter().flat_map(|it| methods::errors(&masked.text, &markup, it));
    diagnostics.extend(refusals);
    let whereabouts =
        sharing.residences.as_ref().map(|it| Whereabouts::of(&masked.text, &markup, it));
    Ok((lower(&masked.text, &markup, &sharing), whereabouts.unwrap_or_default(), diagnostics))
}
