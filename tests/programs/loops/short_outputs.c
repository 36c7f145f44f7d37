// An exit may be all that keeps a loop's stores inside their array, or its work finite.
// stats: guards_passed >= 3, guards_failed >= 3
#include "check.h"

enum { N = 2000, FEW = 100, ROWS = 60 };
static double in[N];
static const double constant[N] = {1};

__attribute__((noinline)) int roots(int n, double *out)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        double x = in[i];
        if (x <= 0) {
            fprintf(stderr, "the end is at %d\n", i);
            return 1;
        }
        for (int j = 0; j < 50; j++)
            x = sqrt(x + j);
        out[i] = x;
    }
    return 0;
}

__attribute__((noinline)) int eliminate(int n, double **a)
{
    for (int k = 0; k < n; k++) { // expect forced: parallel
        if (a[k][k] == 0) {
            fprintf(stderr, "singular at %d\n", k);
            return 1;
        }
        for (int i = k + 1; i < n; i++)
            for (int j = k + 1; j < n; j++)
                a[i][j] -= a[i][k] * a[k][j] / a[k][k];
    }
    return 0;
}

__attribute__((noinline)) int too_long(int steps, double *out)
{
    for (int i = 0; i < N; i++) { // expect: not parallel
        double x = in[i];
        if (x * steps > 1e6) {
            fprintf(stderr, "too many steps at %d\n", i);
            return 1;
        }
        for (int j = 0; j < steps; j++)
            x = sqrt(x + j);
        out[i] = x;
    }
    return 0;
}

int main(void)
{
    double *few = doubles(FEW), *next = doubles(N), *rows[ROWS];
    FILL(in, N, 1 + RANDOM);
    printf("%d\n", roots(N, next));
    in[FEW] = 0;
    printf("%d\n", roots(N, few));
    printf("%d\n", too_long(2000000000, next));
    in[0] = 0;
    printf("%d\n", roots(N, (double *)constant));
    show("few", few, FEW * sizeof *few), show("next", next, N * sizeof *next);
    free(few), free(next);

    for (int i = ROWS - 1; i >= 0; i--)
        rows[i] = doubles(ROWS);
    for (int round = 0; round < 3; round++) {
        if (round == 2)
            memset(rows[ROWS / 2], 0, ROWS * sizeof **rows);
        printf("%d\n", eliminate(ROWS - round, rows));
        for (int i = 0; i < ROWS; i++)
            show("row", rows[i], ROWS * sizeof **rows);
    }
}
