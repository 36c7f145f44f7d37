// A search over a nest keeps its first or last tie, its signed zeros, and its way with NaN.
#include <math.h>
#include <stdio.h>

#define N 200

static double x[N][N];

#define SEARCH(test)                          \
    for (int j = 0; j < columns; j++)         \
        if (test) {                           \
            best = x[i][j];                   \
            row = i;                          \
            column = j;                       \
        }

static void search(double start, int rows, int columns)
{
    double best = start;
    int row = -1, column = -1;
    for (int i = 0; i < rows; i++) // expect forced: parallel
        SEARCH(x[i][j] > best)
    printf("%a %d %d, ", best, row, column);
    best = start;
    for (int i = 0; i < rows; i++) // expect forced: parallel
        SEARCH(x[i][j] >= best)
    printf("%a %d %d, ", best, row, column);
    best = start;
    for (int i = 0; i < rows; i++) // expect forced: parallel
        SEARCH(best > x[i][j])
    printf("%a %d %d, ", best, row, column);
    best = start;
    for (int i = 0; i < rows; i++) // expect forced: parallel
        SEARCH(j != i && x[i][j] <= best)
    printf("%a %d %d\n", best, row, column);
}

int main(void)
{
    const double odd[] = { -0.0, NAN, 0.0, -1, 1, -INFINITY };
    for (int kinds = 1; kinds <= 6; kinds++) {
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                x[i][j] = i > N - 4 ? NAN : odd[(i * i + j * 7) % kinds];
        for (int start = 0; start < 6; start++)
            search(odd[start], N, N);
    }
    search(0, 0, N);
    search(0, N, 0);
    return 0;
}
