//! From preprocessed text to a unit.

use crate::clang::{Kind, Tree};
use crate::file::{Definition, File};
use crate::lower::{self, Progress};
use crate::syntax::Node;
use crate::tokens::Tokens;
use crate::{Dialect, FrontError, Masked, exposure, markup, outline, pragmas};
use parac_ir::markup::Markup;
use parac_ir::{Callee, Diagnostic, Function, StmtKind, Unit, Walk, callees};
use petgraph::graph::DiGraph;
use petgraph::visit::DfsPostOrder;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

pub const MAX_BYTES: usize = 1 << 30;

const FLOAT_FLAG_OBSERVERS: &str = "fetestexcept fetestexceptflag fegetexceptflag fegetenv \
    feholdexcept feupdateenv feenableexcept _mm_getcsr _mm_setcsr __builtin_ia32_stmxcsr \
    __builtin_ia32_ldmxcsr";

/// Lowers the functions of a file that `cc -E` wrote. Deep nesting needs a stack of 256 MB.
pub fn parse(preprocessed: &[u8], dialect: &Dialect) -> Result<Unit, FrontError> {
    parse_knowing(preprocessed, dialect, &BTreeSet::new())
}

/// The same, given some of other files' functions that are [`Unit::harmless`].
pub fn parse_knowing(
    preprocessed: &[u8],
    dialect: &Dialect,
    harmless: &BTreeSet<String>,
) -> Result<Unit, FrontError> {
    let tree = tree_of(preprocessed, dialect)?;
    Ok(lower_functions(&File::new(preprocessed, &tree, dialect), &tree, harmless))
}

/// What the IR calls an expression that it leaves out because a callee may not be harmless.
pub const OPEN_ORDER: &str = lower::OPEN_ORDER.0;

pub fn has_open_order(function: &Function) -> bool {
    function
        .body
        .any_stmt(|stmt| matches!(&stmt.kind, StmtKind::Opaque(it) if it.what == OPEN_ORDER))
}

/// Whether the text has a loop other than `do … while (0)`. This takes far less than to parse it.
pub fn has_loop(preprocessed: &[u8]) -> bool {
    let tokens = Tokens::new(preprocessed);
    let definitions = tokens.definitions();
    // Such as `bsearch` in <stdlib.h>. They make no code unless they are called.
    let is_idle = |it: &parac_ir::goals::Outline| {
        let name = tokens.next(it.name.start);
        tokens.attributes(it.start..it.body.start).contains(&"gnu_inline")
            && tokens.words(it.start..it.body.start).any(|word| word == "extern")
            && !definitions.iter().any(|it| tokens.words(it.body.clone()).any(|word| word == name))
    };
    let is_loop = |(word, bytes): &(&str, Range<u32>)| match *word {
        "while" => !tokens.words(bytes.end..u32::MAX).take(3).eq(["(", "0", ")"]),
        _ => *word == "for",
    };
    tokens.after(0).filter(is_loop).any(|(_, bytes)| {
        !definitions.iter().find(|it| it.body.contains(&bytes.start)).is_some_and(is_idle)
    })
}

/// Whether some function of the text names itself. This too takes far less than to parse it.
pub fn has_recursion(preprocessed: &[u8]) -> bool {
    let tokens = Tokens::new(preprocessed);
    let names_itself = |it: &parac_ir::goals::Outline| {
        tokens.words(it.body.clone()).any(|word| word == tokens.next(it.name.start))
    };
    tokens.definitions().iter().any(names_itself)
}

/// A PARAC file.
pub struct Marked {
    pub unit: Unit,
    pub markup: Markup,
    /// If there are any, the markup is incomplete.
    pub errors: Vec<Diagnostic>,
}

/// The same as [`parse`], with PARAC's constructs.
pub fn parse_marked(masked: &Masked, dialect: &Dialect) -> Result<Marked, FrontError> {
    let tree = tree_of(&masked.text, dialect)?;
    let mut file = File::new(&masked.text, &tree, dialect);
    file.constructs = masked.constructs.iter().map(|(&at, header)| (at, header.kind)).collect();
    let (markup, errors) = markup::read(&file, tree.root(), masked);
    Ok(Marked { unit: lower_functions(&file, &tree, &BTreeSet::new()), markup, errors })
}

fn tree_of(text: &[u8], dialect: &Dialect) -> Result<Tree, FrontError> {
    if text.len() > MAX_BYTES {
        return Err(FrontError::TooLarge);
    }
    Tree::parse(text, &dialect.libclang_arguments())
}

fn lower_functions(file: &File, tree: &Tree, harmless: &BTreeSet<String>) -> Unit {
    let mut progress = Progress::default();
    progress.pure.extend(harmless.iter().cloned());
    let vouched = pragmas::vouched(&file.tokens, tree.root());
    progress.pure.extend(vouched.keys().cloned());
    let (bodies, named) = bodies_in_use(file);
    let mut outlines = BTreeMap::new();
    let lower = |at: usize| {
        let node = Node::read(bodies[at].cursor);
        let function = lower::function(file, &mut progress, &node);
        let outline = outline::of(&file.tokens, &node, function.span);
        outlines.extend(outline.map(|it| (function.name.clone(), it)));
        (at, function)
    };
    // Whether a callee is harmless decides how its callers' expressions are lowered.
    let functions: BTreeMap<_, _> = callees_first(file, &bodies).into_iter().map(lower).collect();
    let observes_float_flags = FLOAT_FLAG_OBSERVERS.split(' ').any(|it| named.contains(it));
    let mut declarations = tree.root().children();
    declarations.retain(|it| matches!(it.kind(), Kind::Function | Kind::Variable));
    let Progress { files, mut exposed, pure, reaches_unions, .. } = progress;
    exposed.extend(exposure::exposed(file, &declarations));
    let mut missing = exposure::undefined(&declarations, Kind::Function);
    let called = functions.values().flat_map(|it| callees(&it.body[..]));
    let is_undeclared = |name: &&str| {
        !file.declares(name) && !name.starts_with("__") && *name != Callee::THROUGH_POINTER
    };
    missing.extend(called.filter(is_undeclared).map(str::to_owned));
    Unit {
        files,
        functions: functions.into_values().collect(),
        observes_float_flags,
        has_aliasing_types: reaches_unions
            || file.tokens.words(0..u32::MAX).any(|it| it.trim_matches('_') == "may_alias"),
        is_library_customized: false,
        moves_mappings: named.contains(Unit::REMAP),
        exported: exposure::exported(&declarations),
        harmless: pure.into_iter().collect(),
        imported: exposure::undefined(&declarations, Kind::Variable),
        missing,
        rebound: exposure::rebound(file, &declarations),
        exposed,
        vouched,
        outlines,
    }
}

/// The user's functions and the static ones of system headers that they call, in the order of
/// the text, and every word in these.
fn bodies_in_use<'f, 't>(file: &'f File<'t>) -> (Vec<&'f Definition<'t>>, HashSet<&'t str>) {
    let user = file.definitions.iter().filter(|it| !it.in_system_header);
    let mut named: HashSet<_> = user.flat_map(|it| file.tokens.words(it.bytes.clone())).collect();
    let mut bodies = Vec::new();
    // Backwards, because a header defines its functions before their callers.
    for body @ Definition { name, cursor, bytes, in_system_header } in file.definitions.iter().rev()
    {
        if !in_system_header {
            bodies.push(body);
        } else if named.contains(name.as_str()) && !cursor.has_external_linkage() {
            named.extend(file.tokens.words(bytes.clone()));
            bodies.push(body);
        }
    }
    bodies.reverse();
    (bodies, named)
}

/// The places of the bodies, each after those that it names, unless they name it too.
fn callees_first(file: &File, bodies: &[&Definition]) -> Vec<usize> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = bodies.iter().map(|_| graph.add_node(())).collect();
    let by_name: HashMap<_, _> = bodies.iter().map(|it| it.name.as_str()).zip(&nodes).collect();
    for (body, &caller) in bodies.iter().zip(&nodes) {
        let callees = file.tokens.words(body.bytes.clone()).filter_map(|word| by_name.get(word));
        graph.extend_with_edges(callees.map(|&&callee| (caller, callee)));
    }
    let (mut search, mut order) = (DfsPostOrder::empty(&graph), Vec::new());
    for node in nodes {
        search.move_to(node);
        order.extend(std::iter::from_fn(|| search.next(&graph)).map(|it| it.index()));
    }
    order
}
