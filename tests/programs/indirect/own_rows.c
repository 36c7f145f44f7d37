// Additions at computed places in the iteration's own row. One that leaves it undoes the region.
// stats: guards_passed >= 2, guards_failed == 1
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ANGLES = 50, SIDE = 40, BINS = 16 };

static void project(int angles, int side, int width, const float *image, float *rays)
{
    for (int a = 0; a < angles; a++) { // expect: parallel, "threads"
        float c = cosf(a * 0.06f), s = sinf(a * 0.06f), *row = rays + (a + 1) * width;
        for (int y = 0; y < side; y++)
            for (int x = 0; x < side; x++) {
                float t = (x - side / 2) * c + (y - side / 2) * s + width / 2;
                int k = (int)floorf(t);
                row[k] += (1 - (t - k)) * image[y * side + x];
                row[k + 1] += (t - k) * image[y * side + x];
            }
    }
}

static void spectra(int n, const int *start, const float *image, double (*bins)[BINS])
{
    for (int i = 0; i < n; i++) // expect: parallel
        for (int k = start[i]; k < start[i + 1]; k++)
            bins[i][(int)image[k] % BINS] += 1 / (1 + image[k]);
}

int main(void)
{
    float *image = malloc(SIDE * SIDE * sizeof *image), *rays = calloc((ANGLES + 2) * 2 * SIDE, sizeof *rays);
    double (*bins)[BINS] = calloc(ANGLES, sizeof *bins), sum = 0;
    int start[ANGLES + 1];
    for (int i = 0; i < SIDE * SIDE; i++)
        image[i] = i % 37 / 1.7f;
    for (int i = 0; i <= ANGLES; i++)
        start[i] = i * i / 2;
    project(ANGLES, SIDE, 2 * SIDE, image, rays);
    project(ANGLES, SIDE, SIDE, image, rays);
    spectra(ANGLES, start, image, bins);
    for (int i = 0; i < (ANGLES + 2) * 2 * SIDE; i++)
        sum = sum * 0.999 + rays[i] + bins[i % ANGLES][i % BINS];
    printf("%a\n", sum);
    return 0;
}
