// Writes at computed places run in parallel if an inspection finds the iterations apart.
// stats: guards_passed >= 4, guards_failed == 3
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 600, WIDE = 40 };

static void scale_rows(int n, const int *ptr, double *val)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        double norm = 1;
        for (int k = ptr[i]; k < ptr[i + 1]; k++)
            norm += val[k] * val[k];
        for (int k = ptr[i]; k < ptr[i + 1]; k++)
            val[k] = val[k] / sqrt(norm) + 1;
    }
}

static void add_rows(int n, int m, const int *to, const double *x, double *y)
{
    for (int i = 0; i < n; i++) // expect: parallel
        for (int j = 0; j < m; j++)
            y[to[i] * m + j] = y[to[i] * m + j] / 3 + x[i * m + j];
}

static void show(const double *values)
{
    double sum = 0;
    for (int i = 0; i < N * WIDE; i++)
        sum = sum * 0.9999 + values[i];
    printf("%a\n", sum);
    fflush(stdout);
}

int main(void)
{
    double *x = malloc(2 * N * WIDE * sizeof *x), *y = x + N * WIDE;
    int *ptr = malloc((N + 1) * sizeof *ptr), *to = malloc(N * sizeof *to);
    for (int i = 0; i < 2 * N * WIDE; i++)
        x[i] = i % 23;
    for (int i = 0; i <= N; i++)
        ptr[i] = (i - (i % 5 == 1)) * WIDE;
    for (int i = 0; i < N; i++)
        to[i] = i * 7 % N;

    scale_rows(N, ptr, x);
    show(x);
    ptr[N / 2 + 3] = ptr[N / 2 + 2] - 1; // Two rows share one element.
    scale_rows(N, ptr, x);
    show(x);

    add_rows(N, WIDE, to, x, y);
    show(y);
    add_rows(N, WIDE, to, y - 1, y);
    show(y);
    to[N - 1] = to[0];
    add_rows(N, WIDE, to, x, y);
    show(y);
}
