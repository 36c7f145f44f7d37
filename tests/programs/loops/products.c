// Products of every shape reach the register-tiled kernel, at sizes around its edges.
// stats: guards_passed > 0, parallel_regions > 0
#include "check.h"

void scaled(int n, int m, int depth, double c[n][m], double a[n][depth], double b[depth][m])
{
    for (int i = 0; i < n; i++) { // expect: parallel, vector, "register tiles"
        for (int j = 0; j < m; j++)
            c[i][j] *= 0.5;
        for (int k = 0; k < depth; k++) {
            double factor = 1.5 * a[i][k];
            for (int j = 0; j < m; j++)
                c[i][j] += factor * b[k][j];
        }
    }
}

void lower(int n, int depth, double *c, const double *a)
{
    for (int i = n - 1; i >= 0; i--) // expect: "register tiles"
        for (int j = i; j >= 0; j--) {
            double sum = 0;
            for (int k = 0; k < depth; k++) {
                double difference = a[i * depth + k] - a[j * depth + k];
                sum += difference * difference;
            }
            c[i * n + j] = sqrt(sum);
        }
}

void complex_product(int n, double *re, double *im, const double *a, const double *b)
{
    for (int i = 0; i < n; i++) // expect: "register tiles"
        for (int j = 0; j < n; j++) {
            double x = 0, y = 0;
            for (int k = 0; k < n; k++) {
                x += a[2 * (i * n + k)] * b[k * n + j] - a[2 * (i * n + k) + 1] * b[j * n + k];
                y += a[2 * (i * n + k)] * b[j * n + k] + a[2 * (i * n + k) + 1] * b[k * n + j];
            }
            re[i * n + j] = x;
            im[j * n + i] = y;
        }
}

void min_plus(int n, int *c, const int *a, const int *b)
{
    for (int i = 0; i < n; i++) // expect: "register tiles"
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                if (a[i * n + k] + b[k * n + j] < c[i * n + j])
                    c[i * n + j] = a[i * n + k] + b[k * n + j];
}

void mixed(size_t n, float *c, const float *a, const unsigned char *b)
{
    for (size_t i = 0; i < n; i++) // expect: "register tiles"
        for (size_t j = 0; j < n; j++) {
            double sum = c[i * n + j];
            for (size_t k = 0; k < n; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

void triangular(int n, double *c, const double *a, const double *b)
{
    for (int i = 0; i < n; i++) // expect: "register tiles", "private scratch"
        for (int j = i; j < n; j++) {
            double sum = 0;
            for (int k = i; k <= j; k++)
                sum += a[i * n + k] * b[k * n + j];
            c[i * n + j] = sum;
        }
}

void through_scratch(int n, int m, double a[n][m][m], double b[m][m], double *row)
{
    for (int r = 0; r < n; r++) // expect: parallel, "register tiles", "private scratch"
        for (int q = 0; q < m; q++) {
            for (int p = 0; p < m; p++) {
                row[p] = 0;
                for (int s = 0; s < m; s++)
                    row[p] += a[r][q][s] * b[s][p];
            }
            for (int p = 0; p < m; p++)
                a[r][q][p] = row[p];
        }
}

int main(void)
{
    EACH_SIZE(n) {
        size_t cells = (size_t)(n + 5) * (n + 300), bytes = cells * sizeof(double);
        double *a = doubles(2 * cells), *b = doubles(cells), *c = doubles(cells), *d = doubles(cells);
        scaled(n + 1, n + 5, n + 290, (void *)c, (void *)a, (void *)b);
        show("scaled", c, bytes);
        lower(n, n / 2, c, a);
        show("lower", c, bytes);
        complex_product(n, c, d, a, b);
        show("real", c, bytes);
        show("imaginary", d, bytes);
        triangular(n, c, a, b);
        show("triangular", c, bytes);
        through_scratch(n / 4 + 1, n / 3 + 1, (void *)(n < 100 ? a : doubles(n * n * n)), (void *)b, d);
        show("tensor", a, bytes);
        show("scratch", d, bytes);

        int *x = malloc(3 * cells * sizeof *x);
        FILL(x, 3 * cells, draw() % 1000);
        min_plus(n, x, x + cells, x + 2 * cells);
        show("min-plus", x, cells * sizeof *x);
        float *f = malloc(2 * cells * sizeof *f);
        FILL(f, 2 * cells, RANDOM);
        mixed(n, f, f + cells, (unsigned char *)x);
        show("mixed", f, cells * sizeof *f);
    }
}
