//! Points and directions in space.

use std::f64::consts::PI;
use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point(pub [f64; 3]);

impl Point {
    /// One of `count` that lie evenly on the unit sphere, along a spiral from pole to pole.
    pub fn on_sphere(number: usize, count: usize) -> Self {
        let height = 1.0 - (2 * number + 1) as f64 / count as f64;
        let (sin, cos) = (number as f64 * PI * (3.0 - 5.0_f64.sqrt())).sin_cos();
        let radius = (1.0 - height * height).sqrt();
        Self([radius * cos, height, radius * sin])
    }

    pub fn square(self) -> f64 {
        self.0[0] * self.0[0] + self.0[1] * self.0[1] + self.0[2] * self.0[2]
    }

    pub fn length(self) -> f64 {
        self.square().sqrt()
    }
}

impl Add for Point {
    type Output = Self;
    fn add(self, Self(other): Self) -> Self {
        Self([self.0[0] + other[0], self.0[1] + other[1], self.0[2] + other[2]])
    }
}

impl Sub for Point {
    type Output = Self;
    fn sub(self, Self(other): Self) -> Self {
        Self([self.0[0] - other[0], self.0[1] - other[1], self.0[2] - other[2]])
    }
}

impl Mul<f64> for Point {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        Self([self.0[0] * factor, self.0[1] * factor, self.0[2] * factor])
    }
}
