// A call that is not inlined may write through its arguments, into the iteration's own objects.
// stats: guards_passed > 0, guards_failed == 0, parallel_regions > 0
#include "../loops/check.h"

static void sort(double *a, int n)
{
    if (n < 2)
        return;
    int low = 0;
    for (int k = 0; k < n; k++)
        if (a[k] <= a[n - 1]) {
            double held = a[k];
            a[k] = a[low];
            a[low++] = held;
        }
    sort(a, low - 1);
    sort(a + low, n - low);
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double refine(const double *shape, double a, double b, int *evaluations)
{
    double middle = (a + b) / 2;
    ++*evaluations;
    if (b - a < 0.05 + fabs(sin(*shape * middle)))
        return (b - a) * middle;
    double left = refine(shape, a, middle, evaluations);
    return left + refine(shape, middle, b, evaluations);
}

struct cursor { int *count; };

static void visit(struct cursor *cursor, int depth)
{
    ++*cursor->count;
    if (depth)
        visit(cursor, depth - 1);
}

void medians(int n, const double *x, double *out)
{
    for (int i = 0; i < n - 9; i++) { // expect: parallel
        double window[9];
        memcpy(window, x + i, sizeof window);
        double first = window[0];
        sort(window, 9);
        out[i] = window[4] - first;
    }
}

void medians_by_the_library(int n, const double *x, double *out)
{
    for (int i = 0; i < n - 3; i++) { // expect: parallel
        double window[3];
        for (int k = 0; k < 3; k++) // expect: "unrolled"
            window[k] = x[i + k];
        qsort(window, 3, sizeof *window, compare);
        out[i] += window[1];
    }
}

long integrals(int n, const double *x, double *out)
{
    long total = 0;
    for (int i = 0; i < n; i++) { // expect: parallel
        int evaluations = 0;
        double area = refine(&x[i], 0, i, &evaluations);
        out[i] += area / evaluations;
        total += evaluations;
    }
    return total;
}

int shares_what_is_written(int n, double *x)
{
    int evaluations = 0;
    for (int i = 0; i < n; i++) // expect: serial, "may write any part of `evaluations`"
        refine(&x[i], 0, i, &evaluations);
    for (int i = 0; i < n - 9; i++) // expect: serial, "`x`"
        sort(x + i, 9);
    for (int i = 0; i < n; i++) { // expect: serial, "recursive"
        struct cursor cursor = {&evaluations};
        visit(&cursor, i);
    }
    return evaluations;
}

int main(void)
{
    EACH_SIZE(n) {
        double *x = doubles(n), *out = doubles(n);
        medians(n, x, out);
        medians_by_the_library(n, x, out);
        printf("%ld\n", integrals(n, x, out));
        printf("%d\n", shares_what_is_written(n, x));
        show("out", out, n * sizeof *out);
        show("x", x, n * sizeof *x);
    }
}
