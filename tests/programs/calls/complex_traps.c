// Infinities that a product recovers from NaNs, signed zeros, arrays that overlap, and constants
// that the compiler multiplies with a single rounding.
// stats: guards_passed > 0, guards_failed > 0
#include "../loops/check.h"
#include <complex.h>

#ifndef CMPLX
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#endif

typedef double complex number;
enum { N = 40, SPECIAL = 7 };
static const double special[SPECIAL] = {0.0, -0.0, 1.5, -1e308, INFINITY, -INFINITY, 1e-310};

__attribute__((noinline)) void product(int n, const number *a, const number *b, number *c)
{
    for (int i = 0; i < n; i++) // expect: parallel
        for (int j = 0; j < n; j++)
            for (int k = 0; k < n; k++)
                c[i * n + j] += a[i * n + k] * b[k * n + j];
}

__attribute__((noinline)) void operations(int n, const number *x, number (*out)[8])
{
    for (int i = 0; i < n; i++) // expect: parallel
        for (int j = 0; j < n; j++) {
            number *to = out[i * n + j];
            double real = creal(x[j]);
            to[0] = x[i] * x[j], to[1] = x[i] / x[j], to[2] = x[i] * real, to[3] = real - x[i];
            to[4] = x[i] + real, to[5] = real / x[i], to[6] = real * I, to[7] = (number)real * x[i];
        }
}

__attribute__((noinline)) void scale(int n, const number *x, number by, number *out)
{
    for (int i = 0; i < n; i++) /* expect: parallel */ /* expect forced: vector */
        out[i] = x[i] * by;
}

int main(void)
{
    static number x[SPECIAL * SPECIAL], out[SPECIAL * SPECIAL * SPECIAL * SPECIAL][8];
    int count = SPECIAL * SPECIAL;
    FILL(x, count, CMPLX(special[at / SPECIAL], special[at % SPECIAL]));
    operations(count, x, out);
    show("operations", out, sizeof out);
    scale(count, x, CMPLX(INFINITY, INFINITY), out[0]);
    show("scaled", out, count * sizeof(number));

    number *a = (number *)doubles(2 * N * N), *b = (number *)doubles(2 * N * N);
    number *c = (number *)doubles(2 * N * N);
    product(N, a, b, a);
    show("overlap", a, N * N * sizeof *a);
    a = (number *)doubles(2 * N * N);
    a[5 * N + 3] = CMPLX(INFINITY, NAN);
    product(N, a, b, c);
    printf("%g %g\n", creal(c[5 * N]), cimag(c[5 * N]));
    show("recovered", c, N * N * sizeof *c);

    number turn = 0.6 + 0.7 * I, other = 0.3 - 1.1 * I;
    for (int i = 0; i < N * N; i++) // expect forced: parallel
        b[i] = b[i] * (turn * other) + cexp(other / turn);
    show("constants", b, N * N * sizeof *b);
    printf("%a\n", creal(turn * turn * other));
}
