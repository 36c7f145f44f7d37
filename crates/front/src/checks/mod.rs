//! What can go wrong at run time? This lists the expressions that `-fparac-check` tests.
//!
//! ```c
//! a[i] = x / y;
//! ```
//! gives an index `i` with the extent of `a`, and a division of `x` by `y`.

mod arithmetic;
mod blocks;
mod extent;
mod library;
mod parameters;
mod search;

use crate::clang::Tree;
use crate::file::File;
use crate::hazards::is_misread;
use crate::syntax::Node;
use crate::unit::MAX_BYTES;
use crate::{Dialect, FrontError};
use parac_ir::check::Check;
use std::cmp::Reverse;

#[derive(Default)]
pub struct Findings {
    pub checks: Vec<Check>,
    pub unchecked: Vec<Unchecked>,
}

/// A function that lacks some or all of its checks.
pub struct Unchecked {
    pub file: String,
    pub line: u32,
    pub function: String,
    /// A noun phrase for what the function holds.
    pub cause: &'static str,
}

/// Searches the user's functions in a file that `cc -E` wrote. Deep nesting needs a stack of 256 MB.
pub fn find_checks(preprocessed: &[u8], dialect: &Dialect) -> Result<Findings, FrontError> {
    if preprocessed.len() > MAX_BYTES {
        return Err(FrontError::TooLarge);
    }
    let tree = Tree::parse(preprocessed, &dialect.libclang_arguments())?;
    let file = File::new(preprocessed, &tree, dialect);
    let user = file.definitions.iter().filter(|it| !it.in_system_header);
    let functions: Vec<_> = user.map(|it| Node::read(it.cursor)).collect();
    let parameters = parameters::extents(&file, &tree, &functions);
    let mut findings = Findings::default();
    for function in &functions {
        let cause = search::function(&file, &parameters, function, &mut findings.checks).err();
        findings.unchecked.extend(cause.map(|cause| {
            let (file, line) = function.cursor.location().file_and_line();
            Unchecked { file, line, function: function.cursor.name(), cause }
        }));
    }
    findings.checks.sort_by_key(|it| (it.bytes.start, Reverse(it.bytes.end)));
    Ok(findings)
}

/// Whether libclang's tree says all that the text does.
fn is_readable(file: &File, node: &Node) -> bool {
    let first_error = file.errors.partition_point(|&it| it < node.start);
    !node.truncated
        && file.errors.get(first_error).is_none_or(|&it| it >= node.end)
        && !node.descendants().any(|it| is_misread(&file.tokens, it))
}
