//! Views of lowered PARAC in which each `parallel_for` is its serial loop, or is opaque.
//!
//! ```text
//! { if 0: LOOP else: hand out chunks }      =>      LOOP, with the span of the whole block
//! ```

use std::collections::BTreeMap;

use parac_emit::language::{BodyRole, Lowered, Twin};
use parac_front::Tokens;
use parac_ir::markup::Bytes;
use parac_ir::{Block, Function, LoopText, Opaque, Span, Stmt, StmtKind, Unit, Verdict, Walk};

pub struct Twins<'a> {
    /// By the name of the function that holds its chunks.
    all: BTreeMap<&'a str, (&'a Twin, Bytes)>,
    tokens: Tokens<'a>,
}

impl<'a> Twins<'a> {
    pub fn of(lowered: &'a Lowered) -> Self {
        let tokens = Tokens::new(&lowered.c);
        let twins = lowered.bodies.iter().filter_map(|body| {
            let BodyRole::Chunk(Some(twin)) = &body.role else { return None };
            let (_, open) = tokens.before(twin.statement.start).next()?;
            let (_, close) = tokens.after(twin.statement.end).next()?;
            Some((body.name.as_str(), (twin, open.start..close.end)))
        });
        Self { all: twins.collect(), tokens }
    }

    /// The block that stands for the loop.
    pub fn of_chunks(&self, function: &Function) -> Option<&Bytes> {
        self.all.get(function.name.as_str()).map(|it| &it.1)
    }

    fn at(&self, span: Span) -> Option<&'a Twin> {
        self.all.values().find(|it| it.1.start == span.start).map(|it| it.0)
    }

    /// Whether a plan of parac's for the loop gives it the threads that the user asked for.
    pub fn is_served_by(&self, span: Span, verdict: &Verdict) -> bool {
        let expects_order = self.at(span).is_some_and(|it| it.has_serial_part);
        verdict.is_parallel() && (expects_order || matches!(verdict, Verdict::Rewritten(_)))
    }

    /// Where those of a function start.
    pub fn inside(&self, function: &Function) -> impl Iterator<Item = u32> {
        let bytes = function.span.start..function.span.end;
        self.all.values().map(|it| it.1.start).filter(move |it| bytes.contains(it))
    }

    /// Those of a function of [`Self::all_serial`].
    pub fn loops_in<'f>(&self, function: &'f Function) -> Vec<&'f Stmt> {
        let mut loops = Vec::new();
        function.body.each_stmt(&mut |stmt| {
            loops.extend((stmt.is_loop() && self.at(stmt.span).is_some()).then_some(stmt));
        });
        loops
    }

    pub fn all_serial(&self, unit: &Unit) -> Unit {
        let mut serial = self.serial_where(unit, &|_| true);
        serial.functions.retain(|it| self.of_chunks(it).is_none());
        serial
    }

    /// `chosen` is asked with the start of each twin.
    pub fn serial_where(&self, unit: &Unit, chosen: &dyn Fn(u32) -> bool) -> Unit {
        let mut view = unit.clone();
        for Function { body, loop_texts, .. } in &mut view.functions {
            self.replace(body, loop_texts, chosen);
        }
        view
    }

    fn replace(
        &self,
        block: &mut Block,
        texts: &mut BTreeMap<Span, LoopText>,
        chosen: &dyn Fn(u32) -> bool,
    ) {
        let mut stmts = std::mem::take(block).into_iter().peekable();
        while let Some(mut stmt) = stmts.next() {
            let span = stmt.span;
            let Some((_, bytes)) = self.all.values().find(|it| it.0.statement.start == span.start)
            else {
                stmt.blocks_mut().into_iter().for_each(|it| self.replace(it, texts, chosen));
                block.push(stmt);
                continue;
            };
            // What computes the condition comes first, and lies within the same text.
            let mut whole = vec![stmt];
            whole.extend(std::iter::from_fn(|| {
                stmts.next_if(|it| (span.start..span.end).contains(&it.span.start))
            }));
            let Some(serial) = serial_loop(&whole).filter(|_| chosen(bytes.start)) else {
                block.push(opaque(&whole).at(span));
                continue;
            };
            let span = Span { start: bytes.start, end: bytes.end, ..serial.span };
            let text = texts.remove(&serial.span);
            texts.extend(text.map(|it| (span, self.moved(it, bytes.start))));
            block.push(serial.clone().at(span));
        }
    }

    /// What a plain loop would have in the block's place.
    fn moved(&self, mut text: LoopText, start: u32) -> LoopText {
        text.previous_end = self.tokens.before(start).next().map_or(0, |it| it.1.end);
        let pragmas = self.tokens.pragmas_in(text.previous_end..start);
        pragmas.iter().for_each(|it| text.word.hear(it.text));
        text
    }
}

fn serial_loop(twin: &[Stmt]) -> Option<&Stmt> {
    match &twin.last()?.kind {
        StmtKind::If { then, .. } if then.len() == 1 => then.first().filter(|it| it.is_loop()),
        _ => None,
    }
}

fn opaque(twin: &[Stmt]) -> Stmt {
    let mentions = Vec::from_iter(&twin.vars_read() | &twin.vars_assigned());
    StmtKind::Opaque(Opaque { what: "a `parallel_for`".into(), mentions, jumps: false }).into()
}
