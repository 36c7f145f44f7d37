/* Weekly water values of a hydropower reservoir by backward stochastic DP.
 * State: storage level and Markov inflow class. */
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define WEEKS 104
#define CLASSES 7
#define RELEASES 120

typedef struct {
    double capacity, max_release;
    int levels;
    double inflow[WEEKS][CLASSES];
    double price[WEEKS];
    double markov[CLASSES][CLASSES];
} Plant;

static double lookup(const Plant *pl, const double *table, double volume)
{
    double pos = volume / pl->capacity * (pl->levels - 1);
    int k = (int)pos;
    if (k >= pl->levels - 1)
        return table[pl->levels - 1];
    return table[k] + (pos - k) * (table[k + 1] - table[k]);
}

static double best_release(const Plant *pl, int week, int cls, double volume,
                           const double *future, int *choice)
{
    double best = -DBL_MAX;
    for (int r = 0; r < RELEASES; r++) {
        double q = pl->max_release * r / (RELEASES - 1);
        double left = volume + pl->inflow[week][cls] - q;
        if (left < 0)
            break;
        if (left > pl->capacity)
            left = pl->capacity; /* spill */
        double head = 60 + 2 * sqrt(0.5 * (volume + left));
        double gain = pl->price[week] * q * head * (1 - 0.003 * q) * 1e-3
                    + 0.999 * lookup(pl, future, left);
        if (gain > best) {
            best = gain;
            *choice = r;
        }
    }
    return best;
}

int main(int argc, char **argv)
{
    static Plant pl = { .capacity = 900, .max_release = 60 };
    int L = pl.levels = argc > 1 ? atoi(argv[1]) : 1200;
    if (L < 2)
        return 1;
    for (int w = 0; w < WEEKS; w++) {
        pl.price[w] = 40 + 15 * cos(w * 0.1208);
        for (int c = 0; c < CLASSES; c++)
            pl.inflow[w][c] = (26 - 18 * cos(w * 0.1208)) * (0.4 + 0.2 * c);
    }
    for (int a = 0; a < CLASSES; a++) {
        double norm = 0;
        for (int b = 0; b < CLASSES; b++)
            norm += pl.markov[a][b] = exp(-0.8 * abs(a - b));
        for (int b = 0; b < CLASSES; b++)
            pl.markov[a][b] /= norm;
    }

    double *value = calloc((size_t)CLASSES * L, sizeof(double));
    double *expected = malloc(sizeof(double) * CLASSES * L);
    int *policy = calloc((size_t)WEEKS * CLASSES * L, sizeof(int));
    if (!value || !expected || !policy)
        return 1;

    for (int w = WEEKS - 1; w >= 0; w--) {
        for (int c = 0; c < CLASSES; c++)
            for (int s = 0; s < L; s++) {
                double e = 0;
                for (int d = 0; d < CLASSES; d++)
                    e += pl.markov[c][d] * value[d * L + s];
                expected[c * L + s] = e;
            }
        for (int c = 0; c < CLASSES; c++)
            for (int s = 0; s < L; s++)
                value[c * L + s] = best_release(&pl, w, c, pl.capacity * s / (L - 1),
                                                &expected[c * L], &policy[(w * CLASSES + c) * L + s]);
    }

    unsigned hash = 0;
    double total = 0;
    for (int i = 0; i < WEEKS * CLASSES * L; i++)
        hash = hash * 31 + policy[i];
    for (int i = 0; i < CLASSES * L; i++)
        total += value[i];
    printf("half-full value %.3f\npolicy %08x values %a\n", value[3 * L + L / 2], hash, total);
    free(value);
    free(expected);
    free(policy);
    return 0;
}
