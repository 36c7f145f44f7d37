//! Writes one nest as C.
//!
//! ```c
//! static int nest(long *integers, double *doubles, float *floats, int n, double *y, int i) { for (i = 1; ...
//! void parac_1_0(long *integers, double *doubles, float *floats) { integers[0] = nest(..., integers[1], ...); }
//! ```
//!
//! The call site fills the three arrays. The first integer tells it whether the nest has run.

mod arrays;
mod associations;
mod calls;
mod certainty;
mod complex;
mod expressions;
mod gathers;
mod inquiries;
pub mod interface;
mod intrinsics;
mod lanes;
mod powers;
mod records;
mod reductions;
mod simultaneous;
mod statements;
pub mod trips;
mod updates;
mod variables;

use crate::Lifting;
use crate::liveness::Live;
use crate::names::program::{Procedure, Program};
use crate::names::{Attribute, Scalar, Scope};
use crate::syntax::expr::joined;
use crate::syntax::lines::marker;
use crate::syntax::tree::Stmt;
use arrays::{Array, Layout};
use interface::{ARGUMENTS, Interface, PARAMETERS};
pub use reductions::is_reduction;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use trips::Trips;
pub use variables::CALL_SITE_NAMES;

/// What the C of a file's nests begins with.
pub const PRELUDE: &str = include_str!("prelude.c");

/// A C expression.
#[derive(Clone)]
struct Value {
    text: String,
    ty: Scalar,
    /// Whether gfortran surely cannot compute it while it compiles.
    varies: bool,
}

#[derive(Clone)]
enum Binding {
    Scalar(String, Scalar),
    Array(Rc<Array>),
}

/// What the functions of one form of a nest share.
struct Nest<'a> {
    name: String,
    program: &'a Program<'a>,
    root: &'a Procedure<'a>,
    /// That of the call site.
    scope: &'a Scope,
    layout: Layout,
    interface: Interface,
    /// The root's variables, by their Fortran text.
    outer: BTreeMap<String, Binding>,
    /// The arrays of derived type whose components are among them.
    records: BTreeMap<String, records::Record>,
    /// All that it names of the root's.
    admitted: Vec<variables::Admitted>,
    /// The scalars that have got values which vary.
    varying: BTreeSet<String>,
    /// Those that it assigns, other than by stepping them.
    computed: BTreeSet<String>,
    /// Whether it reads an array at one of those, or at another array's element.
    gathers: bool,
    /// The definitions of its callees.
    callees: String,
    /// The names of the small ones that compute an operation, by their text.
    operations: BTreeMap<String, String>,
    /// The procedures that are being written. A failure in one ends the whole nest.
    open: Vec<usize>,
    certainty: certainty::Certainty,
    calls_libm: bool,
}

/// Writes the body of the nest's own function, or of a callee.
struct Writer<'a, 'n> {
    nest: &'n mut Nest<'a>,
    procedure: &'a Procedure<'a>,
    scope: &'a Scope,
    /// Whether all its names but the inner ones mean the same at the call site.
    sees_call_site: bool,
    /// A callee's variables, and those of constructs.
    inner: BTreeMap<String, Binding>,
    /// Those of statement functions.
    arguments: BTreeMap<String, Value>,
    /// The Fortran names that it assigns.
    assigned: BTreeSet<String>,
    /// Those that it may assign, earlier or later.
    changed: BTreeSet<String>,
    /// The inputs that it names, which a callee gets from its caller.
    borrowed: BTreeSet<String>,
    touched: Vec<arrays::Touch>,
    /// The counters of the array assignment at hand, one for each dimension.
    lanes: Vec<String>,
    /// What must run before the statement at hand, or before its element at hand.
    ahead: String,
    /// What must run before the loops over the lanes.
    outside: String,
    loops: Vec<statements::OpenLoop>,
    labels: BTreeMap<u32, String>,
    /// The factors of the iterations around the statement at hand, and of the deepest so far.
    trips: [Vec<Trips>; 2],
    declarations: String,
    /// What frees the automatic arrays of the scope at hand.
    releases: String,
    code: String,
}

pub struct Lifted {
    pub c: String,
    /// The function whose loops stand for the nest in a report.
    pub function: String,
    pub interface: Interface,
    pub calls_libm: bool,
}

pub fn lift(
    name: &str,
    program: &Program,
    root: &Procedure,
    scope: &Scope,
    block: &[Stmt],
    after: &Live,
) -> Lifting<Lifted> {
    let form = |layout, suffix| {
        let (interface, outer, varying, callees, open) = Default::default();
        let (records, admitted, operations) = Default::default();
        let name = format!("{name}_{suffix}");
        let mut nest = Nest {
            name,
            program,
            root,
            scope,
            records,
            admitted,
            operations,
            layout,
            interface,
            outer,
            varying,
            callees,
            open,
            computed: BTreeSet::new(),
            certainty: Default::default(),
            gathers: false,
            calls_libm: false,
        };
        nest.function(block, after).map(|c| (c, nest))
    };
    let (mut c, dense) = form(Layout::Dense, "dense")?;
    let mut calls = dense.call();
    if !dense.interface.layout_tests.is_empty()
        && let Ok((more, strided)) = form(Layout::Strided, "strided")
    {
        (c, calls) = (c + &more, format!("{calls} else {}", strided.call()));
    }
    let Nest { name: function, interface, calls_libm, .. } = dense;
    c += &interface.entry(name, &calls);
    Ok(Lifted { c, function, interface, calls_libm })
}

impl<'a> Nest<'a> {
    fn writer(&mut self, procedure: &'a Procedure<'a>, block: &[Stmt]) -> Writer<'a, '_> {
        let labels = statements::labels(block, &mut self.interface);
        let sees_call_site = self.open.is_empty();
        let scope = if sees_call_site { self.scope } else { &procedure.scope };
        let (
            inner,
            arguments,
            assigned,
            borrowed,
            touched,
            lanes,
            loops,
            trips,
            declarations,
            code,
        ) = Default::default();
        Writer {
            nest: self,
            procedure,
            scope,
            sees_call_site,
            ahead: String::new(),
            outside: String::new(),
            releases: String::new(),
            inner,
            arguments,
            assigned,
            changed: statements::changed(block),
            borrowed,
            touched,
            lanes,
            loops,
            labels,
            trips,
            declarations,
            code,
        }
    }

    fn function(&mut self, block: &[Stmt], after: &Live) -> Lifting<String> {
        let root = self.root;
        let mut writer = self.writer(root, block);
        for stmt in block {
            writer.stmt(stmt)?;
            writer.nest.interface.trips.push(std::mem::take(&mut writer.trips[1]));
        }
        writer.keep_scalars_apart();
        let Writer { assigned, declarations, mut code, .. } = writer;
        self.keep_arrays_apart();
        for name in assigned {
            let seen = [Attribute::Dummy, Attribute::Shared, Attribute::Target];
            let is_private = self.scope.variable(&name).is_some_and(|it| {
                root.scope.declares(it)
                    && it.selector.is_none()
                    && !seen.iter().any(|&attribute| it.is(attribute))
            });
            if let Some(Binding::Scalar(in_c, ty)) = self.outer.get(&name)
                && (!is_private || after.contains(&name) || root.lent.contains(&name))
            {
                let whole = name.split('%').next().unwrap_or_default();
                let variable = self.scope.variable(whole);
                if variable.is_none_or(|it| root.must_not_assign(whole, it, block)) {
                    return Err(format!(
                        "a callee that may assign `{name}`, which must not change"
                    ));
                }
                code += &format!("{} = {in_c};\n", self.interface.output(&name, *ty));
            }
        }
        let (place, name, callees) = (marker(&block[0].place), &self.name, &self.callees);
        let parameters = self.interface.declarations();
        let conditions =
            self.interface.conditions.iter().map(|it| format!("if (!({it})) return 0; "));
        let conditions = joined(conditions, "");
        Ok(format!(
            "{callees}{place}static int {name}({PARAMETERS}{parameters}) {{ {conditions}{declarations}\n{code}return 1; }}\n"
        ))
    }

    /// An `if` that runs this form where the arrays suit it.
    fn call(&self) -> String {
        let Interface { layout_tests, place_tests, inputs, temporaries, .. } = &self.interface;
        let tests =
            joined(layout_tests.iter().chain(place_tests).map(String::as_str).chain(["1"]), " && ");
        let values = joined(inputs.iter().map(|it| format!(", {}", it.value)), "");
        let call = format!("parac_i[0] = {}({ARGUMENTS}{values});", self.name);
        let call = temporaries.iter().fold(call, |call, (name, bytes)| {
            format!("void *{name} = malloc({bytes}); if ({name}) {{ {call} }} free({name});")
        });
        format!("if ({tests}) {{ {call} }}")
    }
}

impl Writer<'_, '_> {
    fn is_root(&self) -> bool {
        self.nest.open.is_empty()
    }

    /// Declares a C variable of its own.
    fn variable(&mut self, name: &str, ty: Scalar) -> String {
        let name = self.nest.interface.fresh(name);
        self.declarations += &format!("{} {name}; ", c_type(ty));
        name
    }
}

impl Value {
    fn to(&self, ty: Scalar) -> String {
        match (self.ty.is_complex(), ty) {
            _ if ty == self.ty => self.text.clone(),
            (false, Scalar::Complex(kind)) => {
                complex::pair(&self.to(Scalar::Real(kind)), "0", kind)
            }
            (true, Scalar::Integer(_) | Scalar::Real(_)) => {
                format!("(({})__real__ {})", c_type(ty), self.text)
            }
            _ => format!("(({}){})", c_type(ty), self.text),
        }
    }
}

fn c_type(ty: Scalar) -> &'static str {
    ty.in_c().expect("a type that C lacks is unknown")
}
