// Each form of statement that a schedule may hold, and each way in which one needs another.
// stats: jobs >= 8, guards_failed == 0
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct pair { double low, high; };
struct series { long length; double *values; };

static double first_total, second_total;

static double orbit(double x, long n)
{
    for (long i = 0; i < n; i++)
        x = 3.9 * x * (1 - x);
    return x;
}

static void orbit_into(double *out, double x, long n) { *out = orbit(x, n); }
static void add_to_first(long n) { first_total += orbit(0.11, n); }
static void add_to_second(long n) { second_total += orbit(0.12, n); }

static struct pair extremes(struct pair start, long n)
{
    struct pair found = { orbit(start.low, n), orbit(start.high, n / 1000) };
    return found;
}

static double with_own_memory(double x, long n)
{
    double *history = malloc(n * sizeof *history);
    memset(history, 0, n * sizeof *history);
    for (long i = 0; i < n; i++)
        history[i] = x = cos(x + history[i / 2]);
    free(history);
    return x;
}

static void smooth(struct series *series, long n)
{
    for (long i = 1; i < n; i++)
        series->values[i] = 3.7 * series->values[i - 1] * (1 - series->values[i - 1]);
}

static void declarations(long n)
{
    const double a = orbit(0.2, n); // expect: parallel, "processor 0"
    long half = n / 2;
    double b = orbit(0.3, half), unused; // expect: parallel, "processor 1"
    double c = orbit(a * b, n); // expect: parallel, "processor 0", "sluice from line 50"
    double d;
    orbit_into(&d, 0.4, n); // expect: parallel
    printf("%a %a %a %a %ld\n", a, b, c, d, half);
}

static void parts_of_one_object(long n)
{
    double results[2];
    struct pair pair;
    results[0] = orbit(0.2, n); // expect: parallel, "processor 0 of 4"
    results[1] = with_own_memory(0.3, n); // expect: parallel
    orbit_into(&pair.low, 0.4, n); // expect: parallel
    orbit_into(&pair.high, 0.6, n); // expect: parallel
    printf("%a %a %a %a\n", results[0], results[1], pair.low, pair.high);
}

static void records(long n)
{
    struct pair start = { 0.2, 0.3 }, other = { 0.4, 0.6 };
    struct pair one = extremes(start, n); // expect: parallel
    other = extremes(other, n); // expect: parallel
    printf("%a %a %a %a\n", one.low, one.high, other.low, other.high);
}

static void allocations(long n)
{
    struct series one = { n, malloc(n * sizeof(double)) }, two = { n, malloc(n * sizeof(double)) };
    one.values[0] = 0.2;
    two.values[0] = 0.3;
    smooth(&one, n); // expect: parallel
    smooth(&two, n); // expect: parallel
    printf("%a %a\n", one.values[n - 1], two.values[n - 1]);
    free(one.values);
    free(two.values);
}

static void globals(long n)
{
    add_to_first(n); // expect: parallel, "of 2"
    add_to_second(n); // expect: parallel
    add_to_first(n); // expect: parallel, "processor 0"
    printf("%a %a\n", first_total, second_total);
}

static void whole_loops(long n)
{
    double x = 0.2, y = 0.3;
    long i;
    for (i = 0; i < n; i++)
        x = 3.9 * x * (1 - x);
    x += 1; // expect: parallel, "processor 0 of 2"
    for (i = n; i > 3; i -= 2)
        y = 3.8 * y * (1 - y);
    printf("%a %a %ld\n", x, y, i);
}

static void output_between(long n)
{
    double a = orbit(0.2, 4 * n); // expect: parallel
    printf("%a %d\n", a, 1);
    int drawn = rand();
    double b = orbit(0.3, n); // expect: parallel
    printf("%a %d\n", b, drawn);
    double c = orbit(0.4, n); // expect: parallel
    printf("%a\n", c);
}

int main(int argc, char **argv)
{
    long n = 400000L * argc;
    (void)argv;
    void (*const parts[])(long) = { declarations, globals, whole_loops, output_between, records };
    for (volatile unsigned at = 0; at < sizeof parts / sizeof *parts; at++) {
        parts[at](n);
        parts[at](7);
    }
    parts_of_one_object(n);
    fflush(NULL);
    allocations(n);
    return 0;
}
