// small: 17
/* Lid driven cavity, vorticity / stream function formulation.
   Explicit Euler for the vorticity, SOR for the Poisson equation. */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define MAXN   257
#define RE     100.0
#define ULID   1.0
#define NSTEP  300
#define MAXSOR 25
#define TOL    1.0e-8

double psi[MAXN][MAXN], w[MAXN][MAXN], rhs[MAXN][MAXN];
double u[MAXN][MAXN], v[MAXN][MAXN];
int n;
double h, dt;

int poisson(void)
{
    int i, j, it;
    double beta = 1.6, err, d;

    for (it = 1; it <= MAXSOR; it++) {
        err = 0.0;
        for (i = 1; i < n-1; i++)
            for (j = 1; j < n-1; j++) {
                d = 0.25*(psi[i+1][j] + psi[i-1][j] + psi[i][j+1] + psi[i][j-1]
                          + h*h*w[i][j]) - psi[i][j];
                psi[i][j] += beta*d;
                if (fabs(d) > err) err = fabs(d);
            }
        if (err < TOL) return it;
    }
    return MAXSOR;
}

void walls(void)
{
    int i;
    for (i = 1; i < n-1; i++) {
        w[i][0]   = -2.0*psi[i][1]/(h*h);
        w[i][n-1] = -2.0*psi[i][n-2]/(h*h) - 2.0*ULID/h;
        w[0][i]   = -2.0*psi[1][i]/(h*h);
        w[n-1][i] = -2.0*psi[n-2][i]/(h*h);
    }
}

int main(int argc, char *argv[])
{
    int i, j, step, its, im = 0, jm = 0;
    double sp = 0, sw = 0, ke = 0;

    n = 101;
    if (argc > 1) n = atoi(argv[1]);
    if (n < 9 || n > MAXN) {
        printf("n must be between 9 and %d\n", MAXN);
        return 1;
    }
    h = 1.0/(n-1);
    dt = fmin(0.2*h*h*RE, 1.0/(RE*ULID*ULID));

    for (step = 1; step <= NSTEP; step++) {
        its = poisson();
        walls();
        for (i = 1; i < n-1; i++)
            for (j = 1; j < n-1; j++) {
                u[i][j] =  (psi[i][j+1] - psi[i][j-1])/(2*h);
                v[i][j] = -(psi[i+1][j] - psi[i-1][j])/(2*h);
            }
        for (i = 1; i < n-1; i++)
            for (j = 1; j < n-1; j++)
                rhs[i][j] = -u[i][j]*(w[i+1][j] - w[i-1][j])/(2*h)
                            -v[i][j]*(w[i][j+1] - w[i][j-1])/(2*h)
                    + (w[i+1][j] + w[i-1][j] + w[i][j+1] + w[i][j-1] - 4*w[i][j])/(RE*h*h);
        for (i = 1; i < n-1; i++)
            for (j = 1; j < n-1; j++)
                w[i][j] += dt*rhs[i][j];
        if (step % 100 == 0)
            printf("step %4d  t = %.4f  SOR sweeps %d\n", step, step*dt, its);
    }

    for (i = 0; i < n; i++)
        for (j = 0; j < n; j++) {
            sp += psi[i][j];
            sw += fabs(w[i][j]);
            ke += 0.5*(u[i][j]*u[i][j] + v[i][j]*v[i][j])*h*h;
            if (psi[i][j] < psi[im][jm]) { im = i; jm = j; }
        }
    printf("vortex centre (%.3f, %.3f), psi = %.6f, KE = %.6f\n", im*h, jm*h, psi[im][jm], ke);
    printf("checksum %a %a\n", sp, sw);
    return 0;
}
