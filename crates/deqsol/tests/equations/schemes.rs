//! Assignments, loops and the moments at which conditions hold.

use crate::{assert_near, numbers_in, printed};

#[test]
fn loops_nest_and_branch() {
    let source =
        "\u{feff}prog control;\r\nconst n = 4, tol = 0.5, dx = 2; SQUARE; var count, end, α;
        scheme;
          Iter 3;
            iter until step >= dx; count = count + 1; end iter;
            if mod(step, 2) = 0 then print 'even', step; else; end = end + step; end if;
          end iter;
          iter 0; count = 100; end iter;
          iter 1e6 until α > tol; α = α + 0.125; end iter;
          iter count - 4; count, end = end, count; end iter;
          print count, end, α, -2^2, 2^-1, IF 0 < α < 1 THEN 1d1 ELSE 0, '100% \"sure\"??/';
          print sum(1), norm(2), min(x - y), max(x, y, 2)(1, 1), integral(x <= 0.5);
        end scheme; end prog";
    let expected = "even 2\n6 4 0.625 -4 0.5 10 100% \"sure\"??/\n25 10 -1 2 0.625\n";
    assert_eq!(printed(source, &[]), expected);
}

#[test]
fn the_right_side_is_read_before_any_node_is_written() {
    let source = "DOMAIN x = [0:4]; MESH x = 4; VAR u, v; INIT u = x = 2, v = x;
        BOUND u = 0 AT all;
        SCHEME;
          u, v = u + dxx(u) + v, u;
          PRINT u(0), u(1), u(2), u(3), v(2), v(4);
        END SCHEME;";
    assert_near(source, &[], &[0.0, 2.0, 1.0, 4.0, 1.0, 0.0], 0.0);
}

#[test]
fn later_conditions_override_earlier_ones() {
    let source = "CONST n = 10; SQUARE; VAR u; INIT u = 9;
        BOUND u = 1 AT all; BOUND u = 2 AT y = 1; BOUND u = 3 AT x = 0 AND 0.3 <= y <= 0.7;
        BOUND dn(u) = 0 AT x = 1; BOUND u = 4 + t AT x = 0.3 AND y = 0.3;
        SCHEME;
          t = 1;
          PRINT u(0, 0), u(0, 1), u(0, 0.3), u(0, 0.7), u(0, 0.8), u(1, 0.5), u(1, 0), u(0.3, 0.3);
        END SCHEME;";
    assert_near(source, &[], &[1.0, 2.0, 3.0, 3.0, 1.0, 9.0, 1.0, 5.0], 1e-14);
}

/// Each way to write it takes another way through the translator. The last makes real copies.
#[test]
fn leapfrog_gives_the_same_however_it_is_written() {
    let new = "2*u - old + 1e-3 * lapl(u)";
    let bodies = [
        format!("u, old = {new}, u;"),
        format!("next = {new}; old = u; u = next;"),
        format!("IF step > 0 THEN u, old = {new}, u; END IF;"),
        format!("next = {new}; old = u + 0 * t + t; u = next + t;"),
    ];
    for (value, steps) in [("1 + y", 7), ("1 + y", 0), ("s", 4)] {
        let source = |body: &String| {
            format!(
                "CONST n = 8; SQUARE; VAR u, old, next, s; INIT u = x*y, old = 5*x, t = 0;
                BOUND u = {value} AT all; BOUND dn(u) = 1 AT x = 1;
                SCHEME; ITER {steps}; s = s + 1; {body} END ITER; PRINT sum(u), sum(old); END SCHEME;"
            )
        };
        let all = bodies.each_ref().map(|it| printed(&source(it), &[]));
        assert!(all.iter().all(|it| *it == all[3]), "{all:?}");
    }
}

#[test]
fn waves_of_a_high_order_do_not_grow() {
    let source = "CONST n = 30; DOMAIN x = [0:1]; MESH x = n; ORDER 8; VAR u, old;
        INIT u = x < 0.3, old = u; BOUND u = 0 AT x = 0; BOUND dn(u) = 0 AT x = 1;
        SCHEME; ITER 20000; u, old = 2*u - old + 0.25 / n^2 * dxx(u), u; END ITER; PRINT max(abs(u)); END SCHEME;";
    assert!(numbers_in(&printed(source, &[]))[0] < 3.0);
}

#[test]
fn upwind_differences_lean_into_the_flow() {
    let source = "DOMAIN x = [0:8]; MESH x = 8; VAR u; INIT u = x = 1 OR x = 7; BOUND u = 0 AT all;
        SCHEME; ITER 2; u = u - upwind(sign(4 - x) * dx(u)); END ITER; PRINT u(3), u(5), sum(u); END SCHEME;";
    assert_near(source, &[], &[1.0, 1.0, 2.0], 0.0);
}

#[test]
fn regions_and_slopes_follow_what_they_depend_on() {
    let source = "DOMAIN x = [0:8]; MESH x = 8; VAR u, v;
        BOUND u = 1 AT abs(x - t) < 0.5; BOUND dx(v) = u^2 - v^2 AT x = 0;
        INIT v = 3;
        SCHEME;
          PRINT dx(v)(0);
          ITER 3; u = u / 2; PRINT sum(u); t = t + 2; END ITER;
          PRINT dx(v)(0);
        END SCHEME;";
    assert_near(source, &[], &[-8.0, 1.0, 1.5, 1.75, 0.0625 - 9.0], 0.0);
}

#[test]
fn ten_steps_of_a_tenth_reach_one() {
    let source = "DOMAIN x = [0:1]; MESH x = 2;
        SCHEME;
          ITER UNTIL t >= 1; t = t + 0.1; IF t = 0.3 THEN PRINT step; END IF; END ITER;
          PRINT round(10 * t), t < 1, 1 > t, t <= 1, t > 1, t <> 1, t < 1.000001;
        END SCHEME;";
    assert_eq!(printed(source, &[]), "3\n10 0 0 1 0 0 1\n");
}
