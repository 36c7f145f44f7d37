// Time loops that run several steps between exchanges, on grids from no rows to many for each rank.
// stats on ranks: distributed_regions >= 20, remote_shares > 100
#include <stdio.h>
#include <stdlib.h>

enum { MOST = 700, WIDTH = 9 };

static void lopsided(double *u, double *v, int n, int from, int to)
{
    for (int t = from; t < to; t++) { // expect on ranks: distributed, "several steps"
        for (int i = 2; i < n - 1; i++)
            v[i] = 0.5 * u[i - 2] + 0.25 * u[i + 1] + t;
        double *old = u;
        u = v;
        v = old;
    }
}

static void staggered(double **e, double **h, int n, int steps)
{
    for (int t = 0; t < steps; t++) { // expect on ranks: distributed, "several steps"
        for (int j = 0; j < WIDTH; j++)
            e[0][j] = t;
        for (int i = 1; i < n; i++)
            for (int j = 0; j < WIDTH; j++)
                e[i][j] -= 0.5 * (h[i][j] - h[i - 1][j]);
        for (int i = 0; i < n - 1; i++)
            for (int j = 0; j < WIDTH; j++)
                h[i][j] -= 0.7 * (e[i + 1][j] - e[i][j]);
    }
}

// Some elements keep their old values, which must then have come along.
static void patchy(double *u, double *v, int n, int steps)
{
    for (int t = 0; t < steps; t++) { // expect on ranks: distributed, "several steps"
        for (int i = 1; i < n - 1; i++)
            if (u[i - 1] < u[i + 1])
                v[i] = 0.9 * u[i - 1] + 0.2 * u[i + 1];
        for (int i = 1; i < n - 1; i++)
            u[i] = v[i] - 0.1 * u[i];
    }
}

// Each round reads other elements of `drive`, so none can repeat the transfers of another.
static void driven(double *u, double *v, const double *drive, int n, int steps)
{
    for (int t = 0; t < steps; t++) { // expect on ranks: distributed, "several steps"
        for (int i = 1; i < n - 1; i++)
            v[i] = 0.4 * (u[i - 1] + u[i + 1]) + drive[i + t];
        double *old = u;
        u = v;
        v = old;
    }
}

static unsigned long mix(unsigned long hash, const double *values, int n)
{
    for (int i = 0; i < n * 8; i++)
        hash = (hash ^ ((const unsigned char *)values)[i]) * 0x100000001b3;
    return hash;
}

int main(void)
{
    static const int sizes[] = { 0, 1, 2, 3, 4, 5, 7, 12, 31, 100, MOST };
    static double u[3 * MOST], v[3 * MOST], drive[4 * MOST], *e[MOST], *h[MOST];
    for (int i = 0; i < MOST; i++) {
        e[i] = calloc(WIDTH, sizeof(double));
        h[i] = calloc(WIDTH, sizeof(double));
    }
    for (int at = 0; at < 11; at++) {
        int n = sizes[at];
        for (int i = 0; i < 3 * MOST; i++)
            u[i] = rand() % 100, v[i] = rand() % 100, drive[i] = rand() % 7;
        lopsided(u, v, 3 * n, at - 6, 2 * at);
        unsigned long hash = mix(mix(1, u, 3 * MOST), v, 3 * MOST);
        patchy(u, v, 3 * n, 11 + 9 * at);
        driven(u, v, drive, 3 * n, 100);
        staggered(e, h, n, at + 7);
        hash = mix(mix(hash, u, 3 * MOST), v, 3 * MOST);
        for (int i = 0; i < MOST; i++)
            hash = mix(mix(hash, e[i], WIDTH), h[i], WIDTH);
        printf("%d: %lx\n", n, hash);
    }
    return 0;
}
