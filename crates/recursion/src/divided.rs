//! Calls on disjoint parts of arrays.
//!
//! ```c
//! sort(a, lo, mid); sort(a, mid, hi); merge(a, lo, mid, hi);
//! ```
//!
//! The claim is that a call touches only one range of elements in each array, which two of its
//! parameters give. It is proved by induction over the calls, for arguments that pass the guard.

use crate::footprint::Root;
use crate::ranges::{self, Access, Argument, Claim, ghost, initial};
use crate::runs::{self, Site};
use crate::{ISL_QUOTA, Reason, Subject};
use parac_ir::goals::{Carried, Extent, Recursion, Strategy, Sum, Turn};
use parac_ir::{AccessKind, Stmt, Walk};
use parac_isl::{Dim, Set, Term};

/// The guard's bound on an index, at which the sum of two still fits an `int`.
const LARGEST: i64 = (1 << 30) - 1;
const MOST_INTEGERS: usize = 5;

/// From the sum of some parameters, by position, up to another sum and a constant.
#[derive(Clone)]
struct Range {
    from: Vec<usize>,
    to: Vec<usize>,
    beyond: i64,
    /// The fewest elements.
    least: i64,
}

impl Range {
    fn guesses(integers: &[usize]) -> Vec<Self> {
        let mut shapes = Vec::new();
        for (at, &low) in integers.iter().enumerate() {
            for &high in &integers[at + 1..] {
                shapes.extend([
                    (vec![low], vec![high], 0),
                    (vec![low], vec![high], 1),
                    (vec![low], vec![low, high], 0),
                ]);
            }
        }
        shapes.extend(integers.iter().map(|&length| (vec![], vec![length], 0)));
        let with = |(from, to, beyond): &(Vec<_>, Vec<_>, _), least| Self {
            from: from.clone(),
            to: to.clone(),
            beyond: *beyond,
            least,
        };
        [0, 1].into_iter().flat_map(|least| shapes.iter().map(move |it| with(it, least))).collect()
    }

    fn ends(&self, value: impl Fn(usize) -> Term) -> [Term; 2] {
        let sum = |parts: &[usize], constant| {
            parts.iter().fold(Term::constant(constant), |all, &it| all.plus(&value(it)))
        };
        [sum(&self.from, 0), sum(&self.to, self.beyond)]
    }

    fn guard(&self, [from, to]: &[Term; 2]) -> Set {
        let is_long_enough = from.plus(&Term::constant(self.least)).at_most(to);
        Term::constant(0)
            .at_most(from)
            .and(&is_long_enough)
            .and(&to.at_most(&Term::constant(LARGEST)))
    }
}

struct Division<'a> {
    subject: &'a Subject<'a>,
    /// With the bytes of an element.
    arrays: &'a [(Root, i64)],
    sites: &'a [Site<'a>],
    range: &'a Range,
}

/// An error without a reason means that the function has not this shape.
pub fn plan(subject: &Subject, mut plan: Recursion) -> Result<Recursion, Option<Reason>> {
    let (function, footprints) = (subject.function, &subject.footprints);
    let is_integer = |at: &usize| function.symbols[function.parameters[*at]].ty.scalar.is_integer();
    let integers: Vec<_> = (0..function.parameters.len()).filter(is_integer).collect();
    let sites = runs::sites(function).filter(|_| !plan.returns_value).ok_or(None)?;
    if plan.parameters.iter().any(|it| matches!(it.1, Carried::Named(_))) {
        return Err(None);
    }
    let mut arrays = Vec::new();
    for (root, uses) in footprints.touched() {
        match root.whole(AccessKind::Read) {
            Some(extent) if uses.changed().is_none() => plan.extents.push(extent),
            _ if root.place(function).is_some() => arrays.push((root.clone(), uses.stride.max(1))),
            _ => return Err(None),
        }
    }
    let is_scalar = |(root, bytes): &(Root, i64)| matches!(root, Root::Global(_, size) if *size == Some(*bytes));
    if integers.len() > MOST_INTEGERS || arrays.iter().any(is_scalar) {
        return Err(None);
    } else if sites.iter().all(|it| it.beside.is_empty()) {
        return Err(Some(Reason::Interleaved));
    }
    let mut best = None;
    for range in Range::guesses(&integers) {
        let claim = Division { subject, arrays: &arrays, sites: &sites, range: &range };
        let proof =
            parac_isl::with_quota(ISL_QUOTA, || ranges::prove(subject, &claim, claim.given()));
        match proof.map_err(|_| Reason::OverBudget)? {
            Ok(()) => return Ok(claim.complete(plan)),
            Err(reason @ Reason::Overlap { .. }) => best = Some(reason),
            Err(reason) => drop(best.get_or_insert(reason)),
        }
    }
    Err(best)
}

impl Division<'_> {
    /// The bytes that a site's call has got of one of the arrays.
    fn handed(&self, site: usize, array: usize) -> [Dim; 2] {
        [0, 1].map(|end| ghost(2 * (site * self.arrays.len() + array) + end))
    }

    fn given(&self) -> Set {
        let ends = (0..2 * self.sites.len() * self.arrays.len()).map(|it| Term::dim(ghost(it)));
        ends.fold(self.range.guard(&self.range.ends(initial)), |all, it| {
            all.and(&it.equals(&Term::constant(0)))
        })
    }

    fn is_within(&self, state: &Set, root: &Root, [from, to]: &[Term; 2]) -> bool {
        let [first, end] = self.range.ends(initial);
        self.arrays.iter().find(|it| it.0 == *root).is_some_and(|&(_, bytes)| {
            state
                .and(&from.below(to))
                .implies(&first.times(bytes).at_most(from).and(&to.at_most(&end.times(bytes))))
        })
    }

    fn complete(&self, mut plan: Recursion) -> Recursion {
        let Range { from, to, beyond, least } = self.range;
        let sum = |parts: &[usize], constant| Sum {
            names: parts.iter().map(|&it| plan.parameters[it].0.clone()).collect(),
            constant,
        };
        plan.ascending = vec![
            vec![sum(&[], 0), sum(from, 0)],
            vec![sum(from, *least), sum(to, *beyond), sum(&[], LARGEST)],
        ];
        let (from, to) = (sum(from, 0), sum(to, *beyond));
        plan.extents.extend(self.arrays.iter().filter_map(|(root, bytes)| {
            let (place, access) = (
                root.place(self.subject.function)?,
                self.subject.footprints.own().uses[root].access(),
            );
            Some(Extent {
                place,
                element_bytes: *bytes,
                from: from.clone(),
                to: to.clone(),
                access,
            })
        }));
        Recursion {
            strategy: Strategy::Divided(self.sites.iter().map(|it| it.turn).collect()),
            ..plan
        }
    }

    /// Whether a site's call surely ends before any local array does: it closes its run, or the
    /// next statement does.
    fn is_closed_in_time(&self, site: usize) -> bool {
        let mut is_next = false;
        let follows = |block: &[Stmt], next: &Site| {
            block.windows(2).any(|it| {
                std::ptr::eq(&it[0], self.sites[site].stmt) && std::ptr::eq(&it[1], next.stmt)
            })
        };
        if let Some(next) = self.sites.get(site + 1).filter(|it| it.turn == Turn::Closing) {
            let body = &self.subject.function.body;
            is_next = follows(body, next)
                || body.any_stmt(|it| it.blocks().into_iter().any(|it| follows(it, next)));
        }
        is_next || self.sites[site].turn == Turn::Closing
    }

    /// Where a site's argument for one of the arrays starts.
    fn root_at(&self, site: usize, array: &Root) -> Vec<Root> {
        let (Root::Parameter(at), [call]) = (array, &self.sites[site].stmt.exprs()[..]) else {
            return vec![array.clone()];
        };
        Vec::from_iter(self.subject.footprints.own().roots(call.operands()[*at]))
    }
}

impl Claim for Division<'_> {
    fn access(
        &self,
        state: &mut Set,
        Access { root, offset, bytes, line, .. }: Access,
    ) -> Result<(), Reason> {
        let is_constant = matches!(root, Root::Global(..))
            && !self.subject.footprints.changes(&root)
            && root.whole(AccessKind::Read).is_some();
        let holds =
            is_constant || self.is_within(state, &root, &[offset.clone(), offset.plus(&bytes)]);
        holds.then_some(()).ok_or(Reason::NoRange { line })
    }

    fn call(&self, state: &mut Set, stmt: &Stmt, arguments: &[Argument]) -> Result<(), Reason> {
        let (line, ends) = (stmt.span.line, self.range.ends(|at| arguments[at].value.clone()));
        let site = self
            .sites
            .iter()
            .position(|it| std::ptr::eq(it.stmt, stmt))
            .ok_or(Reason::Interleaved)?;
        if !state.implies(&self.range.guard(&ends)) {
            return Err(Reason::NoRange { line });
        }
        for (at, (array, bytes)) in self.arrays.iter().enumerate() {
            let start = if let Root::Parameter(it) = array {
                arguments[*it].value.clone()
            } else {
                Term::constant(0)
            };
            let part = [0, 1].map(|it| start.plus(&ends[it].times(*bytes)));
            let [root] = &self.root_at(site, array)[..] else {
                return Err(Reason::NoRange { line });
            };
            if root.is_own() && !self.is_closed_in_time(site) {
                return Err(Reason::LendsLocal { line });
            } else if !root.is_own() && !self.is_within(state, root, &part) {
                return Err(Reason::NoRange { line });
            }
            let changes = |it: &Root| self.subject.footprints.changes(it);
            for earlier in self.sites[site].beside.clone() {
                for (other, (its_array, _)) in self.arrays.iter().enumerate() {
                    let [from, to] = self.handed(earlier, other).map(Term::dim);
                    if (changes(array) || changes(its_array))
                        && self.root_at(earlier, its_array).contains(root)
                        && state.meets(&from.greatest(&part[0]).below(&to.least(&part[1])))
                    {
                        return Err(Reason::Overlap { line });
                    }
                }
            }
            self.handed(site, at)
                .into_iter()
                .zip(&part)
                .for_each(|(dim, end)| ranges::set(state, dim, end));
        }
        Ok(())
    }

    fn changing(&self) -> Vec<Dim> {
        Vec::new()
    }
}
