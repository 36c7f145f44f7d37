// Each kind of variable in a `private` clause, and sums whose last bits show their order.
// flags: -fparac-trust-openmp
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct point { double x, y; };
int outer, inner;
double partial;

static double wave(double x, double *work)
{
    for (int k = 0; k < 8; k++)
        work[k] = sin(x + k);
    return 1e3 * work[abs((int)x) % 8];
}

static void halves(double x, double *low, double *high) { *low = cos(x), *high = exp(-x * 1e-5); }

// parac cannot see through these, so only the pragmas make the loops parallel.
double (*volatile hidden_wave)(double, double *) = wave;
void (*volatile hidden_halves)(double, double *, double *) = halves;

int main(void)
{
    int n = 5000, i, last = -1;
    double work[8], low, high, sum = 0.1, product = 1;
    float single = 0;
    struct point at;

#pragma omp parallel for private(low, high, at) reduction(+: sum, single) lastprivate(last)
    for (i = n; i > 0; i--) { // expect: parallel, "on the word"
        hidden_halves(i, &low, &high);
        at.x = low, at.y = high, last = i;
        sum = sum + at.x * at.y;
        single += low;
    }
#pragma omp parallel private(work)
    {
#pragma omp for reduction(-: sum) nowait
        for (i = 0; i < n; i++) { // expect: parallel, "on the word"
            if (i % 5 == 0)
                continue;
            if (i & 1)
                sum -= hidden_wave(i, work);
            else
                sum += 0.5 * hidden_wave(-i, work);
        }
#pragma omp for reduction(*: product)
        for (i = 0; i < n; i++) // expect: parallel, "on the word"
            product *= 1 + 1e-9 * hidden_wave(i, work);
    }
#pragma omp parallel for private(inner, partial, work) reduction(+: sum)
    for (outer = 0; outer < n; outer++) { // expect: parallel, "on the word"
        partial = 0;
        for (inner = 0; inner < 2; inner++)
            partial += hidden_wave(outer + inner, work);
        sum += partial;
    }
    printf("%a %a %a %d %d %d\n", sum, single, product, last, i, outer);
    return 0;
}
