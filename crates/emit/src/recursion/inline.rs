//! Simple IR as C that stands inside the user's function, and names its variables.
//! Addresses are computed as `unsigned long`.

use super::type_name;
use parac_ir::goals::{Carried, Selection};
use parac_ir::{BinaryOp, Expr, ExprKind, Origin, Stmt, StmtKind, Symbols, Type, VarId};

pub struct Inline<'a>(pub &'a Symbols, pub Sums);

#[derive(Clone, Copy, PartialEq)]
pub enum Sums {
    Wrapping,
    /// For what the program computes itself. The back end can then tell that the two are the same.
    Exact,
}

fn held(ty: Type) -> String {
    type_name(&Carried::Scalar(if ty == Type::PTR { Type::U64 } else { ty }.scalar))
}

/// The back end cannot see what the choice is, so it cannot turn its uses back into a branch.
pub fn selection(it: &Selection) -> String {
    let inline = Inline(&it.symbols, Sums::Wrapping);
    let [choice, idle] = [it.choice, it.idle].map(|it| inline.name(it));
    format!(
        "{{ unsigned long __parac_idle, {idle} = (unsigned long)&__parac_idle, {choice} = {}; \
         __asm__(\"\" : \"+r\"({choice})); __parac_choices = 2 * __parac_choices + {choice}; {} }}",
        inline.value(&it.condition),
        inline.block(&it.body)
    )
}

impl Inline<'_> {
    fn name(&self, var: VarId) -> String {
        match self.0[var].origin {
            Origin::Declared => self.0[var].name.clone(),
            _ => format!("__parac_{}{}", self.0[var].name, var.0),
        }
    }

    fn wide(&self, expr: &Expr) -> String {
        format!("(unsigned long){}", self.value(expr))
    }

    pub fn value(&self, expr: &Expr) -> String {
        let ty = held(expr.ty);
        let value = match &expr.kind {
            ExprKind::Int(value) => format!("{}UL", *value as u64),
            ExprKind::Var(var) => self.name(*var),
            ExprKind::Address(object) => format!("&{}", self.0[*object].name),
            ExprKind::Element { base, index, stride } => {
                format!("{} + {} * {}", self.wide(base), self.wide(index), self.wide(stride))
            }
            ExprKind::Load(address) => format!(
                "__extension__ ({{ {ty} __parac_read; __builtin_memcpy(&__parac_read, (void *){}, \
                 sizeof __parac_read); __parac_read; }})",
                self.value(address)
            ),
            ExprKind::Cast(inner) => self.value(inner),
            ExprKind::Select { condition, then, otherwise } => {
                let [choice, then, otherwise] =
                    [condition, then, otherwise].map(|it| self.wide(it));
                format!(
                    "__extension__ ({{ unsigned long __parac_chosen = {then}; \
                     __asm__(\"test %1, %1; cmovz {{%2, %0|%0, %2}}\" : \"+r\"(__parac_chosen) \
                     : \"r\"({choice}), \"r\"({otherwise}) : \"cc\"); __parac_chosen; }})"
                )
            }
            ExprKind::Binary(op, left, right) => {
                let is_typed = op.is_comparison() || self.1 == Sums::Exact;
                let spell = |it| if is_typed { self.value(it) } else { self.wide(it) };
                let operator = match op {
                    BinaryOp::Add => "+",
                    BinaryOp::Sub => "-",
                    BinaryOp::Mul => "*",
                    BinaryOp::Lt => "<",
                    BinaryOp::Le => "<=",
                    BinaryOp::Gt => ">",
                    BinaryOp::Ge => ">=",
                    _ => unreachable!("{op:?} is not simple"),
                };
                format!("{} {operator} {}", spell(left), spell(right))
            }
            kind => unreachable!("{kind:?} is not simple"),
        };
        format!("(({ty})({value}))")
    }

    fn block(&self, block: &[Stmt]) -> String {
        block.iter().map(|it| self.statement(it)).collect()
    }

    fn statement(&self, stmt: &Stmt) -> String {
        match &stmt.kind {
            StmtKind::Assign(var, value) => {
                let name = self.name(*var);
                match &value.kind {
                    _ if self.0[*var].origin != Origin::Declared => {
                        format!("{} {name} = {}; ", held(value.ty), self.value(value))
                    }
                    // A step that cannot wrap leaves the back end free to widen the variable.
                    ExprKind::Binary(BinaryOp::Add, old, by) if old.as_var() == Some(*var) => {
                        format!("{name} += {}; ", self.value(by))
                    }
                    _ => format!("{name} = (__typeof__({name})){}; ", self.value(value)),
                }
            }
            StmtKind::Store { address, value } => format!(
                "{{ {} __parac_written = {}; \
                 __builtin_memcpy((void *){}, &__parac_written, sizeof __parac_written); }} ",
                held(value.ty),
                self.value(value),
                self.value(address)
            ),
            StmtKind::If { condition, then, otherwise } => {
                let (then, otherwise) = (self.block(then), self.block(otherwise));
                format!("if {} {{ {then}}} else {{ {otherwise}}} ", self.value(condition))
            }
            kind => unreachable!("{kind:?} is not simple"),
        }
    }
}
