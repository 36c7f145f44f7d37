//! Expressions of numbers and truth values. Any other is kept as text.

use super::text::{self, digits, group, list, name, split};
use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

/// Bounds the depth of recursion over an expression.
const LONGEST_TEXT: usize = 20_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// Its digits, with any point and exponent, and its kind.
    Number(String, Option<Box<Expr>>),
    Truth(bool),
    /// A complex literal.
    Pair(Box<[Expr; 2]>),
    /// `a%b(i)`, or a call.
    Path(Vec<Part>),
    Unary(&'static str, Box<Expr>),
    Binary(&'static str, Box<Expr>, Box<Expr>),
    Grouped(Box<Expr>),
    Unknown(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub name: String,
    pub arguments: Option<Vec<Argument>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Value(Expr),
    Named(String, Expr),
    /// From, to and step.
    Range([Option<Expr>; 3]),
}

/// Loosest first. Each is a spelling and the one that the tree keeps.
const LEVELS: [&[(&str, &str)]; 6] = [
    &[(".eqv.", ".eqv."), (".neqv.", ".neqv.")],
    &[(".or.", ".or.")],
    &[(".and.", ".and.")],
    &[
        ("==", "=="),
        ("/=", "/="),
        ("<=", "<="),
        (">=", ">="),
        ("<", "<"),
        (">", ">"),
        (".eq.", "=="),
        (".ne.", "/="),
        (".le.", "<="),
        (".ge.", ">="),
        (".lt.", "<"),
        (".gt.", ">"),
    ],
    &[("+", "+"), ("-", "-")],
    &[("*", "*"), ("/", "/")],
];
const COMPARISON: usize = 3;
const SUM: usize = 4;

type Parsed<'a> = Option<(Expr, &'a str)>;

impl Expr {
    pub fn parse(text: &str) -> Self {
        match (text.len() <= LONGEST_TEXT).then(|| level(text, 0)).flatten() {
            Some((expr, "")) => expr,
            _ => Self::Unknown(text.into()),
        }
    }

    pub fn as_name(&self) -> Option<&str> {
        match self {
            Self::Path(parts) if parts.len() == 1 && parts[0].arguments.is_none() => {
                Some(&parts[0].name)
            }
            _ => None,
        }
    }

    /// Or a subscript, which looks the same.
    pub fn has_call(&self) -> bool {
        match self {
            Self::Path(parts) => parts.iter().any(|it| it.arguments.is_some()),
            Self::Grouped(it) | Self::Unary(_, it) => it.has_call(),
            Self::Binary(_, left, right) => left.has_call() || right.has_call(),
            _ => false,
        }
    }

    /// Itself and all the expressions inside it.
    pub fn all(&self) -> Vec<&Self> {
        let inner: Vec<&Self> = match self {
            Self::Path(parts) => parts
                .iter()
                .flat_map(|it| it.arguments.iter().flatten())
                .flat_map(Argument::exprs)
                .collect(),
            Self::Grouped(it) | Self::Unary(_, it) => vec![it],
            Self::Binary(_, left, right) => vec![left, right],
            _ => Vec::new(),
        };
        [self].into_iter().chain(inner.into_iter().flat_map(Self::all)).collect()
    }

    /// Every name in it, and some words that are none.
    pub fn mentions(&self) -> BTreeSet<String> {
        let is_number = |word: &str| word.starts_with(|it: char| it.is_ascii_digit());
        text::words(&self.to_string()).filter(|it| !is_number(it)).map(str::to_owned).collect()
    }
}

fn level(text: &str, at: usize) -> Parsed<'_> {
    let Some(operators) = LEVELS.get(at) else { return power(text) };
    if let Some(rest) = text.strip_prefix(".not.").filter(|_| at == COMPARISON) {
        return level(rest, at).map(|(it, rest)| (Expr::Unary(".not.", it.into()), rest));
    }
    let sign = ["+", "-"].into_iter().find(|it| at == SUM && text.starts_with(it));
    let (mut left, mut rest) = level(&text[sign.map_or(0, str::len)..], at + 1)?;
    if let Some(sign) = sign {
        left = Expr::Unary(sign, left.into());
    }
    while let Some((spelling, operator)) = operators.iter().find(|it| rest.starts_with(it.0))
        && !(*operator == "/" && rest.starts_with("/="))
    {
        let (right, after) = level(&rest[spelling.len()..], at + 1)?;
        (left, rest) = (Expr::Binary(operator, left.into(), right.into()), after);
    }
    Some((left, rest))
}

fn power(text: &str) -> Parsed<'_> {
    let (base, rest) = primary(text)?;
    let Some(rest) = rest.strip_prefix("**") else { return Some((base, rest)) };
    let (exponent, rest) = power(rest)?;
    Some((Expr::Binary("**", base.into(), exponent.into()), rest))
}

fn primary(text: &str) -> Parsed<'_> {
    if let Some((inside, rest)) = group(text) {
        return Some(match list(inside)[..] {
            [real, imaginary] => (Expr::Pair([real, imaginary].map(Expr::parse).into()), rest),
            _ => (Expr::Grouped(Expr::parse(inside).into()), rest),
        });
    }
    for (spelling, value) in [(".true.", true), (".false.", false)] {
        if let Some(rest) = text.strip_prefix(spelling) {
            return Some((Expr::Truth(value), rest));
        }
    }
    path(text).or_else(|| number(text))
}

fn path(mut text: &str) -> Parsed<'_> {
    let mut parts = Vec::new();
    loop {
        let (name, rest) = name(text)?;
        let (arguments, rest) = group(rest).map_or((None, rest), |it| (Some(it.0), it.1));
        parts.push(Part { name: name.into(), arguments: arguments.map(Argument::list) });
        match rest.strip_prefix('%') {
            Some(rest) => text = rest,
            None => return Some((Expr::Path(parts), rest)),
        }
    }
}

fn number(text: &str) -> Parsed<'_> {
    let (whole, mut rest) = digits(text);
    // In `1.eq.n` the point belongs to the operator.
    let is_operator = |it: &str| it.trim_start_matches(char::is_alphabetic).starts_with('.');
    let mut fraction = "";
    if let Some(after) = rest.strip_prefix('.')
        && !(after.starts_with(char::is_alphabetic) && is_operator(after))
    {
        (fraction, rest) = digits(after);
    }
    (whole.len() + fraction.len() > 0).then_some(())?;
    if let Some(after) = rest.strip_prefix(['e', 'd']) {
        let (exponent, after) = digits(after.strip_prefix(['+', '-']).unwrap_or(after));
        rest = (!exponent.is_empty()).then_some(after)?;
    }
    let spelling = text[..text.len() - rest.len()].to_owned();
    let Some(kind) = rest.strip_prefix('_') else {
        return Some((Expr::Number(spelling, None), rest));
    };
    let (kind, rest) = name(kind).unwrap_or(digits(kind));
    Some((Expr::Number(spelling, Some(Expr::parse(kind).into())), rest))
}

impl Argument {
    pub fn list(text: &str) -> Vec<Self> {
        list(text).into_iter().map(Self::parse).collect()
    }

    fn parse(text: &str) -> Self {
        let named = name(text).and_then(|(name, rest)| Some((name, rest.strip_prefix('=')?)));
        if let Some((name, value)) = named.filter(|it| !it.1.starts_with('=')) {
            return Self::Named(name.into(), Expr::parse(value));
        }
        match &split(text, b':')[..] {
            [only] => Self::Value(Expr::parse(only)),
            parts => Self::Range(
                [0, 1, 2]
                    .map(|at| parts.get(at).filter(|it| !it.is_empty()).map(|it| Expr::parse(it))),
            ),
        }
    }

    pub fn exprs(&self) -> Vec<&Expr> {
        match self {
            Self::Value(it) | Self::Named(_, it) => vec![it],
            Self::Range(parts) => parts.iter().flatten().collect(),
        }
    }

    pub fn value(&self) -> Option<&Expr> {
        if let Self::Value(it) = self { Some(it) } else { None }
    }
}

impl Display for Expr {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::Number(digits, None) => write!(out, "{digits}"),
            Self::Number(digits, Some(kind)) => write!(out, "{digits}_{kind}"),
            Self::Truth(value) => write!(out, ".{value}."),
            Self::Pair(parts) => write!(out, "({})", joined(parts.iter(), ", ")),
            Self::Path(parts) => write!(out, "{}", joined(parts, "%")),
            Self::Unary(operator, it) => write!(out, "{operator} {it}"),
            Self::Binary(operator, left, right) => write!(out, "{left} {operator} {right}"),
            Self::Grouped(it) => write!(out, "({it})"),
            Self::Unknown(text) => write!(out, "{text}"),
        }
    }
}

impl Display for Part {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}", self.name)?;
        self.arguments.iter().try_for_each(|it| write!(out, "({})", joined(it, ", ")))
    }
}

impl Display for Argument {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let or_nothing = |it: &Option<Expr>| it.as_ref().map(Expr::to_string).unwrap_or_default();
        match self {
            Self::Value(it) => write!(out, "{it}"),
            Self::Named(name, it) => write!(out, "{name}={it}"),
            Self::Range([from, to, step]) => {
                write!(out, "{}:{}", or_nothing(from), or_nothing(to))?;
                step.iter().try_for_each(|it| write!(out, ":{it}"))
            }
        }
    }
}

pub fn joined(items: impl IntoIterator<Item: Display>, separator: &str) -> String {
    Vec::from_iter(items.into_iter().map(|it| it.to_string())).join(separator)
}
