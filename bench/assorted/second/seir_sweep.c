// small: 3
/* Seasonally forced SEIR model: sweep over R0 and forcing amplitude,
   adaptive Bogacki-Shampine 3(2) integrator. */
#include <stdio.h>
#include <stdlib.h>
#include <math.h>

#define NEQ 4
#define YEARS 12

typedef void (*rhs_fn)(double t, const double y[], double dydt[], void *params);

struct seir { double beta0, amp, sigma, gamma, mu; };
struct outcome { double peak, cases; long steps; };

static void seir_rhs(double t, const double y[], double f[], void *params)
{
  const struct seir *p = params;
  double force = p->beta0 * (1 + p->amp * cos(2 * M_PI * t)) * (y[2] + 1e-6);
  f[0] = p->mu * (1 - y[0]) - force * y[0];
  f[1] = force * y[0] - (p->sigma + p->mu) * y[1];
  f[2] = p->sigma * y[1] - (p->gamma + p->mu) * y[2];
  f[3] = p->sigma * y[1];       /* cumulative incidence */
}

/* advance y from t to t1; returns number of steps, or -1 on failure */
static int integrate(rhs_fn f, void *params, double y[], double t, double t1, double *h, double tol)
{
  double k1[NEQ], k2[NEQ], k3[NEQ], k4[NEQ], w[NEQ];
  int i, steps = 0;

  f(t, y, k1, params);
  while (t1 - t > 1e-12)
    {
      double dt = fmin(*h, t1 - t), err = 1e-10;
      for (i = 0; i < NEQ; i++) w[i] = y[i] + 0.5 * dt * k1[i];
      f(t + 0.5 * dt, w, k2, params);
      for (i = 0; i < NEQ; i++) w[i] = y[i] + 0.75 * dt * k2[i];
      f(t + 0.75 * dt, w, k3, params);
      for (i = 0; i < NEQ; i++) w[i] = y[i] + dt * (2 * k1[i] + 3 * k2[i] + 4 * k3[i]) / 9;
      f(t + dt, w, k4, params);
      for (i = 0; i < NEQ; i++)
        {
          double e = dt * (-5 * k1[i] + 6 * k2[i] + 8 * k3[i] - 9 * k4[i]) / 72;
          err = fmax(err, fabs(e) / (tol * (fabs(w[i]) + 1e-6)));
        }
      if (err <= 1)
        {
          t += dt;
          for (i = 0; i < NEQ; i++) { y[i] = w[i]; k1[i] = k4[i]; }
        }
      *h = dt * fmin(5, fmax(0.2, 0.9 / cbrt(err)));
      if (++steps > 100000)
        return -1;
    }
  return steps;
}

int main(int argc, char **argv)
{
  int n = argc > 1 ? atoi(argv[1]) : 34;
  if (n < 2)
    {
      fprintf(stderr, "grid must be at least 2 x 2\n");
      return 1;
    }
  struct outcome *res = calloc((size_t) n * n, sizeof *res);

  for (int a = 0; a < n; a++)
    for (int b = 0; b < n; b++)
      {
        double R0 = 6 + 12.0 * a / (n - 1), h = 1e-3;
        struct seir p = { R0 * 73, 0.3 * b / (n - 1), 45.6, 73, 0.02 };
        double y[NEQ] = { 1 / R0, 4e-4, 2e-4, 0 };
        struct outcome *o = &res[a * n + b];

        for (int week = 0; week < 52 * YEARS; week++)
          {
            int s = integrate(seir_rhs, &p, y, week / 52.0, (week + 1) / 52.0, &h, 1e-6);
            if (s < 0)
              {
                fprintf(stderr, "integration failed at R0=%g amp=%g\n", R0, p.amp);
                free(res);
                return 2;
              }
            o->steps += s;
            if (y[2] > o->peak)
              o->peak = y[2];
          }
        o->cases = y[3];
      }

  int worst = 0;
  long steps = 0;
  double sp = 0, sc = 0;
  for (int k = 0; k < n * n; k++)
    {
      if (res[k].peak > res[worst].peak)
        worst = k;
      steps += res[k].steps;
      sp += res[k].peak;
      sc += res[k].cases;
    }
  printf("%d runs, %ld steps\n", n * n, steps);
  printf("highest prevalence %.6f at grid point (%d, %d)\n", res[worst].peak, worst / n, worst % n);
  printf("checksum %a %a\n", sp, sc);
  free(res);
  return 0;
}
