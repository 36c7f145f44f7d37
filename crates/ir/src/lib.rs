//! What is a program? Typed, structured statements with source spans, their text form, and a
//! verifier. Every other compiler crate speaks in these types; this one knows no parser.

mod build;
mod calls;
pub mod check;
pub mod clauses;
mod diagnostic;
mod expr;
pub mod goals;
pub mod itinerary;
pub mod layout;
mod libm;
mod lines;
pub mod markup;
pub mod outline;
mod program;
mod rule;
pub mod sharing;
mod span;
pub mod spread;
mod stmt;
mod symbols;
mod text;
mod types;
mod verdict;
mod verify;
mod walk;
mod word;

pub use calls::*;
pub use diagnostic::{Diagnostic, Severity};
pub use expr::{BinaryOp, Callee, Expr, ExprKind, MachineFact, UnaryOp};
pub use libm::*;
pub use lines::{Line, Lines};
pub use program::{Function, LoopText, Options, Region, Stretch, Targets, Unit, Width};
pub use rule::{Placement, Rule};
pub use span::{FileId, Span};
pub use stmt::{
    Block, Checks, For, Interval, Iterations, Loop, Opaque, Precedence, Split, Stmt, StmtKind,
    Tasks, Turn, Wavefront,
};
pub use symbols::{Object, ObjectId, Origin, Storage, Symbols, Var, VarId};
pub use text::Text;
pub use types::{Scalar, Type};
pub use verdict::*;
pub use verify::{Violation, verify};
pub use walk::Walk;
pub use word::Word;
