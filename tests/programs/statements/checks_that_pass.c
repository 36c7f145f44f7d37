// Models that check their inputs, their memory and their results, as real ones do.
// stats: jobs >= 3, guards_failed == 0
#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void die(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    vfprintf(stderr, format, values);
    va_end(values);
    exit(2);
}

static void *allocate(size_t bytes)
{
    void *memory = malloc(bytes);
    if (memory)
        return memory;
    die("no room for %zu bytes\n", bytes);
    return NULL;
}

static double with_history(double x, long n)
{
    assert(n > 0);
    double *history = calloc(n, sizeof *history);
    if (!history) {
        perror("history");
        exit(1);
    }
    for (long i = 0; i < n; i++)
        history[i] = x = cos(x + history[i / 2]);
    free(history);
    return x;
}

static double with_two_arrays(double x, long n)
{
    double *low = allocate(n * sizeof *low), *high = allocate(n * sizeof *high);
    for (long i = 0; i < n; i++) {
        low[i] = x = 3.9 * x * (1 - x);
        high[i] = low[i / 2];
    }
    x += high[n - 1];
    free(low);
    free(high);
    return x;
}

static double wrapped(long n)
{
    if (n < 2)
        die("%ld is too small\n", n);
    return with_history(0.7, n);
}

static void slope(const double *state, double *out)
{
    double next = state[1];
    for (int k = 0; k < 2; k++) {
        out[k] = next;
        next = -sin(state[k]);
    }
}

static void swing(double angle, long n, double *last)
{
    double state[2] = { angle, 0 }, change[2];
    for (long i = 0; i < n; i++) {
        slope(state, change);
        double step = 1e-4;
        for (int k = 0; k < 2; k++) {
            state[k] += step * change[k];
            step *= 0.999;
        }
        assert(fabs(state[1]) < 100);
    }
    *last = state[0];
}

int main(int argc, char **argv)
{
    long n = 300000L * argc;
    (void)argv;
    double a = with_history(0.2, n); // expect: parallel, "processor 0 of 3"
    double b = with_two_arrays(0.3, n); // expect: parallel, "processor 1 of 3"
    double c = wrapped(n); // expect: parallel, "processor 2 of 3"
    setbuf(stdin, NULL);

    long steps = n / 100;
    double d, e;
    swing(1, steps, &d); // expect: parallel, "processor 0 of 2"
    swing(2, steps, &e); // expect: parallel, "processor 1 of 2"
    setbuf(stdin, NULL);

    double f = with_history(0.4, n); // expect: parallel
    printf("%a\n", f);
    double g = with_history(0.6, n); // expect: parallel
    printf("%a %a %a %a %a %a\n", a, b, c, d, e, g);
    return 0;
}
