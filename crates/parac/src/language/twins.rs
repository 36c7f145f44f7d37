//! Views of lowered PARAC in which each `parallel_for` is its serial loop, or is opaque.
//!
//! ```text
//! if 0: LOOP else: hand out chunks      =>      LOOP, with the span of the whole statement
//! ```

use std::collections::BTreeMap;

use parac_emit::language::{BodyRole, Lowered, Twin};
use parac_ir::markup::Bytes;
use parac_ir::{Block, Function, Opaque, Span, Stmt, StmtKind, Unit, Verdict, Walk};

/// Each twin, by the name of the function that holds its chunks.
pub struct Twins<'a>(BTreeMap<&'a str, &'a Twin>);

impl<'a> Twins<'a> {
    pub fn of(lowered: &'a Lowered) -> Self {
        let twins = lowered.bodies.iter().filter_map(|body| match &body.role {
            BodyRole::Chunk(Some(twin)) => Some((body.name.as_str(), twin)),
            _ => None,
        });
        Self(twins.collect())
    }

    pub fn of_chunks(&self, function: &Function) -> Option<&'a Bytes> {
        self.0.get(function.name.as_str()).map(|it| &it.statement)
    }

    fn has(&self, span: Span) -> bool {
        self.0.values().any(|it| it.statement.start == span.start)
    }

    /// Whether a plan of parac's for the loop gives it the threads that the user asked for.
    pub fn is_served_by(&self, span: Span, verdict: &Verdict) -> bool {
        let expects_order =
            self.0.values().any(|it| it.statement.start == span.start && it.has_serial_part);
        verdict.is_parallel() && (expects_order || matches!(verdict, Verdict::Rewritten(_)))
    }

    /// Where those of a function start.
    pub fn inside(&self, function: &Function) -> impl Iterator<Item = u32> {
        let bytes = function.span.start..function.span.end;
        self.0.values().map(|it| it.statement.start).filter(move |it| bytes.contains(it))
    }

    /// Those of a function of [`Self::all_serial`].
    pub fn loops_in<'f>(&self, function: &'f Function) -> Vec<&'f Stmt> {
        let mut loops = Vec::new();
        function.body.each_stmt(&mut |stmt| {
            loops.extend((stmt.is_loop() && self.has(stmt.span)).then_some(stmt));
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
        view.functions.iter_mut().for_each(|it| self.replace(&mut it.body, chosen));
        view
    }

    fn replace(&self, block: &mut Block, chosen: &dyn Fn(u32) -> bool) {
        let mut stmts = std::mem::take(block).into_iter().peekable();
        while let Some(mut stmt) = stmts.next() {
            let span = stmt.span;
            if !self.has(span) {
                stmt.blocks_mut().into_iter().for_each(|inner| self.replace(inner, chosen));
                block.push(stmt);
                continue;
            }
            // What computes the condition comes first, and lies within the same text.
            let mut whole = vec![stmt];
            whole.extend(std::iter::from_fn(|| {
                stmts.next_if(|it| (span.start..span.end).contains(&it.span.start))
            }));
            block.push(match serial_loop(&whole).filter(|_| chosen(span.start)) {
                Some(it) => it.clone().at(Span { start: span.start, end: span.end, ..it.span }),
                None => opaque(&whole).at(span),
            });
        }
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
