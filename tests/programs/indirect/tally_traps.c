// Tables that are read, overlap the data, or reach further or less far than their bound suggests.
// stats: guards_passed > 0, guards_failed > 0
#include "../loops/check.h"
#include <sys/mman.h>

enum { N = 5000, PAGE = 4096 };

void of_bytes(int n, const unsigned char *pixels, int *counts)
{
    for (int i = 0; i < n; i++) // expect: parallel
        counts[pixels[i]]++;
}

void below_zero(int n, const double *x, int *centre)
{
    for (int i = 0; i < n; i++) {
        int bin = (int)(20 * x[i]);
        if (bin < 5)
            centre[bin] += x[i] < -0.3 ? 1 : -1;
    }
}

void below_zero_and_more(int n, double *x, int *centre)
{
    for (int i = 0; i < n; i++) {
        int bin = (int)(20 * sin(x[i]));
        if (bin < 5)
            centre[bin]++;
        x[i] *= 0.9;
    }
}

void ranks(int n, const unsigned char *pixels, int *counts, int *rank)
{
    for (int i = 0; i < n; i++)
        rank[i] = counts[pixels[i]]++;
}

void saturates(int n, const unsigned char *pixels, int *counts)
{
    for (int i = 0; i < n; i++)
        if (counts[pixels[i]] < 30)
            counts[pixels[i]]++;
}

void two_operations(int n, const unsigned char *pixels, unsigned *counts)
{
    for (int i = 1; i < n; i++) {
        counts[pixels[i]] += 5;
        counts[pixels[i - 1]] ^= i;
    }
}

void two_names(int n, const unsigned char *pixels, unsigned *sums, unsigned *bits)
{
    for (int i = 1; i < n; i++) {
        sums[pixels[i]] += 5;
        bits[pixels[i - 1]] ^= i;
    }
}

void weighted(int n, const unsigned char *pixels, const double *x, double *sums)
{
    for (int i = 0; i < n; i++)
        sums[pixels[i]] += x[i];
}

int main(void)
{
    char *pages = mmap(0, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int *few = (int *)(pages + PAGE) - 10, *counts = calloc(256, 4), *rank = calloc(N, 4);
    unsigned char *pixels = malloc(N);
    double *x = doubles(N), *sums = doubles(256);
    mprotect(pages + PAGE, PAGE, PROT_NONE);
    FILL(pixels, N, draw() % 10);
    of_bytes(N, pixels, few);
    show("few", few, 10 * 4);
    FILL(pixels, N, draw());
    of_bytes(N, pixels, (int *)pixels + 500);
    saturates(N, pixels, counts);
    below_zero(N, x, counts + 100);
    below_zero_and_more(N, x, counts + 100);
    ranks(N, pixels, counts, rank);
    two_operations(N, pixels, (unsigned *)counts);
    two_names(N, pixels, (unsigned *)counts, (unsigned *)counts);
    weighted(N, pixels, x, sums);
    show("counts", counts, 256 * 4);
    show("rank", rank, N * 4);
    show("x", x, N * 8);
    show("sums", sums, 256 * 8);
}
