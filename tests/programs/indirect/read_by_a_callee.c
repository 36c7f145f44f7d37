// A call that stays a call reads where no inspection can follow.
#include <stdio.h>
#include <stdlib.h>

enum { N = 4000 };

static double last(const double *p, int n) { return n ? last(p + 1, n - 1) : *p; }

static void fill(const int *at, const double *x, double *y)
{
    for (int i = 0; i < N; i++) // expect forced: not parallel
        y[i] = x[at[i]] + last(x, i) + 1;
}

int main(void)
{
    static int at[N];
    double *x = calloc(N + 1, sizeof *x);
    fill(at, x, x + 1);
    printf("%g\n", x[N]);
}
