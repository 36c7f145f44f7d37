/* Serial ensemble square-root filter (Whitaker & Hamill 2002)
 * on a latitude circle, with Gaussian localisation. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define NENS 48
#define NOBS 1200
#define PI 3.14159265358979

static unsigned iseed = 20020701u;

static double gasdev(void)
{
  double s = 0.;
  int k;
  for (k = 0; k < 12; k++) {
    iseed = 1664525u * iseed + 1013904223u;
    s += iseed / 4294967296.;
  }
  return s - 6.;
}

static double truth(int i, int nx)
{
  return 5500. + 80. * sin(6. * PI * i / nx) + 30. * cos(14. * PI * i / nx);
}

static void assimilate(int nx, double *xm, double (*xp)[NENS], int iob, double yo, double r)
{
  double hx[NENS], hpht = 0., innov = yo - xm[iob], alpha;
  int i, n;

  for (n = 0; n < NENS; n++) {
    hx[n] = xp[iob][n];
    hpht += hx[n] * hx[n];
  }
  hpht /= NENS - 1;
  alpha = 1. / (1. + sqrt(r / (hpht + r)));

  for (i = 0; i < nx; i++) {
    double pht = 0., gain, dist = fabs((double)(i - iob)) / nx;
    if (dist > .5) dist = 1. - dist;
    for (n = 0; n < NENS; n++) pht += xp[i][n] * hx[n];
    gain = exp(-dist * dist / .02) * pht / (NENS - 1) / (hpht + r);
    xm[i] += gain * innov;
    for (n = 0; n < NENS; n++) xp[i][n] -= alpha * gain * hx[n];
  }
}

int main(int argc, char *argv[])
{
  int nx = argc > 1 ? atoi(argv[1]) : 14000;
  int i, k, n;
  double *xm, (*xp)[NENS], rmse = 0., spread = 0., chk = 0.;

  if (nx < 1) return 1;
  xm = calloc(nx, sizeof *xm);
  xp = calloc(nx, sizeof *xp);
  if (!xm || !xp) return 1;

  for (n = 0; n < NENS; n++)
    for (k = 1; k <= 10; k++) {
      double amp = 20. * gasdev(), ph = 3. * gasdev();
      for (i = 0; i < nx; i++) xp[i][n] += amp * sin(2. * PI * k * i / nx + ph);
    }
  for (i = 0; i < nx; i++) {
    for (n = 0; n < NENS; n++) xm[i] += xp[i][n] / NENS;
    for (n = 0; n < NENS; n++) xp[i][n] -= xm[i];
    xm[i] += 5500.;
  }
  for (k = 0; k < NOBS; k++) {
    int iob = k * 7919 % nx;
    assimilate(nx, xm, xp, iob, truth(iob, nx) + 10. * gasdev(), 100.);
  }
  for (i = 0; i < nx; i++) {
    double e = xm[i] - truth(i, nx);
    rmse += e * e;
    for (n = 0; n < NENS; n++) {
      spread += xp[i][n] * xp[i][n];
      chk += (e + xp[i][n]) * (1 + (i + n) % 11);
    }
  }
  printf("rmse %.4f spread %.4f\nchk %a\n", sqrt(rmse / nx), sqrt(spread / nx / NENS), chk);
  free(xm);
  free(xp);
  return 0;
}
