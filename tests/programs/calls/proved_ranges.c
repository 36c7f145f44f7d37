// A recursive function keeps to a range of its argument, so its calls on different rows are apart.
// stats: guards_passed > 0, guards_failed > 0, parallel_regions > 0
#include "../loops/check.h"

static void quick(double *a, int low, int high)
{
    if (low >= high)
        return;
    int split = low;
    for (int k = low; k < high; k++)
        if (a[k] < a[high]) {
            double held = a[k];
            a[k] = a[split];
            a[split++] = held;
        }
    double pivot = a[high];
    a[high] = a[split];
    a[split] = pivot;
    quick(a, low, split - 1);
    quick(a, split + 1, high);
}

static void merge_sort(double *a, int n)
{
    if (n < 2)
        return;
    int half = n / 2, i = 0, j = half;
    merge_sort(a, half);
    merge_sort(a + half, n - half);
    double *merged = malloc(n * sizeof *merged);
    for (int k = 0; k < n; k++)
        if (j >= n || (i < half && a[i] <= a[j]))
            merged[k] = i < half ? a[i++] : 0;
        else
            merged[k] = a[j++];
    memcpy(a, merged, n * sizeof *a);
    free(merged);
}

static double pairwise_sum(const double *a, int n)
{
    if (n < 2)
        return n == 1 ? a[0] : 0;
    return pairwise_sum(a, n / 2) + pairwise_sum(a + n / 2, n - n / 2);
}

/* It writes one element past its row, so no call is apart from the next. */
static void spill(double *a, int n)
{
    if (n < 2) {
        a[n] += a[0];
        return;
    }
    spill(a, n / 2);
    spill(a + n / 2, n - n / 2);
}

__attribute__((noinline)) void sort_rows(int n, double **rows)
{
    for (int i = 0; i < n; i++) // expect: parallel
        quick(rows[i], 0, n - 1);
}

void sort_by_indexes(int n, double *a)
{
    for (int i = 0; i < n; i++) // expect: parallel
        quick(a, i * n, i * n + n - 1);
}

void merge_rows(int n, double *a)
{
    for (int i = 0; i < n; i++) // expect: parallel
        merge_sort(&a[i * n], n);
}

void sum_into_rows(int n, double *a)
{
    for (int i = 0; i < n; i++) // expect: parallel
        a[i * n] = pairwise_sum(a + i * n, n);
}

void overlapping(int n, double *a)
{
    for (int i = 0; i < n; i++) // expect: serial
        spill(a + i * n, n);
    for (int i = 0; i < n - 3; i++) // expect: serial, "`a`"
        quick(a, i, i + 3);
}

int main(void)
{
    EACH_SIZE(n) {
        double *a = doubles(n * n), *b = doubles(n * n), *c = doubles(n * n);
        double **rows = malloc(n * sizeof *rows);
        FILL(rows, n, a + at * (n == 33 ? n - 1 : n));
        sort_rows(n, rows);
        sort_by_indexes(n, b);
        merge_rows(n, c);
        sum_into_rows(n, b);
        overlapping(n, c);
        show("a", a, n * n * sizeof *a);
        show("b", b, n * n * sizeof *b);
        show("c", c, n * n * sizeof *c);
    }
}
