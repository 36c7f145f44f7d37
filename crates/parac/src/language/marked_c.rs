//! C in which parac has put a `parallel_for` on the user's word. It has no processes, so no loop
//! waits for one, whatever it calls.

use anyhow::Result;
use parac_analysis::processes::{self, Publishing};
use parac_emit::language::lower;
use parac_front::{Marked, Masked};
use parac_ir::Diagnostic;
use parac_ir::sharing::Duty;

use super::loops;
use crate::containment::contain;
use crate::pipeline::Compiled;
use crate::session::Session;
use crate::target::Reach;

/// Gives the first error, if the text has any.
pub fn compile_marked_c(session: &Session, text: &[u8]) -> Result<Result<Compiled, Diagnostic>> {
    let (line, target) = (&session.line, session.target()?);
    let (dialect, options) = (target.dialect(line), target.options(line));
    let masked = match Masked::new(text) {
        Ok(masked) => masked,
        Err(mut errors) => return Ok(Err(errors.remove(0))),
    };
    Ok(contain(|| {
        let Marked { markup, errors, .. } = parac_front::parse_marked(&masked, &dialect)?;
        if let Some(error) = errors.into_iter().next() {
            return Ok(Err(error));
        }
        let (mut sharing, diagnostics) =
            processes::analyze(&markup, &masked.text, Publishing::AtEndsOfCountedLoops);
        if let Some(error) = diagnostics.into_iter().find(Diagnostic::is_error) {
            return Ok(Err(error));
        }
        sharing.duties.fill(Duty::Nothing);
        sharing.atomic.clear();
        sharing.fenced.clear();
        sharing.bodies.values_mut().for_each(|body| body.may_wait = false);
        let lowered = lower(&masked.text, &markup, &sharing);
        loops::rewrite(&lowered, &dialect, &options, target.compiler(), &Reach::Everywhere).map(Ok)
    })?)
}
