// A call with a known range still writes memory, and may tell where its argument points.
// stats: parallel_regions > 0
#include "../loops/check.h"

static const double *lower_bound(const double *a, int n, double x)
{
    if (n < 1)
        return a;
    return a[n / 2] < x ? lower_bound(a + n / 2 + 1, n - n / 2 - 1, x) : lower_bound(a, n / 2, x);
}

static double negate(double *a, int n)
{
    if (n < 1)
        return 0;
    a[n - 1] = -a[n - 1] - 1;
    return negate(a, n - 1) * 0;
}

void positions(int n, double *all, long *found)
{
    double *list = all + 1;
    for (int i = 0; i < n; i++) { // expect: serial
        double value = i;
        for (int j = 0; j < n; j++)
            list[j] = value = value * 0.4 + 1 / (j + value + 1);
        found[i] = lower_bound(list, n, 0.2) - all;
    }
}

void copies(int n, char *name, char **results, double *y)
{
    for (int i = 0; i < n; i++) { // expect: serial
        double value = i;
        for (int j = 0; j < 16; j++)
            name[j] = value = value * 0.3 + 1;
        results[i] = strncpy(name, "abcdefgh", 8);
        y[i] = name[9] + i;
    }
}

// A greatest value of zero must not make the original run after the region.
double greatest(int n, double *a)
{
    double best = -1;
    for (int i = 0; i < n; i++) { // expect: parallel
        double value = negate(&a[i * n], n);
        if (value > best)
            best = value;
    }
    return best;
}

void recurrences(int n, double *a)
{
    for (int i = 0; i < n; i++) // expect: parallel
        for (int j = 1; j < n; j++) {
            a[i * n + j] = a[i * n + j - 1] / 2 + 1;
            negate(&a[i * n + j], 1);
        }
}

int search(int n, double *a)
{
    int i;
    for (i = 0; i < n; i++) { // expect: serial
        negate(&a[i * n], n);
        if (a[i * n] > 4)
            break;
    }
    return i;
}

int main(void)
{
    EACH_SIZE(n) {
        double *a = doubles(n * n), *y = doubles(n);
        long *found = calloc(n + 1, sizeof *found);
        char name[16], **results = calloc(n + 1, sizeof *results);
        positions(n, y, found);
        show("found", found, n * sizeof *found);
        copies(n, name, results, y);
        a[n / 2 * n] = 9;
        printf("%d %a\n", n && results[0] == name, greatest(n, a));
        printf("%d\n", search(n, a));
        recurrences(n, a);
        show("a", a, n * n * sizeof *a);
    }
}
