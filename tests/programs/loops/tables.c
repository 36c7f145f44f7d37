// Tables whose entries each search a range, and keep where the best was.
// small: 93
// stats: guards_failed == 0, jobs > 3
#include <stdio.h>
#include <stdlib.h>

static void stages(int count, int n, double cost[count][n], int from[count][n], const double *x)
{
    for (int k = 1; k < count; k++)
        for (int i = k; i < n; i++) { // expect: parallel, vector
            cost[k][i] = 1e300;
            for (int j = k - 1; j < i; j++) {
                double total = cost[k - 1][j] + (x[i] - x[j]) * (x[i] - x[j]);
                if (total < cost[k][i])
                    cost[k][i] = total, from[k][i] = j;
            }
        }
}

static void intervals(int n, double cost[n][n], int root[n][n], const double *x)
{
    for (int length = 1; length < n; length++)
        for (int i = 0; i + length < n; i++) {
            int j = i + length;
            cost[i][j] = 1e300;
            for (int k = i; k < j; k++) { // expect: "wavefront", vector
                double total = cost[i][k] + cost[k + 1][j] + x[i] * x[k] * x[j];
                if (total < cost[i][j])
                    cost[i][j] = total, root[i][j] = k;
            }
        }
}

static void show(int count, const double *cost, const int *place)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum = sum * 0.999 + cost[i] + place[i];
    printf("%a\n", sum);
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 400, *place = calloc(n * n, sizeof *place);
    double *cost = calloc(n * n, sizeof *cost), *x = malloc(n * sizeof *x);
    // Few values, so that many candidates tie.
    for (int i = 0; i < n; i++)
        x[i] = i * i % 5;
    intervals(n, (void *)cost, (void *)place, x);
    show(n * n, cost, place);
    stages(7, n, (void *)cost, (void *)place, x);
    show(n * n, cost, place);
    return 0;
}
