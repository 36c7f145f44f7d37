//! The compiler proper: preprocessed C in, rewritten C and a verdict for each loop out.

use crate::nests::{Found, search_all};
use crate::recursion::Recursions;
use crate::statements;
use parac_analysis::origins::Origins;
use parac_emit::Compiler;
use parac_front::{Dialect, FrontError};
use parac_ir::{Callee, Expr, ExprKind, Options, Site, Unit, Walk};

pub struct Compiled {
    /// `None` when there is nothing to gain.
    pub c: Option<Vec<u8>>,
    pub sites: Vec<Site>,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Front(#[from] FrontError),
    #[error("{0}")]
    Internal(String),
}

pub fn compile(
    preprocessed: &[u8],
    dialect: &Dialect,
    options: &Options,
    compiler: Compiler,
) -> Result<(Compiled, Unit), Failure> {
    let unit = parac_front::parse(preprocessed, dialect)?;
    Ok((compile_unit(preprocessed, &unit, options, compiler)?, unit))
}

pub(crate) fn compile_unit(
    preprocessed: &[u8],
    unit: &Unit,
    options: &Options,
    compiler: Compiler,
) -> Result<Compiled, Failure> {
    let options = &options_for(unit, options);
    let origins = Origins::new(unit, options);
    let mut found = search_all(unit, &origins, unit.functions.iter(), options)?;
    crate::trifles::forgo(&mut found, unit, options);
    found.extend(statements::schedule(unit, &origins, options, &found));
    let recursions = Recursions::found(preprocessed, unit, options, |_| true);
    recursions.displace(unit, &mut found.regions, &mut found.sites);
    let Found { mut regions, sites } = found;
    parac_optimize::mark_time_loops(&unit.functions, &mut regions);
    let rewrite = || parac_emit::rewrite(preprocessed, &unit.files, &regions, options, compiler);
    let c = recursions.apply(preprocessed, (!regions.is_empty()).then(rewrite), options);
    Ok(Compiled { c, sites: [sites, recursions.sites].concat() })
}

/// It fails on a mapping that a request for huge pages has divided.
pub(crate) const REMAP: &str = "mremap";

pub(crate) fn options_for(unit: &Unit, options: &Options) -> Options {
    let exact_float_flags = options.exact_float_flags || unit.observes_float_flags;
    let strict_aliasing = options.strict_aliasing && !unit.has_aliasing_types;
    let remaps = |it: &Expr| match &it.kind {
        ExprKind::Call(Callee::Function(name), _) => name == REMAP,
        _ => false,
    };
    let moves_mappings = unit.is_remapped_elsewhere
        || unit.functions.iter().any(|function| function.body.any_expr(remaps));
    Options { exact_float_flags, strict_aliasing, moves_mappings, ..options.clone() }
}
