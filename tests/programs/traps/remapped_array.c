/* Hazard: a mapping is filled and then moved, which fails if advice has divided it into several.
   A right compiler leaves the program's mappings whole. */
#define _GNU_SOURCE
#include <stdio.h>
#include <sys/mman.h>

#define N 1000000

int main(void)
{
    size_t bytes = (N + 5000) * sizeof(double);
    double *a = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (a == MAP_FAILED)
        return 1;
    for (int i = 0; i < N; i++) // expect: parallel
        a[i] = i * 0.5;
    a = mremap(a, bytes, 4 * bytes, MREMAP_MAYMOVE);
    printf("%g\n", a == MAP_FAILED ? -1 : a[N - 1]);
    return 0;
}
