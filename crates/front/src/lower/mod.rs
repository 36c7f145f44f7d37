//! Lowers one function. Expressions leave their side effects behind as statements:
//!
//! ```text
//! a[i++] = x;     =>     old = i;  i = old + 1;  store(a + (i64)old * 8, x)
//! ```
//!
//! An expression that the IR does not model fails with a noun phrase. The nearest statement then
//! takes back what it has emitted, and leaves an `Opaque`.

mod arithmetic;
mod call;
mod complex;
mod declaration;
mod effect;
mod initializer;
mod names;
mod order;
mod place;
mod statement;
mod switch;
mod tables;
mod transfer;
mod value;

use crate::clang::Kind;
use crate::ctype::{CType, Lowered, Unmodelled};
use crate::file::File;
use crate::syntax::Node;
use crate::{exposure, hazards};
use names::Names;
use parac_ir::{Block, Expr, FileId, Function, Object, ObjectId, Opaque, Span, Stmt, StmtKind};
use parac_ir::{LoopText, Storage, Symbols, Type, VarId};
use place::Place;
use std::collections::BTreeMap;
use std::collections::{BTreeSet, HashSet};
use std::mem;

pub use order::OPEN_ORDER;

const UNUSUAL: Unmodelled = Unmodelled("an expression that parac does not model");

/// What the functions lowered so far leave to the later ones.
#[derive(Default)]
pub struct Progress {
    pub files: Vec<String>,
    /// The names in the code that the IR leaves out.
    pub exposed: BTreeSet<String>,
    /// The functions that write no memory that their callers can see.
    pub pure: HashSet<String>,
    /// Whether a pointer leads to a member of a union, whose bytes may be read as another type.
    pub reaches_unions: bool,
}

struct Lowering<'a, 't> {
    file: &'a File<'t>,
    progress: &'a mut Progress,
    symbols: Symbols,
    names: Names<'t>,
    /// The objects made for intermediate structs.
    scratch: HashSet<ObjectId>,
    /// Where statements go, and the span that they get.
    block: Block,
    span: Span,
    loop_depth: usize,
    loop_texts: BTreeMap<Span, LoopText>,
    result_type: CType<'t>,
    result_address: Option<VarId>,
}

pub fn function<'t>(file: &File<'t>, progress: &mut Progress, node: &Node<'t>) -> Function {
    let name = node.cursor.name();
    let untouchable = hazards::untouchable(file, node);
    let inlinable = untouchable.is_none() && hazards::calls_reach_body(file, node);
    if untouchable.is_some() {
        progress.exposed.extend(exposure::names_in(&file.tokens, node.bytes()));
    }
    // A recursive function is pure if it turns out so on the assumption that it is.
    progress.pure.insert(name.clone());
    let (mut lowering, mut parameters) = Lowering::run(file, progress, node);
    if !(inlinable && lowering.writes_only_its_own()) {
        lowering.progress.pure.remove(&name);
        if node.descendants().filter_map(Node::named).any(|it| it.name() == name) {
            (lowering, parameters) = Lowering::run(file, progress, node);
        }
    }
    let span = lowering.span_of(node, node.end);
    let restricted = node.cursor.parameters().into_iter().filter(|it| it.ty().is_restrict());
    let restricted = restricted.filter_map(|it| lowering.names.var(it)).collect();
    let Lowering { symbols, block: body, loop_texts, .. } = lowering;
    let passing = call::passing(file, node);
    Function {
        name,
        span,
        symbols,
        parameters,
        passing,
        restricted,
        body,
        loop_texts,
        inlinable,
        untouchable,
    }
}

impl<'a, 't> Lowering<'a, 't> {
    /// Lowers the body into `block`, and also returns the parameters.
    fn run(file: &'a File<'t>, progress: &'a mut Progress, node: &Node<'t>) -> (Self, Vec<VarId>) {
        let mut lowering = Self {
            file,
            progress,
            symbols: Symbols::default(),
            names: Names::new(node, &file.tokens),
            scratch: HashSet::new(),
            block: Block::new(),
            span: Span::default(),
            loop_depth: 0,
            loop_texts: BTreeMap::new(),
            result_type: CType::of_value(node.cursor.result_type()),
            result_address: None,
        };
        let span = lowering.span_of(node, node.end);
        lowering.span = Span { last_line: span.line, ..span };
        lowering.symbols.jumps = statement::jumps(node);
        let parameters = lowering.parameters(node);
        if let Some(body) = node.children.last().filter(|it| it.kind == Kind::Compound) {
            lowering.statement(body);
        }
        (lowering, parameters)
    }

    fn span_of(&mut self, node: &Node, end: u32) -> Span {
        let [(name, line), last] = node.cursor.extent().map(|it| it.file_and_line());
        let last_line = if last.0 == name { last.1.max(line) } else { line };
        let files = &mut self.progress.files;
        let index = files.iter().position(|it| *it == name).unwrap_or_else(|| {
            files.push(name);
            files.len() - 1
        });
        Span { file: FileId(index as u32), line, last_line, start: node.start, end }
    }

    fn operator(&self, node: &Node<'t>) -> &'t str {
        node.operator(&self.file.tokens)
    }

    fn emit(&mut self, stmt: impl Into<Stmt>) {
        self.block.push(stmt.into().at(self.span));
    }

    /// Collects what `lower` emits in a block of its own.
    fn apart<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (Block, T) {
        let outer = mem::take(&mut self.block);
        let result = lower(self);
        (mem::replace(&mut self.block, outer), result)
    }

    /// Evaluates an expression now, for use after later statements.
    fn hold(&mut self, name: &str, value: Expr) -> Expr {
        let var = self.symbols.temporary(name, value.ty);
        self.emit(Stmt::assign(var, value));
        self.symbols.read(var)
    }

    /// An object for the value of an expression.
    fn scratch_place(&mut self, name: &str, node: &Node, ty: CType<'t>) -> Place<'t> {
        let storage = Storage::Automatic { declared_at: node.start };
        let name = format!("{name}{}", self.symbols.objects.len());
        let object = Object::new(name, storage, ty.constant_size());
        let object = self.symbols.add_object(object);
        if node.kind != Kind::CompoundLiteral {
            self.scratch.insert(object);
        }
        Place::at(Expr::address(object), ty)
    }

    /// Keeps what `lower` emits if it succeeds. If not, emits an `Opaque` that stands for `node`
    /// and may also use the variables in `also`.
    fn or_opaque(
        &mut self,
        node: &Node<'t>,
        also: &[VarId],
        lower: impl FnOnce(&mut Self) -> Lowered<()>,
    ) {
        let emitted = self.block.len();
        if let Err(what) = lower(self) {
            self.block.truncate(emitted);
            self.opaque(node, also, what);
        }
    }

    /// The same for a value, which an `Opaque` leaves in a temporary.
    fn or_opaque_value(
        &mut self,
        node: &Node<'t>,
        ty: Type,
        lower: impl FnOnce(&mut Self) -> Lowered<Expr>,
    ) -> Expr {
        let emitted = self.block.len();
        lower(self).unwrap_or_else(|what| {
            self.block.truncate(emitted);
            let var = self.symbols.temporary("unknown", ty);
            self.opaque(node, &[var], what);
            self.symbols.read(var)
        })
    }

    fn opaque(&mut self, node: &Node<'t>, also: &[VarId], what: Unmodelled) {
        let named = node.descendants().filter_map(Node::named);
        let mut mentions: Vec<_> = named.filter_map(|it| self.names.var(it)).collect();
        mentions.extend(also);
        mentions.sort_unstable();
        mentions.dedup();
        self.progress.exposed.extend(exposure::names_in(&self.file.tokens, node.bytes()));
        let jumps = node.may_jump(&self.file.tokens);
        self.emit(StmtKind::Opaque(Opaque { what: what.0.to_owned(), mentions, jumps }));
    }
}
