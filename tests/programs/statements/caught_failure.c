// A handler jumps out of a failure, which it can do only on the thread that set the jump.
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static sigjmp_buf before;
static void recover(int number) { siglongjmp(before, number); }

static double orbit(double x, long n)
{
    for (long i = 0; i < n; i++)
        x = 3.9 * x * (1 - x);
    return x;
}

static double checked(double x, long n)
{
    if (x > 1)
        abort();
    return orbit(x, n);
}

static double both(double x, long n)
{
    double a = checked(0.2, 8 * n); // expect: parallel
    double b = checked(x, n); // expect: parallel
    return a + b;
}

int main(int argc, char **argv)
{
    (void)argv;
    signal(SIGABRT, recover);
    if (sigsetjmp(before, 1))
        puts("caught");
    else
        both(argc + 1, 400000);
    signal(SIGABRT, SIG_DFL);
    printf("%a\n", both(0.3, 400000));
    return 0;
}
