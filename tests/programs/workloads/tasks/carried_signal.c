// Steps a nonlinear oscillator, and takes a costly measure of each of its states.
// small: 20011
// stats: parallel_regions > 0, jobs >= 2
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double measure(double x)
{
    return exp(-x * x) * sin(3 * x) + log(2 + cos(x)) * atan(x);
}

int main(int argc, char **argv)
{
    long n = argc > 1 ? atol(argv[1]) : 4000000;
    double *state = malloc(n * sizeof *state), *energy = malloc(n * sizeof *energy);
    double x = 0.1, total = 0;

    for (long i = 0; i < n; i++) { // expect: parallel, "in turn"
        double drive = cos(0.001 * i) * exp(-1e-7 * i);
        x = 0.9 * x / (1 + x * x) + drive;
        total += measure(x);
    }
    printf("state %a, total %a\n", x, total);

    state[0] = x;
    for (long i = 1; i < n; i++) { // expect: parallel, "in turn"
        state[i] = 1.7 / (1 + state[i - 1] * state[i - 1]) - 0.6 * state[i - 1];
        energy[i] = measure(state[i]);
    }
    printf("energies %a %a\n", energy[n / 2], energy[n - 1]);
    free(state);
    free(energy);
    return 0;
}
