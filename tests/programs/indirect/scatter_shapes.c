// Inspections of loops with steps, branches, early exits, borders and an outer loop of their own.
// stats: guards_passed >= 5, guards_failed >= 5
#include <stdio.h>
#include <stdlib.h>

enum { N = 200, WIDE = 24, ALL = N * WIDE };

static int ptr[N + 1], to[N], link[ALL];
static double declared[ALL];

static void in_time(int steps, double *val)
{
    for (int t = 0; t < steps; t++)
        for (int i = 0; i < N; i++) // expect forced: parallel
            for (int k = ptr[i]; k < ptr[i + 1]; k++)
                val[k] = val[k] * 0.5 + t + i;
}

static void every_other(int n, double *val)
{
    for (int i = 1; i < n; i += 2) // expect forced: parallel
        for (long j = WIDE - 1; j >= 0; j -= 3)
            val[(size_t)to[i] * WIDE + j] = val[(size_t)to[i] * WIDE + j] / 3 + i;
}

static void single(int n)
{
    for (int i = 0; i < n; i++) // expect forced: parallel
        if (to[i] % 4 != 0)
            declared[to[i]] = declared[to[i]] / 7 + i;
}

static void chains(int n, double *val)
{
    for (int i = 0; i < n; i++) // expect forced: parallel
        for (int k = to[i] * WIDE; k >= 0; k = link[k]) {
            if (k % WIDE > 20)
                break;
            val[k] = val[k] / 5 + i;
        }
}

static void with_borders(int n, double *val)
{
    for (int i = 0; i < n; i++) // expect forced: parallel
        for (int k = ptr[i]; k < ptr[i + 1]; k++)
            val[k] = val[k] / 9 + val[ptr[i]] + (i > 0 ? to[i - 1] : 3);
}

int main(void)
{
    double *val = calloc(ALL, sizeof *val);
    for (int i = 0; i <= N; i++)
        ptr[i] = (i - (i % 7 == 2)) * WIDE;
    for (int i = 0; i < N; i++)
        to[i] = i * 7 % N;
    for (int k = 0; k < ALL; k++)
        link[k] = k % WIDE < WIDE - 2 ? k + 2 : -1;
    for (int round = 0; round < 2; round++) {
        in_time(3, val);
        every_other(N, val);
        single(N);
        chains(N, val);
        with_borders(N, val);
        double sum = 0;
        for (int k = 0; k < ALL; k++)
            sum = sum * 0.9999 + val[k] + declared[k];
        printf("%a\n", sum);
        fflush(stdout);
        ptr[50] = ptr[49] - 5;
        to[N - 1] = to[1];
    }
}
