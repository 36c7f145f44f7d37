/* A cell's small arrays go to registers, so that cells can run in lanes. */
// small: 37
#include <stdio.h>
#include <stdlib.h>

enum { Q = 9 };
struct cell { float part[Q]; };

static void relax(int n, const struct cell *from, struct cell *to, const int *solid) {
    for (int i = 0; i < n; i++) { // expect: parallel, vector
        if (solid[i]) continue;
        float total = 0, share[Q];
        for (int k = 0; k < Q; k++) total += from[i].part[k];
        for (int k = 0; k < Q; k++) share[k] = (k + total) / (3 + total * total * k) / 0.7f;
        for (int k = 0; k < Q; k++) to[i].part[k] = from[i].part[k] + share[Q - 1 - k] / 3;
    }
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 20000, *solid = malloc(n * sizeof *solid);
    struct cell *a = malloc(n * sizeof *a), *b = calloc(n, sizeof *b);
    for (int i = 0; i < n; i++) {
        solid[i] = i % 11 == 3;
        for (int k = 0; k < Q; k++) a[i].part[k] = (i * k + 1) % 13 * 0.1f;
    }
    relax(n, a, b, solid);
    for (int i = 0; i < n; i += 1 + n / 50) printf("%a\n", b[i].part[i % Q]);
}
