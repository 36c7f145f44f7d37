// Scheduled statements on ranks: each way to reach data, and each reason to stay on the host.
// stats on ranks: remote_shares >= 20
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define N 40000

struct series { long length; double *values; };
struct pair { double low, high; };

static double first[N], second[N], total;
static const double weights[3] = { 0.5, 0.25, 0.125 };
static double *shared_cells;

static double orbit(double x, long n)
{
    for (long i = 0; i < n; i++)
        x = 3.9 * x * (1 - x);
    return x;
}

static void sweep(double *cells, const double *source, long n)
{
    for (long i = 1; i < n; i++)
        cells[i] = weights[i % 3] * cells[i - 1] + 1 / (2 + source[i] * cells[i - 1]);
}

static double *filled(long n, double level)
{
    double *cells = malloc(n * sizeof *cells);
    for (long i = 0; i < n; i++)
        cells[i] = level = 1 + level * level / (1 + level * level * (i % 97));
    return cells;
}

static void show(const double *cells, long n)
{
    double sum = 0;
    for (long i = 0; i < n; i++)
        sum = 0.5 * sum + cells[i] + sum / 3;
    printf("%a %a %a\n", cells[1], cells[n / 2], sum);
    fflush(stdout);
}

// Large blocks stay on their ranks and small ones come home, while serial code reads and writes them.
static void blocks(long n)
{
    double *a = filled(n, 1), *b = filled(n, 2), *c = filled(n, 3), *d = filled(n, 4);
    double *e = filled(n, 5);
    for (int step = 0; step < 3; step++) {
        sweep(a, b, n); // expect on ranks: distributed
        sweep(c, d, n); // expect on ranks: distributed
        sweep(e, c, n); // expect on ranks: distributed
        sweep(b, d, n); // expect on ranks: distributed
        c[n / 2] += a[n / 3];
        double *old = a;
        a = b, b = old;
    }
    show(a, n), show(b, n), show(c, n), show(d, n), show(e, n);
    free(a), free(b), free(c), free(d), free(e);
}

static void sweep_first(long n) { total += orbit(0.1, n), sweep(first, first, N); }
static void sweep_both(double *alias, long n)
{
    for (long i = 1; i < n; i++)
        alias[i] = cos(second[i - 1]) + (alias == second);
}

// A callee names a global, and also gets its address.
static void globals(long n)
{
    double x, y;
    x = orbit(0.2, 10 * n);
    sweep_first(n); // expect on ranks: distributed
    sweep_both(second, N); // expect on ranks: distributed
    y = orbit(first[9] * second[9] / 8, n); // expect on ranks: distributed
    printf("%a %a %a\n", x, y, total);
    show(first, N), show(second, N);
}

static void smooth(struct series *series, double *optional, long n)
{
    for (long i = 1; i < n; i++)
        series->values[i] = cos(series->values[i - 1]) + series->length;
    if (optional)
        *optional = series->values[n - 1];
}

static void smooth_shared(long n)
{
    for (long i = 1; i < n; i++)
        shared_cells[i] += sin(shared_cells[i - 1]);
}

static void loaded_pointers(long n)
{
    struct series one = { 1, filled(n, 1) }, two = { 2, filled(n, 2) };
    double last = 0, *none = n < 0 ? &last : NULL;
    shared_cells = filled(n, 3);
    double x = orbit(0.3, n);
    smooth(&one, none, n); // expect on ranks: distributed
    smooth_shared(n); // expect on ranks: distributed
    smooth(&two, NULL, n); // expect on ranks: distributed
    printf("%a %a\n", x, last);
    show(one.values, n), show(two.values, n), show(shared_cells, n);
}

static void own_loops(long n)
{
    double *a = filled(n, 1), *b = filled(n, 2), *c = filled(n, 3);
    fflush(stdout);
    for (long i = 1; i < n; i++)
        a[i] += cos(a[i - 1] + a[(long)a[i]]);
    for (long i = 1; i < n; i++)
        b[i] += sin(b[i - 1] + b[(long)b[i]]);
    for (long i = 1; i < n; i++)
        c[i] += cos(c[i - 1] + c[(long)c[i]]);
    show(a, n), show(b, n), show(c, n);
}

static double with_errors(double x, long n, double last)
{
    double *own = calloc(n, sizeof *own);
    for (long i = 1; i < n; i++)
        own[i] = x = cos(x + own[i / 2]);
    free(own);
    return x + log(last * x);
}

static struct pair extremes(struct pair start, long n)
{
    return (struct pair){ orbit(start.low, n), orbit(start.high, n) };
}

static void results(long n)
{
    struct pair pair = { 0.2, 0.3 };
    errno = 0;
    double a = with_errors(0.1, n, -1);
    double b = with_errors(0.2, n, 0); // expect on ranks: distributed
    pair = extremes(pair, n); // expect on ranks: distributed
    double c = with_errors(0.3, n, 1); // expect on ranks: distributed
    int error = errno;
    printf("%d %a %a %a %a %d\n", isnan(a) != 0, b, c, pair.low, pair.high, error);
}

static double *made(long n)
{
    double *cells = calloc(n, sizeof *cells);
    cells[0] = orbit(0.4, n);
    return cells;
}

static void keep(double **place, double *cells, long n) { *place = cells + (orbit(0.2, n) > 2); }
static double drop(double *cells, long n)
{
    free(cells);
    return orbit(0.2, n);
}

static uintptr_t number(double *cells, long n) { return (uintptr_t)cells + (orbit(0.2, n) > 2); }
static double counted(long n)
{
    static int calls;
    return orbit(0.1 * ++calls, n);
}

static void perhaps(struct series *series, long n)
{
    if (orbit(0.2, n) > 2)
        series->values[n - 1] = 1;
}

static void stayers(long n)
{
    double *a = filled(n, 1), *b = filled(n, 2), *kept, *inner = filled(n, 3) + 1;
    struct series stale = { n, filled(n, 4) };
    free(stale.values);
    fflush(stdout);
    double *fresh = made(n); // expect on ranks: not distributed
    keep(&kept, a, n); // expect on ranks: not distributed
    double x = drop(b, n); // expect on ranks: not distributed
    uintptr_t address = number(a, n); // expect on ranks: not distributed
    double y = counted(n); // expect on ranks: not distributed
    perhaps(&stale, n); // expect on ranks: not distributed
    sweep(inner, inner, n - 1); // expect on ranks: not distributed
    sweep(fresh, fresh, n); // expect on ranks: distributed
    double z = orbit(0.7, n); // expect on ranks: distributed
    printf("%a %a %a %d %d\n", x, y, z, kept == a, address == (uintptr_t)a);
    show(fresh, n), show(inner, n - 1);
}

int main(int argc, char **argv)
{
    void (*const parts[])(long) = { blocks, globals, loaded_pointers, own_loops, results, stayers };
    (void)argv;
    for (volatile unsigned at = 0; at < sizeof parts / sizeof *parts; at++) {
        parts[at](N * argc);
        parts[at](300 * argc);
    }
    return 0;
}
