// memcpy, memmove and memset are loops over elements, in the rows that the other loops use.
// stats: guards_passed >= 8, guards_failed == 0
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void product(int n, int m, double *u, double *v)
{
    for (int t = 0; t < 9; t++) { // expect forced: parallel
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < m - 1; j++)
                v[i * m + j] = 0.3 * (u[(i - 1) * m + j] + u[(i + 1) * m + j] + u[i * m + j + 1]);
        memcpy(u, v, n * m * sizeof(double));
    }
}

static void beforehand(size_t n, double *u, double *v)
{
    size_t bytes = n * n * n * sizeof *u;
    for (int t = 0; t < 4; t++) { // expect forced: parallel
        for (size_t i = 1; i < n - 1; i++)
            for (size_t j = 1; j < n - 1; j++)
                for (size_t k = 1; k < n - 1; k++)
                    v[(i * n + j) * n + k] = 0.5 * (u[((i - 1) * n + j) * n + k] + u[(i * n + j + 1) * n + k]);
        memmove(u, v, bytes);
    }
}

static void variable(int n, int m, double u[n][m], double v[n][m])
{
    for (int t = 0; t < 5; t++) { // expect forced: parallel
        for (int i = 1; i < n - 1; i++)
            for (int j = 0; j < m; j++)
                v[i][j] = 0.5 * (u[i - 1][j] + u[i + 1][j]);
        memcpy(u, v, sizeof(double) * n * m);
    }
}

static void rows(int n, int m, double *u, double *v)
{
    for (int t = 0; t < 5; t++) { // expect forced: parallel
        for (int i = 1; i < n; i++)
            for (int j = 0; j < m; j++)
                v[i * m + j] = u[(i - 1) * m + j] + 1;
        memcpy(v, &u[(n - 1) * m], m * sizeof *u);
        for (int i = 0; i < n; i++)
            memcpy(&u[i * m], &v[i * m], m * sizeof *u);
    }
}

static int grid[90][70];
static uint64_t bits[6300];

int main(void)
{
    enum { ALL = 90 * 70 };
    double *u = malloc(ALL * sizeof *u), *v = calloc(ALL, sizeof *v);
    for (int k = 0; k < ALL; k++)
        u[k] = k * 7 % 31;
    product(90, 70, u, v);
    beforehand(18, u, v);
    variable(90, 70, (void *)u, (void *)v);
    rows(90, 70, u, v);
    for (int i = 0; i < 90; i++) { // expect forced: parallel
        int counts[300] = {0};
        memset(grid[i], 0x81, sizeof grid[i]);
        for (int j = 0; j < 60; j++)
            grid[i][j] = ++counts[(int)u[i * 70 + j] % 300];
    }
    for (int i = 0; i < 90; i++) { // expect forced: parallel
        memmove(&grid[i][1], &grid[i][0], 50 * sizeof(int));
        memmove(grid[i] + 10, grid[i] + 13, 40 * sizeof(int));
    }
    const uint64_t signalling = 0x7ff0000000000123;
    memcpy(&u[5], &signalling, 8);
    for (int i = 0; i < 90; i++) // expect forced: parallel
        memcpy(v + i * 70, u + i * 70, 70 * sizeof *u);
    for (int k = 0; k < ALL; k++) { // expect forced: parallel
        double x = v[k];
        uint64_t word;
        memcpy(&word, &x, sizeof word);
        bits[k] = word;
    }
    uint64_t hash = 0;
    for (int k = 0; k < ALL; k++)
        hash = hash * 1099511628211u + (bits[k] ^ bits[k] >> 32) + grid[k / 70][k % 70];
    printf("%llx\n", (unsigned long long)hash);
    return 0;
}
