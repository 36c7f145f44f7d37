//! A function's syntax tree, read from libclang once.

use crate::clang::{ClangType, Cursor, Kind};
use crate::tokens::{Bytes, Tokens};

/// How many levels of statements and operators a function may have. A deeper one is untouchable.
pub const MAX_NESTING: usize = 4096;

pub struct Node<'t> {
    pub kind: Kind,
    pub cursor: Cursor<'t>,
    pub start: u32,
    pub end: u32,
    pub children: Vec<Node<'t>>,
    /// Whether this node, or one inside it, lost its children to the limit on nesting.
    pub truncated: bool,
}

impl<'t> Node<'t> {
    pub fn read(cursor: Cursor<'t>) -> Self {
        Self::read_at(cursor, 0)
    }

    fn read_at(cursor: Cursor<'t>, depth: usize) -> Self {
        let [start, end] = cursor.extent().map(|it| it.offset());
        if depth == MAX_NESTING {
            let children = Vec::new();
            return Self { kind: Kind::Other, cursor, start, end, children, truncated: true };
        }
        let mut cursors = cursor.children();
        if cursor.kind() == Kind::Measure {
            // The extents in `sizeof(int[n][m])` come twice.
            cursors.sort_by_key(|it| it.extent()[0].offset());
            cursors.dedup_by_key(|it| it.extent()[0].offset());
        }
        let children: Vec<_> = cursors.into_iter().map(|it| Self::read_at(it, depth + 1)).collect();
        let truncated = children.iter().any(|child| child.truncated);
        Self { kind: cursor.kind(), cursor, start, end, children, truncated }
    }

    pub fn bytes(&self) -> Bytes {
        self.start..self.end
    }

    pub fn ty(&self) -> ClangType<'t> {
        self.cursor.ty()
    }

    /// This node and all inside it, outer ones first.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.children.iter().rev());
            Some(node)
        })
    }

    /// What an implicit conversion converts, if this is one.
    pub fn converted(&self) -> Option<&Self> {
        match &self.children[..] {
            [operand] if self.kind == Kind::OtherExpression && operand.bytes() == self.bytes() => {
                Some(operand)
            }
            _ => None,
        }
    }

    /// Without the parentheses and implicit conversions around it.
    pub fn bare(&self) -> &Self {
        match (self.kind, &self.children[..]) {
            (Kind::Parentheses, [inner]) => inner.bare(),
            _ => self.converted().map_or(self, Self::bare),
        }
    }

    /// The declaration that a name refers to, if this is a name.
    pub fn named(&self) -> Option<Cursor<'t>> {
        if self.kind == Kind::Name { self.cursor.referenced() } else { None }
    }

    /// The initializer, if this is a variable with one.
    pub fn initializer(&self) -> Option<&Self> {
        self.children.last().filter(|_| self.cursor.initializer().is_some())
    }

    /// The operator of a unary or binary expression, and otherwise nothing.
    pub fn operator(&self, tokens: &Tokens<'t>) -> &'t str {
        tokens.trimmed(match (self.kind, &self.children[..]) {
            (Kind::Unary, [operand]) if operand.start == self.start => operand.end..self.end,
            (Kind::Unary, [operand]) => self.start..operand.start,
            (Kind::Binary | Kind::CompoundAssignment, [left, right]) => left.end..right.start,
            _ => return "",
        })
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.kind, Kind::For | Kind::While | Kind::Do)
    }

    /// Whether control may enter or leave the statement other than at its ends.
    pub fn may_jump(&self, tokens: &Tokens) -> bool {
        use Kind::{Asm, Break, Case, ComputedGoto, Continue, Goto, Label, Return};
        self.descendants().any(|node| match node.kind {
            Break | Continue | Goto | ComputedGoto | Return | Label | Case => true,
            Asm => tokens.words(node.bytes()).any(|word| word == "goto"),
            _ => false,
        })
    }

    /// What the commas in a pair of parentheses separate.
    pub fn comma_operands(&self, tokens: &Tokens<'t>) -> Vec<&Self> {
        let (mut operands, mut rest) = (Vec::new(), self.children.first().unwrap_or(self));
        loop {
            rest = rest.converted().unwrap_or(rest);
            match (rest.kind, rest.operator(tokens), &rest.children[..]) {
                (Kind::Parentheses, _, [inner]) if rest.start == self.start => rest = inner,
                (_, ",", [left, right]) => {
                    operands.push(right);
                    rest = left;
                }
                _ => return [rest].into_iter().chain(operands.into_iter().rev()).collect(),
            }
        }
    }

    /// A pragma must stay next to its loop, and nothing can share its line.
    pub fn start_with_pragmas(&self, tokens: &Tokens) -> u32 {
        let previous = tokens.before(self.start).next().map_or(0, |it| it.1.end);
        if tokens.pragmas_in(previous..self.start).is_empty() { self.start } else { previous }
    }

    /// The end of a statement, with the `;` that libclang leaves out.
    pub fn statement_end(&self, tokens: &Tokens) -> u32 {
        use Kind::{
            Attributed, Case, Compound, Declarations, Empty, For, If, Label, Switch, While,
        };
        match (self.kind, self.children.last()) {
            (Compound | Declarations | Empty, _) => self.end,
            (If | For | While | Switch | Label | Case | Attributed, Some(last)) => {
                last.statement_end(tokens)
            }
            _ => match tokens.after(self.end).next() {
                Some((";", semicolon)) => semicolon.end,
                _ => self.end,
            },
        }
    }

    /// The three clauses of a `for` loop. libclang omits the empty ones, so they are placed by the
    /// semicolons. Gives nothing if the tree lacks a clause that the text has.
    pub fn for_clauses(&self, tokens: &Tokens) -> Option<[Option<&Self>; 3]> {
        let (_, present) = self.children.split_last()?;
        let (mut depth, mut delimiters) = (0, Vec::new());
        for (word, bytes) in tokens.after(self.start).skip(1) {
            depth += i32::from(matches!(word, "(" | "{")) - i32::from(matches!(word, ")" | "}"));
            if delimiters.is_empty() || depth == 0 || (depth == 1 && word == ";") {
                delimiters.push(bytes);
            }
            if depth == 0 {
                break;
            }
        }
        let clause = |index: usize| {
            let bytes = delimiters.get(index)?.end..delimiters.get(index + 1)?.start;
            let node = present.iter().find(|node| bytes.contains(&node.start));
            (node.is_some() || tokens.words(bytes).next().is_none()).then_some(node)
        };
        Some([clause(0)?, clause(1)?, clause(2)?])
    }
}
