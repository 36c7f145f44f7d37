// Integer recurrences along a row get lanes, whatever their values are.
// small: 203
// stats: guards_failed == 0
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static unsigned distance(int n, const char *s, const char *t, unsigned *above, unsigned *row)
{
    for (int i = 0; i < n; i++) { // expect: "wavefront", vector
        row[0] = above[0] + 1;
        for (int j = 1; j <= n; j++)
            row[j] = s[i] == t[j - 1] ? above[j - 1] : 1 + MIN(MIN(row[j - 1], above[j]), above[j - 1]);
        unsigned *old = above;
        above = row;
        row = old;
    }
    return above[n];
}

static int two_rows(int n, const char *s, const char *t, int *length)
{
    for (int i = 1; i < n; i++) // expect: "wavefront", vector
        for (int j = 1; j < n; j++)
            length[i % 2 * n + j] = s[i] == t[j] ? length[(i + 1) % 2 * n + j - 1] + 1
                                                 : MAX(length[(i + 1) % 2 * n + j], length[i % 2 * n + j - 1]);
    return length[n - 1] + length[2 * n - 1];
}

static double warp(int n, const char *s, const char *t, double *cost)
{
    for (int i = 1; i < n; i++) // expect: "wavefront", not vector
        for (int j = 1; j < n; j++)
            cost[i % 2 * n + j] = 0.1 * (s[i] != t[j]) + 0.3 * cost[(i + 1) % 2 * n + j - 1] +
                                  0.5 * MAX(cost[(i + 1) % 2 * n + j], cost[i % 2 * n + j - 1]);
    return cost[n - 1] + cost[2 * n - 1];
}

static void common(int n, char c, const char *t, const int *above, int *row)
{
    for (int j = 1; j <= n; j++) // expect: vector
        if (c == t[j - 1])
            row[j] = above[j - 1] + 1;
        else
            row[j] = MAX(above[j], row[j - 1]);
}

static void cheapest(int n, const long *toll, long *row, char *from_left)
{
    for (int j = 1; j < n; j++) { // expect forced: vector
        long up = row[j], left = row[j - 1];
        row[j] = MIN(up, left) + toll[j];
        from_left[j] = left < up;
    }
}

static void running(int n, const unsigned *a, unsigned *sum)
{
    for (int j = 1; j < n; j++) // expect: vector
        sum[j] = sum[j - 1] + a[j];
}

static void two_back(int n, const int *a, int *best)
{
    for (int j = 2; j < n; j++) // expect: not vector
        best[j] = MAX(best[j - 1], best[j - 2] + a[j]);
}

static unsigned long hash(const void *data, size_t bytes)
{
    unsigned long h = 0;
    for (const unsigned char *p = data; bytes--; p++)
        h = h * 1000003 + *p;
    return h;
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 3000;
    char *s = malloc(n), *t = malloc(n), *turns = calloc(n, 1);
    unsigned *a = calloc(n + 1, sizeof *a), *b = calloc(n + 1, sizeof *b);
    int *c = calloc(n + 1, sizeof *c), *d = calloc(n + 1, sizeof *d);
    long *toll = calloc(n, sizeof *toll), *row = calloc(n, sizeof *row);
    // The later starts are far out, and the last wraps around.
    const unsigned starts[] = { 0, (1 << 25) - 50, INT_MAX - 70, UINT_MAX - 90 };
    for (int k = 0; k < 4; k++) {
        for (int i = 0; i < n; i++) {
            s[i] = i * i / 7 % 4, t[i] = i * 13 / 5 % 4;
            a[i + 1] = starts[k] + i + 1;
            c[i + 1] = k * (i % 9 - 4) * 20000000;
            toll[i] = i * 37 % 11 - 3, row[i] = i % 5 == k ? LONG_MAX : i;
        }
        a[0] = starts[k], row[0] = 0;
        printf("%u", distance(n, s, t, a, b));
        printf(" %d %a", two_rows(n, s, t, calloc(2 * n, sizeof(int))), warp(n, s, t, calloc(2 * n, 8)));
        common(n, k, t, c, d);
        printf(" %lx", hash(d, n * sizeof *d));
        cheapest(n, toll, row, turns);
        running(n, a, b);
        two_back(MIN(n, 12), c, d);
        printf(" %lx %lx", hash(row, n * sizeof *row), hash(turns, n));
        printf(" %lx %lx\n", hash(b, n * sizeof *b), hash(d, n * sizeof *d));
    }
    return 0;
}
