//! One C file, in all the forms that a translation needs.

use crate::edit::{Numbering, Output};
use crate::source::{BYTE_ORDER_MARK, Source, Token, name_of};
use crate::{
    Definition, Edit, Place, Target, answers, inert, omissions, prologue, schedules, survey,
};
use bstr::ByteSlice;
use parac_analysis::processes::Effects;
use parac_front::Tokens;
use parac_ir::markup::Markup;
use parac_ir::{Lines, Options, Site, Unit};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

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
    /// Whether the build obeys OpenMP's pragmas already.
    pub obeys_openmp: bool,
    /// The operations that isl may spend on one loop.
    pub quota: u64,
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

    /// In the order of the text. The loops inside a parallel one are not listed.
    pub fn places(&self, target: Target) -> Vec<Place> {
        survey::places(self, target)
    }

    /// The runs of statements that gain, given what became of the loops.
    pub fn schedules(&self, target: Target, loops: &[Place]) -> Vec<Place> {
        schedules::places(self, target, loops)
    }

    /// The whole file, with the edits of these places.
    pub fn write(&self, target: Target, places: &[Place]) -> Vec<u8> {
        self.write_with(target, places, Vec::new())
    }

    /// The same with a comment wherever it lacks threads that `parac cc` gave one of these sites.
    pub fn write_beside(&self, target: Target, places: &[Place], sites: &[Site]) -> Vec<u8> {
        self.write_with(target, places, omissions::comments(self, places, sites))
    }

    fn write_with(&self, target: Target, places: &[Place], comments: Vec<Edit>) -> Vec<u8> {
        let start =
            if self.source.text.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let mut own = vec![Edit::insert(start, prologue::of(self, target, places))];
        own.extend(prologue::errno_header(self, places, start));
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
        Output::new(&self.source, None).apply(bytes, place.edits().iter().collect())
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
        (from > 0 && namesakes.len() == before + from)
            .then(|| namesakes[before])
            .filter(|it| it.depth == 0)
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
