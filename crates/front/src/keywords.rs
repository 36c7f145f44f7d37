//! Finds PARAC's keywords, and covers them with C of the same length.
//!
//! ```text
//! common int n;  lock(a, b) { n++; }  parallel_for (…)
//!        int n;  {   (a, b) ; n++; }  for          (…)
//!
//! only_if (n > 9) private(j) reduce(+: m)   in_order { s += w; }
//! while   (n > 9)                                    { s += w; }
//!
//! spawn r = f(x);  spawn(k) g(x);  join;
//!       r = f(x);  while(k) g(x);  {   }
//! ```
//!
//! A word is a keyword only where C would make no sense, so `q->lock` and `int common;` are C.

use crate::tokens::{Bytes, Tokens, is_identifier};
use parac_ir::Diagnostic;
use parac_ir::clauses::{Gather, Ownership};
use parac_ir::markup::ConstructKind;
use std::collections::BTreeMap;

/// Preprocessed PARAC that libclang can read.
pub struct Masked {
    pub text: Vec<u8>,
    /// By the offset of the keyword.
    pub(crate) constructs: BTreeMap<u32, Header>,
    pub(crate) commons: Vec<Bytes>,
    /// Each `in_order` and `in_turn`, by the offset of its brace.
    pub(crate) blocks: BTreeMap<u32, (Bytes, ConstructKind)>,
    /// Each `spawn`, by the offset of the statement that covers it.
    pub(crate) spawns: BTreeMap<u32, Bytes>,
    pub(crate) joins: Vec<Bytes>,
}

/// The clauses of a `parallel_for`, before their names are looked up.
#[derive(Default)]
pub(crate) struct ClauseWords {
    pub bytes: Bytes,
    pub has_condition: bool,
    pub names: Vec<(String, Bytes, Ownership)>,
}

pub(crate) struct Header {
    pub kind: ConstructKind,
    pub keyword: Bytes,
    /// With the parentheses.
    pub operands: Bytes,
    /// The offset of the token after them.
    pub next: u32,
    pub clauses: ClauseWords,
}

const TYPE_WORDS: &str = "void char short int long float double signed unsigned _Bool struct union \
    enum const volatile static extern";

pub(crate) fn listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|it| it == word)
}

struct Scan<'t> {
    tokens: Vec<(&'t str, Bytes)>,
    masked: Masked,
    errors: Vec<Diagnostic>,
}

impl Masked {
    /// C, in which no word is a keyword.
    pub fn plain(preprocessed: &[u8]) -> Self {
        let (constructs, commons, blocks, spawns, joins) = Default::default();
        Self { text: preprocessed.to_vec(), constructs, commons, blocks, spawns, joins }
    }

    pub fn new(preprocessed: &[u8]) -> Result<Self, Vec<Diagnostic>> {
        let tokens: Vec<_> = Tokens::new(preprocessed).after(0).collect();
        let mut scan = Scan { tokens, masked: Self::plain(preprocessed), errors: vec![] };
        let (mut depth, mut typedefs, mut in_typedef) = (0, Vec::new(), None);
        for at in 0..scan.tokens.len() {
            let starts_statement =
                depth > 0 && listed("{ } ; ) : ] else do", scan.word(at.wrapping_sub(1)));
            match scan.word(at) {
                "{" => depth += 1,
                "}" => depth -= 1,
                "typedef" => in_typedef = Some(depth),
                ";" if in_typedef == Some(depth) => in_typedef = None,
                word @ ("common" | "spawn")
                    if in_typedef == Some(depth) && listed("; , [", scan.word(at + 1)) =>
                {
                    typedefs.push(word);
                }
                "common"
                    if typedefs.contains(&"common") && !listed(TYPE_WORDS, scan.word(at + 1)) => {}
                "common" => scan.common(at),
                word if starts_statement && !typedefs.contains(&word) => scan.statement(at),
                _ => {}
            }
        }
        if scan.errors.is_empty() { Ok(scan.masked) } else { Err(scan.errors) }
    }

    /// Serial C with the same lines, of which the back end has nothing to say but the user's own
    /// errors and warnings.
    pub fn for_diagnosis(&self) -> Vec<u8> {
        let (mut text, mut copied) = (Vec::new(), 0);
        let mut headers: Vec<_> = self.constructs.values().collect();
        headers.retain(|it| it.kind != ConstructKind::ParallelFor);
        let mut insertions = Vec::new();
        for Header { kind, operands, .. } in headers {
            let (open, close) = (operands.start + 1, operands.end - 1);
            insertions.extend(match kind {
                // In parentheses of their own, the operands would be a comma expression.
                ConstructKind::Lock => [(open, "(void)(0&&((int(*)(int,...))1)(0,"), (close, "))")],
                _ => [(open, "(void)(1|("), (close, "))")],
            });
        }
        let tokens = Tokens::new(&self.text);
        for (_, keyword) in self.spawns.iter().filter(|(at, keyword)| **at == keyword.start) {
            // A loop that surely runs once leaves the result initialized.
            let close = tokens.group_end(keyword.end) - 1;
            insertions.extend([(keyword.end, "((void)"), (close, "),1")]);
            let end = tokens.after(close).find(|it| it.0 == ";").map_or(close, |it| it.1.end);
            insertions.extend([(close + 1, "{"), (end, "break;}")]);
        }
        insertions.sort_unstable();
        for (offset, insertion) in insertions {
            text.extend(&self.text[copied..offset as usize]);
            text.extend(insertion.bytes());
            copied = offset as usize;
        }
        text.extend(&self.text[copied..]);
        text
    }
}

impl<'t> Scan<'t> {
    fn word(&self, at: usize) -> &'t str {
        self.tokens.get(at).map_or("", |it| it.0)
    }

    fn cover(&mut self, at: usize, with: &str) {
        let bytes = &self.tokens[at].1;
        let text = &mut self.masked.text[bytes.start as usize..bytes.end as usize];
        text.fill(b' ');
        text[..with.len()].copy_from_slice(with.as_bytes());
    }

    fn error(&mut self, at: usize, message: String, fix: impl Into<String>) {
        self.errors.push(Diagnostic::error(&self.tokens[at].1, message, fix));
    }

    /// The `)` that closes a `(`, if that is what the token is.
    fn closing(&self, open: usize) -> Option<usize> {
        let mut depth = 0;
        (self.word(open) == "(").then_some(())?;
        (open..self.tokens.len()).find(|&at| {
            depth += i32::from(self.word(at) == "(") - i32::from(self.word(at) == ")");
            depth == 0
        })
    }

    fn common(&mut self, at: usize) {
        let (previous, next) = (self.word(at.wrapping_sub(1)), self.word(at + 1));
        let starts_declaration = previous.is_empty() || listed("{ } ;", previous);
        let follows_name = listed("__attribute__ __asm__ __asm asm", next) && !starts_declaration;
        if is_identifier(next) && !follows_name && !listed("struct union enum", previous) {
            let is_implicit_int = starts_declaration && listed(", ; = [", self.word(at + 2));
            self.cover(at, if is_implicit_int { "int" } else { "" });
            self.masked.commons.push(self.tokens[at].1.clone());
        }
    }

    fn statement(&mut self, at: usize) {
        let kind = match self.word(at) {
            "parallel" => ConstructKind::Parallel,
            "processor" => ConstructKind::Processor,
            "lock" => ConstructKind::Lock,
            "parallel_for" => ConstructKind::ParallelFor,
            "spawn" => return self.spawn(at),
            "join" => return self.join(at),
            "in_order" => return self.block(at, ConstructKind::InOrder),
            "in_turn" => return self.block(at, ConstructKind::InTurn),
            _ => return,
        };
        let keyword = kind.keyword();
        let example =
            if kind == ConstructKind::Lock { "lock(x)" } else { &format!("{keyword}(n)") };
        let Some(close) = self.closing(at + 1) else {
            if self.word(at + 1) == "{" {
                self.error(
                    at,
                    format!("`{keyword}` lacks its operand"),
                    format!("write `{example} {{ … }}`"),
                );
            }
            return;
        };
        let next = self.word(close + 1);
        let is_loop = kind == ConstructKind::ParallelFor;
        let has_body = next == "{" || (is_identifier(next) && next != "__attribute__");
        if is_loop && (at..close).any(|it| self.word(it) == ";") {
            self.cover(at, "for");
        } else if !has_body {
            return;
        } else if is_loop {
            let message = "this `parallel_for` is not a counted loop".into();
            return self.error(at, message, "write `parallel_for (int i = a; i < b; i++)`");
        } else if next != "{" || close == at + 2 {
            let message = format!("`{keyword}` needs an operand, and a body in braces");
            return self.error(at, message, format!("write `{example} {{ … }}`"));
        } else {
            self.cover(at, "{");
            self.cover(close + 1, ";");
        }
        let keyword = self.tokens[at].1.clone();
        let operands = self.tokens[at + 1].1.start..self.tokens[close].1.end;
        let next = self.tokens.get(close + 1).map_or(operands.end, |it| it.1.start);
        let clauses = if is_loop { self.clauses(close) } else { ClauseWords::default() };
        let header = Header { kind, keyword: keyword.clone(), operands, next, clauses };
        self.masked.constructs.insert(keyword.start, header);
    }

    fn block(&mut self, at: usize, kind: ConstructKind) {
        if self.word(at + 1) == "{" {
            self.cover(at, "");
            let (keyword, brace) = (self.tokens[at].1.clone(), self.tokens[at + 1].1.start);
            self.masked.blocks.insert(brace, (keyword, kind));
        }
    }

    /// Those after the `)` of a header. Unlike a call, a clause has a statement after it.
    fn clauses(&mut self, mut close: usize) -> ClauseWords {
        let start = self.tokens[close].1.end;
        let mut clauses = ClauseWords::default();
        while let Some(end) = self.closing(close + 2)
            && listed("only_if private keep_last reduce", self.word(close + 1))
            && (self.word(end + 1) == "{" || is_identifier(self.word(end + 1)))
        {
            let at = close + 1;
            if self.word(at) != "only_if" {
                clauses.names.extend(self.list(at, end));
            } else if std::mem::replace(&mut clauses.has_condition, true) {
                self.error(at, "a second `only_if`".into(), "join the conditions with `&&`");
            } else {
                self.cover(at, "while");
            }
            close = end;
        }
        ClauseWords { bytes: start..self.tokens[close].1.end, ..clauses }
    }

    /// The names in a clause that starts and ends with these tokens.
    fn list(&mut self, at: usize, end: usize) -> Vec<(String, Bytes, Ownership)> {
        let gather = Gather::ALL.into_iter().find(|it| it.symbol() == self.word(at + 2));
        let (ownership, first, example) = match self.word(at) {
            "private" => (Some(Ownership::Private), at + 2, "`private(j, k)`"),
            "keep_last" => (Some(Ownership::KeepLast), at + 2, "`keep_last(x, y)`"),
            _ => (
                gather.filter(|_| self.word(at + 3) == ":").map(Ownership::Reduce),
                at + 4,
                "`reduce(+: m, n)`, with one of `+ * & | ^ min max`",
            ),
        };
        let names = (first..end).step_by(2);
        let is_list = first < end
            && (end - first) % 2 == 1
            && names.clone().all(|it| {
                is_identifier(self.word(it)) && (it + 1 == end || self.word(it + 1) == ",")
            });
        let Some(ownership) = ownership.filter(|_| is_list) else {
            let message = format!("`{}` needs a list of variables", self.word(at));
            self.error(at, message, format!("write {example}"));
            return Vec::new();
        };
        (at..=end).for_each(|it| self.cover(it, ""));
        names.map(|it| (self.word(it).to_owned(), self.tokens[it].1.clone(), ownership)).collect()
    }

    fn spawn(&mut self, at: usize) {
        let keyword = self.tokens[at].1.clone();
        let close = self.closing(at + 1);
        let first = close.unwrap_or(at) + 1;
        // `spawn * p;` and `spawn(k) * f(x);` would compute a product in vain.
        if is_identifier(self.word(first)) || (self.word(first) == "*" && self.starts_alone(at)) {
            self.cover(at, if close.is_some() { "while" } else { "" });
            let statement = if close.is_some() { at } else { first };
            self.masked.spawns.insert(self.tokens[statement].1.start, keyword);
        }
    }

    fn join(&mut self, at: usize) {
        if self.word(at + 1) == ";" && self.starts_alone(at) {
            self.cover(at, "{");
            self.cover(at + 1, "}");
            self.masked.joins.push(self.tokens[at].1.start..self.tokens[at + 1].1.end);
        }
    }

    /// Whether what precedes a word is no cast and no `?:`.
    fn starts_alone(&self, at: usize) -> bool {
        let mut statement = (0..at).rev().take_while(|&it| !listed("{ }", self.word(it)));
        match self.word(at - 1) {
            ")" => statement.any(|it| {
                listed("if for while", self.word(it)) && self.closing(it + 1) == Some(at - 1)
            }),
            ":" => statement.take_while(|&it| self.word(it) != ";").all(|it| self.word(it) != "?"),
            previous => previous != "]",
        }
    }
}
