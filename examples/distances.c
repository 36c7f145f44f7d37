// The table of distances between all pairs of points in a space of many dimensions.
// small: 59
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { DIMENSIONS = 300 };

static void measure(int n, float points[n][DIMENSIONS], float table[n][n])
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            float squares = 0;
            for (int k = 0; k < DIMENSIONS; k++) {
                float gap = points[i][k] - points[j][k];
                squares += gap * gap;
            }
            table[i][j] = sqrtf(squares);
        }
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 2800;
    if (n < 2) {
        fprintf(stderr, "there must be at least 2 points\n");
        return 1;
    }
    float (*points)[DIMENSIONS] = malloc(n * sizeof *points);
    float (*table)[n] = malloc(n * sizeof *table);
    if (!points || !table) {
        fprintf(stderr, "out of memory\n");
        return 1;
    }
    for (int i = 0; i < n; i++)
        for (int k = 0; k < DIMENSIONS; k++)
            points[i][k] = rand() / (float)RAND_MAX;

    measure(n, points, table);

    int from = 0, to = 1;
    double total = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            total += table[i][j];
            if (i != j && table[i][j] < table[from][to]) {
                from = i;
                to = j;
            }
        }
    printf("closest: %d and %d, at %.9g\n", from, to, table[from][to]);
    printf("mean distance: %.17g\n", total / n / (n - 1));
    free(points);
    free(table);
    return 0;
}
