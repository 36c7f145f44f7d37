//! Each error names its line and its cause.

use crate::run_with;

/// The declarations are on line 2, and the scheme on line 3.
#[track_caller]
fn assert_fails(declarations: &str, scheme: &str, line: usize, parts: &[&str]) {
    let source = format!(
        "CONST n = 16, alpha = 1; SQUARE; VAR u, v; INIT u = x * y;\n{declarations}\nSCHEME; {scheme} END SCHEME;"
    );
    let message = run_with(&source, &[], "-O0").expect_err(&source);
    let is_right = message.starts_with(&format!("test.deq:{line}: "))
        && parts.iter().all(|it| message.contains(it));
    assert!(is_right, "{source}\n{message}");
}

const COLD: &str = "BOUND u = 0 AT all;";
const CLOSED: &str = "BOUND dn(u) = 0 AT all;";

#[test]
fn names_and_syntax() {
    assert_fails("", "u = alhpa;", 3, &["unknown name `alhpa`", "`alpha`?"]);
    assert_fails("", "u = laplace(u);", 3, &["unknown function", "`lapl`?"]);
    assert_fails("", "u = dz(u);", 3, &["unknown function `dz`"]);
    assert_fails("", "u = u − 1;", 3, &["unexpected character", "write `-`"]);
    assert_fails("", "u = v * u;", 1, &["`v` is used, but nothing sets it"]);
    assert_fails("", "alpha = 2;", 3, &["cannot change"]);
    assert_fails("", "PRINT u;", 3, &["varies in space"]);
    assert_fails("", "PRINT u(2, 0);", 3, &["outside the domain"]);
    assert_fails("", "ITER 2.5; END ITER;", 3, &["no count"]);
    assert_fails("", "ITER 2; u = 1;", 3, &["expected `END ITER`"]);
    assert_fails("", "WRITE u TO 'u.jpg';", 3, &[".png"]);
    assert_fails("BUOND u = 0 AT all;", "", 2, &["`BOUND`?"]);
    assert_fails("VAR w", "", 2, &["expected `;`"]);
    assert_fails("VAR x;", "", 2, &["already defined"]);
    assert_fails("CONST k = 1 + x;", "", 2, &["`LET`"]);
    assert_fails("CONST k = 1 / (n - 16);", "", 2, &["NaN or infinite"]);
    assert_fails("BOUND u = sin(t) AT all;", "", 2, &["nothing advances it"]);
}

#[test]
fn sizes_past_the_limits() {
    assert_fails("", &format!("u = {}1;", "(".repeat(10_000)), 3, &["nests more than"]);
    assert_fails("", &format!("u = {}1;", "u + ".repeat(10_000)), 3, &["operators"]);
    assert_fails("", &"ITER 2; ".repeat(10_000), 3, &["nest more than"]);
    let doublings = (1..60).map(|it| format!(", a{it} = a{0} * a{0}", it - 1));
    assert_fails(&format!("LET a0 = u{};", doublings.collect::<String>()), "", 2, &["parts"]);
    let source = "CONST n = 0;\nSQUARE; VAR u; INIT u = x; SCHEME; END SCHEME;";
    for n in [3.6e5, 1e7, 1e30] {
        let message = run_with(source, &[("n", n)], "-O0").unwrap_err();
        assert!(
            message.starts_with("test.deq:2: error: the mesh is too large for memory"),
            "{message}"
        );
    }
}

#[test]
fn boundaries() {
    let (step, solve) = ("ITER 2; u = u + lapl(u); END ITER;", "SOLVE u OF lapl(u) = 1;");
    assert_fails(
        "BOUND u = 0 AT x = 0, x = 1, y = 0;",
        step,
        3,
        &["`u` has no boundary condition at y = 1"],
    );
    assert_fails("BOUND u = 0 AT x = 0 AND y < 0.5;", solve, 3, &["at a part of x = 0"]);
    assert_fails(
        CLOSED,
        "ITER 2; v = lapl(u); u = u - lapl(v); END ITER;",
        3,
        &["`v` has no boundary"],
    );
    assert_fails(CLOSED, "ITER 2; u = u + lapl(u^2); END ITER;", 3, &["of a formula"]);
    assert_fails("", "ITER 2; u = u - dx(u); END ITER;", 3, &["no boundary condition at x = 0"]);
    assert_fails("BOUND dx(u) = 0 AT all;", "", 2, &["across y = 0", "dn(u)"]);
    assert_fails("BOUND dn(u) = 1 AT x < 0.5;", "", 2, &["is a region"]);
    assert_fails("BOUND u = 0 AT x = 0.3;", "", 2, &["no node", "0.3125"]);
    assert_fails("PERIODIC x; BOUND u = 0 AT x = 1;", "", 2, &["periodic"]);
    assert_fails("BOUND u = 0, dn(u) = 1 AT x = 0;", "", 2, &["can have only one"]);
    assert_fails("BOUND u = 1 AT (x - 0.53)^2 + y^2 < 1e-4;", "", 2, &["no node", "finer mesh"]);
    let drift = "ITER 2; u = u - upwind((1 + y) * dx(u)) / 99; END ITER;";
    assert_fails("BOUND u = 0 AT x = 1;", drift, 3, &["no boundary condition at x = 0"]);
    assert_fails("BOUND u = v, v = u + 1 AT all;", "PRINT max(u);", 2, &["circle"]);
}

#[test]
fn solves() {
    assert_fails(COLD, "SOLVE u OF lapl(u) = exp(u);", 3, &["nonlinear", "argument of a function"]);
    assert_fails(COLD, "SOLVE u OF div(u * grad(u)) = 1;", 3, &["nonlinear", "multiplies itself"]);
    assert_fails(
        "BOUND dn(u) = -u^4 AT all;",
        "SOLVE u OF lapl(u) = 1;",
        3,
        &["nonlinear", "BOUND"],
    );
    assert_fails(COLD, "SOLVE u OF lapl(u) + dx(u) = 1 BY 'CG';", 3, &["symmetric"]);
    assert_fails(CLOSED, "SOLVE u OF lapl(u) = 1;", 3, &["singular", "residual stays at 1 "]);
    assert_fails(
        CLOSED,
        "SOLVE u OF lapl(u) + dx(u) = 1 MAXITER 200;",
        3,
        &["singular", "residual"],
    );
    assert_fails(
        COLD,
        "SOLVE u OF lapl(u) = 1 BY 'CG' MAXITER 3;",
        3,
        &["after 3 iterations its residual"],
    );
    assert_fails(COLD, "SOLVE u OF lapl(u) = 1 TOL 1e-20;", 3, &["did not converge", "rounding"]);
    assert_fails(COLD, "SOLVE u OF lapl(u) = 1 / (x - 0.5);", 3, &["NaN or infinite"]);
    assert_fails(COLD, "SOLVE u OF lapl(lapl(u)) = 1;", 3, &["more than a second derivative"]);
    assert_fails(COLD, "SOLVE u OF 1e-170 * lapl(u) = 1e-170;", 3, &["too small"]);
    let resonance = "SOLVE u OF lapl(u) + 8 * n^2 * sin(pi / (2*n))^2 * u = 1 MAXITER 200;";
    assert_fails(COLD, resonance, 3, &["singular", "residual"]);
}

#[test]
fn values_that_are_not_finite() {
    let doubling = "u = 1; ITER 3; ITER UNTIL 0; u = 2 * u; END ITER; END ITER;";
    assert_fails(
        "",
        doubling,
        3,
        &["u became NaN or infinite, at step 1024 ", "at step 1 of", "time step"],
    );
    let late = "ITER 1e9; u = u * 1.01 + step / 1e300; END ITER;";
    assert_fails("", late, 3, &["at step 71333 "]);
    assert_fails("PRECISION SINGLE;", "u = 1e-50 * u;", 3, &["1e-50", "single precision"]);
    assert_fails("", "v = -1; IF v > 0 OR log(v) > 0 THEN END IF;", 3, &["condition"]);
    assert_fails("INIT v = log(x);", "", 2, &["v became NaN"]);
    assert_fails("", "PRINT 1 / min(u);", 3, &["1 / min(u) became NaN"]);
    assert_fails("", "IF max(max(sqrt(u - 1), 0)) > 0 THEN END IF;", 3, &["condition"]);
    assert_fails("", "v = 2; PRINT u(v, 0);", 3, &["outside the domain"]);
}

#[test]
fn a_sudden_nan_is_placed_at_its_step() {
    let clock = "ITER 1e5; t = t + 1; u = u + 1; v = sqrt(20000.5 - t + x / 4) + sqrt(21000 - u);";
    assert_fails(
        "",
        &format!("{clock} END ITER;"),
        3,
        &["v became NaN or infinite, at step 20001 "],
    );
    let printing = format!("{clock} IF mod(step, 10) = 0 THEN PRINT max(v); END IF; END ITER;");
    assert_fails("", &printing, 3, &["v became NaN or infinite, at step 20001 "]);
    let leapfrog = "v = u; ITER 2; ITER 2e4; u, v = 2*u - v + 1 + 0.1 / n^2 * lapl(u) * sqrt(3e4 - t) / 1e3, u; t = t + 1; END ITER; END ITER;";
    assert_fails(COLD, leapfrog, 3, &["u became NaN or infinite, at step 10002 ", "at step 2 of"]);
}

#[test]
fn an_unstable_scheme_fails_before_it_overflows() {
    let heat = "ITER 40; v = u; u = v + 0.3 / n^2 * lapl(v); END ITER;";
    assert_fails(COLD, heat, 3, &["u is unstable", "at step 40 ", "time step"]);
    let wave = "v = u; ITER 20; u, v = 2*u - v + 0.6 / n^2 * lapl(u), u; END ITER;";
    assert_fails(COLD, wave, 3, &["u is unstable", "at step 20 "]);
    let flow = "ITER 60; u = u - 0.9 / n * dx(u); END ITER;";
    assert_fails("PERIODIC x;", flow, 3, &["u is unstable", "at step 60 "]);
}

#[test]
fn single_precision_must_tell_the_nodes_apart() {
    let source = "DOMAIN x = [1e6:1e6 + 1]; MESH x = 100; PRECISION SINGLE;
        SCHEME; PRINT max(x - 1e6); END SCHEME;";
    assert!(run_with(source, &[], "-O0").unwrap_err().contains("cannot tell the nodes of `x`"));
}
