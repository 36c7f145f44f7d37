//! The compiler proper: preprocessed C in, rewritten C and a verdict for each loop out.

use crate::nests::{Found, search_all};
use crate::recursion::Recursions;
use crate::statements;
use parac_analysis::origins::Origins;
use parac_emit::Compiler;
use parac_front::{Dialect, FrontError};
use parac_ir::{Options, Site, Unit};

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

pub(crate) fn options_for(unit: &Unit, options: &Options) -> Options {
    Options {
        exact_float_flags: options.exact_float_flags || unit.observes_float_flags,
        strict_aliasing: options.strict_aliasing && !unit.has_aliasing_types,
        moves_mappings: unit.moves_mappings,
        ..options.clone()
    }
}
