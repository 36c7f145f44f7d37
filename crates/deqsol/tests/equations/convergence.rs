//! Each source prints a name and an error a line. Twice the intervals must shrink it by the order.

use crate::{numbers_in, printed};

/// How far below its order an error may fall on these small meshes, as a share of the order.
const SLACK: f64 = 0.12;

#[track_caller]
fn assert_order(source: &str, order: f64, n: f64, others: &[(&str, f64)]) {
    let [coarse, fine] = [n, 2.0 * n].map(|n| printed(source, &[&[("n", n)], others].concat()));
    let observed = |(coarse, fine): (&str, &str)| {
        let order = (numbers_in(coarse)[0] / numbers_in(fine)[0]).abs().log2();
        (order, format!("{fine}: order {order:.2}"))
    };
    let all = Vec::from_iter(coarse.lines().zip(fine.lines()).map(observed));
    let holds = !all.is_empty() && all.iter().all(|it| it.0 >= order * (1.0 - SLACK));
    assert!(holds, "with {others:?}: {:#?}", Vec::from_iter(all.iter().map(|it| &it.1)));
}

/// On a uniform and on a graded mesh.
#[track_caller]
fn assert_each_order(source: &str, sizes: [f64; 3]) {
    let graded = source.replace("x = n,", "x = n GRADED exp(x / 3),");
    assert_ne!(graded, source);
    for (order, n) in [2.0, 4.0, 8.0].into_iter().zip(sizes) {
        for source in [source, &graded] {
            assert_order(source, order, n, &[("p", order)]);
        }
    }
}

#[test]
fn operators() {
    let source = "CONST n = 0, p = 0; ORDER p; DOMAIN x = [0:1], y = [-1:0], z = [0:0.5];
        MESH x = n, y = n, z = n; VAR u, c;
        LET f = exp(3*x - 2*y + 4*z), k = 2 + x*y + z, inside = NOT all;
        INIT u = f, c = k;
        LET flow = (29*k + 3*y - 2*x + 4) * f;
        SCHEME;
          PRINT 'dx', max(abs(dx(u) - 3*f) / f);
          PRINT 'dy', max(abs(dy(u) + 2*f) / f);
          PRINT 'dz', max(abs(dz(u) - 4*f) / f);
          PRINT 'dxx', max(abs(dxx(u) - 9*f) / f);
          PRINT 'dyy', max(abs(dyy(u) - 4*f) / f);
          PRINT 'dzz', max(abs(dzz(u) - 16*f) / f);
          PRINT 'dxy', max(abs(dxy(u) + 6*f) / f);
          PRINT 'lapl', max(abs(lapl(u) - 29*f) / f);
          PRINT 'product', max(abs(dy(u * c) - (x - 2*k) * f) / f);
          PRINT 'div of a formula', max(inside * abs(div(k * grad(u)) - flow) / f);
          PRINT 'div of a field', max(inside * abs(div(c * grad(u)) - flow) / f);
          PRINT 'point', u(1, -0.5 - 0.5 / n, 0.5) - exp(6 + 1 / n);
        END SCHEME;";
    // On a finer mesh, rounding would hide the errors of order 8.
    assert_each_order(source, [16.0, 16.0, 10.0]);
}

#[test]
fn integrals() {
    let source = "CONST n = 0, p = 0; ORDER p; DOMAIN x = [0:1], y = [0:1]; MESH x = n, y = n;
        SCHEME; PRINT 'integral', 64 * integral(exp(8*x + 8*y)) / (exp(8) - 1)^2 - 1; END SCHEME;";
    assert_each_order(source, [16.0, 100.0, 64.0]);
}

#[test]
fn upwind_differences() {
    let source = "CONST n = 0, p = 0; DOMAIN x = [0:1], y = [0:1]; MESH x = n, y = n GRADED exp(y);
        PERIODIC x; VAR u; INIT u = sin(2*pi*x) * exp(y); LET a = cos(2*pi*x), b = y - 0.5;
        SCHEME;
          PRINT 'along x', max(abs(upwind(a * dx(u), p) - 2*pi * a^2 * exp(y)));
          PRINT 'along y', max(abs(upwind(-dy(u) * b, p) + b * u));
        END SCHEME;";
    for order in [1.0, 2.0, 3.0] {
        assert_order(source, order, 24.0, &[("p", order)]);
    }
}

#[test]
fn kinds_of_boundary() {
    let source = "CONST n = 0, p = 0; ORDER p; DOMAIN x = [0:1], y = [0:1]; MESH x = n, y = n;
        VAR a, b, c, d;
        LET f = exp(3*x - 2*y), k = 1 + x + y^2;
        BOUND a = f, b = f, c = f, d = f AT all;
        BOUND dx(b) = 3*f AT x = 0, x = 1;
        BOUND dy(b) = -2*f AT y = 0;
        BOUND dn(c) + (1 + y) * c = (4 + y) * f AT x = 1;
        BOUND 2*dy(c) - c = -5*f AT y = 0;
        BOUND k * dx(d) = 3 * k * f AT x = 1;
        BOUND dn(d) = 2*f AT y = 0;
        SCHEME;
          SOLVE a OF lapl(a) = 13*f TOL 2e-13;
          SOLVE b OF lapl(b) = 13*f TOL 2e-13;
          SOLVE c OF lapl(c) = 13*f TOL 2e-13;
          SOLVE d OF div(k * grad(d)) = (13*k + 3 - 4*y) * f TOL 2e-13;
          PRINT 'Dirichlet', max(abs(a - f));
          PRINT 'Neumann', max(abs(b - f));
          PRINT 'Robin', max(abs(c - f));
          PRINT 'a flow through a material', max(abs(d - f));
        END SCHEME;";
    assert_each_order(source, [16.0, 32.0, 12.0]);
}

#[test]
fn periodic_boundaries() {
    let source = "CONST n = 0, p = 0; ORDER p; SQUARE; PERIODIC x, y; VAR u, v;
        LET f = sin(2*pi*x + 1) * cos(2*pi*y), k = 2 + sin(2*pi*y);
        SCHEME;
          SOLVE u OF -lapl(u) = 8 * pi^2 * f;
          SOLVE v OF v - div(k * grad(v))
            = (1 + 8 * pi^2 * k) * f + 4 * pi^2 * cos(2*pi*y) * sin(2*pi*y) * sin(2*pi*x + 1);
          PRINT 'floating', max(abs(u - f));
          PRINT 'material', max(abs(v - f));
          PRINT 'across the seam', u(-0.5 / n, 1) - sin(1 - pi / n);
        END SCHEME;";
    for order in [2.0, 4.0, 8.0] {
        assert_order(source, order, 15.0, &[("p", order)]);
    }
}

#[test]
fn boundaries_that_change_in_time() {
    let source = "CONST n = 0, dt = 0.2 / n^2; DOMAIN x = [0:1], y = [0:1]; MESH x = n, y = n;
        VAR a, b, c, known; LET f = exp(x - y + 2*t);
        INIT a = f, b = f, c = f;
        BOUND a = f, b = f, c = f AT all;
        BOUND dn(b) = f, dn(c) = f AT x = 1;
        BOUND dn(b) + b = 2*f AT y = 0;
        SCHEME;
          ITER n^2;
            a, b = a + dt * lapl(a), b + dt * lapl(b);
            t = t + dt;
          END ITER;
          PRINT 'Dirichlet', max(abs(a - f));
          PRINT 'Neumann and Robin', max(abs(b - f));
          t = 0;
          ITER n;
            known = c + 0.1 / n * lapl(c);
            t = t + 0.2 / n;
            SOLVE c OF c - 0.1 / n * lapl(c) = known;
          END ITER;
          PRINT 'Crank-Nicolson', max(abs(c - f));
        END SCHEME;";
    assert_order(source, 2.0, 10.0, &[]);
}

#[test]
fn the_edge_of_a_region_is_a_staircase() {
    let source = "CONST n = 0; DOMAIN x = [-1:1], y = [-1:1]; MESH x = n, y = n; VAR u;
        REGION disc = x^2 + y^2 < 0.9^2; BOUND u = 0 AT NOT disc;
        SCHEME;
          SOLVE u OF -lapl(u) = 4;
          PRINT 'disc', integral(disc * abs(u - (0.81 - x^2 - y^2)));
        END SCHEME;";
    assert_order(source, 1.0, 50.0, &[]);
}
