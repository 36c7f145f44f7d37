// A callee's static variables: tables, buffers that it fills before it reads, and state.
// flags: -Wall -Werror
// stats: guards_passed > 0, guards_failed == 0, parallel_regions > 0
#include "../loops/check.h"

static double quadrature(double a)
{
    static const double weights[3] = {5.0 / 9, 8.0 / 9, 5.0 / 9}, nodes[3] = {-0.77, 0, 0.77};
    double sum = 0;
    for (int k = 0; k < 3; k++)
        sum += weights[k] * exp(a * nodes[k]);
    return sum;
}

// With `fresh` at 0, it reads what the last call left.
static double series(double x, int terms, int fresh)
{
    static double weights[100];
    double sum = 0;
    for (int k = 0; k < fresh; k++)
        weights[k] = cos(x + k);
    for (int k = terms - 1; k >= 0; k--)
        sum = sum * x + weights[k];
    return sum;
}

static double next_random(void)
{
    static unsigned long seed = 7;
    seed = seed * 6364136223846793005u + 1;
    return (seed >> 40) / 1e7;
}

static double per_thread(double x)
{
    static _Thread_local double last;
    return last = sin(x + last);
}

void with_a_table(int n, double *x)
{
    for (int i = 0; i < n; i++) // expect: parallel
        x[i] = isfinite(x[i]) && !isinf(1 / x[i]) ? quadrature(x[i]) / 4 : isinf(x[i]);
}

void with_a_buffer(int n, int terms, double *x)
{
    for (int i = 0; i < n; i++) // expect: parallel
        x[i] = series(x[i], terms, terms);
}

void with_state(int n, double *x)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        double draw = next_random();
        x[i] += exp(-draw) * sin(draw);
    }
}

void with_stale_values(int n, double *x)
{
    for (int i = 0; i < n; i++)
        x[i] = series(sin(x[i]), 50, i % 50);
    for (int i = 0; i < n; i++) // expect: serial, "where line"
        x[i] = per_thread(x[i]);
}

int main(void)
{
    EACH_SIZE(n) {
        double *x = doubles(n + 4);
        x[0] = -INFINITY, x[1] = NAN, x[2] = 0, x[3] = INFINITY;
        with_a_table(n + 4, x);
        with_a_buffer(n, n % 100, x);
        printf("%a\n", series(0.5, 100, 0));
        with_state(n, x);
        printf("%a\n", next_random());
        with_stale_values(n, x);
        show("x", x, (n + 4) * sizeof *x);
    }
}
