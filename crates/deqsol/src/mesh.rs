//! The nodes: a product of one to three axes.

use crate::expr::{Expr, Operation, Relation};

/// A value within this share of a cell from a node means that node.
const ROUNDING: f64 = 1e-6;
/// A search through more nodes would hold up the translation.
const MOST_SEARCHED: usize = 300_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Low,
    High,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Face {
    pub axis: usize,
    pub side: Side,
}

pub struct Axis {
    pub name: String,
    pub low: f64,
    pub high: f64,
    pub intervals: i64,
    /// Nodes lie at equal steps of this function's argument, which is coordinate 0.
    pub grading: Option<Expr>,
    /// Its last node is its first.
    pub is_periodic: bool,
}

#[derive(Default)]
pub struct Mesh {
    pub axes: Vec<Axis>,
}

impl Side {
    pub fn outward(self) -> i64 {
        match self {
            Self::Low => -1,
            Self::High => 1,
        }
    }
}

impl Face {
    pub fn both(axis: usize) -> [Self; 2] {
        [Side::Low, Side::High].map(|side| Self { axis, side })
    }
}

impl Axis {
    /// The mean, if it is graded.
    pub fn spacing(&self) -> f64 {
        (self.high - self.low) / self.intervals as f64
    }

    pub fn last_distinct(&self) -> i64 {
        self.intervals - i64::from(self.is_periodic)
    }

    pub fn end(&self, side: Side) -> i64 {
        if side == Side::Low { 0 } else { self.intervals }
    }

    /// The translation computes the same, operation by operation.
    pub fn node(&self, index: i64) -> f64 {
        let width = self.high - self.low;
        let even = self.low + width * index as f64 / self.intervals as f64;
        match &self.grading {
            _ if index == self.intervals => self.high,
            Some(grading) if index > 0 => {
                let [first, last, own] = [self.low, self.high, even]
                    .map(|it| grading.evaluate(&[it]).unwrap_or(f64::NAN));
                self.low + width * (own - first) / (last - first)
            }
            _ => even,
        }
    }

    pub fn nearest(&self, value: f64) -> i64 {
        let (mut below, mut above) = (0, self.intervals);
        while above - below > 1 {
            let middle = (below + above) / 2;
            *(if self.node(middle) <= value { &mut below } else { &mut above }) = middle;
        }
        if value - self.node(below) <= self.node(above) - value { below } else { above }
    }

    /// The node that differs from a value only by rounding.
    pub fn node_at(&self, value: f64) -> Option<i64> {
        let index = self.nearest(value);
        let cell = (self.node((index - 1).abs()) - self.node(index)).abs();
        ((self.node(index) - value).abs() <= ROUNDING * cell).then_some(index)
    }
}

impl Mesh {
    pub fn dimensions(&self) -> usize {
        self.axes.len()
    }

    pub fn nodes(&self) -> f64 {
        self.axes.iter().map(|it| it.intervals as f64 + 1.0).product()
    }

    pub fn is_graded(&self) -> bool {
        self.axes.iter().any(|it| it.grading.is_some())
    }

    /// A periodic axis has none.
    pub fn faces(&self) -> impl Iterator<Item = Face> {
        (0..self.dimensions()).filter(|&it| !self.axes[it].is_periodic).flat_map(Face::both)
    }

    pub fn position(&self, face: Face) -> f64 {
        let axis = &self.axes[face.axis];
        axis.node(axis.end(face.side))
    }

    /// The condition that holds on a face.
    pub fn on(&self, face: Face) -> Expr {
        let sides = vec![Expr::Coordinate(face.axis), Expr::Number(self.position(face))];
        Expr::Apply(Operation::Compare(Relation::Equal), sides)
    }

    pub fn describe(&self, face: Face) -> String {
        format!("{} = {}", self.axes[face.axis].name, self.position(face))
    }

    /// Whether a condition is known to hold at each node of a face.
    pub fn holds_on(&self, face: Face, condition: &Expr) -> bool {
        self.points(Some(face)).all(|it| condition.evaluate(&it).is_some_and(|it| it != 0.0))
    }

    /// Whether a condition is known to hold at no node of a face, or of a mesh that is not large.
    pub fn misses(&self, face: Option<Face>, condition: &Expr) -> bool {
        self.points(face).size_hint().0 <= MOST_SEARCHED
            && self.points(face).all(|it| condition.evaluate(&it) == Some(0.0))
    }

    /// The coordinates of the distinct nodes of a face, or of all.
    fn points(&self, face: Option<Face>) -> impl Iterator<Item = Vec<f64>> {
        let end = move |axis: usize| face.filter(|it| it.axis == axis);
        let count = move |axis: usize| end(axis).map_or(self.axes[axis].last_distinct() + 1, |_| 1);
        (0..(0..self.dimensions()).map(count).product()).map(move |mut rest: i64| {
            let coordinate = |(number, axis): (usize, &Axis)| {
                let index = rest % count(number);
                rest /= count(number);
                end(number).map_or_else(|| axis.node(index), |it| self.position(it))
            };
            self.axes.iter().enumerate().map(coordinate).collect()
        })
    }
}
