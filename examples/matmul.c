// The product of two square matrices, as a textbook writes it.
// small: 67
#include <stdio.h>
#include <stdlib.h>

static void multiply(int n, const double *a, const double *b, double *c)
{
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 1200;
    double *a = calloc((size_t)n * n, sizeof *a);
    double *b = calloc((size_t)n * n, sizeof *b);
    double *c = calloc((size_t)n * n, sizeof *c);
    if (n < 1 || !a || !b || !c) {
        fprintf(stderr, "cannot make matrices of size %d\n", n);
        return 1;
    }
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            a[i * n + j] = 1.0 / (1 + i + 2 * j);
            b[i * n + j] = (i - j) / (3.0 + i);
        }

    multiply(n, a, b, c);

    double total = 0;
    for (int i = 0; i < n * n; i++)
        total += c[i];
    printf("c[0][0] = %.17g\nsum of c = %.17g\n", c[0], total);
    free(a);
    free(b);
    free(c);
    return 0;
}
