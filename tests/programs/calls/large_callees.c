// A function that is too large to inline keeps to a range of its argument.
// stats: guards_passed >= 4, guards_failed == 0, jobs >= 4
#include "../loops/check.h"

#define FOUR(x) x x x x
#define MANY(x) FOUR(FOUR(FOUR(FOUR(x))))
#define STAGE(at) \
    if (row[at] > limit) \
        { limit = row[at]; count++; limit /= 2; count %= 9; } \
    else if (count > 3) \
        { count--; count /= 2; count++; }
#define STAGES(at) MANY(STAGE(at)) row[at] = limit + count;

static void given(double *row, const double *weights, int n)
{
    double limit = weights[0];
    int count = 0;
    for (int j = 0; j < n; j++) {
        STAGES(j)
        row[j] += j > 0 && row[j - 1] > 1 ? row[j - 1] : weights[j];
    }
}

static void fixed(double *row)
{
    double limit = 0;
    int count = 0;
    for (int j = 0; j < 40; j++) {
        STAGES(j)
    }
}

// Only what `count` becomes takes it beyond its row.
static void strays(double *row, int n)
{
    double limit = 0;
    int count = 0, beyond = 0;
    for (int j = 0; j < n; j++) {
        STAGES(j)
        if (count > 1)
            beyond = 1;
        row[j + beyond] += 1;
    }
}

static void each_row(int rows, int n, double *a, const double *weights)
{
    for (int i = 0; i < rows; i++) // expect: parallel
        given(&a[i * n], weights, n);
    show("given", a, rows * n * sizeof *a);
    for (int i = 0; i < rows; i++) // expect: parallel
        fixed(&a[i * 40]);
    show("fixed", a, rows * n * sizeof *a);
    for (int i = 0; i < rows; i++) // expect: serial
        fixed(&a[i * 39]);
    show("overlapping", a, rows * n * sizeof *a);
    for (int i = 0; i < rows; i++) // expect: serial
        strays(&a[i * n], n);
    show("strays", a, rows * n * sizeof *a);
}

int main(int argc, char **argv)
{
    for (int n = 40 * argc; n < 50; n += 7)
        each_row(n + 60, n, doubles((n + 60) * n), doubles(n));
}
