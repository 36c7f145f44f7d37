//! Reads the outline of a function: its statements, and what each declares.

use crate::clang::{Kind, Shape, StorageClass};
use crate::syntax::Node;
use crate::tokens::{Bytes, Tokens};
use parac_ir::Span;
use parac_ir::outline::{Declared, Mobility, Operation, SourceStatement};
use std::collections::BTreeMap;
use std::{iter, ptr};

/// With one of these, a function can tell whether a variable is `const`.
const TYPE_TESTS: [&str; 2] = ["_Generic", "__builtin_types_compatible_p"];

struct Reader<'a, 't> {
    tokens: &'a Tokens<'t>,
    function: Span,
    tests_types: bool,
}

/// By the number of a statement.
type Notes = BTreeMap<u64, Vec<u64>>;

/// The outline of the body of a function that has this span.
pub fn of<'t>(tokens: &Tokens<'t>, function: &Node<'t>, span: Span) -> Option<SourceStatement> {
    let body = function.children.last().filter(|it| it.kind == Kind::Compound)?;
    let tests_types = tokens.words(body.bytes()).any(|it| TYPE_TESTS.contains(&it));
    let mut outline = Reader { tokens, function: span, tests_types }.statement(body);
    let name = function.cursor.name();
    annotate(&mut outline, &["cluster", "counted"].map(|it| notes(tokens, it, &name)), &mut 0);
    Some(outline)
}

/// `#pragma parac cluster main 7 2` puts statement 7 of `main`, counting outer ones first, in
/// cluster 2. `#pragma parac counted main 7 1 50` says that it started once and made 50 trips.
fn notes(tokens: &Tokens, kind: &str, function: &str) -> Notes {
    let read = |text: &str| {
        let numbers = text.split_whitespace().skip(3).map(|it| it.parse().ok());
        let numbers: Vec<u64> = numbers.collect::<Option<_>>()?;
        numbers.split_first().map(|(statement, values)| (*statement, values.to_vec()))
    };
    let own = tokens.pragmas.iter().filter(|it| it.words.starts_with(&["parac", kind, function]));
    own.filter_map(|it| read(it.text)).collect()
}

fn annotate(outer: &mut SourceStatement, notes @ [clusters, counts]: &[Notes; 2], next: &mut u64) {
    outer.cluster = clusters.get(next).and_then(|it| it.first()).map(|it| *it as usize);
    outer.counted = counts.get(next).and_then(|it| it[..].try_into().ok());
    *next += 1;
    outer.parts.iter_mut().for_each(|it| annotate(it, notes, next));
}

impl<'t> Reader<'_, 't> {
    fn statement(&self, node: &Node<'t>) -> SourceStatement {
        let (tokens, children) = (self.tokens, &node.children[..]);
        let last = &children[children.len().saturating_sub(1)..];
        let [init, test, _] = match node.kind {
            Kind::For => node.for_clauses(tokens).unwrap_or_default(),
            _ => [None; 3],
        };
        let (condition, parts) = match (node.kind, children) {
            (Kind::Attributed, [inner]) => return self.statement(inner),
            (Kind::Compound, all) => (None, all),
            (Kind::If | Kind::Switch | Kind::While, [test, parts @ ..]) => (Some(test), parts),
            (Kind::Do, [_, test]) => (Some(test), &children[..1]),
            (Kind::For | Kind::Label | Kind::Case, _) => (test, last),
            _ => (None, &[][..]),
        };
        let declaration = Some(init.unwrap_or(node)).filter(|it| it.kind == Kind::Declarations);
        let variables = declaration.into_iter().flat_map(|it| &it.children);
        let [line, last_line] = node.cursor.extent().map(|it| it.file_and_line().1);
        let start = if node.is_loop() { node.start_with_pragmas(tokens) } else { node.start };
        let own = children.iter().filter(|&it| !parts.as_ptr_range().contains(&ptr::from_ref(it)));
        let own = iter::once(node).chain(own.flat_map(Node::descendants));
        SourceStatement {
            span: Span { line, last_line, start, end: node.statement_end(tokens), ..self.function },
            operation: self.operation(node),
            condition: condition.map(Node::bytes),
            parts: parts.iter().map(|it| self.statement(it)).collect(),
            declares: variables.filter(|it| it.kind == Kind::Variable).map(declared).collect(),
            calls: own.filter(|it| it.kind == Kind::Call).map(called).collect(),
            mobility: self.mobility(node),
            cluster: None,
            counted: None,
        }
    }

    fn operation(&self, node: &Node<'t>) -> Operation {
        let bare = node.bare();
        match bare.kind {
            Kind::Compound => Operation::Block,
            Kind::Declarations => Operation::Declaration,
            Kind::Call => Operation::Call,
            Kind::CompoundAssignment => Operation::Assignment,
            Kind::Label | Kind::Case => Operation::Label,
            Kind::If => Operation::Keyword("if"),
            Kind::Switch => Operation::Keyword("switch"),
            Kind::For => Operation::Keyword("for"),
            Kind::While => Operation::Keyword("while"),
            Kind::Do => Operation::Keyword("do"),
            Kind::Goto | Kind::ComputedGoto => Operation::Keyword("goto"),
            Kind::Break => Operation::Keyword("break"),
            Kind::Continue => Operation::Keyword("continue"),
            Kind::Return => Operation::Keyword("return"),
            _ if matches!(bare.operator(self.tokens), "=" | "++" | "--") => Operation::Assignment,
            _ if node.cursor.is_expression() => Operation::Expression,
            _ => Operation::Other,
        }
    }

    fn mobility(&self, node: &Node<'t>) -> Mobility {
        let is_simple = node.kind == Kind::Declarations || node.cursor.is_expression();
        // The object of a compound literal lasts as long as the block around its statement.
        let outlasts = |it: &Node| matches!(it.kind, Kind::CompoundLiteral);
        let hides_names = |it: &Node| {
            it.kind == Kind::StatementExpression
                && it.descendants().any(|inner| inner.kind == Kind::Declarations)
        };
        if is_simple && node.descendants().any(|it| outlasts(it) || hides_names(it)) {
            return Mobility::Pinned;
        }
        let before = node.start_with_pragmas(self.tokens)..node.start;
        if self.tokens.pragmas_in(before).iter().any(|it| it.words == ["parac", "in_place"]) {
            return Mobility::Pinned;
        }
        if node.kind != Kind::Declarations {
            return Mobility::Free;
        }
        let is_plain = |it: &Node| {
            it.kind == Kind::Variable && it.cursor.storage_class() == StorageClass::Unstated
        };
        let is_assignable = |it: &Node| {
            let is_array = self.tokens.after(it.cursor.location().offset()).nth(1);
            let is_array = is_array.is_some_and(|it| it.0 == "[");
            !(it.ty().is_const() || is_array && it.initializer().is_some())
        };
        let is_result = |it: &Node| {
            !matches!(it.ty().shape(), Shape::Pointer(_))
                && it.descendants().any(|inner| inner.kind == Kind::Call)
        };
        let mut words = self.tokens.words(node.bytes());
        let has_one_const = words.next() == Some("const") && words.all(|it| it != "const");
        match &node.children {
            all if !all.iter().all(is_plain) => Mobility::Pinned,
            all if all.iter().all(is_assignable) => Mobility::Free,
            all if has_one_const && !self.tests_types && all.iter().all(is_result) => {
                Mobility::WithoutConst
            }
            _ => Mobility::Pinned,
        }
    }
}

fn called(call: &Node) -> (String, Bytes) {
    let callee = call.children.first().and_then(|it| it.bare().named());
    let name = callee.filter(|it| it.kind() == Kind::Function).map(|it| it.name());
    (name.unwrap_or_default(), call.bytes())
}

fn declared(variable: &Node) -> Declared {
    Declared {
        name: variable.cursor.name(),
        at: variable.cursor.location().offset(),
        ty: variable.ty().spelling(),
        has_initializer: variable.initializer().is_some(),
    }
}
