// A pragma gives each thread its own `scale`, and only the main thread sets its copy.
// flags: -fopenmp
#include <stdio.h>

static int scale = 1;
#pragma omp threadprivate(scale)

static long leaves(int n) { return n < 2 ? scale : leaves(n - 1) + leaves(n - 2); }

long counts[2000];

int main(void)
{
    scale = 3;
    for (int i = 0; i < 2000; i++) // expect: serial
        counts[i] = leaves(12 + i % 5);
    for (int i = 0; i < 2000; i++) // expect forced: parallel
        counts[i] *= scale;
    long sum = 0;
    for (int i = 0; i < 2000; i++)
        sum += counts[i];
    printf("%ld %ld\n", sum, leaves(30));
    return 0;
}
