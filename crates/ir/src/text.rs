//! The text form of the IR, for snapshots and for people.

use crate::{
    BinaryOp, Callee, Expr, ExprKind, Iterations, Stmt, StmtKind, Symbols, Type, UnaryOp, VarId,
};
use std::fmt::{self, Display, Formatter};

/// Displays a block or an expression with the names of its symbols.
pub struct Text<'a, T: ?Sized>(pub &'a Symbols, pub &'a T);

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}", format!("{:?}", self.scalar).to_lowercase())?;
        if self.is_vector() { write!(f, "x{}", self.lanes) } else { Ok(()) }
    }
}

impl BinaryOp {
    /// The operator as C spells it, if C has it.
    pub fn symbol(self) -> Option<&'static str> {
        Some(match self {
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Rem => "%",
            Self::Shl => "<<",
            Self::Shr => ">>",
            Self::BitAnd => "&",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
            Self::And => "&&",
            Self::Or => "||",
            Self::Min | Self::Max | Self::FloorDiv | Self::SaturatingMul => return None,
        })
    }
}

/// A name is followed by a number when earlier variables have it too.
impl Display for Text<'_, VarId> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let name = &self.0[*self.1].name;
        match self.0.vars[..self.1.0 as usize].iter().filter(|var| var.name == *name).count() {
            0 => write!(f, "{name}"),
            earlier => write!(f, "{name}.{earlier}"),
        }
    }
}

impl Display for Text<'_, Expr> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Self(symbols, expr) = *self;
        let parts: Vec<_> =
            expr.operands().iter().map(|it| Text(symbols, *it).to_string()).collect();
        let (ty, list) = (expr.ty, parts.join(", "));
        match &expr.kind {
            ExprKind::Int(value) => write!(f, "{value}"),
            ExprKind::Float(bits) => write!(f, "{:?}", f64::from_bits(*bits)),
            ExprKind::Var(var) => write!(f, "{}", Text(symbols, var)),
            ExprKind::Address(object) => write!(f, "&{}", symbols[*object].name),
            ExprKind::Element { .. } => write!(f, "{}[{} : {}]", parts[0], parts[1], parts[2]),
            ExprKind::Load(_) => write!(f, "load.{ty}({list})"),
            ExprKind::StableLoad(_) => write!(f, "stable.{ty}({list})"),
            ExprKind::Unary(UnaryOp::Neg, _) => write!(f, "-{list}"),
            ExprKind::Unary(UnaryOp::Not, _) => write!(f, "!{list}"),
            ExprKind::Unary(UnaryOp::PaysForThreads, _) => write!(f, "pays({list})"),
            ExprKind::Unary(UnaryOp::Any, _) => write!(f, "any({list})"),
            ExprKind::Binary(op, ..) => match op.symbol() {
                Some(symbol) => write!(f, "({} {symbol} {})", parts[0], parts[1]),
                None => write!(f, "{op:?}({list})"),
            },
            ExprKind::Cast(_) | ExprKind::Splat(_) | ExprKind::Lanes(_) => {
                write!(f, "{ty}({list})")
            }
            ExprKind::Select { .. } => write!(f, "({} ? {} : {})", parts[0], parts[1], parts[2]),
            ExprKind::Call(Callee::Function(name), _) => write!(f, "{name}({list})"),
            ExprKind::Call(Callee::Math(math) | Callee::StampedMath(math), _) => {
                write!(f, "{}({list})", math.name())
            }
            ExprKind::Call(Callee::Transfer(it), _) => {
                write!(f, "{}.{}({list})", it.kind.name(), crate::Type::of(it.element))
            }
            ExprKind::Call(Callee::Pure(it), _) => write!(f, "pure.{}({list})", it.name),
            ExprKind::Call(Callee::OneOf(_), _) => write!(f, "one_of({list})"),
            ExprKind::Lane(_, lane) => write!(f, "{list}.{lane}"),
            ExprKind::Shuffle(_, _, lanes) => write!(f, "shuffle({list}, {lanes:?})"),
            ExprKind::MaskedLoad(..) => write!(f, "masked.{ty}({list})"),
            ExprKind::Readable(..) => write!(f, "readable({list})"),
            ExprKind::Machine(fact) => write!(f, "machine.{fact:?}"),
        }
    }
}

impl Display for Text<'_, [Stmt]> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write_block(f, self.0, self.1, 0)
    }
}

fn write_block(f: &mut Formatter, symbols: &Symbols, block: &[Stmt], depth: usize) -> fmt::Result {
    let indent = "  ".repeat(depth);
    for stmt in block {
        let headings = headings(symbols, stmt);
        let blocks = stmt.blocks();
        if blocks.is_empty() {
            writeln!(f, "{indent}{}", headings[0])?;
        }
        for (heading, inner) in headings.iter().zip(blocks) {
            let optional = matches!(heading.as_str(), "else" | "init" | "head" | "step");
            if !(optional && inner.is_empty()) {
                writeln!(f, "{indent}{heading}:")?;
                write_block(f, symbols, inner, depth + 1)?;
            }
        }
    }
    Ok(())
}

/// The line of a simple statement, or the line above each block of a compound one.
fn headings(symbols: &Symbols, stmt: &Stmt) -> Vec<String> {
    let e: Vec<_> = stmt.exprs().iter().map(|it| Text(symbols, *it).to_string()).collect();
    let v: Vec<_> = stmt.defines().iter().map(|it| Text(symbols, it).to_string()).collect();
    let (exprs, vars) = (e.join(", "), v.join(", "));
    vec![match &stmt.kind {
        StmtKind::If { .. } => return vec![format!("if {exprs}"), "else".into()],
        StmtKind::Loop(it) => {
            let word =
                if it.iterations == Iterations::InOrder { "while" } else { "parallel_for while" };
            return vec!["init".into(), "head".into(), format!("{word} {exprs}"), "step".into()];
        }
        StmtKind::Split(_) => return vec![format!("split {exprs}"), "rest".into()],
        StmtKind::Spread(_) => {
            return vec![format!("spread {exprs} over"), "share".into(), "merge".into()];
        }
        StmtKind::Reach(it) => format!("reach {:?} {exprs}", it.usage),
        StmtKind::ByWidth(forms) => {
            return forms.iter().map(|(width, _)| format!("width {}", width.bytes())).collect();
        }
        StmtKind::Assign(..) => format!("{vars} = {exprs}"),
        StmtKind::Store { .. } => format!("*{} = {}", e[0], e[1]),
        StmtKind::MaskedStore { .. } => format!("*{} = {} where {}", e[0], e[1], e[2]),
        StmtKind::Evaluate(_) => exprs,
        StmtKind::For(it) if it.step == 1 => format!("for {vars} in {}..{}", e[0], e[1]),
        StmtKind::For(it) => format!("for {vars} in {}..{} by {}", e[0], e[1], it.step),
        StmtKind::Switch { .. } => format!("switch {exprs}"),
        StmtKind::Break => "break".into(),
        StmtKind::Continue => "continue".into(),
        StmtKind::Return(_) => format!("return {exprs}").trim_end().into(),
        StmtKind::Goto => "goto".into(),
        StmtKind::Allocate { .. } => format!("allocate {exprs}"),
        StmtKind::Label => "label".into(),
        StmtKind::Opaque(it) => format!("opaque {:?} [{vars}]", it.what),
        StmtKind::Parallel { .. } => format!("parallel {exprs}"),
        StmtKind::Processor { .. } => format!("processor {exprs}"),
        StmtKind::Lock { .. } => format!("lock {exprs}"),
        StmtKind::Assume(_) => format!("assume {exprs}"),
        StmtKind::Require(_) => format!("require {exprs}"),
        StmtKind::Reserve { .. } => format!("{vars} = reserve {exprs}"),
        StmtKind::RequireDisjoint { .. } => format!("require disjoint {exprs}"),
        StmtKind::Touch { access, .. } => format!("touch {access:?} {exprs}"),
        StmtKind::KeepErrno { .. } => format!("keep errno in {vars}"),
        StmtKind::Tasks(_) => format!("parallel_for {vars} in {} on {}", e[0], e[1]),
        StmtKind::Wavefront(_) => format!("wavefront {vars} in {} x {} on {}", e[0], e[1], e[2]),
        StmtKind::WillFill { .. } => format!("will fill {exprs}"),
    }]
}
