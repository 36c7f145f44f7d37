//! `@file` arguments, in the form that gcc and clang share.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use anyhow::{Result, ensure};

/// gcc's own limit, which also ends a file that names itself.
const MOST_FILES: usize = 2000;

/// Replaces each `@file` by its words. One that cannot be read stays, for the back end to report.
pub fn expand(words: Vec<OsString>) -> Result<Vec<OsString>> {
    let mut pending: Vec<_> = words.into_iter().rev().collect();
    let mut expanded = Vec::new();
    let mut files = 0;
    while let Some(word) = pending.pop() {
        let name = word.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes);
        match name.and_then(|name| fs::read(name).ok()) {
            Some(text) => {
                files += 1;
                ensure!(files <= MOST_FILES, "{}: too many nested @files", word.display());
                pending.extend(split(&text).into_iter().rev());
            }
            None => expanded.push(word),
        }
    }
    Ok(expanded)
}

/// Unlike in a shell, a backslash also escapes inside single quotes, and `#` starts no comment.
fn split(text: &[u8]) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        if quote.is_none() && byte.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match byte {
            b'\\' => word.extend(bytes.next()),
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() => quote = Some(byte),
            _ => word.push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}

/// The text of a file that expands to these words.
pub fn join(words: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        text.push(b'"');
        for &byte in word.as_bytes() {
            if matches!(byte, b'"' | b'\\') {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_escapes_follow_gcc() {
        let words = split(b"-c 'a b.c'\r\n-DS=\\\"x\\\" '\\'' \"\" #1");
        assert_eq!(words, ["-c", "a b.c", "-DS=\"x\"", "'", "", "#1"]);
        assert_eq!(split(&join(&words)), words);
    }
}
