//! The preprocessed text as tokens, for what libclang's tree leaves out: operators, semicolons,
//! pragmas, and attributes that only gcc knows. Each punctuation character is a token.

use parac_ir::goals::Outline;
pub use parac_ir::markup::Bytes;

pub struct Tokens<'t> {
    text: &'t [u8],
    /// Without comments, line markers and pragmas.
    tokens: Vec<Bytes>,
    pub pragmas: Vec<Pragma<'t>>,
}

pub struct Pragma<'t> {
    pub offset: u32,
    /// The words after `pragma`, without punctuation.
    pub words: Vec<&'t str>,
    /// The same as they are written.
    pub text: &'t str,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t [u8]) -> Self {
        let (mut tokens, mut pragmas) = (Vec::new(), Vec::new());
        let mut start = 0;
        while start < text.len() {
            let rest = &text[start..];
            let end = start + lexeme_length(rest);
            match rest {
                [b'#', ..] => pragmas.extend(Pragma::new(start as u32, &text[start..end])),
                [b'/', b'*' | b'/', ..] => {}
                _ if rest[0].is_ascii_whitespace() => {}
                _ => tokens.push(start as u32..end as u32),
            }
            start = end;
        }
        Self { text, tokens, pragmas }
    }

    fn index(&self, offset: u32) -> usize {
        self.tokens.partition_point(|token| token.start < offset)
    }

    fn spell(&self, bytes: &Bytes) -> &'t str {
        let text = self.text.get(bytes.start as usize..bytes.end as usize);
        str::from_utf8(text.unwrap_or_default()).unwrap_or_default()
    }

    /// The tokens that start at or after an offset, each with its bytes.
    pub fn after(&self, offset: u32) -> impl Iterator<Item = (&'t str, Bytes)> {
        self.tokens[self.index(offset)..].iter().map(|it| (self.spell(it), it.clone()))
    }

    /// The tokens that start before an offset, nearest first.
    pub fn before(&self, offset: u32) -> impl Iterator<Item = (&'t str, Bytes)> {
        self.tokens[..self.index(offset)].iter().rev().map(|it| (self.spell(it), it.clone()))
    }

    pub fn next(&self, offset: u32) -> &'t str {
        self.after(offset).next().map_or("", |(word, _)| word)
    }

    pub fn previous(&self, offset: u32) -> &'t str {
        self.before(offset).next().map_or("", |(word, _)| word)
    }

    pub fn words(&self, bytes: Bytes) -> impl Iterator<Item = &'t str> {
        self.after(bytes.start).take_while(move |(_, it)| it.start < bytes.end).map(|it| it.0)
    }

    /// The text from the first token in the range to the last: an operator, between its operands.
    pub fn trimmed(&self, bytes: Bytes) -> &'t str {
        match self.tokens.get(self.index(bytes.start)..self.index(bytes.end)) {
            Some(all @ [first, ..]) => self.spell(&(first.start..all[all.len() - 1].end)),
            _ => "",
        }
    }

    /// The end of the parentheses that open at or after an offset.
    pub fn group_end(&self, offset: u32) -> u32 {
        let mut depth = 0;
        let closing = self.after(offset).find(|(word, _)| {
            depth += i32::from(*word == "(") - i32::from(*word == ")");
            depth == 0
        });
        closing.map_or(self.text.len() as u32, |it| it.1.end)
    }

    /// The definitions of functions, other than old-style ones and those with a nested declarator.
    pub fn definitions(&self) -> Vec<Outline> {
        let (mut found, mut depth, mut start) = (Vec::new(), 0, 0);
        let (mut parenthesis, mut brace) = (0, None);
        for (at, token) in self.tokens.iter().enumerate() {
            let word = self.spell(token);
            match word {
                "(" if depth == 0 => parenthesis = at,
                "{" if depth == 0 => brace = (self.previous(token.start) == ")").then_some(at),
                _ => {}
            }
            depth += i32::from(matches!(word, "(" | "{")) - i32::from(matches!(word, ")" | "}"));
            if depth != 0 || !matches!(word, ";" | "}") {
                continue;
            }
            let is_named = |_: &usize| parenthesis > start;
            if let Some(brace) = brace.take().filter(is_named) {
                found.push(Outline {
                    start: self.tokens[start].start,
                    name: self.tokens[parenthesis - 1].clone(),
                    parameters: self.tokens[parenthesis].end..self.tokens[brace - 1].start,
                    body: self.tokens[brace].start..token.end,
                    tokens: self.tokens[brace..=at].to_vec(),
                });
            } else if word == "}" && self.spell(&self.tokens[start]) != "{" {
                // It closes a type or an initializer, and not an old-style body.
                continue;
            }
            start = at + 1;
        }
        found
    }

    pub fn pragmas_in(&self, bytes: Bytes) -> &[Pragma<'t>] {
        let index = |offset| self.pragmas.partition_point(|it| it.offset < offset);
        self.pragmas.get(index(bytes.start)..index(bytes.end)).unwrap_or_default()
    }

    /// The names in `__attribute__((…))` and `[[…]]`, without the underscores around them.
    pub fn attributes(&self, bytes: Bytes) -> Vec<&'t str> {
        let (mut names, mut depth, mut list_depth, mut previous) = (Vec::new(), 0, None, "");
        for word in self.words(bytes) {
            match word {
                "__attribute__" | "__attribute" => list_depth = Some(depth + 2),
                "(" | "[" => {
                    depth += 1;
                    if word == "[" && previous == "[" {
                        list_depth = Some(depth);
                    }
                }
                ")" | "]" => {
                    list_depth = list_depth.filter(|&list| list != depth);
                    depth -= 1;
                }
                _ if list_depth == Some(depth) => names.push(word.trim_matches('_')),
                _ => {}
            }
            previous = word;
        }
        names
    }
}

impl<'t> Pragma<'t> {
    fn new(offset: u32, directive: &'t [u8]) -> Option<Self> {
        let words = directive.split(|&byte| !is_word_byte(byte)).filter(|word| !word.is_empty());
        let mut words = words.map(|word| str::from_utf8(word).unwrap_or_default());
        (words.next()? == "pragma").then_some(())?;
        let text = str::from_utf8(directive).ok().and_then(|it| it.split_once("pragma"));
        Some(Self { offset, words: words.collect(), text: text.map_or("", |it| it.1) })
    }
}

/// Or a keyword.
pub fn is_identifier(word: &str) -> bool {
    word.bytes().next().is_some_and(|first| is_word_byte(first) && !first.is_ascii_digit())
}

/// gcc writes a letter outside ASCII as `\U000000e9`.
fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'\\' | 0x80..)
}

/// Of the token, comment, directive or blank that starts the text.
fn lexeme_length(text: &[u8]) -> usize {
    let mut end = 1;
    match *text {
        [b'#', ..] | [b'/', b'/', ..] => end = text.iter().take_while(|&&it| it != b'\n').count(),
        [b'/', b'*', ..] => {
            end = text[2..].windows(2).position(|it| it == b"*/").map_or(text.len(), |at| at + 4);
        }
        [quote @ (b'"' | b'\''), ..] => {
            while end < text.len() && text[end] != quote && text[end] != b'\n' {
                end += if text[end] == b'\\' { 2 } else { 1 };
            }
            end += 1;
        }
        [first, ..] if is_word_byte(first) => {
            let is_digit_separator = |byte| byte == b'\'' && first.is_ascii_digit();
            while end < text.len() && (is_word_byte(text[end]) || is_digit_separator(text[end])) {
                end += 1;
            }
        }
        _ => {}
    }
    end.min(text.len())
}
