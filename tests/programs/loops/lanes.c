// Lanes across an outer loop, whose body sums, recurs, branches and loops.
// stats: guards_passed > 0, parallel_regions > 0
#include "check.h"
#include <errno.h>

void times_vector(int n, int m, double *y, const double *a, const double *x)
{
    for (int i = 0; i < n; i++) // expect: parallel, vector
        for (int j = 0; j < m; j++)
            y[i] += a[i * m + j] * x[j];
}

void both_ways(int n, int m, double *by_row, double *by_column, const double *a, const double *x)
{
    for (int i = 0; i < n; i++) { // expect: "wavefront", vector
        by_row[i] = 0;
        for (int j = 0; j < m; j++)
            by_row[i] += a[i * m + j] * x[j];
        for (int j = 0; j < m; j++)
            by_column[j] += a[i * m + j] * by_row[i];
    }
}

void lower_times_vector(int n, float *y, const float *a, const float *x)
{
    for (int i = 0; i < n; i++) { // expect: parallel, vector
        float sum = 0;
        for (int j = i / 2; j <= i; j++)
            sum += a[i * n + j] * x[j];
        y[i] = sum;
    }
}

void filter_rows(int n, float *y, const float *x)
{
    for (int i = 0; i < n; i++) { // expect: parallel, vector
        float last = 0, before = 0;
        for (int j = n - 1; j >= 0; j--) {
            y[i * n + j] = 0.5f * x[i * n + j] + 0.3f * last - 0.1f * before;
            before = last;
            last = y[i * n + j];
        }
    }
}

void sweep_rows(int n, double **p, double **q)
{
    for (int i = 0; i < n; i++) // expect: parallel, vector
        for (int j = 1; j < n; j++) {
            p[i][j] = 1 / (p[i][j - 1] + 3);
            q[i][j] = (q[i][j] - q[i][j - 1]) * p[i][j];
        }
}

void escape(int n, int *rounds, const double *start)
{
    for (int i = 0; i < n; i++) { // expect: parallel, vector
        double x = start[i];
        int round = 0;
        while (round < 50) {
            x = x * x * 1.7 + 0.3 - start[i];
            if (x > 4)
                break;
            round++;
        }
        rounds[i] = round;
    }
}

/* An idle lane must not divide by zero, nor set errno. */
void guarded(int n, int *quotient, double *root, const int *by, const double *of)
{
    for (int i = 0; i < n; i++) { // expect forced: parallel, vector
        if (by[i] != 0)
            quotient[i] = 1000 / by[i];
        root[i] = of[i] >= 0 ? sqrt(of[i]) : 0;
    }
}

/* Bytes run in lanes of 8 or 16 bits, as far as the ranges of the values allow. */
int on_bytes(int n, unsigned char *out, short *edges, const unsigned char *in, const signed char *s)
{
    int alive = 0;
    for (int i = 1; i < n - 1; i++) { // expect: vector
        unsigned char around = in[i - 1] + in[i + 1];
        int lives = (around > 200) | ((around < 9) & in[i]);
        out[i] = lives;
        alive += lives;
    }
    for (int i = 1; i < n - 1; i++) { // expect: vector
        int slope = abs(in[i - 1] - 3 * in[i + 1] + s[i]);
        edges[i] = (slope > 255 ? -slope / 3 : slope) + ((200 * in[i] + 57 * out[i]) >> 7);
    }
    for (int i = 0; i < n; i++) // expect: vector
        out[i] += (300 * in[i] - s[i]) >> 9;
    return alive;
}

/* Each row, and then each column, is solved in the same scratch arrays. */
void by_lines(int n, double *grid, double *upper, double *right)
{
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < n; i++) { // expect: parallel, vector, "private scratch"
            upper[0] = right[0] = grid[i * n];
            for (int k = 1; k < n; k++) {
                upper[k] = 1 / (3 - upper[k - 1]);
                right[k] = (grid[i * n + k] + right[k - 1]) * upper[k];
            }
            for (int k = 0; k < n; k++)
                grid[i * n + k] = right[k];
        }
        for (int j = 0; j < n; j++) { // expect: parallel, vector, "private scratch"
            right[0] = grid[j];
            for (int k = 1; k < n; k++)
                right[k] = grid[k * n + j] - 0.5 * right[k - 1];
            for (int k = 0; k < n; k++)
                grid[k * n + j] = right[n - 1 - k];
        }
    }
}

int main(void)
{
    EACH_SIZE(n) {
        size_t cells = n * n;
        double *a = doubles(cells), *x = doubles(cells), *y = doubles(cells), *p[211], *q[211];
        float *f = malloc((3 * cells + 1) * sizeof *f);
        int *k = malloc((2 * cells + 1) * sizeof *k);
        FILL(f, 3 * cells, RANDOM);
        FILL(k, 2 * cells, draw() % 3);
        times_vector(n, n - n / 3, y, a, x);
        show("matrix", y, n * sizeof *y);
        both_ways(n, n / 2, y, y + n, a, x);
        show("both ways", y, (n + n / 2) * sizeof *y);
        lower_times_vector(n, f, f + cells, f + 2 * cells);
        filter_rows(n, f + cells, f);
        show("floats", f, 3 * cells * sizeof *f);
        for (int i = 0; i < n; i++)
            p[i] = a + (n - 1 - i) * n, q[i] = y + i * n;
        sweep_rows(n, p, q);
        show("sweep", y, cells * sizeof *y);
        errno = 0;
        guarded(cells, k, y, k + cells, x);
        printf("errno %d\n", errno);
        show("quotients", k, cells * sizeof *k);
        show("roots", y, cells * sizeof *y);
        printf("%d\n", on_bytes(cells, (void *)k, (void *)y, (void *)x, (void *)a));
        show("bytes", k, cells);
        show("shorts", y, 2 * cells);
        FILL(y, cells, RANDOM);
        by_lines(n, x, y, a);
        show("lines", x, cells * sizeof *x);
        show("upper", y, n * sizeof *y);
        show("right", a, n * sizeof *a);
        escape(cells, k, x);
        show("escape", k, cells * sizeof *k);
    }
}
