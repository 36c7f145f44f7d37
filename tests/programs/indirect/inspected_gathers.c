// Arrays cut from one allocation: only their subscripts show whether they are apart.
// stats: guards_passed >= 3, guards_failed == 3
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 3000, WIDE = 6 };

static void dear(int n, const int *at, const double *x, double *y)
{
    for (int i = 0; i < n; i++) // expect: parallel
        y[i] = sin(x[at[i]]) + cos(i);
}

static void product(int n, const int *ptr, const int *col, const double *x, double *y)
{
    for (int i = 0; i < n; i++) { /* expect: serial, "may overlap" */ /* expect forced: parallel */
        double sum = 0;
        for (int k = ptr[i]; k < ptr[i + 1]; k++)
            sum += x[col[k]];
        y[i] = sum / 8;
    }
}

static void skipping(int n, const int *at, const double *x, double *y)
{
    for (int i = 0; i < n; i++) // expect forced: parallel
        y[i] = at[i] >= 0 ? x[at[i]] + 1 : 0;
}

int main(void)
{
    double *pool = calloc(2 * N, sizeof *pool);
    int *ptr = malloc((N + 1) * sizeof *ptr), *col = malloc(N * WIDE * sizeof *col);
    for (int k = 0; k < N * WIDE; k++)
        col[k] = (N - 1) - k * 7 % N;
    for (int i = 0; i <= N; i++)
        ptr[i] = i * WIDE - (i % 3 == 1) * WIDE;
    // The second time, the last element that is read is the first that is written.
    for (int shift = 0; shift < 2; shift++) {
        for (int i = 0; i < N; i++)
            pool[i] = i % 11;
        dear(N, col, pool, pool + N - shift);
        printf("%a\n", pool[N + 5]);
        product(N, ptr, col, pool, pool + N - shift);
        printf("%a\n", pool[N + 500]);
        int old = col[9];
        col[9] = -(1 << 30);
        skipping(N, col, pool, pool + N - shift);
        col[9] = old;
        fflush(stdout);
    }
    double sum = 0;
    for (int i = 0; i < 2 * N; i++)
        sum = sum * 0.999 + pool[i];
    printf("%a\n", sum);
}
