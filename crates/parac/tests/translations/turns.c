// Loops with a short serial part at their start, in their middle or at both ends.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define N 3001
#define HALF(v) ((v) / 2)

static double state[N], out[N];

static double heavy(double x)
{
    return exp(-x * x) * sin(3 * x) + log(2 + cos(x)) * atan(x);
}

static double uniform(unsigned *seed)
{
    *seed = *seed * 1664525u + 1013904223u;
    return *seed / 4294967296.0;
}

static void show(double value)
{
    double sum = 0;
    for (int i = 0; i < N; i++)
        sum = 0.5 * sum + out[i] * i;
    printf("%a %a\n", value, sum);
}

int main(int argc, char **argv)
{
    int n = N - argc + 1, above = 0, k;
    unsigned seed = 7;
    double x = 0.1, total = 0, worst = 0, t;
    (void)argv;

    for (int i = 0; i < n; i++) { // marked
        const double before = x, twice = 2 * x;
        x = 1.95 * twice * (1 - x);
        out[i] = heavy(before) - heavy(x);
    }
    show(x);

    for (k = 3; k <= n - 1; k++) { // marked
        double u = uniform(&seed);
        t = heavy(u);
        above += t > 0.5;
        out[k] = t;
        total += heavy(t + u);
        if (t > worst)
            worst = t;
    }
    show(total + above + worst + seed);

    for (int i = 2; i < n; i++) { // marked
        state[i] = 1.7 / (1 + state[i - 1] * state[i - 2]) - 0.6 * state[i - 1];
        out[i] = heavy(state[i]) + heavy(state[i - 2]);
    }
    show(state[n - 1]);

    // The next iteration overwrites what the heavy part reads.
    for (int i = 1; i < n - 1; i++) { // unmarked
        state[i] = 0.5 * state[i - 1] + 0.1;
        out[i] = heavy(state[i + 1]);
    }
    show(state[n - 2]);

    // The heavy part feeds the recurrence.
    for (int i = 0; i < n; i++) { // unmarked
        out[i] = heavy(x);
        x = 0.5 * x + out[i];
    }
    show(x);

    for (int i = 0; i < n; i++) { // unmarked
        x = 0.9 * x / (1 + x * x) + 0.3;
        if (i % 3 == 0)
            continue;
        out[i] = heavy(HALF(x));
    }
    show(x);

    for (int i = 0; i < 40; i++) { // marked
        int draw = rand();
        double y = 0;
        for (int j = 0; j < 2000; j++)
            y = heavy(y + draw % 100);
        printf("%d %a\n", i, y);
    }
    return 0;
}
