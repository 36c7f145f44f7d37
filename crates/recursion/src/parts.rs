//! Guesses at the part of an array that a call keeps to: a range of elements, or a block of rows.
//!
//! Where a variable gives the length of a row, the proof gives it a value so large that no other
//! term reaches it. An offset then shows its row and its column, whatever the real length is.

use crate::Subject;
use crate::footprint::{Root, Uses, content};
use crate::ranges::{self, initial};
use parac_ir::goals::Sum;
use parac_ir::{BinaryOp, ExprKind, Portion, Walk};
use parac_isl::{Set, Term};
use std::collections::BTreeSet;

const LARGEST: i64 = Portion::LARGEST;
const MOST_IN_A_LINE: usize = 5;
const MOST_IN_A_GRID: usize = 9;
/// An array's length may be this many times a parameter, plus a constant.
const MULTIPLES: [(usize, i64); 7] = [(1, 0), (2, -1), (2, 0), (3, 0), (4, 0), (6, 0), (8, 0)];

pub fn times_formal_pitch(term: &Term) -> Term {
    term.times(1 << 62).times(1 << 62).times(1 << 62)
}

pub fn formal_pitch(factor: i64) -> Term {
    times_formal_pitch(&Term::constant(factor))
}

/// Some parameters, by position, and a constant.
#[derive(Clone, Default)]
pub struct Bound(pub Vec<usize>, pub i64);

impl Bound {
    pub fn term(&self, value: &dyn Fn(usize) -> Term) -> Term {
        self.0.iter().fold(Term::constant(self.1), |all, &it| all.plus(&value(it)))
    }

    pub fn sum(&self, subject: &Subject) -> Sum {
        let names = self.0.iter().map(|&it| subject.parameter_name(it)).collect();
        Sum { names, constant: self.1 }
    }
}

#[derive(Clone)]
pub struct Range {
    pub from: Bound,
    pub to: Bound,
}

impl Range {
    fn guesses(integers: &[usize]) -> Vec<Self> {
        let range = |from: &[usize], to: &[usize], beyond| Self {
            from: Bound(from.to_vec(), 0),
            to: Bound(to.to_vec(), beyond),
        };
        let mut all = Vec::new();
        for (at, &low) in integers.iter().enumerate() {
            for &high in &integers[at + 1..] {
                all.extend([0, 1].map(|beyond| range(&[low], &[high], beyond)));
                all.push(range(&[low], &[low, high], 0));
            }
        }
        all.extend(integers.iter().map(|&length| range(&[], &[length], 0)));
        all
    }

    pub fn ends(&self, value: &dyn Fn(usize) -> Term) -> [Term; 2] {
        [self.from.term(value), self.to.term(value)]
    }
}

#[derive(Clone)]
pub enum Part {
    Line(Range),
    Block {
        rows: Range,
        columns: Range,
    },
    /// For an array that is only read, and lies apart from all that is written.
    Anywhere,
}

/// The elements in a row.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pitch {
    Fixed(i64),
    Parameter(usize),
    Global(Root),
}

impl Pitch {
    fn guesses(subject: &Subject) -> BTreeSet<Self> {
        let (own, integers) = (subject.footprints.own(), subject.integers());
        let sites = subject.cycle.sites(subject.function);
        let is_kept = |at: &usize| {
            let var = subject.function.parameters[*at];
            sites.iter().all(|it| it.arguments[*at].as_var() == Some(var))
        };
        let mut all =
            BTreeSet::from_iter(integers.into_iter().filter(is_kept).map(Self::Parameter));
        for (root, uses) in subject.footprints.touched() {
            match (root, &Vec::from_iter(uses.strides.iter().copied())[..]) {
                (_, [.., element @ (2..), row]) if uses.changed().is_some() => {
                    all.insert(Self::Fixed(row / element));
                }
                (Root::Global(_, Some(4 | 8)), _) if !subject.footprints.changes(root) => {
                    all.insert(Self::Global(root.clone()));
                }
                _ => {}
            }
        }
        let mut bodies = subject.footprints.all.iter().map(|it| &it.function.body);
        own.function.body.each_expr(&mut |expr| {
            if let ExprKind::Binary(BinaryOp::Mul, a, b) = &expr.kind {
                all.extend(a.as_int().or(b.as_int()).filter(|it| *it > 16).map(Self::Fixed));
            }
        });
        let multiplies = bodies.any(|body| {
            body.any_expr(|it| match &it.kind {
                ExprKind::Binary(BinaryOp::Mul, a, b) => {
                    it.ty.scalar.is_integer() && a.as_int().or(b.as_int()).is_none()
                }
                ExprKind::Element { stride, .. } => stride.as_int().is_none(),
                _ => false,
            })
        });
        all.retain(|it| multiplies || matches!(it, Self::Fixed(8..)));
        all
    }

    pub fn term(&self) -> Term {
        if let Self::Fixed(count) = self { Term::constant(*count) } else { formal_pitch(1) }
    }

    pub fn sum(&self, subject: &Subject) -> Sum {
        match self {
            Self::Fixed(count) => Sum::constant(*count),
            Self::Parameter(at) => Sum::of(subject.parameter_name(*at)),
            Self::Global(root) => Sum::of(signed_content(root)),
        }
    }
}

/// How the guard reads a global that is an `int` or a `long`.
pub fn signed_content(global: &Root) -> String {
    let Root::Global(name, bytes) = global else { unreachable!("only a global is read so") };
    content(name, if *bytes == Some(4) { "int" } else { "long" })
}

/// What the guard tests of the parameters, and the parts that this suggests.
pub struct Setting {
    /// In each, every bound is at most the next.
    pub ascending: Vec<Vec<Bound>>,
    /// The elements that those bounds leave in the first range, if there is no pitch.
    pub fewest: i64,
    pub pitch: Option<Pitch>,
    /// For the elements, the shortest first; or for the rows and the columns.
    pub ranges: Vec<Range>,
}

impl Setting {
    pub fn lines(subject: &Subject) -> Vec<Self> {
        let integers = Some(subject.integers()).filter(|it| it.len() <= MOST_IN_A_LINE);
        let guesses = Range::guesses(&integers.unwrap_or_default());
        let setting = |range: &Range, least| {
            let Range { from, to } = range.clone();
            let multiple = |(times, beyond): (usize, i64)| Range {
                from: Bound::default(),
                to: Bound(to.0.repeat(times), beyond),
            };
            let ranges = if from.0.is_empty() {
                MULTIPLES.map(multiple).into()
            } else {
                vec![range.clone()]
            };
            let long_enough = vec![Bound(from.0.clone(), least), to, Bound(Vec::new(), LARGEST)];
            Self {
                ascending: vec![vec![Bound::default(), from], long_enough],
                fewest: least,
                pitch: None,
                ranges,
            }
        };
        [0, 1]
            .into_iter()
            .flat_map(|least| guesses.iter().map(move |it| setting(it, least)))
            .collect()
    }

    /// Each index is bounded on its own, or together with the size that the last parameter gives.
    pub fn grids(subject: &Subject) -> Vec<Self> {
        let mut all = Vec::new();
        for pitch in Pitch::guesses(subject) {
            let mut integers = subject.integers();
            integers.retain(|it| pitch != Pitch::Parameter(*it));
            if integers.len() > MOST_IN_A_GRID {
                continue;
            }
            for size in [None].into_iter().chain(integers.iter().skip(1).last().map(Some)) {
                let bounded = |at: &usize| {
                    let with_size = [at].into_iter().chain(size.filter(|it| *it != at));
                    let bounds = [vec![], vec![*at], with_size.copied().collect()];
                    let bounds = bounds.into_iter().map(|it| Bound(it, 0));
                    bounds.chain([Bound(Vec::new(), LARGEST)]).collect()
                };
                let (ascending, pitch) = (integers.iter().map(bounded).collect(), pitch.clone());
                all.push(Self {
                    ascending,
                    fewest: 0,
                    pitch: Some(pitch),
                    ranges: Range::guesses(&integers),
                });
            }
        }
        all
    }

    pub fn holds(&self, value: &dyn Fn(usize) -> Term) -> Set {
        let pairs = self.ascending.iter().flat_map(|it| it.windows(2));
        let bounds = pairs
            .fold(Set::all(), |all, it| all.and(&it[0].term(value).at_most(&it[1].term(value))));
        match self.pitch {
            Some(Pitch::Parameter(at)) => bounds.and(&value(at).equals(&formal_pitch(1))),
            _ => bounds,
        }
    }

    pub fn given(&self, subject: &Subject) -> Set {
        let global = match &self.pitch {
            Some(Pitch::Global(root)) => ranges::stable(subject, root),
            _ => None,
        };
        self.holds(&initial).and(&global.map_or_else(Set::all, |it| it.equals(&formal_pitch(1))))
    }

    /// The bytes of an array's elements.
    pub fn element_bytes(&self, uses: &Uses) -> i64 {
        match (&self.pitch, &Vec::from_iter(uses.strides.iter().copied())[..]) {
            (Some(Pitch::Fixed(count)), &[.., element, row]) if row == count * element => element,
            (_, strides) => strides.last().map_or(1, |it| *it.max(&1)),
        }
    }
}
