// A pointer leads to the `errno` of the calling thread, whichever thread follows it.
#include <errno.h>
#include <math.h>
#include <stdio.h>

static double orbit(double x, long n)
{
    for (long i = 0; i < n; i++)
        x = 3.9 * x * (1 - x);
    return x;
}

static double fail(long n) { return log(-orbit(0.2, n)); }
static double look(const int *error, long n) { return orbit(0.1 + *error / 100.0, n); }
static void set(int *error, long n) { *error = 1000 * orbit(0.1, n); }

int main(int argc, char **argv)
{
    long n = 1000000L * argc;
    int *error = &errno;
    (void)argv;
    *error = 7;
    double a = orbit(0.2, n);
    double b = look(error, n);
    double c = fail(3 * n);
    set(error, n);
    printf("%a %a %d %d\n", a, b, isnan(c) != 0, *error);
    return 0;
}
