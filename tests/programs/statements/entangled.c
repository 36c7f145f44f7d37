// Neighbouring calls that only look independent, and the state that they leave behind.
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct box { double *inside; };
static double *remembered;
static _Thread_local double own = 0.3;

static double orbit(double x, long n)
{
    for (long i = 0; i < n; i++)
        x = 3.9 * x * (1 - x);
    return x;
}

static void advance(double *x, long n) { *x = orbit(*x, n); }
static void advance_boxed(struct box *box, long n) { advance(box->inside, n); }
static void advance_remembered(long n) { advance(remembered, n); }
static double advance_own(long n) { return own = orbit(own, n); }

static void advance_through_copy(double *x, long n)
{
    struct box boxes[2] = { { x }, { x } };
    advance_boxed(&boxes[n & 1], n);
}

static double with_state(long n)
{
    static double state = 0.4;
    return state = orbit(state, n);
}

static double out_of_domain(long n) { return log(-orbit(0.2, n)); }
static double out_of_range(long n) { return exp(1000 + orbit(0.3, n)); }
static double with_draw(long n) { return orbit((rand() % 90 + 5) / 100.0, n); }
static double powers(double x, double exponent, long n)
{
    while (n--)
        x = 1 - 1.9 * pow(x, exponent);
    return x;
}

static void check(long divisor, long n)
{
    if (orbit(0.2, n) < 2 && divisor == 0) {
        puts("no divisor");
        exit(3);
    }
}

static double divided(long divisor, long n) { return orbit(0.3, n / divisor + n); }

int main(int argc, char **argv)
{
    long n = 300000L * argc;
    double x = 0.2, cells[2] = { 0.3, 0.4 }, a, b;
    struct box box = { &x };
    (void)argv;

    remembered = &x;
    advance(&x, 4 * n);
    advance_boxed(&box, n);
    advance_remembered(n);
    advance_through_copy(&x, n);
    advance(&cells[0], 4 * n);
    advance(&cells[argc - 1], n);
    a = with_state(4 * n);
    b = with_state(n);
    advance_own(n);
    printf("%a %a %a %a %a\n", x, cells[0], a, b, advance_own(0));

    // The later statement ends first, and its errno must stay.
    errno = 0;
    fesetround(FE_TONEAREST); // Without a call on each side, gcc assumes that errno is unchanged.
    a = out_of_domain(4 * n); // expect: parallel
    b = out_of_range(n); // expect: parallel
    fesetround(FE_TONEAREST);
    int error = errno;
    printf("%d %g %d\n", isnan(a) != 0, b, error);
    errno = EINTR;
    fesetround(FE_UPWARD);
    a = orbit(x, n); // expect: parallel
    b = orbit(cells[1], n);
    error = errno;
    fesetround(FE_TONEAREST);
    printf("%a %a %d\n", a, b, error);

    a = with_draw(4 * n);
    b = with_draw(n);
    printf("%a %a\n", a, b);
    a = powers(0.3, 2, n);
    b = powers(0.4, 2, n);
    printf("%a %a\n", a, b);

    // A name that a later declaration hides, and a value that a later statement replaces.
    {
        b = orbit(x, 4 * n);
        double x = orbit(0.6, n);
        a = orbit(x, n);
    }
    double kept = orbit(a, 4 * n);
    a = orbit(0.7, n);
    printf("%a %a %a\n", a, b, kept);

    check(argc - 1, 4 * n);
    a = divided(argc - 1, n);
    printf("%a\n", a);
    return 0;
}
