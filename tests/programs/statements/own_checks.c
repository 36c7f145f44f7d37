// Checks stand between the heavy calls. Those of the second schedule fail, and only the first failure
// may be heard of, after what comes before it.
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double orbit(double x, long n)
{
    for (long i = 0; i < n; i++)
        x = 3.9 * x * (1 - x);
    return x;
}

static void trace(double *to, long n)
{
    to[0] = 0.3;
    for (long i = 1; i < n; i++)
        to[i] = 3.9 * to[i - 1] * (1 - to[i - 1]);
}

static double out_of_domain(long n) { return log(-orbit(0.2, n)); }

static void passes(long n)
{
    double a = orbit(0.2, n); // expect: parallel, "processor 0"
    double *path = malloc(n * sizeof *path);
    if (!path) {
        perror("no memory");
        exit(1);
    }
    assert(n > 1);
    trace(path, n); // expect: parallel
    printf("%a %a\n", a, path[n - 1]);
    free(path);
}

static void fails(long n, double *nowhere)
{
    double a = out_of_domain(8 * n); // expect: parallel, "processor 0"
    printf("%d\n", a != a);
    if (!nowhere) {
        fprintf(stderr, "no room for %ld\n", n);
        perror("as it was left");
        exit(4);
    }
    if (n > 5)
        abort();
    trace(nowhere, n); // expect: parallel
}

int main(int argc, char **argv)
{
    static double room[1 << 20];
    (void)argv;
    passes(400000L * argc);
    fails(400000L * argc, argc > 1 ? room : NULL);
    return 0;
}
