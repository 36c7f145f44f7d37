//! Putting generated text into the user's, which keeps every byte and every line number.

use crate::code::line_marker;
use crate::entry;
use crate::function::Appendix;
use crate::statics::Listed;
use crate::target::{Compiler, Target};
use parac_ir::{Checks, Options, Region, Span, Width};
use std::cmp::Reverse;
use std::collections::BTreeSet;

const RUNTIME_HEADER: &str = include_str!("../../runtime/abi.h");

/// The order of insertions at one offset.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    Declare,
    /// Inner regions close first.
    Close {
        start: Reverse<(u32, Layer)>,
    },
    BetweenStatements,
    /// Outer regions open first.
    Open {
        end: Reverse<u32>,
        layer: Layer,
    },
    AroundCall,
}

/// Of two brackets around the same text, the first is outside.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Layer {
    TimeLoop,
    Region,
}

const STAY_PROTOTYPES: &str = "int __parac_stay_3(void) __attribute__((__leaf__, __nothrow__)); \
    void __parac_depart_3(const int *) __attribute__((__leaf__, __nothrow__));\n";
const STAY: &str =
    "{ int __parac_stays __attribute__((__cleanup__(__parac_depart_3))) = __parac_stay_3(); ";

/// The preprocessed text, with each region put before its original. `files` are those of the
/// regions' spans.
///
/// # Panics
/// If a region holds a statement that cannot be spelled from the IR alone, such as a `Goto`, or one
/// that is out of its place, such as a `Require` in a task.
pub fn rewrite(
    preprocessed: &[u8],
    files: &[String],
    regions: &[Region],
    options: &Options,
    compiler: Compiler,
) -> Vec<u8> {
    if regions.is_empty() {
        return preprocessed.to_vec();
    }
    let baseline = options.widths.first().copied().unwrap_or(Width::Bytes16);
    let target = Target { compiler, baseline, width: baseline };
    let mut appendix = Appendix::new(files);
    appendix.prelude.mixes_types = !options.strict_aliasing;
    let (mut prototypes, mut insertions) = (String::new(), Vec::new());
    for region in regions {
        let mut call = entry::emit(&mut appendix, region, target);
        prototypes += &format!("{};\n", call.prototype);
        let mut open = |start: u32, end, text| {
            let text = before(preprocessed, start as usize, text).into_bytes();
            let purpose = Purpose::Open { end: Reverse(end), layer: Layer::Region };
            insertions.push((start as usize, purpose, text));
        };
        let end = region.span.end;
        match &region.stretch {
            None if let Some(at) = region.after_init => {
                open(region.span.start, end, "{ ".into());
                open(at, at, format!("{} for (; ", call.before_original));
                call.after_original += " }";
            }
            None => open(region.span.start, end, call.before_original),
            Some(stretch) => {
                open(stretch.around.start, end, entry::before_stretched());
                open(region.span.start, u32::MAX, call.before_original);
            }
        }
        if let Some((at, mut call)) = region.search_test().zip(call.before_test) {
            call += if preprocessed[at as usize] == b';' { "1" } else { "" };
            open(at, at, call);
        }
        let close = Purpose::Close { start: Reverse((region.span.start, Layer::Region)) };
        insertions.push((end as usize, close, call.after_original.into_bytes()));
    }
    prototypes += STAY_PROTOTYPES;
    for &Span { start, end, .. } in regions.iter().flat_map(|it| &it.time_loops) {
        let open = Purpose::Open { end: Reverse(end), layer: Layer::TimeLoop };
        let close = Purpose::Close { start: Reverse((start, Layer::TimeLoop)) };
        let text = before(preprocessed, start as usize, STAY.into()).into_bytes();
        insertions.extend([(start as usize, open, text), (end as usize, close, b" }".into())]);
    }
    let objects = regions.iter().flat_map(|it| &it.symbols.objects);
    for listed in objects.filter_map(Listed::of).collect::<BTreeSet<_>>() {
        prototypes += &listed.key_declaration();
        insertions.push((listed.at as usize, Purpose::Declare, listed.entry().into_bytes()));
    }
    let signals = signals(regions);
    if !signals.is_empty() {
        prototypes += "void __parac_checked_3(unsigned long), __parac_failing_3(void);\n";
    }
    insertions.extend(signals.into_iter().map(|(at, why, text)| (at as usize, why, text.into())));
    let (top, resume) = top(preprocessed);
    insertions.push((top, Purpose::Declare, [prototypes.as_bytes(), resume].concat()));
    insertions.sort();

    let mut preprocessed = preprocessed.to_vec();
    for &at in regions.iter().filter_map(Region::precedence).flat_map(|it| &it.constants) {
        preprocessed[at as usize..][.."const".len()].fill(b' ');
    }
    for region in regions.iter().filter(|it| it.after_init.is_some()) {
        blank_for(&mut preprocessed[region.span.start as usize..]);
    }
    let (mut output, mut copied) = (Vec::new(), 0);
    for (offset, _, text) in insertions {
        output.extend(&preprocessed[copied..offset]);
        output.extend(text);
        copied = offset;
    }
    output.extend(&preprocessed[copied..]);
    let (marker, prelude) = (line_marker(1, "<parac>"), &appendix.prelude.text);
    output.extend(format!("\n{marker}{RUNTIME_HEADER}\n{prelude}{}", appendix.definitions).bytes());
    output
}

/// How the callees of scheduled statements tell the runtime of their checks.
fn signals(regions: &[Region]) -> BTreeSet<(u32, Purpose, String)> {
    let mut signals = BTreeSet::new();
    for precedence in regions.iter().filter_map(Region::precedence) {
        for call in &precedence.failures {
            signals.insert((call.start, Purpose::AroundCall, "(__parac_failing_3(), ".into()));
            signals.insert((call.end, Purpose::AroundCall, ")".into()));
        }
        for turn in &precedence.turns {
            if let Checks::EndAt(at) = turn.checks {
                let call = format!(" __parac_checked_3({at}U);");
                signals.insert((at, Purpose::BetweenStatements, call));
            }
        }
    }
    signals
}

/// Blanks the `for (` that the text starts with, past any lines for the preprocessor.
fn blank_for(text: &mut [u8]) {
    let lines = text.split_inclusive_mut(|&it| it == b'\n').filter(|it| it[0] != b'#');
    for byte in lines.flatten().filter(|it| !it.is_ascii_whitespace()) {
        if std::mem::replace(byte, b' ') == b'(' {
            return;
        }
    }
}

/// Where declarations can go, and the marker that takes up the user's text after them. The first
/// marker names the source file, and under gcc a second one may name the working directory.
pub fn top(text: &[u8]) -> (usize, &[u8]) {
    let mut lines = text.split_inclusive(|&byte| byte == b'\n');
    let Some(first) = lines.next().filter(|line| marked_line(line).is_some()) else {
        return (0, b"# 1\n");
    };
    let directory = lines.next().filter(|it| marked_line(it).is_some() && it.ends_with(b"//\"\n"));
    (first.len() + directory.map_or(0, <[u8]>::len), first)
}

/// Text to insert at `offset`. A pragma there must still start a line, and keep its number.
fn before(text: &[u8], offset: usize, insertion: String) -> String {
    if text[offset] != b'#' {
        return insertion;
    }
    let (mut line, mut lines_between) = (1, 0);
    for earlier in text[..offset].rsplit(|&byte| byte == b'\n').skip(1) {
        if let Some(marked) = marked_line(earlier) {
            line = marked;
            break;
        }
        lines_between += 1;
    }
    format!("{insertion}\n# {}\n", line + lines_between)
}

/// The number in a line marker such as `# 12 "a.c"`.
fn marked_line(line: &[u8]) -> Option<u64> {
    let number = line.strip_prefix(b"# ")?.split(u8::is_ascii_whitespace).next()?;
    str::from_utf8(number).ok()?.parse().ok()
}
