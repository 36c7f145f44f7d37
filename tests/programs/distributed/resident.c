// Two swapped grids stay on their ranks between regions: a grid has 2 MB, and far less travels.
// stats on ranks: distributed_regions >= 14, remote_shares >= 28, bytes > 96000, bytes < 500000
#include <stdio.h>
#include <stdlib.h>

static int report(const double *u, int n, int step)
{
    return printf("%d: %a\n", step, u[(long)(n - 2) * n + n / 2]);
}

int main(int argc, char **argv)
{
    long n = argc > 1 ? atoi(argv[1]) : 500;
    double *u = malloc(n * n * sizeof *u), *v = malloc(n * n * sizeof *v);
    for (long i = 0; i < n; i++) // expect on ranks: distributed, "0 bytes a step"
        for (long j = 0; j < n; j++)
            u[i * n + j] = v[i * n + j] = (i * 7 + j * 3) % 11;
    for (int step = 0; step < 12 && report(u, n, step) > 0; step++) {
        for (long i = 1; i < n - 1; i++) // expect on ranks: distributed, "about 16*n bytes a step"
            for (long j = 1; j < n - 1; j++)
                v[i * n + j] = 0.3 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1]);
        double *old = u;
        u = v;
        v = old;
    }
    long large = 0;
    for (long i = 0; i < n; i++) // expect on ranks: distributed
        for (long j = 0; j < n; j++)
            large += (long)(u[i * n + j] * 1e6) * (i + j);
    printf("%ld\n", large);
    free(u);
    free(v);
    return 0;
}
