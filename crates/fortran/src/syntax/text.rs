//! Taking a statement's squeezed text apart at its brackets.

fn is_name_part(it: char) -> bool {
    it.is_ascii_alphanumeric() || it == '_' || it == '$'
}

/// The name at the start, and the rest.
pub fn name(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|it| !is_name_part(it)).unwrap_or(text.len());
    text.starts_with(|it: char| it.is_ascii_alphabetic()).then(|| text.split_at(end))
}

pub fn is_name(text: &str) -> bool {
    name(text).is_some_and(|(_, rest)| rest.is_empty())
}

pub fn digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len()))
}

/// The offsets and bytes that stand in no brackets, and the outermost brackets themselves.
fn outside(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut depth = 0;
    text.bytes().enumerate().filter(move |(_, byte)| {
        depth -= i32::from(b")]".contains(byte));
        let is_outside = depth <= 0;
        depth += i32::from(b"([".contains(byte));
        is_outside
    })
}

/// What the parentheses at the start hold, and what follows them.
pub fn group(text: &str) -> Option<(&str, &str)> {
    text.starts_with('(').then_some(())?;
    let (end, _) = outside(text).nth(1)?;
    Some((&text[1..end], &text[end + 1..]))
}

pub fn split(text: &str, separator: u8) -> Vec<&str> {
    let ends = outside(text).filter(|it| it.1 == separator).map(|it| it.0).chain([text.len()]);
    let mut start = 0;
    ends.map(|end| &text[std::mem::replace(&mut start, end + 1)..end]).collect()
}

/// The items between commas. An empty text has none.
pub fn list(text: &str) -> Vec<&str> {
    if text.is_empty() { Vec::new() } else { split(text, b',') }
}

pub fn split_once<'a>(text: &'a str, separator: &str) -> Option<(&'a str, &'a str)> {
    let (at, _) = outside(text).find(|it| text[it.0..].starts_with(separator))?;
    Some((&text[..at], &text[at + separator.len()..]))
}

/// The two sides of an assignment, which no keyword can tell from other statements.
pub fn assignment(text: &str) -> Option<(&str, &str)> {
    let (left, right) = split_once(text, "=")?;
    let is_part = |part| {
        let Some((_, mut rest)) = name(part) else { return false };
        while let Some((_, after)) = group(rest) {
            rest = after;
        }
        rest.is_empty()
    };
    (split(left, b'%').into_iter().all(is_part) && split(right, b',').len() == 1)
        .then_some((left, right))
}

pub fn is_balanced(text: &str) -> bool {
    text.matches('(').count() == text.matches(')').count()
}

/// Each run of letters and digits.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it| !is_name_part(it)).filter(|it| !it.is_empty())
}
