/* Hazard: a compiler turns pow(x, 2) into x * x and computes cbrt(3) itself, with other last bits
   than libm's. It must do so in both builds or in neither. */
#include <math.h>
#include <stdio.h>

#define N 5000
double x[N], y[N];
static const double q = 0.7;

__attribute__((noinline)) static void show(void)
{
    unsigned long hash = 0;
    for (int i = 0; i < N; i++) {
        union { double value; unsigned long bits; } it = { y[i] };
        hash = hash * 1000003 + it.bits;
    }
    printf("%lx\n", hash);
}

int main(void)
{
    double square = 2, cube = 3;
    for (int i = 0; i < N; i++) x[i] = (i * 7919 % 200001 + 1) / 977.0;
    for (int i = 0; i < N; i++) y[i] = pow(x[i], square);
    show();
    for (int i = 0; i < N; i++) y[i] = pow(x[i], cube); /* expect forced: parallel */
    show();
    for (int i = 0; i < N; i++) y[i] = x[i] * cbrt(cube) * sinh(q) * tgamma(q) * cbrt(cube + 2);
    show();
    for (int i = 0; i < N; i++) { /* expect: serial, "libm" */
        y[i] = 0;
        for (int k = 2; k < 7; k++) y[i] += pow(x[i], k - 4);
    }
    show();
}
