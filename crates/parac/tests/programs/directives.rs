//! What a test program says about itself in its comments. docs/testing.md has the syntax.

use std::cmp::Ordering;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Build {
    Normal,
    Forced,
    /// Forced, with `-fparac-mpi`.
    OnRanks,
}

#[derive(Default)]
pub struct Directives {
    pub flags: Vec<String>,
    pub small: Option<Vec<String>>,
    pub loops: Vec<LoopExpectation>,
    pub stats: Vec<StatExpectation>,
    pub stats_on_ranks: Vec<StatExpectation>,
    pub prints: String,
    pub messages: Vec<Message>,
}

/// An error or a warning of parac's own.
pub struct Message {
    pub severity: String,
    pub line: usize,
    pub text: String,
}

pub struct LoopExpectation {
    pub build: Build,
    line: usize,
    claims: Vec<Claim>,
}

#[derive(Debug)]
enum Claim {
    Field(&'static str, bool),
    Reason(String),
}

pub struct StatExpectation {
    text: String,
    key: String,
    allowed: &'static [Ordering],
    value: i64,
}

impl Directives {
    pub fn parse(source: &str) -> Result<Self> {
        let mut directives = Self::default();
        for (text, line) in source.lines().zip(1..) {
            for (key, value) in comments(text).filter_map(|comment| comment.split_once(':')) {
                directives.add(key.trim(), value.trim(), line).context(format!("line {line}"))?;
            }
        }
        Ok(directives)
    }

    fn add(&mut self, key: &str, value: &str, line: usize) -> Result<()> {
        let expect = |build| claims(value).map(|claims| LoopExpectation { build, line, claims });
        match key {
            "flags" => self.flags.extend(shell_words::split(value)?),
            "small" => self.small = Some(shell_words::split(value)?),
            "expect" => self.loops.push(expect(Build::Normal)?),
            "expect forced" => self.loops.push(expect(Build::Forced)?),
            "expect on ranks" => self.loops.push(expect(Build::OnRanks)?),
            "stats on ranks" => {
                for text in value.split(',') {
                    self.stats_on_ranks.push(StatExpectation::parse(text.trim())?);
                }
            }
            "prints" => self.prints += &format!("{value}\n"),
            "error" | "warning" => {
                self.messages.push(Message { severity: key.into(), line, text: value.into() })
            }
            "stats" => {
                for text in value.split(',') {
                    self.stats.push(StatExpectation::parse(text.trim())?);
                }
            }
            _ if key.starts_with("expect") && key.split(' ').count() <= 2 => {
                bail!("`{key}:` is neither `expect:` nor `expect forced:`")
            }
            _ => {}
        }
        Ok(())
    }
}

/// The text after each `//` and `/*` of a line, up to the next mark of a comment.
fn comments(line: &str) -> impl Iterator<Item = &str> {
    let starts = line.match_indices("//").chain(line.match_indices("/*"));
    starts.map(|(at, _)| {
        let rest = &line[at + 2..];
        let end = ["//", "/*", "*/"].iter().filter_map(|mark| rest.find(mark)).min();
        &rest[..end.unwrap_or(rest.len())]
    })
}

fn claims(text: &str) -> Result<Vec<Claim>> {
    let mut claims = Vec::new();
    for (index, part) in text.split('"').enumerate() {
        if index % 2 == 1 {
            claims.push(Claim::Reason(part.into()));
            continue;
        }
        for word in part.split(',').map(str::trim).filter(|word| !word.is_empty()) {
            match word {
                "parallel" => claims.push(Claim::Field("parallel", true)),
                "distributed" => claims.push(Claim::Field("distributed", true)),
                "not distributed" => claims.push(Claim::Field("distributed", false)),
                "vector" => claims.push(Claim::Field("vector", true)),
                "not parallel" => claims.push(Claim::Field("parallel", false)),
                "not vector" => claims.push(Claim::Field("vector", false)),
                "serial" => claims.extend(["parallel", "vector"].map(|f| Claim::Field(f, false))),
                _ => bail!("unknown expectation `{word}`"),
            }
        }
    }
    ensure!(!claims.is_empty(), "the expectation is empty");
    Ok(claims)
}

impl LoopExpectation {
    /// Checks the first loop of the line in a report of `parac explain --json`.
    pub fn check(&self, report: &Value, file: &str) -> Result<()> {
        let Self { build, line, .. } = self;
        let mut sites = report["sites"].as_array().into_iter().flatten();
        let site = sites.find(|site| site["file"] == file && site["line"] == *line);
        let site = site.with_context(|| format!("line {line}: parac reports no loop there"))?;
        let key = if self.build == Build::OnRanks { "ranks" } else { "reason" };
        let reason = site[key].as_str().unwrap_or_default();
        for claim in &self.claims {
            let holds = match claim {
                Claim::Field(name, value) => site[name] == *value,
                Claim::Reason(text) => reason.contains(text),
            };
            ensure!(holds, "line {line}, {build:?} build: expected {claim:?}, found: {reason}");
        }
        Ok(())
    }
}

impl StatExpectation {
    fn parse(text: &str) -> Result<Self> {
        use Ordering::{Equal, Greater, Less};
        let [key, relation, value] = text.split_whitespace().collect::<Vec<_>>()[..] else {
            bail!("`{text}` is not of the form `key >= 1`");
        };
        let allowed: &[_] = match relation {
            "==" => &[Equal],
            "!=" => &[Less, Greater],
            "<" => &[Less],
            "<=" => &[Less, Equal],
            ">" => &[Greater],
            ">=" => &[Greater, Equal],
            _ => bail!("unknown relation `{relation}`"),
        };
        Ok(Self { text: text.into(), key: key.into(), allowed, value: value.parse()? })
    }

    pub fn check(&self, stats: &Value) -> Result<()> {
        let found = stats[&self.key].as_i64();
        let holds = found.is_some_and(|found| self.allowed.contains(&found.cmp(&self.value)));
        ensure!(holds, "expected {}, found {stats}", self.text);
        Ok(())
    }
}

/// An expectation that cannot fail would let every program pass.
pub fn test_that_wrong_expectations_fail() -> Result<()> {
    let site = r#"{"file": "a.c", "line": 1, "parallel": true, "vector": false, "reason": "x, y"}"#;
    let report = serde_json::from_str(&format!(r#"{{"sites": [{site}]}}"#))?;
    let stats = serde_json::json!({ "guards_passed": 2 });
    let check = |source: &str| -> Result<()> {
        let directives = Directives::parse(source)?;
        ensure!(directives.loops.len() + directives.stats.len() > 0);
        directives.loops.iter().try_for_each(|expected| expected.check(&report, "a.c"))?;
        directives.stats.iter().try_for_each(|expected| expected.check(&stats))
    };
    check("for (;;) /* expect: parallel, not vector */ // expect forced: \"x, y\"")?;
    check("// stats: guards_passed >= 1, guards_passed == 2")?;
    for wrong in [
        "// expect: serial",
        "// expect: parallel // expect forced: vector",
        "/* expect: \"z\" */",
        "\n// expect: parallel",
        "// expect: parallel // expects: parallel",
        "// expect: parallel, quick",
        "// stats: guards_passed > 0, guards_passed < 2",
        "// stats: guard_passed != 1",
    ] {
        ensure!(check(wrong).is_err(), "`{wrong}` passed");
    }
    Ok(())
}
