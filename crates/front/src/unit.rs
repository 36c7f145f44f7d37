//! From preprocessed text to a unit.

use crate::clang::{Cursor, Tree};
use crate::file::{Definition, File};
use crate::lower::{self, Progress};
use crate::syntax::Node;
use crate::{Dialect, FrontError};
use parac_ir::Unit;
use std::collections::HashSet;

pub const MAX_BYTES: usize = 1 << 30;

const FLOAT_FLAG_OBSERVERS: &str = "fetestexcept fetestexceptflag fegetexceptflag fegetenv \
    feholdexcept feupdateenv feenableexcept _mm_getcsr _mm_setcsr __builtin_ia32_stmxcsr \
    __builtin_ia32_ldmxcsr";

/// Lowers the functions of a file that `cc -E` wrote. Deep nesting needs a stack of 256 MB.
pub fn parse(preprocessed: &[u8], dialect: &Dialect) -> Result<Unit, FrontError> {
    if preprocessed.len() > MAX_BYTES {
        return Err(FrontError::TooLarge);
    }
    let tree = Tree::parse(preprocessed, &dialect.libclang_arguments())?;
    let file = File::new(preprocessed, &tree, dialect);
    let mut progress = Progress::default();
    let (bodies, named) = bodies_in_use(&file);
    let lower = |body| lower::function(&file, &mut progress, &Node::read(body));
    let functions = bodies.into_iter().map(lower).collect();
    let observes_float_flags = FLOAT_FLAG_OBSERVERS.split(' ').any(|it| named.contains(it));
    Ok(Unit { files: progress.files, functions, observes_float_flags })
}

/// The user's functions and the static ones of system headers that they call, in the order of
/// the text, and every word in these.
fn bodies_in_use<'t>(file: &File<'t>) -> (Vec<Cursor<'t>>, HashSet<&'t str>) {
    let user = file.definitions.iter().filter(|it| !it.in_system_header);
    let mut named: HashSet<_> = user.flat_map(|it| file.tokens.words(it.bytes.clone())).collect();
    let mut bodies = Vec::new();
    // Backwards, because a header defines its functions before their callers.
    for Definition { name, cursor, bytes, in_system_header } in file.definitions.iter().rev() {
        if !in_system_header {
            bodies.push(*cursor);
        } else if named.contains(name.as_str()) && !cursor.has_external_linkage() {
            named.extend(file.tokens.words(bytes.clone()));
            bodies.push(*cursor);
        }
    }
    bodies.reverse();
    (bodies, named)
}
