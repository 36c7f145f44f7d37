// Statements that gain only as one: updates of one sum, and tables that feed each other.
// stats: guards_passed > 0, guards_failed == 0
#include "check.h"

#define MAX(a, b) ((a) > (b) ? (a) : (b))
enum { N = 212 };
static int score[N][N], across[N][N], down[N][N];

void complex_product(int n, double re[n][n], double im[n][n], double a[n][n], double b[n][n])
{
    for (int i = 0; i < n; i++) // expect: parallel, "register tiles"
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++) {
                re[i][j] += a[i][k] * b[k][j];
                im[i][j] += a[i][k] * a[k][j];
                re[i][j] -= b[i][k] * a[k][j];
                im[i][j] += b[i][k] * b[k][j];
            }
}

// The second update reads what the first has just stored, where k is j.
void in_place(int n, double a[n][n], double b[n][n])
{
    for (int i = 0; i < n; i++) // expect forced: parallel
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++) {
                a[i][j] += 0.01 * b[i][k] * b[k][j];
                a[i][j] -= 0.01 * a[i][k] * b[j][k];
            }
}

void affine_gaps(int n, int m, const char *x, const char *y)
{
    for (int i = 1; i <= n; i++) // expect: vector
        for (int j = 1; j <= m; j++) {
            across[i][j] = MAX(across[i][j - 1], score[i][j - 1] - 5) - 2;
            down[i][j] = MAX(down[i - 1][j], score[i - 1][j] - 5) - 2;
            int gap = MAX(across[i][j], down[i][j]);
            score[i][j] = MAX(score[i - 1][j - 1] + (x[i - 1] == y[j - 1] ? 2 : -3), gap);
        }
}

void coupled(int n, double u[n][n], double v[n][n])
{
    for (int i = 1; i < n - 1; i++) // expect: vector
        for (int j = 1; j < n - 1; j++) {
            u[i][j] = 0.2 * (u[i - 1][j] + u[i][j - 1] + u[i + 1][j] + v[i][j - 1] + v[i][j + 1]);
            v[i][j] = 0.2 * (v[i - 1][j] + v[i][j - 1] + u[i][j] + u[i][j + 1] + v[i][j]);
        }
}

int main(void)
{
    static char x[N], y[N];
    EACH_SIZE(n) {
        double *re = doubles(n * n), *im = doubles(n * n), *a = doubles(n * n), *b = doubles(n * n);
        if (n > 0) {
            complex_product(n, (void *)re, (void *)im, (void *)a, (void *)b);
            in_place(n, (void *)re, (void *)b);
            coupled(n, (void *)re, (void *)im);
        }
        show("re", re, n * n * sizeof *re), show("im", im, n * n * sizeof *im);
        FILL(x, N, draw() % 4);
        FILL(y, N, draw() % 4);
        affine_gaps(n, N - 1 - n / 2, x, y);
        show("score", score, sizeof score), show("across", across, sizeof across);
        show("down", down, sizeof down);
    }
}
