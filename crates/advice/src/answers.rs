//! `parac.toml`. See `docs/advice.md` for the format, which every later release must read.

use crate::{Fact, Subject};
use std::ops::Range;
use toml_edit::{Document, DocumentMut, Item, Table, value};

const VERSION: i64 = 1;
const OPENING: &str = "# Answers given to `parac advise`. Every build of the sources below this folder uses them.\nversion = 1\n";
const KEYS: [&str; 10] = [
    "file",
    "function",
    "line",
    "say",
    "loop",
    "statements",
    "count",
    "recursion",
    "nth",
    "grounds",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    /// The compiled file, from the folder of `parac.toml`.
    pub file: String,
    pub function: String,
    /// Where the place then was. It is only for people.
    pub line: u32,
    pub fact: Fact,
    pub subject: Subject,
    /// The place's fingerprint, and how many with the same come before it in the function.
    pub print: String,
    pub nth: usize,
    pub grounds: String,
}

#[derive(Debug, thiserror::Error)]
#[error("{line}: {message}")]
pub struct Malformed {
    pub line: usize,
    pub message: String,
}

/// Each answer, with its line in the text.
pub fn read(text: &str) -> Result<Vec<(usize, Answer)>, Malformed> {
    let breaks: Vec<_> = text.match_indices('\n').map(|it| it.0).collect();
    let line = |span: Option<Range<usize>>| {
        1 + span.map_or(0, |it| breaks.partition_point(|&at| at < it.start))
    };
    let error = |span, message: String| Malformed { line: line(span), message };
    let document =
        Document::parse(text).map_err(|it| error(it.span(), it.message().trim().into()))?;
    let version = document.get("version");
    match version.and_then(Item::as_integer) {
        Some(VERSION) => {}
        Some(later @ VERSION..) => {
            let message = format!("version {later} of this format needs a newer parac");
            return Err(error(version.and_then(Item::span), message));
        }
        _ if document.is_empty() => {}
        _ => {
            return Err(error(
                version.and_then(Item::span),
                "the file must start with `version = 1`".into(),
            ));
        }
    }
    let Some(all) = document.get("answer") else { return Ok(Vec::new()) };
    let all = all
        .as_array_of_tables()
        .ok_or_else(|| error(all.span(), "write each answer under `[[answer]]`".into()))?;
    let answer = |table: &Table| {
        if let Some((key, item)) = table.iter().find(|it| !KEYS.contains(&it.0)) {
            return Err(error(
                item.span(),
                format!("an answer has no key `{key}`, only {}", KEYS.join(", ")),
            ));
        }
        let span = |key| table.get(key).map_or(table.span(), Item::span);
        let string = |key| {
            let text = table.get(key).and_then(Item::as_str).map(str::to_owned);
            text.ok_or_else(|| error(span(key), format!("an answer needs `{key}`, as a string")))
        };
        let number = |key| {
            let number = table
                .get(key)
                .map_or(Some(0), Item::as_integer)
                .and_then(|it| u32::try_from(it).ok());
            number.ok_or_else(|| error(span(key), format!("`{key}` must be a whole number")))
        };
        let fact = Fact::parse(&string("say")?);
        let subject = match ["statements", "recursion"].map(|it| table.contains_key(it)) {
            [true, _] => Subject::Statements(number("count")?.max(1) as usize),
            [_, true] => Subject::Recursion,
            _ => Subject::Loop,
        };
        if subject != Subject::Loop && fact.as_ref().is_some_and(|it| !it.is_decision()) {
            return Err(error(span("say"), "a fact must be about a loop".into()));
        }
        let answer = Answer {
            file: string("file")?,
            function: string("function")?,
            line: number("line")?,
            fact: fact
                .ok_or_else(|| error(span("say"), format!("`say` must be {}", Fact::FORMS)))?,
            subject,
            print: string(subject.noun())?,
            nth: number("nth")? as usize,
            grounds: string("grounds")?,
        };
        Ok((line(table.span()), answer))
    };
    all.iter().map(answer).collect()
}

/// The text with one more answer. It takes the place, and the comments, of an outdated one.
pub fn add(text: &str, answer: &Answer, outdated: Option<&Answer>) -> Result<String, Malformed> {
    let renewed = read(text)?.iter().position(|it| Some(&it.1) == outdated);
    let table = table(answer);
    edited(text, |document| match renewed.and_then(|at| document["answer"][at].as_table_mut()) {
        Some(old) => {
            old.retain(|key, _| table.contains_key(key));
            for (key, mut item) in table {
                if let (Some(new), Some(old)) =
                    (item.as_value_mut(), old.get(&key).and_then(Item::as_value))
                {
                    *new.decor_mut() = old.decor().clone();
                }
                old[&key] = item;
            }
            document.to_string()
        }
        // Appended as text, it comes after any comment at the end.
        None => format!("{}\n\n[[answer]]\n{table}", document.to_string().trim_end()),
    })
}

/// Changes a file that may be empty, and keeps its byte order mark and its line ends.
pub(crate) fn edited(
    text: &str,
    edit: impl FnOnce(&mut DocumentMut) -> String,
) -> Result<String, Malformed> {
    let plain = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let parse = |text: &str| {
        text.parse::<DocumentMut>().map_err(|it| Malformed { line: 1, message: it.to_string() })
    };
    let mut document = parse(&plain)?;
    if document.is_empty() {
        document = parse(format!("{}\n{OPENING}", plain.trim_end()).trim_start())?;
    }
    let mut written = edit(&mut document);
    if text.contains("\r\n") {
        written = written.replace('\n', "\r\n");
    }
    Ok(if text.starts_with('\u{feff}') { format!("\u{feff}{written}") } else { written })
}

fn table(answer: &Answer) -> Table {
    let mut table = Table::new();
    table["file"] = value(&answer.file);
    table["function"] = value(&answer.function);
    table["line"] = value(i64::from(answer.line));
    table["say"] = value(answer.fact.to_string());
    table[answer.subject.noun()] = value(&answer.print);
    if let Subject::Statements(count) = answer.subject {
        table["count"] = value(count as i64);
    }
    if answer.nth > 0 {
        table["nth"] = value(answer.nth as i64);
    }
    table["grounds"] = value(&answer.grounds);
    table
}
