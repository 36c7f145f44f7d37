//! The loops around a vector body: its whole vectors, and what is left at the ends.

use super::narrowing::{Narrowed, narrowed};
use super::{Lanes, Mask};
use crate::lowering::Lowering;
use parac_analysis::cost::has_chain;
use parac_analysis::gathering::Gathering;
use parac_analysis::poly::array_of;
use parac_analysis::product::stored_addresses;
use parac_analysis::reduction::Reduction;
use parac_analysis::varying::{Layout, Varying, fits_lanes};
use parac_ir::{BinaryOp, Block, Expr, ExprKind, For, Stmt, StmtKind, Type, VarId, Walk, Width};
use parac_rules::Pace;

const SHORT_LANES: i64 = 16;
/// A body with this many loads gains more by aligned vectors than an extra one costs.
const STENCIL_LOADS: usize = 6;
/// The lanes of a sum whose order matters fill this many bytes at every width.
const FIXED_BYTES: i64 = 128;

/// What a plan asks of a loop.
#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub pace: Pace,
    /// The most that it makes, if that is known.
    pub trips: Option<i64>,
}

/// One loop that gets lanes.
struct Candidate<'a> {
    source: &'a For,
    reductions: Vec<Reduction>,
    narrow: Option<&'a Narrowed>,
    pace: Pace,
    widest: i64,
    lanes: i64,
}

impl Candidate<'_> {
    fn varying(&self) -> Varying {
        let For { body, counter, step, .. } = self.source;
        Varying::new(
            body,
            *counter,
            *step,
            self.reductions.iter().map(|it| self.partial(it)).collect(),
        )
    }

    /// The last value of the counter, up to this one, at which the first store is aligned.
    fn aligned_down(&self, from: &Expr) -> Option<Expr> {
        let (body, varying) = (&self.source.body, self.varying());
        let is_plain = |(address, ty): &(Expr, Type)| {
            let loads = address.any_expr(|it| matches!(it.kind, ExprKind::Load(_)));
            let always = body
                .iter()
                .any(|it| matches!(&it.kind, StmtKind::Store { address: to, .. } if to == address));
            let fixed = address.vars_read().is_disjoint(&body.vars_assigned());
            always && fixed && !loads && varying.layout(address, ty.bytes()) == Layout::Forward
        };
        let (mut address, ty) = stored_addresses(body).into_iter().find(is_plain)?;
        address.substitute(self.source.counter, from);
        let element =
            address.cast(Type::I64).binary(BinaryOp::Shr, Expr::long(ty.bytes().ilog2().into()));
        Some(from.clone() - element.binary(BinaryOp::BitAnd, Expr::long(self.lanes - 1)))
    }

    /// The variable in which the lanes gather a reduction.
    fn partial(&self, reduction: &Reduction) -> VarId {
        self.narrow.map_or(reduction.var, |it| it.sums[&reduction.var])
    }
}

impl Lowering<'_> {
    /// Gives lanes to the outermost loops whose counters are marked, and tells which got them.
    pub fn vectorize(
        &mut self,
        block: &mut Block,
        marked: &dyn Fn(VarId) -> Option<Mark>,
        width: Width,
    ) -> Vec<VarId> {
        let mut done = Vec::new();
        for mut stmt in std::mem::take(block) {
            if let StmtKind::For(it) = &stmt.kind
                && let Some(mark) = marked(it.counter)
                && let Some(loops) = match mark.pace {
                    Pace::Scan => self.scan_loops(it, width),
                    _ => self.gathering_loops(it, mark, width),
                }
            {
                done.push(it.counter);
                block.extend(loops);
                continue;
            }
            for inner in stmt.blocks_mut() {
                done.extend(self.vectorize(inner, marked, width));
            }
            block.push(stmt);
        }
        done
    }

    /// The rules let all lanes store to one place only where they gather a value in it.
    fn gathering_loops(&mut self, source: &For, mark: Mark, width: Width) -> Option<Block> {
        let (mut source, mut gatherings) = (source.clone(), Vec::new());
        for (address, ty) in stored_addresses(&source.body) {
            if self.is_gathered(&address) && !address.reads(source.counter) {
                gatherings.push(Gathering::hold(
                    &mut source.body,
                    &address,
                    ty,
                    &mut self.symbols,
                )?);
            }
        }
        let own: Vec<_> = gatherings.iter().map(|it| it.reduction).collect();
        let loops = self.vector_loops(&source, &own, mark, width)?;
        let (before, after): (Block, Block) = (gatherings.into_iter())
            .map(|Gathering { address, reduction }| {
                let held = self.symbols.read(reduction.var);
                (
                    Stmt::assign(reduction.var, address.clone().load(held.ty)),
                    Stmt::store(address, held),
                )
            })
            .unzip();
        if before.is_empty() {
            return Some(loops);
        }
        Some(vec![Stmt::when(source.from.below(source.to), [before, loops, after].concat())])
    }

    fn is_gathered(&self, address: &Expr) -> bool {
        let mut accesses = self.model.gathered.iter().flat_map(|&it| self.model.accesses_to(it));
        accesses.any(|it| array_of(&it.address) == array_of(address))
    }

    fn vector_loops(
        &mut self,
        source: &For,
        own: &[Reduction],
        Mark { pace, trips }: Mark,
        width: Width,
    ) -> Option<Block> {
        let reductions = self.model.reductions.iter().filter(|it| source.body.reads(it.var));
        let reductions = reductions.chain(own);
        let mut it = Candidate {
            source,
            reductions: reductions.copied().collect(),
            narrow: None,
            pace,
            widest: 0,
            lanes: 0,
        };
        let varying = it.varying();
        fits_lanes(&source.body, &varying, self.options).then_some(())?;
        it.widest = varying.widest(&source.body);
        let narrow = narrowed(&source.body, &varying, &it.reductions, &mut self.symbols);
        let narrow =
            narrow.map(|narrow| (For { body: narrow.body.clone(), ..source.clone() }, narrow));
        if let Some((source, narrow)) = &narrow {
            (it.source, it.widest, it.narrow) = (source, narrow.bytes, Some(narrow));
        }
        // A vector that a short loop cannot fill would leave it all to the scalar rest.
        let fills =
            |narrower: &Width| trips.is_some_and(|trips| narrower.bytes() <= trips * it.widest);
        let width = Width::ALL.into_iter().rfind(fills).map_or(width, |it| it.min(width));
        it.lanes = width.bytes() / it.widest;

        let mut block = Vec::new();
        let [from, to] =
            [&source.from, &source.to].map(|bound| self.bind(&mut block, "bound", bound.clone()));
        let one_by_one = |from| {
            Stmt::counted(source.counter, from, to.clone(), source.step, source.body.clone())
        };
        if source.step == 1 && it.reductions.is_empty() && can_repeat(&source.body) {
            let last = to.clone() - Expr::long(it.lanes);
            let vectors = self.overlapping_vectors(&it, from.clone(), last.clone());
            block.push(Stmt::branch(from.clone().at_most(last), vectors, vec![one_by_one(from)]));
            return Some(block);
        }
        // Masks cost nothing at this width, unless a short row is soon loaded again.
        let has_masks = width == Width::Bytes64
            && trips.is_none_or(|trips| trips > 4 * it.lanes)
            && it.widest >= 4
            && it.reductions.is_empty()
            && is_streaming(&source.body, &varying)
            && !self.options.exact_float_flags;
        let mut next = from.clone();
        if has_masks
            && source.step == 1
            && loads_in(&source.body) >= STENCIL_LOADS
            && let Some(aligned) = it.aligned_down(&from)
        {
            let counter = Expr::index(source.counter);
            let aligned = self.bind(&mut block, "aligned", aligned);
            next = self.bind(&mut block, "next", aligned.clone() + Expr::long(it.lanes));
            let in_range = from.clone().at_most(counter.clone()).and(counter.below(to.clone()));
            let head = self.masked_vectors(&it, in_range, aligned, next.clone());
            block.push(Stmt::when(from.below(to.clone()), head));
        }
        let most = match pace {
            Pace::Lockstep => vectors_in_lockstep(&source.body, &varying, it.lanes)?,
            _ => vectors_in_flight(&source.body, &varying, width),
        };
        // What is left of many narrow lanes is too much for a scalar loop.
        let shorter = (it.lanes > SHORT_LANES).then_some((SHORT_LANES, 1));
        let mut shapes: Vec<_> = [(it.lanes, most)]
            .into_iter()
            .chain((most > 1).then_some((it.lanes, 1)))
            .chain(shorter)
            .collect();
        if self.model.reductions.iter().any(|it| it.is_inexact() && source.body.reads(it.var)) {
            shapes = vec![(it.lanes, FIXED_BYTES / width.bytes())];
        }
        for (lanes, parts) in shapes {
            it.lanes = lanes;
            let stride = it.lanes * parts * source.step;
            let end = to.clone() - Expr::long(stride - source.step);
            let vectors = self.whole_vectors(&it, parts, next.clone(), end.clone());
            block.push(Stmt::when(next.clone().below(end.clone()), vectors));
            let done = (end - next.clone()).greatest(Expr::long(0)).round_up(Expr::long(stride));
            next = self.bind(&mut block, "next", next + done);
        }
        if has_masks {
            let in_range = Expr::index(source.counter).below(to.clone());
            block.extend(self.masked_vectors(&it, in_range, next, to));
        } else {
            block.push(one_by_one(next));
        }
        Some(block)
    }

    /// Only the lanes in which a condition holds run.
    fn masked_vectors(&mut self, it: &Candidate, condition: Expr, from: Expr, end: Expr) -> Block {
        let body = vec![Stmt::when(condition, it.source.body.clone())];
        let source = &For { body, ..it.source.clone() };
        self.whole_vectors(&Candidate { source, reductions: Vec::new(), ..*it }, 1, from, end)
    }

    /// Each lane gathers a partial result of its own, and they are merged after the loop.
    fn whole_vectors(&mut self, it: &Candidate, parts: i64, from: Expr, end: Expr) -> Block {
        let stride = it.lanes * parts * it.source.step;
        let round = self.counter("round");
        let (mut varying, mut body) = (it.varying(), it.source.body.clone());
        if parts == 1 && runs_down(&body, &varying) {
            // The first lane takes the last iteration, so that the lanes lie as memory does.
            let last = Expr::index(varying.counter) + Expr::long(stride - varying.step);
            body.substitute(varying.counter, &last);
            varying.step = -varying.step;
        }
        let mut form = Lanes::new(&mut self.symbols, varying, it.widest, it.lanes, parts);
        form.pace = it.pace;
        let body = form.block(&body, &Mask::Full);
        let (mut before, mut after) = (form.zeros(), Vec::new());
        for reduction in &it.reductions {
            let whole = form.symbols.read(reduction.var);
            for var in form.vectors_of(it.partial(reduction)) {
                let vector = form.symbols.read(var);
                let start = reduction.start(whole.clone()).cast(vector.ty.with_lanes(1));
                before.push(Stmt::assign(var, start.splat(vector.ty.lanes)));
                let lanes =
                    (0..vector.ty.lanes).map(|lane| vector.clone().lane(lane).cast(whole.ty));
                after.extend(
                    lanes.map(|lane| {
                        Stmt::assign(reduction.var, reduction.merge(whole.clone(), lane))
                    }),
                );
            }
        }
        let vectors = |from, end| {
            [before, vec![Stmt::counted(it.source.counter, from, end, stride, body)], after]
                .concat()
        };
        match it.narrow.filter(|it| !it.sums.is_empty()).map(|it| it.capacity * stride) {
            Some(span) => {
                let stop = (Expr::index(round) + Expr::long(span)).least(end.clone());
                vec![Stmt::counted(round, from, end, span, vectors(Expr::index(round), stop))]
            }
            None => vectors(from, end),
        }
    }

    /// Vectors at `from` and at `last`, and between them vectors whose first store is aligned.
    /// Neighbours overlap, in place of scalar loops at the ends.
    fn overlapping_vectors(&mut self, it: &Candidate, from: Expr, last: Expr) -> Block {
        let (counter, lanes) = (it.source.counter, Expr::long(it.lanes));
        let mut block = Vec::new();
        let (varying, aligned) = (it.varying(), it.aligned_down(&from).unwrap_or(from.clone()));
        let second = self.bind(&mut block, "aligned", aligned + lanes);
        // One copy of the body serves both ends.
        let end = self.counter("end");
        let mut form = Lanes::new(&mut self.symbols, varying, it.widest, it.lanes, 1);
        let body = form.block(&it.source.body, &Mask::Full);
        block.extend(form.zeros());
        let mut at_end = body.clone();
        let start = self.counter("start");
        at_end.substitute(counter, &Expr::index(start));
        let is_first = Expr::index(end).equals(Expr::long(0));
        at_end.insert(0, Stmt::assign(start, is_first.clone().select(from, last.clone())));
        at_end
            .push(Stmt::when(is_first, vec![Stmt::counted(counter, second, last, it.lanes, body)]));
        block.push(Stmt::counted(end, Expr::long(0), Expr::long(2), 1, at_end));
        block
    }
}

/// A loop inside the lanes waits for its own results, unless several vectors fill the time.
fn vectors_in_flight(body: &[Stmt], varying: &Varying, width: Width) -> i64 {
    let scattered = body.any_expr(|it| match &it.kind {
        ExprKind::Load(address) | ExprKind::StableLoad(address) => {
            varying.layout(address, it.ty.bytes()) == Layout::Scattered
        }
        _ => false,
    });
    match varying.vars.len() as i64 {
        _ if scattered || !body.any_stmt(has_chain) => 1,
        values if 4 * values <= width.registers() / 2 => 4,
        _ => 2,
    }
}

/// None if the lanes would not take the steps of their inner loop together. A floating-point
/// recurrence is slow enough to need a second vector.
fn vectors_in_lockstep(body: &[Stmt], varying: &Varying, lanes: i64) -> Option<i64> {
    let apart = body.any_stmt(
        |it| matches!(&it.kind, StmtKind::For(inner) if varying.vars.contains(&inner.counter)),
    );
    let floats = stored_addresses(body).iter().any(|(_, ty)| ty.scalar.is_float());
    (!apart).then_some(if floats && lanes <= 8 { 2 } else { 1 })
}

/// Whether a body is straight code on whole vectors of 4- and 8-byte lanes.
fn is_streaming(body: &[Stmt], varying: &Varying) -> bool {
    let fits = |address: &Expr, ty: Type| {
        ty.bytes() >= 4 && varying.layout(address, ty.bytes()) != Layout::Scattered
    };
    let misfit = body.any_expr(|it| match &it.kind {
        ExprKind::Load(address) | ExprKind::StableLoad(address) => !fits(address, it.ty),
        _ => false,
    });
    !misfit
        && !body.any_stmt(Stmt::is_loop)
        && stored_addresses(body).iter().all(|(address, ty)| fits(address, *ty))
}

fn loads_in(body: &[Stmt]) -> usize {
    let mut count = 0;
    body.each_expr(&mut |it| {
        count += usize::from(matches!(it.kind, ExprKind::Load(_) | ExprKind::StableLoad(_)));
    });
    count
}

fn runs_down(body: &[Stmt], varying: &Varying) -> bool {
    let stored = stored_addresses(body);
    !stored.is_empty()
        && !body.any_stmt(Stmt::is_loop)
        && stored
            .iter()
            .all(|(address, ty)| varying.layout(address, ty.bytes()) == Layout::Backward)
}

/// Whether running an iteration twice does no harm, since it reads no array that it writes.
fn can_repeat(body: &[Stmt]) -> bool {
    let stored = stored_addresses(body);
    let is_stored = |address: &Expr| stored.iter().any(|(it, _)| array_of(it) == array_of(address));
    let reads_back =
        body.any_expr(|it| matches!(&it.kind, ExprKind::Load(address) if is_stored(address)));
    !reads_back && !body.any_stmt(Stmt::is_loop)
}
