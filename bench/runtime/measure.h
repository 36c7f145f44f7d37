/* Each benchmark prints one line: its name, and the median of several runs in nanoseconds. */

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifndef REPEATS
#define REPEATS 50000
#endif

enum { RUNS = 9, HALO = 512 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static void print_median(const char *name, double times[RUNS]) {
    qsort(times, RUNS, sizeof *times, ascending);
    printf("%s %.1f\n", name, times[RUNS / 2]);
}

static double time_each(void (*repeated)(void)) {
    double start = now();
    repeated();
    return (now() - start) / REPEATS;
}

/* The function does what is measured REPEATS times. */
static void measure(const char *name, void (*repeated)(void)) {
    double times[RUNS];
    repeated();
    for (int run = 0; run < RUNS; run++) times[run] = time_each(repeated);
    print_median(name, times);
}
