//! A function's text, copied under another name with its calls redirected.

use parac_ir::Lines;
use parac_ir::goals::Outline;
use parac_ir::markup::Bytes;

pub struct Definition<'a> {
    pub text: &'a [u8],
    pub lines: &'a Lines<'a>,
    pub outline: &'a Outline,
}

/// What becomes of a word that is no member's name.
pub enum Edit {
    Keep,
    Rename(String),
    /// The call goes to this function, with these arguments before its own.
    Redirect(String, Vec<String>),
}

impl<'a> Definition<'a> {
    pub fn source(&self, bytes: &Bytes) -> &'a [u8] {
        &self.text[bytes.start as usize..bytes.end as usize]
    }

    pub fn name(&self) -> &'a str {
        str::from_utf8(self.source(&self.outline.name)).unwrap_or_default()
    }

    pub fn word(&self, at: usize) -> &'a str {
        let token = self.outline.tokens.get(at);
        token.and_then(|it| str::from_utf8(self.source(it)).ok()).unwrap_or_default()
    }

    fn is_member(&self, at: usize) -> bool {
        let is_arrow = || self.text[..self.outline.tokens[at - 1].end as usize].ends_with(b"->");
        let is_decrement =
            || self.text[..self.outline.tokens[at - 1].end as usize].ends_with(b"-->");
        at > 0 && (self.word(at - 1) == "." || (is_arrow() && !is_decrement()))
    }

    pub fn marker(&self, offset: u32) -> Vec<u8> {
        let line = self.lines.at(offset);
        [format!("\n# {} ", line.number).as_bytes(), line.quoted_file, b"\n"].concat()
    }

    /// All before the body, on its own line.
    pub fn header(&self) -> Vec<u8> {
        let Outline { start, body, .. } = self.outline;
        [&self.marker(*start), self.source(&(*start..body.start))].concat()
    }

    /// The file and the line, as the last two arguments of a call.
    pub fn place(&self) -> String {
        let line = self.lines.at(self.outline.name.start);
        format!("{}, {}", String::from_utf8_lossy(line.quoted_file), line.number)
    }

    /// The parameter list, with these in front.
    pub fn parameters(&self, first: &[String]) -> Vec<u8> {
        let own = self.source(&self.outline.parameters);
        let is_empty = matches!(own.trim_ascii(), b"" | b"void");
        let own = (!is_empty).then_some(own);
        let all: Vec<_> = first.iter().map(String::as_bytes).chain(own).collect();
        [b"(", &all.join(&b", "[..])[..], b")"].concat()
    }

    /// The token after the leading declarations and base cases that have no effect.
    fn after_base_cases(&self) -> usize {
        const PURE: [&str; 5] = ["if", "return", "sizeof", "__parac_join", "else"];
        let is_name =
            |word: &str| word.starts_with(|it: char| it == '_' || it == '$' || it.is_alphabetic());
        let (mut start, mut depth) = (1, 0);
        if self.word(start) == "struct" && self.word(start + 1) == "__parac_goals" {
            start += (start..).take_while(|&it| self.word(it) != "0").count() + 2;
        }
        let rest = start..self.outline.tokens.len() - 1;
        for at in rest {
            let (word, previous, next) = (self.word(at), self.word(at - 1), self.word(at + 1));
            let compares = next == "="
                || (matches!(previous, "=" | "!" | "<" | ">") && self.word(at - 2) != previous);
            let has_effect = match word {
                "=" => !compares,
                "+" | "-" => next == word,
                // The braces of a type do not end a statement.
                "{" => !matches!(previous, ")" | "else" | ";" | "{" | "}"),
                "(" => {
                    matches!(previous, ")" | "]")
                        || (is_name(previous) && !PURE.contains(&previous))
                }
                _ => matches!(word, "for" | "while" | "do" | "goto" | "switch" | "asm" | "__asm__"),
            };
            depth += i32::from(matches!(word, "(" | "{")) - i32::from(matches!(word, ")" | "}"));
            if has_effect && !(word == "(" && previous == ")" && self.word(at - 2) == "void") {
                break;
            } else if depth == 0 && matches!(word, ";" | "}") && next != "else" {
                start = at + 1;
            }
        }
        start
    }

    /// The body in an outer block that starts with `opening`. `test` goes after the base cases.
    pub fn body(
        &self,
        opening: &str,
        test: &str,
        mut edit: impl FnMut(&str, bool) -> Edit,
    ) -> Vec<u8> {
        let Outline { body, tokens, .. } = self.outline;
        let mut out = [b" { ", opening.as_bytes(), &self.marker(body.start)].concat();
        let (mut copied, tested) = (body.start, self.after_base_cases());
        for (at, token) in tokens.iter().enumerate() {
            // A pragma before the token stays with it.
            if at == tested {
                out.extend(test.bytes());
            }
            out.extend(self.source(&(copied.min(token.start)..token.start)));
            let change = match self.word(at) {
                _ if token.start < copied => continue,
                "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__" => {
                    Edit::Rename(format!("\"{}\"", self.name()))
                }
                _ if self.is_member(at) => Edit::Keep,
                word => edit(word, self.word(at + 1) == "("),
            };
            copied = token.end;
            match change {
                Edit::Keep => out.extend(self.source(token)),
                Edit::Rename(name) => out.extend(name.bytes()),
                Edit::Redirect(name, first) => {
                    let comma =
                        if first.is_empty() || self.word(at + 2) == ")" { "" } else { ", " };
                    out.extend(format!("{name}({}{comma}", first.join(", ")).bytes());
                    copied = tokens[at + 1].end;
                }
            }
        }
        out.extend(b" }\n");
        out
    }
}
