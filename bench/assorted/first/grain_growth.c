/* Fan-Chen multi-order-parameter phase field model of grain growth, periodic */
#include <stdio.h>
#include <stdlib.h>

#define Q 8 /* orientations */

const double dt = 0.1, dx = 2.0, kappa = 2.0, mobility = 1.0;

double ***newField(int N)
{
    double ***f = malloc(Q * sizeof(double **));
    for (int q = 0; q < Q; q++)
    {
        f[q] = malloc(N * sizeof(double *));
        for (int i = 0; i < N; i++)
            f[q][i] = calloc(N, sizeof(double));
    }
    return f;
}

void evolve(double ***eta, double ***next, int N)
{
    for (int i = 0; i < N; i++)
    {
        int ip = (i + 1) % N, im = (i + N - 1) % N;
        for (int j = 0; j < N; j++)
        {
            int jp = (j + 1) % N, jm = (j + N - 1) % N;
            double sumSq = 0.0;
            for (int q = 0; q < Q; q++)
                sumSq += eta[q][i][j] * eta[q][i][j];
            for (int q = 0; q < Q; q++)
            {
                double e = eta[q][i][j];
                double lap = (eta[q][ip][j] + eta[q][im][j] + eta[q][i][jp] + eta[q][i][jm] - 4 * e) / (dx * dx);
                double dfde = -e + e * e * e + 2 * e * (sumSq - e * e);
                next[q][i][j] = e - dt * mobility * (dfde - kappa * lap);
            }
        }
    }
}

double boundaryFraction(double ***eta, int N)
{
    int count = 0;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
        {
            double largest = 0.0;
            for (int q = 0; q < Q; q++)
                if (eta[q][i][j] > largest)
                    largest = eta[q][i][j];
            if (largest < 0.85)
                count++;
        }
    return (double)count / (N * N);
}

int main(int argc, char *argv[])
{
    int N = (argc > 1) ? atoi(argv[1]) : 270;
    if (N < 3)
        N = 3;
    double ***eta = newField(N), ***next = newField(N);
    long long seed = 1997;
    for (int q = 0; q < Q; q++)
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
            {
                seed = seed * 16807 % 2147483647;
                eta[q][i][j] = 0.1 * seed / 2147483647.0;
            }

    for (int step = 1; step <= 600; step++)
    {
        evolve(eta, next, N);
        double ***tmp = eta;
        eta = next;
        next = tmp;
        if (step % 150 == 0)
            printf("step %d boundary fraction %.4f\n", step, boundaryFraction(eta, N));
    }

    double checksum = 0.0;
    for (int q = 0; q < Q; q++)
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                checksum += eta[q][i][j] * (q + 1 + 0.01 * i + 0.003 * j);
    printf("checksum %a\n", checksum);
    return 0;
}
