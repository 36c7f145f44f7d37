// A loop whose step is known only at run time is counted, as in the stages of a transform.
// stats: guards_passed >= 12
#include <stdio.h>

enum { N = 4096 };
static double a[N];

static void stages(double *x, size_t n)
{
    for (size_t len = 2; len <= n; len <<= 1)
        for (size_t i = 0; i < n; i += len) // expect forced: parallel
            for (size_t k = 0; k < len / 2; k++) {
                double u = x[i + k], v = x[i + k + len / 2];
                x[i + k] = u + v;
                x[i + k + len / 2] = 0.5 * (u - v);
            }
}

static int every(int first, int last, int step)
{
    int i;
    for (i = first; i <= last; i += step) // expect forced: parallel
        a[i] += i;
    return i;
}

static unsigned char wrapping(unsigned char step)
{
    unsigned char i;
    for (i = 0; i < 250; i += step)
        a[i]++;
    return i;
}

int main(void)
{
    for (int i = 0; i < N; i++)
        a[i] = i * 7 % 13;
    stages(a, N);
    printf("%d\n", every(3, N - 1, 7));
    printf("%d\n", every(5, 4000, 5));
    printf("%d\n", every(9, 8, 0));
    printf("%d\n", every(90, 8, 3));
    printf("%d\n", wrapping(49));
    double total = 0;
    for (int i = 0; i < N; i++)
        total = total * 0.99 + a[i];
    printf("%a\n", total);
    return 0;
}
