// Each thread gathers into its own copy of an integer table, and the copies are merged exactly.
// stats: guards_passed > 0, guards_failed == 0, parallel_regions > 0
#include "../loops/check.h"
#include <limits.h>

static int joint[16][16];

void of_bytes(int n, const unsigned char *pixels, long *counts)
{
    for (int i = 0; i < n; i++) // expect: parallel, "threads, private"
        counts[pixels[i]]++;
}

void of_pairs(int n, const unsigned char *pixels, double *out)
{
    for (int i = 1; i < n; i++) { // expect: parallel
        joint[pixels[i] >> 4][pixels[i - 1] & 15] += 3;
        joint[pixels[i - 1] >> 4][0] -= pixels[i];
        out[i] = pixels[i];
    }
}

void of_distances(int n, const double *x, int bins, unsigned *counts)
{
    for (int i = 0; i < n; i++) // expect: parallel, vector
        for (int j = i + 1; j < n; j++) {
            int bin = (int)(bins * sqrt(fabs(x[i] - x[j]) * 1.5));
            if (bin < bins)
                counts[bin] += 2;
        }
}

int clamped(int n, const double *x, int *counts)
{
    int positive = 0;
    for (int i = 0; i < n; i++) { // expect: parallel
        int bin = (int)(50 * fabs(x[i]));
        if (bin >= 20)
            bin = 19;
        counts[bin]++;
        positive += x[i] > 0;
    }
    return positive;
}

void extremes_and_bits(int n, const unsigned *keys, int *least, short *most, unsigned long *seen)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        int value = keys[i] >> 4;
        if (value < least[keys[i] % 7])
            least[keys[i] % 7] = value;
        seen[keys[i] >> 28] |= 1ul << (value & 63);
    }
    for (int i = 0; i < n; i++)
        if (most[keys[i] & 3] < (short)keys[i])
            most[keys[i] & 3] = keys[i];
}

int main(void)
{
    EACH_SIZE(n) {
        int cells = 20 * n, least[7] = {INT_MAX, 9, INT_MAX, 1 << 27, INT_MAX, INT_MAX, INT_MAX};
        unsigned char *pixels = malloc(cells + 1);
        unsigned *keys = malloc(4 * cells + 1), *distances = calloc(n + 1, 4);
        long *counts = calloc(256, 8);
        int *bins = calloc(20, 4);
        unsigned long *seen = calloc(16, 8);
        short most[4] = {SHRT_MIN, 0, 30000, -5};
        double *x = doubles(cells), *out = doubles(cells);
        FILL(pixels, cells, draw());
        FILL(keys, cells, draw() * 2654435761u);
        counts[7] = -n;
        of_bytes(cells, pixels, counts);
        show("bytes", counts, 256 * 8);
        of_pairs(cells, pixels, out);
        show("pairs", joint, sizeof joint);
        of_distances(n, x, n / 3, distances);
        show("distances", distances, 4 * n);
        printf("%d\n", clamped(cells, x, bins));
        show("clamped", bins, 20 * 4);
        extremes_and_bits(cells, keys, least, most, seen);
        show("least", least, sizeof least);
        show("most", most, sizeof most);
        show("seen", seen, 16 * 8);
    }
}
