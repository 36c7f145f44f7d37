// The third statement fails at once, and the second much later. Only the second may be heard of,
// after the first has printed, and with the errno that the first left.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double seen = 1;
static void last_words(void) { printf("%a\n", seen); }

static double orbit(double x, long n)
{
    for (long i = 0; i < n; i++)
        x = 3.9 * x * (1 - x);
    return x;
}

static double out_of_domain(long n) { return log(-orbit(0.2, n)); }

static double bounded(double x, long n, int status)
{
    if (x > 1) {
        fprintf(stderr, "%g is no start\n", x);
        exit(status);
    }
    x = orbit(x, n);
    if (status == 3) {
        perror("no rest");
        exit(status);
    }
    return x;
}

static void leave_trace(long n) { seen = orbit(0.4, n); }

int main(int argc, char **argv)
{
    long n = 400000L * argc;
    (void)argv;
    atexit(last_words);
    double a = out_of_domain(8 * n); // expect: parallel, "processor 0"
    printf("%d\n", a != a);
    double b = bounded(0.3, 2 * n, 3); // expect: parallel, "processor 1"
    double c = bounded(2, n, 4); // expect: parallel, "processor 2"
    double d = orbit(0.5, n); // expect: parallel, "processor 3"
    leave_trace(n);
    printf("%a %a %a\n", b, c, d);
    return 0;
}
