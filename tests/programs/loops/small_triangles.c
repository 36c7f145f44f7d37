// Triangular loops over small matrices are written out, or priced by their bounds.
// stats: guards_passed > 0, guards_failed == 0
#include "check.h"

enum { D = 4, WIDE = 9 };

void distances(int n, double (*x)[D], double l[D][D], double *out)
{
    for (int p = 0; p < n; p++) { // expect: parallel
        double y[D], sum = 0;
        for (int i = 0; i < D; i++) {
            y[i] = x[p][i];
            for (int j = 0; j < i; j++) // expect: "unrolled"
                y[i] -= l[i][j] * y[j];
        }
        for (int i = D - 1; i >= 0; i--) {
            for (int j = i + 1; j < D; j++)
                y[i] -= l[j][i] * y[j];
            sum += y[i] * y[i];
        }
        out[p] = sum;
    }
}

int last_counters(int n, double (*x)[D])
{
    int i = -1, j = -1;
    for (int p = 0; p < n; p++) // expect forced: parallel
        for (i = 0; i < D; i++)
            for (j = i + 2; j < D; j++)
                x[p][i] += x[p][j];
    return 10 * i + j;
}

void wide(int n, double (*a)[WIDE][WIDE])
{
    for (int p = 0; p < n; p++) // expect: parallel
        for (int i = 0; i < WIDE; i++)
            for (int j = 0; j <= i; j++)
                a[p][i][j] = a[p][i][j] * 0.5 + i - j;
}

int main(void)
{
    EACH_SIZE(n) {
        double *x = doubles(n * D), *l = doubles(D * D), *out = doubles(n), *a = doubles(n * WIDE * WIDE);
        printf("%d\n", last_counters(n, (void *)x));
        distances(n, (void *)x, (void *)l, out);
        wide(n, (void *)a);
        show("out", out, n * sizeof *out), show("a", a, n * WIDE * WIDE * sizeof *a);
    }
}
