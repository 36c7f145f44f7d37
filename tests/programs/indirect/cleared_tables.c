// Each iteration clears a table that is declared outside the loop, and then uses it at computed places.
// stats: guards_passed >= 2, parallel_regions > 0
#include <stdio.h>

enum { BINS = 40, SAMPLES = 300, TRIALS = 211 };

double times[SAMPLES], power[TRIALS], kept[BINS];
int order[BINS];

__attribute__((noinline)) static void fold(int n)
{
    for (int k = 0; k < n; k++) { // expect forced: parallel, "private scratch arrays"
        for (int b = 0; b < BINS; b++) {
            kept[b] = 0;
            order[b] = (b * 7 + k) % BINS;
        }
        for (int i = 0; i < SAMPLES; i++)
            kept[order[order[(int)(times[i] * k) % BINS]]] += times[i];
        for (int b = 0; b < BINS; b++)
            if (kept[b] > 9)
                kept[b] = 9;
        power[k] = 0;
        for (int b = 0; b < BINS; b++)
            power[k] += kept[b] * kept[b] / (b + 1);
    }
}

// The last bin is never cleared, and so hands its sum on.
__attribute__((noinline)) static void leak(int n)
{
    for (int k = 0; k < n; k++) {
        for (int b = 0; b < BINS - 1; b++)
            kept[b] = 0;
        for (int i = 0; i < SAMPLES; i++)
            kept[(int)(times[i] * k) % BINS] += times[i];
        power[k] += kept[(int)(power[k] * 3) % BINS];
    }
}

// A branch on the data may skip the clearing.
__attribute__((noinline)) static void skip(int n)
{
    for (int k = 0; k < n; k++) {
        for (int b = 0; b < BINS; b++)
            if (times[k] > 0.4)
                kept[b] = b;
        kept[(int)(times[k] * 500) % BINS] += 1;
        power[k] += kept[k % BINS];
    }
}

static void show(void)
{
    double sum = 0;
    for (int k = 0; k < TRIALS; k++)
        sum = sum * 0.99 + power[k] + kept[k % BINS] + order[k % BINS];
    printf("%a\n", sum);
}

int main(void)
{
    for (int i = 0; i < SAMPLES; i++)
        times[i] = (i * 37 % 101) / 64.0;
    for (int n = TRIALS; n >= 0; n -= TRIALS) {
        fold(n), show();
        leak(n), show();
        skip(n), show();
    }
    return 0;
}
