//! How the dialogue shows a proposal.

use std::fmt::Write;
use std::num::NonZero;
use std::{fs, thread};

use bstr::ByteSlice;
use parac_advice::{Fact, Place, Subject};
use parac_ir::{Obstacle, Verdict};

use super::proposals::{Proposal, Step};

const SHOWN_LINES: usize = 12;

impl Proposal {
    /// The fact that would remove what is in the way.
    fn remedies(&self) -> Vec<Fact> {
        let (Verdict::Serial(obstacle) | Verdict::InOrder(obstacle, _)) = &self.verdict else {
            return Vec::new();
        };
        let mut obstacle = obstacle;
        while let Obstacle::Call { cause: Some(cause), .. } = obstacle
            && matches!(**cause, Obstacle::Call { .. })
        {
            obstacle = cause;
        }
        let said = match obstacle {
            Obstacle::MayOverlap { name, other, .. } => format!("apart {name} {other}"),
            Obstacle::Call { callee, .. } => format!("pure {callee}"),
            Obstacle::Dependence { name, .. } if is_subscripted(&self.source(), name) => {
                format!("distinct {name}")
            }
            Obstacle::Dependence { name, .. } if accumulates(&self.source(), name) => {
                "reorder".into()
            }
            _ => String::new(),
        };
        Fact::parse(&said).into_iter().filter(|it| !self.facts.contains(it)).collect()
    }

    fn source(&self) -> Vec<u8> {
        let (text, lines) = (fs::read(&self.place.file).unwrap_or_default(), &self.place.lines);
        let own = text.lines_with_terminator().zip(1..).filter(|it| lines.contains(&it.1));
        own.flat_map(|it| it.0).copied().collect()
    }

    fn gain(&self) -> String {
        let threads = thread::available_parallelism().map_or(1, NonZero::get) as f64;
        let shares = || self.steps.iter().map(|it| it.share);
        let (all, longest) = (shares().sum::<f64>(), shares().fold(0.0, f64::max));
        let own = if longest > 0.0 { threads.min(all / longest) } else { threads };
        match self.share {
            Some(share) => format!(
                "it takes {:.0}% of the run, so {threads} threads give the program up to {:.1}x",
                100.0 * share,
                1.0 / (1.0 - share + share / own)
            ),
            None => {
                format!("up to {own:.1}x here; `parac profile` would measure its share of the run")
            }
        }
    }

    /// Its lines with PARAC's words put in, for a place that the translator does not write.
    fn sketch(&self, source: &[u8]) -> Option<Vec<u8>> {
        (self.verdict.is_parallel() || !self.remedies().is_empty()).then_some(())?;
        let calls = |name: &str| {
            let is_word = |it: &u8| it.is_ascii_alphanumeric() || *it == b'_';
            let is_call = |&at: &usize| {
                !source[..at].last().is_some_and(is_word)
                    && source[at + name.len()..].trim_ascii_start().starts_with(b"(")
            };
            Vec::from_iter(source.find_iter(name).filter(is_call))
        };
        let mut sketch = source.to_vec();
        match self.place.spot.subject {
            Subject::Loop => {
                let at = *calls("for").first()?;
                sketch.splice(at..at, *b"parallel_");
            }
            Subject::Recursion => {
                let own = calls(&self.place.function);
                for &at in own.get(1..).filter(|it| !it.is_empty())?.iter().rev() {
                    sketch.splice(at..at, *b"spawn ");
                }
            }
            Subject::Statements(_) => {
                sketch = format!("parallel({}) {{\n", self.steps[0].placement.processors).into();
                for (line, number) in source.lines().zip(self.place.lines.clone()) {
                    let step = self.steps.iter().find(|it| it.line == number);
                    let mark = step.map(|it| format!("processor({}) ", it.placement.processor));
                    let (margin, text) = line.split_at(line.len() - line.trim_ascii_start().len());
                    sketch.extend(
                        [margin, mark.unwrap_or_default().as_bytes(), text, b"\n"].concat(),
                    );
                }
                sketch.push(b'}');
            }
        }
        Some(sketch)
    }

    pub fn show(&self) -> String {
        let (Place { file, lines, function, spot, .. }, source) = (&self.place, self.source());
        let (title, shown) = match spot.subject {
            Subject::Loop => (String::new(), SHOWN_LINES),
            Subject::Statements(count) => (format!(": {count} statements"), 2 * SHOWN_LINES),
            Subject::Recursion => (": its recursive calls".into(), 2 * SHOWN_LINES),
        };
        let mut text =
            format!("\n{file}:{} in {function}{title}\n{}", lines.start(), quote(&source, shown));
        let mut say =
            |label: &str, what: &dyn std::fmt::Display| writeln!(text, "{label}: {what}").ok();
        match &self.verdict {
            Verdict::Serial(obstacle) => say("In the way", obstacle),
            Verdict::Scheduled(_) => {
                self.steps.iter().try_for_each(|Step { line, placement, .. }| {
                    say(&format!("parac runs line {line}"), placement)
                })
            }
            verdict => say("parac gives it", verdict),
        };
        for fact in &self.facts {
            say("You said", &fact.meaning());
        }
        if let Some(watched) = self.measured.as_ref().and_then(|it| it.watched.as_ref()) {
            say("In the profile", watched);
        }
        say("Expected gain", &self.gain());
        if let Some(preview) = &self.preview {
            text += &format!("As PARAC:\n{}", quote(preview, 2 * shown));
        } else if let Some(sketch) = self.sketch(&source) {
            text += &format!("As PARAC, in outline:\n{}", quote(&sketch, shown));
        }
        let accept = self.is_rewritten().then_some(Fact::Accept);
        for fact in accept.into_iter().chain(self.remedies()).chain([Fact::Reject, Fact::Serial]) {
            text += &format!("  {:<18} {}\n", fact.to_string(), fact.meaning());
        }
        text
    }
}

/// In C or in Fortran.
fn is_subscripted(source: &[u8], name: &str) -> bool {
    source.contains_str(format!("{name}["))
        || source.to_ascii_lowercase().contains_str(format!("{name}("))
}

/// Whether the text adds to a variable, or multiplies it, in one of the usual spellings.
fn accumulates(source: &[u8], name: &str) -> bool {
    let text = Vec::from_iter(source.iter().copied().filter(|it| !it.is_ascii_whitespace()));
    let spellings =
        |op| [format!("{name}{op}="), format!("{name}={name}{op}"), format!("{op}{name};")];
    ['+', '-', '*'].into_iter().flat_map(spellings).any(|it| text.contains_str(it))
}

fn quote(source: &[u8], most: usize) -> String {
    let lines = source.lines().map(|it| format!("  | {}\n", it.to_str_lossy()));
    lines.take(most).chain((source.lines().count() > most).then(|| "  | ...\n".into())).collect()
}
