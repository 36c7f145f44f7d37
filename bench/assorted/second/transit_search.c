// small: 40
/* Box least squares search for a planetary transit in a light curve.
   The argument is the number of trial frequencies. */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define NOBS  4000
#define NBIN  200
#define QMIN  2       /* transit length in bins */
#define QMAX  16
#define HALFW 50      /* detrending half window */

static double t[NOBS], flux[NOBS], trend[NOBS], wt[NOBS];
static unsigned int iseed = 4357;

static double ranu(void)
{
   iseed = 69069u*iseed + 1u;
   return (iseed + 0.5)/4294967296.0;
}

static void observe(double period, double depth)
{
   int i;
   for (i = 0; i < NOBS; i++) {
      double sig = 4e-4*(1 + ranu()), g = sqrt(-2*log(ranu()));
      g *= sin(2*M_PI*ranu());
      t[i] = i*0.0204 + (i > NOBS/2 ? 2.5 : 0.0);    /* downlink gap */
      flux[i] = 1 + 2e-3*sin(2*M_PI*t[i]/23.0) + sig*g;
      if (fmod(t[i] + 1.1, period) < 0.13) flux[i] -= depth;
      wt[i] = 1/(sig*sig);
   }
}

static void detrend(void)
{
   int i, j;
   double sw = 0, mean = 0;
   for (i = 0; i < NOBS; i++) {
      int lo = i < HALFW ? 0 : i - HALFW, hi = i + HALFW >= NOBS ? NOBS - 1 : i + HALFW;
      trend[i] = 0;
      for (j = lo; j <= hi; j++) trend[i] += flux[j];
      trend[i] /= hi - lo + 1;
      sw += wt[i];
   }
   for (i = 0; i < NOBS; i++) {
      wt[i] /= sw;
      flux[i] /= trend[i];
      mean += wt[i]*flux[i];
   }
   for (i = 0; i < NOBS; i++) flux[i] -= mean;
}

int main(int argc, char **argv)
{
   int nf = 30000, i, j, k;
   double f1 = 1/12.0, f2 = 1/0.8, *power;
   double by[NBIN], bw[NBIN], bpow = 0, bper = 0, bdepth = 0, s1 = 0, s2 = 0;

   if (argc > 1) nf = atoi(argv[1]);
   if (nf < 2 || (power = malloc(nf*sizeof(double))) == NULL) {
      fprintf(stderr, "bad number of frequencies\n");
      exit(1);
   }
   observe(3.7412, 1.2e-3);
   detrend();

   for (k = 0; k < nf; k++) {
      double f = f1 + (f2 - f1)*k/(nf - 1), pmax = 0, depth = 0;

      for (j = 0; j < NBIN; j++) by[j] = bw[j] = 0;
      for (i = 0; i < NOBS; i++) {
         double ph = t[i]*f;
         j = (int)(NBIN*(ph - (int)ph));
         by[j] += wt[i]*flux[i];
         bw[j] += wt[i];
      }
      for (i = 0; i < NBIN; i++) {
         double s = 0, r = 0;
         for (j = 0; j < QMAX; j++) {
            s += by[(i + j) % NBIN];
            r += bw[(i + j) % NBIN];
            if (j + 1 >= QMIN && s < 0 && r < 1 && s*s > pmax*r*(1 - r)) {
               pmax = s*s/(r*(1 - r));
               depth = -s/(r*(1 - r));
            }
         }
      }
      power[k] = sqrt(pmax);
      if (power[k] > bpow) {
         bpow = power[k];
         bper = 1/f;
         bdepth = depth;
      }
   }

   for (k = 0; k < nf; k++) {
      s1 += power[k];
      s2 += power[k]*power[k];
   }
   printf("best period %.5f d, depth %.0f ppm, SDE %.2f\n", bper, 1e6*bdepth,
          (bpow - s1/nf)/sqrt(s2/nf - s1*s1/nf/nf));
   printf("checksum %a\n", s1);
   free(power);
   return 0;
}
