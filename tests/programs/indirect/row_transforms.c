// Each row is transformed in place, at places that loops of unknown length compute.
// stats: guards_passed >= 1, guards_failed >= 1, parallel_regions > 0
#include <stdio.h>
#include <stdlib.h>

static void butterflies(double *re, double *im, int n)
{
    for (int span = 1; span < n; span *= 2)
        for (int i = 0; i < n; i += 2 * span)
            for (int k = i; k < i + span; k++) {
                double t = (k - i) / (double)span, c = (1 - t * t) / (1 + t * t), s = 2 * t / (1 + t * t);
                double x = re[k + span] * c - im[k + span] * s;
                double y = re[k + span] * s + im[k + span] * c;
                re[k + span] = re[k] - x;
                im[k + span] = im[k] - y;
                re[k] += x;
                im[k] += y;
            }
}

__attribute__((noinline)) static void rows(int count, int width, int n, double *re, double *im)
{
    for (int r = 0; r < count; r++) // expect forced: parallel
        butterflies(re + r * width, im + r * width, n);
}

int main(void)
{
    int count = 50, width = 64, all = (count + 1) * width;
    double *re = malloc(all * sizeof *re), *im = calloc(all, sizeof *im);
    for (int i = 0; i < all; i++)
        re[i] = i % 17;
    // The longer transforms run into the next row.
    for (int n = width; n <= 2 * width; n *= 2) {
        rows(count, width, n, re, im);
        double sum = 0;
        for (int i = 0; i < all; i++)
            sum = sum * 0.999 + re[i] - im[i];
        printf("%a\n", sum);
    }
    free(re);
    free(im);
    return 0;
}
