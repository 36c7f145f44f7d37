// Loops that parac cannot prove, on the word of their pragmas.
// flags: -fparac-trust-openmp
// stats: jobs >= 7
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define N 3001
#define SHARED_LOOP _Pragma("omp parallel for schedule(dynamic)")

static int place[N], bins[16];
static double x[N], y[N], grid[N], mass[16];

/* A variadic function is one that parac does not see into. */
static double weigh(int i, ...) {
    double w = 0;
    for (int k = 1; k < 40; k++) w += sin(i * 0.37 + k) / k;
    return w;
}

int main(void) {
    int i, j, last = -1, scale = 3, best_at = -1, n = N;
    long hits = 5;
    double t, sum = 0.1, chain = 1, best = -9, scratch[4];
    for (i = 0; i < N; i++) place[i] = i * 7 % N, x[i] = i * 0.25;

    SHARED_LOOP
    for (i = 0; i < N; i++) y[place[i]] = weigh(i); // expect: parallel, "on the word"

#pragma omp parallel for private(t, scratch) firstprivate(scale) lastprivate(last) if (n > 9) \
    reduction(+ : hits, sum)
    for (i = 0; i < n; i++) { // expect: parallel, "on the word"
        for (int k = 0; k < 4; k++) scratch[k] = weigh(i + k);
        t = scratch[i % 4] * scale;
        last = i + (t > 0);
        hits += t > 0.5;
        if (t > -1) sum = sum + t * x[i];
    }
    printf("%d %d %ld %a\n", i, last, hits, sum);

#pragma omp parallel private(j)
    {
        double w;
#pragma omp for collapse(2) nowait
        for (i = 0; i < 50; i++) // expect: parallel, "on the word"
            for (j = 0; j < 60; j++) {
                w = weigh(i - j);
                grid[place[i * 60 + j]] = w;
            }
#pragma omp for reduction(+ : sum)
        for (j = 0; j < N; j++) sum += weigh(j); // expect: parallel, "on the word"
    }

#pragma omp parallel for
    for (i = 0; i < N; i++) { // expect: parallel, "on the word"
        int bin = place[i] % 16;
#pragma omp atomic
        mass[bin] += weigh(i);
#pragma omp atomic update
        bins[bin]++;
    }

#pragma omp parallel for
    for (i = 0; i < N; i++) { // expect: parallel, "on the word"
        double w = weigh(i);
#pragma omp critical(winner)
        if (w > best) best = w, best_at = i;
    }

#pragma omp parallel for ordered
    for (i = 0; i < N; i++) { // expect: parallel, "on the word"
        double w = weigh(i);
#pragma omp ordered
        {
            chain = chain * 0.5 + w;
            if (i % 1000 == 0) printf("%a\n", chain);
        }
    }
    for (i = 0; i < N; i++) sum += y[i] * i + grid[i] + mass[i % 16] * bins[i % 16];
    printf("%a %a %d %a\n", sum, best, best_at, chain);
}
