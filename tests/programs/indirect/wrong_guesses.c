// An array looks like a buffer, but iterations read what others left in it. The region gives up for
// good, and the original runs with the regions of its inner loops.
// stats: guards_failed == 5, guards_passed > 500
#include "../loops/check.h"

enum { N = 120 };

// Those iterations from `first` up to `last` read beyond what they have written.
#define LEAKS(name)                                                                  \
    static __attribute__((noinline)) long name(int n, int first, int last, const double *x, \
                                               double *list, double *y, double *z)   \
    {                                                                                \
        long total = 0;                                                              \
        for (int i = 0; i < n; i++) {                                                \
            int count = 0;                                                           \
            z[i] = log(i - 1);                                                       \
            for (int j = 0; j < n; j++)                                              \
                if (cos(i + j * j + count) > 0.5)                                    \
                    list[count++] = x[j] + i, total += j;                            \
            double found = list[first <= i && i < last ? count + 1 : count / 2];     \
            for (int j = 0; j < n; j++)                                              \
                y[i * n + j] += found * j;                                           \
        }                                                                            \
        return total;                                                                \
    }

LEAKS(at_once)
LEAKS(later)
LEAKS(only_at_first)

int main(void)
{
    double *x = doubles(N), *list = doubles(N + 2), *y = doubles(N * N), *z = doubles(N);
    for (int round = 0; round < 3; round++) {
        printf("%ld\n", at_once(N, 0, N, x, list, y, z));
        printf("%ld\n", later(N, 9, N, x, list, y, z));
        printf("%ld\n", only_at_first(N, 0, 2, x, list, y, z));
        show("list", list, (N + 2) * sizeof *list);
        show("y", y, N * N * sizeof *y);
        show("z", z, N * sizeof *z);
    }
}
