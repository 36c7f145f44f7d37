// Four pairs of fields. Each field is swept with its partner's values, and no pair needs another.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void sweep(double *field, const double *partner, int n) {
    for (int i = 1; i < n; i++) {
        int upstream = i / (2 + partner[i]);
        field[i] = 1 + cos(field[i - 1] + field[i] + field[upstream]);
    }
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 40000;
    double *a = calloc(n, 8), *b = calloc(n, 8), *c = calloc(n, 8);
    double *d = calloc(n, 8), *e = calloc(n, 8), *f = calloc(n, 8);
    double *g = calloc(n, 8), *h = calloc(n, 8);
    a[0] = 1, c[0] = 2, e[0] = 3, g[0] = 4;
    for (int step = 0; step < 30; step++) {
        sweep(a, b, n);
        sweep(c, d, n);
        sweep(e, f, n);
        sweep(g, h, n);
        sweep(b, a, n);
        sweep(d, c, n);
        sweep(f, e, n);
        sweep(h, g, n);
#ifdef REPORTS
        if (step % 5 == 4) {
            double sum = 0;
            for (int i = 0; i < n; i++) sum += b[i] * d[i] + f[i] * h[i];
            printf("%a\n", sum);
        }
#endif
    }
    printf("%a %a %a %a\n", b[n / 2], d[n / 2], f[n / 2], h[n / 2]);
}
