// Stencils are tiled in time, and their edges are cut off so that the interior gets lanes.
// stats: guards_passed > 0, parallel_regions > 0
#include "check.h"

void two_fields(int steps, int n, double e[n][n], double h[n][n])
{
    for (int t = 0; t < steps; t++) { // expect: "wavefront", vector
        for (int j = 0; j < n; j++)
            e[0][j] = 0.01 * t;
        for (int i = 1; i < n; i++)
            for (int j = 0; j < n - 1; j++)
                e[i][j] -= 0.3 * (h[i][j + 1] - h[i - 1][j] + h[i][j]);
        for (int i = 0; i < n - 1; i++)
            for (int j = 1; j < n; j++)
                h[i][j] -= 0.3 * (e[i + 1][j] - e[i][j - 1] + e[i][j]);
    }
}

void in_place(int steps, int n, double *a)
{
    for (int t = 0; t < steps; t++) // expect: "wavefront"
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++)
                a[i * n + j] = (a[(i - 1) * n + j + 1] + a[i * n + j - 1] + a[(i + 1) * n + j]) / 3;
}

void periodic(int n, double *next, const double *a)
{
    for (int i = 0; i < n; i++) // expect: parallel, vector
        for (int j = 0; j < n; j++)
            next[i * n + j] = a[(i + 1) % n * n + j] + a[(i - 1 + n) % n * n + (j + 2) % n]
                - a[i * n + (j + n - 1) % n];
}

static int clamp(int v, int high)
{
    return v < 0 ? 0 : v > high ? high : v;
}

void clamped(int w, int h, unsigned char *out, const unsigned char *in)
{
    for (int y = 0; y < h; y++) // expect: parallel, vector
        for (int x = 0; x < w; x++) {
            int sum = 0;
            for (int d = -3; d <= 3; d++)
                sum += in[clamp(y + d, h - 1) * w + clamp(x - d, w - 1)];
            out[y * w + x] = sum / 7;
        }
}

int main(void)
{
    EACH_SIZE(n) {
        size_t bytes = n * n * sizeof(double);
        double *a = doubles(n * n), *b = doubles(n * n);
        if (n > 0)
            two_fields(n / 3, n, (void *)a, (void *)b);
        show("fields", a, bytes);
        in_place(n % 40, n, b);
        show("in place", b, bytes);
        periodic(n, a, b);
        show("periodic", a, bytes);
        clamped(n * 2, n, (unsigned char *)b, (unsigned char *)a);
        show("clamped", b, bytes);
    }
}
