// Jacobi relaxation on blocks of rows, with one exchange of halos for each sweep.
#include "explicit.h"

int main(int argc, char **argv)
{
    start(&argc, &argv);
    int n = atoi(argv[1]), first = first_row(rank, n), rows = first_row(rank + 1, n) - first;
    size_t bytes = sizeof(double) * (rows + 2) * n;
    double h = 1.0 / (n - 1), *u = malloc(bytes), *unew = malloc(bytes), *f = malloc(bytes);

    for (long i = 1; i <= rows; i++) {
        for (int j = 0; j < n; j++) {
            double x = (first + i - 1) * h, y = j * h;
            u[i * n + j] = unew[i * n + j] = 1.0 + x * y;
            f[i * n + j] = 50.0 * x * (1 - x) + 20.0 * y;
        }
    }
    for (int it = 0; it < 2000; it++) {
        exchange_halos(u, rows, n);
        for (long i = 1 + (rank == 0); i <= rows - (rank == ranks - 1); i++)
            for (int j = 1; j < n - 1; j++)
                unew[i * n + j] = 0.25 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] +
                                          u[i * n + j + 1] + h * h * f[i * n + j]);
        double *old = u;
        u = unew;
        unew = old;
    }

    double *whole = rank == 0 ? malloc(sizeof(double) * n * n) : NULL;
    gather(ROOT, u + n, whole, n, n);
    if (rank == 0) {
        printf("u at the centre: %.10f\n", whole[(n / 2) * n + n / 2]);
        print_hash(whole, (long)n * n);
    }
    return finish();
}
