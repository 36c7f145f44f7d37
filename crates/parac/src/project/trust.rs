//! A file on its own takes the C library on trust. The other files of a link may show otherwise.

use std::collections::BTreeSet;

use parac_ir::{Callee, ExprKind, Unit, Walk};
use parac_normalize::CUSTOMIZERS;

use crate::pipeline::REMAP;
use crate::report::Report;

#[derive(Default)]
pub struct Doubts {
    /// The library's functions that some file calls and another defines.
    replaced: BTreeSet<String>,
    /// Those that some file calls, and that change what the others may do.
    far_reaching: BTreeSet<String>,
}

/// A stream's buffer is left out: C does not let the program look into it.
pub fn is_far_reaching(name: &str) -> bool {
    name == REMAP || CUSTOMIZERS.contains(&name) && name != "setvbuf"
}

/// The functions that a unit calls and takes for the library's.
pub fn trusted_by(unit: &Unit) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for function in &unit.functions {
        function.body.each_expr(&mut |expr| match &expr.kind {
            ExprKind::Call(Callee::Math(math), _) => names.extend([math.name()]),
            ExprKind::Call(Callee::Function(name), _) if !unit.missing.contains(name) => {
                names.extend([name.clone()]);
            }
            _ => {}
        });
    }
    for function in &unit.functions {
        names.remove(&function.name);
    }
    names
}

impl Doubts {
    pub fn of<'a>(reports: impl Iterator<Item = &'a Report> + Clone) -> Self {
        let defined: BTreeSet<_> = reports.clone().flat_map(|it| &it.defines).collect();
        let trusted = reports.flat_map(|it| &it.trusted);
        Self {
            replaced: trusted.clone().filter(|it| defined.contains(it)).cloned().collect(),
            far_reaching: trusted.filter(|it| is_far_reaching(it)).cloned().collect(),
        }
    }

    /// Whether a file was transformed without knowing of them.
    pub fn concern(&self, report: &Report) -> bool {
        report.places().any(|it| it.parallel || it.vector)
            && (!self.replaced.is_disjoint(&report.trusted)
                || !self.far_reaching.is_subset(&report.trusted))
    }

    /// For the front end alone.
    pub fn flags(&self) -> impl Iterator<Item = String> {
        self.replaced.iter().map(|name| format!("-fno-builtin-{name}"))
    }

    pub fn tell(&self, unit: &mut Unit) {
        let own: BTreeSet<_> = unit.functions.iter().map(|it| &it.name).collect();
        unit.missing.extend(self.replaced.iter().filter(|it| !own.contains(it)).cloned());
        unit.is_library_customized = self.far_reaching.iter().any(|it| it != REMAP);
        unit.is_remapped_elsewhere = self.far_reaching.contains(REMAP);
    }
}
