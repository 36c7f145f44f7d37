// Forward substitution: solves L X = B for a lower triangular L and many right-hand sides.
// small: 47
#include <stdio.h>
#include <stdlib.h>

// Overwrites B with X.
static void solve(int n, double **l, double **b)
{
    for (int column = 0; column < n; column++)
        for (int i = 0; i < n; i++) {
            double rest = b[i][column];
            for (int k = 0; k < i; k++)
                rest -= l[i][k] * b[k][column];
            b[i][column] = rest / l[i][i];
        }
}

static double **new_matrix(int n)
{
    double **rows = calloc(n, sizeof *rows);
    double *cells = calloc((size_t)n * n, sizeof *cells);
    if (n < 1 || !rows || !cells) {
        fprintf(stderr, "cannot make a matrix of size %d\n", n);
        exit(1);
    }
    for (int i = 0; i < n; i++)
        rows[i] = cells + (size_t)i * n;
    return rows;
}

static void free_matrix(double **rows)
{
    free(rows[0]);
    free(rows);
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 1400;
    double **l = new_matrix(n), **b = new_matrix(n);
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= i; j++)
            l[i][j] = i == j ? 2 : 1.0 / (1 + i + j);
        for (int j = 0; j < n; j++)
            b[i][j] = (i * 3 + j * 5) % 17 - 7.5;
    }

    solve(n, l, b);

    double total = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            total += b[i][j];
    printf("last unknown: %.17g\nsum of X = %.17g\n", b[n - 1][n - 1], total);
    free_matrix(l);
    free_matrix(b);
    return 0;
}
