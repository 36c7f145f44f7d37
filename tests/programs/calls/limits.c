// The limits of <float.h> are plain constants, however the compiler spells them.
#include <float.h>
#include "../loops/check.h"

int main(int argc, char **argv)
{
    int n = 5000 * argc;
    double *x = doubles(n);
    for (int i = 0; i < n; i++) // expect: parallel
        x[i] = x[i] > 0.4 ? DBL_MAX : x[i] < -0.4 ? DBL_MIN : sin(x[i]) * DBL_EPSILON + (double)1e-17L;
    show("x", x, n * sizeof *x);
}
