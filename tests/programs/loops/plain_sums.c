// A plain floating-point sum is told from a recurrence, since only the sum can be allowed to reorder.
#include <stdio.h>

enum { N = 300000 };
double x[N];

int main(void)
{
    for (int i = 0; i < N; i++) // expect: parallel
        x[i] = 1.0 / (i + 1);
    double total = 0, filtered = 0;
    for (int i = 0; i < N; i++) // expect: serial, "the advice `reorder`"
        total += x[i];
    printf("%a\n", total);
    for (int i = 0; i < N; i++) // expect: serial, "compute it from the counter"
        filtered = 0.5 * filtered + x[i];
    printf("%a\n", filtered);
    return 0;
}
