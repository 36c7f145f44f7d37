// Time loops that test for convergence, print now and then, or count in floating point.
// small: 37
// stats: parallel_regions > 0, guards_passed > 20
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct run {
    int steps, every;
};

static double *grid(int n, int seed)
{
    double *a = malloc(sizeof(double) * n * n);
    for (int i = 0; i < n * n; i++)
        a[i] = (i * seed % 101) / 101.0;
    return a;
}

static void show(const char *name, int step, const double *a, int n)
{
    double sum = 0;
    for (int i = 0; i < n * n; i++)
        sum = sum * 0.99 + a[i];
    printf("%s %d %a\n", name, step, sum);
}

static double sweep(int n, const double *from, double *to)
{
    double change = 0;
    for (int i = 1; i < n - 1; i++)
        for (int j = 1; j < n - 1; j++) {
            int at = i * n + j;
            to[at] = 0.25 * (from[at - n] + from[at + n] + from[at - 1] + from[at + 1]);
            change = fmax(change, fabs(to[at] - from[at]));
        }
    return change;
}

static void jacobi(int n, double *u, double *v, double tolerance)
{
    int t;
    for (t = 0; t < 300; t++) { // expect: "wavefront", "time tiles", vector
        double change = sweep(n, u, v), *old = u;
        u = v;
        v = old;
        if (change < tolerance)
            break;
    }
    show("jacobi", t, u, n);
}

static void copying(int n, double u[n][n], double v[n][n], double tolerance)
{
    static double change;
    int steps = 0;
    do{ // expect: "wavefront", vector
        change = 0.0;
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++) {
                v[i][j] = 0.2 * (u[i][j] + u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
                double d = v[i][j] - u[i][j];
                if (d > change)
                    change = d;
            }
        for (int i = 1; i < n - 1; i++)
            memcpy(&u[i][1], &v[i][1], (n - 2) * sizeof(double));
    } while (++steps < 200 && change > tolerance);
    printf("%a\n", change);
    show("copying", steps, &u[0][0], n);
}

static void relax(int n, double *u, double tolerance)
{
    double error = 1e9;
    int steps = 0;
    while (error > tolerance && steps < 60) { // expect: "wavefront", vector
        double norm = 0;
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++) {
                double *p = &u[i * n + j], d = 0.3 * (p[-n] + p[n] + p[-1] + p[1] - 4 * *p);
                *p += d;
                norm += d * d;
            }
        error = sqrt(norm / n);
        steps++;
    }
    printf("%a\n", error);
    show("relax", steps, u, n);
}

static void reporting(int n, double *u, double *v, const struct run *run)
{
    for (int t = 0; t < run->steps; t++) { // expect: "wavefront", vector
        sweep(n, u, v);
        sweep(n, v, u);
        if (t % run->every == 0)
            show("reporting", t, u, n);
    }
}

static void erode(int n, int *a, int *b)
{
    int changed = 1, steps;
    for (steps = 0; changed && steps < 100; steps++) { // expect: "wavefront", vector
        changed = 0;
        for (int i = 1; i < n - 1; i++)
            for (int j = 1; j < n - 1; j++) {
                int low = a[(i - 1) * n + j] < a[i * n + j + 1] ? a[(i - 1) * n + j] : a[i * n + j + 1];
                b[i * n + j] = low < a[i * n + j] ? low : a[i * n + j];
                changed += b[i * n + j] != a[i * n + j];
            }
        int *old = a;
        a = b;
        b = old;
    }
    printf("erode %d %d %d\n", steps, changed, a[n * n / 2]);
}

static void clocked(int n, double *u, double *v, double dt)
{
    double time = 0;
    while (time < 1.0) { // expect: "wavefront", vector
        sweep(n, u, v);
        sweep(n, v, u);
        time += dt;
    }
    printf("%a\n", time);
    show("clocked", 0, u, n);
}

static double worst;

static void watched(int n, double *u, double *v, const double *last)
{
    double sum = 0;
    for (int t = 0; t < 50; t++) { // expect: "wavefront"
        sum += *last;
        worst = sweep(n, u, v);
        sweep(n, v, u);
        if (worst < 1e-9)
            break;
    }
    printf("%a %a\n", sum, worst);
}

// Each event shows what the round before it left.
static void lagging(int n, double *u, double *v)
{
    double change = 0;
    for (int t = 0;; t++) { // expect: "wavefront"
        double before = worst;
        if (t % 9 == 0)
            printf("%a %a\n", change, before);
        if (t == 30)
            break;
        worst = 0;
        change = sweep(n, u, v);
        worst = sweep(n, v, u);
    }
    printf("%a\n", change);
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 500;
    for (double tolerance = 0.1; tolerance > 1e-4; tolerance /= 7) {
        jacobi(n, grid(n, 7), grid(n, 7), tolerance);
        copying(n, (void *)grid(n, 11), (void *)grid(n, 3), tolerance);
        relax(n, grid(n, 13), tolerance);
    }
    reporting(n, grid(n, 5), grid(n, 9), &(struct run){ 47, 11 });
    reporting(n, grid(n, 5), grid(n, 9), &(struct run){ 3, 1 });
    watched(n, grid(n, 29), grid(n, 2), &worst);
    watched(n, grid(n, 29), grid(n, 2), &(double){ 0.5 });
    lagging(n, grid(n, 31), grid(n, 4));
    clocked(n, grid(n, 17), grid(n, 19), 0.013);

    int *a = calloc(n * n, sizeof(int)), *b = calloc(n * n, sizeof(int));
    for (int i = 0; i < n * n; i++)
        a[i] = b[i] = i * 31 % 997 + (i > n * 2);
    erode(n, a, b);

    // Both buffers are one, so the original runs.
    double *u = grid(n, 23);
    jacobi(n, u, u, 1e-3);
    return 0;
}
