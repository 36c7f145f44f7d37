double fabs(double);
void exit(int);
#include <stdio.h>
static int max(int a, int b) { if (a > b) return a; return b; }
static void check(int i, int n) { if (i >= n) { printf("%d", i); exit(1); } }

double *swap(double *u, double *v, int n, int steps) {
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < n; i++) v[i] = u[i - 1];
        double *old = u;
        u = v, v = old;
    }
    return u;
}

void flip(double a[2][100], int steps) {
    int cur = 1;
    for (int t = 0; t < steps; t++, cur ^= 1)
        for (int i = 1; i < 100; i++) a[!cur][i] = a[cur][i - 1];
}

void table(double *u, double *v, int n, int steps) {
    double *grids[2] = { u, v };
    for (int t = 0; t < steps; t++)
        for (int i = 1; i < n; i++) grids[(t + 1) % 2][i] = grids[t & 1][i - 1];
}

double worst(double *a, int *valid, int n) {
    double worst = 0, least = 0;
    for (int i = 0; i < n; i++) {
        double d = a[i] - 1;
        if (fabs(d) > worst) worst = fabs(d);
        if (valid[i] && least >= d) least = d;
    }
    return worst - least;
}

long sums(int *a, int *b, int n) {
    int count = 0, best = 0, sum = 0;
    unsigned bits = 0;
    for (int i = 0; i < n; i++) {
        if (a[i] > 0)
            if (b[i] > 0) count++;
        sum = a[i] + sum + b[i];
        if (a[i] & 1) b[i] = 0, sum -= a[i];
        best = max(max(best, a[i]), b[i]);
        bits += (long)a[i] * i;
    }
    return count + best + sum + bits;
}

void stores(int *a, int *b, int n) {
    for (int i = 0; i < n; i++) {
        if (a[i] < 0) b[i] = 0;
        else if (a[i] > 9) b[i] = 9;
        else b[i] = a[i];
        if (b[i]) a[i] = 0;
    }
}

void short_loops(double *a, double *b, int n) {
    for (int i = 1; i < n; i++) {
        double d[3];
        for (int k = i - 1; k <= i + 1; k++) b[i] += a[k];
        for (int k = 0; k < 3; k++) d[k] = a[3 * i + k];
        b[i] += d[0] * d[1] + d[2];
    }
}

int position(int *a, int n) {
    int best = 0, at = -1;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            if (a[i * n + j] >= best) best = a[i * n + j], at = i * n + j;
    return at;
}

int errors(int *a, int n, int size) {
    for (int i = 0; i < n; i++) {
        if (!a) return -1;
        check(i, size);
        a[i] = 0;
    }
    return 0;
}

void error_on_data(int *a, int n) { for (int i = 0; i < n; i++) check(a[i], n); }
void error_before_a_load(int *a, int n, int *k) { for (int i = 0; i < n; i++) { if (!k) return; a[*k + i] = 0; } }
void progress(int *a, int n) { for (int i = 0; i < n; i++) { if (i % 8 == 0) printf("."); a[i] = 0; } }
