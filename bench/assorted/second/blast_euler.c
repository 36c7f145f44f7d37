// small: 16
// Blast wave in a closed box: 2D Euler equations, finite volumes, HLL flux.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define GAMMA 1.4
#define CFL 0.4

enum { RHO, MX, MY, EN, NVAR };
typedef struct { double q[NVAR]; } State;
typedef struct { int nx, ny; double h; State *u, *fx, *fy; } Grid;

static inline int idx(const Grid *g, int i, int j) { return j * (g->nx + 2) + i; }

static inline double pressure(State s)
{
    return (GAMMA - 1) * (s.q[EN] - 0.5 * (s.q[MX] * s.q[MX] + s.q[MY] * s.q[MY]) / s.q[RHO]);
}

static State physical_flux(State s, int dir)
{
    State f;
    double un = s.q[dir] / s.q[RHO], p = pressure(s);
    for (int k = 0; k < NVAR; k++) f.q[k] = un * s.q[k];
    f.q[dir] += p;
    f.q[EN] += p * un;
    return f;
}

static State hll(State l, State r, int dir)
{
    double ul = l.q[dir] / l.q[RHO], cl = sqrt(GAMMA * pressure(l) / l.q[RHO]);
    double ur = r.q[dir] / r.q[RHO], cr = sqrt(GAMMA * pressure(r) / r.q[RHO]);
    double sl = fmin(ul - cl, ur - cr), sr = fmax(ul + cl, ur + cr);
    State fl = physical_flux(l, dir), fr = physical_flux(r, dir), f;
    if (sl >= 0) return fl;
    if (sr <= 0) return fr;
    for (int k = 0; k < NVAR; k++)
        f.q[k] = (sr * fl.q[k] - sl * fr.q[k] + sl * sr * (r.q[k] - l.q[k])) / (sr - sl);
    return f;
}

static State mirror(State s, int dir) { s.q[dir] = -s.q[dir]; return s; }

static double stable_dt(const Grid *g)
{
    double smax = 0;
    for (int j = 1; j <= g->ny; j++)
        for (int i = 1; i <= g->nx; i++) {
            State s = g->u[idx(g, i, j)];
            double p = pressure(s);
            if (p <= 0) {
                fprintf(stderr, "negative pressure in cell %d,%d\n", i, j);
                exit(3);
            }
            double speed = fmax(fabs(s.q[MX]), fabs(s.q[MY])) / s.q[RHO] + sqrt(GAMMA * p / s.q[RHO]);
            if (speed > smax) smax = speed;
        }
    return CFL * g->h / smax;
}

static void advance(Grid *g, double dt)
{
    for (int j = 1; j <= g->ny; j++) {
        g->u[idx(g, 0, j)] = mirror(g->u[idx(g, 1, j)], MX);
        g->u[idx(g, g->nx + 1, j)] = mirror(g->u[idx(g, g->nx, j)], MX);
    }
    for (int i = 1; i <= g->nx; i++) {
        g->u[idx(g, i, 0)] = mirror(g->u[idx(g, i, 1)], MY);
        g->u[idx(g, i, g->ny + 1)] = mirror(g->u[idx(g, i, g->ny)], MY);
    }
    for (int j = 1; j <= g->ny; j++)
        for (int i = 0; i <= g->nx; i++)
            g->fx[idx(g, i, j)] = hll(g->u[idx(g, i, j)], g->u[idx(g, i + 1, j)], MX);
    for (int j = 0; j <= g->ny; j++)
        for (int i = 1; i <= g->nx; i++)
            g->fy[idx(g, i, j)] = hll(g->u[idx(g, i, j)], g->u[idx(g, i, j + 1)], MY);
    for (int j = 1; j <= g->ny; j++)
        for (int i = 1; i <= g->nx; i++) {
            int c = idx(g, i, j), south = idx(g, i, j - 1);
            for (int k = 0; k < NVAR; k++)
                g->u[c].q[k] -= dt / g->h * (g->fx[c].q[k] - g->fx[c - 1].q[k] + g->fy[c].q[k] - g->fy[south].q[k]);
        }
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 144, steps = 0;
    if (n < 8) { fprintf(stderr, "resolution too low\n"); return 1; }
    Grid g = { .nx = n, .ny = 3 * n / 2, .h = 1.0 / n };
    size_t cells = (size_t)(g.nx + 2) * (g.ny + 2);
    g.u = calloc(cells, sizeof(State));
    g.fx = calloc(cells, sizeof(State));
    g.fy = calloc(cells, sizeof(State));
    if (!g.u || !g.fx || !g.fy) return 1;

    for (int j = 1; j <= g.ny; j++)
        for (int i = 1; i <= g.nx; i++) {
            double r = hypot((i - 0.5) * g.h - 0.4, (j - 0.5) * g.h - 0.6);
            g.u[idx(&g, i, j)] = (State){{ 1, 0, 0, (r < 0.12 ? 10 : 0.1) / (GAMMA - 1) }};
        }
    const double t_end = 0.2;
    for (double t = 0; t < t_end;) {
        double dt = fmin(stable_dt(&g), t_end - t + 1e-14);
        advance(&g, dt);
        t += dt;
        if (++steps % 100 == 0) printf("step %d t=%.4f dt=%.3e\n", steps, t, dt);
    }
    double mass = 0, peak = 0, check = 0;
    for (int j = 1; j <= g.ny; j++)
        for (int i = 1; i <= g.nx; i++) {
            State s = g.u[idx(&g, i, j)];
            mass += s.q[RHO] * g.h * g.h;
            peak = fmax(peak, s.q[RHO]);
            check += s.q[RHO] * pressure(s);
        }
    printf("%d steps, mass %.10f, peak density %.4f\nchecksum %a\n", steps, mass, peak, check);
    free(g.u); free(g.fx); free(g.fy);
    return 0;
}
