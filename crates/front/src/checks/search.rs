//! The walk through a function, which enters only what is evaluated at run time.

use super::blocks::Blocks;
use super::extent::{self, Pointers};
use super::parameters::Extents;
use super::{arithmetic, is_readable, library};
use crate::clang::{Kind, Shape, StorageClass};
use crate::file::File;
use crate::syntax::Node;
use parac_ir::check::{Check, Reach, Subject};

/// Each check nests the back end's parser deeper. clang runs out of stack after about 200.
const MAX_DEPTH: usize = 128;
const TOO_DEEP: &str = "an expression with more than 128 levels of operators";
const UNREADABLE: &str = "a statement that parac cannot parse";
const MAX_QUOTATION: usize = 60;
/// How the names that parac makes up begin.
const GENERATED: &str = "__parac_";

/// Builtins that look at the form of their operands.
const UNEVALUATED: [&str; 7] = [
    "__builtin_choose_expr",
    "__builtin_classify_type",
    "__builtin_constant_p",
    "__builtin_dynamic_object_size",
    "__builtin_object_size",
    "__builtin_offsetof",
    "__builtin_types_compatible_p",
];

/// What becomes of an expression that designates an object.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// It is read or written, unless it is an array, which stands for its address.
    Plain,
    Address,
    /// It is an array, and one of its elements is read or written.
    Element,
}

/// Adds a function's checks. An error says why some are missing.
pub fn function<'t>(
    file: &File<'t>,
    parameters: &Extents,
    function: &Node<'t>,
    checks: &mut Vec<Check>,
) -> Result<(), &'static str> {
    let Some(body) = function.children.last() else { return Ok(()) };
    let is_whole = is_readable(file, function);
    let blocks = if is_whole { Blocks::of(file, body) } else { Blocks::default() };
    let pointers = Pointers { blocks: &blocks, parameters };
    let outcome = if is_whole { Ok(()) } else { Err(UNREADABLE) };
    let mut search = Search { file, pointers, is_whole, checks, open: Vec::new(), outcome };
    if blocks.count() > 0 {
        search.add(body, body, Subject::Body { blocks: blocks.count() });
    }
    search.visit(body, Use::Plain);
    search.outcome
}

struct Search<'a, 't> {
    file: &'a File<'t>,
    pointers: Pointers<'a>,
    /// Whether libclang has read all of the function.
    is_whole: bool,
    checks: &'a mut Vec<Check>,
    /// The ends of the checks around the current node.
    open: Vec<u32>,
    outcome: Result<(), &'static str>,
}

impl<'t> Search<'_, 't> {
    fn visit(&mut self, node: &Node<'t>, usage: Use) {
        let tokens = &self.file.tokens;
        if self.is_atomic_construct(node) || self.is_damaged(node) {
            return;
        }
        if let Some(size) = self.pointers.blocks.size_argument(node) {
            self.add(node, node, size);
        }
        let conversion =
            arithmetic::conversion(node).or_else(|| library::rounding(self.file, node));
        if let Some((operand, conversion)) = conversion {
            self.test(operand, node, Subject::Converted(conversion));
        }
        match (node.kind, &node.children[..]) {
            (Kind::Subscript, [left, right]) => self.subscript(node, left, right, usage),
            (Kind::Parentheses, [inner]) => self.visit(inner, usage),
            (Kind::OtherExpression, [inner]) if node.converted().is_some() => {
                self.visit(inner, usage);
            }
            (Kind::Member, [record]) if matches!(record.ty().shape(), Shape::Record) => {
                self.visit(record, if is_address(node, usage) { Use::Address } else { Use::Plain });
            }
            (Kind::Member, [pointer]) => self.pointer(pointer, node, usage),
            (Kind::Unary, [operand]) => match node.operator(tokens) {
                "&" if self.is_atomic_operand(node) || self.is_held_by_lowering(node) => {
                    self.visit(operand, Use::Plain)
                }
                "&" => self.visit(operand, Use::Address),
                "*" => self.pointer(operand, node, usage),
                _ => self.visit(operand, Use::Plain),
            },
            (Kind::Binary | Kind::CompoundAssignment, _) => {
                if let Some(subject) = arithmetic::operation(self.file, node) {
                    self.test(node, node, subject);
                }
                self.visit_all(&node.children);
            }
            (Kind::Call | Kind::OtherExpression, _)
                if UNEVALUATED.contains(&tokens.next(node.start)) => {}
            (Kind::Call, _) => self.call(node),
            (Kind::Variable, _) => self.variable(node),
            (Kind::Declarations, declarations) => {
                if !tokens.words(node.bytes()).any(|word| word == "constexpr") {
                    self.visit_all(declarations.iter().filter(|it| it.kind == Kind::Variable));
                }
            }
            (Kind::Cast | Kind::CompoundLiteral | Kind::Case | Kind::Attributed, [.., last]) => {
                self.visit(last, Use::Plain);
            }
            (Kind::Generic, [_, choices @ ..]) => self.visit_all(choices),
            (Kind::Measure | Kind::Asm | Kind::Other, _) => {}
            (_, children) => self.visit_all(children),
        }
    }

    /// libclang lists some operands twice, such as the first of `a ?: b`, and the operands of
    /// atomic builtins out of order.
    fn visit_all<'n>(&mut self, nodes: impl IntoIterator<Item = &'n Node<'t>>)
    where
        't: 'n,
    {
        let mut nodes: Vec<_> = nodes.into_iter().collect();
        nodes.sort_by_key(|it| it.start);
        nodes.dedup_by_key(|it| it.bytes());
        nodes.into_iter().for_each(|node| self.visit(node, Use::Plain));
    }

    /// Visits the pointer or array through which `place` is reached.
    fn pointer(&mut self, pointer: &Node<'t>, place: &Node, usage: Use) {
        let usage = match extent::decayed_array(pointer) {
            Some(_) if is_address(place, usage) => Use::Address,
            Some(_) => Use::Element,
            None => Use::Plain,
        };
        self.visit(pointer, usage);
    }

    fn subscript(&mut self, node: &Node<'t>, left: &Node<'t>, right: &Node<'t>, usage: Use) {
        let is_index = |it: &Node| matches!(it.ty().shape(), Shape::Scalar(_));
        let (base, index) = if is_index(left) { (right, left) } else { (left, right) };
        self.pointer(base, node, usage);
        let reach = if is_address(node, usage) { Reach::End } else { Reach::LastElement };
        if let Some(extent) = extent::of(&self.file.tokens, self.pointers, base)
            && is_index(index)
            && !extent::plainly_holds(&extent, reach, index)
        {
            self.test(index, base, Subject::Index(extent, reach));
        }
        self.visit(index, Use::Plain);
    }

    fn call(&mut self, node: &Node<'t>) {
        let tested = library::call(self.file, node)
            .and_then(|(subject, tested)| self.test(node, node, subject).then_some(tested))
            .unwrap_or_default();
        for child in &node.children {
            if let Some(position) = tested.iter().position(|it| it.start == child.start) {
                self.add(child, child, Subject::Argument(position));
            }
            self.visit(child, Use::Plain);
        }
    }

    fn variable(&mut self, node: &Node<'t>) {
        if matches!(node.cursor.storage_class(), StorageClass::Static | StorageClass::Extern) {
            return;
        }
        if matches!(node.ty().shape(), Shape::VariableArray(_)) {
            let name = node.cursor.location().offset();
            let extents = node.children.iter().filter(|it| it.cursor.is_expression());
            self.visit_all(extents.filter(|it| it.start > name));
        } else {
            self.visit_all(node.initializer());
        }
    }

    fn is_damaged(&self, node: &Node) -> bool {
        let is_simple = node.cursor.is_expression() || node.kind == Kind::Declarations;
        !self.is_whole && is_simple && !is_readable(self.file, node)
    }

    /// Whether an address is that of the object which an atomic builtin reads or writes.
    fn is_atomic_operand(&self, address: &Node) -> bool {
        let tokens = &self.file.tokens;
        let callee = tokens.before(address.start).find(|it| it.0 != "(").map_or("", |it| it.0);
        ["__atomic_", "__c11_atomic_", "__sync_"].iter().any(|it| callee.starts_with(it))
            && tokens.after(address.end).find(|it| it.0 != ")").is_some_and(|it| it.0 == ",")
    }

    /// Lowered PARAC holds the address of a common object that it then updates or locks.
    fn is_held_by_lowering(&self, address: &Node) -> bool {
        let mut before = self.file.tokens.before(address.start).map(|it| it.0);
        before.next() == Some("=") && before.next().is_some_and(|it| it.starts_with(GENERATED))
    }

    /// The statement after `#pragma omp atomic` must keep its form.
    fn is_atomic_construct(&self, node: &Node) -> bool {
        let File { tokens, dialect, .. } = self.file;
        let gap = tokens.before(node.start).next().map_or(0, |it| it.1.end)..node.start;
        let mut pragmas = tokens.pragmas_in(gap).iter();
        pragmas.any(|it| it.starts_parallel_work(dialect) && it.words.get(1) == Some(&"atomic"))
    }

    /// Adds a check of `node` unless it is needless or would change the program.
    fn test(&mut self, node: &Node, quoted: &Node, subject: Subject) -> bool {
        while self.open.pop_if(|end| *end <= node.start).is_some() {}
        if self.open.len() >= MAX_DEPTH {
            self.outcome = Err(TOO_DEEP);
            return false;
        }
        let is_index = matches!(subject, Subject::Index(..));
        let wanted = (is_index || !arithmetic::is_constant(node)) && !lends_literal(node);
        if wanted {
            self.open.push(node.end);
            self.add(node, quoted, subject);
        }
        wanted
    }

    fn add(&mut self, node: &Node, quoted: &Node, subject: Subject) {
        let is_operation = matches!(subject, Subject::Operation(_));
        let place = node.children.last().filter(|_| is_operation).unwrap_or(node);
        let (file, line) = place.cursor.extent()[0].file_and_line();
        let quotation = Some(self.quote(quoted)).filter(|it| !it.contains(GENERATED));
        self.checks.push(Check { bytes: node.bytes(), file, line, quotation, subject });
    }

    fn quote(&self, node: &Node) -> String {
        let (mut text, mut end) = (String::new(), node.start);
        for (word, bytes) in self.file.tokens.after(node.start) {
            if bytes.start >= node.end {
                break;
            } else if text.len() + word.len() > MAX_QUOTATION {
                return text + " ...";
            }
            text += if bytes.start > end { " " } else { "" };
            text += word;
            end = bytes.end;
        }
        text
    }
}

fn is_address(place: &Node, usage: Use) -> bool {
    usage == Use::Address || (usage == Use::Plain && extent::is_array(place))
}

/// Whether the address of a compound literal may outlive the expression. A check is a block, and
/// would end the literal's life.
fn lends_literal(node: &Node) -> bool {
    let lends = |it: &Node| match (it.kind, &it.children[..]) {
        (Kind::CompoundLiteral, _) => extent::is_array(it),
        (Kind::Unary | Kind::Member, [operand]) => {
            operand.bare().kind == Kind::CompoundLiteral
                && (it.kind == Kind::Unary || extent::is_array(it))
        }
        _ => false,
    };
    node.descendants().any(lends)
}
