//! From preprocessed text to a unit.

use crate::clang::{Kind, Tree};
use crate::file::{Definition, File};
use crate::lower::{self, Progress};
use crate::syntax::Node;
use crate::{Dialect, FrontError};
use parac_ir::Unit;
use std::collections::HashSet;

const MAX_BYTES: usize = 1 << 30;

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
    let functions = bodies.iter().map(|body| lower::function(&file, &mut progress, body)).collect();
    let observes_float_flags = FLOAT_FLAG_OBSERVERS.split(' ').any(|it| named.contains(it));
    Ok(Unit { files: progress.files, functions, observes_float_flags })
}

/// The user's functions and the static ones of system headers that they call, in the order of
/// the text, and the names of all functions that these mention.
fn bodies_in_use<'t>(file: &File<'t>) -> (Vec<Node<'t>>, HashSet<String>) {
    let (mut bodies, mut named) = (Vec::new(), HashSet::new());
    let mut take = |definition: &Definition<'t>, named: &mut HashSet<String>| {
        let node = Node::read(definition.cursor);
        let mentioned = node.descendants().filter_map(Node::named);
        named.extend(mentioned.filter(|it| it.kind() == Kind::Function).map(|it| it.name()));
        bodies.push(node);
    };
    let (system, user): (Vec<_>, _) = file.definitions.iter().partition(|it| it.in_system_header);
    user.into_iter().for_each(|definition| take(definition, &mut named));
    // Backwards, because a header defines its functions before their callers.
    for definition in system.into_iter().rev() {
        if named.contains(&definition.name) && !definition.cursor.has_external_linkage() {
            take(definition, &mut named);
        }
    }
    bodies.sort_by_key(|node| node.start);
    (bodies, named)
}
