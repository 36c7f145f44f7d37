//! Short spellings for building nests, and the random choices that all shapes share.

use std::ops;

use fastrand::Rng;

use crate::nest::*;

pub struct Builder {
    pub rng: Rng,
    pub element: Element,
    pub growth: Growth,
    pub arrays: Vec<Array>,
    /// How often, in percent, a loop counts down or strides, or a subscript is displaced.
    pub oddity: u32,
}

impl Builder {
    pub fn chance(&mut self, percent: u32) -> bool {
        self.rng.u32(..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.u32(..choices.len() as u32) as usize].clone()
    }

    pub fn array(&mut self, rank: usize) -> ArrayId {
        self.array_of(rank, Contents::Noise)
    }

    pub fn array_of(&mut self, rank: usize, contents: Contents) -> ArrayId {
        self.arrays.push(Array { rank, element: self.element, storage: Storage::Flat, contents });
        ArrayId(self.arrays.len() - 1)
    }

    pub fn scratch(&mut self) -> ArrayId {
        let id = self.array(1);
        if self.chance(60) {
            self.arrays[id.0].storage = Storage::Local;
        }
        id
    }

    /// A new array that is read through these counters, perhaps transposed or displaced.
    pub fn operand(&mut self, counters: &[Counter]) -> Place {
        let mut subscripts: Vec<_> = counters.iter().map(|&c| self.subscript(c)).collect();
        if self.chance(30) {
            subscripts.reverse();
        }
        Place::Element(self.array(counters.len()), subscripts)
    }

    pub fn subscript(&mut self, counter: Counter) -> Subscript {
        if !self.chance(self.oddity) {
            return counter + 0;
        }
        let shifted = counter + self.rng.i32(-(counter.low as i32)..=2);
        let (edge, order) = (self.edge(counter), self.order());
        self.pick(&[
            shifted,
            shifted,
            shifted,
            edge,
            Subscript::Reversed(counter),
            Subscript::Doubled(counter),
            Subscript::Strided(counter),
            Subscript::Indirect(counter, order),
        ])
    }

    /// A neighbour that exists at the ends of the range too.
    fn edge(&mut self, counter: Counter) -> Subscript {
        let edge = self.pick(&[Edge::Clamp, Edge::Remainder, Edge::Wrap]);
        Subscript::Neighbour(counter, self.pick(&[-1, 1]), edge)
    }

    pub fn order(&mut self) -> Order {
        self.pick(&[Order::Shuffled, Order::Shuffled, Order::OneRepeat, Order::Sorted, Order::Any])
    }

    pub fn part(&mut self, outer: Counter) -> Part {
        let band = Part::Band(outer, self.pick(&[1, 2, 5, 20]));
        self.pick(&[
            Part::Below(outer),
            Part::UpTo(outer),
            Part::From(outer),
            Part::Above(outer),
            band,
        ])
    }

    pub fn over(&mut self, counter: Counter, body: Vec<Stmt>) -> Stmt {
        self.over_part(counter, Part::All, body)
    }

    pub fn over_part(&mut self, counter: Counter, part: Part, body: Vec<Stmt>) -> Stmt {
        let direction = if self.chance(self.oddity) { Direction::Down } else { Direction::Up };
        let step = if self.chance(self.oddity / 2) { self.rng.u32(2..=3) } else { 1 };
        Stmt::For(Header { counter, part, direction, step }, body)
    }

    /// A perfect nest, the first counter outermost.
    pub fn over_all(&mut self, counters: &[Counter], body: Vec<Stmt>) -> Vec<Stmt> {
        counters.iter().rev().fold(body, |body, &counter| vec![self.over(counter, body)])
    }
}

/// Counters over whole sizes, named `i`, `j`, `k`, `l` in turn.
pub fn counters<const COUNT: usize>(sizes: [Size; COUNT]) -> [Counter; COUNT] {
    std::array::from_fn(|name| Counter { name, size: sizes[name], low: 0, high: 0 })
}

pub const SUM: Place = Place::Scalar(Variable::Sum);
pub const TEMP: Place = Place::Scalar(Variable::Temp);
pub const CARRY: Place = Place::Scalar(Variable::Carry);
pub const BEST: Place = Place::Scalar(Variable::Best);

pub const TIME: Counter = Counter { name: 4, size: Size::Steps, low: 0, high: 0 };

impl ArrayId {
    pub fn at(self, counters: &[Counter]) -> Place {
        Place::Element(self, counters.iter().map(|&counter| counter + 0).collect())
    }

    pub fn index(self, subscripts: &[Subscript]) -> Place {
        Place::Element(self, subscripts.to_vec())
    }
}

impl Place {
    pub fn get(&self) -> Expr {
        Expr::Load(self.clone())
    }

    pub fn set(&self, value: Expr) -> Stmt {
        Stmt::Assign(self.clone(), None, value)
    }

    pub fn update(&self, operator: Operator, value: Expr) -> Stmt {
        Stmt::Assign(self.clone(), Some(operator), value)
    }
}

impl Expr {
    pub fn below(self, other: Self) -> Condition {
        Condition::Compare(Relation::Less, self.into(), other.into())
    }

    pub fn min(self, other: Self) -> Self {
        self.clone().below(other.clone()).choose(self, other)
    }

    pub fn max(self, other: Self) -> Self {
        other.clone().below(self.clone()).choose(self, other)
    }

    /// A fraction of the value.
    pub fn scaled(self, tenths: u32) -> Self {
        Self::Binary(Operator::Scale, self.into(), Self::Constant(tenths).into())
    }
}

impl Condition {
    pub fn choose(self, yes: Expr, no: Expr) -> Expr {
        Expr::Select(self, yes.into(), no.into())
    }

    pub fn then(self, body: Vec<Stmt>) -> Stmt {
        Stmt::If(self, body, Vec::new())
    }
}

impl ops::Add<i32> for Counter {
    type Output = Subscript;

    fn add(self, shift: i32) -> Subscript {
        assert!(shift >= -(self.low as i32), "the subscript could be negative");
        Subscript::Shifted(self, shift)
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident, $operator:ident) => {
        impl ops::$trait for Expr {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::Binary(Operator::$operator, Box::new(self), Box::new(other))
            }
        }
    };
}

operator!(Add, add, Add);
operator!(Sub, sub, Subtract);
operator!(Mul, mul, Multiply);
operator!(Div, div, Divide);
