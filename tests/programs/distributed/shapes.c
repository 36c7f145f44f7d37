// Footprints that are no plain blocks, and loops that must stay on the host.
// stats on ranks: distributed_regions >= 15
#include <stdio.h>
#include <stdlib.h>

enum { MOST = 150 };
static int m[MOST][MOST], t[MOST][MOST], *rows[MOST];

static void show(const void *data, int bytes)
{
    unsigned long hash = 0;
    for (int i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
    printf("%lx\n", hash);
}

static void tables(int n)
{
    for (int i = 0; i < n; i++) // expect on ranks: distributed
        for (int j = 0; j <= i; j += 2)
            t[i][j] = m[j][i] + i - j;
    show(t, sizeof t);
    for (int i = 1; i < n; i++) // expect on ranks: distributed, "pipeline"
        for (int j = 1; j < n; j++)
            m[i][j] = (m[i - 1][j] ^ m[i][j - 1]) + t[i][j] + 1;
    show(m, sizeof m);
    for (int i = 0; i < n; i++) // expect on ranks: not distributed, "addresses"
        rows[i] = t[n - 1 - i];
    show(n ? rows[0] : t[0], sizeof t[0]);
}

static void sparse(int n)
{
    int *column = malloc(n * sizeof *column + 1);
    double *x = malloc(n * sizeof *x + 1), *y = calloc(n + 1, sizeof *y);
    for (int i = 0; i < n; i++) {
        column[i] = rand() % n;
        x[i] = rand() % 9;
    }
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < n; i++) // expect on ranks: distributed, "all the bytes of `x`"
            y[i] = x[column[i]] / 3;
        show(y, n * sizeof *y);
        for (int i = 0; i < n; i++)
            x[i] += rand() % 3;
    }
    free(column), free(x), free(y);
}

int main(void)
{
    static const int sizes[] = { 0, 1, 2, 3, 5, 40, MOST };
    for (int at = 0; at < 7; at++) {
        tables(sizes[at]);
        sparse(sizes[at] * sizes[at]);
    }
    return 0;
}
