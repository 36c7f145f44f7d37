/* Each line with a `report:` comment must be reported once, in those words, and no other line. */
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

struct bits { int narrow : 5; struct { unsigned inner : 3; }; };

static void integers(int zero)
{
    int least = INT_MIN + zero, minus = zero - 1, cells[2] = {7, 9}, i = 0;
    register long kept = 8;
    struct bits b = {7, {5}}, *p = &b;
    __int128 wide = 5;

    printf("%d\n", 7 / zero);             /* report: division by zero; 7 / zero */
    printf("%d\n", 7 % zero);             /* report: division by zero */
    printf("%d\n", least / minus);        /* report: overflow */
    printf("%d\n", least % minus);        /* report: overflow */
    printf("%ld\n", LONG_MIN / minus);    /* report: overflow */
    printf("%ld %u\n", (long)least / minus, (unsigned)least / minus);
    printf("%d\n", (int)(wide / zero));   /* report: division by zero */
    cells[i++] /= zero;                   /* report: division by zero */
    kept %= zero;                         /* report: division by zero */
    b.narrow /= zero;                     /* report: division by zero */
    p->inner %= b.narrow;                 /* report: division by zero */
    printf("%d %d %ld %d %d\n", i, cells[0], kept, b.narrow, b.inner);
    printf("%d\n", 1 + i
                       + i / zero);       /* report: division by zero */
}

static void floats(double zero)
{
    double big = DBL_MAX + zero, infinite = INFINITY, nan = NAN, x = big;
    long double huge = LDBL_MAX;
    float small = 2;
    int whole = 3;

    printf("%g\n", 1 / zero);             /* report: division by zero */
    printf("%d\n", !!isnan(zero / zero)); /* report: invalid */
    printf("%g\n", big * 2);              /* report: overflow */
    printf("%g\n", -big - big);           /* report: overflow */
    printf("%Lg\n", huge + huge);         /* report: overflow */
    printf("%d\n", !!isnan(infinite - infinite)); /* report: invalid */
    printf("%g %g %d\n", infinite + 1, infinite / zero, !!isnan(nan * 2));
    x *= 4;                               /* report: overflow */
    small *= big / 4;                     /* report: overflow */
    whole += big / 2;                     /* report: invalid */
    printf("%g %g\n", x, small);
    small = big;                          /* report: overflow */
    whole = nan;                          /* report: invalid */
    whole = (int)(zero + 2147483648.0);   /* report: invalid */
    whole = (unsigned)(zero - 1);         /* report: invalid */
    whole = lround(big);                  /* report: invalid; lround */
    printf("%d %u %ld\n", (int)(zero - 2147483648.5), (unsigned)(zero - 0.5), (long)(zero - 0x1p63));
    printf("%d\n", !!isnan(sqrt(zero - 1))); /* report: invalid; sqrt */
    printf("%g\n", log(zero));            /* report: division by zero */
    printf("%g\n", pow(zero, -1));        /* report: division by zero */
    printf("%g\n", pow(10, zero + 400));  /* report: overflow */
    printf("%g\n", expf(zero + 100));     /* report: overflow */
    printf("%g %d\n", exp(infinite), !!isnan(pow(2, nan)));
}

int main(int argc, char **argv)
{
    integers(argc - 1);
    floats(argc - 1);
    return argv[argc] != NULL;
}
