// A toy climate in four parts. Each sweeps its own arrays, and reads a little of a neighbour's.
// Try `parac view examples/climate.c`.
// small: 300
#include <stdio.h>
#include <stdlib.h>

// Each cell follows the one before it, so a sweep is serial. Sweeps run beside each other.
static void carry(double *field, const double *flow, const double *source, int n) {
    for (int i = 1; i < n; i++) {
        int upstream = i / (1 + flow[i]);
        field[i] = 0.5 * field[i - 1] + 0.4 * field[upstream] + 0.1 * source[i];
    }
}

static void drag(double *flow, const double *field, const double *friction, int n) {
    for (int i = 1; i < n; i++)
        flow[i] = 0.5 * flow[i - 1] + friction[i] / (2 + field[i] * field[i]);
}

static void couple(double *source, const double *neighbour, int n) {
    for (int i = 8; i < n; i += 8)
        source[i] = 0.9 * source[i - 8] + 0.1 * neighbour[i];
}

static double *filled(int n, double level) {
    double *cells = malloc(n * sizeof *cells);
    if (!cells) exit(1);
    for (int i = 0; i < n; i++) cells[i] = level + 0.001 * (i % 97);
    return cells;
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 60000;
    double *air = filled(n, 1.0), *wind = filled(n, 0.5), *sun = filled(n, 0.3);
    double *sea = filled(n, 0.8), *current = filled(n, 0.2), *rain = filled(n, 0.1);
    double *ice = filled(n, 0.1), *drift = filled(n, 0.1), *melt = filled(n, 0.2);
    double *soil = filled(n, 0.6), *river = filled(n, 0.3), *runoff = filled(n, 0.1);
    double *hills = filled(n, 0.4), *seabed = filled(n, 0.3);
    double *ridges = filled(n, 0.2), *roots = filled(n, 0.1);

    for (int day = 0; day < 50; day++) {
        carry(air, wind, sun, n);
        drag(wind, air, hills, n);
        carry(sea, current, rain, n);
        drag(current, sea, seabed, n);
        carry(ice, drift, melt, n);
        drag(drift, ice, ridges, n);
        carry(soil, river, runoff, n);
        drag(river, soil, roots, n);
        couple(sun, ice, n);
        couple(rain, air, n);
        couple(melt, sea, n);
        couple(runoff, air, n);
    }
    printf("%a %a %a %a\n", air[n / 2], sea[n / 2], ice[n / 2], soil[n / 2]);
}
