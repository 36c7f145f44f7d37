//! C leaves the order of operands to the back end, and inlining picks one. So what a callee writes
//! must be apart from all that the operands beside it touch.
//!
//! ```text
//! x[i] * uniform(&seed)      either order will do, since a `double` is no `unsigned`
//! seed + next(&seed)         the order matters
//! ```

use crate::address;
use crate::inline::Callees;
use parac_ir::{Callee, Candidate, Effect, Expr, ExprKind, Obstacle, Options, Scalar, Stmt};
use parac_ir::{StmtKind, Storage, Symbols, Type, VarId, Walk};

#[derive(Clone, PartialEq)]
enum Root {
    /// A declared object, by its name. Two of one name count as one.
    Named(String),
    /// What the parameter at this position points into.
    Parameter(usize),
    Anywhere,
}

/// A use of memory that others can see.
#[derive(Clone, PartialEq)]
pub struct Use {
    root: Root,
    /// A byte stands for any type.
    scalar: Scalar,
    writes: bool,
}

impl Use {
    fn at(address: &Expr, scalar: Scalar, writes: bool, symbols: &Symbols) -> Self {
        let root = match address::split(address).0.kind {
            ExprKind::Address(object) => Root::Named(symbols[object].name.clone()),
            _ => Root::Anywhere,
        };
        Self { root, scalar, writes }
    }

    fn disturbs(&self, other: &Self, options: &Options) -> bool {
        let kind = |it: Scalar| (it.is_float(), it == Scalar::Ptr, it.bytes());
        let differ_in_type = options.strict_aliasing
            && self.scalar.bytes().min(other.scalar.bytes()) > 1
            && kind(self.scalar) != kind(other.scalar);
        let differ_in_name =
            matches!((&self.root, &other.root), (Root::Named(a), Root::Named(b)) if a != b);
        self.writes && !differ_in_type && !differ_in_name
    }
}

/// The address, the type and the direction of what an expression itself touches. A null address
/// stands for any.
fn touched_by(expr: &Expr) -> Vec<(Expr, Scalar, bool)> {
    match &expr.kind {
        ExprKind::Load(address) => vec![((**address).clone(), expr.ty.scalar, false)],
        ExprKind::Call(Callee::Pure(function), all) => {
            let writes = |at: usize| function.parameters.get(at).is_some_and(|it| it.is_written());
            let pointers = all.iter().enumerate().filter(|it| it.1.ty == Type::PTR);
            let anywhere = (function.effect == Effect::Roam)
                .then(|| (Expr::zero(Type::PTR), Scalar::U8, false));
            pointers.map(|(at, it)| (it.clone(), Scalar::U8, writes(at))).chain(anywhere).collect()
        }
        _ => Vec::new(),
    }
}

/// Those of a function that calls nothing but what a region keeps.
pub fn uses_of(body: &[Stmt], parameters: &[VarId], symbols: &Symbols) -> Vec<Use> {
    let mut touched = Vec::new();
    body.each_expr(&mut |expr| touched.extend(touched_by(expr)));
    body.each_stmt(&mut |stmt| {
        if let StmtKind::Store { address, value } = &stmt.kind {
            touched.push((address.clone(), value.ty.scalar, true));
        }
    });
    let (assigned, mut uses) = (body.vars_assigned(), Vec::new());
    for (address, scalar, writes) in touched {
        let mut it = Use::at(&address, scalar, writes, symbols);
        match address::split(&address).0.kind {
            ExprKind::Address(own) if matches!(symbols[own].storage, Storage::Automatic { .. }) => {
                continue;
            }
            ExprKind::Var(var) if !assigned.contains(&var) => {
                let position = parameters.iter().position(|it| *it == var);
                it.root = position.map_or(Root::Anywhere, Root::Parameter);
            }
            _ => {}
        }
        if !uses.contains(&it) {
            uses.push(it);
        }
    }
    uses
}

pub struct Order<'a> {
    pub options: &'a Options,
    pub symbols: &'a Symbols,
    pub callees: &'a mut Callees,
    pub line: u32,
}

/// What an operand does, each with the function that does it.
#[derive(Default)]
struct Doings {
    uses: Vec<(Use, String)>,
    ordered_call: Option<String>,
}

impl Order<'_> {
    pub fn check(&mut self, operands: &[&Expr]) -> Result<(), Obstacle> {
        let calls = |it: &&Expr| it.any_expr(|part| matches!(part.kind, ExprKind::Call(..)));
        if operands.iter().any(calls) {
            self.side_by_side(operands)?;
        }
        Ok(())
    }

    fn side_by_side(&mut self, operands: &[&Expr]) -> Result<Doings, Obstacle> {
        let mut all = Doings::default();
        for operand in operands {
            let mut own = self.side_by_side(&operand.operands())?;
            self.add_own(operand, &mut own);
            let disturbing = |one: &Doings, other: &Doings| {
                let disturbs =
                    |it: &Use| other.uses.iter().any(|other| it.disturbs(&other.0, self.options));
                one.uses.iter().find(|it| disturbs(&it.0)).map(|it| it.1.clone())
            };
            let second_draw = all.ordered_call.clone().and(own.ordered_call.clone());
            if let Some(callee) = second_draw.or(disturbing(&all, &own)).or(disturbing(&own, &all))
            {
                return Err(Obstacle::OpenOrder { callee, line: self.line });
            }
            all.uses.append(&mut own.uses);
            all.ordered_call = all.ordered_call.or(own.ordered_call);
        }
        Ok(all)
    }

    /// Adds what an expression does after its operands.
    fn add_own(&mut self, expr: &Expr, doings: &mut Doings) {
        let mut doer = String::new();
        match &expr.kind {
            ExprKind::Call(Callee::Function(name), all) => self.add_call(name, all, doings),
            ExprKind::Call(Callee::OneOf(candidates), all) => {
                for candidate in candidates {
                    if let Candidate::Own(name) = candidate {
                        self.add_call(name, all, doings);
                    }
                }
            }
            ExprKind::Call(Callee::Pure(function), _) => doer.clone_from(&function.name),
            _ => {}
        }
        for (address, scalar, writes) in touched_by(expr) {
            doings.uses.push((Use::at(&address, scalar, writes, self.symbols), doer.clone()));
        }
        if expr.is_ordered_call() {
            doings.ordered_call.get_or_insert(doer);
        }
    }

    fn add_call(&mut self, name: &str, arguments: &[Expr], doings: &mut Doings) {
        let anything = |writes| vec![Use { root: Root::Anywhere, scalar: Scalar::U8, writes }];
        let uses = if let Some(summary) = self.callees.kept(name) {
            anything(summary.writes_arguments())
        } else if let Some(callee) = self.callees.get(name, self.options) {
            if callee.makes_ordered_calls {
                doings.ordered_call.get_or_insert_with(|| name.to_owned());
            }
            callee.uses.clone()
        } else {
            anything(true)
        };
        for mut it in uses {
            if let Root::Parameter(at) = it.root {
                if arguments.get(at).and_then(Expr::as_int) == Some(0) {
                    continue;
                }
                let given = arguments
                    .get(at)
                    .map(|pointer| Use::at(pointer, it.scalar, it.writes, self.symbols));
                it.root = given.map_or(Root::Anywhere, |it| it.root);
            }
            doings.uses.push((it, name.to_owned()));
        }
    }
}
