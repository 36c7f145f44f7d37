//! Tells a real difference from what varies between runs of the same program anyway.
//!
//! ```text
//! serial    sum 42 in 1.52 s
//! serial    sum 42 in 1.49 s
//! pattern   sum 42 in  ?   ?     accepts `sum 42 in 310 ms`, rejects `sum 43 in 1.52 s`
//! ```

use std::time::{Duration, Instant};

use bstr::ByteSlice;
use similar::{Algorithm, capture_diff_slices_deadline};

const TIME_UNITS: &str = "ns us µs μs ms s sec secs second seconds msec usec milliseconds \
                          microseconds min minute minutes";

/// Where the serial runs disagree.
#[derive(Debug, PartialEq, Eq)]
pub enum Noise<'a> {
    /// A line, counted from 1, as two of them print it.
    Line(usize, [&'a [u8]; 2]),
    /// From this line on, they print different numbers of lines.
    Lines(usize),
    /// This many bytes of binary data.
    Bytes(usize),
}

/// The first place where the parallel run disagrees with all of them.
#[derive(Debug, PartialEq, Eq)]
pub enum Difference<'a> {
    /// A missing line is `None`.
    Line {
        number: usize,
        serial: Option<&'a [u8]>,
        parallel: Option<&'a [u8]>,
    },
    Byte {
        offset: usize,
    },
}

#[derive(Debug, Default)]
pub struct Judgement<'a> {
    pub noise: Vec<Noise<'a>>,
    pub difference: Option<Difference<'a>>,
}

pub fn judge<'a>(serial: &[&'a [u8]], parallel: &'a [u8]) -> Judgement<'a> {
    if serial.iter().all(|&text| text == parallel) {
        Judgement::default()
    } else if serial[0].contains(&0) {
        judge_binary(serial, parallel)
    } else {
        judge_text(serial, parallel)
    }
}

/// Two timings may share some bytes, so a byte that varies excuses its whole aligned word.
fn judge_binary<'a>(serial: &[&[u8]], parallel: &[u8]) -> Judgement<'a> {
    let mut judgement = Judgement::default();
    let mut noisy = 0;
    let longest = serial.iter().map(|data| data.len()).fold(parallel.len(), usize::max);
    for start in (0..longest).step_by(8) {
        let word = |data| word_at(data, start);
        let (first, found) = (word(serial[0]), word(parallel));
        if serial.iter().any(|other| word(other) != first) {
            noisy += 8;
        } else if found != first && judgement.difference.is_none() {
            let offset = start + first.iter().zip(found).take_while(|(a, b)| a == b).count();
            judgement.difference = Some(Difference::Byte { offset });
        }
    }
    judgement.noise.extend((noisy > 0).then_some(Noise::Bytes(noisy)));
    judgement
}

fn word_at(data: &[u8], start: usize) -> &[u8] {
    &data[start.min(data.len())..(start + 8).min(data.len())]
}

/// One line as each serial run prints it, with its number in the first.
struct Line<'a> {
    number: usize,
    versions: Vec<&'a [u8]>,
}

fn judge_text<'a>(serial: &[&'a [u8]], parallel: &'a [u8]) -> Judgement<'a> {
    let lines = |text: &'a [u8]| text.lines_with_terminator().collect::<Vec<_>>();
    let serial: Vec<_> = serial.iter().map(|text| lines(text)).collect();
    let stretches = align(&serial);
    let mut noise = Vec::new();
    let mut next = 1;
    for (index, stretch) in stretches.iter().enumerate() {
        noise.extend((index > 0).then_some(Noise::Lines(next)));
        for Line { number, versions } in stretch {
            let other = versions.iter().find(|&&version| version != versions[0]);
            noise.extend(other.map(|&other| Noise::Line(*number, [versions[0], other])));
            next = number + 1;
        }
    }
    Judgement { noise, difference: first_difference(&stretches, &lines(parallel)) }
}

/// Stretches of lines that correspond. Between two of them, the runs print lines that do not.
fn align<'a>(runs: &[Vec<&'a [u8]>]) -> Vec<Vec<Line<'a>>> {
    if runs.iter().all(|run| run.len() == runs[0].len()) {
        let line = |at| Line { number: at + 1, versions: runs.iter().map(|run| run[at]).collect() };
        return vec![(0..runs[0].len()).map(line).collect()];
    }
    // Lines correspond when they are the same but for their numbers.
    let shapes = |run: &[&'a [u8]]| -> Vec<Vec<&'a [u8]>> {
        let is_word = |token: &&[u8]| !token.iter().any(u8::is_ascii_digit);
        run.iter().map(|line| tokens(line).into_iter().filter(is_word).collect()).collect()
    };
    let (first, second) = (shapes(&runs[0]), shapes(&runs[1]));
    let deadline = Some(Instant::now() + Duration::from_secs(10));
    let mut stretches = vec![Vec::new()];
    for step in capture_diff_slices_deadline(Algorithm::Myers, &first, &second, deadline) {
        if step.old_range().len() == step.new_range().len() {
            let line = |(a, b)| Line { number: a + 1, versions: vec![runs[0][a], runs[1][b]] };
            let stretch = stretches.last_mut().expect("there is one from the start");
            stretch.extend(step.old_range().zip(step.new_range()).map(line));
        } else {
            // A run of like lines, such as progress reports, may be shorter still in parallel.
            let shape = first[step.old_range()].first().or(second[step.new_range()].first());
            let stretch = stretches.last_mut().expect("there is one from the start");
            while stretch.last().is_some_and(|line: &Line| Some(&first[line.number - 1]) == shape) {
                stretch.pop();
            }
            stretches.push(Vec::new());
        }
    }
    stretches
}

/// The first stretch must open the output and the last close it. The others may lie anywhere.
fn first_difference<'a>(stretches: &[Vec<Line<'a>>], found: &[&'a [u8]]) -> Option<Difference<'a>> {
    let mismatch = |stretch: &[Line<'a>], start: usize| {
        stretch.iter().zip(start..).find_map(|(line, at)| match found.get(at) {
            Some(text) if line.accepts(text) => None,
            text => Some(Difference::Line {
                number: line.number,
                serial: Some(line.versions[0]),
                parallel: text.copied(),
            }),
        })
    };
    let mut next = 0;
    for (index, stretch) in stretches.iter().enumerate() {
        let latest = found.len().saturating_sub(stretch.len()).max(next);
        let start = match index {
            0 => 0,
            _ if index + 1 == stretches.len() => latest,
            _ => (next..=latest).find(|&at| mismatch(stretch, at).is_none()).unwrap_or(next),
        };
        if let Some(difference) = mismatch(stretch, start) {
            return Some(difference);
        }
        next = start + stretch.len();
    }
    let extra = found.get(next).copied()?;
    Some(Difference::Line { number: next + 1, serial: None, parallel: Some(extra) })
}

impl Line<'_> {
    fn accepts(&self, text: &[u8]) -> bool {
        if self.versions.contains(&text) {
            return true;
        }
        if self.versions.iter().all(|&version| version == self.versions[0]) {
            return false;
        }
        let versions: Vec<_> = self.versions.iter().map(|version| tokens(version)).collect();
        let (first, found) = (&versions[0], tokens(text));
        let steady = |at: usize| versions.iter().all(|other| other.get(at) == first.get(at));
        if versions.iter().all(|other| other.len() == first.len()) {
            let is_unit = |token: &[u8]| TIME_UNITS.split(' ').any(|unit| unit.as_bytes() == token);
            let rescaled = |at: usize| at > 0 && !steady(at - 1) && is_unit(first[at]);
            let agrees = |at: usize| {
                !steady(at) || found[at] == first[at] || (rescaled(at) && is_unit(found[at]))
            };
            return found.len() == first.len() && (0..first.len()).all(agrees);
        }
        // As with `1m 2s` and `59s`: what comes before and after must agree.
        let head = (0..).take_while(|&at| steady(at)).count();
        let is_tail = |tail: &&[&[u8]]| versions.iter().all(|other| other.ends_with(tail));
        let tail = (head..first.len()).map(|at| &first[at..]).find(is_tail).unwrap_or_default();
        found.starts_with(&first[..head]) && found.ends_with(tail)
    }
}

/// Words, numbers and single marks. Blanks are dropped, since padding varies with a number's size.
fn tokens(line: &[u8]) -> Vec<&[u8]> {
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'.' || !byte.is_ascii();
    let mut tokens = Vec::new();
    let mut rest = line.trim_ascii_start();
    while !rest.is_empty() {
        let belongs = |at: usize| {
            let is_sign = matches!(rest[at..], [b'+' | b'-', b'0'..=b'9', ..])
                && matches!(rest[..at], [] | [.., b'0'..=b'9', b'e' | b'E']);
            in_word(rest[at]) || is_sign
        };
        let length = (0..rest.len()).take_while(|&at| belongs(at)).count().max(1);
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_ascii_start();
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differs(serial: [&str; 2], parallel: &str) -> bool {
        judge(&serial.map(str::as_bytes), parallel.as_bytes()).difference.is_some()
    }

    #[test]
    fn a_timing_hides_nothing_else_on_its_line() {
        let serial = ["sum=42,t= 11.5 s\n", "sum=42,t= 11.7 s\n"];
        assert!(!differs(serial, "sum=42,t=  3.1 s\n"));
        assert!(!differs(serial, "sum=42,t=9.1e-01 ms\n"));
        assert!(differs(serial, "sum=43,t= 11.5 s\n"));
        assert!(differs(serial, "sum=-42,t= 11.5 s\n"));
    }

    #[test]
    fn steady_output_must_match_to_the_byte() {
        assert!(differs(["a b\n", "a b\n"], "a  b\n"));
        assert!(differs(["a\n", "a\n"], "a"));
        assert!(differs(["a\n", "a\n"], "a\nb\n"));
        assert!(differs(["a\nb\n", "a\nb\n"], "a\n"));
        assert!(differs(["", ""], "a"));
    }

    #[test]
    fn a_timing_may_vary_in_its_number_of_words() {
        let serial = ["took 1m 2s, sum 7\n", "took 59s, sum 7\n"];
        assert!(!differs(serial, "took 9s, sum 7\n"));
        assert!(differs(serial, "took 9s, sum 8\n"));
    }

    #[test]
    fn progress_lines_may_vary_in_number() {
        let serial =
            ["n 5\nat 10%\nat 70%\nsum 7 in 2.1\n", "n 5\nat 9%\nat 50%\nat 90%\nsum 7 in 3\n"];
        assert!(!differs(serial, "n 5\nsum 7 in 0.4\n"));
        assert!(differs(serial, "n 5\nat 80%\nsum 8 in 0.4\n"));
        assert!(differs(serial, "n 6\nat 80%\nsum 7 in 0.4\n"));
    }

    #[test]
    fn binary_data_is_compared_word_by_word() {
        let serial = ["time\x001.1data\0\0\0\0", "time\x001.2data\0\0\0\0"];
        assert!(!differs(serial, "time\x000.3data\0\0\0\0"));
        assert!(differs(serial, "time\x001.1dbta\0\0\0\0"));
        assert!(differs(serial, "time\x001.1data\0\0\0\0\0"));
    }
}
