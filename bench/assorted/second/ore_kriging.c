// small: 20
/* Ordinary kriging of drill hole grades onto a block grid.
   Exponential covariance, global neighbourhood, LU with partial pivoting.
   All vectors and matrices run from 1. */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define NG     36
#define SIDE   1000.0
#define RANGE  250.0
#define SILL   0.8
#define NUGGET 0.05
#define SQR(a) ((a)*(a))

static double *vector(int n)
{
    double *v = calloc(n+1, sizeof(double));
    if (!v) { fprintf(stderr, "allocation failure in vector()\n"); exit(1); }
    return v;
}

static double **matrix(int nr, int nc)
{
    double **m = malloc((nr+1)*sizeof(double *));
    int i;
    if (!m) { fprintf(stderr, "allocation failure in matrix()\n"); exit(1); }
    for (i=1; i<=nr; i++) m[i] = vector(nc);
    return m;
}

static void free_matrix(double **m, int nr)
{
    while (nr >= 1) free(m[nr--]);
    free(m);
}

static double halton(int i, int base)
{
    double f = 1.0, r = 0.0;
    for (; i>0; i/=base) { f /= base; r += f*(i%base); }
    return r;
}

static double cova(double x1, double y1, double x2, double y2)
{
    double h = sqrt(SQR(x1-x2)+SQR(y1-y2));
    return h < 1e-9 ? SILL+NUGGET : SILL*exp(-3.0*h/RANGE);
}

static int lufact(double **a, int n, int *piv)
{
    int i, j, k, p;
    double *row;
    for (k=1; k<=n; k++) {
        for (p=k, i=k+1; i<=n; i++)
            if (fabs(a[i][k]) > fabs(a[p][k])) p = i;
        if (a[p][k] == 0.0) return k;
        piv[k] = p;
        row = a[p]; a[p] = a[k]; a[k] = row;
        for (i=k+1; i<=n; i++) {
            a[i][k] /= a[k][k];
            for (j=k+1; j<=n; j++) a[i][j] -= a[i][k]*a[k][j];
        }
    }
    return 0;
}

static void lusolve(double **a, int n, int *piv, double *b)
{
    int i, j;
    double sum;
    for (i=1; i<=n; i++) {
        sum = b[piv[i]];
        b[piv[i]] = b[i];
        for (j=1; j<i; j++) sum -= a[i][j]*b[j];
        b[i] = sum;
    }
    for (i=n; i>=1; i--) {
        sum = b[i];
        for (j=i+1; j<=n; j++) sum -= a[i][j]*b[j];
        b[i] = sum/a[i][i];
    }
}

int main(int argc, char **argv)
{
    int nd = argc > 1 ? atoi(argv[1]) : 700, neq = nd+1, i, j, ix, iy, *piv, nore = 0;
    double *x, *y, *z, *r, *w, **a, **est, **var, xb, yb, se = 0.0, sv = 0.0;

    if (nd < 3) { fprintf(stderr, "too few samples\n"); return 1; }
    x = vector(nd); y = vector(nd); z = vector(nd); r = vector(neq); w = vector(neq);
    a = matrix(neq, neq); est = matrix(NG, NG); var = matrix(NG, NG);
    piv = malloc((neq+1)*sizeof(int));

    for (i=1; i<=nd; i++) {
        x[i] = SIDE*halton(i, 2);
        y[i] = SIDE*halton(i, 3);
        z[i] = exp(sin(x[i]/130.0)*cos(y[i]/170.0) + 0.3*(halton(i, 7)-0.5));
    }
    for (i=1; i<=nd; i++) {
        for (j=1; j<=i; j++) a[i][j] = a[j][i] = cova(x[i], y[i], x[j], y[j]);
        a[i][neq] = a[neq][i] = 1.0;
    }
    if ((i = lufact(a, neq, piv)) != 0) {
        fprintf(stderr, "singular kriging matrix at row %d\n", i);
        exit(1);
    }
    for (iy=1; iy<=NG; iy++)
        for (ix=1; ix<=NG; ix++) {
            xb = (ix-0.5)*SIDE/NG;
            yb = (iy-0.5)*SIDE/NG;
            for (i=1; i<=nd; i++) w[i] = r[i] = cova(x[i], y[i], xb, yb);
            w[neq] = 1.0;
            lusolve(a, neq, piv, w);
            var[iy][ix] = SILL+NUGGET-w[neq];
            for (i=1; i<=nd; i++) {
                est[iy][ix] += w[i]*z[i];
                var[iy][ix] -= w[i]*r[i];
            }
        }
    for (iy=1; iy<=NG; iy++)
        for (ix=1; ix<=NG; ix++) {
            se += est[iy][ix];
            sv += var[iy][ix];
            if (est[iy][ix] > 1.5) nore++;
        }
    printf("mean grade %.5f, mean variance %.5f, %d blocks above cutoff\n", se/(NG*NG), sv/(NG*NG), nore);
    printf("checksum %a %a\n", se, sv);
    free_matrix(a, neq); free_matrix(est, NG); free_matrix(var, NG);
    free(x); free(y); free(z); free(r); free(w); free(piv);
    return 0;
}
