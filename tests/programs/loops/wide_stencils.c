// Stencils of long reach on grids of constant size, on which isl's scheduler would take minutes.
// stats: guards_failed == 0, parallel_regions > 0
#include "check.h"

enum { X = 19, Y = 50, Z = 701 };
typedef float plane[Y][Z];

#define RING(u, r) \
    (u[i - r][j][k] + u[i + r][j][k] + u[i][j - r][k] + u[i][j + r][k] + u[i][j][k - r] + u[i][j][k + r])

static void wave(plane *u, plane *old, int steps)
{
    for (int t = 0; t < steps; t++) { // expect: parallel, vector, "time tiles"
        for (int i = 4; i < X - 4; i++)
            for (int j = 4; j < Y - 4; j++)
                for (int k = 4; k < Z - 4; k++)
                    old[i][j][k] = u[i][j][k] - old[i][j][k] + 0.1f * RING(u, 1) - 0.01f * RING(u, 4);
        plane *const held = u;
        u = old;
        old = held;
    }
}

// In place, so that no vector may run twice, from each alignment and at each short length.
static void sweep(plane *u, plane *sum, int from, int to)
{
    for (int i = 4; i < X - 4; i++) // expect: parallel, vector, "cache tiles"
        for (int j = 4; j < Y - 4; j++)
            for (int k = from; k < to; k++)
                sum[i][j][k] += RING(u, 2) + RING(u, 3) + RING(u, 4);
}

// The ghosts lag behind the nodes that they are made of.
static void with_ghosts(plane a, plane b, int steps)
{
    for (int t = 0; t < steps; t++) { // expect: parallel, "time tiles"
        for (int j = 1; j < Y - 1; j++)
            a[j][0] = 2 * a[j][1] - a[j][3];
        for (int k = 1; k < Z - 1; k++)
            a[Y - 1][k] = a[Y - 3][k];
        for (int j = 1; j < Y - 1; j++)
            for (int k = 1; k < Z - 1; k++)
                b[j][k] = 0.25f * (a[j - 1][k] + a[j + 1][k] + a[j][k - 1] + a[j][k + 1]);
        for (int j = 1; j < Y - 1; j++)
            for (int k = 1; k < Z - 1; k++)
                a[j][k] = b[j][k];
    }
}

int main(void)
{
    float *const u = malloc(X * sizeof(plane)), *const v = malloc(X * sizeof(plane));
    FILL(u, X * Y * Z, RANDOM);
    FILL(v, X * Y * Z, RANDOM);
    wave((plane *)u, (plane *)v, 27);
    for (int from = 4; from < 22; from++) {
        sweep((plane *)u, (plane *)v, from, 2 * from - 5);
        sweep((plane *)u, (plane *)v, from, Z - from);
    }
    with_ghosts(((plane *)u)[9], ((plane *)v)[9], 51);
    show("u", u, X * sizeof(plane));
    show("v", v, X * sizeof(plane));
}
