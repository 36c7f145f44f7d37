//! The parts of a variable, so that an address in the IR can be spelled in the user's names.

use crate::Scalar;

#[derive(Clone, Debug)]
pub struct Layout {
    /// When it is a constant.
    pub bytes: Option<i64>,
    pub parts: Parts,
}

#[derive(Clone, Debug)]
pub enum Parts {
    Scalar(Scalar),
    Pointer(Box<Layout>),
    Array(Box<Layout>),
    /// An index into [`Markup::records`](crate::markup::Markup::records).
    Record(usize),
    Unknown,
}

/// A member of a struct or union that is no bit-field.
#[derive(Clone, Debug)]
pub struct Member {
    /// Empty for an anonymous struct or union.
    pub name: String,
    pub offset: i64,
    pub layout: Layout,
}
