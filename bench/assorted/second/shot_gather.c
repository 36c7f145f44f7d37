// small: 32
/* 2-D acoustic modelling of a seismic shot over a layered model with a salt
 * body. Second order in time, fourth order in space, Cerjan sponge. */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define C0 (-5.0f/2.0f)
#define C1 (4.0f/3.0f)
#define C2 (-1.0f/12.0f)

static float **alloc2(int n1, int n2)
{
    float **a = malloc(n2*sizeof(float *));
    if (a == NULL || (a[0] = calloc((size_t)n1*n2, sizeof(float))) == NULL) {
        fprintf(stderr, "alloc2: no memory for %d x %d\n", n1, n2);
        exit(1);
    }
    for (int i = 1; i < n2; i++) a[i] = a[0] + (size_t)i*n1;
    return a;
}

static void free2(float **a) { free(a[0]); free(a); }

static float ricker(float t, float f0)
{
    float a = (float)M_PI*f0*(t - 1.0f/f0);
    return (1 - 2*a*a)*expf(-a*a);
}

static void step(int nz, int nx, float **vv, float **pm, float **p, float **pp)
{
    int ix, iz;
    for (ix = 2; ix < nx-2; ix++)
        for (iz = 2; iz < nz-2; iz++) {
            float lap = 2*C0*p[ix][iz]
                + C1*(p[ix][iz-1] + p[ix][iz+1] + p[ix-1][iz] + p[ix+1][iz])
                + C2*(p[ix][iz-2] + p[ix][iz+2] + p[ix-2][iz] + p[ix+2][iz]);
            pp[ix][iz] = 2*p[ix][iz] - pm[ix][iz] + vv[ix][iz]*lap;
        }
}

/* free surface on top, absorbing elsewhere */
static void sponge(int nz, int nx, int nb, const float *taper, float **p)
{
    int ix, iz, ib;
    for (ib = 0; ib < nb; ib++)
        for (iz = 0; iz < nz; iz++) {
            p[ib][iz] *= taper[ib];
            p[nx-1-ib][iz] *= taper[ib];
        }
    for (ix = 0; ix < nx; ix++)
        for (ib = 0; ib < nb; ib++)
            p[ix][nz-1-ib] *= taper[ib];
}

int main(int argc, char *argv[])
{
    int nx = argc > 1 ? atoi(argv[1]) : 520;
    if (nx < 24) { fprintf(stderr, "nx too small\n"); return 1; }
    int nz = nx/2, nt = 3*nx, nb = nx/10, nrec = (nx - 2*nb)/2;
    float dx = 10.0f, dt = 0.0012f, f0 = 15.0f, vmax = 0;
    float **vv = alloc2(nz, nx), **pm = alloc2(nz, nx), **p = alloc2(nz, nx), **pp = alloc2(nz, nx);
    float **data = alloc2(nt, nrec), *taper = malloc(nb*sizeof(float)), **tmp;

    for (int ix = 0; ix < nx; ix++)
        for (int iz = 0; iz < nz; iz++) {
            float x = (float)ix/nx, z = (float)iz/nz;
            float v = 1500 + 450*floorf(4*(z + 0.1f*x));
            if (hypotf(x - 0.6f, 0.7f*(z - 0.55f)) < 0.12f) v = 4400;
            if (v > vmax) vmax = v;
            vv[ix][iz] = v*v*dt*dt/(dx*dx);
        }
    printf("nx=%d nz=%d nt=%d CFL=%.3f\n", nx, nz, nt, vmax*dt/dx);
    if (vmax*dt/dx > 0.6f) { fprintf(stderr, "unstable\n"); exit(1); }
    for (int ib = 0; ib < nb; ib++) taper[ib] = expf(-powf(0.3f*(nb - ib)/nb, 2));

    for (int it = 0; it < nt; it++) {
        step(nz, nx, vv, pm, p, pp);
        pp[nx/2][5] += ricker(it*dt, f0);
        sponge(nz, nx, nb, taper, pp);
        sponge(nz, nx, nb, taper, p);
        for (int ir = 0; ir < nrec; ir++) data[ir][it] = pp[nb + 2*ir][4];
        tmp = pm; pm = p; p = pp; pp = tmp;
        if ((it + 1) % nx == 0) printf("it=%d p(centre)=%g\n", it + 1, p[nx/2][nz/2]);
    }

    double ed = 0, ep = 0;
    for (int ir = 0; ir < nrec; ir++)
        for (int it = 0; it < nt; it++) ed += (double)data[ir][it]*data[ir][it];
    for (int i = 0; i < nx*nz; i++) ep += fabsf(p[0][i]);
    printf("gather rms %g\nchecksum %a %a\n", sqrt(ed/nrec/nt), ed, ep);
    free2(vv); free2(pm); free2(p); free2(pp); free2(data); free(taper);
    return 0;
}
