#include <stdio.h>
#include <stdlib.h>

#include "field.h"

/* The other file has statics of the same names. */
static double table[4] = {9, 8, 7, 6};
static double shape(double x) { return x * table[1]; }

static void inlines(int n, double *out) {
    for (int i = 0; i < n; i++) {
        struct point at = {gain, i * 0.01};
        out[i] = potential(mirror(at)) + shape(i);
    }
}

static void calls(int n, double *out) {
    for (int i = 0; i < n; i++) out[i] += paths(i % 9, (struct point){i, 2});
}

int main(int argc, char **argv) {
    int n = 3000 + argc;
    double *a = malloc(n * sizeof *a), *b = calloc(n, sizeof *b), sum = 0;
    int *index = malloc(n * sizeof *index);
    for (int i = 0; i < n; i++) index[i] = i * 7 % n;
    for (int round = 0; round < 3; round++) {
        calibrate(round);
        gain += 0.5;
        inlines(n, a);
        calls(n, a);
        gather(n, b, a, index);
        for (int i = 0; i < n; i++) sum += b[i] * (i % 5);
        printf("%a\n", sum);
    }
    return 0;
}
