// An append keeps its order, while what decides it runs in parallel.
// stats: guards_passed > 0, guards_failed == 0, parallel_regions > 0
#include "../loops/check.h"

struct hit { int at; double score; };
struct list { struct hit *items; int count; };

static double score(double x)
{
    double sum = 0;
    for (int k = 1; k < 100; k++)
        sum += cos(k * x) / k;
    return sum;
}

static int to_an_array(int n, const double *x, double *out)
{
    int count = 0;
    for (int i = 0; i < n; i++) { // expect: parallel
        double s = score(x[i]);
        if (s > 1.2)
            out[count++] = s;
    }
    return count;
}

static void to_a_struct(int n, const double *x, struct list *list)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        double s = score(x[i]);
        if (s < 1.2)
            continue;
        list->items[list->count].at = i;
        list->items[list->count].score = s;
        list->count++;
    }
}

static int neighbours(int n, const double *x, int *pairs)
{
    int count = 0;
    for (int i = 0; i < n; i++) // expect: parallel
        for (int j = i + 1; j < n; j++)
            if (exp(-fabs(x[i] - x[j])) > 0.9) {
                pairs[count++] = i;
                pairs[count++] = j;
            }
    return count;
}

int main(void)
{
    EACH_SIZE(n) {
        double *x = doubles(n), *out = malloc(n * sizeof *out + 1);
        int *pairs = malloc(n * n * sizeof *pairs + 1);
        struct list list = {calloc(n + 1, sizeof *list.items), 0};
        show("array", out, to_an_array(n, x, out) * sizeof *out);
        to_a_struct(n, x, &list);
        show("struct", list.items, list.count * sizeof *list.items);
        show("pairs", pairs, neighbours(n, x, pairs) * sizeof *pairs);
    }
}
