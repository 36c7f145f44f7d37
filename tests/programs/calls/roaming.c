/* Recursive callees that follow pointers, calls without a prototype, and a value set on first use. */
// flags: -std=gnu99 -Wno-implicit-function-declaration -Wno-deprecated-non-prototype
// small: 200
// stats: guards_passed >= 3, guards_failed == 0, parallel_regions > 0
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct tree { struct tree *left, *right; double mass, *extra; };
static struct tree *root;
static int width;
static double calls, step;

static struct tree *grow(int depth, double *extra) {
    if (depth == 0) return NULL;
    struct tree *it = malloc(sizeof *it);
    it->left = grow(depth - 1, extra);
    it->right = grow(depth - 1, extra);
    it->mass = depth * 0.37;
    it->extra = extra;
    return it;
}

static double pull(const struct tree *it, double x) {
    if (!it) return 0;
    double part = 0;
    is_near(it->mass, x, &part);
    return part + is_near(x, it->mass, 0) + pull(it->left, x + 1) + pull(it->right, x * 0.5);
}

int is_near(double a, double b, double *part) {
    if (part) *part = a / (1 + b * b);
    return fabs(a - b) < 2;
}

static double peek(const struct tree *it, int at) {
    return it ? it->extra[at] + peek(it->left, at) : 0;
}

static double position(int i) {
    static double scale = 0.0;
    if (scale == 0.0) scale = 1.5 / width;
    return i * scale;
}

static int is_known(int i, int lenient, double *value) {
    if (i % 3 == 0) { *value = i; return 1; }
    if (lenient) { *value = -1; return 0; }
    fprintf(stderr, "unknown: %d\n", i);
    exit(1);
}

static double tally(const struct tree *it, const double *counter) {
    return it ? tally(it->left, counter) + *it->extra : *counter;
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 3000;
    double *field = calloc(n, sizeof *field), *shared = calloc(n, sizeof *shared), one = 1;
    root = grow(6, shared);
    for (width = n; width < n + 2; width++) {
        for (int i = 0; i < n; i++) { // expect: parallel
            double x = position(i);
            field[i] += pull(root, x);
        }
        printf("%a\n", position(1));
    }
    for (int i = 1; i < n; i++) shared[i] = peek(root, i - 1) * 0.1 + 1; // expect: serial, "may overlap"
    for (int i = 0; i < n; i++) { // expect: parallel
        double value;
        int known = is_known(i, argc, &value);
        field[i] += sin(value) + known;
    }
    /* The callee reads the variable that the loop keeps in a register. */
    struct tree *counted = grow(3, &calls);
    for (int i = 0; i < n; i++) { // expect: serial
        calls = i;
        field[i] += tally(counted, &one);
    }
    /* A second setting changes what the first one finds. */
    for (int i = 0; i < n; i++) {
        if (step == 0.0) step = 2.0 / width;
        field[i] += sin(i * step);
        if (step > 0.0) step = -3.0;
    }
    for (int i = 0; i < n; i += 3) printf("%a %a\n", field[i], shared[i]);
}
