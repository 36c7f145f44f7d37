//! Nests executable statements into their constructs.

use super::expr::{Argument, Expr, joined};
use super::lines::{Edge, Statement};
use super::text::{self, assignment, digits, group, is_name, list, name, split};
use super::tree::{Arm, Block, Control, Do, Header, Kind, Other, Range, Scoping, Stmt};
use super::units::specification;

/// Bounds the depth of recursion over a tree.
const DEEPEST: usize = 200;
/// What a name may follow with no bracket between.
const GLUED: &str =
    "backspace call data endfile errorstop flush goto pause print read return rewind stop";
/// The beginning and the end of the constructs that give names a meaning that parac does not know.
const SCOPED: [(&str, &str); 3] =
    [("critical", "endcritical"), ("selecttype(", "endselect"), ("selectrank(", "endselect")];

/// None if the constructs do not nest as they should.
pub fn parse(statements: &[Statement]) -> Option<Block> {
    let mut parser = Parser { statements, next: 0, terminals: Vec::new(), depth: 0 };
    let block = parser.block(&[])?;
    (parser.next == statements.len()).then_some(block)
}

struct Parser<'a> {
    statements: &'a [Statement],
    next: usize,
    /// The labels at which the open `DO` loops end.
    terminals: Vec<u32>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn previous(&self) -> &'a Statement {
        &self.statements[self.next - 1]
    }

    /// The rest of the next statement, if it has this keyword.
    fn peek(&self, keyword: &str) -> Option<&'a str> {
        let text = &self.statements.get(self.next)?.text;
        text.strip_prefix(keyword).filter(|_| assignment(text).is_none() && named(text).0.is_none())
    }

    fn take(&mut self, keyword: &str) -> Option<&'a str> {
        self.peek(keyword).inspect(|_| self.next += 1)
    }

    /// Takes the statement that ends a construct. Its label stays with the last block.
    fn close(&mut self, keyword: &str, last: &mut Block) -> Option<()> {
        self.take(keyword)?;
        let end = self.previous();
        last.extend(end.label.map(|_| Stmt { label: end.label, ..part(end, Kind::Continue) }));
        Some(())
    }

    fn block(&mut self, enders: &[&str]) -> Option<Block> {
        let mut block = Block::new();
        while self.next < self.statements.len() && enders.iter().all(|it| self.peek(it).is_none()) {
            block.push(self.stmt()?);
        }
        Some(block)
    }

    fn stmt(&mut self) -> Option<Stmt> {
        let head = self.statements.get(self.next).filter(|_| self.depth < DEEPEST)?;
        (self.next, self.depth) = (self.next + 1, self.depth + 1);
        let kind = match text::is_balanced(&head.text) {
            true => self.construct(head)?,
            // A Hollerith constant may hold any sign.
            false => head.text.starts_with("format(").then_some(Kind::Continue)?,
        };
        self.depth -= 1;
        let end = self.previous();
        let ends_outer_loop = end.label.is_some_and(|it| self.terminals.contains(&it));
        let is_loop = matches!(kind, Kind::Do(_));
        let span: Option<[Edge; 2]> = head.first.clone().zip(end.last.clone()).map(Into::into);
        let span = span.filter(|_| is_loop || !ends_outer_loop);
        let edges = span
            .clone()
            .filter(|it| !ends_outer_loop && it.iter().all(|it| it.semicolon.is_none()));
        Some(Stmt { label: head.label, edges, span, ends_outer_loop, ..part(head, kind) })
    }

    fn construct(&mut self, head: &Statement) -> Option<Kind> {
        let (name, text) = named(&head.text);
        let header = |keyword| text.strip_prefix(keyword).and_then(group);
        Some(match () {
            _ if assignment(text).is_some() => simple(head, text),
            _ if let Some((test, "then")) = header("if") => {
                Kind::If(self.arms(test, ["elseif", "else", "endif"])?)
            }
            _ if let Some((mask, "")) = header("where") => {
                Kind::Where(self.arms(mask, ["elsewhere", "elsewhere", "endwhere"])?)
            }
            _ if let Some((header, "")) = header("forall") => {
                let mut body = self.block(&["endforall"])?;
                self.close("endforall", &mut body)?;
                forall(header, body)
            }
            _ if let Some(rest) = text.strip_prefix("do").filter(|it| !it.starts_with("uble")) => {
                self.do_loop(head, name, rest)?
            }
            _ if let Some((selector, _)) = header("selectcase") => Kind::If(self.cases(selector)?),
            _ if text == "block" => {
                let mut rest = &self.statements[self.next..];
                let specifications = std::iter::from_fn(|| specification(&mut rest)).collect();
                let first = std::mem::replace(&mut self.next, self.statements.len() - rest.len());
                let declared =
                    joined(self.statements[first..self.next].iter().map(|it| &it.text), ",");
                self.with_names(&declared, Scoping::Block(specifications), "endblock")?
            }
            _ if let Some((inside, "")) = header("associate") => {
                let pairs = list(inside).into_iter().filter_map(|it| it.split_once("=>"));
                let pairs = pairs.map(|(name, selector)| (name.into(), Expr::parse(selector)));
                self.with_names(inside, Scoping::Associate(pairs.collect()), "endassociate")?
            }
            _ if let Some((_, end)) = SCOPED.iter().find(|it| text.starts_with(it.0)) => {
                let mut body = self.block(&[end])?;
                self.close(end, &mut body)?;
                scoped(text, body)
            }
            _ => simple(head, text),
        })
    }

    fn with_names(&mut self, text: &str, scoping: Scoping, end: &str) -> Option<Kind> {
        let mut body = self.block(&[end])?;
        self.close(end, &mut body)?;
        Some(Kind::Other(Other {
            blocks: vec![body],
            has_own_names: true,
            scoping: Some(scoping),
            ..other(text)
        }))
    }

    fn arms(&mut self, first: &str, [another, last, end]: [&str; 3]) -> Option<Vec<Arm>> {
        let mut arms = vec![(Some(Expr::parse(first)), self.block(&[last, end])?)];
        while self.peek(last).is_some() {
            let test = self.peek(another).and_then(group).map(|it| Expr::parse(it.0));
            self.next += 1;
            arms.push((test, self.block(&[last, end])?));
        }
        self.close(end, &mut arms.last_mut()?.1)?;
        Some(arms)
    }

    /// A `SELECT CASE` as the arms of an `IF`.
    fn cases(&mut self, selector: &str) -> Option<Vec<Arm>> {
        let test = |value: &str| match text::split_once(value, ":") {
            None => format!("({selector})==({value})"),
            Some(("", to)) => format!("({selector})<=({to})"),
            Some((from, "")) => format!("({selector})>=({from})"),
            Some((from, to)) => format!("({selector})>=({from}).and.({selector})<=({to})"),
        };
        let mut arms = Vec::new();
        while let Some(values) = self.take("case") {
            let tests = group(values).map(|it| joined(list(it.0).into_iter().map(test), ".or."));
            arms.push((tests.map(|it| Expr::parse(&it)), self.block(&["case", "endselect"])?));
        }
        if arms.iter().all(|it| it.0.is_none()) {
            arms.push((Some(Expr::parse(&test("1:0"))), Block::new()));
        }
        arms.sort_by_key(|it| it.0.is_none());
        self.close("endselect", &mut arms.last_mut()?.1)?;
        Some(arms)
    }

    fn do_loop(&mut self, head: &Statement, name: Option<&str>, rest: &str) -> Option<Kind> {
        let (terminal, rest) = digits(rest);
        let mut body = Block::new();
        if let Ok(terminal) = terminal.parse() {
            self.terminals.push(terminal);
            while body.is_empty() || self.previous().label != Some(terminal) {
                if self.close("enddo", &mut body).is_none() {
                    body.push(self.stmt()?);
                }
            }
            self.terminals.pop();
        } else {
            body = self.block(&["enddo"])?;
            self.close("enddo", &mut body)?;
        }
        let Some(control) = control(rest.strip_prefix(',').unwrap_or(rest)) else {
            return Some(scoped(rest, body));
        };
        let (name, directive) = (name.map(str::to_owned), head.directive.clone());
        Some(Kind::Do(Do { name, control, body, directive }.into()))
    }
}

/// What is only a part of a statement.
fn part(of: &Statement, kind: Kind) -> Stmt {
    Stmt {
        label: None,
        place: of.place.clone(),
        edges: None,
        span: None,
        ends_outer_loop: false,
        kind,
    }
}

/// A construct's name, and its statement.
fn named(text: &str) -> (Option<&str>, &str) {
    let parts = name(text).and_then(|(name, rest)| Some((name, rest.strip_prefix(':')?)));
    parts.filter(|it| !it.1.starts_with(':')).map_or((None, text), |it| (Some(it.0), it.1))
}

fn control(text: &str) -> Option<Control> {
    match (
        text.strip_prefix("while").and_then(group),
        text.strip_prefix("concurrent").and_then(group),
    ) {
        _ if text.is_empty() => Some(Control::While(Expr::Truth(true))),
        (Some((test, "")), _) => Some(Control::While(Expr::parse(test))),
        (_, Some((inside, ""))) => header(inside).map(Control::Concurrent),
        _ => range(text, b',').map(Control::Counted),
    }
}

fn range(text: &str, separator: u8) -> Option<Range> {
    let (counter, rest) = name(text)?;
    let mut parts = split(rest.strip_prefix('=')?, separator).into_iter().map(Expr::parse);
    Some(Range {
        counter: counter.into(),
        from: parts.next()?,
        to: parts.next()?,
        step: parts.next(),
    })
}

fn header(text: &str) -> Option<Header> {
    let items = list(text);
    let ranges: Vec<_> = items.iter().map_while(|it| range(it, b':')).collect();
    let mask = items.get(ranges.len()).map(|it| Expr::parse(it));
    (!ranges.is_empty()).then_some(Header { ranges, mask })
}

fn forall(text: &str, body: Block) -> Kind {
    match header(text) {
        Some(header) => Kind::Forall(header, body),
        None => scoped(text, body),
    }
}

fn scoped(text: &str, body: Block) -> Kind {
    Kind::Other(Other { blocks: vec![body], has_own_names: true, ..other(text) })
}

fn simple(head: &Statement, text: &str) -> Kind {
    let action = |text| vec![part(head, simple(head, text))];
    let header = |keyword| text.strip_prefix(keyword).and_then(group);
    let construct = |keyword| {
        let name = text.strip_prefix(keyword)?;
        (name.is_empty() || is_name(name)).then(|| (!name.is_empty()).then(|| name.to_owned()))
    };
    match () {
        _ if let Some((left, right)) = assignment(text) => match right.starts_with('>') {
            true => Kind::Other(other(text)),
            false => Kind::Assign(Expr::parse(left), Expr::parse(right)),
        },
        _ if let Some((test, rest)) = header("if").filter(|it| digits(it.1).0.is_empty()) => {
            Kind::If(vec![(Some(Expr::parse(test)), action(rest))])
        }
        _ if let Some((mask, rest)) = header("where") => {
            Kind::Where(vec![(Some(Expr::parse(mask)), action(rest))])
        }
        _ if let Some((header, rest)) = header("forall") => forall(header, action(rest)),
        _ if let Some(name) = construct("exit") => Kind::Exit(name),
        _ if let Some(name) = construct("cycle") => Kind::Cycle(name),
        _ if let Some(Ok(label)) = text.strip_prefix("goto").map(str::parse) => Kind::Goto(label),
        _ if let Some((name, rest)) = text.strip_prefix("call").and_then(name)
            && let Some((arguments, "")) = group(rest).or(rest.is_empty().then_some(("", "")))
            && !has_alternate_return(text) =>
        {
            Kind::Call(name.into(), Argument::list(arguments))
        }
        _ if text == "return" => Kind::Return,
        _ if text == "continue" || text.starts_with("format(") => Kind::Continue,
        _ => Kind::Other(other(text)),
    }
}

fn has_alternate_return(text: &str) -> bool {
    text.starts_with("call") && ["(*", ",*", "(&", ",&"].iter().any(|it| text.contains(it))
}

fn other(text: &str) -> Other {
    let rest = GLUED.split(' ').find_map(|it| text.strip_prefix(it)).unwrap_or(text);
    let mentions = text::words(text).chain(text::words(rest)).map(str::to_owned).collect();
    let jumps = ["goto", "if(", "assign"].iter().any(|it| text.starts_with(it))
        || ["end=", "err=", "eor="].iter().any(|it| text.contains(it))
        || has_alternate_return(text);
    let numbers = text.split(|it: char| !it.is_ascii_digit()).filter_map(|it| it.parse().ok());
    let targets = numbers.filter(|_| jumps).collect();
    Other { text: text.into(), mentions, targets, ..Other::default() }
}
