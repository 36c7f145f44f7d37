//! Lines of C, each with the source line that it stands for.

use std::ops;

use bstr::ByteSlice;

const WIDTH: usize = 100;

#[derive(Clone)]
pub struct Line {
    pub origin: usize,
    pub text: String,
}

pub struct Translation {
    lines: Vec<Line>,
    file: String,
}

impl Translation {
    /// Indents the lines by their braces and heads, and folds the long ones.
    pub(super) fn new(unindented: Vec<Line>, file: &[u8]) -> Self {
        let (mut lines, mut blocks) = (Vec::new(), Vec::new());
        let (mut base, mut heads) = (0, 0);
        for Line { origin, text } in unindented {
            let text = text.trim();
            let mut depth = base + heads;
            if text.starts_with('}') {
                (depth, base) = blocks.pop().expect("the braces match");
            }
            // A brace after a head belongs on its line.
            match lines.last_mut() {
                Some(Line { text: head, .. }) if text == "{" && heads > 0 => {
                    *head += " {";
                    depth -= 1;
                }
                _ => lines.extend(fold(text, depth).into_iter().map(|text| Line { origin, text })),
            }
            let is_head =
                ["for (", "if (", "while (", "else"].iter().any(|it| text.starts_with(it));
            match text.chars().last() {
                _ if text.starts_with("//") => {}
                Some('{') => {
                    blocks.push((depth, base));
                    (base, heads) = (depth + 1, 0);
                }
                Some(')' | 'e') if is_head => heads += 1,
                _ => heads = 0,
            }
        }
        Self { lines, file: quote(file) }
    }

    /// For people to read.
    pub fn plain(&self) -> String {
        self.lines.iter().flat_map(|it| [&it.text, "\n"]).collect()
    }

    /// For a compiler, which then speaks of the source's lines.
    pub fn marked(&self) -> String {
        let mark = |it: &Line| format!("#line {} {}\n{}\n", it.origin, self.file, it.text);
        self.lines.iter().map(mark).collect()
    }

    /// The source's line for one of [`Self::plain`]. Both count from 1.
    pub fn origin(&self, line: usize) -> Option<usize> {
        self.lines.get(line.checked_sub(1)?).map(|it| it.origin)
    }
}

/// Breaks before an operator or after a comma, outside of as many parentheses as it can.
fn fold(text: &str, depth: usize) -> Vec<String> {
    let (mut lines, mut rest, mut indent) = (Vec::new(), text, 4 * depth);
    while indent + rest.len() > WIDTH && !text.starts_with("//") {
        let (mut open, mut is_quoted, mut best) = (0, false, None);
        for (at, pair) in rest.as_bytes().windows(2).enumerate() {
            if indent + at >= WIDTH && best.is_some() {
                break;
            }
            is_quoted ^= pair[0] == b'"';
            match pair {
                _ if is_quoted => {}
                [b'(' | b'[', _] => open += 1,
                [b')' | b']', _] => open -= 1,
                [b' ', next]
                    if at > 24 && (b"+-*/?:&|".contains(next) || rest[..at].ends_with(',')) =>
                {
                    let rank = 2 * open + i32::from(b"*/".contains(next));
                    best = best.filter(|&(least, _)| least < rank).or(Some((rank, at)));
                }
                _ => {}
            }
        }
        let Some((_, at)) = best else { break };
        lines.push(format!("{:indent$}{}", "", &rest[..at]));
        (rest, indent) = (&rest[at + 1..], 4 * depth + 8);
    }
    lines.push(if rest.is_empty() { String::new() } else { format!("{:indent$}{rest}", "") });
    lines
}

/// A string literal. It holds no quotation mark, even an escaped one.
pub fn quote(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if !b"\"\\?".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

/// Text that cannot end a `//` comment, or prolong it.
pub fn harmless(bytes: &[u8]) -> String {
    let is_plain =
        |it: char| it.is_alphanumeric() || (it.is_ascii_graphic() && !"\\?".contains(it));
    bytes.trim_ascii().chars().map(|it| if is_plain(it) { it } else { ' ' }).collect()
}

/// Ends in `_`, as no name of C's or of the translation's own does.
pub fn identifier(name: &str) -> String {
    let spell = |it: char| match it {
        ' ' => "_".into(),
        _ if it.is_ascii() => it.to_string(),
        _ => format!("u{:04x}", u32::from(it)),
    };
    name.chars().map(spell).chain(["_".into()]).collect()
}

/// How tightly an expression holds together, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Binding {
    Choice,
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
    Atom,
}

/// An expression.
#[derive(Clone)]
pub struct C {
    pub text: String,
    binding: Binding,
}

impl C {
    pub fn atom(text: impl Into<String>) -> Self {
        Self { text: text.into(), binding: Binding::Atom }
    }

    pub fn call(function: &str, arguments: &[Self]) -> Self {
        let arguments = Vec::from_iter(arguments.iter().map(|it| it.text.as_str()));
        Self::atom(format!("{function}({})", arguments.join(", ")))
    }

    pub fn prefix(self, operator: &str) -> Self {
        Self { text: operator.to_owned() + &self.within(Binding::Atom), binding: Binding::Prefix }
    }

    pub fn infix(self, operator: &str, binding: Binding, right: Self) -> Self {
        let (left, right) = match binding {
            Binding::Sum => (self.within(binding), right.within(Binding::Product)),
            Binding::Product => (self.within(binding), right.within(Binding::Prefix)),
            Binding::Comparison => (self.within(Binding::Sum), right.within(Binding::Sum)),
            _ => (self.within(Binding::Comparison), right.within(Binding::Comparison)),
        };
        Self { text: format!("{left} {operator} {right}"), binding }
    }

    pub fn compare(self, operator: &str, right: Self) -> Self {
        self.infix(operator, Binding::Comparison, right)
    }

    pub fn nonzero(self) -> Self {
        self.compare("!=", Self::atom("0"))
    }

    pub fn choose(self, then: Self, otherwise: Self) -> Self {
        let (condition, then) = (self.within(Binding::Or), then.within(Binding::Or));
        Self {
            text: format!("{condition} ? {then} : {}", otherwise.text),
            binding: Binding::Choice,
        }
    }

    pub fn sum(terms: impl IntoIterator<Item = Self>) -> Self {
        terms.into_iter().reduce(|sum, it| sum + it).unwrap_or(Self::atom("0"))
    }

    fn within(self, least: Binding) -> String {
        if self.binding < least { format!("({})", self.text) } else { self.text }
    }
}

impl std::fmt::Display for C {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.text)
    }
}

macro_rules! arithmetic {
    ($($name:ident $method:ident $operator:literal $binding:ident),*) => {$(
        impl ops::$name for C {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.infix($operator, Binding::$binding, other)
            }
        }
    )*};
}

arithmetic!(Add add "+" Sum, Sub sub "-" Sum, Mul mul "*" Product, Div div "/" Product);
