//! The weights of finite differences, which all come from Lagrange's polynomial.

use crate::mesh::{Axis, Side};

/// A derivative, from the nodes at a range of offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stencil {
    pub degree: usize,
    pub first: i64,
    pub last: i64,
}

impl Stencil {
    pub fn central(degree: usize, order: usize) -> Self {
        let reach = order as i64 / 2;
        Self { degree, first: -reach, last: reach }
    }

    /// A first derivative that leans toward a side.
    pub fn leaning(side: Side, order: usize) -> Self {
        let far = order as i64 / 2 + 1;
        let near = order as i64 - far;
        match side {
            Side::Low => Self { degree: 1, first: -far, last: near },
            Side::High => Self { degree: 1, first: -near, last: far },
        }
    }

    /// For a spacing of 1: whole numbers, which cancel exactly, and what to divide them by.
    pub fn whole_weights(self) -> (Vec<i64>, f64) {
        let nodes: Vec<f64> = (self.first..=self.last).map(|it| it as f64).collect();
        let weights = lagrange(&nodes, 0.0, self.degree);
        let times = |divisor: f64| weights.iter().map(move |it| it * divisor);
        let clears = |divisor: &f64| times(*divisor).all(|it| (it - it.round()).abs() < 1e-7);
        let divisor = (1..).map(f64::from).find(clears).expect("the weights are rational");
        (times(divisor).map(|it| it.round() as i64).collect(), divisor)
    }
}

/// What each node's value adds to a derivative of the polynomial through all of them.
fn lagrange(nodes: &[f64], at: f64, degree: usize) -> Vec<f64> {
    let weight = |&own: &f64| {
        let times_factor = |[value, slope, curvature]: [f64; 3], other: &f64| {
            let (gap, factor) = (own - other, (at - other) / (own - other));
            [value * factor, slope * factor + value / gap, curvature * factor + 2.0 * slope / gap]
        };
        nodes.iter().filter(|&&it| it != own).fold([1.0, 0.0, 0.0], times_factor)[degree]
    };
    nodes.iter().map(weight).collect()
}

/// The value at a node beyond a face. Such nodes mirror the positions of those inside.
pub struct Ghost {
    /// Of the nodes from the face inward.
    pub weights: Vec<f64>,
    /// Of the outward derivative at the face.
    pub slope: f64,
}

impl Ghost {
    /// On the polynomial through the nodes up to `last`.
    pub fn extrapolated(axis: &Axis, side: Side, layer: i64, last: i64) -> Self {
        let weights = lagrange(&depths(axis, side, last), -depth(axis, side, layer), 0);
        Self { weights, slope: 0.0 }
    }

    /// On the polynomial that also has a given slope at the face.
    pub fn sloped(axis: &Axis, side: Side, layer: i64, last: i64) -> Self {
        let (nodes, at) = (depths(axis, side, last), -depth(axis, side, layer));
        // This one is 0 at each node, and has a slope of 1 at the face.
        let bend = at * nodes[1..].iter().map(|it| 1.0 - at / it).product::<f64>();
        let plain = lagrange(&nodes, at, 0).into_iter().zip(lagrange(&nodes, 0.0, 1));
        let weights = plain.map(|(value, slope)| value - bend * slope).collect();
        let unit = (axis.node(axis.end(side) - side.outward()) - axis.node(axis.end(side))).abs();
        Self { weights, slope: -bend * unit }
    }
}

fn depths(axis: &Axis, side: Side, last: i64) -> Vec<f64> {
    (0..=last.min(axis.intervals)).map(|it| depth(axis, side, it)).collect()
}

/// How far a node is from a face, in units of the first cell.
fn depth(axis: &Axis, side: Side, index: i64) -> f64 {
    let end = axis.end(side);
    let distance = |index: i64| axis.node(end - side.outward() * index) - axis.node(end);
    if axis.grading.is_some() { distance(index) / distance(1) } else { index as f64 }
}
