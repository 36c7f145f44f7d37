// A compiler may compute a call itself on the path where a clamp makes its argument a constant.
#include "../loops/check.h"
#include <math.h>

#define N 20000

int main(void)
{
    double *x = doubles(N), *y = doubles(N);
    for (int i = 0; i < N; i++) { // expect forced: serial, "its argument's bound"
        double t = x[i];
        if (t < 0.6)
            t = 0.6;
        y[i] = log10(t) + t;
    }
    show("bound", y, N * sizeof *y);
    for (int i = 0; i < N; i++) // expect forced: parallel
        y[i] = 10 * log10(x[i] > 1e-12 ? x[i] : 1e-12) + tanh(2 * (x[i] > 0.5 ? x[i] : 0));
    show("exact", y, N * sizeof *y);
}
