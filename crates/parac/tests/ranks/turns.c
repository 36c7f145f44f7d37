/* Sweeps along the rows and then along the columns, each of which takes the grid from the other. */
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    enum { N = 1000 };
    double (*u)[N] = malloc(N * sizeof *u), sum = 0;
    for (int i = 0; i < N; i++) for (int j = 0; j < N; j++) u[i][j] = 1.0 / (1 + i + j);
    fflush(stdout);
    for (int i = 0; i < N; i++) for (int j = 0; j < N; j++) sum += u[i][j];
    for (int step = 0; step < 100 && fflush(stdout) == 0; step++) {
        for (int i = 0; i < N; i++) for (int j = 1; j < N; j++) u[i][j] = (u[i][j] + u[i][j - 1]) / 2;
        fflush(stdout);
        for (int j = 0; j < N; j++) for (int i = 1; i < N; i++) u[i][j] = (u[i][j] + u[i - 1][j]) / 2;
    }
    printf("%a %a\n", sum, u[N - 1][N - 1]);
}
