// Buffers that change places are apart if they are unequal, which only the guard can tell.
// stats: guards_passed >= 4, guards_failed == 1
#include <stdio.h>
#include <stdlib.h>

static void step(int n, const int *at, const double *x, double *y)
{
    for (int i = 0; i < n; i++) // expect forced: parallel
        y[i] = x[at[i]] * 0.5 + i;
}

int main(void)
{
    int n = 6000, *at = malloc(n * sizeof *at);
    double *x = calloc(n, sizeof *x), *y = calloc(n, sizeof *y);
    for (int i = 0; i < n; i++)
        at[i] = i * 7 % n;
    for (int round = 0; round < 5; round++) {
        step(n, at, x, round == 2 ? x : y);
        double *old = x;
        x = y;
        y = old;
        printf("%a %a\n", x[n - 1], y[n / 2]);
        fflush(stdout);
    }
}
