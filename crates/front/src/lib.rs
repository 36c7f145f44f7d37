//! What does this C mean? libclang reads the back end's preprocessed output, and each function
//! is lowered once to the IR. What the IR does not model becomes an `Opaque` statement, and a
//! function that cannot be trusted at all is marked untouchable.

mod checks;
mod clang;
mod ctype;
mod dialect;
mod error;
mod exposure;
mod file;
mod handlers;
mod hazards;
mod keywords;
mod lower;
mod markup;
mod outline;
mod pragmas;
mod syntax;
mod tokens;
mod unit;

pub use checks::{Findings, Unchecked, find_checks};
pub use clang::load_libclang;
pub use dialect::{Dialect, Preprocessor};
pub use error::FrontError;
pub use handlers::{JUMP_FROM_HANDLER, is_jump, sets_handler};
pub use keywords::Masked;
pub use syntax::MAX_NESTING;
pub use tokens::{Tokens, is_identifier};
pub use unit::{
    Marked, OPEN_ORDER, has_loop, has_open_order, has_recursion, parse, parse_knowing, parse_marked,
};
