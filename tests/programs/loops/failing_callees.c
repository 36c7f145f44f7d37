// Iterations with arrays of their own, or with a limit on their steps, may go on past an error.
// stats: guards_passed > 0, guards_failed >= 2
#include "check.h"

enum { STEPS = 70, N = 90 };
static double start[N], out[N];
static int length[N];

static double fold(double x)
{
    double value[STEPS + 1];
    if (x > 1) {
        fprintf(stderr, "%g is too large\n", x);
        show("at exit", out, sizeof out);
        exit(3);
    }
    for (int j = 0; j <= STEPS; j++)
        value[j] = x * j * j;
    for (int i = STEPS - 1; i >= 0; i--)
        for (int j = 0; j <= i; j++) // expect: vector
            value[j] = 0.4 * value[j + 1] + 0.6 * value[j];
    return value[0];
}

double book(int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++) { // expect: parallel, vector
        out[i] = fold(start[i]);
        sum += out[i] * start[i];
    }
    return sum;
}

// Each later read finds the new value, or the old one, as lanes would not.
void orders(int n)
{
    for (int i = 0; i < n; i++) { // expect forced: parallel
        double a[STEPS + 2], b[STEPS + 2];
        for (int j = 0; j < STEPS + 2; j++)
            a[j] = b[j] = start[i] * j;
        for (int j = 0; j < STEPS; j++) {
            a[j] = b[j] + 1;
            b[j] = a[j + 1] * 0.5;
        }
        for (int j = 1; j < STEPS; j++)
            a[j] = a[j - 1] * 0.5 + a[j + 1] + b[j];
        out[i] = a[STEPS - 1] + b[9];
    }
}

static int settle(double *x)
{
    int steps = 0;
    while (fabs(*x) > 1e-9) {
        *x *= fabs(*x) < 1 ? 0.9 : -1;
        if (++steps > 1000)
            return -1;
    }
    return steps;
}

int sweep(int n)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        double x = start[i];
        int steps = settle(&x);
        if (steps < 0) {
            fprintf(stderr, "%d does not settle\n", i);
            return 1;
        }
        out[i] = x + steps;
    }
    return 0;
}

// Past the test, this would overrun its array.
int copies(int n)
{
    for (int i = 0; i < n; i++) {
        double own[STEPS] = {0};
        if (length[i] >= STEPS) {
            perror("length");
            return 1;
        }
        for (int j = 0; j < STEPS; j++)
            own[j] = start[i] * j;
        own[length[i]] = 1;
        out[i] = own[length[i] / 2] + own[3];
    }
    return 0;
}

int main(void)
{
    for (int round = 0; round < 2; round++) {
        FILL(start, N, RANDOM);
        FILL(length, N, at % STEPS);
        if (round)
            start[40] = start[70] = 2, length[33] = 1 << 28;
        orders(N), show("orders", out, sizeof out);
        printf("%d\n", sweep(N)), show("sweep", out, sizeof out);
        printf("%d\n", copies(N)), show("copies", out, sizeof out);
        printf("%a\n", book(N));
    }
}
