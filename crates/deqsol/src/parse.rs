//! The grammar. A keyword is one only where no name could stand, so `tol` can be a constant.

use crate::error::{Error, Result, Span};
use crate::expr::Operation::{self, *};
use crate::expr::Relation;
use crate::syntax::{Bound, Command, Definition, Division, Equation, File, Form, Interval, Item};
use crate::syntax::{Name, Solve, Statement, Term, Text};
use crate::token::{Kind, Token, tokens};

const DEEPEST_BLOCK: usize = 10;
const DEEPEST_TERM: usize = 50;
const MOST_OPERATORS: usize = 500;

const DECLARATIONS: [&str; 13] = [
    "PROG",
    "CONST",
    "DOMAIN",
    "MESH",
    "PERIODIC",
    "ORDER",
    "PRECISION",
    "VAR",
    "LET",
    "REGION",
    "INIT",
    "BOUND",
    "SCHEME",
];
const COMMANDS: [&str; 6] = ["ITER", "IF", "SOLVE", "PRINT", "WRITE", "READ"];
const RESERVED: [&str; 6] = ["IF", "THEN", "ELSE", "AND", "OR", "NOT"];

const RELATIONS: [(&str, Relation); 9] = [
    ("<", Relation::Less),
    ("<=", Relation::AtMost),
    (">", Relation::Greater),
    (">=", Relation::AtLeast),
    ("=", Relation::Equal),
    ("==", Relation::Equal),
    ("<>", Relation::Unequal),
    ("!=", Relation::Unequal),
    ("/=", Relation::Unequal),
];

pub fn file(source: &[u8]) -> Result<File> {
    Parser::new(source)?.file()
}

/// A text that is one expression.
pub fn term(text: &str) -> Result<Term> {
    let mut parser = Parser::new(text.as_bytes())?;
    let term = parser.term()?;
    if parser.peek().kind == Kind::End { Ok(term) } else { Err(parser.expected("an operator")) }
}

#[derive(Default)]
struct Parser {
    tokens: Vec<Token>,
    next: usize,
    blocks: usize,
    depth: usize,
    /// In the outermost expression that is being read.
    operators: usize,
}

impl Parser {
    fn new(source: &[u8]) -> Result<Self> {
        Ok(Self { tokens: tokens(source)?, ..Self::default() })
    }

    fn file(&mut self) -> Result<File> {
        let mut file = File::default();
        loop {
            match self.keyword(&DECLARATIONS, "a declaration or `SCHEME`")? {
                "PROG" => drop(self.name()?),
                "CONST" => file.constants.extend(self.list(Self::definition)?),
                "DOMAIN" => file.domain.extend(self.list(Self::interval)?),
                "MESH" => file.mesh.extend(self.list(Self::division)?),
                "PERIODIC" => file.periodic.extend(self.list(Self::name)?),
                "ORDER" if file.order.is_none() => file.order = Some(self.term()?),
                "PRECISION" if file.precision.is_none() => file.precision = Some(self.name()?),
                "VAR" => file.variables.extend(self.list(Self::name)?),
                "LET" | "REGION" => file.formulas.extend(self.list(Self::definition)?),
                "INIT" => file.initial.extend(self.list(Self::definition)?),
                "BOUND" => {
                    let equations = self.list(Self::equation)?;
                    self.expect("AT")?;
                    file.bounds.push(Bound { equations, places: self.list(Self::term)? });
                }
                "SCHEME" => break,
                again => return Err(self.last().error(format!("this is the second `{again}`"))),
            }
            self.expect(";")?;
        }
        file.start = self.last();
        self.eat(";");
        file.scheme = self.block()?;
        self.end("SCHEME")?;
        if self.at("END") {
            self.end("PROG")?;
        }
        match self.peek().kind {
            Kind::End => Ok(file),
            _ => Err(self.expected("the end of the file")),
        }
    }

    fn interval(&mut self) -> Result<Interval> {
        let axis = self.name()?;
        self.expect("=")?;
        let low = self.after("[", Self::term)?;
        let high = self.after(":", Self::term)?;
        self.expect("]")?;
        Ok(Interval { axis, low, high })
    }

    fn division(&mut self) -> Result<Division> {
        Ok(Division { intervals: self.definition()?, grading: self.option("GRADED", Self::term)? })
    }

    fn definition(&mut self) -> Result<Definition> {
        Ok(Definition { name: self.name()?, value: self.after("=", Self::term)? })
    }

    fn equation(&mut self) -> Result<Equation> {
        let side = |parser: &mut Self| parser.nested(Self::sum);
        Ok(Equation { left: side(self)?, right: self.after("=", side)? })
    }

    fn block(&mut self) -> Result<Vec<Statement>> {
        self.blocks += 1;
        let message = format!("statements nest more than {DEEPEST_BLOCK} deep");
        self.last().require(self.blocks <= DEEPEST_BLOCK, message)?;
        let mut statements = Vec::new();
        while self.at_assignment()
            || !(self.at("END") || self.at("ELSE") || self.peek().kind == Kind::End)
        {
            statements.push(self.statement()?);
        }
        self.blocks -= 1;
        Ok(statements)
    }

    fn at_assignment(&self) -> bool {
        self.tokens.get(self.next + 1).is_some_and(|it| matches!(it.kind, Kind::Symbol("=" | ",")))
    }

    fn statement(&mut self) -> Result<Statement> {
        let start = self.peek().span;
        let keyword =
            if self.at_assignment() { "" } else { self.keyword(&COMMANDS, "a statement")? };
        let command = match keyword {
            "ITER" => return self.iteration(start),
            "IF" => return self.branch(start),
            "SOLVE" => Command::Solve(Box::new(Solve {
                unknown: self.name()?,
                equation: self.after("OF", Self::equation)?,
                method: self.option("BY", Self::text)?,
                tolerance: self.option("TOL", Self::term)?,
                limit: self.option("MAXITER", Self::term)?,
            })),
            "PRINT" => Command::Print(self.list(|parser| match parser.peek().kind {
                Kind::Text(_) => parser.text().map(Item::Text),
                _ => parser.term().map(Item::Value),
            })?),
            "WRITE" => Command::Write {
                values: self.list(Self::term)?,
                path: self.after("TO", Self::text)?,
                slice: self.option("AT", Self::definition)?,
            },
            "READ" => Command::Read { field: self.name()?, path: self.after("FROM", Self::text)? },
            _ => self.assignment(start)?,
        };
        self.expect(";")?;
        Ok(Statement { command, span: start.to(self.last()) })
    }

    fn assignment(&mut self, start: Span) -> Result<Command> {
        let names = self.list(Self::name)?;
        let values = self.after("=", |parser| parser.list(Self::term))?;
        if names.len() != values.len() {
            let message = "the two sides differ in their number of items";
            return Err(start.to(self.last()).error(message).help("write `u, v = a, b;`"));
        }
        let pairs = names.into_iter().zip(values);
        Ok(Command::Assign(pairs.map(|(name, value)| Definition { name, value }).collect()))
    }

    fn iteration(&mut self, start: Span) -> Result<Statement> {
        let count = if self.at("UNTIL") { None } else { Some(self.term()?) };
        let until = self.option("UNTIL", Self::term)?;
        self.expect(";")?;
        let span = start.to(self.last());
        let body = self.block()?;
        self.end("ITER")?;
        Ok(Statement { command: Command::Iter { count, until, body }, span })
    }

    fn branch(&mut self, start: Span) -> Result<Statement> {
        let condition = self.term()?;
        if !(self.eat("THEN") | self.eat(";")) {
            return Err(self.expected("`THEN`"));
        }
        let span = start.to(self.last());
        let then = self.block()?;
        let otherwise = self.option("ELSE", |parser| {
            parser.eat(";");
            parser.block()
        })?;
        self.end("IF")?;
        let command = Command::If { condition, then, otherwise: otherwise.unwrap_or_default() };
        Ok(Statement { command, span })
    }

    fn end(&mut self, what: &str) -> Result<()> {
        if !(self.eat("END") && self.eat(what)) {
            return Err(self.expected(&format!("`END {what}`")));
        }
        if self.peek().kind == Kind::End { Ok(()) } else { self.expect(";") }
    }

    fn term(&mut self) -> Result<Term> {
        self.nested(|parser| parser.chain(&[("OR", Or)], Self::conjunction))
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Result<Term>) -> Result<Term> {
        if self.depth == 0 {
            self.operators = 0;
        }
        self.depth += 1;
        let message = format!("this expression nests more than {DEEPEST_TERM} deep");
        self.peek().span.require(self.depth <= DEEPEST_TERM, message)?;
        let term = read(self);
        self.depth -= 1;
        term
    }

    fn conjunction(&mut self) -> Result<Term> {
        self.chain(&[("AND", And)], Self::negation)
    }

    fn negation(&mut self) -> Result<Term> {
        if self.eat("NOT") { self.prefixed(Not, Self::negation) } else { self.comparison() }
    }

    /// `a < x < b` means what it does in mathematics.
    fn comparison(&mut self) -> Result<Term> {
        let mut left = self.sum()?;
        let mut all = None;
        while let Some((_, relation)) = RELATIONS.into_iter().find(|it| self.eat(it.0)) {
            let right = self.sum()?;
            let link =
                self.node(left.span, Form::Apply(Compare(relation), vec![left, right.clone()]))?;
            all = Some(match all {
                Some(earlier @ Term { span, .. }) => {
                    self.node(span, Form::Apply(And, vec![earlier, link]))?
                }
                None => link,
            });
            left = right;
        }
        Ok(all.unwrap_or(left))
    }

    fn sum(&mut self) -> Result<Term> {
        self.chain(&[("+", Add), ("-", Subtract)], |parser| {
            parser.chain(&[("*", Multiply), ("/", Divide)], Self::factor)
        })
    }

    fn chain(
        &mut self,
        operators: &[(&str, Operation)],
        operand: fn(&mut Self) -> Result<Term>,
    ) -> Result<Term> {
        let mut left = operand(self)?;
        while let Some(&(_, operation)) = operators.iter().find(|it| self.eat(it.0)) {
            let right = operand(self)?;
            left = self.node(left.span, Form::Apply(operation, vec![left, right]))?;
        }
        Ok(left)
    }

    fn factor(&mut self) -> Result<Term> {
        self.eat("+");
        if self.eat("-") {
            return self.prefixed(Negate, Self::factor);
        }
        let mut base = self.primary()?;
        while !matches!(base.form, Form::Number(_)) && self.eat("(") {
            let arguments = self.list(Self::term)?;
            self.expect(")")?;
            base = self.node(base.span, Form::Call(Box::new(base), arguments))?;
        }
        if self.eat("^") || self.eat("**") {
            let exponent = self.nested(Self::factor)?;
            base = self.node(base.span, Form::Apply(Power, vec![base, exponent]))?;
        }
        Ok(base)
    }

    fn prefixed(
        &mut self,
        operation: Operation,
        read: fn(&mut Self) -> Result<Term>,
    ) -> Result<Term> {
        let start = self.last();
        let operand = self.nested(read)?;
        self.node(start, Form::Apply(operation, vec![operand]))
    }

    fn primary(&mut self) -> Result<Term> {
        let span = self.peek().span;
        if let Kind::Number(value) = self.peek().kind {
            self.next += 1;
            Ok(Term { form: Form::Number(value), span })
        } else if self.eat("(") {
            let Term { form, .. } = self.term()?;
            self.expect(")")?;
            Ok(Term { form, span: span.to(self.last()) })
        } else if self.eat("IF") {
            let (condition, then) = (self.term()?, self.after("THEN", Self::term)?);
            let otherwise = self.after("ELSE", |parser| parser.nested(Self::sum))?;
            self.node(span, Form::Apply(Select, vec![condition, then, otherwise]))
        } else {
            let name = self.name().map_err(|_| self.expected("an expression"))?;
            Ok(Term { form: Form::Name(name.text), span })
        }
    }

    fn node(&mut self, start: Span, form: Form) -> Result<Term> {
        self.operators += 1;
        let message = format!("this expression has more than {MOST_OPERATORS} operators");
        self.last().require(self.operators <= MOST_OPERATORS, message)?;
        Ok(Term { form, span: start.to(self.last()) })
    }

    fn name(&mut self) -> Result<Name> {
        match self.peek().clone() {
            Token { kind: Kind::Word(text), span } if !RESERVED.iter().any(|it| self.at(it)) => {
                self.next += 1;
                Ok(Name { text, span })
            }
            _ => Err(self.expected("a name")),
        }
    }

    fn text(&mut self) -> Result<Text> {
        let Token { kind: Kind::Text(bytes), span } = self.peek().clone() else {
            return Err(self.expected("a string in quotes"));
        };
        self.next += 1;
        Ok(Text { bytes, span })
    }

    fn keyword(&mut self, choices: &[&'static str], what: &str) -> Result<&'static str> {
        choices.iter().copied().find(|it| self.eat(it)).ok_or_else(|| match &self.peek().kind {
            Kind::Word(word) => self.expected(what).suggest(word, choices.iter().copied()),
            _ => self.expected(what),
        })
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn after<T>(&mut self, word: &str, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(word)?;
        read(self)
    }

    fn option<T>(
        &mut self,
        word: &str,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.eat(word).then(|| read(self)).transpose()
    }

    fn expect(&mut self, word: &str) -> Result<()> {
        match self.eat(word) {
            true => Ok(()),
            // What follows a missing semicolon is often on another line.
            false if word == ";" => Err(self.last().error("expected `;` after this")),
            false => Err(self.expected(&format!("`{word}`"))),
        }
    }

    fn expected(&self, what: &str) -> Error {
        let found = match &self.peek().kind {
            Kind::Word(word) => format!("`{word}`"),
            Kind::Symbol(symbol) => format!("`{symbol}`"),
            Kind::Number(_) => "a number".into(),
            Kind::Text(_) => "a string".into(),
            Kind::End => "the end of the text".into(),
        };
        self.peek().span.error(format!("expected {what}, found {found}"))
    }

    fn eat(&mut self, word: &str) -> bool {
        let is_there = self.at(word);
        self.next += usize::from(is_there);
        is_there
    }

    fn at(&self, word: &str) -> bool {
        match &self.peek().kind {
            Kind::Word(text) => text.eq_ignore_ascii_case(word),
            Kind::Symbol(symbol) => *symbol == word,
            _ => false,
        }
    }

    fn peek(&self) -> &Token {
        &self.tokens[self.next]
    }

    fn last(&self) -> Span {
        self.tokens[self.next.saturating_sub(1)].span
    }
}
