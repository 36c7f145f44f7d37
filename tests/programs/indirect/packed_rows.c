// Rows of a packed triangle get lanes, although their starts are not affine.
#include <stdio.h>
#include <stdlib.h>

#define AT(i, j) packed[(i) * ((i) + 1) / 2 + (j)]

static void eliminate(size_t n, size_t j, double *packed, const double *v)
{
    for (size_t i = j + 1; i < n; i++) { // expect: parallel, vector
        double sum = AT(i, j);
        for (size_t k = 0; k < j; k++)
            sum -= AT(i, k) * v[k];
        AT(i, j) = sum / 3;
    }
}

int main(void)
{
    size_t n = 71, all = n * (n + 1) / 2;
    double *packed = malloc(all * sizeof *packed), *v = malloc(n * sizeof *v), sum = 0;
    for (size_t at = 0; at < all; at++)
        packed[at] = v[at % n] = drand48();
    for (size_t j = 0; j < n; j++) {
        eliminate(n, j, packed, v);
        printf("%a\n", AT(n - 1, j));
    }
    for (size_t at = 0; at < all; at++)
        sum = sum * 0.999 + packed[at];
    printf("%a\n", sum);
    return 0;
}
