//! Gets a function ready to be inlined: it calls nothing, and ends by falling off its end.
//!
//! ```text
//! if (v < lo): return lo      =>    result = (v < lo) ? lo : v
//! return v
//! ```

use crate::draft::{Draft, each_stmt_mut, rewrite};
use crate::inline::Callees;
use crate::open_order::{self, Use};
use crate::promote::Scope;
use crate::{jumps, pipeline};
use parac_ir::{Block, Expr, ExprKind, Function, Object, ObjectId, Options, Stmt, StmtKind};
use parac_ir::{Storage, Symbols, Type, VarId, Walk};
use std::collections::BTreeMap;

#[derive(Clone)]
pub struct Template {
    pub parameters: Vec<VarId>,
    pub result: Option<VarId>,
    pub body: Block,
}

pub struct Prepared {
    symbols: Symbols,
    template: Template,
    pub uses: Vec<Use>,
    pub makes_ordered_calls: bool,
}

impl Prepared {
    pub fn new(function: &Function, options: &Options, callees: &mut Callees) -> Option<Self> {
        let (symbols, body) = (function.symbols.clone(), function.body.clone());
        let mut draft = Draft::new(options, function.span, symbols, body);
        let result = name_result(&mut draft, &function.name);
        draft.live_out.extend(result);
        pipeline::flatten(&mut draft, callees).ok()?;
        draft.run(jumps::remove_returns);
        draft.initialize(|var| !function.parameters.contains(&var));
        pipeline::lift_scalars(&mut draft, Scope::Local);

        let Draft { symbols, mut body, .. } = draft;
        if let Some(result) = result {
            select_result(&mut body, result);
        }
        let uses = open_order::uses_of(&body, &function.parameters, &symbols);
        let makes_ordered_calls = body.any_expr(Expr::is_ordered_call);
        let template = Template { parameters: function.parameters.clone(), result, body };
        Some(Self { symbols, template, uses, makes_ordered_calls })
    }

    /// A copy in the caller's symbols, whose own objects are declared at the given offset.
    pub fn instantiate(&self, caller: &mut Symbols, declared_at: u32) -> Option<Template> {
        let mut copy = self.template.clone();
        let mut named = BTreeMap::new();
        copy.body.each_expr(&mut |expr| {
            if let ExprKind::Address(object) = expr.kind {
                named.insert(object, &self.symbols[object]);
            }
        });
        let objects: BTreeMap<_, _> = named
            .into_iter()
            .map(|(id, object)| Some((id, import_object(caller, object, declared_at)?)))
            .collect::<Option<_>>()?;

        let mut vars = BTreeMap::new();
        let mut rename = |var: VarId| {
            let original = &self.symbols[var];
            *vars.entry(var).or_insert_with(|| caller.temporary(&original.name, original.ty))
        };
        copy.parameters.iter_mut().chain(&mut copy.result).for_each(|var| *var = rename(*var));
        each_stmt_mut(&mut copy.body, &mut |stmt| {
            if let StmtKind::Assign(var, _) = &mut stmt.kind {
                *var = rename(*var);
            }
        });
        copy.body.replace(&mut |expr| match expr.kind {
            ExprKind::Var(var) => Some(Expr::var(rename(var), expr.ty)),
            ExprKind::Address(object) => Some(Expr::address(objects[&object])),
            _ => None,
        });
        Some(copy)
    }
}

pub fn import_object(caller: &mut Symbols, object: &Object, declared_at: u32) -> Option<ObjectId> {
    if let Storage::Automatic { .. } = object.storage {
        let storage = Storage::Automatic { declared_at };
        return Some(caller.add_object(Object { storage, ..object.clone() }));
    }
    let find = |storage| {
        caller.objects.iter().position(|it| it.storage == storage && it.name == object.name)
    };
    // A block's `extern` declaration may or may not name the same object.
    if find(Storage::Static).is_some() {
        return None;
    }
    Some(match find(object.storage) {
        Some(index) => ObjectId(index as u32),
        None => caller.add_object(object.clone()),
    })
}

/// Makes each return assign its value to one variable.
fn name_result(draft: &mut Draft, name: &str) -> Option<VarId> {
    let mut result = None;
    rewrite(&mut draft.body, &mut |mut stmt, out| {
        if let StmtKind::Return(value) = &mut stmt.kind
            && let Some(value) = value.take()
        {
            let kind = if value.ty == Type::VOID {
                StmtKind::Evaluate(value)
            } else {
                let var = result.get_or_insert_with(|| draft.symbols.temporary(name, value.ty));
                StmtKind::Assign(*var, value)
            };
            out.push(Stmt { span: stmt.span, kind });
        }
        out.push(stmt);
    });
    result
}

/// The value, if all that the block does is assign it to the variable.
pub fn sole_value(block: &[Stmt], var: VarId) -> Option<&Expr> {
    match block {
        [Stmt { kind: StmtKind::Assign(target, value), .. }] if *target == var => Some(value),
        _ => None,
    }
}

fn select_result(body: &mut Block, result: VarId) {
    rewrite(body, &mut |mut stmt, out| {
        if let StmtKind::If { condition, then, otherwise } = &stmt.kind
            && let (Some(a), Some(b)) = (sole_value(then, result), sole_value(otherwise, result))
        {
            stmt.kind = StmtKind::Assign(result, condition.clone().select(a.clone(), b.clone()));
        }
        out.push(stmt);
    });
}
