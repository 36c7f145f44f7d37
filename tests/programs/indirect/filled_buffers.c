// Iterations that shuffle a scratch buffer, or a row of complex numbers, at computed places.
// stats: guards_passed >= 4, guards_failed >= 1
#include "../loops/check.h"
#include <complex.h>

enum { N = 32 };
static double complex grid[N][N], turns[N];
static unsigned char image[N][N], smooth[N][N];

static void butterflies(double complex *a, int n, int reach)
{
    for (int half = 1; half < reach; half *= 2)
        for (int i = 0; i < reach; i += 2 * half)
            for (int k = 0; k < half; k++) {
                double complex p = a[i + k], q = turns[k * (reach / half / 2)] * a[i + k + half];
                a[i + k] = p + q;
                a[i + k + half] = p - q;
            }
}

__attribute__((noinline)) void rows(int n, double complex a[n][n])
{
    for (int i = 0; i < n; i++) // expect: parallel
        butterflies(a[i], n, n);
}

// With a reach past n, each column sees what the one before has left.
__attribute__((noinline)) void columns(int n, int reach)
{
    static double complex column[N];
    for (int j = 0; j < n; j++) { // expect: parallel, "private scratch"
        for (int i = 0; i < n; i++)
            column[i] = grid[i][j];
        butterflies(column, n, reach);
        for (int i = 0; i < n; i++)
            grid[i][j] = column[i];
    }
    show("column", column, sizeof column);
}

// `window[1]` is an element of the bytes, though it looks like a struct's member.
__attribute__((noinline)) void medians(int n)
{
    unsigned char window[9];
    for (int y = 1; y < n - 1; y++) // expect forced: parallel
        for (int x = 1; x < n - 1; x++) {
            for (int count = 0; count < 9; count++) {
                unsigned char next = image[y + count / 3 - 1][x + count % 3 - 1];
                int k = count;
                for (; k > 0 && window[k - 1] > next; k--)
                    window[k] = window[k - 1];
                window[k] = next;
            }
            smooth[y][x] = window[4];
        }
}

int main(void)
{
    FILL((double *)grid, 2 * N * N, RANDOM);
    FILL((double *)turns, 2 * N, RANDOM);
    FILL(&image[0][0], N * N, draw());
    rows(N, grid), columns(N, N), show("whole", grid, sizeof grid);
    columns(N / 2, N), show("past", grid, sizeof grid);
    grid[3][5] = INFINITY;
    rows(N, grid), columns(N, N);
    int finite = 0;
    for (int i = 0; i < N * N; i++)
        finite += isfinite(creal(grid[i / N][i % N])) != 0;
    printf("%d\n", finite);
    medians(N), show("medians", smooth, sizeof smooth);
}
