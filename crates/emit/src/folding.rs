//! Calls to libm that the serial build does not make.
//!
//! A compiler that knows a call's arguments computes it itself, and one that knows an exponent
//! makes `x * x` of `pow(x, 2)`. Either may differ from the library in the last bit. Inside a region
//! its inputs are no longer constants, so the entry, where they still are, keeps to the original
//! code in those cases.

use crate::code::{Code, list};
use crate::function::Function;
use crate::math::errno;
use crate::prelude::scalar_type;
use parac_ir::{BinaryOp, Callee, Expr, ExprKind, MathFunction, Walk};
use std::collections::BTreeSet;

impl Function<'_, '_> {
    pub fn decline_folded_calls(&mut self) {
        let body = &self.region.body;
        let assigned = body.vars_assigned();
        let is_fixed = |expr: &Expr| {
            !expr.any_expr(|it| match &it.kind {
                ExprKind::Var(var) => assigned.contains(var) || !self.region.inputs.contains(var),
                ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, by) => {
                    it.ty.scalar.is_integer() && by.as_int().is_none_or(|it| it <= 0)
                }
                ExprKind::Load(_) | ExprKind::StableLoad(_) | ExprKind::Address(_) => true,
                _ => it.ty.is_vector(),
            })
        };
        let (mut calls, mut exponents) = (BTreeSet::new(), BTreeSet::new());
        body.each_expr(&mut |expr| {
            if let ExprKind::Call(Callee::Math(math) | Callee::StampedMath(math), all) = &expr.kind
                && math.is_approximate()
            {
                let arguments: Vec<_> = all[..math.arguments].iter().map(unstamped).collect();
                if math.family == "pow" && is_fixed(&arguments[1]) {
                    exponents.insert(arguments[1].clone());
                }
                if arguments.iter().all(is_fixed) {
                    calls.insert((*math, arguments));
                }
            }
        });
        for exponent in exponents {
            let value = format!("({})", self.expr(&exponent));
            self.decline(&[exponent], "", &format!("{value} == 2 || {value} == -1"));
        }
        for (math, arguments) in calls {
            self.compare_with_library(math, &arguments);
        }
    }

    fn compare_with_library(&mut self, math: MathFunction, arguments: &[Expr]) {
        let known: Vec<_> = arguments.iter().map(|it| self.expr(it)).collect();
        let (mut declarations, mut hidden) = (String::new(), Vec::new());
        for (at, (argument, value)) in arguments.iter().zip(&known).enumerate() {
            let ty = scalar_type(argument.ty.scalar);
            declarations += &format!("volatile {ty} __parac_hidden{at} = {value}; ");
            hidden.push(format!("__parac_hidden{at}"));
        }
        let name = self.math(math);
        let test = format!("{} != {name}({})", Code::call(&name, known), list(hidden));
        self.decline(arguments, &declarations, &test);
    }

    /// Leaves the entry if the compiler knows the operands' variables and the test holds.
    fn decline(&mut self, operands: &[Expr], declarations: &str, test: &str) {
        let vars = operands.vars_read().into_iter();
        let known: Vec<_> =
            vars.map(|it| format!("__builtin_constant_p({})", self.var(it))).collect();
        if known.is_empty() {
            return;
        }
        let (known, errno) = (known.join(" && "), errno(&mut self.appendix.prelude));
        self.line(format!(
            "if ({known}) {{ int __parac_saved = {errno}; {declarations}\
             volatile int __parac_differs = {test}; {errno} = __parac_saved; \
             if (__parac_differs) return 0; }}"
        ));
    }
}

fn unstamped(expr: &Expr) -> Expr {
    let mut plain = expr.clone();
    plain.replace(&mut |it| match &it.kind {
        ExprKind::Call(Callee::StampedMath(math), all) => {
            let arguments = all[..math.arguments].iter().map(unstamped).collect();
            Some(Expr::new(it.ty, ExprKind::Call(Callee::Math(*math), arguments)))
        }
        _ => None,
    });
    plain
}
