#include "field.h"

double gain = 1;
static const double table[4] = {0.5, 0.25, 0.125, 0.3};
static int terms;
static _Thread_local double bias;

static double shape(double x) { return x / (1 + x * x); }

void calibrate(int seed) { terms = 5 + seed, bias = seed; }

struct point mirror(struct point at) { return (struct point){at.y, at.x}; }

double potential(struct point at) {
    double sum = bias;
    for (int k = 0; k < terms; k++) sum += table[k % 4] * shape(at.x + k * at.y) * gain;
    return sum;
}

long paths(int steps, struct point weights) {
    if (steps < 2) return terms + (long)weights.x;
    return paths(steps - 1, weights) + paths(steps - 2, weights) * (long)weights.y;
}
