// Each round is a whole product. The diagonals of `lagged` are parallel across rounds too, but gain far less.
// stats: guards_failed == 0, parallel_regions > 0
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void weigh(int lags, int n, int m, int rows, const double *x, double *lagged, double *sum)
{
    for (int lag = 1; lag <= lags; lag++) {
        for (int i = 0; i < rows * m; i++)
            lagged[i] = 0;
        for (int t = lag; t < n; t++) // expect: parallel, "register tiles"
            for (int i = 0; i < m; i++)
                for (int j = 0; j < m; j++)
                    lagged[i * m + j] += x[t * m + i] * x[(t - lag) * m + j];
        for (int i = 0; i < m; i++)
            for (int j = 0; j < m; j++)
                sum[i * m + j] += (lagged[i * m + j] + lagged[j * m + i]) / lag;
    }
}

int main(void)
{
    int n = 90, m = 37;
    double *x = malloc(n * m * sizeof *x), *lagged = malloc(m * m * sizeof *x), *sum = calloc(m * m, sizeof *x);
    for (int i = 0; i < n * m; i++)
        x[i] = i * 17 % 29 / 7.0;
    weigh(5, n, m, m, x, lagged, sum);
    for (int i = 0; i < m; i++)
        printf("%a %a\n", sum[i * m + i / 2], lagged[i * m + 3]);
    free(x), free(lagged), free(sum);
    return 0;
}
