// small: 16
// Household savings problem with income risk (Aiyagari partial equilibrium):
// value function iteration with Howard steps, then the stationary distribution.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>

#define NZ 5

static const double discount = 0.94, interest = 0.04, rho = 0.9, sigma_e = 0.2, a_max = 40.0;
static double income[NZ], trans[NZ][NZ];

static double utility(double c) { return -1.0 / c; } // CRRA, risk aversion 2
static double Phi(double x) { return 0.5 * erfc(-x / sqrt(2.0)); }

static void tauchen(void) {
  double zmax = 2.5 * sigma_e / sqrt(1 - rho * rho), step = 2 * zmax / (NZ - 1);
  for (int i = 0; i < NZ; ++i) {
    double z = -zmax + i * step;
    income[i] = exp(z);
    for (int j = 0; j < NZ; ++j) {
      double gap = -zmax + j * step - rho * z;
      double hi = j == NZ - 1 ? 1 : Phi((gap + step / 2) / sigma_e);
      double lo = j == 0 ? 0 : Phi((gap - step / 2) / sigma_e);
      trans[i][j] = hi - lo;
    }
  }
}

static void expectation(int na, double V[NZ][na], double EV[NZ][na]) {
  for (int z = 0; z < NZ; ++z)
    for (int a = 0; a < na; ++a) {
      EV[z][a] = 0;
      for (int zp = 0; zp < NZ; ++zp) EV[z][a] += trans[z][zp] * V[zp][a];
    }
}

int main(int argc, char **argv) {
  int na = argc > 1 ? atoi(argv[1]) : 1500;
  if (na < 2 || na > 10000) {
    fprintf(stderr, "asset grid must have 2..10000 points\n");
    return 1;
  }
  double grid[na], V[NZ][na], EV[NZ][na], mu[NZ][na], mu_next[NZ][na];
  int policy[NZ][na];

  tauchen();
  for (int a = 0; a < na; ++a) grid[a] = a_max * pow(a / (na - 1.0), 2);
  for (int z = 0; z < NZ; ++z)
    for (int a = 0; a < na; ++a) {
      V[z][a] = utility(income[z] + interest * grid[a]) / (1 - discount);
      mu[z][a] = 1.0 / (NZ * na);
    }

  int iter = 0;
  double diff = 1;
  while (diff > 1e-8 && iter < 1000) {
    expectation(na, V, EV);
    diff = 0;
    for (int z = 0; z < NZ; ++z) {
      for (int a = 0; a < na; ++a) {
        double cash = income[z] + (1 + interest) * grid[a], best = -HUGE_VAL;
        for (int ap = 0; ap < na; ++ap) {
          double c = cash - grid[ap];
          if (c <= 0) break;
          double value = utility(c) + discount * EV[z][ap];
          if (value > best) {
            best = value;
            policy[z][a] = ap;
          }
        }
        diff = fmax(diff, fabs(best - V[z][a]));
        V[z][a] = best;
      }
    }
    for (int h = 0; h < 5; ++h) {
      expectation(na, V, EV);
      for (int z = 0; z < NZ; ++z)
        for (int a = 0; a < na; ++a) {
          int ap = policy[z][a];
          V[z][a] = utility(income[z] + (1 + interest) * grid[a] - grid[ap]) + discount * EV[z][ap];
        }
    }
    if (++iter % 10 == 0) printf("Iteration = %d, sup diff = %.3e\n", iter, diff);
  }

  for (int t = 0; t < 400; ++t) {
    memset(mu_next, 0, sizeof mu_next);
    for (int z = 0; z < NZ; ++z)
      for (int a = 0; a < na; ++a)
        for (int zp = 0; zp < NZ; ++zp) mu_next[zp][policy[z][a]] += trans[z][zp] * mu[z][a];
    memcpy(mu, mu_next, sizeof mu);
  }

  double assets = 0, constrained = 0, check = 0;
  for (int z = 0; z < NZ; ++z) {
    constrained += mu[z][0];
    for (int a = 0; a < na; ++a) {
      assets += mu[z][a] * grid[a];
      check += V[z][a];
    }
  }
  printf("Mean assets %.5f, share at the borrowing limit %.4f\n", assets, constrained);
  printf("Checksum %a %a\n", check, assets);
  return 0;
}
