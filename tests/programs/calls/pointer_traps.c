// Pointers that lead elsewhere than parac guesses, change on the way, or are never called.
// stats: guards_passed > 0, guards_failed > 0
#include "../loops/check.h"

typedef double curve(double);
struct options { curve *filter; };

static int calls;
static curve *current;

static double bell(double x) { return exp(-x * x); }
static double counts(double x) { return x + calls++; }
static double prints(double x) { return printf("%a\n", x); }
static double hands_over(double x) { current = bell; return -x; }
static double deep(double x) { return x < 0.01 ? x : current(x / 2) + deep(x / 3); }

void map(int n, double *x, curve *f)
{
    for (int i = 0; i < n; i++) // expect: parallel
        x[i] = f(x[i]);
}

void map_current(int n, double *x)
{
    for (int i = 0; i < n; i++)
        x[i] = current(x[i]);
}

void map_each(int n, double *x, curve **each)
{
    for (int i = 0; i < n; i++)
        x[i] = each[i](x[i]);
}

void map_some(int n, double *x, const struct options *options)
{
    for (int i = 0; i < n; i++)
        x[i] = x[i] > 1e9 ? options->filter(x[i]) : sin(x[i]);
}

void no_target(int n, long *x, long (*f)(long, long))
{
    for (int i = 0; i < n; i++) // expect: serial, "function pointer"
        x[i] = f(x[i], i);
}

int main(void)
{
    curve *all[] = {bell, counts, prints, hands_over, deep, cbrt}, *each[100];
    double *x = doubles(100);
    for (int k = 0; k < 6; k++) {
        map(100, x, all[k]);
        current = k == 4 ? bell : all[k];
        map_current(100, x);
        FILL(each, 100, at == 77 ? all[k] : bell);
        map_each(100, x, each);
        map_some(100, x, NULL);
        show("x", x, 100 * sizeof *x);
        current = bell;
    }
    map(0, x, NULL);
}
