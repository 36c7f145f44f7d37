// Under fast math, sums get threads and lanes. These terms add up exactly in any order.
// flags: -ffast-math
// small: 1237
// stats: guards_failed == 0, jobs > 2
#include <stdio.h>
#include <stdlib.h>

static double dot(int n, const double *x, const double *y)
{
    double sum = 0.5;
    for (int i = 0; i < n; i++) // expect: parallel, vector
        sum += x[i] * y[i];
    return sum;
}

static float update(int n, double *x, const double *y, int *count)
{
    float sum = 0, sign = 1;
    int seen = 0;
    for (int i = 0; i < n; i++) { // expect: parallel, vector
        x[i] -= y[i];
        if (x[i] > 2)
            sum -= (float)x[i], seen++;
        sign *= y[i] > 3 ? -1.0f : 1.0f;
    }
    *count = seen;
    return sum * sign;
}

static double trace(int n, double a[n][n])
{
    double sum = 0;
    for (int i = 0; i < n; i++) // expect: parallel, vector
        for (int j = 0; j < i; j++)
            sum += a[i][j];
    return sum;
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 1000000, count;
    double *x = malloc(n * sizeof *x), *y = malloc(n * sizeof *y);
    for (int i = 0; i < n; i++)
        x[i] = i % 7, y[i] = i % 5;
    printf("%.1f %.1f", dot(n, x, y), trace(argc > 1 ? 35 : 1000, (void *)x));
    printf(" %.1f", update(n, x, y, &count));
    printf(" %d\n", count);
    return 0;
}
