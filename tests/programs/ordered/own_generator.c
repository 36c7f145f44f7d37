// A generator that the program declares itself may be its own, and write anything.
#include <stdio.h>

double drand48(void);
double out[2000];

int main(void)
{
    for (int i = 0; i < 2000; i++) { // expect forced: serial, "drand48"
        double x = drand48();
        for (int k = 1; k < 60; k++)
            out[i] += x / (k + x * x);
    }
    printf("%a\n", out[1999]);
    return 0;
}
