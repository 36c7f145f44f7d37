/* Moves particles, cell by cell. parac cannot know that each particle is on one cell's list only,
   so this stays serial until you say so: see docs/advice.md. */
// small: 1000
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double WALL = 2.98;

static double settle(double position) {
    for (int step = 0; step < 200; step++) position -= 0.01 * sin(position);
    return position;
}

static void move(int cells, const int *head, const int *next, double *x) {
    for (int c = 0; c < cells; c++)
        for (int p = head[c]; p >= 0 && x[p] < WALL; p = next[p]) x[p] = settle(x[p]);
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 200000, cells = n / 10 + 1;
    int *head = malloc(cells * sizeof *head), *next = malloc(n * sizeof *next);
    double *x = malloc(n * sizeof *x), sum = 0;
    for (int c = 0; c < cells; c++) head[c] = -1;
    for (int p = 0; p < n; p++) {
        int c = p * 7919L % cells;
        x[p] = p % 300 * 0.01;
        next[p] = head[c];
        head[c] = p;
    }
    move(cells, head, next, x);
    for (int p = 0; p < n; p++) sum += x[p];
    printf("%.17g\n", sum);
}
