// A call through a pointer is tested against its likely targets, and inlined.
// stats: guards_passed > 0, guards_failed == 0, parallel_regions > 0
#include "../loops/check.h"

typedef double curve(double);
struct pair { double x, y; };
struct model { int size; double (*energy)(double, const double *); const double *weights; };

static double bell(double x) { return exp(-x * x); }
static double cubic(double x) { return x * x * x - x; }
static double spring(double x, const double *w) { return w[0] * x * x + w[1]; }
static double morse(double x, const double *w) { return w[0] * (1 - exp(-w[1] * x)); }
static struct pair turn(struct pair p) { return (struct pair){-p.y, sin(p.x)}; }
static void halve(float *x) { *x = sqrtf(fabsf(*x)) / 2; }
static void lift(float *x) { *x += cosf(*x); }

static curve *chosen = bell;
static curve *const table[] = {bell, cubic};

double by_argument(curve *f, int n)
{
    double sum = 0;
    for (int i = 0; i < n; i++) // expect: parallel
        sum += (f(0.01 * i) + 4 * (*f)(0.01 * i + 0.005)) * exp(-0.01 * i);
    return sum;
}

void by_name(int n, double *out)
{
    for (int i = 0; i < n; i++) // expect: parallel
        out[i] = by_argument(cubic, i) - by_argument(&bell, 9);
}

void by_field(const struct model *model, const double *x, double *out)
{
    for (int i = 0; i < model->size; i++) // expect: parallel
        out[i] = model->energy(x[i], model->weights);
}

void by_global(int n, double *x)
{
    for (int i = 0; i < n; i++) // expect: parallel
        x[i] += chosen(x[i]);
}

void by_table(int n, int which, double *x)
{
    for (int i = 0; i < n; i++) // expect: parallel
        x[i] = table[which](x[i]);
}

void with_structs(int n, struct pair *points, struct pair (*move)(struct pair))
{
    for (int i = 0; i < n; i++) // expect: parallel
        points[i] = move(points[i]);
}

void with_effects(int n, float *x, void (*change)(float *))
{
    for (int i = 0; i < n; i++) // expect: parallel
        change(&x[i]);
}

int main(void)
{
    EACH_SIZE(n) {
        double *x = doubles(2 * n), *out = doubles(n);
        float singles[211];
        struct model model = {n, n % 2 ? spring : morse, doubles(2)};
        printf("%a %a\n", by_argument(bell, 9 * n), by_argument(n % 2 ? sin : cubic, 9 * n));
        by_name(n, out);
        show("name", out, n * sizeof *out);
        by_field(&model, x, out);
        chosen = n % 3 ? cubic : bell;
        by_global(n, out);
        by_table(n, n % 2, out);
        show("others", out, n * sizeof *out);
        with_structs(n, (struct pair *)x, turn);
        FILL(singles, n, x[2 * at + 1]);
        with_effects(n, singles, n % 2 ? halve : lift);
        show("singles", singles, n * sizeof *singles);
    }
}
