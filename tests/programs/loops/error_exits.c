// A nest runs as if its error exit were never taken. If it is, memory and errno are put back, and
// the original code meets the first error in its own order.
// stats: guards_passed > 0, guards_failed == 1
#include "check.h"
#include <errno.h>

enum { N = 150 };
static double a[N][N];

static void report(void)
{
    show("at exit", a, sizeof a);
}

void factor(int n, double *k)
{
    for (int j = 0; j < n; j++) { // expect: parallel, "register tiles"
        double s = k[j * n + j];
        for (int p = 0; p < j; p++)
            s -= k[j * n + p] * k[j * n + p];
        if (s <= 0) {
            fprintf(stderr, "column %d, errno %d\n", j, errno);
            exit(4);
        }
        double diagonal = k[j * n + j] = sqrt(s);
        for (int i = j + 1; i < n; i++) {
            s = k[i * n + j];
            for (int p = 0; p < j; p++)
                s -= k[i * n + p] * k[j * n + p];
            k[i * n + j] = s / diagonal;
        }
    }
}

int main(void)
{
    atexit(report);
    for (int round = 0; round < 2; round++) {
        FILL(&a[0][0], N * N, at % (N + 1) ? RANDOM : N);
        a[90][90] = a[120][120] = round ? -1 : N;
        errno = 0;
        factor(N, &a[0][0]);
        show("factor", a, sizeof a);
    }
}
