// Reductions that are exact in any order run on threads and lanes; the others keep their order.
// stats: guards_passed > 0, parallel_regions > 0
#include "check.h"

void integers(int n, const int *a)
{
    long sum = 5;
    unsigned product = 3, parity = 7;
    int least = 1 << 30, left = 0;
    for (int i = 0; i < n; i++) { // expect: parallel, vector
        sum += a[i];
        product *= a[i] | 1;
        parity ^= a[i];
        least = least < a[i] ? least : a[i];
        left -= a[i] % 3;
    }
    printf("%ld %u %u %d %d\n", sum, product, parity, least, left);
}

void residual(int n, double *next, const double *old, double worst)
{
    double largest = worst;
    for (int i = 1; i < n - 1; i++) // expect: parallel, vector
        for (int j = 1; j < n - 1; j++) {
            next[i * n + j] = 0.5 * (old[i * n + j - 1] + old[(i + 1) * n + j]);
            double change = fabs(next[i * n + j] - old[i * n + j]);
            worst = change > worst ? change : worst;
            largest = fmax(largest, change);
        }
    printf("%a %a\n", worst, largest);
}

/* If the greatest is a zero, the first one gives it its sign. */
void greatest(int n, const double *v)
{
    double best = -1;
    for (int i = 0; i < n; i++) // expect: parallel, vector
        best = v[i] > best ? v[i] : best;
    printf("%a\n", best);
}

/* The same cannot be tried again, since it stores. */
void greatest_of_copy(int n, double *copy, const double *v)
{
    double best = -1;
    for (int i = 0; i < n; i++) {
        copy[i] += v[i];
        best = v[i] > best ? v[i] : best;
    }
    printf("%a\n", best);
}

int main(void)
{
    EACH_SIZE(n) {
        int cells = n * n, *a = malloc((cells + 1) * sizeof *a);
        double *old = doubles(cells), *next = doubles(cells);
        FILL(a, cells, (int)draw() - 8000000);
        integers(cells, a);
        residual(n, next, old, 0);
        residual(n, next, old, NAN);
        old[cells / 2] = NAN;
        residual(n, next, old, 0);
        greatest(cells, old);
        FILL(old, cells, draw() % 5 ? -0.5 : draw() % 2 ? 0.0 : -0.0);
        greatest(cells, old);
        greatest_of_copy(cells, next, old);
    }
}
