//! Expressions that are evaluated for their value.

use super::place::Place;
use super::{Lowering, UNUSUAL, arithmetic, complex};
use crate::clang::{Constant, Kind};
use crate::ctype::{CType, Lowered, Unmodelled};
use crate::syntax::Node;
use parac_ir::{Expr, Scalar, Stmt, Type};

#[derive(Clone)]
pub struct Value<'t> {
    /// For a struct or a union, its address. For a complex number, its parts as two lanes.
    pub expr: Expr,
    pub ty: CType<'t>,
}

impl<'t> Value<'t> {
    /// What this pointer points to.
    pub fn target(self) -> Lowered<Place<'t>> {
        Ok(Place::at(self.expr, self.ty.target()?.clone()))
    }
}

impl<'t> Lowering<'_, 't> {
    pub(super) fn value_as(&mut self, node: &Node<'t>, ty: Type) -> Lowered<Expr> {
        let sign = (ty == Type::BOOL).then(|| self.sign_test(node.bare())).flatten();
        sign.unwrap_or_else(|| self.value(node)?.convert(ty))
    }

    pub(super) fn value(&mut self, node: &Node<'t>) -> Lowered<Value<'t>> {
        if let Some(operand) = node.converted() {
            return self.implicit_conversion(node, operand);
        }
        match (node.kind, &node.children[..]) {
            (Kind::Number, _) => constant(node),
            (Kind::Imaginary, [number]) => complex::imaginary_literal(number),
            (Kind::Name, _) => self.name(node),
            (Kind::Parentheses, [inner]) => self.value(inner),
            (Kind::Member | Kind::Subscript | Kind::CompoundLiteral | Kind::String, _) => {
                self.place(node)?.read()
            }
            (Kind::Unary, [operand]) => self.unary(node, operand),
            (Kind::Binary, [left, right]) => self.binary(node, left, right),
            (Kind::CompoundAssignment, _) => self.assignment_value(node),
            (Kind::Conditional, [condition, then, otherwise]) => {
                self.conditional(CType::of_value(node.ty()), condition, [then, otherwise])
            }
            (Kind::Cast, [written_type @ .., operand]) => self.cast(node, written_type, operand),
            (Kind::Call, _) => self.call(node),
            (Kind::Measure, _) => self.measure(node),
            (Kind::StatementExpression, [body]) => self.statement_expression(node, body),
            (Kind::Generic, _) => Err(Unmodelled("a _Generic selection")),
            _ => match self.file.tokens.next(node.start) {
                "__builtin_offsetof" if self.is_inert(&node.children) => constant(node),
                "__builtin_va_arg" => Err(Unmodelled("a use of va_arg")),
                "__builtin_LINE" | "__builtin_FILE" | "__builtin_FUNCTION" => {
                    Err(Unmodelled("a use of the position in the source"))
                }
                word if word.contains("atomic") => Err(Unmodelled("an atomic access")),
                _ => Err(UNUSUAL),
            },
        }
    }

    fn name(&mut self, node: &Node<'t>) -> Lowered<Value<'t>> {
        let declaration = node.named().ok_or(UNUSUAL)?;
        if declaration.kind() == Kind::Enumerator {
            return constant(node);
        }
        let place = self.named_place(declaration)?;
        if declaration.kind() == Kind::Function {
            return Ok(Value { expr: place.address()?, ty: place.ty.pointer() });
        }
        self.names.constant(declaration).map_or_else(|| place.read(), |it| Ok(Value::number(it)))
    }

    fn implicit_conversion(&mut self, node: &Node<'t>, operand: &Node<'t>) -> Lowered<Value<'t>> {
        let value = self.value(operand)?;
        match (CType::of_value(node.ty()), &value.ty) {
            // Our own type knows the extents that libclang's does not.
            (CType::Pointer(_), CType::Pointer(_)) | (CType::Record(_), CType::Record(_)) => {
                Ok(value)
            }
            (ty, _) => self.converted(value, ty),
        }
    }

    fn converted(&mut self, value: Value<'t>, ty: CType<'t>) -> Lowered<Value<'t>> {
        match ty {
            CType::Complex(part) => self.widened(value, part).map(Value::complex),
            _ => Ok(Value { expr: value.convert(ty.scalar()?)?, ty }),
        }
    }

    fn cast(
        &mut self,
        node: &Node<'t>,
        written_type: &[Node<'t>],
        operand: &Node<'t>,
    ) -> Lowered<Value<'t>> {
        if !self.is_inert(written_type) {
            return Err(Unmodelled("a type whose size has a side effect"));
        }
        let (value, ty) = (self.value(operand), CType::of_value(node.ty()));
        // gcc spells `DBL_MAX` as a `long double` literal in a cast.
        let is_folded = value.is_err()
            && operand.kind == Kind::Number
            && matches!(ty, CType::Scalar(Scalar::F64))
            && !self.file.dialect.flags.iter().any(|it| it == "-frounding-math");
        if is_folded { constant(node) } else { self.converted(value?, ty) }
    }

    fn unary(&mut self, node: &Node<'t>, operand: &Node<'t>) -> Lowered<Value<'t>> {
        let promoted = || CType::of_value(node.ty()).scalar();
        Ok(Value::number(match self.operator(node) {
            "*" => return self.place(node)?.read(),
            "&" => {
                let place = self.place(operand)?;
                return Ok(Value { expr: place.address()?, ty: place.ty.pointer() });
            }
            "++" | "--" => return self.assignment_value(node),
            "__extension__" => return self.value(operand),
            "!" => (!self.value_as(operand, Type::BOOL)?).cast(Type::I32),
            operator if operand.ty().complex_part().is_some() => {
                return complex::unary(operator, self.value(operand)?.parts().ok_or(UNUSUAL)?);
            }
            "+" => self.value_as(operand, promoted()?)?,
            "-" => arithmetic::negate(self.value_as(operand, promoted()?)?),
            "~" => !self.value_as(operand, promoted()?)?,
            _ => return Err(Unmodelled("a complex number of an unusual type")),
        }))
    }

    fn binary(&mut self, node: &Node<'t>, left: &Node<'t>, right: &Node<'t>) -> Lowered<Value<'t>> {
        match self.operator(node) {
            "=" => self.assignment_value(node),
            "," => {
                self.effect(left)?;
                self.value(right)
            }
            operator @ ("&&" | "||") => {
                let result = self.logical(operator, left, right)?;
                Ok(Value::number(result.cast(Type::I32)))
            }
            operator => {
                let [left, right] =
                    self.operand_pair(self.unwidened(left), self.unwidened(right))?;
                self.operate(operator, left, right)
            }
        }
    }

    fn logical(&mut self, operator: &str, left: &Node<'t>, right: &Node<'t>) -> Lowered<Expr> {
        let left = self.value_as(left, Type::BOOL)?;
        let (mut effects, right) = self.apart(|it| it.value_as(right, Type::BOOL));
        let right = right?;
        if effects.is_empty() {
            return Ok(if operator == "&&" { left.and(right) } else { left.or(right) });
        }
        let var = self.symbols.temporary("holds", Type::BOOL);
        let holds = self.symbols.read(var);
        effects.push(Stmt::assign(var, right).at(self.span));
        self.emit(Stmt::assign(var, left));
        self.emit(Stmt::when(if operator == "&&" { holds } else { !holds }, effects));
        Ok(self.symbols.read(var))
    }

    fn conditional(
        &mut self,
        ty: CType<'t>,
        condition: &Node<'t>,
        arms: [&Node<'t>; 2],
    ) -> Lowered<Value<'t>> {
        let test = self.value_as(condition, Type::BOOL)?;
        if ty.travels_in_memory() {
            let chosen = self.scratch_place("chosen", condition, ty);
            let [then, otherwise] = arms.map(|arm| {
                let (block, done) = self.apart(|it| it.initialize(&chosen, arm));
                done.map(|()| block)
            });
            self.emit(Stmt::branch(test, then?, otherwise?));
            return chosen.read();
        }
        let scalar = ty.scalar()?;
        let [(mut then, a), (mut otherwise, b)] =
            arms.map(|arm| self.apart(|it| it.value_as(arm, scalar)));
        if then.is_empty() && otherwise.is_empty() {
            return Ok(Value { expr: test.select(a?, b?), ty });
        }
        let chosen = self.symbols.temporary("chosen", scalar);
        then.push(Stmt::assign(chosen, a?).at(self.span));
        otherwise.push(Stmt::assign(chosen, b?).at(self.span));
        self.emit(Stmt::branch(test, then, otherwise));
        Ok(Value { expr: self.symbols.read(chosen), ty })
    }

    fn measure(&mut self, node: &Node<'t>) -> Lowered<Value<'t>> {
        const VARIABLE: Unmodelled = Unmodelled("the size of a variable-length array type");
        let tokens = &self.file.tokens;
        // The two compilers spell this name differently.
        if tokens.words(node.bytes()).any(|word| word == "__PRETTY_FUNCTION__") {
            return Err(Unmodelled("a string"));
        }
        if let Ok(constant) = constant(node) {
            return Ok(constant);
        }
        let size = match &node.children[..] {
            _ if !self.is_inert(&node.children) => return Err(VARIABLE),
            [operand] if operand.end == node.end => self.place(operand)?.ty.size()?,
            _ => self.size_of_written_array(node).map_err(|_| VARIABLE)?,
        };
        Ok(Value::number(size.cast(Type::U64)))
    }

    /// For `sizeof(T[n][m])`, libclang gives the extents, and `T` only if it is a typedef.
    fn size_of_written_array(&mut self, node: &Node<'t>) -> Lowered<Expr> {
        let (extents, named): (Vec<_>, Vec<_>) =
            node.children.iter().partition(|it| it.cursor.is_expression());
        let first = extents.first().ok_or(UNUSUAL)?.start;
        let words: Vec<_> = self.file.tokens.words(node.start..first).collect();
        let element = match (&words[..], &named[..]) {
            (["sizeof", "(", "double" | "long", "["], []) => Expr::long(8),
            (["sizeof", "(", "float" | "int" | "unsigned", "["], []) => Expr::long(4),
            (["sizeof", "(", "char", "["], []) => Expr::long(1),
            (["sizeof", "(", _, "["], [name]) => CType::of(name.ty()).size()?,
            _ => return Err(UNUSUAL),
        };
        extents.into_iter().try_rfold(element, |size, it| Ok(self.value_as(it, Type::I64)? * size))
    }

    /// Whether evaluating these has no effect.
    pub(super) fn is_inert<'n>(&self, nodes: impl IntoIterator<Item = &'n Node<'t>>) -> bool
    where
        't: 'n,
    {
        !nodes.into_iter().flat_map(Node::descendants).any(|node| {
            let first = self.file.tokens.next(node.start);
            matches!(node.kind, Kind::Call | Kind::CompoundAssignment | Kind::StatementExpression)
                || matches!(self.operator(node), "=" | "++" | "--")
                || (node.cursor.is_expression() && node.ty().is_volatile())
                || first.contains("_atomic_")
                || first == "__builtin_va_arg"
        })
    }

    fn statement_expression(&mut self, node: &Node<'t>, body: &Node<'t>) -> Lowered<Value<'t>> {
        self.require_simple(body)?;
        let (last, rest) = body.children.split_last().ok_or(UNUSUAL)?;
        rest.iter().for_each(|statement| self.statement(statement));
        let value = self.value(last)?;
        match value.ty {
            CType::Scalar(Scalar::Void) => Err(UNUSUAL),
            CType::Record(_) | CType::Complex(_) => {
                let place = self.scratch_place("value", node, value.ty.clone());
                self.write(&place, value)?;
                place.read()
            }
            _ => Ok(Value { expr: self.hold("value", value.expr), ty: value.ty }),
        }
    }

    pub(super) fn require_simple(&self, body: &Node<'t>) -> Lowered<()> {
        if body.may_jump(&self.file.tokens) || body.descendants().any(Node::is_loop) {
            return Err(Unmodelled("a statement expression with a loop or a jump"));
        }
        Ok(())
    }
}

/// The value of an expression that is known to have no side effect.
pub fn constant<'t>(node: &Node<'t>) -> Lowered<Value<'t>> {
    let ty = CType::of_value(node.ty()).scalar()?;
    Ok(Value::number(match node.cursor.evaluate().ok_or(UNUSUAL)? {
        Constant::Int(value) => Expr::int(ty, value),
        Constant::Float(value) => Expr::float(ty, value),
    }))
}
