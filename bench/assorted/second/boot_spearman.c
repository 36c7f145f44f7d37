// small: 30
/* Bootstrap percentile intervals and jackknife standard errors for
   Pearson and Spearman correlation of a paired sample. */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define NBOOT 1000

typedef double (*statistic)(const double *, const double *, int);
struct obs { double value; int index; };

static long idum = 20240611;

/* Park-Miller minimal standard */
static double ran0(void)
{
  long k = idum / 127773;
  idum = 16807 * (idum - k * 127773) - 2836 * k;
  if (idum < 0) idum += 2147483647;
  return idum / 2147483647.0;
}

static double rnorm(void)
{
  double u1 = ran0(), u2 = ran0();
  return sqrt(-2 * log(u1)) * cos(2 * M_PI * u2);
}

static int cmp_double(const void *a, const void *b)
{
  double x = *(const double *) a, y = *(const double *) b;
  return (x > y) - (x < y);
}

static int cmp_obs(const void *a, const void *b)
{
  const struct obs *p = a, *q = b;
  return (p->value > q->value) - (p->value < q->value);
}

static double pearson(const double *x, const double *y, int n)
{
  double mx = 0, my = 0, sxx = 0, syy = 0, sxy = 0;
  for (int i = 0; i < n; i++) { mx += x[i]; my += y[i]; }
  mx /= n; my /= n;
  for (int i = 0; i < n; i++) {
    sxx += (x[i] - mx) * (x[i] - mx);
    syy += (y[i] - my) * (y[i] - my);
    sxy += (x[i] - mx) * (y[i] - my);
  }
  return sxy / sqrt(sxx * syy);
}

/* ties get the mid-rank */
static double *ranks(const double *x, int n)
{
  struct obs *o = malloc(n * sizeof *o);
  double *r = malloc(n * sizeof *r);
  for (int i = 0; i < n; i++) { o[i].value = x[i]; o[i].index = i; }
  qsort(o, n, sizeof *o, cmp_obs);
  for (int i = 0, j; i < n; i = j) {
    for (j = i + 1; j < n && o[j].value == o[i].value; j++)
      ;
    for (int k = i; k < j; k++) r[o[k].index] = 0.5 * (i + j + 1);
  }
  free(o);
  return r;
}

static double spearman(const double *x, const double *y, int n)
{
  double *rx = ranks(x, n), *ry = ranks(y, n);
  double rho = pearson(rx, ry, n);
  free(rx); free(ry);
  return rho;
}

static void analyse(const char *name, statistic stat, const double *x, const double *y, int n)
{
  double *xs = malloc(n * sizeof *xs), *ys = malloc(n * sizeof *ys);
  double theta[NBOOT], est = stat(x, y, n), s1 = 0, s2 = 0, check = 0;

  for (int b = 0; b < NBOOT; b++) {
    for (int i = 0; i < n; i++) {
      int k = (int) (n * ran0());
      xs[i] = x[k]; ys[i] = y[k];
    }
    theta[b] = stat(xs, ys, n);
    check += theta[b];
  }
  qsort(theta, NBOOT, sizeof(double), cmp_double);

  for (int out = 0; out < n; out++) {
    int m = 0;
    for (int i = 0; i < n; i++)
      if (i != out) { xs[m] = x[i]; ys[m] = y[i]; m++; }
    double d = stat(xs, ys, m) - est;
    s1 += d; s2 += d * d;
  }
  printf("%-9s %.5f  95%% CI [%.5f, %.5f]  jackknife se %.5f\n", name, est,
         theta[NBOOT / 40], theta[NBOOT - 1 - NBOOT / 40], sqrt((n - 1.0) / n * (s2 - s1 * s1 / n)));
  printf("  checksum %a %a\n", check, s2);
  free(xs); free(ys);
}

int main(int argc, char **argv)
{
  int n = argc > 1 ? atoi(argv[1]) : 1500;
  if (n < 10) { fprintf(stderr, "sample too small\n"); return 1; }
  double *dose = malloc(n * sizeof *dose), *resp = malloc(n * sizeof *resp);
  for (int i = 0; i < n; i++) {
    dose[i] = exp(0.7 * rnorm());
    resp[i] = 3 * dose[i] / (1 + dose[i]) + 0.4 * rnorm();
  }
  analyse("Pearson", pearson, dose, resp, n);
  analyse("Spearman", spearman, dose, resp, n);
  free(dose); free(resp);
  return 0;
}
