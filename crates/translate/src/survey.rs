//! The search for the outermost loops that can be marked.

use crate::independence::Order;
use crate::loop_text::{IN_MACRO, LoopText};
use crate::place::{Candidate, Marking, Refusal};
use crate::source::Source;
use crate::{
    Edit, Input, Kind, Part, Place, Program, Target, Verdict, comment, expansion, guard,
    independence, openmp, parac, tail, turns,
};
use parac_analysis::origins::Origins;
use parac_analysis::processes::counted;
use parac_ir::markup::{CallTarget, starting_in};
use parac_ir::{Function, Obstacle, Options, Rule, Span, Stmt, StmtKind, Word};
use parac_normalize::Extractor;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

struct Search<'p, 'a> {
    program: &'p Program<'a>,
    /// The same with the macros written out that make loops.
    expanded: Option<&'p Program<'a>>,
    target: Target,
    origins: Origins<'a>,
    places: Vec<Place>,
}

pub fn places(program: &Program, target: Target) -> Vec<Place> {
    let (unit, options) = (program.input.unit, program.input.options);
    let source = expansion::expanded(program);
    let expanded = source.as_ref().map(|source| Program::new(Input { source, ..program.input }));
    let (expanded, origins) = (expanded.as_ref(), Origins::new(unit, options));
    let mut search = Search { program, expanded, target, origins, places: Vec::new() };
    for function in &unit.functions {
        if program.input.markup.routines.iter().any(|it| it.name == function.name) {
            search.block(function, &Extractor::new(unit, function, options), &function.body);
        }
    }
    search.leave_callees_serial();
    search.places
}

impl Search<'_, '_> {
    fn block(&mut self, function: &Function, extractor: &Extractor, block: &[Stmt]) {
        for stmt in block {
            if stmt.is_loop() {
                let place = self.place(function, extractor, stmt);
                let is_marked = place.is_marked();
                self.places.push(place);
                if is_marked {
                    continue;
                }
            }
            stmt.blocks().into_iter().for_each(|inner| self.block(function, extractor, inner));
        }
    }

    fn place(&self, function: &Function, extractor: &Extractor, stmt: &Stmt) -> Place {
        let Span { file, line, last_line, .. } = stmt.span;
        let place_in = |program| Place {
            kind: Kind::Loop,
            bytes: stmt.span.start..stmt.span.end,
            file: self.program.input.unit.files[file.0 as usize].clone(),
            line,
            last_line,
            function: function.name.clone(),
            verdict: self.verdict(program, function, extractor, stmt),
        };
        let mut place = place_in(self.program);
        if let (Verdict::Skipped(_), Some(expanded)) = (&place.verdict, self.expanded)
            && let Some(verdict) =
                expansion::carried_back(self.program, expanded, &place_in(expanded))
        {
            place.verdict = verdict;
        }
        let taken = self.places.iter().rev().find_map(|it| it.edits().last());
        if place.edits().first().zip(taken).is_some_and(|(own, it)| own.bytes.start < it.bytes.end)
        {
            place.verdict = Verdict::Skipped(IN_MACRO.into());
        }
        place
    }

    fn verdict(
        &self,
        program: &Program,
        function: &Function,
        extractor: &Extractor,
        stmt: &Stmt,
    ) -> Verdict {
        let mark = |order| self.mark(program, (function, extractor), stmt, order);
        let mark = || match mark(Order::Tail) {
            Err(first) if has_serial_part(program, function, stmt.span) => mark(Order::Turns)
                .map_err(|second| match (&first, &second) {
                    (Refusal::Serial(_), Refusal::Skipped(_)) => second,
                    _ => first,
                }),
            verdict => verdict,
        };
        let mark = || parac_isl::with_quota(program.input.quota, mark);
        match catch_unwind(AssertUnwindSafe(mark)) {
            Ok(Ok(Ok(verdict))) => verdict,
            Ok(Ok(Err(refusal))) => refusal.into(),
            Ok(Err(parac_isl::Failure::OverQuota)) => Verdict::Serial(Obstacle::OverBudget),
            Ok(Err(parac_isl::Failure::Refused(message))) => {
                Verdict::Serial(Obstacle::Internal(format!("isl: {message}")))
            }
            Err(_) => Verdict::Serial(Obstacle::Internal("a panic".into())),
        }
    }

    fn mark(
        &self,
        program: &Program,
        (function, extractor): (&Function, &Extractor),
        stmt: &Stmt,
        order: Order,
    ) -> Result<Verdict, Refusal> {
        let span = stmt.span;
        let loops =
            starting_in(&program.input.markup.loops, &(span.start..span.end), |it| it.bytes.start);
        let (StmtKind::Loop(source), Some(marked)) = (&stmt.kind, loops.first()) else {
            return Err(Obstacle::NotCounted.into());
        };
        if function.keeps_serial(span) {
            return Err(Obstacle::Build(Word::KEPT_SERIAL.into()).into());
        }
        let mut region = match order {
            Order::Tail => extractor.region_of(std::slice::from_ref(stmt))?,
            Order::Turns => extractor.with_ordered_calls_if_needed(std::slice::from_ref(stmt))?,
        };
        region.targets = self.origins.targets(function, &region);
        let normal = region.body.iter().find_map(|it| match &it.kind {
            StmtKind::For(normal) if it.span == span => Some(&**normal),
            _ => None,
        });
        let (Some(normal), Ok(counting)) = (normal, counted(&program.effects, marked)) else {
            return Err(Obstacle::NotCounted.into());
        };
        let word = function.loop_texts.get(&span).map(|it| it.word.clone()).unwrap_or_default();
        // PARAC has no clause for such a sum. The pragma that it takes along reorders it.
        let reorders_sums = word.reorders_sums && self.target == Target::OpenMp;
        let word = Word { span, reorders_sums, ..word };
        let (region, options) = (&region, &Options { word, ..program.input.options.clone() });
        let candidate = &Candidate { function, marked, counting, source, region, normal, options };
        let independence = independence::prove(program, candidate, order)?;
        let (tail, turns) = match order {
            Order::Tail => (tail::of(program, candidate, &independence)?, None),
            Order::Turns => (None, Some(turns::of(program, candidate, &independence)?)),
        };
        let guard = guard::of(program, candidate, &independence, self.target)?;
        let text = LoopText::of(program, candidate)?;
        let marking = Marking { candidate, independence, tail, turns, guard, text };
        let reason = comment::reason(program, &marking);
        let mut edits = match self.target {
            Target::Parac => parac::edits(program, &marking, &reason)?,
            Target::OpenMp => openmp::edits(program, &marking, &reason)?,
        };
        if let Some(name) = captured_word(program, &marking, &edits) {
            return Err(Refusal::Skipped(format!(
                "the macro `{name}` would change the text that marks it"
            )));
        }
        edits.sort_by_key(|it| (it.bytes.start, it.bytes.end));
        Ok(Verdict::Parallel { reason, edits })
    }

    /// A function that only parallel loops call has no threads left for its own.
    fn leave_callees_serial(&mut self) {
        let (markup, effects) = (self.program.input.markup, &self.program.effects);
        let marked = self.places.iter().filter(|it| it.is_marked());
        let loops: Vec<_> = marked.map(|it| it.bytes.clone()).collect();
        let is_outside = |at: u32| !loops.iter().any(|it| it.contains(&at));
        let called: BTreeSet<_> = (markup.calls.iter())
            .filter_map(|call| match call.target {
                CallTarget::Routine(at)
                    if !markup.routines[at].bytes.contains(&call.bytes.start) =>
                {
                    Some(at)
                }
                _ => None,
            })
            .collect();
        let mut serial: BTreeSet<_> =
            (0..markup.routines.len()).filter(|it| !called.contains(it)).collect();
        let mut open = Vec::from_iter(serial.clone());
        while let Some(caller) = open.pop() {
            for call in markup.calls_in(&markup.routines[caller].bytes) {
                if let CallTarget::Routine(callee) = call.target
                    && is_outside(call.bytes.start)
                    && serial.insert(callee)
                {
                    open.push(callee);
                }
            }
        }
        let reached: BTreeSet<_> =
            loops.iter().flat_map(|it| effects.calls_from(it)).map(|it| &it.name).collect();
        let serial: BTreeSet<_> = serial.into_iter().map(|at| &markup.routines[at].name).collect();
        for place in &mut self.places {
            if reached.contains(&place.function) && !serial.contains(&place.function) {
                let reason = "only loops that are parallel themselves call its function";
                place.verdict = Verdict::Serial(Obstacle::Build(reason.into()));
            }
        }
    }
}

/// Whether `parac cc` gives a loop threads although a part of it keeps its order. Only then do
/// turns pay in PARAC, since it is that plan which runs them in batches.
fn has_serial_part(program: &Program, function: &Function, span: Span) -> bool {
    let mut sites = program
        .input
        .sites
        .iter()
        .filter(|it| it.function == function.name && it.line == span.line);
    sites.next().is_some_and(|it| {
        let is_in_order = matches!(it.verdict, parac_ir::Verdict::InOrder(..));
        it.verdict.is_parallel() && (is_in_order || it.verdict.rules().contains(&Rule::InTurn))
    })
}

/// A word of the new text that one of the file's macros would replace.
fn captured_word(program: &Program, marking: &Marking, edits: &[Edit]) -> Option<String> {
    let repeated = program.source.tokens_in(marking.text.test.clone());
    let is_meant = |word: &str| word == "errno" || repeated.iter().any(|it| it.word == word);
    edits.iter().flat_map(|it| &it.parts).find_map(|part| {
        let Part::Text(text) = part else { return None };
        let text = text.replace('#', " ");
        let tokens = Source::new(text.as_bytes()).tokens;
        let is_replaced = |at: &usize| {
            let is_called = tokens.get(at + 1).is_none_or(|next| next.word == "(");
            let takes_arguments = program.macros.get(tokens[*at].word.as_str());
            !is_meant(&tokens[*at].word) && takes_arguments.is_some_and(|&it| is_called || !it)
        };
        (0..tokens.len()).find(is_replaced).map(|at| tokens[at].word.clone())
    })
}
