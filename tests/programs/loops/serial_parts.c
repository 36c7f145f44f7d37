// A small serial part keeps its order, and the heavy remainder runs in parallel.
// stats: guards_passed > 0, parallel_regions > 0
#include "check.h"

void ordered_sum(int n)
{
    double sum = -0.0, product = 1;
    for (int i = 0; i < n; i++) { // expect: parallel
        double wave = sin(i * 0.37);
        sum += wave / (i + 1);
        product *= 1 + 1e-3 * wave;
    }
    printf("%a %a\n", sum, product);
}

void random_walk(int n, double *out)
{
    unsigned long seed = 7;
    for (int i = 0; i < n; i++) { // expect: parallel
        seed = seed * 6364136223846793005u + 1;
        out[i] = exp(-(double)(seed >> 40) / 1e7);
    }
    printf("%lu\n", seed);
}

void pair_forces(int n, double *force, const double *x)
{
    double energy = 0;
    for (int i = 0; i < n; i++) // expect: parallel
        for (int j = i + 1; j < n; j++) {
            double d = x[i] - x[j];
            if (fabs(d) < 0.4) {
                double pull = d * exp(-d * d) * cos(d);
                force[i] += pull;
                force[j] -= pull;
                energy += pull * d;
            } else {
                energy -= 1e-3;
            }
        }
    printf("%a\n", energy);
}

void histogram(int n, int *bins, const double *x)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        int bin = (int)(40 * sqrt(fabs(x[i])) / 1.1);
        if (bin < 20)
            bins[bin]++;
    }
}

int main(void)
{
    EACH_SIZE(n) {
        int cells = 3 * n * n, bins[20] = {0};
        double *x = doubles(cells), *out = doubles(cells);
        ordered_sum(cells);
        random_walk(cells, out);
        pair_forces(2 * n, out, x);
        show("forces", out, cells * sizeof *out);
        histogram(cells, bins, x);
        show("bins", bins, sizeof bins);
    }
}
