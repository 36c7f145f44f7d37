// The statements after a failed check would divide by zero, store out of bounds, or never end.
#include <assert.h>
#include <stdio.h>

static double table[8];

static double orbit(double x, long n)
{
    for (long i = 0; i < n; i++)
        x = 3.9 * x * (1 - x);
    return x;
}

static double checked(long room, long n)
{
    assert(room > 0 && room <= 8);
    return orbit(0.3, n);
}

static double divided(long room, long n) { return orbit(0.4, n + n / room); }

static void filled(long room, long n)
{
    for (long i = 0; i < n; i++)
        table[(room - 1) * i * 4096] = 0.5 + table[0] / 3;
}

static double endless(long room, long n)
{
    double x = orbit(0.6, n);
    while (x * room < 1e-9)
        x = 1 - x / 2;
    return x;
}

int main(int argc, char **argv)
{
    long n = 400000L * argc, room = argc - 1;
    (void)argv;
    double a = orbit(0.2, 8 * n); // expect: parallel
    double b = checked(room, n); // expect: parallel, "processor 1"
    double c = divided(room, 2 * n); // expect: parallel, "processor 2"
    filled(room, n);
    double d = endless(room, 4 * n); // expect: parallel
    printf("%a %a %a %a\n", a, b, c, d);
    return 0;
}
