//! Statements and loops.

use super::place::Place;
use super::{Lowering, UNUSUAL};
use crate::clang::Kind;
use crate::ctype::Unmodelled;
use crate::syntax::Node;
use parac_ir::markup::ConstructKind;
use parac_ir::{Block, Expr, Iterations, Loop, LoopText, Stmt, StmtKind, Type};
use std::collections::BTreeMap;
use std::mem;

impl<'t> Lowering<'_, 't> {
    pub(super) fn statement(&mut self, node: &Node<'t>) {
        let mut span = self.span_of(node, node.statement_end(&self.file.tokens));
        if node.is_loop() {
            span.start = node.start_with_pragmas(&self.file.tokens);
            self.loop_texts.extend(self.loop_text(node).map(|it| (span, it)));
        }
        let outer = mem::replace(&mut self.span, span);
        match (node.kind, &node.children[..]) {
            (Kind::Empty, _) => {}
            (Kind::Compound, [header, body @ ..])
                if self.file.constructs.contains_key(&node.start) =>
            {
                self.construct(self.file.constructs[&node.start], header, body);
            }
            (Kind::Compound, inner) => inner.iter().for_each(|it| self.statement(it)),
            (Kind::Attributed, [inner]) => self.statement(inner),
            (Kind::Declarations, _) => self.declarations(node),
            (Kind::If, [test, shortcut, call]) if self.is_case_shortcut(test, shortcut) => {
                self.statement(call);
            }
            (Kind::If, [condition, then, otherwise @ ..]) => {
                let condition = self.condition(condition);
                let (then, otherwise) = (self.block_of([then]), self.block_of(otherwise));
                self.emit(Stmt::branch(condition, then, otherwise));
            }
            (Kind::Switch, [value, body]) => self.switch(value, body),
            (Kind::For, [.., body]) => {
                self.pretested_loop(
                    node,
                    node.for_clauses(&self.file.tokens).unwrap_or_default(),
                    body,
                );
            }
            (Kind::While, [condition, body]) => {
                self.pretested_loop(node, [None, Some(condition), None], body);
            }
            (Kind::Do, [body, condition]) => self.do_loop(body, condition),
            (Kind::Label | Kind::Case, [.., inner]) => {
                self.emit(StmtKind::Label);
                self.statement(inner);
            }
            (Kind::Goto, _) => self.emit(StmtKind::Goto),
            (Kind::ComputedGoto, [target]) => {
                self.effect_or_opaque(target);
                self.emit(StmtKind::Goto);
            }
            (Kind::Break, _) => self.emit(StmtKind::Break),
            (Kind::Continue, _) => self.emit(StmtKind::Continue),
            (Kind::Return, values) => {
                let value = values.first().and_then(|it| self.returned(it));
                self.emit(StmtKind::Return(value));
            }
            (Kind::Asm, _) => self.opaque(node, &[], Unmodelled("inline assembly")),
            _ if node.cursor.is_expression() => self.effect_or_opaque(node),
            _ => self.opaque(node, &[], UNUSUAL),
        }
        self.span = outer;
    }

    /// The library's `tolower` and `toupper` macros have a side for constants that equals the other.
    fn is_case_shortcut(&self, test: &Node, shortcut: &Node) -> bool {
        let tokens = &self.file.tokens;
        tokens.next(test.start) == "__builtin_constant_p"
            && tokens.words(shortcut.bytes()).take(3).eq(["{", "int", "__c"])
            && tokens.words(shortcut.bytes()).any(|it| it.starts_with("__ctype_to"))
    }

    fn loop_text(&self, node: &Node<'t>) -> Option<LoopText> {
        let tokens = &self.file.tokens;
        let body = if node.kind == Kind::Do { node.children.first() } else { node.children.last() };
        let previous_end = tokens.before(node.start).next()?.1.end;
        let word = crate::pragmas::word_on(tokens, previous_end..node.start);
        Some(LoopText { body_start: body?.start_with_pragmas(tokens), previous_end, word })
    }

    fn construct(&mut self, kind: ConstructKind, header: &Node<'t>, body: &[Node<'t>]) {
        let number = |it: &mut Self| {
            it.or_opaque_value(header, Type::I64, |it| it.value_as(header, Type::I64))
        };
        let stmt = match kind {
            ConstructKind::Parallel => {
                StmtKind::Parallel { processors: number(self), body: self.block_of(body) }
            }
            ConstructKind::Processor => {
                StmtKind::Processor { number: number(self), body: self.block_of(body) }
            }
            _ => {
                let places = header.comma_operands(&self.file.tokens).into_iter().map(|place| {
                    self.or_opaque_value(place, Type::PTR, |it| it.place(place.bare())?.address())
                });
                StmtKind::Lock { places: places.collect(), body: self.block_of(body) }
            }
        };
        self.emit(stmt);
    }

    pub(super) fn block_of<'n>(&mut self, nodes: impl IntoIterator<Item = &'n Node<'t>>) -> Block
    where
        't: 'n,
    {
        self.apart(|it| nodes.into_iter().for_each(|node| it.statement(node))).0
    }

    fn pretested_loop(
        &mut self,
        node: &Node,
        [init, test, step]: [Option<&Node<'t>>; 3],
        body: &Node<'t>,
    ) {
        self.loop_depth += 1;
        let test_at = test.map(|it| it.start).or_else(|| self.empty_test(node));
        // A pragma may ask for a loop of a certain form.
        let pragmas = self.file.tokens.pragmas_in(self.span.start..node.start);
        let test_at =
            test_at.filter(|_| pragmas.iter().all(|it| it.words.first() == Some(&"parac")));
        let init = self.block_of(init);
        let (head, condition) = self.apart(|it| test.map(|test| it.condition(test)));
        let condition = condition.unwrap_or(Expr::truth(true));
        let (body, step) = (self.block_of([body]), self.block_of(step));
        self.loop_depth -= 1;
        let is_marked = self.file.constructs.contains_key(&node.start);
        let iterations = if is_marked { Iterations::Independent } else { Iterations::InOrder };
        let lowered = Loop { init, head, condition, body, step, iterations, test_at };
        self.emit(StmtKind::Loop(lowered.into()));
    }

    /// Where the second of the semicolons in `for (…;;…)` is.
    fn empty_test(&self, node: &Node) -> Option<u32> {
        let tokens = &self.file.tokens;
        let mut header = tokens.after(node.start).take_while(|(_, at)| at.start < node.end);
        header.find(|(word, _)| *word == ";")?;
        header.next().filter(|(word, _)| *word == ";").map(|(_, at)| at.start)
    }

    fn do_loop(&mut self, body: &Node<'t>, test: &Node<'t>) {
        self.loop_depth += 1;
        let body = self.block_of([body]);
        let (mut step, goes_on) = self.apart(|it| it.condition(test));
        self.loop_depth -= 1;
        // A macro's `do { … } while (0)` is only a block.
        if step.is_empty() && goes_on.as_int() == Some(0) && !may_leave_loop(&body) {
            return self.block.extend(body);
        }
        let leave = vec![Stmt::from(StmtKind::Break).at(self.span)];
        step.push(Stmt::when(!goes_on, leave).at(self.span));
        let (init, head, condition) = (Block::new(), Block::new(), Expr::truth(true));
        let (iterations, test_at) = (Iterations::InOrder, None);
        let lowered = Loop { init, head, condition, body, step, iterations, test_at };
        self.emit(StmtKind::Loop(lowered.into()));
    }

    fn returned(&mut self, node: &Node<'t>) -> Option<Expr> {
        if let Some(address) = self.result_address {
            let place = Place::at(self.symbols.read(address), self.result_type.clone());
            self.or_opaque(node, &[address], |it| it.initialize(&place, node));
            return None;
        }
        match self.result_type.scalar() {
            Ok(Type::VOID) => self.effect_or_opaque(node),
            Ok(ty) => return Some(self.or_opaque_value(node, ty, |it| it.value_as(node, ty))),
            Err(what) => self.opaque(node, &[], what),
        }
        None
    }
}

/// Whether a loop's body may hold a `break` or `continue` of that loop.
fn may_leave_loop(body: &[Stmt]) -> bool {
    body.iter().any(|stmt| match &stmt.kind {
        StmtKind::Break | StmtKind::Continue => true,
        StmtKind::Opaque(opaque) => opaque.jumps,
        StmtKind::Loop(_) => false,
        _ => stmt.blocks().into_iter().any(|inner| may_leave_loop(inner)),
    })
}

/// See [`parac_ir::Symbols::jumps`].
pub fn jumps(function: &Node) -> BTreeMap<u32, u32> {
    if function.descendants().any(|it| matches!(it.kind, Kind::ComputedGoto | Kind::Asm)) {
        return BTreeMap::new();
    }
    let gotos = function.descendants().filter(|it| it.kind == Kind::Goto);
    let jump = |it: &Node| {
        Some((it.start, it.children.first()?.cursor.referenced()?.extent()[0].offset()))
    };
    gotos.map(jump).collect::<Option<_>>().unwrap_or_default()
}
