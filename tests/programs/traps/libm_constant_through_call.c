/* Hazard: the exponent is a constant only for a compiler that inlines the wrapper, and x * x is not
   always what pow returns. A right compiler makes the calls that the serial build makes. */
#include <math.h>
#include <stdio.h>

#define N 100000
static double square[N], inverse[N];

static __attribute__((noinline)) double power(double x, double exponent)
{
    return pow(x, exponent);
}

int main(void)
{
    for (int i = 0; i < N; i++) { // expect: serial, "inlines its caller"
        square[i] = power(1.1 + i / 7.0, 2);
        inverse[i] = power(1.1 + i / 7.0, -1);
    }
    unsigned long long h = 0;
    for (const unsigned char *p = (void *)square; p < (unsigned char *)(square + N); p++)
        h = h * 31 + *p + ((unsigned char *)inverse)[p - (unsigned char *)square];
    printf("%016llx\n", h);
    return 0;
}
