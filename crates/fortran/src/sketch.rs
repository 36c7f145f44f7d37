//! A whole file as C that is only read, never run: a function for each procedure, with its nests
//! and its calls in their order and under their Fortran names. Advice and the view rest on it.

use crate::lift::interface::Interface;
use crate::lift::lift;
use crate::liveness::Live;
use crate::marked::find_callee;
use crate::names::program::{Procedure, Program};
use crate::names::{Attribute, Type, Upper, Variable};
use crate::syntax::expr::{Argument, Expr, joined};
use crate::syntax::lines::{self, marker};
use crate::syntax::text::words;
use crate::syntax::tree::{self, Control, Kind, Stmt};
use crate::syntax::units::{Role, units};
use crate::{PRELUDE, Source};
use std::collections::BTreeMap;

/// Stands for a number of elements or trips that only the run tells.
const USUAL_ELEMENTS: i64 = 1 << 20;
const USUAL_TRIPS: i64 = 32;
/// What a loop that stays with gfortran calls.
pub const LEFT_TO_GFORTRAN: &str = "parac_left_to_gfortran";

/// None if parac cannot tell the file's units apart.
pub fn sketch(source: &Source) -> Option<String> {
    let statements = lines::statements(source)?;
    let units = units(&statements)?;
    let program = &Program::new(source, &units);
    let (mut globals, mut prototypes, mut functions) =
        (BTreeMap::new(), String::new(), String::new());
    for procedure in &program.procedures {
        let Some(body) = procedure.body.as_ref().filter(|it| !it.is_empty()) else { continue };
        let (locals, callees, code) = Default::default();
        let mut writer =
            Writer { program, procedure, globals: &mut globals, locals, callees, code, nests: 0 };
        writer.block(body);
        let Writer { locals, callees, code, .. } = writer;
        let (place, heading) = (marker(&body[0].place), heading(procedure));
        prototypes += &format!("{heading};\n");
        functions += &format!(
            "{callees}{place}{heading} {{ {}\n{code}return 0; }}\n",
            joined(locals.values(), " ")
        );
    }
    let top = marker(&statements.first()?.place);
    let globals = joined(globals.values(), " ");
    Some(format!(
        "{PRELUDE}{top}void {LEFT_TO_GFORTRAN}(void); {globals} {}\n{functions}",
        prototypes.replace('\n', " ")
    ))
}

fn in_c(name: &str) -> String {
    Interface::default().fresh(name)
}

fn function_name(procedure: &Procedure) -> String {
    match procedure.heading.role {
        role if role != Role::Program && procedure.heading.name == "main" => "main_".into(),
        _ => in_c(&procedure.heading.name),
    }
}

/// The dummies that are numbers or arrays of them, with their positions and declarations.
fn parameters(procedure: &Procedure) -> Vec<(usize, String)> {
    let parameter = |(position, name): (usize, &String)| {
        let variable = procedure.scope.variable(name)?;
        let Type::Scalar(ty) = variable.ty else { return None };
        let pointer = if variable.dimensions.is_empty() { "" } else { "*" };
        Some((position, format!("{} {pointer}{}", ty.in_c()?, in_c(name))))
    };
    procedure.heading.dummies.iter().enumerate().filter_map(parameter).collect()
}

fn heading(procedure: &Procedure) -> String {
    let parameters = joined(parameters(procedure).into_iter().map(|it| it.1), ", ");
    format!(
        "int {}({})",
        function_name(procedure),
        if parameters.is_empty() { "void" } else { &parameters }
    )
}

struct Writer<'a> {
    program: &'a Program<'a>,
    procedure: &'a Procedure<'a>,
    /// Declarations, by name.
    globals: &'a mut BTreeMap<String, String>,
    locals: BTreeMap<String, String>,
    callees: String,
    code: String,
    nests: usize,
}

impl Writer<'_> {
    fn block(&mut self, block: &[Stmt]) {
        for stmt in block {
            if matches!(
                stmt.kind,
                Kind::Do(_) | Kind::Where(_) | Kind::Forall(..) | Kind::Assign(..)
            ) && self.nest(stmt).is_some()
            {
                continue;
            }
            let place = marker(&stmt.place);
            match &stmt.kind {
                Kind::Call(name, arguments) => {
                    let call = self.call(name, arguments).map(|it| format!("{place}{it};\n"));
                    self.code += &call.unwrap_or_default();
                }
                Kind::Do(it) => {
                    let scope = &self.procedure.scope;
                    let trips = match &it.control {
                        Control::Counted(range) => {
                            scope.integer(&range.to).zip(scope.integer(&range.from))
                        }
                        _ => None,
                    };
                    let trips = trips.map_or(USUAL_TRIPS, |it| (it.0 - it.1).abs() + 1);
                    self.code +=
                        &format!("{place}for (long trip_ = 0; trip_ < {trips}; trip_++) {{\n");
                    if it.directive.as_deref() != Some("serial") {
                        self.block(&it.body);
                    }
                    self.code += &format!("{place}{LEFT_TO_GFORTRAN}(); }}\n");
                }
                _ => stmt.blocks().into_iter().for_each(|it| self.block(it)),
            }
        }
    }

    /// The body of its lifted function, whose parameters become variables.
    fn nest(&mut self, stmt: &Stmt) -> Option<()> {
        let name = format!("{}{}", function_name(self.procedure), self.nests);
        let after: Live = tree::mentions(std::slice::from_ref(stmt));
        let lifted = lift(
            &name,
            self.program,
            self.procedure,
            &self.procedure.scope,
            std::slice::from_ref(stmt),
            &after,
        )
        .ok()?;
        let (callees, rest) = lifted.c.split_once(&format!("static int {}(", lifted.function))?;
        let (parameters, rest) = rest.split_once(") {")?;
        let (body, _) = rest.split_once("return 1; }")?;
        for parameter in parameters.split(", ").filter(|it| !it.contains("parac_")) {
            let (ty, name) = parameter.rsplit_once(' ')?;
            self.declare(ty.split(" *").next()?, name, ty.contains('*'));
        }
        let body = body.lines().filter(|it| !it.starts_with("parac_"));
        self.code += &format!("{}{{{} }}\n", marker(&stmt.place), joined(body, "\n") + "\n");
        self.callees += callees;
        self.nests += usize::from(!callees.trim().lines().all(|it| it.starts_with('#')));
        Some(())
    }

    fn declare(&mut self, ty: &str, name: &str, is_array: bool) {
        let scope = &self.procedure.scope;
        let variable = scope.variable(name.trim_end_matches('_'));
        if parameters(self.procedure).iter().any(|it| words(&it.1).last() == Some(name)) {
            return;
        }
        let size = is_array.then(|| {
            format!("[{}]", variable.and_then(|it| self.elements(it)).unwrap_or(USUAL_ELEMENTS))
        });
        let text = format!("{ty} {name}{};", size.unwrap_or_default());
        let is_lent = self.procedure.lent.contains(name);
        let is_global = variable
            .is_some_and(|it| it.identity.0 != scope.name || it.is(Attribute::Shared) || is_lent);
        let is_function = self.program.procedures.iter().any(|it| function_name(it) == name);
        if is_global
            && !is_function
            && *self.globals.entry(name.into()).or_insert(text.clone()) == text
        {
            return;
        }
        self.locals.entry(name.into()).or_insert(text);
    }

    fn elements(&self, variable: &Variable) -> Option<i64> {
        variable.dimensions.iter().try_fold(1i64, |all, dimension| {
            let Upper::Given(upper) = &dimension.upper else { return None };
            let [upper, lower] =
                [upper, dimension.lower.as_ref()?].map(|it| self.procedure.scope.integer(it));
            all.checked_mul((upper? - lower? + 1).max(1))
        })
    }

    fn call(&mut self, name: &str, arguments: &[Argument]) -> Option<String> {
        let callee = &self.program.procedures[find_callee(self.program, self.procedure, name)?];
        callee.body.as_ref().filter(|it| !it.is_empty())?;
        let actuals = parameters(callee).into_iter().map(|(position, declaration)| {
            let actual = arguments.get(position).and_then(Argument::value);
            actual.and_then(|it| self.actual(it, declaration.contains('*'))).unwrap_or("0".into())
        });
        Some(format!("{}({})", function_name(callee), joined(actuals, ", ")))
    }

    fn actual(&mut self, actual: &Expr, is_array: bool) -> Option<String> {
        let scope = &self.procedure.scope;
        if let Some(value) = scope.integer(actual).filter(|_| !is_array) {
            return Some(value.to_string());
        }
        let Expr::Path(parts) = actual else { return None };
        let variable =
            scope.variable(&parts[0].name).filter(|it| it.dimensions.is_empty() != is_array)?;
        let (Type::Scalar(ty), name) = (&variable.ty, in_c(&parts[0].name)) else { return None };
        self.declare(ty.in_c()?, &name, is_array);
        Some(if is_array { format!("(void *){name}") } else { name })
    }
}
