// Correct OpenMP whose loops would print something else as a `parallel_for`.
// flags: -fparac-trust-openmp
#include <stdio.h>
#include <stdlib.h>

#ifdef _OPENMP
#define THREAD omp_get_thread_num()
#else
#define THREAD 0
#endif
#define N 2000

static double y[N], partial[64], total;
static long seed = 1;
#pragma omp threadprivate(seed)

static double weigh(int i, ...) { return 1.0 / (i + 1); }

static void add(int i, ...) {
#pragma omp critical
    total += weigh(i);
}

static void orphan(void) {
#pragma omp for
    for (int i = 0; i < N; i++) y[i] += weigh(i); // expect: serial, "in another function"
}

int main(void) {
    int i, j, step = 0;
    double carried = 0, sum = 0;
#pragma omp parallel for
    for (i = 0; i < N; i++) partial[THREAD] += weigh(i); // expect: serial, "`THREAD`"
#pragma omp parallel for
    for (i = 0; i < N; i++) y[i] = weigh(i) * rand(); // expect: serial, "calls `rand`"
#pragma omp parallel for
    for (i = 0; i < N; i++) y[i] += weigh(seed++); // expect: serial, "its own `seed`"
#pragma omp parallel for
    for (i = 0; i < N; i++) add(i); // expect: serial, "`omp critical` through `add`"
#pragma omp parallel for firstprivate(carried)
    for (i = 0; i < N; i++) y[i] += carried += weigh(i); // expect: serial, "may carry a value"
#pragma omp parallel for linear(step)
    for (i = 0; i < N; i++) y[step++] += weigh(i); // expect: serial, "linear(step)"
#pragma omp parallel for
    for (i = 0; i < N; i++) // expect: serial, "no clause makes private"
        for (j = 0; j < 3; j++) y[i] += weigh(j);
#pragma omp parallel for reduction(+ : sum)
    for (i = 0; i < N; i++) sum = sum + weigh(i) + y[i]; // expect: serial, "sum += term"
#pragma omp parallel for
    for (i = 0; i < N; i++) { // expect: serial, "a conditional hides"
#ifdef THREADED
#pragma omp atomic
#endif
        partial[i % 2] += weigh(i);
    }
#pragma omp parallel
    {
        double *buffer = malloc(sizeof *buffer);
#pragma omp for
        for (i = 0; i < N; i++) { // expect: serial, "sets up its own `buffer`"
            *buffer = weigh(i);
            y[i] += *buffer;
        }
        free(buffer);
        orphan();
        int found = 0;
#pragma omp for
        for (i = 0; i < N; i++) // expect: serial, "`found` may carry a value"
            if (weigh(i) > 0.9) found = 1;
#pragma omp atomic
        total += found;
    }
    for (i = 0; i < N; i++) sum += y[i];
    printf("%a %a %a\n", sum, total, partial[0]);
}
