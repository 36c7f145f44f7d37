/* Broadened density of states of a t-t' square-lattice band,
 * by recursive adaptive quadrature over the Brillouin zone. */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define PI 3.141592653589793
#define MAXDEPTH 11

typedef double (*integrand)(double, double, const void *);
struct band { double t, tp, omega, eta; };
struct result { double value; long cells; };

static double spectral(double kx, double ky, const void *ctx)
{
    const struct band *b = ctx;
    double cx = cos(kx), cy = cos(ky);
    double xi = b->omega + 2 * b->t * (cx + cy) + 4 * b->tp * cx * cy;
    return b->eta / PI / (xi * xi + b->eta * b->eta);
}

/* 2x2 Gauss rule on the square with corner (x, y) and side h */
static double gauss(integrand f, const void *ctx, double x, double y, double h)
{
    static const double node[2] = { 0.21132486540518713, 0.78867513459481287 };
    double s = 0;
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            s += f(x + h * node[i], y + h * node[j], ctx);
    return s * h * h / 4;
}

static struct result refine(integrand f, const void *ctx, double x, double y, double h,
                            double coarse, double tol, int depth)
{
    double part[4], fine = 0;
    h /= 2;
    for (int q = 0; q < 4; q++) {
        part[q] = gauss(f, ctx, x + h * (q & 1), y + h * (q >> 1), h);
        fine += part[q];
    }
    if (depth >= MAXDEPTH || (depth >= 3 && fabs(fine - coarse) < tol))
        return (struct result){ fine, 1 };

    struct result sum = { 0, 0 };
    for (int q = 0; q < 4; q++) {
        struct result r = refine(f, ctx, x + h * (q & 1), y + h * (q >> 1), h,
                                 part[q], tol / 2, depth + 1);
        sum.value += r.value;
        sum.cells += r.cells;
    }
    return sum;
}

int main(int argc, char **argv)
{
    int nw = argc > 1 ? atoi(argv[1]) : 300;
    if (nw < 2) nw = 2;
    double *dos = malloc(nw * sizeof *dos), dw = 9.0 / (nw - 1);
    long cells = 0;
    if (!dos) return 1;

    for (int w = 0; w < nw; w++) {
        struct band b = { 1.0, -0.25, -3.5 + w * dw, 0.02 };
        struct result r = refine(spectral, &b, 0, 0, PI, gauss(spectral, &b, 0, 0, PI), 1e-5, 0);
        dos[w] = r.value / (PI * PI);
        cells += r.cells;
    }

    double norm = 0, check = 0;
    int peak = 0;
    for (int w = 0; w < nw; w++) {
        norm += dos[w] * dw;
        check += dos[w] * (w + 1);
        if (dos[w] > dos[peak]) peak = w;
    }
    printf("norm %.5f, van Hove peak at %.3f, %ld cells\n", norm, -3.5 + peak * dw, cells);
    printf("check %a\n", check);
    free(dos);
    return 0;
}
