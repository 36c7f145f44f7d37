// Neighbouring nests that sweep one array become one pass.
// small: 77
// stats: guards_failed == 1, guards_passed == 6
#include <stdio.h>
#include <stdlib.h>

static void both_ways(int n, double a[n][n], const double *x, double *y, double *z)
{
    for (int i = 0; i < n; i++) // expect: "wavefront", vector
        for (int j = 0; j < n; j++)
            y[i] += a[i][j] * x[j];
    for (int i = 0; i < n; i++) // expect: "wavefront", vector
        for (int j = 0; j < n; j++)
            z[i] += a[j][i] * x[j];
}

static void update_and_sum(int n, double a[n][n], const double *x, double *y)
{
    for (int i = 0; i < n; i++) // expect: "cache tiles", parallel, vector
        for (int j = 0; j < n; j++)
            a[i][j] += x[i] * x[j];
    for (int i = 0; i < n; i++) // expect: "cache tiles", parallel, vector
        for (int j = 0; j < n; j++)
            y[i] += a[i][j] * x[j];
}

static void leap(int n, double *v, const double *force, double *x)
{
    for (int i = 0; i < n; i++) // expect: "cache tiles", parallel, vector
        v[i] += 0.1 * force[i];
    for (int i = 1; i < n - 1; i++) // expect: "cache tiles", parallel, vector
        x[i] += 0.1 * v[i];
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 900, count = n * n;
    double *a = malloc(3 * sizeof(double) * count), *b = a + count, *c = b + count, sum = 0;
    for (int i = 0; i < 3 * count; i++)
        a[i] = i % 37 * 0.03;
    both_ways(n, (void *)a, b, b + n, b + 2 * n);
    update_and_sum(n, (void *)a, b, c);
    leap(count, a, b, c);
    // The second loop overwrites what the first reads, so each runs by itself.
    leap(count, a, b, b);
    for (int i = 0; i < 3 * count; i++)
        sum = sum * 0.999 + a[i];
    printf("%a\n", sum);
    return 0;
}
