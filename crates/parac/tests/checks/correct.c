/* C that checks could break or wrongly report. It must print what the plain build prints. */
#include <assert.h>
#include <complex.h>
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

typedef double pair __attribute__((vector_size(16)));
struct old { int count, cells[1]; };
struct flexible { int count, cells[]; };
struct __attribute__((packed)) tight { char tag; double value; unsigned long wide : 40; };
struct nest { struct { double inner; struct tight *tight; }; struct nest *next; };

static double total;
static int at, table[4] = {1, 2, 3, 4}, longer[8] = {[7] = 7};

static double step(int mark) { printf("%d", mark); total += 1; at = (at + 1) % 2; return mark; }
static double *slot(void) { step(9); return &total; }
static int beyond_declared(int a[2], int i) { return a[i]; }
static int by_pointer(int a[4], int i) { return a[i]; }
static int moved(int a[4], int i) { a += 2; return a[i]; }
static int copied(int a[2], int i) { __typeof__(a) b = a; return b[i]; }
static void grow(int **p) { *p = realloc(*p, 8 * sizeof **p); }

static double half(int count, ...)
{
    va_list list;
    va_start(list, count);
    double value = va_arg(list, double) / count;
    va_end(list);
    return value;
}

static void order(void)
{
    double cells[2] = {1, 2};
    printf(" %g", step(1) - step(2) * step(3));
    printf(" %g", total + step(4));
    printf(" %g", total - step(4));
    printf(" %g", pow(step(2), step(3)));
    printf(" %d", (int)step(6) / (int)step(3));
    total += step(5);
    *slot() *= step(2);
    *slot() += total;
    cells[at] += step(7);
    cells[
        at++] /=
        isinf(total) + 2;
    printf(" %g %g %g %d %d\n", total, cells[0], cells[1], at, __builtin_LINE());
}

static void constants(int n)
{
    enum { HALF = 8 / 2, ROUND = (int)2.5 };
    static const double third = 1.0 / 3, endless = 1.0 / 0.0;
    static int *const end = &table[8 / 2];
    struct { int field : 6 / 2; } local = {n / n};
    int sized[(int)4.0 / 2] = {[2 / 2] = 8 / n}, variable[8 / n];
    __typeof__(table[n + 9] / (n - n)) same = sizeof(table[n + 9] / (n - n));
    _Static_assert(sizeof sized / sizeof sized[0] == 2, "");
    switch (n) {
    case 4 / 2 + (int)0.5: printf("%d ", _Generic(1.0f / (n - n), float: 6 / n, default: 0));
    }
    printf("%g %g %g %d %d %d %d %zu %zu %d %d\n", third, endless, -1.0 / 0.0, (int)(end - table),
           local.field + HALF + ROUND, sized[1], same, sizeof variable,
           offsetof(struct old, cells[n]), __builtin_constant_p(1 / (n - n)) * 0, 8 / n ?: 1);
}

static void extents(int n)
{
    int grid[2][n], (*indirect)(int *, int) = by_pointer;
    struct old *old = calloc(8, sizeof(int));
    struct flexible *flexible = calloc(8, sizeof(int));
    int *grown = malloc(sizeof(int)), *either = malloc(sizeof(int)), *first = either;
    grow(&grown);
    either = longer;
    grown[n] = old->cells[n] + flexible->cells[n] + either[n + 5];
    printf("%d %d %d %d ", grown[n], (int)(&table[n + 2] - table), (int)(grid[n] - grid[0]),
           (int)(&grid[n][0] - &grid[0][n]));
    printf("%d %d %d %d\n", beyond_declared(table, 3) + beyond_declared(longer, 7),
           by_pointer(table, 3) + indirect(longer, 7), moved(table, -n), copied(longer, 7));
    free(first);
}

static void types(int n)
{
    struct tight tight = {0, 3, 1UL << 39};
    struct nest nest = {{2, &tight}, &nest};
    volatile float shaky = 3;
    _Atomic int shared = 9;
    double complex z = 1 + I, *kept;
    pair both = {1, 2};
    long double third = 1.0L / (n + 1);
    unsigned char byte = 200;
    _Bool truth = 1e30 * n;
    double twice = (kept = (double complex[]){n, 3})[1] * n + 1.0 * n * !!(kept = (double complex[]){4, 5});

    (nest.next->next)->inner *= n;
    (*nest.next).tight->value /= n;
    tight.wide /= n;
    shaky += shaky / n;
    shared /= n;
    z /= n;
    both[n - 1] += both[0] / n;
    both /= n;
    byte /= -n;
    assert(table[n] / n == 1);
    printf("%g %g %lu %g %d %g %g %La %d %d %g %g %g\n", nest.inner, tight.value,
           (unsigned long)(tight.wide / n * 16), shaky, shared, creal(z), both[1], third, byte,
           truth, twice, creal(kept[1]), half(n, 3.0));
}

static void state(int n)
{
    volatile double nan = NAN, infinite = INFINITY, result;
    feclearexcept(FE_ALL_EXCEPT);
    errno = EIO;
    result = nan + n;
    result = infinite * n;
    result = sqrt(nan);
    result = (int)(4.0 / n) + (long)(float)(8.0 / n);
    printf("%g %d %d\n", result, errno == EIO, fetestexcept(FE_ALL_EXCEPT));
}

static void directives(int n)
{
    double sum = 0, cells[8] = {1, 2, 3, 4, 5, 6, 7, 8};
#pragma omp parallel for default(none) shared(sum, cells, n)
    for (int i = 0; i < 16 / n; i++) {
#pragma omp atomic
        sum += cells[i] / n;
    }
    printf("%g\n", sum);
}

int main(int argc, char **argv)
{
    order();
    constants(argc + 1);
    extents(argc + 1);
    types(argc + 1);
    state(argc + 1);
    directives(argc + 1);
    return argv[argc] != NULL;
}
