//! `SOLVE`, on equations whose differences are exact, so that only the solver can be wrong.

use crate::{assert_near, printed};

#[test]
fn all_methods_agree() {
    let source = "CONST n = 13; DOMAIN x = [0:1], y = [0:2]; MESH x = n GRADED x^2 + x, y = n + 3;
        VAR u; LET f = x^2 + y^2;
        BOUND u = f AT all; BOUND dn(u) + u = 2 + f AT x = 1; BOUND dy(u) = 0 AT y = 0 AND x > 0.4;
        SCHEME;
          SOLVE u OF -lapl(u) = -4 BY 'CG' TOL 1e-12; PRINT max(abs(u - f)); u = 1e6;
          SOLVE u OF lapl(u) = 4 BY 'BiCGSTAB' TOL 1e-12; PRINT max(abs(u - f)); u = 0;
          SOLVE u OF dx(dx(u)) + dyy(u) + 5 * u = 4 + 5 * f BY 'MG' TOL 1e-12; PRINT max(abs(u - f)); u = 0;
          SOLVE u OF (1 + x) * lapl(u) - 40 * dy(u) + dxy(u) = 4 + 4*x - 80*y TOL 1e-12; PRINT max(abs(u - f));
        END SCHEME;";
    assert_near(source, &[], &[0.0; 4], 1e-8);
}

#[test]
fn the_tolerance_bounds_the_residual() {
    let source =
        "CONST n = 20; DOMAIN x = [0:1], y = [0:1]; MESH x = n GRADED exp(3*x), y = n; VAR u;
        BOUND dn(u) = 0 AT all; LET f = exp(x * y);
        SCHEME;
          SOLVE u OF u - lapl(u) = f BY 'CG' TOL 1e-4;
          PRINT log10(norm(f - u + lapl(u)) / norm(f));
        END SCHEME;";
    assert_near(source, &[], &[-4.5], 0.5);
}

#[test]
fn multigrid_takes_no_more_iterations_on_a_finer_mesh() {
    let meshes = [
        ("x = [0:1]; MESH x = n", [50.0, 5001.0]),
        ("x = [0:1], y = [0:1]; MESH x = n, y = n", [16.0, 151.0]),
        ("x = [0:1], y = [0:1], z = [0:1]; MESH x = n, y = n, z = n; PERIODIC y", [8.0, 29.0]),
    ];
    for (mesh, sizes) in meshes {
        let source = format!(
            "CONST n = 0; DOMAIN {mesh}; VAR u; BOUND dn(u) = 0 AT all; BOUND u = 0 AT x = 0;
            SCHEME; SOLVE u OF -lapl(u) = 2 TOL 1e-7 MAXITER 14; PRINT max(abs(u - x * (2 - x))); END SCHEME;"
        );
        sizes.iter().for_each(|&n| assert_near(&source, &[("n", n)], &[0.0], 1e-6));
    }
}

#[test]
fn a_wall_of_two_materials_is_exact() {
    let source = "CONST n = 30; DOMAIN x = [0:1]; MESH x = n; VAR u;
        REGION brick = x < 0.3; LET k = IF brick THEN 1 ELSE 1000;
        BOUND u = 0 AT x = 0; BOUND k * dx(u) = 2 AT x = 1;
        SCHEME; SOLVE u OF div(k * grad(u)) = 0; PRINT u(0.3), u(1); END SCHEME;";
    assert_near(source, &[], &[0.6, 0.6014], 1e-8);
}

#[test]
fn nothing_flows_into_an_insulated_region() {
    let source = "CONST n = 20; SQUARE; VAR u, before;
        REGION rock = (x - 0.5)^2 + y^2 < 0.2; INIT u = exp(x + y);
        BOUND dn(u) = 0 AT all, rock;
        SCHEME;
          before = integral(u);
          ITER 30; u = u + 1e-4 * div((1 + u / 4) * grad(u)); END ITER;
          PRINT integral(u) - before;
          SOLVE u OF u - 1e4 * lapl(u) = before / integral(NOT rock) TOL 1e-7;
          PRINT integral(u) - before, u(0.5, 0.1);
        END SCHEME;";
    assert_near(source, &[], &[0.0; 3], 1e-7);
}

#[test]
fn single_precision_solves_as_far_as_it_can() {
    let source = "CONST n = 64; SQUARE; PRECISION single; VAR u, third; BOUND u = x^2 AT all;
        SCHEME; SOLVE u OF lapl(u) = 2; third = 1 / 3 + 0 * x; PRINT max(abs(u - x^2)) < 1e-4, max(third); END SCHEME;";
    assert_eq!(printed(source, &[]), "1 0.3333333432674408\n");
}

#[test]
fn a_solution_may_decay_to_nothing() {
    let source = "CONST n = 8; SQUARE; VAR u, old; INIT u = 1; BOUND u = 0 AT all;
        SCHEME; ITER 200; old = u; SOLVE u OF u - 10 * lapl(u) = old; END ITER; PRINT max(abs(u)); END SCHEME;";
    assert_near(source, &[], &[0.0], 1e-130);
}

#[test]
fn short_time_steps_do_not_stand_still() {
    let source = |precision, tolerance| {
        format!(
            "CONST n = 8; SQUARE; PRECISION {precision}; VAR u, old;
            INIT u = 300 + sin(pi*x) * sin(pi*y); BOUND u = 300 AT all;
            SCHEME; ITER 400; old = u; SOLVE u OF u - 2.5e-5 * lapl(u) = old {tolerance}; END ITER; PRINT max(u); END SCHEME;"
        )
    };
    assert_near(&source("SINGLE", ""), &[], &[300.823], 0.01);
    assert_near(&source("DOUBLE", "TOL 1e-5"), &[], &[300.823], 0.001);
}

#[test]
fn large_coefficients_do_not_drown_the_others() {
    let contrast = "CONST n = 32; SQUARE; VAR u; LET k = IF x < 0.5 THEN 1e10 ELSE 1;
        BOUND dn(u) = 0 AT all; BOUND u = 1 - x AT x = 0, x = 1;
        SCHEME; SOLVE u OF div(k * grad(u)) = 0 BY 'CG'; PRINT u(0.75, 0.5); END SCHEME;";
    assert_near(contrast, &[], &[0.5], 1e-7);
    let penalty = "CONST n = 32; SQUARE; VAR u; LET f = 1 + x^2 + y^2;
        BOUND u = f AT all; BOUND dn(u) + 1e12 * (u - f) = 0 AT x = 0;
        SCHEME; SOLVE u OF lapl(u) = 4; PRINT max(abs(u - f)); END SCHEME;";
    assert_near(penalty, &[], &[0.0], 1e-7);
}

#[test]
fn small_units_give_the_same_solution() {
    let source = "DOMAIN x = [0:1]; MESH x = 8; PRECISION SINGLE; VAR u; BOUND u = 0 AT all;
        SCHEME; SOLVE u OF -1e-36 * lapl(u) = 8e-36; PRINT max(u); END SCHEME;";
    assert_near(source, &[], &[1.0], 1e-3);
}

#[test]
fn sources_that_balance_in_theory_have_a_solution() {
    let source = "CONST n = 32, p = 2; SQUARE; ORDER p; VAR u; BOUND dn(u) = 0 AT all;
        LET f = x^4 / 12 - x^2 / 6 + exp(y) - y - (exp(1) - 1) * y^2 / 2;
        SCHEME;
          SOLVE u OF lapl(u) = x^2 - 1/3 + exp(y) - exp(1) + 1;
          PRINT max(abs(u - f + integral(f)));
        END SCHEME;";
    assert_near(source, &[], &[0.0], 4e-4);
    assert_near(source, &[("p", 4.0)], &[0.0], 1e-6);
}

#[test]
fn a_flow_may_outweigh_diffusion() {
    let source = "CONST n = 100; DOMAIN x = [0:1]; MESH x = n; VAR u; BOUND u = 1 AT x = 0;
        SCHEME;
          SOLVE u OF dx(u) + u = 0; PRINT u(1); u = 0;
          SOLVE u OF upwind(2 * dx(u), 2) + 2 * u = 0 MAXITER 50; PRINT u(1);
        END SCHEME;";
    assert_near(source, &[], &[(-1f64).exp(); 2], 1e-4);
}
