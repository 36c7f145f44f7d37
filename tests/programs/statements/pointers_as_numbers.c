// A callee gets an address as a number, and makes a pointer of it in its own frame.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static double orbit(double x, long n)
{
    for (long i = 0; i < n; i++)
        x = 3.9 * x * (1 - x);
    return x;
}

static void by_memcpy(uintptr_t address, long n)
{
    double *to;
    memcpy(&to, &address, sizeof to);
    *to = orbit(0.4, n);
}

static void by_bytes(uintptr_t address, long n)
{
    double *to;
    for (unsigned at = 0; at < sizeof to; at++)
        ((unsigned char *)&to)[at] = address >> 8 * at;
    *to = orbit(0.45, n);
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
    by_memcpy(address, 3 * n);
    a = from(&cell, n);
    by_bytes(address, 3 * n);
    b = from(&cell, n);
    printf("%a %a\n", a, b);
    return 0;
}
