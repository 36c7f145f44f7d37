// Helpers that stand after their callers are known as well as those that stand before.
// stats: guards_passed >= 1, guards_failed == 0, parallel_regions >= 1
#include "../loops/check.h"

typedef struct {
    double re, im;
} Pair;

static Pair sum(Pair a, Pair b), product(Pair a, Pair b), power(Pair a, int n), counted(Pair a);
static int calls;

int main(int argc, char **argv)
{
    int n = 3000 * argc;
    double *x = doubles(n), *y = doubles(n);
    for (int i = 0; i < n; i++) { // expect: parallel
        Pair z = {x[i], y[i]};
        x[i] = sum(product(z, power(z, 9)), product(z, sum(z, z))).re;
    }
    for (int i = 0; i < n; i++) { // expect: serial, "order"
        Pair z = {x[i], y[i]};
        y[i] = sum(counted(z), product(counted(z), z)).im;
    }
    show("x", x, n * sizeof *x);
    show("y", y, n * sizeof *y);
}

static Pair power(Pair a, int n)
{
    Pair result = {1, 0};
    for (int k = 0; k < n; k++)
        result = sum(product(result, a), product(a, a));
    return result;
}

static Pair counted(Pair a) { return (Pair){a.re, a.im + ++calls}; }

static Pair sum(Pair a, Pair b) { return (Pair){a.re + b.re, a.im + b.im}; }

static Pair product(Pair a, Pair b)
{
    return (Pair){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
