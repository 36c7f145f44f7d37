// Complex arithmetic runs on threads and in lanes, with the back end's own bits.
// stats: guards_passed > 0, guards_failed == 0, parallel_regions > 0
#include "../loops/check.h"
#include <complex.h>

#ifndef CMPLX
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#endif

typedef double complex number;

void product(int n, number a[n][n], number b[n][n], number c[n][n])
{
    for (int i = 0; i < n; i++) // expect: parallel, "register tiles"
        for (int j = 0; j < n; j++) {
            c[i][j] = 0;
            for (int k = 0; k < n; k++)
                c[i][j] += a[i][k] * b[k][j];
        }
}

void adjoint_product(int n, const float complex *a, const float complex *b, float complex *c)
{
    for (int i = 0; i < n; i++) // expect: parallel, "register tiles"
        for (int j = 0; j < n; j++) {
            float complex sum = 0;
            for (int k = 0; k < n; k++)
                sum = sum + conjf(a[k * n + i]) * b[k * n + j];
            c[i * n + j] = sum / 2;
        }
}

void update_by_rows(int n, const number *a, const number *b, number *c)
{
    for (int i = 0; i < n; i++) // expect: parallel, "register tiles"
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++)
                c[i * n + j] -= a[i * n + k] * b[k * n + j];
}

void transform(int n, const number *x, number *out)
{
    for (int k = 0; k < n; k++) { // expect: parallel
        number sum = 0;
        for (int t = 0; t < n; t++)
            sum += x[t] * cexp(-2 * M_PI * I * k * t / n);
        out[k] = sum;
    }
}

static number step(number z, number c)
{
    return z * z + c;
}

void escapes(int n, number corner, int *counts)
{
    for (int i = 0; i < n * n; i++) { // expect: parallel, vector
        number c = corner + CMPLX(i % n * 2.5 / n, i / n * 2.0 / n), z = 0;
        int count = 0;
        while (count < 40 && creal(z) * creal(z) + cimag(z) * cimag(z) < 4)
            z = step(z, c), count++;
        counts[i] = count;
    }
}

number mixtures(int n, number *z, const double *x, number scale)
{
    number total = 0;
    for (int i = 0; i < n; i++) { // expect forced: parallel
        number old = z[i];
        z[i] = x[i] > 0 ? x[i] - old : -old / (scale + i);
        z[i] *= creal(z[i]);
        __imag__ z[i] += cabs(old) + (old != 0) + !old;
        z[i] += 2 / csqrt(old + 3) + (float complex)x[i] * ~old;
        total += z[i] * 3;
    }
    return total;
}

int main(void)
{
    EACH_SIZE(n) {
        if (n == 0 || n > 130)
            continue;
        void *a = doubles(2 * n * n), *b = doubles(2 * n * n), *c = doubles(2 * n * n);
        float *single = malloc(6 * n * n * sizeof *single);
        int *counts = malloc(n * n * sizeof *counts);
        FILL(single, 4 * n * n, RANDOM);
        product(n, a, b, c);
        update_by_rows(n, b, a, c);
        show("products", c, n * n * sizeof(number));
        float complex *pairs = (float complex *)single;
        adjoint_product(n, pairs, pairs + n * n, pairs + 2 * n * n);
        show("adjoint", single, 6 * n * n * sizeof *single);
        transform(n, a, c);
        show("transform", c, n * sizeof(number));
        escapes(n, -2 - I, counts);
        show("escapes", counts, n * n * sizeof *counts);
        number total = mixtures(n * n, a, b, 0.5 + n * I);
        show("mixtures", a, n * n * sizeof(number));
        printf("%a %a\n", creal(total), cimag(total));
    }
}
