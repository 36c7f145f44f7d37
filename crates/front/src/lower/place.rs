//! Lvalues: where they are, and how they are read and written.

use super::value::Value;
use super::{Lowering, UNUSUAL, arithmetic, complex, order, transfer};
use crate::clang::{ClangType, Kind, Shape};
use crate::ctype::{CType, Field, Lowered, Unmodelled};
use crate::syntax::Node;
use parac_ir::{Expr, ExprKind, Scalar, Stmt, Type, VarId, Walk};

const MISALIGNED: Unmodelled = Unmodelled("a misaligned access");

#[derive(Clone)]
pub struct Place<'t> {
    pub home: Home,
    pub ty: CType<'t>,
}

#[derive(Clone)]
pub enum Home {
    Var(VarId),
    Memory(Expr),
}

impl<'t> Place<'t> {
    pub fn at(address: Expr, ty: CType<'t>) -> Self {
        Self { home: Home::Memory(address), ty }
    }

    pub fn var(&self) -> Option<VarId> {
        match self.home {
            Home::Var(var) => Some(var),
            Home::Memory(_) => None,
        }
    }

    pub fn address(&self) -> Lowered<Expr> {
        match &self.home {
            Home::Var(_) => Err(UNUSUAL),
            Home::Memory(address) => Ok(address.clone()),
        }
    }

    pub fn read(self) -> Lowered<Value<'t>> {
        let expr = match (self.home, &self.ty) {
            (_, CType::Scalar(Scalar::Void)) => return Err(UNUSUAL),
            (Home::Var(var), ty) => Expr::var(var, ty.scalar()?),
            (Home::Memory(address), CType::Array(..) | CType::Record(_)) => address,
            (Home::Memory(address), &CType::Complex(part)) => {
                let parts = complex::addresses(&address, part).map(|it| it.load(Type::of(part)));
                return Ok(Value::complex(parts));
            }
            (Home::Memory(address), ty) => address.load(ty.scalar()?),
        };
        Ok(Value { expr, ty: self.ty.decayed() })
    }
}

impl<'t> Lowering<'_, 't> {
    pub(super) fn place(&mut self, node: &Node<'t>) -> Lowered<Place<'t>> {
        let place = match (node.kind, &node.children[..]) {
            (Kind::Name, _) => return self.named_place(node.named().ok_or(UNUSUAL)?),
            (Kind::Parentheses, [inner]) => return self.place(inner),
            (Kind::Unary, [pointer]) if self.operator(node) == "*" => {
                self.value(pointer)?.target()?
            }
            (Kind::Unary, [whole])
                if let Some(at) = complex::part_taken_by(self.operator(node)) =>
            {
                let whole = self.place(whole)?;
                let CType::Complex(part) = whole.ty else { return Err(UNUSUAL) };
                let address = complex::addresses(&whole.address()?, part)[at].clone();
                Place::at(address, CType::Scalar(part))
            }
            (Kind::Subscript, [left, right]) => {
                let [left, right] = self.operand_pair(left, right)?;
                arithmetic::operate("+", left, right)?.target()?
            }
            (Kind::Member, [base]) => self.member(node, base)?,
            (Kind::CompoundLiteral, [.., list]) => {
                let place = self.scratch_place("literal", node, CType::of(node.ty()));
                self.initialize(&place, list)?;
                place
            }
            (Kind::String, _) => self.string(node)?,
            _ => return Err(UNUSUAL),
        };
        // A typedef can lower the alignment of a scalar.
        if let (CType::Scalar(scalar), Shape::Scalar(_)) = (&place.ty, node.ty().shape())
            && node.ty().alignment().is_some_and(|bytes| bytes < scalar.bytes())
        {
            return Err(MISALIGNED);
        }
        if let CType::Complex(part) = place.ty {
            if node.ty().alignment().is_some_and(|bytes| bytes < part.bytes()) {
                return Err(MISALIGNED);
            }
            return Ok(Place::at(self.settled(place.address()?), place.ty));
        }
        Ok(place)
    }

    fn member(&mut self, node: &Node<'t>, base: &Node<'t>) -> Lowered<Place<'t>> {
        // The value of a struct is its address, so `.` and `->` differ only in the type.
        let Value { expr: address, ty } = self.value(base)?;
        let record = match ty.target().unwrap_or(&ty) {
            CType::Record(record) => *record,
            CType::Unmodelled(what) => return Err(*what),
            _ => return Err(UNUSUAL),
        };
        let field = node.cursor.referenced().and_then(|it| Field::find(record, it));
        let field = field.ok_or(UNUSUAL)?;
        let is_pointer = |it: &Expr| {
            it.ty == Type::PTR
                && matches!(it.kind, ExprKind::Var(_) | ExprKind::Load(_) | ExprKind::Call(..))
        };
        // PARAC's slots are read as they were written.
        self.progress.reaches_unions |= holds_union(record)
            && address.any_expr(is_pointer)
            && !record.spelling().contains("__parac_slot");
        let address = address.offset(Expr::long(field.offset));
        if let (true, CType::Pointer(_)) = (is_path(base), &field.ty) {
            let spelling = || self.file.tokens.words(node.bytes()).collect();
            self.symbols.members.entry(address.clone()).or_insert_with(spelling);
        }
        Ok(Place::at(address, field.ty))
    }

    /// Converts a value to the type of a place and writes it there.
    pub(super) fn write(&mut self, place: &Place<'t>, value: Value<'t>) -> Lowered<()> {
        if let CType::Record(_) = place.ty {
            self.require_independent(&place.address()?, &value.expr)?;
            let (to, from) = (self.settled(place.address()?), self.settled(value.expr));
            let leaves = match place.ty.leaves() {
                Ok(leaves) => leaves,
                Err(large) => {
                    let copy = transfer::copying(to, from, &place.ty);
                    return copy.map(|it| self.emit(it)).ok_or(large);
                }
            };
            for leaf in leaves {
                let at = |base: &Expr| base.clone().offset(Expr::long(leaf.offset));
                self.emit(Stmt::store(at(&to), at(&from).load(leaf.ty)));
            }
            return Ok(());
        }
        if let CType::Complex(part) = place.ty {
            let addresses = complex::addresses(&place.address()?, part);
            for (address, part) in addresses.into_iter().zip(self.widened(value, part)?) {
                self.emit(Stmt::store(address, part));
            }
            return Ok(());
        }
        let value = value.convert(place.ty.scalar()?)?;
        self.emit(match &place.home {
            Home::Var(var) => Stmt::assign(*var, value),
            Home::Memory(address) => Stmt::store(address.clone(), value),
        });
        Ok(())
    }

    /// An address that stays the same across stores, and may be evaluated many times.
    pub(super) fn settled(&mut self, address: Expr) -> Expr {
        if order::touches_memory(&address) { self.hold("address", address) } else { address }
    }
}

/// Whether it is a name, or a member of one, such as `sim->atoms`.
fn is_path(node: &Node) -> bool {
    match (node.bare().kind, &node.bare().children[..]) {
        (Kind::Member, [base]) => is_path(base),
        (kind, _) => kind == Kind::Name,
    }
}

/// Whether it is a union, or has the members of one as its own.
fn holds_union(record: ClangType) -> bool {
    let mut inner = record.fields().into_iter().map(|it| it.ty());
    record.is_union() || inner.any(|it| it.is_anonymous_record() && holds_union(it))
}
