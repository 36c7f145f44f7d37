//! Constructs, loops, jumps and the tests that govern them.

use super::Reader;
use super::expression::Use;
use crate::clang::{Kind, Shape};
use crate::keywords::ClauseWords;
use crate::syntax::Node;
use crate::tokens::Bytes;
use parac_ir::Diagnostic;
use parac_ir::clauses::{Clauses, Gather, Listed, Ownership, table_element};
use parac_ir::markup::{Action, Class, Construct, ConstructKind, Counting, Direction, Guard, Jump};
use parac_ir::markup::{LoopForm, SourceLoop, VariableId};
use std::mem;

#[derive(Clone, Default)]
pub struct Surroundings {
    pub scope: Bytes,
    /// The full expression or the declarator being read.
    pub statement: Bytes,
    on_break: u32,
    on_continue: u32,
    switch: u32,
}

impl<'t> Reader<'_, 't> {
    pub(super) fn statement(&mut self, node: &Node<'t>) {
        let outer = self.surroundings.clone();
        let bytes = self.whole(node);
        let spawned = self.spawn(node);
        match (node.kind, &node.children[..]) {
            (Kind::While, [processor, call]) if spawned => {
                self.full_expression(processor);
                self.statement(call);
            }
            (Kind::Compound, inner) => {
                self.surroundings.scope = bytes;
                self.in_order(node);
                let header = usize::from(self.construct(node));
                inner[header..].iter().for_each(|it| self.statement(it));
            }
            (Kind::Declarations, _) => self.declarations(node),
            (Kind::If | Kind::Switch, [test, inner @ ..]) => {
                self.full_expression(test);
                let (test, scope) = (test.bytes(), test.end..bytes.end);
                self.markup.guards.push(Guard { test, scope, repeats: false });
                if node.kind == Kind::Switch {
                    (self.surroundings.on_break, self.surroundings.switch) =
                        (node.start, node.start);
                }
                inner.iter().for_each(|it| self.statement(it));
            }
            (Kind::For, [.., body]) => {
                self.surroundings.scope = bytes;
                self.source_loop(node, node.for_clauses(self.tokens).unwrap_or_default(), body);
            }
            (Kind::While, [test, body]) | (Kind::Do, [body, test]) => {
                self.source_loop(node, [None, Some(test), None], body);
            }
            (Kind::Case, [.., inner]) => {
                self.jump(node, outer.switch, node.start);
                self.statement(inner);
            }
            (Kind::Label | Kind::Attributed, [.., inner]) => self.statement(inner),
            (Kind::Break, _) => self.jump(node, node.start, outer.on_break),
            (Kind::Continue, _) => self.jump(node, node.start, outer.on_continue),
            (Kind::Goto, _) => {
                if let Some(label) = self.jump_to_label(node).filter(|&it| it < node.start) {
                    let (test, form) = (None, LoopForm::BackwardGoto);
                    self.markup.loops.push(SourceLoop {
                        bytes: label..bytes.end,
                        test,
                        statements: vec![bytes.clone()],
                        body: bytes,
                        form,
                    });
                }
            }
            _ if node.cursor.is_expression() => {
                self.surroundings.statement = node.bytes();
                self.effect(node);
            }
            (kind, operands) => {
                if kind == Kind::Return {
                    self.jump(node, node.start, u32::MAX);
                }
                self.surroundings.statement = node.bytes();
                for operand in operands.iter().filter(|it| it.cursor.is_expression()) {
                    match kind {
                        Kind::Asm => self.place(operand, &Use::of_address(Action::Escape)),
                        _ => self.value(operand, &Use::of_address(Action::Escape)),
                    }
                }
            }
        }
        self.surroundings = outer;
    }

    fn whole(&self, node: &Node) -> Bytes {
        node.start..node.statement_end(self.tokens)
    }

    fn full_expression(&mut self, node: &Node<'t>) {
        self.surroundings.statement = node.bytes();
        self.value(node, &Use::of_address(Action::Inspect));
    }

    fn jump(&mut self, node: &Node, from: u32, to: u32) {
        let word = node.start..node.start + self.tokens.next(node.start).len() as u32;
        self.markup.jumps.push(Jump { word, from, to });
    }

    /// For a `goto`, or a label's address.
    pub(super) fn jump_to_label(&mut self, node: &Node) -> Option<u32> {
        let label = *self.labels.get(self.tokens.words(node.bytes()).last()?)?;
        self.jump(node, node.start, label);
        Some(label)
    }

    /// Whether the block stands for a construct, whose operands are then its first statement.
    fn construct(&mut self, block: &Node<'t>) -> bool {
        let Some(header) = self.masked.constructs.get(&block.start) else { return false };
        let first = block.children.first().filter(|it| it.start == header.operands.start);
        let Some(first) = first else { return false };
        let operands = match header.kind {
            ConstructKind::Lock => first.comma_operands(self.tokens),
            _ => vec![first],
        };
        self.surroundings.statement = first.bytes();
        for operand in &operands {
            match header.kind {
                ConstructKind::Lock => self.place(operand, &self.use_of(operand, Action::Lock)),
                _ => self.full_expression(operand),
            }
        }
        self.markup.constructs.push(Construct {
            kind: header.kind,
            keyword: header.keyword.clone(),
            bytes: block.bytes(),
            operands: operands.iter().map(|it| it.bytes()).collect(),
            clauses: Clauses::default(),
            body: header.next + 1..block.end - 1,
        });
        true
    }

    fn in_order(&mut self, block: &Node) {
        self.markup.constructs.extend(self.masked.blocks.get(&block.start).map(
            |(keyword, kind)| Construct {
                kind: *kind,
                keyword: keyword.clone(),
                bytes: keyword.start..block.end,
                operands: Vec::new(),
                clauses: Clauses::default(),
                body: block.start + 1..block.end - 1,
            },
        ));
    }

    /// Takes the `while` that covers an `only_if` off the body.
    fn clauses(&mut self, words: &ClauseWords, body: &mut &Node<'t>) -> Clauses {
        let mut clauses = Clauses { bytes: words.bytes.clone(), ..Clauses::default() };
        if let (true, [condition, inner]) = (words.has_condition, &body.children[..]) {
            self.full_expression(condition);
            (clauses.condition, *body) = (Some(condition.bytes()), inner);
        }
        for (word, name, ownership) in words.names.iter().cloned() {
            match self.visible(&word, name.start) {
                Some(variable) => {
                    let is_table = ownership == Ownership::Reduce(Gather::Sum)
                        && table_element(&self.markup[variable]).is_some();
                    let ownership = if is_table { Ownership::Table } else { ownership };
                    clauses.listed.push(Listed { variable, name, ownership });
                }
                None => {
                    let (message, fix) =
                        (format!("`{word}` is not a variable"), "declare it before the loop");
                    self.errors.push(Diagnostic::error(&name, message, fix));
                }
            }
        }
        clauses
    }

    fn source_loop(&mut self, node: &Node<'t>, parts: [Option<&Node<'t>>; 3], mut body: &Node<'t>) {
        let [init, test, step] = parts;
        init.into_iter().chain(step).for_each(|it| self.statement(it));
        let header = self.masked.constructs.get(&node.start);
        let clauses = header.map(|it| self.clauses(&it.clauses, &mut body));
        let bytes = node.start_with_pragmas(self.tokens)..node.statement_end(self.tokens);
        let before_body = self.tokens.before(body.start).next().map_or(0, |it| it.1.end);
        let inside = clauses.as_ref().map_or(before_body, |it| it.bytes.end)..self.whole(body).end;
        if let Some(test) = test {
            self.full_expression(test);
            let (test, scope) = (test.bytes(), inside.clone());
            self.markup.guards.push(Guard { test, scope, repeats: true });
        }
        let form = test.zip(step).and_then(|(test, step)| self.counting(node, test, step));
        let form = form.map_or(LoopForm::Conditional, LoopForm::Counting);
        if let Some((header, clauses)) = header.zip(clauses) {
            let (kind, keyword, operands) = (header.kind, header.keyword.clone(), Vec::new());
            let (bytes, body) = (bytes.clone(), inside.clone());
            self.markup.constructs.push(Construct {
                kind,
                keyword,
                bytes,
                operands,
                clauses,
                body,
            });
        }
        let test = test.map(Node::bytes);
        let statements = match body.kind {
            Kind::Compound => body.children.iter().map(|it| self.whole(it)).collect(),
            _ => vec![self.whole(body)],
        };
        self.markup.loops.push(SourceLoop { bytes, test, body: inside, statements, form });
        let outer = mem::take(&mut self.surroundings);
        self.surroundings = Surroundings { on_break: node.start, on_continue: body.start, ..outer };
        self.statement(body);
    }

    fn counting(&mut self, node: &Node, test: &Node<'t>, step: &Node<'t>) -> Option<Counting> {
        let step = step.bare();
        let counter = self.named_variable(step.children.first()?)?;
        let (sign, amount) = match (step.operator(self.tokens), &step.children[..]) {
            (sign @ ("++" | "--"), _) => (sign, None),
            (sign @ ("+=" | "-="), [_, amount]) => (sign, Some(amount)),
            ("=", [_, sum]) => match (sum.bare().operator(self.tokens), &sum.bare().children[..]) {
                (sign @ ("+" | "-"), [old, amount]) if self.names(old, counter) => {
                    (sign, Some(amount))
                }
                ("+", [amount, old]) if self.names(old, counter) => ("+", Some(amount)),
                _ => return None,
            },
            _ => return None,
        };
        let direction = if sign.starts_with('+') { Direction::Up } else { Direction::Down };
        let [left, right] = &test.bare().children[..] else { return None };
        let mirrored = [("<", ">"), ("<=", ">="), (">", "<"), (">=", "<="), ("!=", "!=")];
        let pair = mirrored.into_iter().find(|it| it.0 == test.bare().operator(self.tokens))?;
        let (comparison, bound) = match self.names(left, counter) {
            true => (pair.0, right),
            false => self.names(right, counter).then_some((pair.1, left))?,
        };
        let is_float = |it: &Node| match it.ty().shape() {
            Shape::Scalar(scalar) => scalar.is_float(),
            shape => matches!(shape, Shape::Other(_)),
        };
        let counts = matches!(self.markup[counter].class, Class::Integer | Class::Pointer)
            && !is_float(bound)
            && !amount.is_some_and(is_float)
            && (comparison != "!=" || amount.is_none())
            && (amount.is_some()
                || comparison == "!="
                || (direction == Direction::Up) == comparison.starts_with('<'));
        let init = self.tokens.after(node.start).nth(1)?.1.end..test.start;
        let (bound, step) = (bound.bytes(), amount.map(Node::bytes));
        counts.then_some(Counting { counter, init, comparison, bound, direction, step })
    }

    fn names(&mut self, node: &Node<'t>, variable: VariableId) -> bool {
        self.named_variable(node) == Some(variable)
    }
}
