//! Calls on disjoint parts of arrays.
//!
//! ```c
//! sort(a, lo, mid); sort(a, mid, hi); merge(a, lo, mid, hi);
//! ```
//!
//! The claim is that a call touches only one part of each array, which its parameters give. It is
//! proved by induction over the calls, for arguments that pass the guard. A call whose part may
//! overlap that of an earlier one waits for it.

use crate::division::{Array, Division, Proof};
use crate::fence::Scans;
use crate::footprint::{Footprints, Root};
use crate::parts::{Bound, Part, Setting};
use crate::runs::{self, Site};
use crate::{
    ISL_QUOTA, Reason, Subject, accomplices, addresses, counter, pairs, rehearsed, sums, tail,
};
use parac_ir::goals::{Carried, Extent, Recursion, Strategy, Sum, Turn};
use parac_ir::{AccessKind, ExprKind, Function, ObjectId, Span, Storage, Walk};

/// An error without a reason means that the function has not this shape.
pub fn plan(subject: &Subject, plan: Recursion) -> Result<Recursion, Option<Reason>> {
    if plan.parameters.iter().any(|it| matches!(it.1, Carried::Named(_)))
        || plan.returns_value && !sums::are_only_added(subject.function)
    {
        return Err(None);
    }
    let tail = tail::as_call(subject.function).filter(|_| !plan.returns_value);
    let (function, round) =
        tail.as_ref().map_or((subject.function, None), |it| (&it.0, Some(it.1)));
    let attempt = |function: &Function, plan: Recursion, granule| {
        let subject =
            &Subject { function, footprints: Footprints::of(subject.unit, function)?, ..*subject };
        let outcome =
            parac_isl::with_quota(2 * ISL_QUOTA, || search(subject, plan, round, granule));
        outcome.unwrap_or(Err(Some(Reason::OverBudget)))
    };
    attempt(function, plan.clone(), None).or_else(|reason| {
        let subject =
            &Subject { function, footprints: Footprints::of(subject.unit, function)?, ..*subject };
        let paired = pairs::guesses(subject).into_iter().find_map(|pair| {
            let plan = Recursion { ascending: vec![pair.alignment], ..plan.clone() };
            attempt(&pair.function, plan, Some(pair.element_bytes)).ok()
        });
        let stepped = || attempt(function, plan, Some(pairs::element_bytes(subject)?)).ok();
        paired.or_else(stepped).ok_or(reason)
    })
}

/// `round` is the loop that the last site stands for. With a `granule`, pointers are compared.
fn search(
    subject: &Subject,
    mut plan: Recursion,
    round: Option<Span>,
    granule: Option<i64>,
) -> Result<Recursion, Option<Reason>> {
    let (function, footprints) = (subject.function, &subject.footprints);
    let sites = runs::sites(function).ok_or(None)?;
    let mut arrays = Vec::new();
    for (root, uses) in footprints.touched() {
        match root {
            _ if footprints.is_constant(root) => plan.extents.extend(root.whole(AccessKind::Read)),
            _ if rehearsed::copy(subject, root, &[counter::plan], &mut plan).is_some() => {}
            Root::Global(_, Some(bytes)) if uses.strides.last() == Some(bytes) => return Err(None),
            _ if root.place(function).is_some() => arrays.push((root, uses)),
            _ => return Err(None),
        }
    }
    if sites.iter().all(|it| it.beside.is_empty()) {
        return Err(Some(Reason::Interleaved));
    }
    if !plan.private.is_empty() {
        plan.accomplices = accomplices::of_copies(subject, &plan)?;
    }
    let (apart, grids, scans) = match granule {
        Some(_) => Default::default(),
        None => (
            addresses::apart_from_writes(subject),
            Setting::grids(subject),
            Scans::of(subject, round),
        ),
    };
    let scans = scans.filter(|_| !plan.returns_value && plan.private.is_empty());
    let proved = Setting::lines(subject).into_iter().chain(grids);
    let fenced = scans.iter().flat_map(|scans| {
        Setting::lines(subject).into_iter().map(move |mut setting| {
            setting.ranges.truncate(1);
            (setting, Some(scans))
        })
    });
    let mut best = None;
    for (setting, scans) in proved.map(|it| (it, None)).chain(fenced) {
        let arrays = arrays.iter().map(|&(root, uses)| Array {
            root: root.clone(),
            element_bytes: setting.element_bytes(uses),
            may_be_anywhere: apart.contains(root) && scans.is_none(),
        });
        let (arrays, sites, record) = (arrays.collect(), &sites[..], Default::default());
        let division =
            Division { subject, setting: &setting, arrays, sites, scans, granule, record };
        match division.prove().and_then(|it| Ok((division.turns(&it, round)?, it))) {
            Ok((turns, proof)) => {
                plan.strategy = Strategy::Divided(turns);
                return Ok(division.complete(plan, &proof.parts)?);
            }
            Err(reason @ Reason::Overlap { .. }) => best = Some(reason),
            Err(reason) => drop(best.get_or_insert(reason)),
        }
    }
    Err(best)
}

impl Division<'_> {
    /// Ends a run early where a part overlaps an earlier one, or a local array may be gone.
    fn turns(&self, proof: &Proof, round: Option<Span>) -> Result<Vec<Turn>, Reason> {
        let mut turns: Vec<_> = self.sites.iter().map(|it| it.turn).collect();
        let mut refusal = Reason::Interleaved;
        // The sites that surely run between two, and may thus join the first.
        let between = |(earlier, later): (usize, usize)| {
            (earlier..later).filter(move |&it| later < self.sites[it].sure_until)
        };
        let is_joined =
            |turns: &[Turn], pair| between(pair).any(|it: usize| turns[it] == Turn::Closing);
        for (at, site) in self.sites.iter().enumerate() {
            let line = site.stmt.span.line;
            for &pair in proof.overlaps.iter().filter(|it| it.1 == at) {
                if !is_joined(&turns, pair) {
                    refusal = Reason::Overlap { line };
                    turns[between(pair).next_back().ok_or(refusal.clone())?] = Turn::Closing;
                }
            }
            let lent = self.arrays.iter().flat_map(|it| self.roots_at(at, &it.root));
            let mut lent =
                lent.filter_map(|it| if let Root::Local(it) = it { Some(it) } else { None });
            if lent.any(|local| round.is_some() || !self.outlasts(local, at)) {
                refusal = Reason::LendsLocal { line };
                turns[at] = Turn::Closing;
            }
        }
        let is_shared =
            |&pair: &(usize, usize)| turns[pair.0] == Turn::Offered && !is_joined(&turns, pair);
        proof.disjoint.iter().any(is_shared).then_some(()).ok_or(refusal)?;
        for at in 1..turns.len() {
            if std::ptr::eq(self.sites[at - 1].stmt, self.sites[at].stmt)
                && turns[at - 1] == Turn::Offered
            {
                turns[at - 1..=at].fill(Turn::Paired);
            }
        }
        Ok(turns)
    }

    /// Whether a local array lasts until the call at a site has surely ended. The IR has no scopes,
    /// but an array lasts as long as any that is declared between it and the call.
    fn outlasts(&self, local: ObjectId, site: usize) -> bool {
        let (function, this) = (self.subject.function, &self.sites[site]);
        let run = self.sites[site..].iter().take_while(|it| it.beside.start == this.beside.start);
        let is_closing = |it: &&Site| it.turn == Turn::Closing;
        let Some(closing) = run.last().filter(is_closing) else { return false };
        let declared_at = |object: ObjectId| match function.symbols[object].storage {
            Storage::Automatic { declared_at } => declared_at,
            _ => u32::MAX,
        };
        let between = declared_at(local)..this.stmt.span.start;
        let is_witness = |it: &parac_ir::Expr| matches!(it.kind, ExprKind::Address(object) if between.contains(&declared_at(object)));
        let is_named_later = function
            .body
            .any_stmt(|it| it.span.start >= closing.stmt.span.start && it.any_expr(is_witness));
        is_closing(&this) || (is_named_later && !closing.follows_return)
    }

    fn complete(&self, mut plan: Recursion, parts: &[Part]) -> Result<Recursion, Reason> {
        let (subject, sum) = (self.subject, |it: &Bound| it.sum(self.subject));
        plan.ascending.extend(self.setting.ascending.iter().map(|it| it.iter().map(sum).collect()));
        let pitch = self.setting.pitch.as_ref().map(|it| it.sum(subject)).unwrap_or_default();
        // The element that starts a row, moved by some rows and then by some columns.
        let corner = |row: &Bound, by: i64, column: &Bound| {
            let mut corner = sum(column);
            corner.names.push(format!("({} + {by}) * {}", sum(row).spelled(), pitch.spelled()));
            corner
        };
        let mut fenced = None;
        for (Array { root, element_bytes, .. }, part) in self.arrays.iter().zip(parts) {
            let (from, to) = match part {
                Part::Line(range) => (sum(&range.from), sum(&range.to)),
                Part::Block { rows, columns } => {
                    let widest = Sum::constant(i32::MAX.into());
                    plan.ascending.push(vec![sum(&columns.to), pitch.clone(), widest]);
                    (corner(&rows.from, 0, &columns.from), corner(&rows.to, -1, &columns.to))
                }
                Part::Anywhere => continue,
            };
            let Some(place) = root.place(subject.function) else { continue };
            let access = subject.footprints.own().uses[root].access();
            let extent = Extent { place, element_bytes: *element_bytes, from, to, access };
            if self.scans.is_some_and(|it| it.root == *root) {
                fenced = Some(extent.clone());
            }
            plan.extents.push(extent);
        }
        match self.scans.zip(fenced) {
            Some((scans, part)) => scans.complete(subject, plan, part),
            None => Ok(plan),
        }
    }
}
