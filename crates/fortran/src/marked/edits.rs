//! Text around and in place of the user's lines, which keep their numbers.

use crate::call_site::{COLUMNS, statement};
use crate::syntax::expr::joined;
use crate::syntax::lines::{Edge, LABEL_COLUMNS, Place, Statement, marker};
use crate::syntax::tree::Stmt;
use crate::{Form, Lifting};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

/// Leaves room for the sentinel and the `&` in either form.
const DIRECTIVE_COLUMNS: usize = 60;

/// By the index of the line.
#[derive(Clone, Default)]
pub struct Edits {
    before: BTreeMap<usize, String>,
    after: BTreeMap<usize, String>,
    removed: BTreeSet<usize>,
    unlabelled: BTreeSet<usize>,
    /// Each goes on from the text before it.
    continued: BTreeSet<usize>,
    /// Whether the user's own OpenMP lines must stay comments, under `-fopenmp`.
    pub(super) silences_openmp: bool,
}

pub fn edges(stmt: &Stmt) -> Lifting<&[Edge; 2]> {
    stmt.edges.as_ref().ok_or(format!(
        "line {} is shared with other code, ends several loops, or is in an included file",
        stmt.place.line
    ))
}

pub fn whole_lines(statement: &Statement) -> Option<[&Edge; 2]> {
    Some([statement.first.as_ref()?, statement.last.as_ref()?])
        .filter(|it| it.iter().all(|it| it.semicolon.is_none()))
}

pub fn statements(form: Form, place: &Place, texts: impl IntoIterator<Item: AsRef<str>>) -> String {
    texts.into_iter().map(|it| marker(place) + &statement(form, None, it.as_ref())).collect()
}

/// A call to a C function whose parameters are all declared in one statement each.
pub fn call(name: &str, label: &str, declarations: &[&str], arguments: &str) -> Vec<String> {
    let dummies = declarations.iter().filter_map(|it| it.rsplit(' ').next());
    let start = format!("subroutine {name}({}) bind(c, name=", joined(dummies, ", "));
    // Fixed form would pad a string that goes on in the next line.
    let pieces =
        label.as_bytes().chunks(COLUMNS - 4).map(|it| format!("'{}'//", it.escape_ascii()));
    let lines = [start]
        .into_iter()
        .chain(pieces)
        .map(|it| format!("{it:<0$}", it.len().next_multiple_of(COLUMNS)));
    let heading = joined(lines, "") + "'')";
    let call = format!("call {name}({arguments})");
    let texts = [
        &["block", "interface", &heading][..],
        declarations,
        &["end subroutine", "end interface", &call, "end block"],
    ];
    texts.concat().into_iter().map(str::to_owned).collect()
}

/// In as many lines as it needs.
pub fn directive(form: Form, margin: &str, sentinel: &str, text: &str, newline: &str) -> String {
    let margin = if form == Form::Free { &margin[..margin.len().min(40)] } else { "" };
    let mut lines = vec![String::new()];
    for word in text.split(' ') {
        if lines[lines.len() - 1].len() + word.len() > DIRECTIVE_COLUMNS {
            lines.push(String::new());
        }
        *lines.last_mut().expect("one at least") += &format!(" {word}");
    }
    let ending = if form == Form::Free { " &" } else { "" };
    format!(
        "{margin}{sentinel}{}{newline}",
        lines.join(&format!("{ending}{newline}{margin}{sentinel}&"))
    )
}

/// Whether `-fopenmp` would make something of a comment.
pub fn is_openmp(form: Form, line: &[u8]) -> bool {
    let rest = match (form, line) {
        (Form::Fixed { .. }, [b'c' | b'C' | b'*' | b'!', b'$', rest @ ..]) => Some(rest),
        _ => line.trim_ascii_start().strip_prefix(b"!$"),
    };
    rest.is_some_and(|it| !it.to_ascii_lowercase().starts_with(b"parac"))
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.before.is_empty()
    }

    pub(crate) fn touches(&self, lines: RangeInclusive<usize>) -> bool {
        self.before.range(lines).next().is_some()
    }

    /// A jump to the statement reaches the text.
    pub(super) fn before(&mut self, form: Form, first: &Edge, label: Option<u32>, text: &str) {
        let own = self.before.entry(first.index).or_default();
        if label.is_some() && self.unlabelled.insert(first.index) {
            own.insert_str(0, &statement(form, label, "continue"));
        }
        *own += &(text.to_owned() + &marker(&first.place));
    }

    pub(super) fn after(&mut self, last: &Edge, text: &str) {
        let next = Place { line: last.place.line + 1, ..last.place.clone() };
        self.after
            .entry(last.index)
            .or_default()
            .insert_str(0, &(text.to_owned() + &marker(&next)));
    }

    pub(super) fn remove(&mut self, lines: RangeInclusive<usize>) {
        self.removed.extend(lines);
    }

    /// Puts a word in front of a statement that has no label.
    pub(super) fn prefix(&mut self, form: Form, first: &Edge, word: &str) {
        if self.continued.insert(first.index) {
            let ending = if form == Form::Free { " &" } else { "" };
            self.before(form, first, None, &format!("      {word}{ending}\n"));
        }
    }

    pub fn extend(&mut self, other: &Self) {
        for (&index, text) in other.before.iter().filter(|it| !self.continued.contains(it.0)) {
            // The label stands once, and first.
            let repeats = other.unlabelled.contains(&index) && self.unlabelled.contains(&index);
            let text = text.split_once('\n').filter(|_| repeats).map_or(&text[..], |it| it.1);
            *self.before.entry(index).or_default() += text;
        }
        other
            .after
            .iter()
            .for_each(|(&at, text)| self.after.entry(at).or_default().insert_str(0, text));
        self.removed.extend(&other.removed);
        self.unlabelled.extend(&other.unlabelled);
        self.continued.extend(&other.continued);
        self.silences_openmp |= other.silences_openmp;
    }

    /// What stands for one line, with the ends of its lines.
    pub(crate) fn line(&self, form: Form, index: usize, line: &[u8]) -> Vec<u8> {
        let is_gone =
            self.removed.contains(&index) || self.silences_openmp && is_openmp(form, line);
        let mut line = if is_gone { Vec::new() } else { line.to_vec() };
        if self.unlabelled.contains(&index) {
            crate::call_site::unlabel(form, &mut line);
        }
        if self.continued.contains(&index) && form != Form::Free {
            match line.iter().take(LABEL_COLUMNS + 1).position(|&it| it == b'\t') {
                Some(tab) => line.insert(tab + 1, b'1'),
                None => line[LABEL_COLUMNS] = b'&',
            }
        }
        let [before, after] = [&self.before, &self.after]
            .map(|it| it.get(&index).map_or(&b""[..], |it| it.as_bytes()));
        [before, &line, b"\n", after].concat()
    }
}
