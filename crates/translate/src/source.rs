//! The user's file as tokens and directives, with nothing expanded.

use bstr::ByteSlice;
use parac_front::Tokens;
use std::ops::Range;

pub const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub struct Source<'a> {
    pub text: &'a [u8],
    /// Those outside directives.
    pub tokens: Vec<Token>,
    /// Each starts with its `#`.
    pub directives: Vec<Vec<Token>>,
    line_starts: Vec<usize>,
}

#[derive(Clone)]
pub struct Token {
    pub word: String,
    pub bytes: Range<usize>,
    /// How many parentheses are open before it.
    pub depth: i32,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        // Of the same length, with lines joined and with directives open to the tokenizer.
        let mut plain = text.replace(b"\\\r\n", "   ").replace(b"\\\n", "  ").replace("#", "@");
        if text.starts_with(BYTE_ORDER_MARK) {
            plain[..BYTE_ORDER_MARK.len()].fill(b' ');
        }
        let (mut tokens, mut directives) = (Vec::new(), Vec::<Vec<Token>>::new());
        let (mut previous, mut depth, mut in_directive) = (None, 0, false);
        for (_, bytes) in Tokens::new(&plain).after(0) {
            let bytes = bytes.start as usize..bytes.end as usize;
            let word = text[bytes.clone()].to_str_lossy().into_owned();
            // A quotation that is not closed takes the end of its line along.
            if previous.is_none_or(|end: usize| {
                ends_line(&plain[end..bytes.start]) || plain[end - 1] == b'\n'
            }) {
                in_directive = word == "#";
                directives.extend(in_directive.then(Vec::new));
            }
            previous = Some(bytes.end);
            let token = Token { word, bytes, depth };
            match directives.last_mut().filter(|_| in_directive) {
                Some(directive) => directive.push(token),
                None => {
                    depth += i32::from(token.word == "(") - i32::from(token.word == ")");
                    tokens.push(token);
                }
            }
        }
        let line_starts = [0].into_iter().chain(text.find_iter("\n").map(|at| at + 1)).collect();
        Self { text, tokens, directives, line_starts }
    }

    /// The first is 1.
    pub fn line_of(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    pub fn line(&self, number: u32) -> Range<usize> {
        let start = |index: u32| self.line_starts.get(index as usize).copied();
        let end = self.text.len();
        start(number.saturating_sub(1)).unwrap_or(end)..start(number).unwrap_or(end)
    }

    pub fn tokens_in(&self, bytes: Range<usize>) -> &[Token] {
        let index = |offset| self.tokens.partition_point(|it| it.bytes.start < offset);
        &self.tokens[index(bytes.start)..index(bytes.end)]
    }

    pub fn directives_in(&self, bytes: Range<usize>) -> &[Vec<Token>] {
        let index = |offset| self.directives.partition_point(|it| it[0].bytes.start < offset);
        &self.directives[index(bytes.start)..index(bytes.end)]
    }

    /// The blanks that start the line which holds an offset.
    pub fn indentation(&self, offset: usize) -> String {
        let line = &self.text[self.line(self.line_of(offset))];
        line.iter().take_while(|it| matches!(it, b' ' | b'\t')).map(|&it| char::from(it)).collect()
    }

    pub fn starts_line(&self, offset: usize) -> bool {
        let start = self.line(self.line_of(offset)).start;
        start + self.indentation(offset).len() == offset && !self.is_continuation(start)
    }

    /// Whether only blanks follow an offset on its line.
    pub fn ends_line_at(&self, offset: usize) -> bool {
        self.text[offset..self.line(self.line_of(offset)).end].trim_ascii().is_empty()
    }

    /// Where the text starts that leads up to a token: its comments and blank lines.
    pub fn lead_in(&self, token: usize) -> usize {
        let directive = self.directives_in(0..token).last().and_then(|it| it.last());
        let ends = [self.tokens_in(0..token).last(), directive].map(|it| it.map(|it| it.bytes.end));
        let previous = ends.into_iter().max().flatten().filter(|&it| self.ends_line_at(it));
        previous.map_or(token, |it| self.line(self.line_of(it)).end)
    }

    /// Whether a backslash joins the line that starts here to the one before.
    pub fn is_continuation(&self, start: usize) -> bool {
        self.text[..start].ends_with(b"\\\n") || self.text[..start].ends_with(b"\\\r\n")
    }

    pub fn newline(&self) -> &'static str {
        if self.text[self.line(1)].ends_with(b"\r\n") { "\r\n" } else { "\n" }
    }
}

/// A directive's name.
pub fn name_of(directive: &[Token]) -> &str {
    directive.get(1).map_or("", |it| &it.word)
}

/// Whether the blanks and comments between two tokens hold the end of a logical line.
fn ends_line(mut gap: &[u8]) -> bool {
    loop {
        gap = match gap {
            [] => return false,
            [b'\n', ..] | [b'/', b'/', ..] => return true,
            [b'/', b'*', rest @ ..] => rest.split_once_str("*/").map_or(&[], |it| it.1),
            [_, rest @ ..] => rest,
        }
    }
}
