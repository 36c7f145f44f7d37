//! Proves that each call keeps to a part of each array, and finds the calls whose parts overlap.
//!
//! The function runs once on sets of values, which records its accesses and calls. Then each array
//! starts at its smallest guess, and takes the next until all of them hold together.

use crate::fence::Scans;
use crate::footprint::{Root, Uses};
use crate::parts::{Part, Pitch, Range, Setting};
use crate::ranges::{self, Access, Argument, Arithmetic, Claim, ghost, initial};
use crate::runs::Site;
use crate::{Reason, Subject};
use parac_ir::goals::Turn;
use parac_ir::{Expr, Stmt};
use parac_isl::{Dim, Set, Term};
use std::cell::RefCell;

/// Rows, and bytes within them, each from one term up to another. None is all of an array.
type Area = Option<[[Term; 2]; 2]>;

pub struct Array {
    pub root: Root,
    pub element_bytes: i64,
    pub may_be_anywhere: bool,
}

pub struct Division<'a> {
    pub subject: &'a Subject<'a>,
    pub setting: &'a Setting,
    pub arrays: Vec<Array>,
    pub sites: &'a [Site<'a>],
    pub scans: Option<&'a Scans>,
    pub granule: Option<i64>,
    pub record: RefCell<Record>,
}

#[derive(Default)]
pub struct Record {
    accesses: Vec<(Set, usize, Access)>,
    calls: Vec<Call>,
}

struct Call {
    state: Set,
    /// None if the claim has no sites, since only the parts are asked for.
    site: Option<usize>,
    line: u32,
    arguments: Vec<Argument>,
}

pub struct Proof {
    pub parts: Vec<Part>,
    /// Pairs of an earlier and a later site that one call may both reach.
    pub disjoint: Vec<(usize, usize)>,
    pub overlaps: Vec<(usize, usize)>,
}

fn is_filled(area: &[[Term; 2]; 2]) -> Set {
    area.iter().fold(Set::all(), |all, [from, to]| all.and(&from.below(to)))
}

fn is_within(state: &Set, inner: &Area, outer: &Area) -> bool {
    let (Some(inner), Some(outer)) = (inner, outer) else { return outer.is_none() };
    let state = state.and(&is_filled(inner));
    inner
        .iter()
        .zip(outer)
        .all(|(a, b)| state.implies(&b[0].at_most(&a[0]).and(&a[1].at_most(&b[1]))))
}

fn may_overlap(state: &Set, one: &Area, other: &Area) -> bool {
    let (Some(one), Some(other)) = (one, other) else { return !state.is_empty() };
    let cross = |all: Set, (a, b): (&[Term; 2], &[Term; 2])| {
        all.and(&a[0].below(&b[1])).and(&b[0].below(&a[1]))
    };
    state.meets(&one.iter().zip(other).fold(is_filled(one).and(&is_filled(other)), cross))
}

impl Division<'_> {
    pub fn prove(&self) -> Result<Proof, Reason> {
        let unmade = (0..self.sites.len()).map(|it| Term::dim(self.made(it)));
        let given = self.setting.given(self.subject);
        let given = unmade.fold(given, |all, it| all.and(&it.equals(&Term::constant(0))));
        ranges::prove(self.subject, self, given)?;
        let guesses = (0..self.arrays.len()).map(|it| self.guesses(it));
        let mut guesses = guesses.collect::<Result<Vec<_>, _>>()?;
        loop {
            let parts: Vec<_> = guesses.iter().map(|it| it[0].clone()).collect();
            let Some((array, line)) = self.too_small(&parts)? else {
                return Ok(self.compared(parts));
            };
            guesses[array].remove(0);
            if guesses[array].is_empty() {
                return Err(Reason::NoRange { line });
            }
        }
    }

    /// The unknown that keeps an argument of a site's call. After the last comes [`Self::made`].
    fn kept(&self, site: usize, position: usize) -> Dim {
        ghost(site * (self.subject.function.parameters.len() + 1) + position)
    }

    /// 1 once the call has been made.
    fn made(&self, site: usize) -> Dim {
        self.kept(site, self.subject.function.parameters.len())
    }

    fn position(&self, root: &Root) -> Option<usize> {
        self.arrays.iter().position(|it| it.root == *root)
    }

    /// Moves an area by some bytes.
    fn moved(&self, array: usize, [rows, bytes]: [[Term; 2]; 2], offset: &Term) -> Area {
        let row =
            self.setting.pitch.as_ref().map(|it| it.term().times(self.arrays[array].element_bytes));
        let (down, right) = match row {
            Some(row) => (offset.quotient(&row), offset.remainder(&row)),
            None => (Term::constant(0), offset.clone()),
        };
        Some([rows.map(|it| it.plus(&down)), bytes.map(|it| it.plus(&right))])
    }

    fn touched(&self, array: usize, access: &Access) -> Area {
        let bytes = [Term::constant(0), access.bytes.clone()];
        self.moved(array, [[0, 1].map(Term::constant), bytes], &access.offset)
    }

    fn area(&self, array: usize, part: &Part, value: &dyn Fn(usize) -> Term) -> Area {
        let bytes =
            |it: &Range| it.ends(value).map(|it| it.times(self.arrays[array].element_bytes));
        match part {
            Part::Line(range) => Some([[0, 1].map(Term::constant), bytes(range)]),
            Part::Block { rows, columns } => Some([rows.ends(value), bytes(columns)]),
            Part::Anywhere => None,
        }
    }

    /// What a call with these arguments gets of the memory that it takes for an array.
    fn handed(&self, array: usize, part: &Part, value: &dyn Fn(usize) -> Term) -> Area {
        let area = self.area(array, part, value)?;
        match self.arrays[array].root {
            Root::Parameter(at) => self.moved(array, area, &value(at)),
            _ => Some(area),
        }
    }

    /// The guard's test that these columns lie within a row.
    fn fits(&self, columns: &Range, value: &dyn Fn(usize) -> Term) -> Set {
        match &self.setting.pitch {
            Some(pitch @ Pitch::Fixed(_)) => columns.to.term(value).at_most(&pitch.term()),
            _ => Set::all(),
        }
    }

    fn all_fit(&self, parts: &[Part], value: &dyn Fn(usize) -> Term) -> Set {
        parts.iter().fold(Set::all(), |all, part| match part {
            Part::Block { columns, .. } => all.and(&self.fits(columns, value)),
            _ => all,
        })
    }

    /// The parts that hold all accesses to an array. There is at least one.
    fn guesses(&self, array: usize) -> Result<Vec<Part>, Reason> {
        let (record, ranges) = (self.record.borrow(), &self.setting.ranges);
        let accesses = record.accesses.iter().filter(|it| it.1 == array);
        let accesses =
            Vec::from_iter(accesses.map(|it| (&it.0, self.touched(array, &it.2), it.2.line)));
        let mut line = self.subject.function.span.line;
        // Without rows, only the columns are tested.
        let mut holds = |rows: Option<&Range>, columns: &Range| {
            let own = self.area(array, &Part::Line(columns.clone()), &initial);
            let fits = self.fits(columns, &initial);
            let stray = accesses.iter().find(|(state, touched, _)| {
                let outer = own.clone().zip(touched.clone()).map(|([_, bytes], [row, _])| {
                    [rows.map_or(row, |it| it.ends(&initial)), bytes]
                });
                !is_within(&state.and(&fits), touched, &outer)
            });
            stray.inspect(|it| line = it.2).is_none()
        };
        let mut parts = Vec::new();
        for columns in ranges {
            if !holds(None, columns) {
                continue;
            } else if self.setting.pitch.is_none() {
                parts.push(Part::Line(columns.clone()));
                continue;
            }
            let all = ranges.iter().filter(|rows| holds(Some(rows), columns));
            parts.extend(all.map(|it| Part::Block { rows: it.clone(), columns: columns.clone() }));
        }
        parts.extend(self.arrays[array].may_be_anywhere.then_some(Part::Anywhere));
        if parts.is_empty() { Err(Reason::NoRange { line }) } else { Ok(parts) }
    }

    /// Where a site's argument for one of the arrays may start.
    pub fn roots_at(&self, site: usize, array: &Root) -> Vec<Root> {
        let Root::Parameter(at) = array else { return vec![array.clone()] };
        Vec::from_iter(self.subject.footprints.own().roots(&self.sites[site].arguments[*at]))
    }

    /// An array of which a call gets more than its caller has, and the line of that call.
    fn too_small(&self, parts: &[Part]) -> Result<Option<(usize, u32)>, Reason> {
        let fit = self.all_fit(parts, &initial);
        for Call { state, line, arguments, .. } in &self.record.borrow().calls {
            let (state, line) = (state.and(&fit), *line);
            let value = |at: usize| arguments[at].value.clone();
            for (array, part) in parts.iter().enumerate() {
                let owner = match &self.arrays[array].root {
                    Root::Parameter(at) => arguments[*at].root.as_ref(),
                    root => Some(root),
                };
                if owner.is_some_and(|it| it.is_own() || self.subject.footprints.is_constant(it)) {
                    continue;
                }
                let owner = owner.and_then(|it| self.position(it));
                // Rows of two arrays are the same rows only if they are as long.
                let is_alike = |it: &usize| {
                    self.setting.pitch.is_none()
                        || self.arrays[*it].element_bytes == self.arrays[array].element_bytes
                };
                let owner = owner.filter(is_alike).ok_or(Reason::NoRange { line })?;
                let own = self.area(owner, &parts[owner], &initial);
                if !is_within(&state, &self.handed(array, part, &value), &own) {
                    return Ok(Some((owner, line)));
                } else if !state.implies(&self.all_fit(&parts[array..=array], &value)) {
                    return Ok(Some((array, line)));
                }
            }
        }
        Ok(None)
    }

    fn compared(&self, parts: Vec<Part>) -> Proof {
        let (fit, [mut overlaps, mut disjoint]) =
            (self.all_fit(&parts, &initial), [vec![], vec![]]);
        let changes = |it: usize| self.subject.footprints.changes(&self.arrays[it].root);
        let pairs = (0..parts.len()).flat_map(|a| (0..parts.len()).map(move |b| (a, b)));
        let pairs = Vec::from_iter(pairs.filter(|&(a, b)| changes(a) || changes(b)));
        for Call { state, site, arguments, .. } in &self.record.borrow().calls {
            let Some(site) = site else { continue };
            for earlier in self.sites[*site].beside.clone() {
                let is_made = Term::dim(self.made(earlier)).equals(&Term::constant(1));
                let state = state.and(&fit).and(&is_made);
                let clashes = |&(a, b): &(usize, usize)| {
                    let roots = self.roots_at(*site, &self.arrays[b].root);
                    // The guard bounds columns only in the caller's arrays, not in its own memory.
                    let is_unbounded =
                        self.setting.pitch.is_some() && roots.iter().any(Root::is_own);
                    let one = || self.handed(a, &parts[a], &|at| Term::dim(self.kept(earlier, at)));
                    let other = || self.handed(b, &parts[b], &|at| arguments[at].value.clone());
                    self.roots_at(earlier, &self.arrays[a].root).iter().any(|it| roots.contains(it))
                        && (is_unbounded || may_overlap(&state, &one(), &other()))
                };
                if !state.is_empty() {
                    let list =
                        if pairs.iter().any(clashes) { &mut overlaps } else { &mut disjoint };
                    list.push((earlier, *site));
                }
            }
        }
        Proof { parts, disjoint, overlaps }
    }

    /// The bytes of an array, if the setting leaves no choice.
    fn only_area(&self, array: usize) -> Area {
        let ([range], None) = (&self.setting.ranges[..], &self.setting.pitch) else { return None };
        self.area(array, &Part::Line(range.clone()), &initial)
    }
}

impl Claim for Division<'_> {
    fn access(&self, state: &mut Set, access: Access) -> Result<(), Reason> {
        let refusal = Reason::NoRange { line: access.line };
        if self.subject.footprints.is_constant(&access.root) {
            return Ok(());
        }
        let Some(array) = self.position(&access.root) else {
            let uses = self.subject.footprints.own().uses.get(&access.root);
            return uses.is_some_and(Uses::is_counter).then_some(()).ok_or(refusal);
        };
        if self.arrays[array].may_be_anywhere {
            self.record.borrow_mut().accesses.push((state.clone(), array, access));
            return Ok(());
        }
        // A wrong setting mostly ends here, early in the run.
        let (only, far) = (self.only_area(array), || [0, 1 << 50].map(Term::constant));
        let bound = only.clone().or_else(|| Some([far(), far()]));
        is_within(state, &self.touched(array, &access), &bound).then_some(()).ok_or(refusal)?;
        if only.is_none() {
            self.record.borrow_mut().accesses.push((state.clone(), array, access));
        }
        Ok(())
    }

    fn call(
        &self,
        state: &mut Set,
        (line, written): (u32, &[Expr]),
        arguments: &[Argument],
    ) -> Result<(), Reason> {
        let site = self.sites.iter().position(|it| std::ptr::eq(it.arguments, written));
        if !state.implies(&self.setting.holds(&|at| arguments[at].value.clone())) {
            return Err(Reason::NoRange { line });
        }
        let call = Call { state: state.clone(), site, line, arguments: arguments.to_vec() };
        self.record.borrow_mut().calls.push(call);
        let Some(site) = site else {
            return self.sites.is_empty().then_some(()).ok_or(Reason::Interleaved);
        };
        let values = arguments.iter().map(|it| &it.value);
        if self.sites[site].turn == Turn::Closing {
            *state = state.exists(|it| (ghost(0)..=self.made(site)).contains(&it));
            return Ok(());
        }
        for (at, value) in values.chain([&Term::constant(1)]).enumerate() {
            ranges::set(state, self.kept(site, at), value);
        }
        Ok(())
    }

    fn arithmetic(&self) -> Arithmetic {
        match self.setting.pitch {
            Some(Pitch::Parameter(_) | Pitch::Global(_)) => Arithmetic::Formal,
            _ if self.scans.is_some() => Arithmetic::Modular,
            _ => Arithmetic::Exact,
        }
    }

    fn granule(&self) -> Option<i64> {
        self.granule
    }

    fn kept_accesses(&self) -> usize {
        self.record.borrow().accesses.len()
    }

    fn drop_accesses(&self, from: usize) {
        self.record.borrow_mut().accesses.truncate(from);
    }

    fn fenced(&self, round: &Stmt) -> Option<&Expr> {
        self.scans?.address(round)
    }

    fn assume_within(&self, state: &mut Set, root: Option<Root>, offset: &Term) {
        let root = root.filter(|it| self.scans.is_some_and(|scans| scans.root == *it));
        // The test sees the offset only modulo 2^64.
        let is_small = offset.within(&Term::constant(-1 << 62), &Term::constant(1 << 62));
        if let Some(array) = root.and_then(|it| self.position(&it))
            && state.implies(&is_small)
            && let Some([_, [from, to]]) = self.only_area(array)
        {
            *state = state.and(&offset.within(&from, &to));
        }
    }
}
