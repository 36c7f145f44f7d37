#include <stdio.h>

static double orbit(double x, long n) {
    for (long i = 0; i < n; i++) x = 3.9 * x * (1 - x);
    return x;
}

int main(int argc, char **argv) {
    (void)argv;
    long n = 5000000L * argc;
    double one, two;
    one = orbit(0.2, n);
    two = orbit(0.3, n);
    printf("%a %a\n", one, two);
}
