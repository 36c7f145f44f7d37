//! The operators and conversions that can fail.

use crate::Preprocessor;
use crate::clang::{ClangType, Constant, Kind, Shape};
use crate::file::File;
use crate::syntax::Node;
use crate::tokens::Tokens;
use parac_ir::Scalar;
use parac_ir::check::{
    Arithmetic, Base, Conversion, Float, Operation, Operator, Side, Subject, Target,
};

pub fn float(ty: ClangType) -> Option<Float> {
    match ty.shape() {
        Shape::Scalar(Scalar::F32) => Some(Float::Single),
        Shape::Scalar(Scalar::F64) => Some(Float::Double),
        _ => ty.is_long_double().then_some(Float::Long),
    }
}

fn arithmetic(ty: ClangType) -> Option<Arithmetic> {
    match ty.shape() {
        _ if float(ty).is_some() => Some(Arithmetic::Float),
        Shape::Scalar(scalar) if scalar != Scalar::Void => Some(Arithmetic::Integer),
        _ => ty.is_128_bit_integer().then_some(Arithmetic::Integer),
    }
}

/// Whether the back end may need the expression's value while it compiles.
pub fn is_constant(node: &Node) -> bool {
    !depends_on_run(node) && node.cursor.evaluate().is_some()
}

fn depends_on_run(node: &Node) -> bool {
    match node.named() {
        Some(declaration) => matches!(declaration.kind(), Kind::Variable | Kind::Parameter),
        None => node.kind != Kind::Measure && node.children.iter().rev().any(depends_on_run),
    }
}

pub fn integer_value(node: &Node) -> Option<i64> {
    match node.cursor.evaluate()? {
        Constant::Int(value) => Some(value),
        Constant::Float(_) => None,
    }
}

pub fn conversion<'n, 't>(node: &'n Node<'t>) -> Option<(&'n Node<'t>, Conversion)> {
    let operand = if node.kind == Kind::Cast { node.children.last() } else { node.converted() }?;
    Some((operand, conversion_between(operand.ty(), node.ty())?))
}

fn conversion_between(from: ClangType, to: ClangType) -> Option<Conversion> {
    let from = float(from)?;
    match (float(to), to.shape()) {
        (Some(to), _) => (to < from).then_some(Conversion::Narrow(to)),
        (_, Shape::Scalar(to)) if to.is_integer() => Some(Conversion::Truncate(from, to)),
        _ => None,
    }
}

/// What to check of a binary operator or a compound assignment.
pub fn operation(file: &File, node: &Node) -> Option<Subject> {
    let [left, right] = &node.children[..] else { return None };
    let operator = match node.operator(&file.tokens) {
        "+" | "+=" => Operator::Add,
        "-" | "-=" => Operator::Subtract,
        "*" | "*=" => Operator::Multiply,
        "/" | "/=" => Operator::Divide,
        "%" | "%=" => Operator::Remainder,
        _ => return None,
    };
    // The right operand has been converted to the type of the computation.
    let arithmetic = arithmetic(left.ty()).and(arithmetic(right.ty()))?;
    let may_fail = arithmetic == Arithmetic::Float
        || (matches!(operator, Operator::Divide | Operator::Remainder)
            && integer_value(right).is_none_or(|it| it == 0 || it == -1));
    if !may_fail {
        return None;
    }
    let first = first_operand(file, node, operator);
    let (left_bytes, right_bytes) = (left.bytes(), right.bytes());
    let operation = Operation { operator, arithmetic, left: left_bytes, right: right_bytes, first };
    Some(if node.kind == Kind::Binary {
        Subject::Operation(operation)
    } else {
        let conversion = conversion_between(right.ty(), left.ty());
        Subject::Update(operation, target(&file.tokens, left)?, conversion)
    })
}

/// C leaves the order open, and a program may depend on it by accident.
fn first_operand(file: &File, node: &Node, operator: Operator) -> Side {
    let (left, right) = (&node.children[0], &node.children[1]);
    let is_right = match (file.dialect.preprocessor, node.kind) {
        (Preprocessor::Clang, kind) => kind == Kind::CompoundAssignment,
        (Preprocessor::Gcc, Kind::CompoundAssignment) => has_effects(&file.tokens, right),
        // gcc moves a variable to the right of an operator that commutes.
        (Preprocessor::Gcc, _) => {
            matches!(operator, Operator::Add | Operator::Multiply)
                && left.bare().kind == Kind::Name
                && float(left.bare().ty()) == float(node.ty())
                && has_effects(&file.tokens, right)
        }
    };
    if is_right { Side::Right } else { Side::Left }
}

fn has_effects(tokens: &Tokens, node: &Node) -> bool {
    node.descendants().any(|it| {
        matches!(it.kind, Kind::Call | Kind::CompoundAssignment | Kind::StatementExpression)
            || matches!(it.operator(tokens), "=" | "++" | "--")
    })
}

fn target(tokens: &Tokens, place: &Node) -> Option<Target> {
    let mut node = place;
    let base = loop {
        match (node.kind, &node.children[..]) {
            (Kind::Parentheses, [inner]) => node = inner,
            (Kind::Member, [inner]) => {
                let is_arrow = inner.end < node.end && tokens.next(inner.end) == "-";
                node = inner;
                // An anonymous member between a pointer and a name has no text of its own.
                if is_arrow && !matches!(inner.ty().shape(), Shape::Record) {
                    break Base::Pointer(inner.bytes());
                }
            }
            (Kind::Name, _) => break Base::Variable(node.cursor.name()),
            (Kind::Subscript, operands) if !operands.iter().any(is_vector) => {
                break Base::Addressable(node.bytes());
            }
            (Kind::Unary, _) if node.operator(tokens) == "*" => {
                break Base::Addressable(node.bytes());
            }
            _ => return None,
        }
    };
    let members = tokens.words(node.end..place.end).filter(|&it| it != ")").collect();
    Some(Target { base, members })
}

fn is_vector(operand: &Node) -> bool {
    matches!(operand.ty().shape(), Shape::Other(_))
}
