// flags: -O2 -fno-builtin-cos
#include <math.h>
#include <stdlib.h>

int popcount(unsigned);
double exp(double x) { return x; }

double calls(double x, float f, int n, char *text) {
    x = sqrt(n) + powf(f, 2) + ldexp(x, n) + abs(n) + __builtin_popcount(n);
    x = exp(x) + cos(x) + popcount(n) + atoi(text);
    return isnan(x) ? HUGE_VAL : NAN;
}
