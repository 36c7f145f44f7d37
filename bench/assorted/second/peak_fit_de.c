// small: 24
// Fit three pseudo-Voigt peaks and a baseline to a spectrum by differential evolution
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define NPEAK 3
#define DIM (3 * NPEAK + 2)
#define POP 50
#define GENERATIONS 150

typedef struct { double p[DIM], cost; } candidate_t;
typedef struct { int n; double *x, *y; } spectrum_t;

static const double lower[DIM] = {0, 1, .1, 0, 4, .1, 0, 6, .1, 0, 0};
static const double upper[DIM] = {9, 4, 2., 9, 6, 2., 9, 9, 2., 1, 2};

static uint64_t pcg_state = 0x853c49e6748fea9bULL;

static double rand01(void) {
  uint64_t old = pcg_state;
  pcg_state = old * 6364136223846793005ULL + 1442695040888963407ULL;
  uint32_t xs = (uint32_t)(((old >> 18) ^ old) >> 27), rot = old >> 59;
  return ((xs >> rot) | (xs << (-rot & 31))) / 4294967296.0;
}

static double model(const double *p, double x) {
  double eta = p[DIM - 2], y = p[DIM - 1];
  for (int k = 0; k < NPEAK; k++, p += 3) {
    double z = (x - p[1]) / p[2];
    y += p[0] * (eta / (1 + z * z) + (1 - eta) * exp(-M_LN2 * z * z));
  }
  return y;
}

static double misfit(const double *p, const spectrum_t *s) {
  double ss = 0;
  for (int i = 0; i < s->n; i++) {
    double r = s->y[i] - model(p, s->x[i]);
    ss += r * r;
  }
  return ss / s->n;
}

static void make_trial(const candidate_t *pop, int i, int best, candidate_t *t) {
  int a, b, forced = (int)(rand01() * DIM);
  do a = (int)(rand01() * POP); while (a == i);
  do b = (int)(rand01() * POP); while (b == i || b == a);
  *t = pop[i];
  for (int d = 0; d < DIM; d++) {
    if (rand01() > 0.9 && d != forced) continue;
    t->p[d] += 0.6 * (pop[best].p[d] - pop[i].p[d] + pop[a].p[d] - pop[b].p[d]);
    t->p[d] = fmin(upper[d], fmax(lower[d], t->p[d]));
  }
}

int main(int argc, char **argv) {
  const double truth[DIM] = {5, 2.8, .5, 3, 4.9, .8, 7, 7.1, .35, .4, .6};
  spectrum_t s = {.n = argc > 1 ? atoi(argv[1]) : 3200};
  if (s.n <= DIM) {
    fprintf(stderr, "error: more parameters than data points\n");
    return 1;
  }
  s.x = malloc(s.n * sizeof(double));
  s.y = malloc(s.n * sizeof(double));
  for (int i = 0; i < s.n; i++) {
    s.x[i] = 10.0 * i / (s.n - 1);
    s.y[i] = model(truth, s.x[i]) + 0.3 * (rand01() - 0.5);
  }

  candidate_t pop[POP], trial[POP];
  int best = 0;
  for (int i = 0; i < POP; i++) {
    for (int d = 0; d < DIM; d++) pop[i].p[d] = lower[d] + rand01() * (upper[d] - lower[d]);
    pop[i].cost = misfit(pop[i].p, &s);
    if (pop[i].cost < pop[best].cost) best = i;
  }
  for (int gen = 1; gen <= GENERATIONS; gen++) {
    for (int i = 0; i < POP; i++) make_trial(pop, i, best, &trial[i]);
    for (int i = 0; i < POP; i++) {
      trial[i].cost = misfit(trial[i].p, &s);
      if (trial[i].cost <= pop[i].cost) pop[i] = trial[i];
    }
    for (int i = 0; i < POP; i++)
      if (pop[i].cost < pop[best].cost) best = i;
    if (gen % 50 == 0) printf("gen %3d  rms %.6f\n", gen, sqrt(pop[best].cost));
  }

  for (int k = 0; k < NPEAK; k++) {
    const double *p = pop[best].p + 3 * k;
    printf("peak %d: height %.3f centre %.3f hwhm %.3f\n", k + 1, p[0], p[1], p[2]);
  }
  double check = 0;
  for (int i = 0; i < POP; i++)
    for (int d = 0; d < DIM; d++) check += pop[i].p[d];
  printf("checksum %a\n", check);
  free(s.x);
  free(s.y);
  return 0;
}
