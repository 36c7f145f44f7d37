// Inner lanes and struct members, with no trips, NaNs, errno and arguments that overlap.
// stats: guards_passed >= 2, guards_failed >= 1
#include <errno.h>
#include <math.h>
#include <stdio.h>

enum { ROWS = 24, BANDS = 45 };

typedef struct { double place, force; } Particle;

double in[ROWS * BANDS], out[ROWS * BANDS];
Particle all[ROWS * BANDS];
int near[ROWS * BANDS];

__attribute__((noinline)) void roots(int n, int bands, const double *from, double *to)
{
    for (int m = 0; m < n; m++) { // expect forced: parallel, vector
        double row[BANDS] = {0};
        for (int b = 0; b < bands; b++)
            row[b] = from[m * BANDS + b] > 3 ? 1 : sqrt(from[m * BANDS + b]);
        for (int b = 0; b < bands; b++)
            to[m * BANDS + b] = row[b] + row[m];
    }
}

__attribute__((noinline)) void pull(int n, Particle *own, const Particle *other)
{
    for (int i = 0; i < n; i++)
        own[i].force = other[near[i]].place / 2 + 1;
}

static void show(void)
{
    int error = errno, nans = 0;
    double sum = 0;
    for (int i = 0; i < ROWS * BANDS; i++) {
        nans += isnan(out[i]) != 0;
        sum = sum * 0.99 + (isnan(out[i]) ? 0 : out[i]) + all[i].force;
    }
    printf("%d %d %a\n", error, nans, sum);
    errno = 0;
}

int main(void)
{
    for (int i = 0; i < ROWS * BANDS; i++) {
        in[i] = i % 97 == 40 ? NAN : i % 7;
        near[i] = i / 2;
        all[i].place = i;
    }
    errno = 0;
    roots(0, BANDS, in, out), roots(ROWS, 0, in, out), show();
    roots(ROWS, BANDS, in, out), show();
    in[5 * BANDS + 43] = -1;
    roots(ROWS, BANDS, in, out), show();
    roots(ROWS - 1, BANDS, out, out + BANDS), show();
    pull(ROWS * BANDS, all, all), show();
    // Seen from half an element on, each place is a force.
    pull(ROWS * BANDS, all, (const Particle *)&all[0].force), show();
    return 0;
}
