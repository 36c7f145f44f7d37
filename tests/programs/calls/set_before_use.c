// Globals that each iteration sets before it reads them, and searches that keep only a position.
// stats: guards_passed > 0, guards_failed == 0, parallel_regions > 0
#include "../loops/check.h"

static double rate, phase;

static double slope(double y)
{
    return rate * y * (1 - y) + phase;
}

static double advance(double y, double t)
{
    phase = 0.01 * t;
    return y + 0.1 * slope(y);
}

void sweep(int n, const double *x, double *out)
{
    for (int p = 0; p < n; p++) { // expect: parallel
        double y = 0.1;
        rate = 1 + x[p];
        for (double t = 0; t < 8 * x[p]; t += 0.1)
            y = advance(y, t);
        out[p] = y;
    }
}

void reads_it_first(int n, const double *x, double *out)
{
    for (int p = 0; p < n; p++) { // expect: serial, "`rate`"
        out[p] = slope(x[p]);
        rate = out[p];
    }
}

int least(int n, const double *x)
{
    int at = 0;
    for (int i = 1; i < n; i++) // expect: parallel, vector
        if (x[i] < x[at])
            at = i;
    return at;
}

void largest_in_rows(int n, const double *x, int *where)
{
    for (int row = 0; row < n; row++) { // expect: parallel
        int at = 0;
        for (int i = 0; i < n; i++)
            if (fabs(x[row * n + at]) <= fabs(x[row * n + i]))
                at = i;
        where[row] = at;
    }
}

int changes_what_it_compares(int n, double *x)
{
    int at = 0;
    for (int i = 1; i < n; i++) { // expect: serial
        if (x[i] < x[at])
            at = i;
        x[at] += 0.125;
    }
    return at;
}

int main(void)
{
    printf("%d\n", least(0, NULL));
    EACH_SIZE(n) {
        double *x = doubles(n * n), *out = doubles(n);
        int *where = calloc(n + 1, sizeof *where);
        sweep(n, x, out);
        printf("%a %a\n", rate, phase);
        show("sweep", out, n * sizeof *out);
        reads_it_first(n, x, out);
        FILL(x, n * n, at % 61 == (size_t)n % 7 ? NAN : floor(x[at] * 40));
        largest_in_rows(n, x, where);
        show("where", where, n * sizeof *where);
        printf("%a %d\n", rate, least(n * n, x));
        printf("%d\n", changes_what_it_compares(n, x));
    }
}
