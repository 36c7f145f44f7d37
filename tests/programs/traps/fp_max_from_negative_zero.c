/* Hazard: a maximum of magnitudes meets no -0.0, unless it starts from one. */
// stats: guards_passed == 1, guards_failed == 1
#include <math.h>
#include <stdio.h>

double v[999];

__attribute__((noinline)) double largest(double best)
{
    for (int i = 0; i < 999; i++)
        if (fabs(v[i]) >= best) best = fabs(v[i]);
    return best;
}

int main(void) { printf("%a %a\n", largest(-0.0), largest(-1)); }
