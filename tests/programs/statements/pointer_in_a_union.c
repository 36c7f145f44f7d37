// A callee gets an address as a number, and makes a pointer of it through a union.
#include <stdint.h>
#include <stdio.h>

static double orbit(double x, long n)
{
    for (long i = 0; i < n; i++)
        x = 3.9 * x * (1 - x);
    return x;
}

static void by_union(uintptr_t address, long n)
{
    union { uintptr_t number; double *pointer; } to;
    to.number = address;
    *to.pointer = orbit(0.4, n);
}

static double from(const double *start, long n) { return orbit(*start, n); }

int main(int argc, char **argv)
{
    static double cell = 0.3;
    uintptr_t address = (uintptr_t)&cell;
    long n = 1000000L * argc;
    (void)argv;
    double a = orbit(0.2, n); // expect: parallel
    double b = orbit(0.3, n); // expect: parallel
    printf("%a %a\n", a, b);
    by_union(address, 3 * n);
    a = from(&cell, n);
    printf("%a %a\n", a, b);
    return 0;
}
