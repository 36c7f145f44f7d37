/* Hazard: each nest is called once as usual, and once against what its fast form relies on: an
   offset that is not negative, a long period, rows that are apart, a pivot that stays as it is, a
   sum that fits a narrow lane. A right compiler gives the serial result both times. */
// stats: guards_passed >= 7, guards_failed >= 3
#include <stdio.h>

#define N 70
#define APART __attribute__((noinline))
static unsigned cells[N * N + 64], other[N * N];
static unsigned char bytes[60000];

static APART void report(const char *what)
{
    unsigned long long h = 0;
    for (int i = 0; i < N * N; i++)
        h = (h ^ cells[i] ^ other[i] * 3ULL) * 1099511628211ULL;
    printf("%s %016llx\n", what, h);
}

APART void shift_down(unsigned *a, int n, int by)
{
    for (int w = n; w >= 8; w--) // expect forced: vector
        a[w] = a[w - by] * 3 + 1;
}

APART void periodic(unsigned *out, const unsigned *in, int n)
{
    for (int i = 0; i < n; i++) // expect forced: parallel
        out[i] = in[(i + 7) % n] + i;
}

APART void sweep(unsigned **row, int n)
{
    for (int i = 1; i < n; i++) // expect forced: parallel, vector
        for (int j = 1; j < n; j++)
            row[i][j] += row[i - 1][j] * 3 + row[i][j - 1];
}

/* Every step changes the pivot's own row and column halfway through. */
APART void pivots(unsigned *d, int n)
{
    for (int k = 0; k < n; k++) // expect forced: "register tiles"
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                d[i * n + j] += (d[i * n + k] | 1) * (d[k * n + j] ^ 5);
}

APART int count(const unsigned char *a, int n)
{
    int set = 0;
    for (int i = 0; i < n; i++) // expect forced: vector
        set += a[i] & 7;
    return set;
}

int main(void)
{
    unsigned *row[N];
    for (int i = 0; i < N * N; i++)
        cells[i] = i * 2654435761u;
    shift_down(cells, N * N, 3);
    report("reads ahead");
    shift_down(cells, N * N, -3);
    report("reads behind");
    periodic(other, cells, N * N);
    periodic(other, cells, 2);
    report("periodic");
    for (int pitch = N; pitch > 0; pitch -= N - 2) {
        for (int i = 0; i < N; i++)
            row[i] = cells + i * pitch;
        sweep(row, N);
        report("sweep");
    }
    pivots(cells, N);
    report("pivots");
    for (int i = 0; i < 60000; i++)
        bytes[i] = 255;
    printf("%d\n", count(bytes, 60000));
    return 0;
}
