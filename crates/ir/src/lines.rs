//! From offsets of preprocessed text to the user's files and lines, by the line markers.

pub struct Lines<'t>(Vec<Line<'t>>);

#[derive(Clone, Copy)]
pub struct Line<'t> {
    /// In the preprocessed text.
    pub start: u32,
    pub number: u32,
    /// As a C string literal.
    pub quoted_file: &'t [u8],
}

impl<'t> Lines<'t> {
    pub fn new(text: &'t [u8]) -> Self {
        let mut next = Line { start: 0, number: 1, quoted_file: b"\"\"" };
        let mut lines = Vec::new();
        for line in text.split(|&byte| byte == b'\n') {
            lines.push(next);
            let (number, quoted_file) = marker(line).unwrap_or((next.number + 1, next.quoted_file));
            next = Line { start: next.start + line.len() as u32 + 1, number, quoted_file };
        }
        Self(lines)
    }

    pub fn at(&self, offset: u32) -> Line<'t> {
        self.0[self.0.partition_point(|line| line.start <= offset) - 1]
    }
}

impl Line<'_> {
    /// The file's name, without the quotes and escapes.
    pub fn file(&self) -> Vec<u8> {
        let (mut name, mut rest) = (Vec::new(), &self.quoted_file[1..self.quoted_file.len() - 1]);
        loop {
            let (byte, length) = match *rest {
                [] => return name,
                [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                    ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
                }
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', b't', ..] => (b'\t', 2),
                [b'\\', byte, ..] => (byte, 2),
                [byte, ..] => (byte, 1),
            };
            name.push(byte);
            rest = &rest[length..];
        }
    }
}

/// The parts of `# 12 "a.c" 3`.
fn marker(line: &[u8]) -> Option<(u32, &[u8])> {
    let line = line.strip_prefix(b"# ")?;
    let is_quote = |byte: &u8| *byte == b'"';
    let (open, close) = (line.iter().position(is_quote)?, line.iter().rposition(is_quote)?);
    let number = str::from_utf8(&line[..open]).ok()?.trim().parse().ok()?;
    (open < close).then(|| (number, &line[open..=close]))
}
