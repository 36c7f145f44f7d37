//! Finds the dependences that really occur in a loop, for a profile or to test a fact.
//!
//! ```c
//! y[k] = 0;    =>    (*({ __auto_type p = &(y[k]); touch(p, site); p; })) = 0;
//! ```

use crate::fact::is_part;
use crate::probes::around_loops;
use crate::profile::{Dependence, Recording, Touch, Watched};
use crate::timing::rows;
use crate::{Edits, Fact, File};
use parac_front::is_identifier;
use parac_ir::LoopText;
use parac_ir::markup::{Access, Action, Lifetime, SourceLoop};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::ops::RangeInclusive;

const PROBES: &str = include_str!("watch.c");
/// A profile watches a loop for this many times as long as the loop took, within these limits.
const SLOWDOWN: f64 = 10.0;
const SECONDS: RangeInclusive<f64> = 0.02..=3.0;
const MOST_DEPENDENCES: usize = 32;

/// A loop to watch.
pub struct Suspect {
    /// In the preprocessed text.
    pub start: u32,
    /// What parac thinks it carries. A local number is watched only if it is named here.
    pub name: Option<String>,
    /// What it took unwatched. None if the watch must never end.
    pub seconds: Option<f64>,
}

struct Watch<'a> {
    file: &'a File<'a>,
    /// In the order of the text.
    loops: Vec<&'a SourceLoop>,
    accesses: Vec<&'a Access>,
    /// For how many microseconds to watch each loop.
    budgets: Vec<u64>,
}

impl<'a> Watch<'a> {
    fn new(file: &'a File<'a>, suspects: &[Suspect]) -> Self {
        let suspects: BTreeMap<_, _> = suspects.iter().map(|it| (it.start, it)).collect();
        let fits = |it: &&SourceLoop| {
            suspects.contains_key(&it.bytes.start)
                && file.takes_probes(it.body.start)
                && file.is_entered_at_its_top(&it.bytes)
        };
        let loops: Vec<_> = file.loops_in(&(0..u32::MAX)).filter(fits).collect();
        let words: Vec<_> = file.tokens.words(0..u32::MAX).collect();
        let bit_fields =
            words.windows(3).filter(|it| it[1] == ":" && is_identifier(it[0])).map(|it| it[0]);
        let bit_fields: BTreeSet<_> = bit_fields.collect();
        let mut accesses = BTreeMap::new();
        for source in &loops {
            for access in file.effects.accesses_from(&source.body) {
                let is_shared = access.variable().map(|it| &file.markup[it]).is_none_or(|it| {
                    let is_outside =
                        file.markup.leading_to(source.bytes.start).contains(&it.declared.start);
                    it.lifetime != Lifetime::Automatic
                        || is_outside
                            && (!it.class.is_scalar()
                                || suspects[&source.bytes.start].name.as_ref() == Some(&it.name))
                });
                let place: Vec<_> =
                    file.tokens.words(access.place.clone()).filter(|it| *it != ")").collect();
                let has_address = !place.contains(&"{")
                    && !matches!(place[..], [.., "." | ">", member] if bit_fields.contains(member));
                if matches!(access.action, Action::Read | Action::Write(_))
                    && is_shared
                    && has_address
                    && file.takes_probes(access.place.start)
                {
                    accesses.insert((Reverse(access.place.start), access.place.end), access);
                }
            }
        }
        let budget = |seconds: f64| {
            ((seconds * SLOWDOWN).clamp(*SECONDS.start(), *SECONDS.end()) * 1e6) as u64
        };
        let budgets = loops
            .iter()
            .map(|it| suspects[&it.bytes.start].seconds.map_or(u64::MAX, budget))
            .collect();
        Self { file, loops, budgets, accesses: accesses.into_values().collect() }
    }

    /// Up to the first subscript, as in `g->u`.
    fn name(&self, access: &Access) -> String {
        let words =
            self.file.tokens.words(access.place.clone()).skip_while(|it| matches!(*it, "*" | "("));
        words.take_while(|it| is_identifier(it) || matches!(*it, "." | "-" | ">")).collect()
    }

    /// `reports` defines `__parac_clash` and `__parac_enough`.
    fn text(&self, reports: &str) -> Vec<u8> {
        let (file, mut edits) = (self.file, Edits::default());
        if self.loops.is_empty() {
            return file.text.to_vec();
        }
        let budgets: String = self.budgets.iter().map(|it| format!("{it}UL, ")).collect();
        let mut c = format!(
            "enum {{ __parac_loops = {} }};\nstatic const unsigned long __parac_budgets[] = {{ {budgets} }};\n\
             static const struct __parac_access {{ int writes, line, from, until, is_local; }} __parac_accesses[] = {{",
            self.loops.len()
        );
        for access in &self.accesses {
            let routine = &file.markup.routine_at(access.place.start).bytes;
            let (visible, is_local) = match access.variable().map(|it| &file.markup[it]) {
                Some(it) if it.lifetime == Lifetime::Automatic => {
                    (it.declared.start..routine.end, true)
                }
                Some(_) => (0..u32::MAX, false),
                None => (routine.clone(), false),
            };
            let [from, until] = [visible.start, visible.end]
                .map(|at| self.loops.partition_point(|it| it.bytes.start < at));
            let (writes, line) =
                (u8::from(access.action != Action::Read), file.line(access.place.start));
            c += &format!("{{ {writes}, {line}, {from}, {until}, {} }}, ", u8::from(is_local));
        }
        file.define(&mut edits, &format!("{c}{{ 0 }} }};\n{PROBES}{reports}"));
        around_loops(&mut edits, &self.loops, |at| {
            let watch = format!("__parac_watch{at}");
            let begin = format!("__parac_begin({at}, __builtin_frame_address(0))");
            [
                format!(
                    "struct __parac_watch *{watch} __attribute__((__cleanup__(__parac_end))) = {begin};"
                ),
                format!("{watch}->now += {watch}->depth == 1;"),
            ]
        });
        for (at, access) in self.accesses.iter().enumerate() {
            edits.insert(access.place.start, "(*({ __auto_type __parac_at = &(");
            let touch = format!(
                "if (__parac_open_watches) __parac_touch((unsigned long)__parac_at, {at});"
            );
            edits.insert(access.place.end, format!("); {touch} __parac_at; }}))"));
        }
        for register in file
            .markup
            .declarations
            .iter()
            .filter(|it| file.takes_probes(it.scope.end - 1))
            .filter_map(|it| it.register.clone())
        {
            edits.replace(register, "");
        }
        edits.apply(file.text)
    }

    fn touch(&self, at: u64) -> Option<Touch> {
        let access = self.accesses.get(at as usize)?;
        let ((function, token), writes) =
            (self.file.spot(access.place.start), access.action != Action::Read);
        Some(Touch { name: self.name(access), writes, function, token, line: 0 })
    }
}

impl File<'_> {
    /// For a program with the profiler. `number` tells the file from the others.
    pub fn with_watches(&self, number: usize, suspects: &[Suspect]) -> Vec<u8> {
        let reports = format!(
            "void __parac_profile_clash(int, int, int, int), __parac_profile_enough(int, int);
             static void __parac_clash(int loop, int first, int second, int is_carried) {{
                 if (is_carried) __parac_profile_clash({number}, loop, first, second);
             }}
             static void __parac_enough(int loop) {{ __parac_profile_enough({number}, loop); }}"
        );
        Watch::new(self, suspects).text(&reports)
    }

    /// Adds what the program of [`Self::with_watches`] wrote.
    pub fn add_watched(
        &self,
        number: usize,
        suspects: &[Suspect],
        report: &str,
        recording: &mut Recording,
    ) {
        let watch = Watch::new(self, suspects);
        for (at, source) in watch.loops.iter().enumerate() {
            let own =
                |kind| rows(report, kind).filter(|it| it.starts_with(&[number as u64, at as u64]));
            let pairs = own("clash").filter_map(|it| {
                Some(Dependence {
                    first: watch.touch(*it.get(2)?)?,
                    second: watch.touch(*it.get(3)?)?,
                })
            });
            let mut dependences: Vec<_> = pairs.collect();
            // One of each kind is enough to show, and to contradict a fact.
            let kind = |Dependence { first, second }: &Dependence| {
                (
                    !first.writes,
                    second.writes,
                    [&first.name, &second.name, &first.function, &second.function]
                        .map(String::clone),
                )
            };
            dependences.sort_by_key(|it| (kind(it), it.first.token, it.second.token));
            dependences.dedup_by_key(|it| kind(it));
            dependences.truncate(MOST_DEPENDENCES);
            let (function, token) = self.spot(source.bytes.start);
            let mut counts =
                recording.functions.get_mut(&function).into_iter().flat_map(|it| &mut it.loops);
            if let Some(counts) = counts.find(|it| it.token == token) {
                counts.watched =
                    Some(Watched { is_whole: own("enough").next().is_none(), dependences });
            }
        }
    }

    /// The text with a test of each `apart` and `distinct` pragma, for `-fparac-check`.
    pub fn with_tests_of_facts(&self) -> Vec<u8> {
        let mut facts = Vec::new();
        for (span, LoopText { word, .. }) in
            self.unit.functions.iter().flat_map(|it| &it.loop_texts)
        {
            let apart =
                word.apart.iter().map(|[one, other]| Fact::Apart(one.clone(), other.clone()));
            let own = apart.chain(word.distinct.iter().cloned().map(Fact::Distinct));
            facts.extend(own.map(|it| (span.start, it)));
        }
        let suspects: Vec<_> =
            facts.iter().map(|it| Suspect { start: it.0, name: None, seconds: None }).collect();
        let mut watch = Watch::new(self, &suspects);
        let is_named = |it: &&Access| {
            facts.iter().flat_map(|it| it.1.names()).any(|name| is_part(&watch.name(it), name))
        };
        watch.accesses = watch.accesses.iter().copied().filter(is_named).collect();
        let mut tests = String::new();
        for (start, fact) in &facts {
            let Some(at) = watch.loops.iter().position(|it| it.bytes.start == *start) else {
                continue;
            };
            let is = |site: &str, name: &str| {
                let own =
                    watch.accesses.iter().enumerate().filter(|it| is_part(&watch.name(it.1), name));
                format!(
                    "({}0)",
                    own.map(|it| format!("{site} == {} || ", it.0)).collect::<String>()
                )
            };
            let both = |one, other| format!("{} && {}", is("first", one), is("second", other));
            let test = match fact.names()[..] {
                [one, other] => format!("{} || {}", both(one, other), both(other, one)),
                ref array => format!("is_carried && {}", both(array[0], array[0])),
            };
            let file = String::from_utf8_lossy(self.lines.at(self.token(*start).start).quoted_file);
            let said = fact.to_string().replace(['"', '\\'], "");
            writeln!(tests, "if (loop == {at} && ({test})) __parac_bad_fact({file}, __parac_accesses[second].line, \"{said}\");").ok();
        }
        let reports = format!(
            "static void __parac_bad_fact(const char *, int, const char *);
             static void __parac_clash(int loop, int first, int second, int is_carried) {{\n{tests}}}
             static void __parac_enough(int loop) {{}}"
        );
        watch.text(&reports)
    }
}
