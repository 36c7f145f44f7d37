// Time loops that rotate their buffers, for every remainder of the number of steps.
#include <stdio.h>
#include <stdlib.h>

#define N 70

static double grid[3][N][N];
static double *front, *back;

static void reset(void)
{
    for (int g = 0; g < 3; g++)
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                grid[g][i][j] = (g * 5 + i * j) % 11;
}

static void show(const double *u)
{
    double sum = 0;
    for (int i = 0; i < N * N; i++)
        sum = sum * 0.999 + u[i];
    printf("%d %a\n", (int)((u - &grid[0][0][0]) / (N * N)), sum);
    reset();
}

static void sweep(double *out, const double *in, int n)
{
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++)
            out[i * n + j] = 0.3 * (in[(i - 1) * n + j] + in[(i + 1) * n + j] + in[i * n + j + 1]);
}

static void swap(double **a, double **b)
{
    double *old = *a;
    *a = *b;
    *b = old;
}

static double *pair(double *u, double *v, int n, int steps)
{
    for (int t = 0; t < steps; t++) { // expect forced: parallel
        sweep(v, u, n);
        swap(&u, &v);
    }
    return u;
}

static void globals(int n, int steps)
{
    while (steps-- > 0) { // expect forced: parallel
        swap(&front, &back);
        sweep(front, back, n);
    }
}

static double *triple(double *old, double *now, double *next, int n, int steps)
{
    for (int t = 1; t <= steps; t++) { // expect forced: parallel
        for (int i = 1; i < n - 1; i++)
            next[i] = now[i - 1] + now[i + 1] - old[i] + t;
        double *spare = old;
        old = now, now = next, next = spare;
    }
    return now;
}

static double **rows(double **u, double **v, int n, int steps)
{
    for (int t = 0; t < steps; t++) { // expect forced: parallel
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                v[i][j] = 0.4 * (u[i - 1][j] + u[i + 1][j - 1]);
        double **spare = u;
        u = v, v = spare;
    }
    return u;
}

static int flip(int steps)
{
    int cur = 1;
    for (int t = 0; t < steps; t++) { // expect forced: parallel
        for (int i = 1; i < N - 1; i++)
            for (int j = 0; j < N; j++)
                grid[cur ^ 1][i][j] = 0.4 * (grid[cur][i - 1][j] + grid[cur][i + 1][j]);
        cur ^= 1;
    }
    return cur;
}

static double *table(double *u, double *v, int n, int steps)
{
    double *both[2] = { u, v };
    for (int t = 0; t < steps; t++) // expect forced: parallel
        sweep(both[(t + 1) % 2], both[t & 1], n);
    return both[steps & 1];
}

int main(void)
{
    double *a = grid[0][0], *b = grid[1][0], *c = grid[2][0], *above[N], *below[N];
    for (int i = 0; i < N; i++)
        above[i] = grid[0][i], below[i] = grid[1][i];
    reset();
    int steps = -1;
again:
    show(pair(a, b, N, steps));
    show(pair(a, a, N, steps));
    front = a, back = b;
    globals(N, steps);
    show(front);
    show(triple(a, b, c, N * N, steps));
    show(rows(above, below, N, steps)[0]);
    show(grid[flip(steps)][0]);
    show(table(a, b, N, steps));
    if (++steps < 8)
        goto again;
    return 0;
}
