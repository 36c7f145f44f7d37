// Functions that are called through pointers, so that their callers are unknown.
// stats: guards_passed >= 1
#include <stdio.h>
#include <stdlib.h>

enum { N = 20000 };

struct table {
    int *at;
    double *values;
};

static double *remembered;

static void promised(const int *at, const double *x, double *restrict y)
{
    for (int i = 0; i < N; i++) // expect: parallel
        y[i] = x[at[i]] + 1;
}

static void remember(double *restrict x) { remembered = x; }

// The promise of `remember` has ended by now.
static void later(const int *at, double *y)
{
    for (int i = 0; i < N; i++) // expect: serial, "may overlap"
        y[i] = remembered[at[i]] + 1;
}

static void by_member(const struct table *t, double *y)
{
    for (int i = 0; i < N; i++) // expect: serial, "`t->values`, read"
        y[i] = t->values[t->at[i]] + 1;
}

void (*volatile first)(const int *, const double *, double *) = promised;
void (*volatile second)(double *) = remember;
void (*volatile third)(const int *, double *) = later;
void (*volatile fourth)(const struct table *, double *) = by_member;

int main(void)
{
    double *x = calloc(2 * N, sizeof *x);
    struct table t = { malloc(N * sizeof(int)), x };
    for (int i = 0; i < N; i++)
        t.at[i] = i;
    first(t.at, x, x + N);
    second(x);
    third(t.at, x + 1);
    printf("%g %g\n", x[N], x[2 * N - 1]);
    x[0] = 5;
    fourth(&t, x + 1);
    printf("%g\n", x[N]);
}
