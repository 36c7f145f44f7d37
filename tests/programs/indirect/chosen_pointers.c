/* Pointers that the data chooses: rows of a table, lists, and what may or may not be apart. */
// small: 300
// stats: guards_passed >= 3, guards_failed == 0, parallel_regions > 0
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct node { struct node *next; double weight; };

static float **table(int rows, int columns) {
    float **row = malloc(rows * sizeof *row);
    row[0] = calloc(rows * columns, sizeof **row);
    for (int i = 1; i < rows; i++) row[i] = row[i - 1] + columns;
    return row;
}

static int nearest(float *point, float **centres, int k, int d) {
    int best = 0;
    float least = 1e30f;
    for (int c = 0; c < k; c++) {
        float distance = 0;
        for (int j = 0; j < d; j++) distance += (point[j] - centres[c][j]) * (point[j] - centres[c][j]);
        if (distance < least) { least = distance; best = c; }
    }
    return best;
}

static void gather(float **points, float **centres, float **sums, int n, int k, int d) {
    for (int i = 0; i < n; i++) { // expect: parallel
        int c = nearest(points[i], centres, k, d);
        for (int j = 0; j < d; j++) sums[c][j] += points[i][j];
    }
}

static void drift(float **points, float **centres, int n, int k, int d) {
    for (int i = 0; i < n; i++) { // expect: serial, "may overlap"
        int c = nearest(points[i], centres, k, d);
        for (int j = 0; j < d; j++) centres[c][j] += 0.01f * (points[i][j] - centres[c][j]);
    }
}

static void walk(struct node **heads, double *out, int n) {
    for (int i = 0; i < n; i++) { // expect: parallel
        double sum = 0;
        for (struct node *p = heads[i]; p; p = p->next) sum += sin(p->weight);
        out[i] = sum;
    }
}

static void look_up(float **points, const int *which, float *out, int n, int d) {
    for (int i = 0; i < n; i++) { // expect: parallel
        float sum = 0;
        for (int j = 0; j < d; j++) sum += points[which[i]][j];
        out[i] = sum;
    }
}

static void stir(struct node **heads, int n) {
    for (int i = 0; i < n; i++) // expect: serial
        for (struct node *p = heads[i]; p; p = p->next) p->weight = cos(p->weight) + i;
}

struct fields { double *from, *to; };
struct world { struct fields *fields; };

void shift(struct world *w, const int *which, int n);
void (*volatile exposed)(struct world *, const int *, int) = shift;
void shift(struct world *w, const int *which, int n) {
    for (int i = 0; i < n; i++) // expect: serial, "`w->fields->from`"
        w->fields->to[which[i]] = w->fields->from[which[i] + 1];
}

static void through_own(const double *in, double *out, int n) {
    for (int i = 0; i < n; i++) {
        double low[40], high[40];
        for (int j = 0; j < 40; j++) { low[j] = in[i] - j; high[j] = in[i] + j; }
        double *side = in[i] > 1 ? low : high, sum = 0;
        for (int j = 0; j < 40; j++) sum += side[j] * j;
        out[i] = sum;
    }
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 5000, k = 23 + argc, d = 11 + argc;
    float **points = table(n, d), **centres = table(k, d), **sums = table(k, d);
    struct node **heads = malloc(n * sizeof *heads), *nodes = malloc(n * sizeof *nodes);
    double *out = malloc(n * sizeof *out), *again = malloc(n * sizeof *again);
    float *found = malloc(n * sizeof *found);
    int *which = malloc(n * sizeof *which);
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < d; j++) points[i][j] = centres[i % k][j] = (i * 31 + j * j * i) % 97 / 7.0f;
        nodes[i] = (struct node){i % 37 ? &nodes[i - 1] : NULL, i * 0.3};
        heads[i] = i % 5 ? &nodes[i] : NULL;
        which[i] = i * 7 % n;
    }
    gather(points, centres, sums, n, k, d);
    drift(points, centres, n, k, d);
    stir(heads, n);
    walk(heads, out, n);
    look_up(points, which, found, n, d);
    through_own(out, again, n);
    for (int c = 0; c < k; c++) printf("%a %a\n", sums[c][c % d], centres[c][c % d]);
    for (int i = 0; i < n; i += 7) printf("%a %a %a\n", out[i], found[i], again[i]);
}
