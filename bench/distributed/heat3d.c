// Heat conduction on slabs of a cube, with one exchange of halos for each step.
#include "explicit.h"

#define NSTEPS 300

int main(int argc, char **argv)
{
    start(&argc, &argv);
    int n = atoi(argv[1]), first = first_row(rank, n), planes = first_row(rank + 1, n) - first;
    double alpha = 1.1e-4, dx = 0.01, dt = 0.12, r = alpha * dt / (dx * dx);
    double (*T)[n][n] = malloc((planes + 2) * sizeof *T), (*Tnext)[n][n] = malloc((planes + 2) * sizeof *T);

    for (int i = 1; i <= planes; i++)
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++) {
                int core = abs(2 * (first + i - 1) - n) + abs(2 * j - n) + abs(2 * k - n) < n / 2;
                T[i][j][k] = Tnext[i][j][k] = core ? 900.0 : 293.0;
            }
    for (int step = 0; step < NSTEPS; step++) {
        exchange_halos(**T, planes, n * n);
        for (int i = 1 + (rank == 0); i <= planes - (rank == ranks - 1); i++)
            for (int j = 1; j < n - 1; j++)
                for (int k = 1; k < n - 1; k++) {
                    double lap = T[i - 1][j][k] + T[i + 1][j][k] + T[i][j - 1][k] + T[i][j + 1][k] +
                                 T[i][j][k - 1] + T[i][j][k + 1] - 6.0 * T[i][j][k];
                    Tnext[i][j][k] = T[i][j][k] + r * lap;
                }
        /* copy the interior back, as the serial program does */
        for (int i = 1 + (rank == 0); i <= planes - (rank == ranks - 1); i++)
            for (int j = 1; j < n - 1; j++)
                for (int k = 1; k < n - 1; k++)
                    T[i][j][k] = Tnext[i][j][k];
    }

    double (*whole)[n][n] = rank == 0 ? malloc(n * sizeof *T) : NULL;
    gather(ROOT, *T[1], (double *)whole, n, n * n);
    if (rank == 0) {
        printf("core temperature after %.1f s: %.6f K\n", NSTEPS * dt, whole[n / 2][n / 2][n / 2]);
        print_hash(**whole, (long)n * n * n);
    }
    return finish();
}
