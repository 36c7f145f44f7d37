//! Expressions. Only a `Call` has effects, and every conversion is an explicit `Cast`.

use crate::{Candidate, MathFunction, ObjectId, PureFunction, Transfer, Type, VarId};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Expr {
    pub ty: Type,
    pub kind: ExprKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ExprKind {
    /// An integer, a truth value or a null pointer, as [`Scalar::wrap`](crate::Scalar::wrap)
    /// leaves it.
    Int(i64),
    /// The bits of the value as an `f64`, which holds every `f32` exactly.
    Float(u64),
    Var(VarId),
    Address(ObjectId),
    /// `base + index * stride` bytes, with `I64` index and stride. A subscript has the size of
    /// its element as its stride; a field has its offset as its index and a stride of 1.
    Element {
        base: Box<Expr>,
        index: Box<Expr>,
        stride: Box<Expr>,
    },
    Load(Box<Expr>),
    /// A load from a place that the region is assumed never to write. The analysis proves that,
    /// or puts it in the guard, or gives the region up.
    StableLoad(Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    /// Both operands have one type, except that a scalar shift's count may have any.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// C's conversion to this expression's type, lane by lane.
    Cast(Box<Expr>),
    /// On a `Bool`, evaluates only the chosen side. On a mask, evaluates both.
    Select {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Call(Callee, Vec<Expr>),
    /// A vector with this scalar in every lane.
    Splat(Box<Expr>),
    /// A vector made of these scalars.
    Lanes(Vec<Expr>),
    Lane(Box<Expr>, u8),
    /// The chosen lanes of two vectors laid end to end.
    Shuffle(Box<Expr>, Box<Expr>, Vec<u8>),
    /// A vector from this address, of which only the lanes set in the mask are read. The others
    /// are zero. The mask's lanes have the size of the vector's.
    MaskedLoad(Box<Expr>, Box<Expr>),
    /// Whether the bytes from one address up to another can be read. It reads none of them.
    Readable(Box<Expr>, Box<Expr>),
    /// An `I64` that the running machine reports.
    Machine(MachineFact),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum UnaryOp {
    Neg,
    /// The complement of an integer or a mask, the negation of a `Bool`.
    Not,
    /// Whether any lane of a mask is set.
    Any,
    /// Adds an `I64` of cycles to the work that threads could have shared so far, and tells whether
    /// that is enough to start them.
    PaysForThreads,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    /// As in C: integers truncate toward zero.
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// On `Bool`s; the right side is evaluated only if it decides.
    And,
    Or,
    /// The rest are on `I64`s, for bounds and guards.
    Min,
    Max,
    /// Rounds down. The divisor is positive.
    FloorDiv,
    /// A product clamped to ±[`BinaryOp::SATURATED`], so that sums of products cannot overflow.
    SaturatingMul,
}

impl BinaryOp {
    pub const SATURATED: i64 = 1 << 56;

    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Callee {
    /// By name. Its body is in [`Unit::functions`](crate::Unit::functions) if parac has it.
    Function(String),
    /// A library function whose only effect is on `errno`.
    Math(MathFunction),
    /// The same, run out of order. After the function's own arguments come the address of the
    /// region's `errno` record and the `I64`s that give the call's place in the serial order.
    StampedMath(MathFunction),
    Transfer(Transfer),
    /// A call that a region keeps. After the function's own arguments come the addresses of the
    /// objects that it names, which the model takes away, and later what `StampedMath` has there.
    /// It may read whatever a pointer among them points into. If it returns a struct, its value is
    /// the first byte of that.
    Pure(Box<PureFunction>),
    /// A call through a pointer, which is the last argument, on its way to being inlined.
    OneOf(Vec<Candidate>),
}

impl Callee {
    /// The name of the unknown `Function` that a call through a pointer goes to. Its last argument
    /// is the pointer.
    pub const THROUGH_POINTER: &str = "a function pointer";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum MachineFact {
    Threads,
    /// 16, 32 or 64.
    VectorBytes,
    /// Data cache sizes in bytes.
    Level1,
    Level2,
    Level3,
}
