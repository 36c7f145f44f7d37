// Sums that keep their order go from rank to rank, so no grid comes home: one has 1.3 MB.
// stats on ranks: distributed_regions >= 30, bytes < 600000
#include <stdio.h>
#include <stdlib.h>

static void relax(long n)
{
    double *u = malloc((n * n + 1) * sizeof *u), *v = malloc((n * n + 1) * sizeof *v);
    for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++)
            u[i * n + j] = v[i * n + j] = 1.0 / (1 + (i * 7 + j * 3) % 11);
    for (int step = 0; step < 2; step++) {
        double change = 0, product = 0, lost = 0;
        for (long i = 1; i < n - 1; i++) // expect on ranks: distributed, "one after another"
            for (long j = 1; j < n - 1; j++) {
                v[i * n + j] = 0.3 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1]);
                change += (v[i * n + j] - u[i * n + j]) * (v[i * n + j] - u[i * n + j]);
            }
        if (printf("%a\n", change) < 0)
            break;
        for (long i = 0; i < n * n; i++) { // expect on ranks: distributed, "`lost` passes on up to 8 bytes"
            double term = u[i] * v[i] - lost, sum = product + term;
            lost = (sum - product) - term;
            product = sum;
        }
        printf("%a\n", product);
        double *old = u;
        u = v;
        v = old;
    }
    unsigned long hash = 1;
    for (long i = 0; i < n; i++) // expect on ranks: distributed, "one after another"
        for (long j = 0; j < n; j++)
            hash = (hash ^ hash >> 29) * 31 + (long)(u[i * n + j] * 1e9);
    printf("%lx\n", hash);
    free(u);
    free(v);
}

static void backwards(int n)
{
    static float a[40][40], b[40][40];
    for (int i = 0; i < n; i++) // expect on ranks: distributed, "bytes of `a` move"
        for (int j = 0; j < n; j++)
            b[i][j] = a[j][i] + i * 0.37f - j;
    float level = 1;
    for (int i = n - 1; i >= 0; i--) { // expect on ranks: distributed
        level *= 0.5f;
        for (int j = i; j >= 0; j -= 3)
            level = level * 0.9f + b[i][j];
        level -= i;
    }
    printf("%a\n", level);
}

int main(void)
{
    static const int sizes[] = { 0, 1, 2, 3, 5, 40 };
    for (int at = 0; at < 6; at++) {
        relax(sizes[at]);
        backwards(sizes[at]);
    }
    relax(400);
}
