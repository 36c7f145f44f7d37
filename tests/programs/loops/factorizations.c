// In-place factorizations are blocked: most of their work runs in the register-tiled kernel.
// stats: guards_passed > 0, guards_failed == 0, parallel_regions > 0
#include "check.h"

void right_looking(int n, double a[n][n])
{
    for (int k = 0; k < n; k++) // expect: parallel, "register tiles"
        for (int i = k + 1; i < n; i++) {
            double factor = a[i][k] / a[k][k];
            a[i][k] = factor;
            for (int j = k + 1; j < n; j++)
                a[i][j] -= factor * a[k][j];
        }
}

void by_rows(int n, double **l)
{
    for (int i = 0; i < n; i++) { // expect: parallel, "register tiles"
        for (int j = 0; j < i; j++) {
            double sum = l[i][j];
            for (int k = 0; k < j; k++)
                sum -= l[i][k] * l[j][k];
            l[i][j] = sum / l[j][j];
        }
        double rest = l[i][i];
        for (int k = 0; k < i; k++)
            rest -= l[i][k] * l[i][k];
        l[i][i] = sqrt(rest);
    }
}

void forward(int n, int m, const double *l, double *b)
{
    for (int i = 0; i < n; i++) // expect: parallel, "register tiles"
        for (int j = 0; j < m; j++) {
            for (int k = 0; k < i; k++)
                b[i * m + j] -= l[i * n + k] * b[k * m + j];
            b[i * m + j] /= l[i * n + i];
        }
}

void shortest_paths(int n, int *d)
{
    for (int k = 0; k < n; k++) // expect: parallel, "register tiles"
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                if (d[i * n + k] + d[k * n + j] < d[i * n + j])
                    d[i * n + j] = d[i * n + k] + d[k * n + j];
}

static double *dominant(int n)
{
    double *a = doubles(n * n);
    for (int i = 0; i < n; i++)
        a[i * n + i] = n + RANDOM;
    return a;
}

void orthogonalize(int n, int m, double a[m][n], double q[m][n])
{
    for (int k = 0; k < n; k++) { // expect: "wavefront", vector
        double norm = 1;
        for (int i = 0; i < m; i++)
            norm += a[i][k] * a[i][k];
        for (int i = 0; i < m; i++)
            q[i][k] = a[i][k] / norm;
        for (int j = k + 1; j < n; j++) {
            double along = 0;
            for (int i = 0; i < m; i++)
                along += q[i][k] * a[i][j];
            for (int i = 0; i < m; i++)
                a[i][j] -= q[i][k] * along;
        }
    }
}

int main(void)
{
    EACH_SIZE(n) {
        double *a = dominant(n), *b = doubles(n * (n + 3)), **rows = malloc((n + 1) * sizeof *rows);
        if (n > 0)
            right_looking(n, (void *)a);
        show("lu", a, n * n * sizeof *a);
        forward(n, n + 3, a, b);
        show("forward", b, n * (n + 3) * sizeof *b);
        if (n > 0)
            orthogonalize(n, n + 3, (void *)b, (void *)doubles(n * (n + 3)));
        show("orthogonal", b, n * (n + 3) * sizeof *b);
        for (int i = 0; i < n; i++) {
            rows[i] = doubles(i + 1);
            rows[i][i] = n;
        }
        by_rows(n, rows);
        show("cholesky", n ? rows[n - 1] : a, n * sizeof *a);

        int *d = malloc((n * n + 1) * sizeof *d);
        FILL(d, n * n, draw() % 1000 + 1);
        if (n == 3)
            d[4] = -2; /* A negative cycle changes the pivot's own row and column on the way. */
        shortest_paths(n, d);
        show("paths", d, n * n * sizeof *d);
    }
}
