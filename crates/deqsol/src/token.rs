//! Cuts a source into words, numbers, strings and symbols.

use bstr::ByteSlice;

use crate::error::{Result, Span};

/// Longer ones come first.
const SYMBOLS: [&str; 22] = [
    "**", "<=", ">=", "==", "<>", "!=", "/=", "<", ">", "=", "+", "-", "*", "/", "^", "(", ")",
    "[", "]", ",", ":", ";",
];

/// What text that was pasted from a paper has in place of a symbol.
const LOOKALIKES: [(&str, &str); 6] =
    [("‘’“”", "'"), ("−–—", "-"), ("×·⋅", "*"), ("≤", "<="), ("≥", ">="), ("≠", "<>")];

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Word(String),
    Number(f64),
    /// In the source's own encoding.
    Text(Vec<u8>),
    Symbol(&'static str),
    End,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
}

/// The last token is [`Kind::End`].
pub fn tokens(source: &[u8]) -> Result<Vec<Token>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut start = 0;
    while let Some((_, width, first)) = source[start..].char_indices().next() {
        let rest = &source[start..];
        let span = |length| Span { start, end: start + length };
        let line = || &rest[..rest.find_byteset("\r\n").unwrap_or(rest.len())];
        let (length, kind) = match first {
            '#' => (line().len(), None),
            _ if first.is_whitespace() || first == '\u{feff}' => (width, None),
            '\'' | '"' => {
                let length = rest[1..].find_byteset([rest[0], b'\r', b'\n', 0]);
                let length = length.filter(|&it| rest[1 + it] == rest[0]);
                let length = length.ok_or_else(|| span(1).error("this string has no end"))?;
                (length + 2, Some(Kind::Text(rest[1..=length].to_vec())))
            }
            _ if first.is_alphabetic() => {
                let is_part = |it: &(_, _, char)| it.2.is_alphanumeric() || it.2 == '_';
                let length = rest.char_indices().take_while(is_part).last().map_or(0, |it| it.1);
                (length, Some(Kind::Word(rest[..length].to_str_lossy().into())))
            }
            '0'..='9' | '.' => {
                let length = number_length(rest);
                let text = rest[..length].to_str_lossy().replace(['d', 'D'], "e");
                let value = text.parse().ok().filter(|it: &f64| it.is_finite());
                let value =
                    value.ok_or_else(|| span(length).error("this is not a finite number"))?;
                (length, Some(Kind::Number(value)))
            }
            _ => match SYMBOLS.into_iter().find(|it| rest.starts_with_str(it)) {
                Some(symbol) => (symbol.len(), Some(Kind::Symbol(symbol))),
                None => {
                    let help = LOOKALIKES.iter().find(|it| it.0.contains(first)).map_or(
                        "a source is plain text, best in UTF-8, and `#` starts a comment".into(),
                        |it| format!("write `{}`", it.1),
                    );
                    let error = span(width).error(format!("unexpected character {first:?}"));
                    return Err(error.help(help));
                }
            },
        };
        tokens.extend(kind.map(|kind| Token { kind, span: span(length) }));
        start += length;
    }
    let end = tokens.last().map_or(0, |it| it.span.end);
    tokens.push(Token { kind: Kind::End, span: Span { start: end, end } });
    Ok(tokens)
}

fn number_length(text: &[u8]) -> usize {
    let digits = text.find_not_byteset("0123456789.").unwrap_or(text.len());
    let exponent = match &text[digits..] {
        [b'e' | b'E' | b'd' | b'D', b'+' | b'-', b'0'..=b'9', ..] => digits + 2,
        [b'e' | b'E' | b'd' | b'D', b'0'..=b'9', ..] => digits + 1,
        _ => return digits,
    };
    exponent + text[exponent..].iter().take_while(|it| it.is_ascii_digit()).count()
}
