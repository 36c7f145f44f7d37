/* Age-structured SEIR over towns coupled by a sparse commuting network. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define AGES 4

typedef struct {
    double S[AGES], E[AGES], I[AGES], R[AGES];
    double pop, peak;
    int closed;
} town_t;

typedef struct { size_t *start; size_t *dest; double *share; } network_t;

static const double contact[AGES][AGES] = {
    {7.0, 3.0, 2.0, 0.5}, {3.0, 6.0, 3.5, 0.8}, {2.0, 3.5, 4.5, 1.0}, {0.5, 0.8, 1.0, 2.0}};

static unsigned long long rng_state = 88172645463325252ULL;
static size_t rand_below(size_t n) {
    rng_state ^= rng_state << 13;
    rng_state ^= rng_state >> 7;
    rng_state ^= rng_state << 17;
    return rng_state % n;
}

static double progress(town_t *t, double imported, double dt) {
    double force[AGES], cases = 0, sick = 0;
    for (int a = 0; a < AGES; a++) {
        force[a] = 2.0 * imported;
        for (int b = 0; b < AGES; b++) force[a] += contact[a][b] * t->I[b] * AGES / t->pop;
        force[a] *= t->closed ? 0.02 : 0.05;
    }
    for (int a = 0; a < AGES; a++) {
        double infected = t->S[a] * (1 - exp(-force[a] * dt));
        double onset = t->E[a] * dt / 3, recovered = t->I[a] * dt / 5;
        t->S[a] -= infected;
        t->E[a] += infected - onset;
        t->I[a] += onset - recovered;
        t->R[a] += recovered;
        cases += onset;
        sick += t->I[a];
    }
    if (sick > t->peak) t->peak = sick;
    if (sick > 0.03 * t->pop) t->closed = 1;
    else if (sick < 0.005 * t->pop) t->closed = 0;
    return cases;
}

int main(int argc, char **argv) {
    size_t n = argc > 1 ? (size_t)atol(argv[1]) : 28000;
    if (n < 1) return 1;
    town_t *towns = calloc(n, sizeof *towns);
    double *prevalence = malloc(n * sizeof *prevalence);
    network_t net = {calloc(n + 1, sizeof(size_t)), malloc(64 * n * sizeof(size_t)),
                     malloc(64 * n * sizeof(double))};
    if (!towns || !prevalence || !net.start || !net.dest || !net.share) return 1;

    for (size_t i = 0; i < n; i++) {
        size_t degree = 4 + 60 / (1 + rand_below(12));
        towns[i].pop = 900.0 * degree;
        for (int a = 0; a < AGES; a++) towns[i].S[a] = towns[i].pop / AGES;
        net.start[i + 1] = net.start[i] + degree;
        for (size_t e = net.start[i]; e < net.start[i + 1]; e++) {
            net.dest[e] = rand_below(5) ? (i + rand_below(100)) % n : rand_below(n);
            net.share[e] = (1.0 + rand_below(9)) / (5 * degree);
        }
    }
    towns[0].S[1] -= 20;
    towns[0].I[1] = 20;

    double total = 0, checksum = 0;
    for (int step = 0; step < 480; step++) {
        for (size_t i = 0; i < n; i++)
            prevalence[i] = (towns[i].I[1] + towns[i].I[2]) / towns[i].pop;
        double cases = 0;
        for (size_t i = 0; i < n; i++) {
            double imported = 0;
            for (size_t e = net.start[i]; e < net.start[i + 1]; e++)
                imported += net.share[e] * prevalence[net.dest[e]];
            cases += progress(&towns[i], imported, 0.5);
        }
        total += cases;
        if (step % 120 == 119) printf("day %3d cumulative cases %.0f\n", (step + 1) / 2, total);
    }
    for (size_t i = 0; i < n; i++)
        for (int a = 0; a < AGES; a++)
            checksum += (1 + i % 13) * (towns[i].peak + (a + 1) * towns[i].R[a] + towns[i].I[a] + towns[i].E[a]);
    printf("checksum %a\n", checksum);
    free(towns); free(prevalence); free(net.start); free(net.dest); free(net.share);
    return 0;
}
