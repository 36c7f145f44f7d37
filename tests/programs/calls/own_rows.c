// The library sorts or prints into a part of an array that is the iteration's own.
// stats: guards_passed > 0, guards_failed == 0, parallel_regions > 0
#include "../loops/check.h"

struct pair { int key; float weight; };

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static int by_key(const void *a, const void *b)
{
    return ((const struct pair *)a)->key - ((const struct pair *)b)->key;
}

void flat(int n, double *a, double *medians)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        qsort(&a[i * n], n, sizeof *a, compare);
        medians[i] = a[i * n + n / 2];
    }
}

void through_a_table(int n, struct pair **rows)
{
    for (int i = 0; i < n; i++) // expect: parallel
        qsort(rows[i], i + 1, sizeof **rows, by_key);
}

void segments(int n, const int *starts, double *values)
{
    for (int i = 0; i < n; i++) // expect: parallel
        qsort(values + starts[i], starts[i + 1] - starts[i], sizeof *values, compare);
}

static void resampled(int n, const double *x, double *sample, double *medians)
{
    for (int b = 0; b < n; b++) { // expect: parallel, "private scratch"
        unsigned seed = b;
        for (int i = 0; i < n; i++)
            sample[i] = x[rand_r(&seed) % n];
        qsort(sample, n, sizeof *sample, compare);
        medians[b] += sample[n / 2];
    }
}

void labels(int n, const double *x, char (*names)[12])
{
    for (int i = 0; i < n; i++) // expect: parallel
        snprintf(names[i], sizeof names[i], "%g", x[i]);
}

void windows(int n, double *a)
{
    for (int i = 0; i < n - 4; i++) // expect: serial, "`a` is"
        qsort(a + i, 5, sizeof *a, compare);
}

int main(void)
{
    EACH_SIZE(n) {
        double *a = doubles(n * n), *medians = calloc(n + 1, 8), *sample = calloc(n + 1, 8);
        struct pair *pairs = calloc(n * n + 1, sizeof *pairs), **rows = malloc(n * sizeof *rows);
        int *starts = calloc(n + 1, sizeof *starts);
        char (*names)[12] = calloc(n + 1, sizeof *names);
        FILL(rows, n, pairs + (n - 1 - at) * n);
        FILL(pairs, n * n, ((struct pair){draw() % 9, at}));
        FILL(starts + 1, n, starts[at] + draw() % n);
        labels(n, a, names);
        windows(n, a);
        segments(n, starts, a);
        show("segments", a, n * n * sizeof *a);
        resampled(n, a, sample, medians);
        show("resampled", medians, n * sizeof *medians);
        show("sample", sample, n * sizeof *sample);
        flat(n, a, medians);
        through_a_table(n, rows);
        show("flat", a, n * n * sizeof *a);
        show("medians", medians, n * sizeof *medians);
        show("pairs", pairs, n * n * sizeof *pairs);
        show("names", names, n * sizeof *names);
    }
}
