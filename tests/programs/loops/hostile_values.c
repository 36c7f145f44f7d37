// The fast forms of time loops, sweeps, rows and strips, on no trips, NaNs and arrays that overlap.
// stats: guards_passed > 0, guards_failed > 0
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 211 };
static double data[2 * N * N];

static void fill(double odd)
{
    for (int i = 0; i < 2 * N * N; i++)
        data[i] = i * 37 % 101 * 0.01;
    data[40] = odd;
}

static void show(double result)
{
    double sum = 0;
    int nans = 0;
    for (int i = 0; i < 2 * N * N; i++)
        if (isfinite(data[i]))
            sum = sum * 0.9999 + data[i];
        else
            nans++;
    printf("%a %a %d\n", isnan(result) ? -1 : result, sum, nans);
}

static double settle(int n, double *u, double *v)
{
    double norm;
    int t = 0;
    do { // expect forced: "wavefront"
        norm = 0;
        for (int i = 1; i < n - 1; i++) {
            v[i] = (u[i - 1] + u[i] + u[i + 1]) / 3;
            norm += (v[i] - u[i]) * (v[i] - u[i]);
        }
        for (int i = 1; i < n - 1; i++)
            u[i] = v[i];
    } while (++t < 90 && !(norm < 1e-3));
    return isfinite(norm) ? norm + t : t;
}

static int neighbours(int n, int m, double *a, double *b)
{
    int i;
    for (i = 0; i < n; i++) // expect forced: "cache tiles"
        a[i] += 0.5;
    for (i = 0; i < m; i++)
        b[i] += a[i];
    return i;
}

static int shift(int n, double *a, int by)
{
    int j;
    for (j = 0; j < n; j++) // expect forced: parallel
        a[j] = 0.5 * (a[j] + a[j + by]);
    return j;
}

static double reflect(int n, int m, double *a)
{
    double along = -1;
    for (int k = 0; k < n; k++)
        for (int j = k + 1; j < n; j++) { // expect forced: parallel
            along = 0;
            for (int i = 0; i < m; i++)
                along += a[i * N + k] * a[i * N + j];
            for (int i = 0; i < m; i++)
                a[i * N + j] -= 0.001 * along * a[i * N + k];
        }
    return along;
}

int main(int argc, char **argv)
{
    const double odd[] = { 0.5, NAN, INFINITY };
    const int sizes[] = { 0, 2, N - argc };
    for (int o = 0; o < 3; o++)
        for (int s = 0; s < 3; s++) {
            int n = sizes[s];
            fill(odd[o]), show(settle(n, data, data + N));
            fill(odd[o]), show(settle(n, data, data + 1));
            fill(odd[o]), show(neighbours(n, N - n, data, data + N));
            fill(odd[o]), show(neighbours(n, n, data + 1, data));
            for (int by = -3; by < 200; by += 150)
                fill(odd[o]), show(shift(n, data + 5, by));
            fill(odd[o]), show(shift(n, data, 3));
            fill(odd[o]), show(reflect(n, N - n, data));
            fill(odd[o]), show(reflect(n, n, data));
        }
    return 0;
}
