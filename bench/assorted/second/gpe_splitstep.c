// small: 16
// 2D Gross-Pitaevskii equation in a harmonic trap, Strang split-step Fourier.
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef double complex cplx;

// in-place radix 2; tw[k] = exp(-2 pi i k / n)
static void fft(cplx *a, int n, const cplx *tw, int inverse)
{
    for (int i = 1, j = 0; i < n; i++) {
        int bit = n >> 1;
        for (; j & bit; bit >>= 1) j ^= bit;
        j ^= bit;
        if (i < j) { cplx t = a[i]; a[i] = a[j]; a[j] = t; }
    }
    for (int len = 2; len <= n; len <<= 1)
        for (int i = 0; i < n; i += len)
            for (int k = 0; k < len / 2; k++) {
                cplx w = inverse ? conj(tw[k * (n / len)]) : tw[k * (n / len)];
                cplx p = a[i + k], q = w * a[i + k + len / 2];
                a[i + k] = p + q;
                a[i + k + len / 2] = p - q;
            }
    if (inverse)
        for (int i = 0; i < n; i++) a[i] /= n;
}

static void fft2(int n, cplx a[n][n], const cplx *tw, int inverse)
{
    cplx col[n];
    for (int i = 0; i < n; i++) fft(a[i], n, tw, inverse);
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < n; i++) col[i] = a[i][j];
        fft(col, n, tw, inverse);
        for (int i = 0; i < n; i++) a[i][j] = col[i];
    }
}

static double abs2(cplx z) { return creal(z) * creal(z) + cimag(z) * cimag(z); }

static void potential_step(int n, cplx psi[n][n], const double x[n], double g, double tau)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double V = 0.5 * (x[i] * x[i] + 1.5 * x[j] * x[j]);
            psi[i][j] *= cexp(-I * tau * (V + g * abs2(psi[i][j])));
        }
}

int main(int argc, char **argv)
{
    const int n = argc > 1 ? atoi(argv[1]) : 256, steps = 75;
    if (n < 4 || (n & (n - 1))) {
        fputs("size must be a power of two\n", stderr);
        return 1;
    }
    const double box = 16, dx = box / n, dt = 2e-3, g = 50;
    cplx (*psi)[n] = malloc(sizeof(cplx[n][n])), (*kin)[n] = malloc(sizeof(cplx[n][n]));
    if (!psi || !kin) return 1;
    cplx tw[n / 2];
    double x[n], k[n];

    for (int i = 0; i < n / 2; i++) tw[i] = cexp(-2 * M_PI * I * i / n);
    for (int i = 0; i < n; i++) {
        x[i] = (i - n / 2) * dx;
        k[i] = 2 * M_PI / box * (i < n / 2 ? i : i - n);
    }
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            cplx z = (x[i] - 1) + I * x[j]; // off-centre vortex
            psi[i][j] = z * exp(-abs2(z) / 2) / sqrt(M_PI);
            kin[i][j] = cexp(-0.5 * I * dt * (k[i] * k[i] + k[j] * k[j]));
        }

    for (int s = 1; s <= steps; s++) {
        potential_step(n, psi, x, g, dt / 2);
        fft2(n, psi, tw, 0);
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) psi[i][j] *= kin[i][j];
        fft2(n, psi, tw, 1);
        potential_step(n, psi, x, g, dt / 2);
        if (s % 15 == 0) {
            double norm = 0, xm = 0;
            for (int i = 0; i < n; i++)
                for (int j = 0; j < n; j++) {
                    norm += abs2(psi[i][j]) * dx * dx;
                    xm += x[i] * abs2(psi[i][j]) * dx * dx;
                }
            printf("t=%.3f norm=%.10f <x>=%.6f\n", s * dt, norm, xm / norm);
        }
    }
    cplx sum = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) sum += psi[i][j] * (1 + (i + 2 * j) % 5);
    printf("checksum %a %a\n", creal(sum), cimag(sum));
    free(psi);
    free(kin);
    return 0;
}
