//! What makes a function untouchable, and what keeps it from being inlined.

use crate::clang::{Kind, Shape, StorageClass};
use crate::file::File;
use crate::handlers::JUMP_FROM_HANDLER;
use crate::syntax::{MAX_NESTING, Node};
use crate::tokens::Tokens;

const RETURN_TWICE: &str = "setjmp sigsetjmp savectx vfork getcontext swapcontext builtin_setjmp";

/// Attributes under which a copy of the code, placed elsewhere, would behave differently.
const ATTRIBUTES: [&str; 6] =
    ["optimize", "target", "target_clones", "naked", "gnu_inline", "interrupt"];

pub fn untouchable(file: &File, function: &Node) -> Option<String> {
    if let Some(flag) = file.dialect.foreign_flag() {
        return Some(format!("the flag {flag}"));
    }
    if let Some(attribute) = file.attribute(&function.cursor.name(), &ATTRIBUTES) {
        return Some(format!("the {attribute} attribute"));
    }
    if function.truncated {
        return Some(format!("nesting more than {MAX_NESTING} levels deep"));
    }
    if let Some(name) = function.descendants().find_map(|node| returns_twice(file, node)) {
        return Some(format!("a call to {name}, which may return twice"));
    }
    let pragmas = file.tokens.pragmas_in(function.bytes());
    let first_error = file.errors.partition_point(|&it| it < function.start);
    let what = if file.errors.get(first_error).is_some_and(|&it| it < function.end)
        || function.descendants().any(|node| is_misread(&file.tokens, node))
    {
        "code that parac cannot parse"
    } else if file.error_at_file_scope.is_some_and(|it| it < function.end) {
        "an earlier declaration that parac cannot parse"
    } else if file.jumps_from_handler {
        JUMP_FROM_HANDLER
    } else if file.reverses_bytes {
        "a struct with its own byte order"
    } else if pragmas.iter().any(|it| it.starts_parallel_work(file.dialect)) {
        "an active OpenMP or OpenACC pragma"
    } else if pragmas.iter().any(|it| it.changes_arithmetic())
        // What is still in force at the end of the file would govern the code added there.
        || file.changed_arithmetic.iter().any(|it| it.contains(&function.start) || it.end == u32::MAX)
    {
        "a pragma that may change the arithmetic"
    } else if file.dialect.has_gnu89_inline()
        && function.cursor.is_inline()
        && function.cursor.storage_class() == StorageClass::Extern
    {
        "an extern inline definition"
    } else {
        return None;
    };
    Some(what.to_owned())
}

/// See [`parac_ir::Function::inlinable`].
pub fn calls_reach_body(file: &File, function: &Node) -> bool {
    let cursor = function.cursor;
    let is_old_style =
        function.children.last().is_some_and(|body| file.tokens.previous(body.start) == ";")
            || (!cursor.parameters().is_empty() && has_identifier_list(&file.tokens, function));
    let is_interposable = file.dialect.allows_interposition()
        && cursor.has_external_linkage()
        && cursor.has_default_visibility()
        && !cursor.is_inline();
    let is_variadic = matches!(function.ty().shape(), Shape::Function) && cursor.is_variadic();
    // A copy inside another loop would not stay serial.
    let is_held = file
        .tokens
        .pragmas_in(function.bytes())
        .iter()
        .any(|it| matches!(it.words[..], ["parac", "serial" | "reject"]));
    !(is_held || is_old_style || is_interposable || is_variadic || file.may_be_rebound(cursor))
}

/// Whether the parameters are bare names, as in `f(a, b) {`.
fn has_identifier_list(tokens: &Tokens, function: &Node) -> bool {
    let first = function.cursor.parameters()[0].location().offset();
    tokens.previous(first) == "(" && matches!(tokens.words(first..u32::MAX).nth(1), Some("," | ")"))
}

fn returns_twice(file: &File, node: &Node) -> Option<String> {
    let name = node.named().filter(|it| it.kind() == Kind::Function)?.name();
    let is_known = RETURN_TWICE.split(' ').any(|it| it == name.trim_start_matches('_'));
    (is_known || file.attribute(&name, &["returns_twice"]).is_some()).then_some(name)
}

/// Whether the tree differs from the text here. libclang drops, with no further error, code that
/// uses a declaration that it has rejected.
pub fn is_misread(tokens: &Tokens, node: &Node) -> bool {
    match node.kind {
        Kind::Compound => {
            let ends = node.children.iter().map(|it| it.statement_end(tokens));
            let starts = node.children.iter().map(|it| it.start).chain([node.end]);
            let mut gaps = [node.start].into_iter().chain(ends).zip(starts);
            tokens.next(node.start) != "{"
                || gaps.any(|(from, to)| tokens.words(from..to).any(|it| it == ";"))
        }
        Kind::For => node.for_clauses(tokens).is_none(),
        Kind::Empty => !matches!(tokens.next(node.start), ";" | ":"),
        Kind::Variable if tokens.next(node.end) == "=" => true,
        // What stands in for a lost condition. The real leaves of this kind are builtins.
        Kind::OtherExpression if node.children.is_empty() => {
            let first = tokens.next(node.start);
            !first.starts_with("__") && first != "nullptr"
        }
        _ if node.cursor.is_expression() => matches!(node.ty().shape(), Shape::Erroneous),
        _ => node.cursor.is_invalid_declaration(),
    }
}
