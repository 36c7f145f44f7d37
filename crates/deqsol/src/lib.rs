//! What do these equations mean? A `.deq` file becomes plain, serial C, in the forms that the
//! optimizer makes fast. This crate knows nothing of threads, tiles or ranks.
//!
//! ```text
//! text ─ token ─ parse ─► syntax ─ check ─► program ─ c ─► C
//! ```

mod boundary;
mod c;
mod check;
mod error;
mod expr;
mod linear;
mod mesh;
mod parse;
mod program;
mod stencil;
mod syntax;
mod token;

pub use c::Translation;
pub use error::{Error, Span};

/// `-D NAME=VALUE`, which takes the place of a `CONST`'s own value.
pub struct Override {
    pub name: String,
    pub value: String,
}

/// `file` is the name that the program's own messages give the source.
pub fn translate(source: &[u8], file: &[u8], overrides: &[Override]) -> Result<Translation, Error> {
    let program = check::check(&parse::file(source)?, overrides)?;
    c::write(&program, source, file)
}
