//! The frames of a file's statements, in the user's words.

use std::collections::BTreeMap;
use std::io::{self, Write};

use bstr::ByteSlice;
use parac_analysis::statements;
use parac_ir::markup::Bytes;
use parac_ir::{Site, Unit, Verdict};
use serde::Serialize;

use super::heat::Heat;
use super::times::{ESTIMATED, MEASURED};
use super::{Report, Times};

/// A longer text is cut, so that nested statements are not repeated in full at every level.
const LONGEST_TEXT: usize = 400;

#[derive(Serialize)]
pub struct Frame {
    file: String,
    line: u32,
    function: String,
    body: String,
    operation: &'static str,
    referenced: Vec<String>,
    set: Vec<String>,
    functions: Vec<String>,
    definition: Vec<String>,
    condition: Option<String>,
    true_part: Option<String>,
    false_part: Option<String>,
    /// The cycles of one run of it.
    run_time: f64,
    /// The same as a profile measured it.
    seconds: Option<f64>,
    /// A number, or `all`.
    processor: Option<String>,
}

/// On one line, and without line markers.
fn excerpt(preprocessed: &[u8], bytes: Bytes) -> String {
    let text = &preprocessed[bytes.start as usize..bytes.end as usize];
    let lines = text.lines().filter(|it| !it.starts_with(b"#")).map(<[u8]>::trim_ascii);
    let mut excerpt = Vec::new();
    for line in lines.filter(|it| !it.is_empty()) {
        excerpt.extend(b" ".iter().chain(line.iter().take(LONGEST_TEXT + 1)));
        if excerpt.len() > LONGEST_TEXT {
            excerpt.splice(LONGEST_TEXT.., *b" ...");
            break;
        }
    }
    excerpt.trim_ascii().to_str_lossy().into_owned()
}

impl Frame {
    pub fn all_in(preprocessed: &[u8], unit: &Unit, sites: &[Site], times: &Times) -> Vec<Self> {
        let reports = [Report::new(unit, sites)];
        let (heat, mut frames) = (Heat::new(&reports), Vec::new());
        let mut processors = BTreeMap::new();
        for site in sites.iter().filter(|it| it.verdict.is_parallel()) {
            let processor = match &site.verdict {
                Verdict::Scheduled(placement) => placement.processor.to_string(),
                _ => "all".to_owned(),
            };
            processors.insert((&site.function, site.line), processor);
        }
        let text = |bytes| excerpt(preprocessed, bytes);
        for function in &unit.functions {
            let Some(outline) = unit.outlines.get(&function.name) else { continue };
            for frame in statements::Frame::all_in(function, outline) {
                let (statement, span) = (frame.statement, frame.statement.span);
                let condition = statement.condition.clone().map(text);
                let otherwise = condition.as_ref().map(|_| "next statement".to_owned());
                let file = &unit.files[span.file.0 as usize];
                let is_timed = statement.is_loop()
                    || statement.parts.is_empty() && !frame.functions.is_empty();
                frames.push(Self {
                    file: file.clone(),
                    line: span.line,
                    function: function.name.clone(),
                    body: text(span.start..span.end),
                    operation: statement.operation.name(),
                    referenced: frame.referenced,
                    set: frame.set,
                    functions: frame.functions,
                    definition: statement
                        .declares
                        .iter()
                        .map(|it| format!("{}: {}", it.name, it.ty))
                        .collect(),
                    condition,
                    true_part: frame.true_part.map(text),
                    false_part: frame.false_part.map(text).or(otherwise),
                    run_time: heat.cycles_of(0, &frame.work.into()).ceil(),
                    seconds: times.seconds_at(file, span.line).filter(|_| is_timed),
                    processor: processors.get(&(&function.name, span.line)).cloned(),
                });
            }
        }
        frames
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{}:{}: in {}", self.file, self.line, self.function)?;
        let list = |names: &[String]| (!names.is_empty()).then(|| names.join(", "));
        let run_time = match self.seconds {
            Some(seconds) => format!("{seconds:.2e} s, by {MEASURED}"),
            None => format!("{} cycles, by {ESTIMATED}", self.run_time),
        };
        for (facet, value) in [
            ("body", Some(self.body.clone())),
            ("operation", Some(self.operation.to_owned())),
            ("referenced", list(&self.referenced)),
            ("set", list(&self.set)),
            ("functions", list(&self.functions)),
            ("definition", list(&self.definition)),
            ("condition", self.condition.clone()),
            ("true part", self.true_part.clone()),
            ("false part", self.false_part.clone()),
            ("run time", Some(run_time)),
            ("processor", self.processor.clone()),
        ] {
            writeln!(out, "    {facet:<12}{}", value.as_deref().unwrap_or("-"))?;
        }
        writeln!(out)
    }
}
