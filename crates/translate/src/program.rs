//! One C file, in all the forms that a translation needs.

use crate::edit::{Numbering, Output};
use crate::place::Refusal;
use crate::source::{BYTE_ORDER_MARK, Source, Token, name_of};
use crate::{
    Definition, Edit, Place, Target, answers, inert, omissions, prologue, recursions, schedules,
    survey,
};
use bstr::ByteSlice;
use parac_analysis::processes::Effects;
use parac_front::{Tokens, is_identifier};
use parac_ir::markup::{Call, Markup, Routine};
use parac_ir::{Lines, Options, Site, Unit};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};

/// What `__LINE__` and `__FILE__` stand for in [`Input::probed`].
pub const LINE_PROBE: &str = "__parac_line_probe";

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub source: &'a [u8],
    /// The headers that are not the system's.
    pub headers: &'a [Vec<u8>],
    pub preprocessed: &'a [u8],
    /// The same with the `#define`s kept, and with [`LINE_PROBE`].
    pub probed: &'a [u8],
    pub definitions: &'a [Definition],
    pub unit: &'a Unit,
    pub markup: &'a Markup,
    pub options: &'a Options,
    /// The verdicts of `parac cc`.
    pub sites: &'a [Site],
    /// Whether the build obeys OpenMP's pragmas already.
    pub obeys_openmp: bool,
    /// The operations that isl may spend on one loop.
    pub quota: u64,
}

/// A call as the user wrote it.
pub(crate) struct SpelledCall {
    pub bytes: Range<usize>,
    pub text: String,
    pub arguments: Vec<String>,
}

pub struct Program<'a> {
    pub(crate) input: Input<'a>,
    pub(crate) source: Source<'a>,
    /// Of the preprocessed text.
    pub(crate) tokens: Tokens<'a>,
    pub(crate) effects: Effects<'a>,
    /// Each macro that is ever defined, and whether it always takes arguments.
    pub(crate) macros: BTreeMap<&'a str, bool>,
    /// Every word in the user's functions, after preprocessing.
    pub(crate) words_in_use: BTreeSet<&'a str>,
    pub(crate) has_const_members: bool,
    words: BTreeSet<&'a str>,
    /// The lines of the source whose number the program shows.
    numbered: BTreeSet<u32>,
    lines: Lines<'a>,
    quoted_file: &'a [u8],
}

impl<'a> Program<'a> {
    pub fn new(input: Input<'a>) -> Self {
        let (tokens, lines) = (Tokens::new(input.preprocessed), Lines::new(input.preprocessed));
        let mut macros = BTreeMap::new();
        for definition in input.probed.lines().filter_map(|it| it.strip_prefix(b"#define ")) {
            let end = definition.find_byteset(" (").unwrap_or(definition.len());
            *macros.entry(definition[..end].to_str().unwrap_or_default()).or_insert(true) &=
                definition.get(end) == Some(&b'(');
        }
        let routines = input.markup.routines.iter();
        let second_line = input.preprocessed.find("\n").map_or(0, |at| at as u32 + 1);
        let quoted_file = lines.at(second_line).quoted_file;
        Self {
            numbered: numbered_lines(input.probed, quoted_file),
            source: Source::new(input.source),
            effects: Effects::new(input.markup, input.preprocessed),
            words_in_use: routines.flat_map(|it| tokens.words(it.bytes.clone())).collect(),
            words: tokens.words(0..u32::MAX).collect(),
            quoted_file,
            has_const_members: schedules::has_const_members(&tokens),
            macros,
            tokens,
            lines,
            input,
        }
    }

    /// The loops, the runs of statements that gain, and the recursions, each in the order of the
    /// text. The loops inside a parallel one are not listed.
    pub fn places(&self, target: Target) -> Vec<Place> {
        let mut places = survey::places(self, target);
        places.extend(schedules::places(self, target, &places));
        places.extend(recursions::places(self, target, &places));
        places
    }

    /// The whole file, with the edits of these places.
    pub fn write(&self, target: Target, places: &[Place]) -> Vec<u8> {
        self.write_with(target, places, Vec::new())
    }

    /// The same with a comment wherever it lacks threads that `parac cc` has.
    pub fn write_with_omissions(&self, target: Target, places: &[Place]) -> Vec<u8> {
        self.write_with(target, places, omissions::comments(self, places))
    }

    fn write_with(&self, target: Target, places: &[Place], comments: Vec<Edit>) -> Vec<u8> {
        let start =
            if self.source.text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let mut own = vec![Edit::insert(start, prologue::of(self, target, places))];
        own.extend(prologue::errno_header(self, places, start));
        own.extend(prologue::steps(self, target, places));
        own.extend(comments);
        if target == Target::OpenMp && !self.input.obeys_openmp {
            own.extend(inert::pragmas(&self.source));
        }
        if target == Target::Parac {
            own.extend(answers::pragmas(self, places));
        }
        let edits = own.iter().chain(places.iter().flat_map(Place::edits)).collect();
        let lines = self.numbered.clone();
        let numbering = Some(Numbering { lines, quoted_file: self.quoted_file });
        let text = Output::new(&self.source, numbering).apply(start..self.source.text.len(), edits);
        [&self.source.text[..start], &text].concat()
    }

    pub(crate) fn shows_number(&self, lines: RangeInclusive<u32>) -> bool {
        self.numbered.range(lines).next().is_some()
    }

    /// Its name, as places and sites have it.
    pub(crate) fn file(&self) -> String {
        let second_line = self.input.preprocessed.find("\n").map_or(0, |at| at as u32 + 1);
        self.lines.at(second_line).file().to_str_lossy().into_owned()
    }

    /// Of an offset of the preprocessed text.
    pub(crate) fn line_of(&self, offset: u32) -> u32 {
        self.lines.at(offset).number
    }

    /// The lines of one place, as they would become.
    pub fn preview(&self, place: &Place) -> Vec<u8> {
        let bytes = self.source.line(place.line).start..self.source.line(place.last_line).end;
        let own = place.edits().iter().filter(|it| bytes.contains(&it.bytes.start)).collect();
        Output::new(&self.source, None).apply(bytes, own)
    }

    pub(crate) fn is_own(&self, offset: u32) -> bool {
        self.lines.at(offset).quoted_file == self.quoted_file
    }

    /// Whether the numbers of the preprocessed lines each lead to one line of the source.
    pub(crate) fn has_true_lines(&self) -> bool {
        let renumbers = |name: &str| name == "line" || name.parse::<u32>().is_ok();
        !self.source.directives.iter().any(|it| renumbers(name_of(it)))
            && !self.input.preprocessed.contains_str([b"# 1 ", self.quoted_file, b" 1"].concat())
    }

    /// The first token at or after an offset of the preprocessed text, where the user wrote it.
    /// None if a macro may have made it, or has it as an argument.
    pub(crate) fn locate(&self, offset: u32) -> Option<&Token> {
        self.namesake(offset).filter(|it| it.depth == 0)
    }

    /// The same for one that may stand in parentheses, if no macro's.
    pub(crate) fn locate_operand(&self, offset: u32) -> Option<&Token> {
        let token = self.namesake(offset)?;
        let before = self.source.tokens_in(0..token.bytes.end);
        let outermost = before.iter().rposition(|it| it.depth == 0)?;
        let is_macro_call =
            |it: &[Token]| it[1].word == "(" && self.macros.contains_key(it[0].word.as_str());
        (!before[outermost.saturating_sub(1)..].windows(2).any(is_macro_call)).then_some(token)
    }

    /// None if a macro may have made it, or if it holds a directive.
    pub(crate) fn spelled_call(&self, call: &Call) -> Option<SpelledCall> {
        let (source, name) = (&self.source, self.locate_operand(call.bytes.start)?);
        let after = source.tokens_in(name.bytes.end..source.text.len());
        let open = after
            .first()
            .filter(|it| it.word == "(" && !self.macros.contains_key(name.word.as_str()))?;
        let text =
            |bytes: Range<usize>| Some(source.text[bytes].to_str().ok()?.trim().replace('\r', ""));
        let (mut arguments, mut from) = (Vec::new(), open.bytes.end);
        for token in after.iter().filter(|it| it.depth == open.depth + 1) {
            if matches!(token.word.as_str(), "," | ")") {
                arguments.push(text(from..token.bytes.start)?);
                from = token.bytes.end;
            }
            if token.word == ")" {
                break;
            }
        }
        let bytes = name.bytes.start..from;
        let is_plain = self.has_true_lines() && source.directives_in(bytes.clone()).is_empty();
        is_plain.then_some(SpelledCall { text: text(bytes.clone())?, bytes, arguments })
    }

    /// In the preprocessed text.
    pub(crate) fn first_token_of(&self, routine: &Routine) -> u32 {
        self.tokens.after(routine.bytes.start).next().map_or(routine.body.start, |it| it.1.start)
    }

    /// Where a declaration can go before a function and its comments.
    pub(crate) fn lead_in(&self, routine: &Routine) -> Option<usize> {
        let name = self.tokens.before(routine.body.start).find(|it| it.0 == routine.name)?.1;
        let mut before = self.source.tokens_in(0..self.locate(name.start)?.bytes.end).iter().rev();
        let first =
            before.by_ref().take_while(|it| !matches!(it.word.as_str(), ";" | "}")).last()?;
        Some(self.source.lead_in(first.bytes.start))
    }

    /// Whether one of these places is marked, and calls a function.
    pub(crate) fn is_run_by(&self, places: &[Place], routine: &Routine) -> bool {
        let marked = places.iter().filter(|it| it.is_marked());
        marked.flat_map(|it| self.effects.calls_from(&it.bytes)).any(|it| it.name == routine.name)
    }

    pub(crate) fn refuse_macros(&self, words: &str) -> Result<(), Refusal> {
        match words.split(' ').find(|it| self.macros.contains_key(it)) {
            Some(name) => Err(Refusal::Skipped(format!(
                "the macro `{name}` would change the text that marks it"
            ))),
            None => Ok(()),
        }
    }

    /// Refuses definitions that clash with the file's names. Their own names have an underscore.
    pub(crate) fn refuse_names_of(&self, definitions: &str) -> Result<(), Refusal> {
        let is_foreign = |it: &str| {
            it == "errno"
                || ["_", "omp_", "parac_", "sched_"].iter().any(|start| it.starts_with(start))
        };
        let clashes = |it: &&str| {
            let is_taken =
                if it.contains('_') { self.has_word(it) } else { self.macros.contains_key(it) };
            is_identifier(it) && is_taken && !is_foreign(it)
        };
        let text = definitions.replace('#', " ");
        match Tokens::new(text.as_bytes()).words(0..u32::MAX).find(clashes) {
            Some(name) => {
                Err(Refusal::Skipped(format!("the text that marks it needs the name `{name}`")))
            }
            None => Ok(()),
        }
    }

    /// The token of the source that is the same word, and as far into its line.
    fn namesake(&self, offset: u32) -> Option<&Token> {
        let (word, bytes) = self.tokens.after(offset).next()?;
        let number = self.lines.at(bytes.start).number;
        let is_on_line = |at: u32| self.is_own(at) && self.lines.at(at).number == number;
        let count = |tokens: &mut dyn Iterator<Item = (&str, std::ops::Range<u32>)>| {
            tokens.take_while(|it| is_on_line(it.1.start)).filter(|it| it.0 == word).count()
        };
        let (before, from) = (
            count(&mut self.tokens.before(bytes.start)),
            count(&mut self.tokens.after(bytes.start)),
        );
        let written = self.source.tokens_in(self.source.line(number));
        let namesakes: Vec<_> = written.iter().filter(|it| it.word == word).collect();
        (from > 0 && namesakes.len() == before + from).then(|| namesakes[before])
    }

    /// Where a statement that ends at an offset of the preprocessed text ends in the source.
    pub(crate) fn locate_end(&self, end: u32) -> Option<usize> {
        Some(self.locate(end - 1)?.bytes.end)
    }

    pub(crate) fn has_word(&self, word: &str) -> bool {
        self.words.contains(word) || self.macros.contains_key(word)
    }

    /// A name that the file does not use.
    pub(crate) fn fresh(&self, name: &str) -> String {
        if self.has_word(name) { self.fresh(&format!("{name}_")) } else { name.to_owned() }
    }

    /// The first of a list of names that the user's functions use.
    pub(crate) fn uses<'n>(&self, names: &'n str) -> Option<&'n str> {
        names.split_whitespace().find(|it| self.words_in_use.contains(it))
    }
}

fn numbered_lines(probed: &[u8], quoted_file: &[u8]) -> BTreeSet<u32> {
    let lines = Lines::new(probed);
    let uses = probed.find_iter(LINE_PROBE).map(|at| lines.at(at as u32));
    let own = uses.filter(|it| it.quoted_file == quoted_file && probed[it.start as usize] != b'#');
    own.map(|it| it.number).collect()
}
