// Divide and conquer with strides, temporaries and quadrants.
// stats: goals > 0
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { double re, im; } pair;

static pair turned(pair z, int k, int n) {
    double c = cos(-2 * M_PI * k / n), s = sin(-2 * M_PI * k / n);
    return (pair){z.re * c - z.im * s, z.re * s + z.im * c};
}

static void butterflies(pair *x, const pair *even, const pair *odd, int n) {
    for (int k = 0; k < n / 2; k++) {
        pair e = even[k], t = turned(odd[k], k, n);
        x[k] = (pair){e.re + t.re, e.im + t.im};
        x[k + n / 2] = (pair){e.re - t.re, e.im - t.im};
    }
}

static void strided(const pair *in, pair *out, int n, int stride) {
    if (n == 1) {
        out[0] = in[0];
        return;
    }
    strided(in, out, n / 2, 2 * stride); // expect: parallel
    strided(in + stride, out + n / 2, n / 2, 2 * stride);
    butterflies(out, out, out + n / 2, n);
}

static void in_place(const int *in, int *out, int n, int stride) {
    if (n == 1) out[0] = in[0] + 1;
    if (n < 2) return;
    in_place(in, out, n / 2, 2 * stride); // expect: serial
    in_place(in + stride, out + n / 2, n / 2, 2 * stride);
}

static void on_stack(pair *x, int n) {
    if (n <= 1) return;
    pair even[n / 2], odd[n / 2];
    for (int i = 0; i < n / 2; i++) even[i] = x[2 * i], odd[i] = x[2 * i + 1];
    on_stack(even, n / 2); // expect: parallel
    on_stack(odd, n / 2);
    butterflies(x, even, odd, n);
}

static void on_heap(pair *x, size_t n) {
    if (n <= 1) return;
    pair *even = malloc(n / 2 * sizeof *x), *odd = malloc(n / 2 * sizeof *x);
    assert(even != NULL);
    if (!even || odd == NULL) {
        perror("malloc");
        exit(1);
    }
    for (size_t i = 0; i < n / 2; i++) even[i] = x[2 * i], odd[i] = x[2 * i + 1];
    on_heap(even, n / 2); // expect: parallel
    on_heap(odd, n / 2);
    butterflies(x, even, odd, n);
    free(even);
    free(odd);
}

static void karatsuba(const unsigned *a, const unsigned *b, unsigned *r, int n) {
    if (n <= 8) {
        memset(r, 0, 2 * n * sizeof *r);
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) r[i + j] += a[i] * b[j];
        return;
    }
    int h = n / 2;
    unsigned sa[h], sb[h], middle[n];
    for (int i = 0; i < h; i++) sa[i] = a[i] + a[h + i], sb[i] = b[i] + b[h + i];
    karatsuba(a, b, r, h); // expect: parallel
    karatsuba(sa, sb, middle, h);
    karatsuba(a + h, b + h, r + n, h);
    for (int i = 0; i < n; i++) middle[i] -= r[i] + r[n + i];
    for (int i = 0; i < n; i++) r[h + i] += middle[i];
}

static void quadrants(const double *a, const double *b, double *c, int n, int ld) {
    if (n <= 4) {
        for (int i = 0; i < n; i++)
            for (int k = 0; k < n; k++)
                for (int j = 0; j < n; j++) c[i * ld + j] += a[i * ld + k] * b[k * ld + j];
        return;
    }
    int h = n / 2, down = h * ld;
    quadrants(a, b, c, h, ld); // expect: parallel
    quadrants(a + h, b + down, c, h, ld);
    quadrants(a, b + h, c + h, h, ld);
    quadrants(a + h, b + down + h, c + h, h, ld);
    quadrants(a + down, b, c + down, h, ld);
    quadrants(a + down + h, b + down, c + down, h, ld);
    quadrants(a + down, b + h, c + down + h, h, ld);
    quadrants(a + down + h, b + down + h, c + down + h, h, ld);
}

#define SIDE 64
static double left[SIDE][SIDE], right[SIDE][SIDE], product[SIDE][SIDE];

static void by_indexes(int i, int j, int k, int n) {
    if (n == 1) {
        product[i][j] += left[i][k] * right[k][j];
        return;
    }
    n /= 2;
    by_indexes(i, j, k, n); // expect: parallel
    by_indexes(i, j + n, k, n);
    by_indexes(i + n, j, k, n);
    by_indexes(i + n, j + n, k, n);
    by_indexes(i, j, k + n, n);
    by_indexes(i, j + n, k + n, n);
    by_indexes(i + n, j, k + n, n);
    by_indexes(i + n, j + n, k + n, n);
}

/* The proof's length of a row must not decide a comparison. */
static void by_pitch(double *c, int n, int ld) {
    if (n == 1) c[0] = ld < 1000 ? c[0] + c[1] : 0;
    if (n < 2) return;
    by_pitch(c, n / 2, ld); // expect: serial
    by_pitch(c + n / 2, n / 2, ld);
    by_pitch(c + n / 2 * ld, n / 2, ld);
}

/* It halves the longer side, and so makes its calls in one of two branches. */
static void halved(double *c, int rows, int columns, int ld) {
    if (rows <= 1 && columns <= 1) {
        if (rows && columns) *c = *c / 3 + 1;
    } else if (rows > columns) {
        halved(c, rows / 2, columns, ld); // expect: parallel
        halved(c + rows / 2 * ld, rows - rows / 2, columns, ld);
    } else {
        halved(c, rows, columns - columns / 2, ld);
        halved(c, rows, columns / 2, ld);
    }
}

/* The first array may be gone before a later join. */
static void scoped(int *x, int n) {
    if (n == 1) x[0]++;
    if (n < 2) return;
    {
        int early[n];
        memset(early, 0, sizeof early);
        scoped(early, n / 2); // expect: serial, "local variable"
    }
    scoped(x, n / 2);
}

int main(void) {
    pair *signal = malloc(2048 * sizeof *signal), *spectrum = malloc(2048 * sizeof *spectrum);
    static unsigned digits[1024], square[1024];
    static int numbers[1024];
    for (int i = 0; i < 2048; i++) signal[i] = (pair){i % 17, 1.0 / (i + 1)};
    strided(signal, spectrum, 2048, 1);
    on_stack(spectrum, 2048);
    on_heap(spectrum, 2048);
    printf("%a %a\n", spectrum[1].re, spectrum[2047].im);
    for (int i = 0; i < 1024; i++) numbers[i] = digits[i] = i * 2654435761u >> 2;
    karatsuba(digits, digits + 512, square, 512);
    in_place(numbers, numbers, 1024, 1);
    scoped(numbers, 1024);
    printf("%u %u %d %d\n", square[300], square[1000], numbers[0], numbers[768]);
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) left[i][j] = 1.0 / (1 + i + j), right[i][j] = 0.1 * (i - j);
    quadrants(*left, *right, *product, SIDE, SIDE);
    quadrants(*left, *right, *product, SIDE, 8);    /* The rows overlap. */
    quadrants(*left, *right, *left, SIDE / 2, SIDE); /* The arrays do. */
    by_indexes(0, 0, 0, SIDE);
    by_pitch(*product, SIDE / 2, SIDE);
    halved(*product, SIDE - 3, 20, SIDE);
    double sum = 0;
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++) sum = sum * 0.999 + product[i][j];
    printf("%a\n", sum);
}
