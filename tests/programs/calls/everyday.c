// Everyday C in a loop's body: forward jumps, a wrapper around malloc, large structs, unions.
// stats: guards_passed > 0, guards_failed == 0, parallel_regions > 0
#include "../loops/check.h"

struct matrix { double at[6][6]; };
union bits { float real; unsigned word; };

static double *vector(int count)
{
    double *values = malloc(count * sizeof *values);
    if (!values) {
        perror("vector");
        exit(1);
    }
    return values;
}

static int allocations;

static double *counted_vector(int count)
{
    double *values = malloc(count * sizeof *values);
    allocations++;
    return values;
}

static struct matrix squared(struct matrix a)
{
    struct matrix result = {{{0}, {0, 1.5}}};
    for (int i = 0; i < 6; i++)
        for (int j = 0; j < 6; j++)
            for (int k = 0; k < 6; k++)
                result.at[i][j] += a.at[i][k] * a.at[k][j];
    return result;
}

void jumps(int n, double *x)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        int j, k = 0;
        for (j = 0; j < 9; j++)
            for (k = 0; k < 9; k++) {
                if (sin(x[i] * j * k) > 0.99)
                    goto found;
                if (x[i] * k < -3)
                    goto next;
            }
        if (x[i] > 0.1)
            continue;
        j = -1;
    found:
        x[i] += j * 9 + k;
    next:;
    }
    for (int i = 0; i < n; i++) { // expect: serial, "label"
    again:
        x[i] /= 2;
        if (x[i] > 1)
            goto again;
    }
}

void buffers(int n, double *x)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        double *own = vector(n), start[40] = {1, x[i], [7] = 2};
        for (int k = 0; k < n; k++)
            own[k] = sin(k * x[i]) + start[k % 40];
        x[i] = own[i / 2];
        free(own);
    }
    for (int i = 0; i < n; i++) { // expect: serial, "`malloc`, which changes the heap"
        double *own = counted_vector(n);
        own[0] = sin(x[i]);
        x[i] = own[0];
        free(own);
    }
}

void tables(int n, double *x)
{
    for (int i = 0; i < n; i++) { // expect: parallel
        static const double weights[3] = {0.25, 0.5, 0.125};
        x[i] = sin(x[i]) * weights[i % 3];
    }
    for (int i = 0; i < n; i++) { // expect: serial, "`last`"
        static double last = 1;
        x[i] = last = sin(last + x[i]);
    }
}

static void bins(int n, const double *x, double *sums)
{
    for (int i = 0; i < n * n; i++) // expect forced: parallel
        sums[(int)(n * fabs(sin(i + 0.1)))] += cos(i) * exp(x[i % n]);
}

static void values(int n, struct matrix *matrices, double *x)
{
    for (int i = 0; i < n; i++) // expect forced: parallel
        matrices[i] = squared(matrices[i]);
    for (int i = 0; i < n; i++) { // expect: parallel
        union bits bits = {x[i]}, other = {.word = 0x3f800000 + i};
        __builtin_prefetch(x + i + 8);
        double y = signbit(x[i] * (i % 3)) ? nextafter(x[i], 1) : scalbn(x[i], -1000 - i);
        x[i] = y + isnormal(y) + (bits.word >> 20) + other.real + ilogb(y + 9);
    }
}

int main(void)
{
    EACH_SIZE(n) {
        double *x = doubles(n), *matrices = doubles(36 * n);
        values(n, (struct matrix *)matrices, x);
        show("values", x, n * sizeof *x);
        show("matrices", matrices, 36 * n * sizeof *x);
        x = doubles(n);
        double *sums = calloc(n + 1, sizeof *sums);
        bins(n, x, sums);
        show("sums", sums, n * sizeof *sums);
        tables(n, x);
        jumps(n, x);
        buffers(n, x);
        show("x", x, n * sizeof *x);
    }
    printf("%d\n", allocations);
}
