//! A file on its own takes the C library on trust. The other files of a link may show otherwise.

use std::collections::BTreeSet;

use object::{Object, ObjectSymbol};
use parac_front::{JUMP_FROM_HANDLER, is_jump, sets_handler};
use parac_ir::{Callee, ExprKind, Unit, Walk};
use parac_normalize::CUSTOMIZERS;

use crate::elf::{Elf, Symbols};
use crate::report::Report;

#[derive(Default)]
pub struct Doubts {
    /// The library's functions that some file calls, and that another file or a flag replaces.
    replaced: BTreeSet<String>,
    /// Those that some file calls, and that change what the others may do.
    far_reaching: BTreeSet<String>,
    jumps_from_handler: bool,
}

/// A stream's buffer is left out: C does not let the program look into it.
fn is_far_reaching(name: &str) -> bool {
    name == Unit::REMAP || CUSTOMIZERS.contains(&name) && name != "setvbuf"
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
    /// `objects` are the program's own, and `redirected` the names that flags may bind elsewhere.
    pub fn of(objects: &[&Symbols], redirected: &BTreeSet<String>, reports: &[Report]) -> Self {
        let defined = objects.iter().flat_map(|it| it.strong.iter().chain(&it.weak));
        let defined = defined.chain(redirected).map(String::as_str).collect();
        let called = objects.iter().flat_map(|it| &it.undefined).map(String::as_str);
        // The runtime sets handlers too, and the front end has cleared each file that holds it.
        let jumps_from_handler = objects.iter().filter(|it| !it.holds_runtime()).any(|it| {
            [is_jump, sets_handler].iter().all(|is| it.undefined.iter().any(|name| is(name)))
        });
        Self { jumps_from_handler, ..Self::of_names(defined, called, reports) }
    }

    /// Holds all that [`Self::of`] would find, from the link's output alone.
    pub fn suspected(output: &[u8], reports: &[Report]) -> Self {
        let Ok(output) = Elf::parse(output) else { return Self::default() };
        let (mut defined, mut named) = (BTreeSet::new(), BTreeSet::new());
        for symbol in output.symbols().chain(output.dynamic_symbols()) {
            let name = symbol.name().unwrap_or_default();
            named.insert(name);
            let reached = name.strip_prefix("__wrap_").unwrap_or(name);
            defined.extend((!symbol.is_undefined()).then_some(reached));
        }
        // Without a symbol table nothing is ruled out, and this doubt concerns every file.
        let jumps_from_handler =
            output.symbol_table().is_none() || named.iter().any(|it| is_jump(it));
        Self { jumps_from_handler, ..Self::of_names(defined, named.into_iter(), reports) }
    }

    fn of_names<'a>(
        defined: BTreeSet<&str>,
        called: impl Iterator<Item = &'a str>,
        reports: &[Report],
    ) -> Self {
        let trusted = reports.iter().flat_map(|it| &it.trusted);
        Self {
            replaced: trusted.filter(|it| defined.contains(&it[..])).cloned().collect(),
            far_reaching: called.filter(|it| is_far_reaching(it)).map(str::to_owned).collect(),
            jumps_from_handler: false,
        }
    }

    /// Whether a file was transformed without knowing of them.
    pub fn concern(&self, report: &Report) -> bool {
        report.places().any(|it| it.parallel || it.vector)
            && (self.jumps_from_handler
                || !self.replaced.is_disjoint(&report.trusted)
                || !self.far_reaching.is_subset(&report.trusted))
    }

    /// For the front end alone.
    pub fn flags(&self) -> impl Iterator<Item = String> {
        self.replaced.iter().map(|name| format!("-fno-builtin-{name}"))
    }

    pub fn tell(&self, unit: &mut Unit) {
        let own: BTreeSet<_> = unit.functions.iter().map(|it| &it.name).collect();
        unit.missing.extend(self.replaced.iter().filter(|it| !own.contains(it)).cloned());
        unit.is_library_customized = self.far_reaching.iter().any(|it| it != Unit::REMAP);
        unit.moves_mappings |= self.far_reaching.contains(Unit::REMAP);
        for function in unit.functions.iter_mut().filter(|_| self.jumps_from_handler) {
            function.untouchable = Some(JUMP_FROM_HANDLER.into());
            function.inlinable = false;
        }
    }
}
