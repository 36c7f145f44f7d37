/* Hazard: a value that only steps from lane to lane is cheap to compute for all lanes, but it may
   divide by zero in idle ones, give them endless loops, or overflow when two are subtracted. */
// stats: jobs >= 4
#include <limits.h>
#include <stdio.h>

#define N 999
long flag[N], limit[20], a[N], b[N], c[N], d[N];
volatile long zero;

int main(void)
{
    long by = zero, sum = 0;
    for (long i = 0; i < N; i++) /* expect forced: vector */
        a[i] = flag[i] ? i + 5 / by : flag[i] && i < 7 / by;
    flag[3] = flag[9] = 1;
    for (long i = 0; i < N; i++) { /* expect forced: vector */
        long s = 0;
        if (flag[i])
            for (long j = 0; j < 100 / (i - 5); j++) s += a[j] + j;
        b[i] = s;
    }
    for (long i = 0; i < 60; i++) {
        long s = 0;
        if (flag[i])
            for (long j = 0; j < 1L << i; j++) s += a[j] + j;
        c[i] = s;
    }
    limit[3] = LONG_MAX, limit[4] = LONG_MIN;
    for (long i = 0; i < N; i++) { /* expect forced: vector */
        int below = 0;
        for (int j = 0; j < 20; j++) below += i - 100 < limit[j];
        d[i] = below;
    }
    for (int i = 0; i < N; i++) sum = sum * 31 % 1000003 + a[i] + b[i] + c[i] + d[i];
    printf("%ld\n", sum);
}
