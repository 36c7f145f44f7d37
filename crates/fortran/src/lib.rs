//! What does this Fortran mean? Its loop nests become C functions, for the one optimizer.
//!
//! ```text
//! do i = 1, n             block; (addresses and values into two arrays); call nest; if (done) goto 9; end block
//!   y(i) = 2 * x(i)   =>  do i = 1, n ... end do
//! end do                9 continue
//! ```
//!
//! gfortran has accepted the text, so only a directive can be an error. What is not understood is
//! left where it is.

mod call_site;
mod lift;
mod liveness;
pub mod marked;
mod names;
mod search;
mod sketch;
mod syntax;

pub use call_site::rewrite;
pub use lift::PRELUDE;
pub use search::{Found, Nest, Refusal, search};
pub use sketch::{LEFT_TO_GFORTRAN, sketch};
pub use syntax::lines::Place;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Free,
    /// What stands past this column is ignored.
    Fixed {
        columns: usize,
    },
}

/// The bytes of the types that name no kind.
#[derive(Clone, Copy, Debug)]
pub struct Kinds {
    pub integer: i64,
    pub real: i64,
    pub double: i64,
}

/// What gfortran does to the code, under the flags at hand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Habits {
    /// Local variables keep their values between calls, or get first ones.
    pub keeps_locals: bool,
    /// It writes out every constant power as products.
    pub multiplies_powers: bool,
    /// It writes out short loops even where that makes the code larger.
    pub unrolls: bool,
}

/// One source file, after any preprocessing.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub name: &'a str,
    pub text: &'a [u8],
    pub form: Form,
    pub kinds: Kinds,
    pub habits: Habits,
    /// Other files of the same program, whose procedures it may call.
    pub neighbours: &'a [Source<'a>],
    /// Tells its nests' symbols from those of other files.
    pub id: u64,
    /// Whether even tiny nests are called.
    pub force: bool,
    /// Finds a file to include, or a module's file, as gfortran would. It unpacks the latter.
    pub read: &'a dyn Fn(Wanted) -> Option<Vec<u8>>,
    /// Whether gfortran has an intrinsic of this name, which wins over the file's own procedure.
    pub is_intrinsic: &'a dyn Fn(&str) -> bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Wanted<'a> {
    Include(&'a str),
    Module(&'a str),
}

/// Why something cannot be lifted, as a noun phrase.
type Lifting<T> = Result<T, String>;
