/* NATURAL FREQUENCIES OF A SIMPLY SUPPORTED DECK, FLEXIBILITY METHOD.
   Householder reduction, then Sturm bisection. Arrays are 1-based. */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define NMAX 1600
#define NMODE 60

static double a[NMAX+1][NMAX+1];
static double d[NMAX+1], e[NMAX+1], v[NMAX+1], p[NMAX+1], xmass[NMAX+1];
static double freq[NMODE+1];
static int n;

static void flexib(double span, double ei)
{
   int i, j;
   double x, b;
   for (i = 1; i <= n; i++)
      xmass[i] = 9000.0*span/n*(i%25 == 0 ? 3.0 : 1.0);
   for (i = 1; i <= n; i++)
      for (j = i; j <= n; j++) {
         x = span*i/(n+1);
         b = span - span*j/(n+1);
         a[i][j] = b*x*(span*span - b*b - x*x)/(6.0*ei*span)*sqrt(xmass[i]*xmass[j]);
         a[j][i] = a[i][j];
      }
}

static void tridia(void)
{
   int i, j, k;
   double s, h, g;
   for (k = 1; k <= n-2; k++) {
      s = 0.0;
      for (i = k+1; i <= n; i++) { v[i] = a[k][i]; s += v[i]*v[i]; }
      if (s == 0.0) continue;
      g = v[k+1] > 0.0 ? -sqrt(s) : sqrt(s);
      h = s - v[k+1]*g;
      v[k+1] -= g;
      e[k+1] = g;
      g = 0.0;
      for (i = k+1; i <= n; i++) {
         s = 0.0;
         for (j = k+1; j <= n; j++) s += a[i][j]*v[j];
         p[i] = s/h;
         g += p[i]*v[i];
      }
      for (i = k+1; i <= n; i++) p[i] -= g/(2.0*h)*v[i];
      for (i = k+1; i <= n; i++)
         for (j = k+1; j <= n; j++)
            a[i][j] -= v[i]*p[j] + p[i]*v[j];
   }
   e[n] = a[n-1][n];
   for (i = 1; i <= n; i++) d[i] = a[i][i];
}

/* number of eigenvalues above x */
static int nsturm(double x)
{
   int i, kount = 0;
   double q = 1.0;
   for (i = 1; i <= n; i++) {
      q = d[i] - x - e[i]*e[i]/q;
      if (q == 0.0) q = 1.0e-100;
      if (q > 0.0) kount++;
   }
   return kount;
}

int main(int argc, char **argv)
{
   int m, it;
   double lo, hi, mid, trace = 0.0, sum = 0.0;
   n = argc > 1 ? atoi(argv[1]) : 1150;
   if (n < NMODE || n > NMAX) { printf("N MUST BE %d TO %d\n", NMODE, NMAX); return 1; }
   flexib(48.0, 1.2e11);
   tridia();
   for (m = 1; m <= n; m++) trace += d[m];
   for (m = 1; m <= NMODE; m++) {
      lo = 0.0; hi = trace;
      for (it = 0; it < 70; it++) {
         mid = 0.5*(lo+hi);
         if (nsturm(mid) >= m) lo = mid; else hi = mid;
      }
      freq[m] = 1.0/(6.283185307179586*sqrt(hi));
   }
   for (m = 1; m <= NMODE; m++) sum += freq[m]/m;
   printf("F1 %.4f  F2 %.4f  F3 %.4f HZ\nCHECK %a\n", freq[1], freq[2], freq[3], sum);
   return 0;
}
