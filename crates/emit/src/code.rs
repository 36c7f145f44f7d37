//! Pieces of C text: expressions that know their precedence, and indented lines.

use std::fmt::{self, Display, Formatter, Write};

/// How tightly an expression holds together, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Conditional,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Relation,
    Shift,
    Sum,
    Product,
    Prefix,
    Atom,
}

/// An expression. It gets only the parentheses that it needs, since clang limits their depth.
#[derive(Clone)]
pub struct Code {
    text: String,
    precedence: Precedence,
}

impl Code {
    pub fn atom(text: impl Into<String>) -> Self {
        Self { text: text.into(), precedence: Precedence::Atom }
    }

    /// A literal, which may have a sign.
    pub fn number(text: String) -> Self {
        let precedence = if text.starts_with('-') { Precedence::Prefix } else { Precedence::Atom };
        Self { text, precedence }
    }

    pub fn call(function: &str, arguments: impl IntoIterator<Item = impl Display>) -> Self {
        Self::atom(format!("{function}({})", list(arguments)))
    }

    pub fn prefix(self, operator: &str) -> Self {
        // `--x` would be a decrement.
        let is_doubled = self.text.starts_with(operator);
        let operand = self.at_least(if is_doubled { Precedence::Atom } else { Precedence::Prefix });
        Self { text: format!("{operator}{operand}"), precedence: Precedence::Prefix }
    }

    pub fn cast(self, ty: &str) -> Self {
        let text = format!("({ty}){}", self.at_least(Precedence::Prefix));
        Self { text, precedence: Precedence::Prefix }
    }

    pub fn infix(self, (operator, precedence): (&str, Precedence), right: Self) -> Self {
        let right = if right.precedence > precedence { right.text } else { format!("({right})") };
        let mut text = self.at_least(precedence);
        text.extend([" ", operator, " ", &right]);
        Self { text, precedence }
    }

    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        let text = format!("{} ? {then} : {otherwise}", self.at_least(Precedence::Or));
        Self { text, precedence: Precedence::Conditional }
    }

    pub fn subscript(self, index: u8) -> Self {
        Self::atom(format!("{}[{index}]", self.at_least(Precedence::Atom)))
    }

    fn at_least(self, precedence: Precedence) -> String {
        if self.precedence >= precedence { self.text } else { format!("({self})") }
    }
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

pub fn parameter_list(parameters: &[String]) -> String {
    if parameters.is_empty() { "void".to_owned() } else { list(parameters) }
}

pub fn declare(ty: &str, name: &str) -> String {
    if ty.ends_with('*') { format!("{ty}{name}") } else { format!("{ty} {name}") }
}

/// Says that the next line of text is this line of this file.
pub fn line_marker(line: u32, file: &str) -> String {
    format!("# {line} {}\n", string_literal(file))
}

pub fn string_literal(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        if byte == b' ' || (byte.is_ascii_graphic() && !b"\"\\?".contains(&byte)) {
            literal.push(byte.into());
        } else {
            let _ = write!(literal, "\\{byte:03o}");
        }
    }
    literal + "\""
}

/// The lines between a function's braces.
#[derive(Default)]
pub struct Lines {
    text: String,
    open_blocks: usize,
}

impl Lines {
    pub fn push(&mut self, line: impl Display) {
        let _ = writeln!(self.text, "{}{line}", "    ".repeat(self.open_blocks + 1));
    }

    pub fn push_marker(&mut self, marker: &str) {
        self.text.push_str(marker);
    }

    pub fn indent(&mut self) {
        self.open_blocks += 1;
    }

    pub fn outdent(&mut self) {
        self.open_blocks -= 1;
    }
}

impl Display for Lines {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}
