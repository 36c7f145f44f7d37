// Shadows, with no trips, overlap, a NaN, gaps between stores, and values that outlive the loop.
// stats: guards_passed >= 3, guards_failed >= 2
#include "check.h"

enum { N = 400 };
typedef struct { int tag; float value; } Cell;

static Cell cells[N];
static double last;

__attribute__((noinline)) int logs(int n, const double *in, double *out)
{
    int i;
    for (i = 0; i < n; i++) { // expect forced: parallel
        if (!(in[i] > -1)) {
            fprintf(stderr, "no logarithm at %d\n", i);
            return -i;
        }
        last = out[2 * i] = log(2 + in[i]);
    }
    return i;
}

__attribute__((noinline)) int scale(int n, Cell *all, const double *by)
{
    for (int i = 0; i < n; i++) { // expect forced: parallel
        if (by[i] != by[i]) {
            fprintf(stderr, "no factor at %d\n", i);
            return 1;
        }
        all[i].value = all[i].value * by[i] + 1;
    }
    return 0;
}

int main(void)
{
    double *in = doubles(2 * N), *out = doubles(2 * N);
    FILL(cells, N, ((Cell){at, 0.5f}));
    for (int round = 0; round < 2; round++) {
        printf("%d\n", logs(0, NULL, NULL));
        printf("%d\n", logs(N, in, out));
        printf("%a\n", last);
        printf("%d\n", logs(N, out, out));
        printf("%d\n", scale(N, cells, in));
        show("out", out, 2 * N * sizeof *out), show("cells", cells, sizeof cells);
        in[N / 2] = NAN;
    }
}
