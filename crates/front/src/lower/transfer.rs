//! `memcpy`, `memmove` and `memset` as statements, with the type of what they move.
//!
//! ```text
//! memcpy(u, v, n * sizeof *u);     =>     memcpy.f64(u, v, n * 8)
//! ```

use super::Lowering;
use crate::clang::Kind;
use crate::ctype::{CType, Field};
use crate::syntax::Node;
use parac_ir::{Callee, Expr, ExprKind, Scalar, Stmt, StmtKind, Transfer, TransferKind, Type};

/// The most bytes that move one at a time for want of a type, as when a value is reinterpreted.
const MOST_UNTYPED_BYTES: i64 = 16;

impl<'t> Lowering<'_, 't> {
    /// The transfer that a call is, if it is one. `call` is the lowered `node`.
    pub(super) fn as_transfer(&self, node: &Node<'t>, call: &Expr) -> Option<Stmt> {
        let (ExprKind::Call(Callee::Function(name), arguments), [callee, to, from, _]) =
            (&call.kind, &node.children[..])
        else {
            return None;
        };
        let kind = TransferKind::ALL.into_iter().find(|it| it.name() == name)?;
        let source = if kind == TransferKind::Fill { Type::I32 } else { Type::PTR };
        // The arguments are about to get an order.
        let may_write = arguments.iter().any(|it| self.has_writing_call(it));
        if node.kind != Kind::Call
            || may_write
            || !arguments.iter().map(|it| it.ty).eq([Type::PTR, source, Type::U64])
            || !self.file.dialect.is_builtin(name)
            || self.file.user_defines(name)
            || self.file.may_be_rebound(callee.bare().named()?)
        {
            return None;
        }
        let bytes = arguments[2].as_int();
        let declared = self.element_at(to, bytes).filter(|&element| match kind {
            TransferKind::Fill => {
                let value = arguments[1].as_int();
                element.bytes() == 1 || value == Some(0) || value.is_some() && element.is_integer()
            }
            _ => self.element_at(from, bytes) == Some(element),
        });
        let is_small = bytes.is_some_and(|it| (0..=MOST_UNTYPED_BYTES).contains(&it));
        let element = declared.or(is_small.then_some(Scalar::U8))?;
        Some(transfer(Transfer { kind, element }, arguments.clone()))
    }

    /// The type of every scalar in that many bytes behind a pointer.
    fn element_at(&self, pointer: &Node<'t>, bytes: Option<i64>) -> Option<Scalar> {
        let pointer = pointer.bare();
        let ty = CType::of_value(pointer.ty());
        let target = ty.target().ok()?;
        // From one member, a transfer may run on into members of other types.
        if let ("&", [operand]) = (self.operator(pointer), &pointer.children[..])
            && operand.bare().kind == Kind::Member
            && bytes != Some(target.constant_size()?)
        {
            return None;
        }
        sole_scalar(target).filter(|it| bytes.is_none_or(|bytes| bytes % it.bytes() == 0))
    }
}

fn transfer(transfer: Transfer, arguments: Vec<Expr>) -> Stmt {
    let call = ExprKind::Call(Callee::Transfer(transfer), arguments);
    StmtKind::Evaluate(Expr::new(Type::VOID, call)).into()
}

/// Copies a struct, if it holds one type of scalar.
pub fn copying(to: Expr, from: Expr, ty: &CType) -> Option<Stmt> {
    let bytes = Expr::int(Type::U64, ty.constant_size()?);
    let copy = Transfer { kind: TransferKind::Copy, element: sole_scalar(ty)? };
    Some(transfer(copy, vec![to, from, bytes]))
}

/// Sets an array or a struct to zero, if it holds one type of scalar.
pub fn clearing(address: Expr, ty: &CType) -> Option<Stmt> {
    let bytes = Expr::int(Type::U64, ty.constant_size()?);
    let fill = Transfer { kind: TransferKind::Fill, element: sole_scalar(ty)? };
    Some(transfer(fill, vec![address, Expr::zero(Type::I32), bytes]))
}

/// The type of which a value is made, with no padding.
fn sole_scalar(ty: &CType) -> Option<Scalar> {
    match ty {
        CType::Array(element, _) => sole_scalar(element),
        CType::Scalar(Scalar::Void) => None,
        CType::Scalar(Scalar::Bool) => Some(Scalar::U8),
        CType::Complex(part) => Some(*part),
        CType::Record(record) if !record.is_union() => {
            let fields = Field::all(*record);
            let first = sole_scalar(&fields.first()?.ty)?;
            let bytes: Option<i64> = fields.iter().map(|it| it.ty.constant_size()).sum();
            let is_uniform = fields.iter().all(|it| sole_scalar(&it.ty) == Some(first));
            (Some(bytes?) == ty.constant_size() && is_uniform).then_some(first)
        }
        _ => ty.scalar().ok().map(|it| it.scalar),
    }
}
