// In each loop `y` is `x + 1`, by a road that a careless analysis of pointers would miss.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 20000 };

static int at[N];

static double *fresh(void) { return calloc(N + 1, sizeof(double)); }

static double *last(double *p, int n) { return n ? last(p, n - 1) : p; }

static double *held;
static void hold(double *p) { held = p; }

static double pool[N + 1];
static double *into_pool = pool + 1;

static double through_a_field(void)
{
    double *x = fresh(), *y = fresh();
    struct { double *a, *b; } s = { y, x + 1 };
    y = ((double **)&s)[at[2] - 1];
    for (int i = 0; i < N; i++) // expect: serial, "may overlap"
        y[i] = x[at[i]] + 1;
    return y[N - 1];
}

static double through_a_number(void)
{
    double *x = fresh(), *y = fresh();
    uintptr_t bits = (uintptr_t)x;
    y = (double *)(bits + sizeof *x);
    for (int i = 0; i < N; i++) // expect: serial, "may overlap"
        y[i] = x[at[i]] + 1;
    return y[N - 1];
}

static double through_a_distance(void)
{
    double *x = fresh(), *y = fresh();
    intptr_t distance = (intptr_t)(x + 1) - (intptr_t)y;
    y = (double *)((intptr_t)y + distance);
    for (int i = 0; i < N; i++) // expect: serial, "may overlap"
        y[i] = x[at[i]] + 1;
    return y[N - 1];
}

static double through_bytes(void)
{
    double *x = fresh(), *y = fresh();
    double *from = x + 1, *to = y;
    for (size_t k = 0; k < sizeof to; k++)
        ((char *)&to)[k] = ((char *)&from)[k];
    y = to;
    for (int i = 0; i < N; i++) // expect: serial, "may overlap"
        y[i] = x[at[i]] + 1;
    return y[N - 1];
}

static double through_a_union(void)
{
    double *x = fresh(), *y = fresh();
    union { double *p; long bits; } a, b;
    a.p = x + 1;
    b.p = y;
    b.bits = a.bits;
    y = b.p;
    for (int i = 0; i < N; i++) // expect: serial, "may overlap"
        y[i] = x[at[i]] + 1;
    return y[N - 1];
}

static double through_memcpy(void)
{
    double *x = fresh(), *y = fresh();
    double *from[3] = { y, y, x + 1 }, *to[2] = { y, y };
    memcpy(to, from + 1, at[2] * sizeof *to);
    y = to[1];
    for (int i = 0; i < N; i++) // expect: serial, "may overlap"
        y[i] = x[at[i]] + 1;
    return y[N - 1];
}

static double through_the_library(void)
{
    double *x = fresh(), *y = fresh();
    y = memchr(x + 1, 0, 1);
    for (int i = 0; i < N; i++) // expect: serial, "may overlap"
        y[i] = x[at[i]] + 1;
    return y[N - 1];
}

static double through_a_callback(void)
{
    double *x = fresh(), *y = fresh();
    void (*volatile call)(double *) = hold;
    hold(y);
    call(x + 1);
    y = held;
    for (int i = 0; i < N; i++) // expect: serial, "may overlap"
        y[i] = x[at[i]] + 1;
    return y[N - 1];
}

static double through_an_initializer(void)
{
    double *x = fresh(), *y = fresh();
    x = pool;
    y = into_pool;
    for (int i = 0; i < N; i++) // expect: serial, "may overlap"
        y[i] = x[at[i]] + 1;
    return y[N - 1];
}

static double through_an_opaque_initializer(void)
{
    double *x = fresh(), *y = fresh();
    double *many[5000] = { [0 ... 4999] = x + 1 };
    y = many[7];
    for (int i = 0; i < N; i++) // expect: serial, "may overlap"
        y[i] = x[at[i]] + 1;
    return y[N - 1];
}

static double through_recursion(void)
{
    double *x = fresh(), *y = fresh();
    y = last(x + 1, 9);
    for (int i = 0; i < N; i++) // expect: serial, "may overlap"
        y[i] = x[at[i]] + 1;
    return y[N - 1];
}

static double through_text(void)
{
    double *x = fresh(), *y = fresh();
    char text[40];
    void *back = y;
    snprintf(text, sizeof text, "%p", (void *)(x + 1));
    sscanf(text, "%p", &back);
    y = back;
    for (int i = 0; i < N; i++) // expect: serial, "may overlap"
        y[i] = x[at[i]] + 1;
    return y[N - 1];
}

int main(void)
{
    for (int i = 0; i < N; i++)
        at[i] = i;
    printf("%g\n", through_a_field());
    printf("%g\n", through_a_number());
    printf("%g\n", through_a_distance());
    printf("%g\n", through_bytes());
    printf("%g\n", through_a_union());
    printf("%g\n", through_memcpy());
    printf("%g\n", through_the_library());
    printf("%g\n", through_a_callback());
    printf("%g\n", through_an_initializer());
    printf("%g\n", through_an_opaque_initializer());
    printf("%g\n", through_recursion());
    printf("%g\n", through_text());
}
