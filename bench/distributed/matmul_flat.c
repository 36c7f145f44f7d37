// A matrix product by blocks of rows. Each rank makes its rows of both factors, and gathers the second.
#include "explicit.h"

int main(int argc, char **argv)
{
    start(&argc, &argv);
    long n = atoi(argv[1]), first = first_row(rank, n), rows = first_row(rank + 1, n) - first;
    size_t own = rows * n * sizeof(double), all = n * n * sizeof(double);
    double *a = malloc(own), *own_b = malloc(own), *b = malloc(all), *c = calloc(1, own);

    for (long i = 0; i < rows; i++) {
        for (long j = 0; j < n; j++) {
            a[i * n + j] = (((first + i) * 7 + j * 13) % 101) * 0.01 - 0.5;
            own_b[i * n + j] = (((first + i) * 11 + j * 3) % 89) * 0.02 - 0.9;
        }
    }
    gather(ALL, own_b, b, n, n);
    for (long i = 0; i < rows; i++)
        for (long k = 0; k < n; k++)
            for (long j = 0; j < n; j++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];

    double *whole = rank == 0 ? malloc(all) : NULL;
    gather(ROOT, c, whole, n, n);
    if (rank == 0) {
        printf("n = %ld, c[0][0] = %.6f\n", n, whole[0]);
        print_hash(whole, n * n);
    }
    return finish();
}
