// Heat spreading from one hot edge over a square plate, by explicit finite differences.
// small: 43
#include <stdio.h>
#include <stdlib.h>

static void step(int n, double now[n][n], double next[n][n])
{
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++) {
            double around = now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1];
            next[i][j] = now[i][j] + 0.2 * (around - 4 * now[i][j]);
        }
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 700;
    if (n < 3) {
        fprintf(stderr, "the plate needs at least 3 points a side\n");
        return 1;
    }
    double (*plate)[n] = malloc(n * sizeof *plate);
    double (*other)[n] = malloc(n * sizeof *other);
    if (!plate || !other) {
        fprintf(stderr, "out of memory\n");
        return 1;
    }
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            plate[i][j] = other[i][j] = i == 0 ? 100 : 20;

    for (int t = 0; t < 2 * n; t++) {
        step(n, plate, other);
        step(n, other, plate);
    }

    double total = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            total += plate[i][j];
    printf("near the hot edge: %.17g\nmean: %.17g\n", plate[n / 16][n / 2], total / n / n);
    free(plate);
    free(other);
    return 0;
}
