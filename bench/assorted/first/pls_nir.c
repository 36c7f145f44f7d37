// PLS1 calibration of near-infrared spectra by NIPALS deflation
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define NWAVE 1050
#define NCOMP 40

float **alloc2d(int n, int m) {
    float **a = malloc(n * sizeof(float *));
    for (int i = 0; i < n; i++)
        a[i] = calloc(m, sizeof(float));
    return a;
}

float dot(const float *a, const float *b, int n) {
    float s = 0;
    for (int i = 0; i < n; i++) s += a[i] * b[i];
    return s;
}

void axpy(float a, const float *x, float *y, int n) {
    for (int i = 0; i < n; i++) y[i] += a * x[i];
}

float urand(unsigned *s) {
    *s ^= *s << 13; *s ^= *s >> 17; *s ^= *s << 5;
    return (*s >> 8) / 16777216.0f;
}

int main(int argc, char **argv) {
    int n = 9000;
    if (argc > 1) n = atoi(argv[1]);
    if (n < 200) n = 200;
    unsigned seed = 77123;
    float **X = alloc2d(n, NWAVE), **pure = alloc2d(12, NWAVE);
    float **W = alloc2d(NCOMP, NWAVE), **P = alloc2d(NCOMP, NWAVE);
    float *y = calloc(n, sizeof(float)), *t = calloc(n, sizeof(float));
    float mean[NWAVE] = {0}, ymean = 0;

    for (int c = 0; c < 12; c++)
        for (int j = 0; j < NWAVE; j++) {
            float z = (j - 80.0f * c - 60) / (40 + 5 * c);
            pure[c][j] = 1 / (1 + z * z);
        }
    for (int i = 0; i < n; i++) {
        for (int c = 0; c < 12; c++) {
            float conc = urand(&seed);
            if (c == 4) y[i] = conc + 0.2f * urand(&seed);
            axpy(conc, pure[c], X[i], NWAVE);
        }
        for (int j = 0; j < NWAVE; j++) X[i][j] += 0.05f * urand(&seed);
    }

    // mean centring
    for (int i = 0; i < n; i++) {
        axpy(1.0f / n, X[i], mean, NWAVE);
        ymean += y[i] / n;
    }
    for (int i = 0; i < n; i++) {
        axpy(-1, mean, X[i], NWAVE);
        y[i] -= ymean;
    }

    double check = 0;
    for (int a = 0; a < NCOMP; a++) {
        for (int i = 0; i < n; i++) axpy(y[i], X[i], W[a], NWAVE);
        float norm = sqrtf(dot(W[a], W[a], NWAVE)) + 1e-20f;
        for (int j = 0; j < NWAVE; j++) W[a][j] /= norm;
        for (int i = 0; i < n; i++) t[i] = dot(X[i], W[a], NWAVE);
        float tt = dot(t, t, n) + 1e-20f, q = dot(t, y, n) / tt;
        for (int i = 0; i < n; i++) axpy(t[i] / tt, X[i], P[a], NWAVE);
        for (int i = 0; i < n; i++) axpy(-t[i], P[a], X[i], NWAVE);
        axpy(-q, t, y, n);
        if (a % 10 == 0) printf("LV %2d RMSEC %.5f\n", a + 1, sqrt(dot(y, y, n) / n));
        for (int j = 0; j < NWAVE; j++) check += q + (j + 1.0) * (W[a][j] + P[a][j]);
    }
    for (int i = 0; i < n; i++) check += y[i] * (i % 7 + 1);
    printf("check %a\n", check);
    return 0;
}
