/* semi-Lagrangian moisture transport in a zonal channel, with rain-out */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>
#include <string.h>

typedef double real;
static const real twopi = 6.283185307179586;

static real cubic(const real f[4], real s)
{
  return f[1] + 0.5*s*(f[2] - f[0] + s*(2*f[0] - 5*f[1] + 4*f[2] - f[3]
                                 + s*(3*(f[1] - f[2]) + f[3] - f[0])));
}

static real interp(int nlat, int nlon, real q[nlat][nlon], real x, real y)
{
  int i0 = (int)floor(x), j0 = (int)floor(y);
  real row[4], col[4];
  for (int b = 0; b < 4; b++) {
    int j = j0 + b - 1;
    if (j < 0) j = 0;
    if (j > nlat-1) j = nlat-1;
    for (int a = 0; a < 4; a++) {
      int i = i0 + a - 1;
      if (i < 0) i += nlon;
      else if (i >= nlon) i -= nlon;
      row[a] = q[j][i];
    }
    col[b] = cubic(row, x - i0);
  }
  return cubic(col, y - j0);
}

int main(int argc, char **argv)
{
  int nlat = argc > 1 ? atoi(argv[1]) : 200;
  if (nlat < 8) nlat = 8;
  int nlon = 2*nlat, nstep = 120;
  size_t bytes = sizeof(real)*nlat*nlon;
  real (*q)[nlon] = malloc(bytes), (*qn)[nlon] = malloc(bytes);
  real (*rain)[nlon] = calloc(1, bytes);
  real qsat[nlat];
  if (!q || !qn || !rain) return 1;

  for (int j = 0; j < nlat; j++) {
    qsat[j] = 20*exp(-2.5*j/nlat);
    for (int i = 0; i < nlon; i++) q[j][i] = 0.8*qsat[j];
  }

  for (int n = 0; n < nstep; n++) {
    for (int j = 0; j < nlat; j++) {
      real phi = 0.5*twopi*j/(nlat-1);
      for (int i = 0; i < nlon; i++) {
        real ph = 4*twopi*i/nlon - 0.05*n;
        real u = 1.6*sin(phi) - 0.4*cos(phi)*sin(ph);
        real v = 1.6*sin(phi)*cos(ph);
        qn[j][i] = fmax(0, interp(nlat, nlon, q, i - u, j - v));
      }
    }
    /* physics */
    for (int j = 0; j < nlat; j++)
      for (int i = 0; i < nlon; i++) {
        real excess = qn[j][i] - qsat[j];
        if (excess > 0) {
          rain[j][i] += excess;
          qn[j][i] = qsat[j];
        } else
          qn[j][i] -= 0.01*excess;
      }
    memcpy(q, qn, bytes);
  }

  real total = 0, wettest = 0, chk = 0;
  for (int j = 0; j < nlat; j++)
    for (int i = 0; i < nlon; i++) {
      total += rain[j][i];
      if (rain[j][i] > wettest) wettest = rain[j][i];
      chk += (q[j][i] + 3*rain[j][i])*(1 + (i + 3*j) % 17);
    }
  printf("mean rain %.5f max %.5f\nchk %a\n", total/nlat/nlon, wettest, chk);
  free(q); free(qn); free(rain);
  return 0;
}
