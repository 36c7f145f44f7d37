/* Optimal zonation of a gamma-ray well log into K beds (segment neighbourhood). */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define MAXBEDS 24
#define MINTHICK 5

static double *cum, *cum2;

/* residual sum of squares of samples [from, to) */
static double rss(long from, long to)
{
    double s = cum[to] - cum[from];
    return cum2[to] - cum2[from] - s * s / (to - from);
}

static double noise(void)
{
    static unsigned x = 362436069u;
    x = 69069u * x + 12345u;
    return (x >> 8) / 16777216.0;
}

int main(int argc, char **argv)
{
    long n = argc > 1 ? atol(argv[1]) : 7000;
    double *cost[MAXBEDS + 1];
    long *top[MAXBEDS + 1];
    long i, j;
    int k, kbest = 1;

    if (n < MAXBEDS * MINTHICK) n = MAXBEDS * MINTHICK;
    cum = calloc(n + 1, sizeof(double));
    cum2 = calloc(n + 1, sizeof(double));
    for (k = 0; k <= MAXBEDS; k++) {
        cost[k] = calloc(n + 1, sizeof(double));
        top[k] = calloc(n + 1, sizeof(long));
    }

    double level = 70;
    for (i = 0; i < n; i++) {
        if (noise() < 15.0 / n) level = 20 + 120 * noise();
        double api = level + 30 * (noise() - 0.5);
        cum[i + 1] = cum[i] + api;
        cum2[i + 1] = cum2[i] + api * api;
    }

    for (j = MINTHICK; j <= n; j++) cost[1][j] = rss(0, j);
    for (k = 2; k <= MAXBEDS; k++) {
        for (j = k * MINTHICK; j <= n; j++) {
            cost[k][j] = HUGE_VAL;
            for (i = (k - 1) * MINTHICK; i <= j - MINTHICK; i++) {
                double c = cost[k - 1][i] + rss(i, j);
                if (c < cost[k][j]) {
                    cost[k][j] = c;
                    top[k][j] = i;
                }
            }
        }
    }

    double bicbest = HUGE_VAL;
    for (k = 1; k <= MAXBEDS; k++) {
        double bic = n * log(cost[k][n] / n) + 3 * k * log((double)n);
        if (bic < bicbest) { bicbest = bic; kbest = k; }
    }
    printf("%d beds, tops:", kbest);
    for (k = kbest, j = n; k >= 1; k--) {
        j = top[k][j];
        printf(" %ld", j);
    }

    unsigned long long h = 0;
    double total = 0;
    for (k = 1; k <= MAXBEDS; k++)
        for (j = 0; j <= n; j++) {
            h = h * 1000003 + top[k][j];
            total += cost[k][j];
        }
    printf("\nhash %llx cost %a\n", h, total);
    return 0;
}
