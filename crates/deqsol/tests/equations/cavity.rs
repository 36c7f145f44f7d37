//! The example against tables I and II of Ghia, Ghia and Shin, "High-Re solutions for
//! incompressible flow using the Navier-Stokes equations and a multigrid method", Journal of
//! Computational Physics 48 (1982), at a Reynolds number of 100.

use crate::{numbers_in, run_with};

/// The node among 128 intervals, and the velocity across the centre line there.
#[rustfmt::skip]
const U: [(usize, f64); 15] = [
    (7, -0.03717), (8, -0.04192), (9, -0.04775), (13, -0.06434), (22, -0.10150), (36, -0.15662),
    (58, -0.21090), (64, -0.20581), (79, -0.13641), (94, 0.00332), (109, 0.23151), (122, 0.68717),
    (123, 0.73722), (124, 0.78871), (125, 0.84123),
];
#[rustfmt::skip]
const V: [(usize, f64); 15] = [
    (8, 0.09233), (9, 0.10091), (10, 0.10890), (12, 0.12317), (20, 0.16077), (29, 0.17507),
    (30, 0.17527), (64, 0.05454), (103, -0.24533), (110, -0.22445), (116, -0.16914),
    (121, -0.10313), (122, -0.08864), (123, -0.07391), (124, -0.05906),
];

#[test]
fn the_centre_lines_have_the_published_velocities() {
    let example = include_str!("../../../../examples/equations/cavity.deq");
    let output = run_with(&example.replace("WRITE", "# WRITE"), &[("n", 48.0)], "-O1").unwrap();
    let rows = Vec::from_iter(output.lines().map(numbers_in));
    for (column, published) in [(1, U), (2, V)] {
        for (node, velocity) in published {
            let found = rows[node - 1][column];
            assert!((found - velocity).abs() < 0.01, "{found} for {velocity} at node {node}");
        }
    }
}
