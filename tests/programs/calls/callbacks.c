// A recursion that is given a function is called from threads, if that function has no state.
// stats: guards_passed >= 3, guards_failed >= 2
#include "../loops/check.h"
#include <errno.h>

enum { N = 300 };
typedef double (*Integrand)(double, void *);

static double out[N], shift = 0.25;
static long evaluations;

static double peak(double x, void *width) { return 1 / (x * x + *(double *)width); }
static double logarithm(double x, void *width) { return log(x - *(double *)width + shift); }
static double counted(double x, void *unused) { return evaluations++ * x; }

static double sample(Integrand f, void *data, double x)
{
    static const double nodes[] = {-1e-3, 1e-3};
    return f(x + nodes[x > 0.5], data);
}

static int *remembered;
static int recall(int n)
{
    static int memory[1];
    remembered = memory;
    return n ? recall(n - 1) : memory[0];
}

static double refine(Integrand f, void *data, double a, double b, int depth)
{
    double middle = (a + b) / 2;
    if (depth == 0)
        return (b - a) * sample(f, data, middle);
    return refine(f, data, a, middle, depth - 1) + refine(f, data, middle, b, depth - 1);
}

__attribute__((noinline)) void table(Integrand f)
{
    for (int i = 0; i < N; i++) { // expect: parallel
        double width = (i + 1.0) / N;
        out[i] = refine(f, &width, 0, 1, i % 7);
    }
    printf("%d\n", errno);
    show("table", out, sizeof out);
}

static float halve(float x) { return x / 2; }
static float earlier(float x) { return out[(int)x / 2]; }
static float repeat(float (*f)(float), float x, int n) { return n ? repeat(f, f(x), n - 1) : x; }

static long doubled(long x) { return 2 * x; }
static long stateful(long x) { return x + evaluations++; }
static long (*volatile others[])(long) = {doubled, stateful};
static long swap(long (*f)(long), long x, int n) { return n ? swap(others[1], f(x), n - 1) : x; }
static long pick(long (*f)(long), long x, int n)
{
    if (n == 1)
        f = stateful;
    return n ? pick(f, f(x), n - 1) : x;
}

int main(void)
{
    errno = 0;
    table(peak), table(logarithm), table(counted), table(counted);
    for (int i = 0; i < N; i++) { // expect: parallel
        double width = i + 1;
        out[i] = refine(peak, &width, 0, 1, 5) + i;
    }
    float (*volatile chosen)(float) = evaluations ? earlier : halve;
    float (*f)(float) = chosen;
    for (int i = 0; i < N; i++) // expect: not parallel
        out[i] = repeat(f, i, 2) + i / 2;
    show("repeat", out, sizeof out);
    for (int i = 0; i < N; i++) // expect: not parallel
        out[i] = swap(doubled, i, 3);
    for (int i = 0; i < N; i++) // expect: not parallel
        out[i] += pick(doubled, i, 3);
    recall(0);
    for (int i = 0; i < N; i++) // expect: not parallel
        *remembered = recall(i % 3) * 3 % 1000 + i;
    printf("%d\n", *remembered);
    show("swap", out, sizeof out);
}
