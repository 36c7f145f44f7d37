// The guard probes a pointer that the program loads only on some paths, and never faults on it.
// stats: guards_passed == 2, guards_failed == 2
#include "check.h"

struct table {
    int width;
    double *cells;
};

__attribute__((noinline)) void mark_rows(int n, double **marks, const double *x)
{
    for (int i = 0; i < n; i++) // expect: parallel
        for (int j = 0; j < n; j++)
            if (x[i * n + j] > 1)
                marks[i][j] = x[i * n + j];
}

__attribute__((noinline)) void mark_cells(int n, const struct table *t, const double *x)
{
    for (int i = 0; i < n; i++) // expect: parallel
        for (int j = 0; j < n; j++)
            if (x[i * n + j] > 1)
                t->cells[i * t->width + j] = 1;
}

int main(void)
{
    enum { N = 100 };
    double *x = doubles(N * N), *rows[N];
    struct table t = {N, doubles(N * N)};
    mark_rows(N, NULL, x);
    mark_cells(N, NULL, x);
    x[4321] = x[17] = 2;
    for (int i = 0; i < N; i++)
        rows[i] = doubles(N);
    mark_rows(N, rows, x);
    mark_cells(N, &t, x);
    show("rows", rows[43], N * sizeof *x);
    show("cells", t.cells, N * N * sizeof *x);
}
