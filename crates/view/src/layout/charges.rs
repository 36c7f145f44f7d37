//! The repulsion among all nodes, after Barnes and Hut: a distant box of them pushes as one.

use super::Point;
use std::array::from_fn;

const LEAF_SIZE: usize = 8;
/// A box is distant from a leaf beyond this many times the sum of their radii.
const DISTANT: f64 = 1.1;
/// Within this distance the near push grows faster, which leaves room for shapes and labels.
const CONTACT: f32 = 10.0;

/// A row for each axis, with a number for each body of a leaf.
type Rows = [[f32; LEAF_SIZE]; 3];

#[derive(Clone, Copy)]
struct Body {
    place: Point,
    charge: f64,
    node: usize,
}

/// Its halves follow it in the list, up to `next`.
struct Cell {
    centre: Point,
    charge: f64,
    radius: f64,
    bodies: std::ops::Range<usize>,
    next: usize,
}

pub(super) struct Charges {
    bodies: Vec<Body>,
    cells: Vec<Cell>,
}

impl Charges {
    /// There is at least one node.
    pub fn new(nodes: &[usize], places: &[Point], charges: &[f64]) -> Self {
        let body = |&node: &usize| Body { place: places[node], charge: charges[node], node };
        let mut tree = Self { bodies: nodes.iter().map(body).collect(), cells: Vec::new() };
        tree.divide(0, nodes.len());
        tree
    }

    fn divide(&mut self, from: usize, to: usize) {
        let (at, bodies) = (self.cells.len(), &mut self.bodies[from..to]);
        let charge: f64 = bodies.iter().map(|it| it.charge).sum();
        let centre = bodies.iter().fold(Point::default(), |sum, it| sum + it.place * it.charge);
        let (centre, mut spread, mut reach) = (centre * (1.0 / charge), Point::default(), 0.0_f64);
        for away in bodies.iter().map(|it| it.place - centre) {
            spread = spread + Point(away.0.map(|it| it * it));
            reach = reach.max(away.square());
        }
        self.cells.push(Cell { centre, charge, radius: reach.sqrt(), bodies: from..to, next: 0 });
        if bodies.len() > LEAF_SIZE {
            let axis = (0..3).max_by(|&a, &b| spread.0[a].total_cmp(&spread.0[b])).unwrap_or(0);
            let half = bodies.len() / 2;
            bodies.select_nth_unstable_by(half, |a, b| a.place.0[axis].total_cmp(&b.place.0[axis]));
            self.divide(from, from + half);
            self.divide(from + half, to);
        }
        self.cells[at].next = self.cells.len();
    }

    /// Sets each node's push to the sum of `charge * (near / d² + far / d)` away from each other.
    pub fn push(&self, soft: f64, near: f64, far: f64, pushes: &mut [Point]) {
        let is_leaf = |cell: &Cell| cell.bodies.len() <= LEAF_SIZE;
        for leaf in self.cells.iter().filter(|it| is_leaf(it)) {
            let own = &self.bodies[leaf.bodies.clone()];
            // Single precision in whole rows, so that a leaf's bodies fill vector lanes.
            let lanes = |axis| from_fn(|at| own[at % own.len()].place.0[axis] as f32);
            let ([xs, ys, zs], mut sums): (Rows, Rows) = (from_fn(lanes), Rows::default());
            let [near, far, softness] = [near, far, soft * soft].map(|it| it as f32);
            let mut push = |from: Point, charge: f64| {
                let ([x, y, z], charge) = (from.0.map(|it| it as f32), charge as f32);
                for at in 0..LEAF_SIZE {
                    let (x, y, z) = (xs[at] - x, ys[at] - y, zs[at] - z);
                    let inverse = 1.0 / (x * x + y * y + z * z + softness).sqrt();
                    let near = near * inverse * (1.0 + CONTACT * CONTACT * inverse * inverse);
                    let strength = charge * inverse * inverse * (near + far);
                    sums[0][at] += x * strength;
                    sums[1][at] += y * strength;
                    sums[2][at] += z * strength;
                }
            };
            let mut at = 0;
            while let Some(cell) = self.cells.get(at) {
                let reach = DISTANT * (cell.radius + leaf.radius);
                if (cell.centre - leaf.centre).square() + soft * soft > reach * reach {
                    push(cell.centre, cell.charge);
                } else if is_leaf(cell) {
                    self.bodies[cell.bodies.clone()]
                        .iter()
                        .for_each(|it| push(it.place, it.charge));
                } else {
                    at += 1;
                    continue;
                }
                at = cell.next;
            }
            for (at, body) in own.iter().enumerate() {
                pushes[body.node] = Point(sums.map(|row| row[at].into()));
            }
        }
    }
}
