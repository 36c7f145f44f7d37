// The library's generators are stepped in order, and the work on their numbers runs in parallel.
// stats: guards_passed > 0, guards_failed == 0, parallel_regions > 0
#include "../loops/check.h"

static double uniform(void) { return rand() / (RAND_MAX + 1.0); }

static double response(double x, double y)
{
    double sum = 0;
    for (int k = 1; k < 100; k++)
        sum += sin(k * x) * cos(y / k);
    return sum;
}

void trials(int n)
{
    double sum = 0;
    int large = 0;
    for (int i = 0; i < n; i++) { // expect: parallel
        double x = uniform(), y = drand48();
        double value = response(x, y);
        sum += value;
        large += value > 1;
    }
    printf("%a %d\n", sum, large);
}

void drawn_and_printed(int n)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        double x = i % 3 ? random() % 1000 * 1e-3 : 0.5;
        printf("%a\n", response(x, i));
    }
}

// How many numbers an iteration draws depends on its own result.
void rejection(int n, double *out)
{
    for (int i = 0; i < n; i++) {
        out[i] = response(uniform(), 1);
        if (out[i] < 1)
            out[i] = uniform();
    }
}

// gcc and clang evaluate arguments in opposite orders.
void open_order(int n, double *out)
{
    for (int i = 0; i < n; i++) // expect: serial, "whose order C leaves open"
        out[i] += response(uniform(), rand() % 5);
}

void little_else(int n, double *out)
{
    for (int i = 0; i < n; i++) // expect: serial, "`rand`, whose calls must keep their order"
        out[i] += uniform();
}

int main(void)
{
    EACH_SIZE(n) {
        double *out = doubles(n);
        trials(n);
        drawn_and_printed(n);
        rejection(n, out);
        open_order(n, out);
        little_else(n, out);
        show("out", out, n * sizeof *out);
    }
}
